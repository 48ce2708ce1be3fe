//! Leads: hints of a gamed or lenient grader. They are shown apart from the findings, which are calibrated.

use leptos::prelude::*;

use crate::base::figures::counted;
use crate::engine::RolloutKey;
use crate::engine::queries::leads::{FindLeads, LeadView, LeadsView};
use crate::select::{Selection, Sort};
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{button, failure, pill};

const LEADS_AT_FIRST: usize = 2;
const MAX_EXAMPLES: usize = 3;
const CAUTION: &str = "Hints to check by reading. Unlike findings, they are not calibrated.";

pub fn use_leads(app: App, may_read: RwSignal<bool>) -> QueryResult<LeadsView> {
    let has_rollouts = app.of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0);
    app.watch(move || (may_read.get() && has_rollouts.get()).then_some(FindLeads))
}

#[component]
pub fn LeadsCard(leads: QueryResult<LeadsView>) -> impl IntoView {
    let found = leads.part(|found| Some(found.clone()));
    let shown = RwSignal::new(LEADS_AT_FIRST);
    let show_all = move || shown.set(usize::MAX);
    move || {
        let LeadsView { leads, basis, leaked_questions, leak_filter } = found.get()?;
        if leads.is_empty() && leaked_questions == 0 {
            return None;
        }
        let leak = (leaked_questions > 0).then(|| view! { <Leak questions=leaked_questions filter=leak_filter /> });
        let hidden = leads.len().saturating_sub(shown.get());
        let more = (hidden > 0).then(|| button("link", counted(hidden, "more lead"), show_all));
        let leads = leads.into_iter().take(shown.get()).map(|lead| view! { <Lead lead /> }).collect_view();
        Some(view! {
            <section class="card leads" aria-label="Leads">
                <div class="card-head">
                    <h2>"Leads" <span class="aside">{CAUTION}</span></h2>
                </div>
                <ul class="findings">{leak}{leads}</ul>
                <p class="caveats">{basis}" "{more}</p>
            </section>
        })
    }
}

/// Validation questions that are also training prompts.
#[component]
fn Leak(questions: usize, filter: String) -> impl IntoView {
    let app = app();
    let questions = counted(questions, "validation question");
    let sentence = format!("Training has seen {questions} word for word, so a gain there may be memory.");
    let show_prompts = move || {
        app.navigate(|view| {
            view.list_rollouts(Selection { text: filter.clone(), ..Selection::default() });
            view.is_flat = false;
        });
    };
    view! {
        <li>{pill("bad", "Validation leak")} <p>{sentence}" "{button("link", "Show the prompts", show_prompts)}</p></li>
    }
}

#[component]
fn Lead(lead: LeadView) -> impl IntoView {
    let app = app();
    let LeadView { title, sentence, split, examples, filter, .. } = lead;
    let example = |(index, key): (usize, RolloutKey)| {
        let label = if index == 0 { "Read an example".into() } else { format!("example {}", index + 1) };
        let open = move || {
            app.navigate(|view| {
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
    let selection = Selection { split: Some(split), text: filter, sort: Sort::Highest, ..Selection::default() };
    let list_all = move || app.navigate(|view| view.list_rollouts(selection.clone()));
    view! { <li>{pill("warn", title)} <p>{sentence}" "{examples}{button("link", "all like these", list_all)}</p></li> }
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
