//! The controls above the list.

use leptos::prelude::*;

use super::hits::Hits;
use crate::engine::queries::listing::CountMatches;
use crate::engine::selection::Sort;
use crate::figures::counted;
use crate::ui::ExportKind;
use crate::ui::app::app;
use crate::ui::widgets::{NumberField, SearchBox, Segments, Select, button};
use crate::view::Scope;

const SCOPES: [Scope; 3] = [Scope::Train, Scope::Eval, Scope::Both];
const SORTS: [(Sort, &str); 5] = [
    (Sort::Earliest, "Earliest first"),
    (Sort::Latest, "Latest first"),
    (Sort::Highest, "Highest reward"),
    (Sort::Lowest, "Lowest reward"),
    (Sort::Longest, "Longest"),
];

#[component]
pub fn Filters() -> impl IntoView {
    let app = app();
    let scope = Signal::derive(move || {
        SCOPES.iter().position(|&scope| scope == app.view.read().scope.unwrap_or(app.default_scope())).unwrap_or(0)
    });
    let matches = app.watch(move || Some(CountMatches(app.selection())));
    let is_searched = app.pick(|view| !view.search.is_empty() || view.min_reward.or(view.max_reward).is_some());
    let steps = app.pick(|view| view.steps);
    let steps_chip = move |(first, last)| {
        let label = if first == last { format!("Step {first} ×") } else { format!("Steps {first} to {last} ×") };
        button("pill info", label, move || app.go(|view| view.steps = None))
    };
    let count = matches.part(|matches| Some(matches.count));
    view! {
        <div class="toolbar">
            <Segments label="Split" options=&["Train", "Validation", "Both"] chosen=scope choose=move |at: usize| app.go(|view| view.scope = Some(SCOPES[at])) />
            <SearchBox label="Search prompts and completions" placeholder="Search prompts and completions" value=app.pick(|view| view.search.clone())
                set=move |text| app.adjust(|view| (view.search, view.is_literal) = (text, false)) />
        </div>
        <div class="toolbar">
            <Segments label="List" options=&["Prompts", "Rollouts"] chosen=app.pick(|view| usize::from(view.is_flat)) choose=move |at: usize| app.go(|view| view.is_flat = at == 1) />
            <div class="together">
                "Reward"
                <NumberField label="Lowest reward" placeholder="min" value=app.pick(|view| view.min_reward) set=move |min| app.go(|view| view.min_reward = min) />
                "to"
                <NumberField label="Highest reward" placeholder="max" value=app.pick(|view| view.max_reward) set=move |max| app.go(|view| view.max_reward = max) />
            </div>
            <Select label="Sort" options=Vec::from(SORTS.map(|(_, label)| label.to_string()))
                chosen=app.pick(|view| SORTS.iter().position(|(sort, _)| *sort == view.sort).unwrap_or(0)) choose=move |at: usize| app.go(|view| view.sort = SORTS[at].0) />
            {move || steps.get().map(steps_chip)}
            <span class="count" role="status">
                {move || if matches.is_busy.get() { Some("Searching…".into()) } else { count.get().map(|count| counted(count, "rollout")) }}
            </span>
            {move || (is_searched.get() || steps.get().is_some()).then(|| button("link", "Export rows", move || app.download(ExportKind::Rows)))}
        </div>
        {move || (is_searched.get() && steps.get().is_none()).then(|| view! { <Hits bins=matches.part(|matches| matches.bins.clone()) /> })}
    }
}
