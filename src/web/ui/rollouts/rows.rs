//! What a row of the list shows.

use leptos::prelude::*;

use crate::base::figures::count;
use crate::engine::queries::excerpt::RolloutExcerpt;
use crate::run::Split;
use crate::web::ui::App;
use crate::web::ui::inspector::length_text;
use crate::web::ui::marks::MarkBadge;
use crate::web::ui::widgets::{RewardChip, highlighted};
use crate::web::view::sparkline;

pub fn head(by_prompt: bool, total: usize) -> AnyView {
    view! {
        <div class="list-row list-head" aria-hidden="true">
            <span>{if by_prompt { format!("Prompt ({})", count(total)) } else { "Prompt".into() }}</span>
            <span>{if by_prompt { "Latest completion" } else { "Completion" }}</span>
            <span class="extra">{if by_prompt { "Trend" } else { "Length" }}</span>
            <span class="figure">"Step"</span>
            <span class="figure">{if by_prompt { "Mean" } else { "Reward" }}</span>
        </div>
    }
    .into_any()
}

/// With `trend`, the row stands for a prompt.
pub fn row_content(
    app: App,
    rollout: RolloutExcerpt,
    trend: Option<Vec<f32>>,
    shows_split: bool,
    needles: &[String],
) -> AnyView {
    let split = if rollout.key.split == Split::Train { "train" } else { "val" };
    let is_prompt = trend.is_some();
    let extra = match trend {
        Some(means) => trend_line(app, &means, rollout.key.split),
        None => length_text(rollout.length).replace("character", "char").into_any(),
    };
    view! {
        <span class="prompt">
            {is_prompt.then(|| view! { <span class="caret" aria-hidden="true"></span> })}
            {(!is_prompt).then(|| view! { <MarkBadge subject=rollout.subject /> })}
            {shows_split.then(|| view! { <span class="tag">{split}</span> })}
            <span dir="auto">{highlighted(&rollout.prompt, needles)}</span>
        </span>
        <span class="completion" dir="auto">
            {highlighted(&rollout.answer, needles)}
        </span>
        <span class="extra">{extra}</span>
        <span class="figure">
            <span class="visually-hidden">"step "</span>
            {rollout.key.step}
        </span>
        <RewardChip outcome=rollout.outcome />
    }
    .into_any()
}

fn trend_line(app: App, means: &[f32], split: Split) -> AnyView {
    let Some(path) = sparkline::path(means, app.scale()) else { return ().into_any() };
    view! {
        <svg
            class="trend"
            class:training=split == Split::Train
            width=sparkline::WIDTH_PX
            height=sparkline::HEIGHT_PX
            aria-hidden="true"
        >
            <path d=path />
        </svg>
    }
    .into_any()
}
