//! The Rollouts tab: prompts with their heatmaps, or the rollouts that a search or a filter leaves.

mod filters;
mod heatmap;
mod hits;
mod list;
mod prompt_table;
mod rows;
mod scroll;
mod twenty;

use leptos::prelude::*;

use self::filters::Filters;
use self::list::List;
use self::prompt_table::PromptTable;
use super::app::app;
use super::marks::Review;
use super::validation::SelectionPanel;
use super::widgets::empty_state;

const NEEDS_ROLLOUTS: &str = "These files hold only logged curves. \
    This tab needs the rollouts themselves: each with its prompt, reply and reward.";

#[component]
pub fn RolloutsTab() -> impl IntoView {
    let app = app();
    let has_rollouts = app.of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0);
    let is_flat = app.of_view(|view| view.is_flat);
    let needles = RwSignal::new(Vec::new());
    let shows_table = app.of_view(|view| view.shows_table);
    let list = move || {
        if shows_table.get() { view! { <PromptTable /> }.into_any() } else { view! { <List needles /> }.into_any() }
    };
    let idle = move || {
        move || match (shows_table.get(), is_flat.get()) {
            (true, _) => None,
            (false, true) => Some(idle_inspector("Pick a row")),
            (false, false) => Some(idle_inspector("Open a prompt and pick a cell of its heatmap")),
        }
    };
    move || {
        if !has_rollouts.get() {
            let why = app.summary.get_untracked().and_then(|summary| summary.why_no_training_rollouts.clone());
            return empty_state("No rollouts", format!("{} {NEEDS_ROLLOUTS}", why.unwrap_or_default()));
        }
        view! {
            <section class="card listing" part="card rollouts" aria-label="Rollouts">
                <Filters />
                {list}
                <Review />
            </section>
            <SelectionPanel needles idle />
        }
        .into_any()
    }
}

/// `how` says how to select a rollout.
pub fn idle_inspector(how: &str) -> AnyView {
    let advice = format!("{how}, to read the conversation and see how it was scored.");
    view! {
        <aside class="card side idle" part="card inspector" aria-label="Inspector">
            {empty_state("No rollout selected", advice)}
        </aside>
    }
    .into_any()
}
