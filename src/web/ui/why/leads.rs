//! Hints of a gamed or lenient grader. They are leads to follow, apart from the calibrated findings.

use leptos::prelude::*;

use crate::base::figures::counted;
use crate::engine::queries::leads::{FindLeads, LeadView, LeadsView};
use crate::select::{Selection, Sort};
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{button, failure, pill};

const SHOWN_AT_FIRST: usize = 2;

pub fn use_leads(app: App, may_read: RwSignal<bool>) -> QueryResult<LeadsView> {
    let has_rollouts = app.of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0);
    app.watch(move || (may_read.get() && has_rollouts.get()).then_some(FindLeads))
}

#[component]
pub fn LeadsCard(leads: QueryResult<LeadsView>) -> impl IntoView {
    let (app, shown, found) = (app(), RwSignal::new(SHOWN_AT_FIRST), leads.part(|found| Some(found.clone())));
    move || {
        let LeadsView { leads, basis, leaked_questions, leak_filter } = found.get()?;
        let hidden = leads.len().saturating_sub(shown.get());
        let show_leaks = move || {
            app.navigate(|view| {
                view.list(Selection { text: leak_filter.clone(), ..Selection::default() });
                view.is_flat = false;
            });
        };
        let leak = (leaked_questions > 0).then(|| view! {
            <li>{pill("bad", "Validation leak")}<p>
                {format!("Training has seen {} word for word, so a gain there may be memory.", counted(leaked_questions, "validation question"))}
                " " {button("link", "Show the prompts", show_leaks)}
            </p></li>
        });
        (leak.is_some() || !leads.is_empty()).then(|| view! {
            <section class="card leads" aria-label="Leads">
                <div class="card-head"><h2>"Leads"<span class="aside">"Hints to check by reading. Unlike findings, they are not calibrated."</span></h2></div>
                <ul class="findings">{leak}{leads.into_iter().take(shown.get()).map(|each| lead(app, each)).collect_view()}</ul>
                <p class="caveats">{basis}" "{(hidden > 0).then(|| button("link", counted(hidden, "more lead"), move || shown.set(usize::MAX)))}</p>
            </section>
        })
    }
}

fn lead(app: App, LeadView { title, sentence, split, examples, filter, .. }: LeadView) -> AnyView {
    let example = |(nth, key): (usize, crate::engine::RolloutKey)| {
        let label = if nth == 0 { "Read an example".into() } else { format!("example {}", nth + 1) };
        let open = move || {
            app.navigate(|view| {
                view.close_panels();
                view.rollout = Some(key.clone());
            });
        };
        view! { {button("link", label, open)}" · " }
    };
    let selection = Selection { split: Some(split), text: filter, sort: Sort::Highest, ..Selection::default() };
    view! {
        <li>
            {pill("warn", title)}
            <p>{sentence}" "{examples.into_iter().take(3).enumerate().map(example).collect_view()}
                {button("link", "all like these", move || app.navigate(|view| view.list(selection.clone())))}</p>
        </li>
    }
    .into_any()
}

/// The quiet counterpart: that the search found nothing, or an offer to make it.
#[component]
pub fn NoLeads(leads: QueryResult<LeadsView>, may_read: RwSignal<bool>) -> impl IntoView {
    let is_remote = app().of_summary(|summary| summary.is_text_remote);
    let basis = leads.part(|found| found.leads.is_empty().then(|| found.basis.clone()));
    view! {
        {move || basis.get().map(|basis| view! { <p class="hint">"No hints of a gamed or lenient grader. "{basis}</p> })}
        {move || (is_remote.get() && !may_read.get()).then(|| view! {
            <p class="hint">{button("link", "Look for hints of a gamed grader", move || may_read.set(true))}". This downloads a sample of the transcripts."</p>
        })}
        {failure(leads.failure)}
    }
}
