//! The share of rollouts that match, step by step, to show when a behaviour began.

use leptos::prelude::*;

use crate::base::figures::{count, percent};
use crate::engine::queries::matches::HitBin;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{data_index, steps_text};

/// So that a step with a single match still shows.
const MIN_BAR_PERCENT: f64 = 5.0;

#[component]
pub fn Hits(bins: Memo<Vec<HitBin>>) -> impl IntoView {
    let app = app();
    let narrow_to = move |event: web_sys::MouseEvent| {
        if let Some(bin) = data_index(&event, "bin").and_then(|at| bins.read_untracked().get(at).copied()) {
            app.navigate(|view| {
                view.steps = Some(bin.steps);
                view.is_flat = true;
            });
        }
    };
    move || {
        let bins = bins.get();
        let [first, .., last] = &bins[..] else { return None };
        let first_hit = bins.iter().find(|bin| bin.hits > 0)?;
        let peak = bins.iter().max_by(|a, b| hit_rate(a).total_cmp(&hit_rate(b)))?;
        let peak_rate = hit_rate(peak);
        let bars = bins.iter().enumerate().map(|(index, &bin)| view! { <Bar index bin peak_rate /> }).collect_view();
        let caption = format!(
            "Matches by step: first at {}, most at {} ({})",
            first_hit.steps.0,
            peak.steps.0,
            percent(peak_rate)
        );
        Some(view! {
            <div class="hits">
                <div class="bars" aria-hidden="true" on:click=narrow_to>
                    {bars}
                </div>
                <p>
                    <span>{first.steps.0}</span>
                    <span>{caption}</span>
                    <span>{last.steps.1}</span>
                </p>
            </div>
        })
    }
}

#[component]
fn Bar(index: usize, bin: HitBin, peak_rate: f64) -> impl IntoView {
    let rate = hit_rate(&bin);
    let height_percent = if bin.hits == 0 { 0.0 } else { (100.0 * rate / peak_rate).max(MIN_BAR_PERCENT) };
    let steps = steps_text(bin.steps);
    let tip = format!("{steps}: {} of {} rollouts ({})", count(bin.hits), count(bin.rollouts), percent(rate));
    view! {
        <div data-bin=index data-tip=tip>
            <span style:height=format!("{height_percent:.0}%")></span>
        </div>
    }
}

fn hit_rate(bin: &HitBin) -> f64 {
    bin.hits as f64 / bin.rollouts as f64
}
