//! For a retrieval run: which gold sources were cited, only retrieved, or never found.

use leptos::prelude::*;

use super::stacks::StackedBars;
use crate::analysis::retrieval::SourceFields;
use crate::engine::queries::breakdown::{Retrieval, RolloutSources};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{Disclosure, Select, failure, properties};
use crate::web::view::ViewState;

/// Stored as a field's name too, since the empty name means the default field.
const NO_FIELD: &str = "(none)";

/// The three lists of sources that a rollout may have.
#[derive(Clone, Copy)]
enum SourceList {
    Gold,
    Retrieved,
    Cited,
}

impl SourceList {
    fn label(self) -> &'static str {
        match self {
            Self::Gold => "Gold",
            Self::Retrieved => "Retrieved",
            Self::Cited => "Cited",
        }
    }

    fn field(self, fields: &SourceFields) -> &str {
        match self {
            Self::Gold => &fields.gold,
            Self::Retrieved => &fields.retrieved,
            Self::Cited => &fields.cited,
        }
    }

    fn set_field(self, view: &mut ViewState, name: String) {
        match self {
            Self::Gold => view.gold_field = name,
            Self::Retrieved => view.retrieved_field = name,
            Self::Cited => view.cited_field = name,
        }
    }
}

#[component]
pub fn RetrievalCard(may_read: RwSignal<bool>) -> impl IntoView {
    let app = app();
    let fields = app.of_view(ViewState::source_fields);
    let retrieved = app.watch(move || may_read.get().then(|| Retrieval(fields.get())));
    let names = retrieved.part(|retrieved| retrieved.list_fields.clone());
    let stacks = retrieved.part(|retrieved| retrieved.stacks.clone());
    let has_sources = retrieved.part(|retrieved| retrieved.stacks.is_some());
    let has_candidate_fields = retrieved.part(|retrieved| retrieved.may_apply);
    let has_checks = app.of_summary(|summary| summary.eval.rollouts > 0);
    let is_relevant = Memo::new(move || has_sources.get() || (has_candidate_fields.get() && has_checks.get()));
    let bars = move || match stacks.get() {
        Some(stacks) => view! { <StackedBars stacks /> }.into_any(),
        None => view! { <p class="hint">"If this is a retrieval run, name the fields that list its sources."</p> }
            .into_any(),
    };
    move || {
        is_relevant.get().then(|| {
            let starts_open = stacks.read_untracked().is_some();
            view! {
                <Disclosure
                    title="Retrieval sources"
                    aside="gold sources that were cited, only retrieved, or never retrieved"
                    starts_open
                >
                    <div class="toolbar">
                        <FieldChoice list=SourceList::Gold names fields />
                        <FieldChoice list=SourceList::Retrieved names fields />
                        <FieldChoice list=SourceList::Cited names fields />
                    </div>
                    {bars}
                    {failure(retrieved.failure)}
                </Disclosure>
            }
        })
    }
}

/// Asks which of the fields in `names` holds a list.
#[component]
fn FieldChoice(list: SourceList, names: Memo<Vec<String>>, fields: Memo<SourceFields>) -> impl IntoView {
    let app = app();
    let options = Signal::derive(move || [NO_FIELD.into()].into_iter().chain(names.get()).collect());
    let chosen = Signal::derive(move || {
        let field = names.read().iter().position(|name| name == list.field(&fields.read()));
        field.map_or(0, |index| index + 1)
    });
    let choose = move |option: usize| {
        let name = option.checked_sub(1).and_then(|index| names.read_untracked().get(index).cloned());
        app.navigate(|view| list.set_field(view, name.unwrap_or(NO_FIELD.into())));
    };
    let label = format!("{} field", list.label());
    view! { <div class="together">{list.label()}<Select label options chosen choose /></div> }
}

/// The sources of the rollout in the inspector.
#[component]
pub fn Sources() -> impl IntoView {
    let app = app();
    let fields = app.of_view(ViewState::source_fields);
    let key = app.of_view(|view| view.rollout.clone());
    let sources = app.watch(move || Some(RolloutSources(key.get()?, fields.get()))).part(Option::clone);
    move || {
        let sources = sources.get()?;
        let retrieved = if sources.has_citations { "gold, retrieved but not cited" } else { "gold, retrieved" };
        let lists = [
            ("gold, cited", sources.cited),
            (retrieved, sources.retrieved_only),
            ("gold, never retrieved", sources.never_retrieved),
            ("cited, not gold", sources.other_cited),
        ];
        let mut pairs = Vec::new();
        for (name, list) in lists {
            if !list.is_empty() {
                pairs.push((name.to_string(), list.join("\n")));
            }
        }
        Some(view! {
            <h3 class="section">"Sources"</h3>
            {properties(pairs)}
        })
    }
}
