//! The controls above the list.

use leptos::prelude::*;

use super::hits::Hits;
use super::twenty::{TwentyBar, TwentyMenu};
use crate::base::figures::counted;
use crate::engine::queries::matches::{Complete, CountMatches, Suggestion};
use crate::select::Sort;
use crate::select::filter::{FilterError, quote_name};
use crate::web::ui::ExportKind;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{NumberField, SearchBox, Segments, Select, button, steps_text};
use crate::web::view::Scope;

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
    let is_searched = app.of_view(|view| !view.search.is_empty() || view.min_reward.or(view.max_reward).is_some());
    let steps = app.of_view(|view| view.steps);
    let steps_chip = move |steps| {
        button("pill info", format!("{} ×", steps_text(steps)), move || app.navigate(|view| view.steps = None))
    };
    let (text, is_sampled) = (app.of_view(|view| view.search.clone()), app.of_view(|view| view.sample.is_some()));
    let completions = app.watch(move || Some(Complete(text.get()))).part(Vec::clone);
    let placeholder = app.of_summary(|summary| {
        let name = summary.components.first().map(|name| quote_name(name)).filter(|name| name.len() < 20);
        format!("Search text, or filter: {} < 0.3 and step > 40", name.unwrap_or("reward".into()))
    });
    let error = matches.part(|matches| matches.error.clone());
    let pointed = move |(text, FilterError { range_bytes, message }): (String, FilterError)| {
        let piece = |range| text.get(range).map(String::from).unwrap_or_default();
        let at_fault =
            Some(piece(range_bytes.clone())).filter(|piece| !piece.is_empty()).unwrap_or("\u{a0}\u{a0}".into());
        view! {
            <p class="filter-error" role="alert">
                <code>{piece(0..range_bytes.start)}<mark>{at_fault}</mark>{piece(range_bytes.end..text.len())}</code>" "{message}" "
                {button("link", "Search for it as text", move || app.navigate(|view| view.is_literal = true))}
            </p>
        }
    };
    // A search is about rollouts, so starting one lists them.
    let search = move |text: String| {
        app.adjust(|view| {
            view.is_flat |= view.search.is_empty() && !text.is_empty();
            (view.search, view.is_literal, view.sample) = (text, false, None);
        });
    };
    // Rollouts that have not been fetched cannot be counted.
    let (has_unfetched, count) =
        (app.of_summary(|summary| summary.unfetched_prompts > 0), matches.part(|matches| Some(matches.count)));
    let count =
        Signal::derive(move || count.get().filter(|_| !has_unfetched.get() || SCOPES[scope.get()] != Scope::Train));
    view! {
        <div class="toolbar">
            <Segments label="Split" options=&["Train", "Validation", "Both"] chosen=scope choose=move |at: usize| app.navigate(|view| view.scope = Some(SCOPES[at])) />
            <SearchBox label="Search prompts and completions" placeholder value=text list="completions"
                set=search />
            <datalist id="completions">{move || completions.get().into_iter().map(|Suggestion { text, kind }| view! { <option value=text>{kind}</option> }).collect_view()}</datalist>
            <TwentyMenu />
        </div>
        {move || error.get().map(pointed)}
        <div class="toolbar">
            <Segments label="List" options=&["Prompts", "Rollouts"] chosen=app.of_view(|view| usize::from(view.is_flat)) choose=move |at: usize| app.navigate(|view| view.is_flat = at == 1) />
            <div class="together">
                "Reward"
                <NumberField label="Lowest reward" placeholder="min" value=app.of_view(|view| view.min_reward) set=move |min| app.navigate(|view| view.min_reward = min) />
                "to"
                <NumberField label="Highest reward" placeholder="max" value=app.of_view(|view| view.max_reward) set=move |max| app.navigate(|view| view.max_reward = max) />
            </div>
            <Select label="Sort" options=Vec::from(SORTS.map(|(_, label)| label.to_string()))
                chosen=app.of_view(|view| SORTS.iter().position(|(sort, _)| *sort == view.sort).unwrap_or(0)) choose=move |at: usize| app.navigate(|view| view.sort = SORTS[at].0) />
            {move || steps.get().map(steps_chip)}
            <span class="count" role="status">
                {move || if matches.is_busy.get() { Some("Searching…".into()) } else { count.get().map(|count| counted(count, "rollout")) }}
            </span>
            {move || (is_searched.get() || steps.get().is_some()).then(|| button("link", "Export rows", move || app.download(ExportKind::Rows)))}
        </div>
        {move || is_sampled.get().then(|| view! { <TwentyBar /> })}
        {move || (is_searched.get() && steps.get().is_none()).then(|| view! { <Hits bins=matches.part(|matches| matches.bins.clone()) /> })}
    }
}
