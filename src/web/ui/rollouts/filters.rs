//! The controls above the list.

use leptos::prelude::*;

use super::hits::Hits;
use super::twenty::{TwentyBar, TwentyMenu};
use crate::analysis::prompt_table::PromptSort;
use crate::base::figures::counted;
use crate::engine::queries::matches::{Complete, CountMatches, Matches, Suggestion};
use crate::select::Sort;
use crate::select::filter::{quote_name, quote_text};
use crate::web::ui::ExportKind;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{NumberField, SearchBox, Segments, Select, button, expression_error, steps_text};
use crate::web::view::Scope;

const SCOPES: [Scope; 3] = [Scope::Train, Scope::Eval, Scope::Both];
const SORTS: [(Sort, &str); 5] = [
    (Sort::Earliest, "Earliest first"),
    (Sort::Latest, "Latest first"),
    (Sort::Highest, "Highest reward"),
    (Sort::Lowest, "Lowest reward"),
    (Sort::Longest, "Longest"),
];
const PROMPT_SORTS: [(PromptSort, &str); 7] = [
    (PromptSort::FirstSeen, "Earliest first"),
    (PromptSort::HighestMean, "Highest mean"),
    (PromptSort::LowestMean, "Lowest mean"),
    (PromptSort::MostSolved, "Most solved"),
    (PromptSort::LeastSolved, "Least solved"),
    (PromptSort::MostGain, "Most gain"),
    (PromptSort::LeastGain, "Least gain"),
];

/// A longer name would not fit in the search box's example.
const MAX_EXAMPLE_NAME_BYTES: usize = 20;

#[component]
pub fn Filters() -> impl IntoView {
    let app = app();
    let matches = app.watch(move || Some(CountMatches(app.selection())));
    let scope = Signal::derive(move || app.view.read().scope.unwrap_or(app.default_scope()));
    let is_searched = app.of_view(|view| !view.search.is_empty() || view.min_reward.or(view.max_reward).is_some());
    let is_sampled = app.of_view(|view| view.sample.is_some());
    let steps = app.of_view(|view| view.steps);
    let shows_table = app.of_view(|view| view.shows_table);
    let sort_choice = move || {
        if shows_table.get() { view! { <PromptSortChoice /> }.into_any() } else { view! { <SortChoice /> }.into_any() }
    };

    let error = matches.part(|matches| matches.error.clone());
    let search_as_text = move || app.navigate(|view| view.search = quote_text(&view.search));
    let error_notice = move || {
        let (text, error) = error.get()?;
        Some(expression_error(&text, error, button("link", "Search for it as text", search_as_text)))
    };
    let steps_chip = move || {
        let label = format!("{} ×", steps_text(steps.get()?));
        Some(button("pill info", label, move || app.navigate(|view| view.steps = None)))
    };
    let export_link = move || {
        let is_filtered = is_searched.get() || steps.get().is_some() || is_sampled.get();
        is_filtered.then(|| button("link", "Export rows", move || app.download(ExportKind::Rows)))
    };
    let hits = move || {
        let is_wanted = is_searched.get() && steps.get().is_none() && !is_sampled.get();
        is_wanted.then(|| view! { <Hits bins=matches.part(|matches| matches.bins.clone()) /> })
    };
    view! {
        <div class="toolbar">
            <SplitChoice scope />
            <Search />
            <TwentyMenu />
        </div>
        {error_notice}
        <div class="toolbar">
            <GroupingChoice />
            <RewardRange />
            {sort_choice}
            {steps_chip}
            <MatchCount matches scope />
            {export_link}
        </div>
        {move || is_sampled.get().then(|| view! { <TwentyBar /> })}
        {hits}
    }
}

#[component]
fn SplitChoice(scope: Signal<Scope>) -> impl IntoView {
    let app = app();
    let chosen = Signal::derive(move || SCOPES.iter().position(|&each| each == scope.get()).unwrap_or(0));
    let choose = move |index: usize| app.navigate(|view| view.scope = Some(SCOPES[index]));
    view! { <Segments label="Split" options=&["Train", "Validation", "Both"] chosen choose /> }
}

#[component]
fn Search() -> impl IntoView {
    let app = app();
    let text = app.of_view(|view| view.search.clone());
    let placeholder = app.of_summary(|summary| {
        let name = summary.components.first().map(|name| quote_name(name));
        let name = name.filter(|name| name.len() < MAX_EXAMPLE_NAME_BYTES).unwrap_or("reward".into());
        format!("Search text, or filter: {name} < 0.3 and step > 40")
    });
    let search = move |text: String| {
        let is_search = !text.is_empty();
        app.type_with(
            |view| &mut view.search,
            text,
            |view| {
                // A search is about rollouts, so starting one lists them.
                if view.search.is_empty() && is_search {
                    view.is_flat = true;
                }
                view.is_literal = false;
                view.sample = None;
            },
        );
    };
    let suggestions = app.watch(move || Some(Complete(text.get()))).part(Vec::clone);
    let option = |Suggestion { text, kind }| view! { <option value=text>{kind}</option> };
    view! {
        <SearchBox label="Search prompts and completions" placeholder value=text list="completions" set=search />
        <datalist id="completions">{move || suggestions.get().into_iter().map(option).collect_view()}</datalist>
    }
}

#[component]
fn GroupingChoice() -> impl IntoView {
    let app = app();
    let chosen = app.of_view(|view| if view.shows_table { 2 } else { usize::from(view.is_flat) });
    let choose = move |index: usize| {
        app.navigate(|view| {
            view.is_flat = index == 1;
            view.shows_table = index == 2;
            if view.shows_table {
                view.sample = None;
                view.close_panels();
            }
        });
    };
    view! { <Segments label="List" options=&["Prompts", "Rollouts", "Prompt table"] chosen choose /> }
}

#[component]
fn RewardRange() -> impl IntoView {
    let app = app();
    let min = app.of_view(|view| view.min_reward);
    let max = app.of_view(|view| view.max_reward);
    let set_min = move |min: Option<f64>| app.navigate(|view| view.min_reward = min);
    let set_max = move |max: Option<f64>| app.navigate(|view| view.max_reward = max);
    view! {
        <div class="together">
            "Reward" <NumberField label="Lowest reward" placeholder="min" value=min set=set_min /> "to"
            <NumberField label="Highest reward" placeholder="max" value=max set=set_max />
        </div>
    }
}

#[component]
fn SortChoice() -> impl IntoView {
    let app = app();
    let options = Vec::from(SORTS.map(|(_, label)| label.to_string()));
    let chosen = app.of_view(|view| SORTS.iter().position(|&(sort, _)| sort == view.sort).unwrap_or(0));
    let choose = move |index: usize| {
        let (sort, _) = SORTS[index];
        app.navigate(|view| view.sort = sort);
    };
    view! { <Select label="Sort" options chosen choose /> }
}

#[component]
fn PromptSortChoice() -> impl IntoView {
    let app = app();
    let options = Vec::from(PROMPT_SORTS.map(|(_, label)| label.to_string()));
    let chosen = app.of_view(|view| PROMPT_SORTS.iter().position(|&(sort, _)| sort == view.prompt_sort).unwrap_or(0));
    let choose = move |index: usize| app.navigate(|view| view.prompt_sort = PROMPT_SORTS[index].0);
    view! { <Select label="Sort" options chosen choose /> }
}

#[component]
fn MatchCount(matches: QueryResult<Matches>, scope: Signal<Scope>) -> impl IntoView {
    let has_unfetched = app().of_summary(|summary| summary.unfetched_prompts > 0);
    let count = matches.part(|matches| Some(matches.count));
    let text = move || {
        if matches.is_busy.get() {
            Some("Searching…".into())
        } else if has_unfetched.get() && scope.get() == Scope::Train {
            // Rollouts that have not been fetched cannot be counted.
            None
        } else {
            count.get().map(|count| counted(count, "rollout"))
        }
    };
    view! {
        <span class="count" role="status">
            {text}
        </span>
    }
}
