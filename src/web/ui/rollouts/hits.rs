//! The share of rollouts that match, step by step, to show when a behaviour began.

use leptos::prelude::*;

use crate::base::figures::{count, percent};
use crate::engine::queries::matches::HitBin;
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{data_of, steps_text};

#[component]
pub fn Hits(bins: Memo<Vec<HitBin>>) -> impl IntoView {
    let app = app();
    let narrow_to = move |event: web_sys::MouseEvent| {
        if let Some(bin) = data_of(&event, "bin").and_then(|at| bins.read_untracked().get(at).copied()) {
            app.navigate(|view| (view.steps, view.is_flat) = (Some(bin.steps), true));
        }
    };
    move || {
        let bins = bins.get();
        let share = |bin: &HitBin| bin.hits as f64 / bin.rollouts as f64;
        let (first_hit, peak) =
            (bins.iter().find(|bin| bin.hits > 0)?, bins.iter().max_by(|a, b| share(a).total_cmp(&share(b)))?);
        let [first, .., last] = &bins[..] else { return None };
        let bar = |(at, bin): (usize, &HitBin)| {
            let steps = steps_text(bin.steps);
            let height = if bin.hits == 0 { 0.0 } else { (100.0 * share(bin) / share(peak)).max(5.0) };
            view! {
                <div data-bin=at data-tip=format!("{steps}: {} of {} rollouts ({})", count(bin.hits), count(bin.rollouts), percent(share(bin)))>
                    <span style:height=format!("{height:.0}%")></span>
                </div>
            }
        };
        let gist = format!(
            "Matches by step: first at {}, most at {} ({})",
            first_hit.steps.0,
            peak.steps.0,
            percent(share(peak))
        );
        Some(view! {
            <div class="hits">
                <div class="bars" aria-hidden="true" on:click=narrow_to>{bins.iter().enumerate().map(bar).collect_view()}</div>
                <p><span>{first.steps.0}</span><span>{gist}</span><span>{last.steps.1}</span></p>
            </div>
        })
    }
}
