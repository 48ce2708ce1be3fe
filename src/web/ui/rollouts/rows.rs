//! What a row of the list shows.

use leptos::prelude::*;

use crate::base::figures::count;
use crate::engine::queries::excerpt::RolloutExcerpt;
use crate::run::Split;
use crate::web::ui::App;
use crate::web::ui::inspector::length_text;
use crate::web::ui::widgets::{RewardChip, highlighted};

const TREND_PX: (f64, f64) = (64.0, 20.0);

pub fn head(by_prompt: bool, total: usize) -> AnyView {
    view! {
        <div class="list-row list-head" aria-hidden="true">
            <span>{if by_prompt { format!("Prompt ({})", count(total)) } else { "Prompt".into() }}</span>
            <span>{if by_prompt { "Latest completion" } else { "Completion" }}</span>
            <span class="extra">{if by_prompt { "Trend" } else { "Length" }}</span>
            <span class="figure">"Step"</span>
            <span class="figure">"Reward"</span>
        </div>
    }
    .into_any()
}

/// With `trend`, the row stands for a prompt.
pub fn row_content(
    app: App,
    excerpt_row: RolloutExcerpt,
    trend: Option<Vec<f32>>,
    shows_split: bool,
    needles: &[String],
) -> AnyView {
    let split = if excerpt_row.key.split == Split::Train { "train" } else { "val" };
    view! {
        <span class="prompt">
            {trend.is_some().then(|| view! { <span class="caret" aria-hidden="true"></span> })}
            {shows_split.then(|| view! { <span class="tag">{split}</span> })}
            <span dir="auto">{highlighted(&excerpt_row.prompt, needles)}</span>
        </span>
        <span class="completion" dir="auto">{highlighted(&excerpt_row.answer, needles)}</span>
        <span class="extra">{trend.map_or_else(|| length_text(excerpt_row.length).replace("character", "char").into_any(), |trend| sparkline(app, &trend))}</span>
        <span class="figure"><span class="visually-hidden">"step "</span>{excerpt_row.key.step}</span>
        <RewardChip outcome=excerpt_row.outcome />
    }
    .into_any()
}

/// On the run's whole scale, so that rows can be compared.
fn sparkline(app: App, means: &[f32]) -> AnyView {
    if means.len() < 2 {
        return ().into_any();
    }
    let (scale, (width_px, height_px)) = (app.scale(), TREND_PX);
    let point = |(at, &mean): (usize, &f32)| {
        let share = ((f64::from(mean) - scale.bottom) / (scale.top - scale.bottom)).clamp(0.0, 1.0);
        let x = 1.0 + at as f64 / (means.len() - 1) as f64 * (width_px - 2.0);
        format!("{}{x:.1} {:.1}", if at == 0 { 'M' } else { 'L' }, 2.0 + (1.0 - share) * (height_px - 4.0))
    };
    view! { <svg class="trend" width=width_px height=height_px aria-hidden="true"><path d={means.iter().enumerate().map(point).collect::<String>()} /></svg> }.into_any()
}
