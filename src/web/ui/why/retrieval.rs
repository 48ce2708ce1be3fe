//! For a retrieval run: which gold sources were cited, only retrieved, or never found.

use leptos::prelude::*;

use super::stacks::stacked;
use crate::analysis::retrieval::SourceFields;
use crate::engine::queries::breakdown::{Retrieval, RolloutSources};
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{Disclosure, Select, failure, properties};
use crate::web::view::ViewState;

fn use_fields(app: App) -> Memo<SourceFields> {
    app.of_view(|view| {
        let (usual, or) =
            (SourceFields::default(), |named: &String, usual| if named.is_empty() { usual } else { named.clone() });
        SourceFields {
            gold: or(&view.gold_field, usual.gold),
            retrieved: or(&view.retrieved_field, usual.retrieved),
            cited: or(&view.cited_field, usual.cited),
        }
    })
}

#[component]
pub fn RetrievalCard(may_read: RwSignal<bool>) -> impl IntoView {
    let (app, fields) = (app(), use_fields(app()));
    let retrieved = app.watch(move || may_read.get().then(|| Retrieval(fields.get())));
    let (names, stacks) = (
        retrieved.part(|retrieved| retrieved.list_fields.clone()),
        retrieved.part(|retrieved| retrieved.stacks.clone()),
    );
    let found = retrieved.part(|retrieved| retrieved.stacks.is_some());
    let could_be_named = retrieved.part(|retrieved| retrieved.list_fields.len() > 1);
    let has_checks = app.of_summary(|summary| summary.eval.rollouts > 0);
    let is_relevant = Memo::new(move || found.get() || (could_be_named.get() && has_checks.get()));
    let choice =
        move |label: &'static str, read: fn(&SourceFields) -> &String, slot: fn(&mut ViewState) -> &mut String| {
            let options = Signal::derive(move || ["(none)".into()].into_iter().chain(names.get()).collect());
            let chosen = Signal::derive(move || {
                names.read().iter().position(|name| name == read(&fields.read())).map_or(0, |at| at + 1)
            });
            let choose = move |at: usize| {
                app.navigate(|view| {
                    *slot(view) = at.checked_sub(1).map_or("(none)".into(), |at| names.read_untracked()[at].clone())
                })
            };
            view! { <div class="together">{label}<Select label=format!("{label} field") options chosen choose /></div> }
        };
    move || {
        is_relevant.get().then(|| view! {
        <Disclosure title="Retrieval sources" aside="gold sources that were cited, only retrieved, or never retrieved" starts_open=stacks.read_untracked().is_some()>
            <div class="toolbar">
                {choice("Gold", |fields| &fields.gold, |view| &mut view.gold_field)}
                {choice("Retrieved", |fields| &fields.retrieved, |view| &mut view.retrieved_field)}
                {choice("Cited", |fields| &fields.cited, |view| &mut view.cited_field)}
            </div>
            {move || stacks.get().map_or_else(
                || view! { <p class="hint">"If this is a retrieval run, name the fields that list its sources."</p> }.into_any(),
                |stacks| stacked(app, stacks),
            )}
            {failure(retrieved.failure)}
        </Disclosure>
    })
    }
}

/// Those of the rollout in the inspector.
#[component]
pub fn Sources() -> impl IntoView {
    let (app, fields) = (app(), use_fields(app()));
    let key = app.of_view(|view| view.rollout.clone());
    let sources = app.watch(move || Some(RolloutSources(key.get()?, fields.get()))).part(Option::clone);
    move || {
        let sources = sources.get()?;
        let lists = [
            ("gold, cited", sources.cited),
            (
                if sources.has_citations { "gold, retrieved but not cited" } else { "gold, retrieved" },
                sources.retrieved_only,
            ),
            ("gold, never retrieved", sources.never_retrieved),
            ("cited, not gold", sources.other_cited),
        ];
        let pairs =
            lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(name, list)| (name.into(), list.join("\n")));
        Some(view! { <h3 class="section">"Sources"</h3>{properties(pairs.collect())} })
    }
}
