//! Leads: hints of a gamed or lenient grader, shown apart from the findings. And what training rewards.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, MouseEvent};

use crate::base::figures::counted;
use crate::engine::RolloutKey;
use crate::engine::queries::leads::{FindLeads, LeadView, LeadsView, MAX_LISTED_LEAKS};
use crate::select::{Selection, Sort};
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{Disclosure, button, failure, pill, show_nearest};
use crate::web::view::Tab;

const LEADS_AT_FIRST: usize = 2;
const MAX_EXAMPLES: usize = 3;
const CAUTION: &str = "Hints to check by reading. They do not change the verdict.";

pub fn use_leads(app: App, may_read: RwSignal<bool>) -> QueryResult<LeadsView> {
    let has_rollouts = app.of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0);
    app.watch(move || (may_read.get() && has_rollouts.get()).then_some(FindLeads))
}

#[component]
pub fn LeadsCard(leads: QueryResult<LeadsView>) -> impl IntoView {
    let found = leads.part(|found| Some(found.clone()));
    let shown = RwSignal::new(LEADS_AT_FIRST);
    let show_all = move || shown.set(usize::MAX);
    let app = app();
    let try_reward = move || {
        app.navigate(|view| {
            view.tab = Some(Tab::Training);
            view.close_panels();
            if view.what_if.is_empty() {
                view.what_if = "reward".into();
            }
        });
    };
    move || {
        let LeadsView { leads, basis, leaked_questions, leak_filter, .. } = found.get()?;
        if leads.is_empty() && leaked_questions == 0 {
            return None;
        }
        let leak = (leaked_questions > 0).then(|| view! { <Leak questions=leaked_questions filter=leak_filter /> });
        let hidden = leads.len().saturating_sub(shown.get());
        let more = (hidden > 0).then(|| button("link", counted(hidden, "more lead"), show_all));
        let leads = leads.into_iter().take(shown.get()).map(|lead| view! { <Lead lead tone="warn" /> }).collect_view();
        Some(view! {
            <section class="card leads" part="card leads" aria-label="Leads" tabindex="-1">
                <div class="card-head">
                    <h2>"Leads" <span class="aside">{CAUTION}</span></h2>
                </div>
                <ul class="findings">{leak}{leads}</ul>
                <p class="caveats">
                    {basis}" "{more}{(hidden > 0).then_some(" · ")}{button("link", "Try another reward", try_reward)}
                </p>
            </section>
        })
    }
}

/// Tells of the leads from the verdict, and goes to their card.
#[component]
pub fn LeadsButton(leads: QueryResult<LeadsView>) -> impl IntoView {
    let found = leads.part(|found| (found.leads.len(), found.leaked_questions > 0));
    let go_to_card = |event: MouseEvent| {
        let column = event_target::<Element>(&event).closest(".content").ok().flatten();
        if let Some(card) = column.and_then(|column| column.query_selector(".leads").ok().flatten()) {
            show_nearest(&card);
            let _ = card.unchecked_into::<HtmlElement>().focus();
        }
    };
    move || {
        let (class, label) = match found.get() {
            (_, true) => ("pill bad", "Validation leak".into()),
            (0, false) => return None,
            (leads, false) => ("pill warn", format!("{} to check by reading", counted(leads, "lead"))),
        };
        Some(view! {
            <button type="button" class=class on:click=go_to_card>
                {label}
            </button>
        })
    }
}

/// Validation questions that are also training prompts.
#[component]
fn Leak(questions: usize, filter: String) -> impl IntoView {
    let app = app();
    let label = if questions > MAX_LISTED_LEAKS {
        format!("Show the first {MAX_LISTED_LEAKS}")
    } else {
        "Show the prompts".into()
    };
    let questions = counted(questions, "validation question");
    let sentence = format!("Training has seen {questions} word for word, so a gain there may be memory.");
    let show_prompts = move || {
        app.navigate(|view| {
            view.list_rollouts(Selection { text: filter.clone(), ..Selection::default() });
            view.is_flat = false;
        });
    };
    view! { <li>{pill("bad", "Validation leak")} <p>{sentence}" "{button("link", label, show_prompts)}</p></li> }
}

#[component]
fn Lead(lead: LeadView, tone: &'static str) -> impl IntoView {
    let app = app();
    let LeadView { title, sentence, split, examples, filter, .. } = lead;
    let selection = Selection { split: Some(split), text: filter, sort: Sort::Highest, ..Selection::default() };
    let example = |(index, key): (usize, RolloutKey)| {
        let selection = selection.clone();
        let label = if index == 0 { "Read an example".into() } else { format!("example {}", index + 1) };
        let open = move || {
            let has_inspector = untrack(|| app.tab()) == Tab::Validation;
            app.navigate(|view| {
                if !has_inspector {
                    view.list_rollouts(selection.clone());
                }
                view.close_panels();
                view.rollout = Some(key.clone());
            });
        };
        view! {
            {button("link", label, open)}
            " · "
        }
    };
    let examples = examples.into_iter().take(MAX_EXAMPLES).enumerate().map(example).collect_view();
    let list_all = move || app.navigate(|view| view.list_rollouts(selection.clone()));
    view! { <li>{pill(tone, title)} <p>{sentence}" "{examples}{button("link", "all like these", list_all)}</p></li> }
}

/// Says that the search for leads found none; or offers to search, where that means a download.
#[component]
pub fn NoLeads(leads: QueryResult<LeadsView>, may_read: RwSignal<bool>) -> impl IntoView {
    let is_remote = app().of_summary(|summary| summary.is_text_remote);
    let basis = leads.part(|found| found.leads.is_empty().then(|| found.basis.clone()));
    let none_found = move || {
        let basis = basis.get()?;
        Some(view! { <p class="hint">"No hints of a gamed or lenient grader. "{basis}</p> })
    };
    let offer = move || {
        (is_remote.get() && !may_read.get()).then(|| {
            let search = button("link", "Look for hints of a gamed grader", move || may_read.set(true));
            view! { <p class="hint">{search}". This downloads a sample of the transcripts."</p> }
        })
    };
    view! {
        {none_found}
        {offer}
        {failure(leads.failure)}
    }
}

#[component]
pub fn AdvantagedCard(may_read: RwSignal<bool>) -> impl IntoView {
    let has_training = app().of_summary(|summary| summary.train.rollouts > 0);
    move || {
        has_training.get().then(|| {
            view! {
                <Disclosure title="What training rewards" aside="what is advantaged within groups, and since when">
                    <AdvantagedList may_read />
                </Disclosure>
            }
        })
    }
}

#[component]
fn AdvantagedList(may_read: RwSignal<bool>) -> impl IntoView {
    const HOW_TO_READ: &str = "A model learns from how an attempt did against the others at the same prompt. \
        A trait may be advantaged only because good answers tend to have it.";
    const NONE: &str =
        "Nothing is clearly advantaged. That takes groups of several attempts, over some twenty prompts.";

    // Opening the card is asking for it.
    may_read.set(true);
    let leads = use_leads(app(), may_read);
    let found = leads.part(|found| Some((found.advantaged.clone(), found.basis.clone())));
    let list = move || {
        let Some((advantaged, basis)) = found.get() else {
            return leads.is_busy.get().then(|| view! { <p class="hint">"Reading the answers…"</p> }).into_any();
        };
        let note = if advantaged.is_empty() { NONE } else { HOW_TO_READ };
        view! {
            <ul class="findings">
                {advantaged.into_iter().map(|lead| view! { <Lead lead tone="info" /> }).collect_view()}
            </ul>
            <p class="hint">{note}" "{basis}</p>
        }
        .into_any()
    };
    view! {
        {list}
        {failure(leads.failure)}
    }
}
