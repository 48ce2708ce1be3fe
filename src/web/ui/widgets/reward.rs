//! A rollout's reward, as a figure on its colour.

use leptos::prelude::*;

use crate::base::figures::score;
use crate::engine::queries::excerpt::Outcome;
use crate::web::content::reward::{describe_outcome, outcome_class};
use crate::web::ui::app::app;

#[component]
pub fn RewardChip(outcome: Outcome) -> impl IntoView {
    let app = app();
    let class = move || format!("chip {}", outcome_class(outcome, app.scale()));
    let needs_explaining = outcome.reward.is_none() || outcome.errored;
    let tip = needs_explaining.then(|| describe_outcome(outcome));
    let error = outcome.errored.then(|| view! { <span class="visually-hidden">" with an error"</span> });
    view! {
        <span class=class data-tip=tip>
            {outcome.reward.map_or("n/a".into(), score)}
            {error}
        </span>
    }
}
