//! The Rollouts tab: prompts with their heatmaps, or the rollouts that a search or a filter leaves.

mod filters;
mod heatmap;
mod hits;
mod list;
mod rows;
mod twenty;

use leptos::prelude::*;

use self::filters::Filters;
use self::list::List;
use super::app::app;
use super::inspector::Inspector;
use super::widgets::empty_state;

#[component]
pub fn RolloutsTab() -> impl IntoView {
    let app = app();
    let (has_rollouts, has_selection) = (
        app.of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0),
        app.of_view(|view| view.rollout.is_some()),
    );
    let (needles, is_flat) = (RwSignal::new(Vec::new()), app.of_view(|view| view.is_flat));
    move || {
        if !has_rollouts.get() {
            let why =
                app.summary.read_untracked().as_ref().and_then(|summary| summary.why_no_training_rollouts.clone());
            let needs = "These files hold only logged curves. This tab needs the rollouts themselves: each with its prompt, reply and reward.";
            return empty_state("No rollouts", [why.unwrap_or_default(), needs.into()].join(" "));
        }
        view! {
            <section class="card listing" aria-label="Rollouts"><Filters /><List needles /></section>
            {move || if has_selection.get() {
                view! { <Inspector needles /> }.into_any()
            } else {
                let how = if is_flat.get() { "Pick a row" } else { "Open a prompt and pick a cell of its heatmap" };
                view! { <aside class="card side idle" aria-label="Inspector">{empty_state("No rollout selected", format!("{how}, to read the conversation and see how it was scored."))}</aside> }.into_any()
            }}
        }
        .into_any()
    }
}
