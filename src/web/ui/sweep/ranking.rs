//! The settings in order of rank, each with its seeds and the interval of their mean on one scale.

use leptos::prelude::*;

use super::{Pointed, SweepState};
use crate::base::figures::{count, score};
use crate::report::sweep::SettingView;
use crate::web::geometry::intervals::ScoreScale;
use crate::web::ui::widgets::{button, pill, tone_class};

const ROWS_AT_FIRST: usize = 30;

#[component]
pub fn Ranking(state: SweepState) -> impl IntoView {
    let settings = state.judged.part(|judged| judged.view.settings.clone());
    let has_intervals = state.judged.part(|judged| judged.view.settings.iter().any(|each| each.interval.is_some()));
    let limit = RwSignal::new(ROWS_AT_FIRST);
    let rows = move || {
        let settings = settings.read();
        let scale = ScoreScale::of(&settings);
        settings.iter().take(limit.get()).map(|setting| row(state, setting, scale)).collect_view()
    };
    let axis = move || {
        let [low, high] = ScoreScale::of(&settings.read()).ends()?;
        Some(view! {
            <div class="ends">
                <span>{score(low)}</span>
                "Seeds"
                <span>{score(high)}</span>
            </div>
        })
    };
    let more = move || {
        let total = settings.read().len();
        (total > limit.get())
            .then(|| button("button small more", format!("Show all {}", count(total)), move || limit.set(usize::MAX)))
    };
    view! {
        <div class="ranking" tabindex="0" role="region" aria-label="Settings">
            <table class="table">
                <thead>
                    <tr>
                        <th scope="col">"Setting"</th>
                        <th scope="col">"Standing"</th>
                        <th scope="col">
                            "Mean"<span class="aside">{move || has_intervals.get().then_some("95% interval")}</span>
                        </th>
                        <th scope="col" aria-label="Each seed’s score">
                            {axis}
                        </th>
                        <th scope="col">"Runs"</th>
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
            {more}
        </div>
    }
}

fn row(state: SweepState, setting: &SettingView, scale: ScoreScale) -> AnyView {
    let cells = vec![
        view! {
            <th scope="row">
                <div class="named">{state.swatch(setting.index)}<bdi>{setting.name.clone()}</bdi></div>
            </th>
        }
        .into_any(),
        view! { <td>{pill(tone_class(setting.tone), setting.label.clone())}</td> }.into_any(),
        view! { <td>{setting.mean_text()}<span class="aside">{setting.interval_text()}</span></td> }.into_any(),
        view! { <td>{interval(setting, state.colour(setting.index), scale)}</td> }.into_any(),
        view! { <td class="muted">{setting.seeds.clone()}</td> }.into_any(),
    ];
    state.linked_row(Pointed { setting: setting.index, run: None }, cells)
}

fn interval(setting: &SettingView, colour: String, scale: ScoreScale) -> AnyView {
    let from_left = |score: f64| format!("{:.1}%", scale.percent(score));
    let bar = setting.interval.map(|[low, high]| {
        let width = format!("{:.1}%", scale.percent(high) - scale.percent(low));
        view! { <b style:left=from_left(low) style:width=width></b> }
    });
    let seeds = setting.scores.iter().map(|&score| view! { <i style:left=from_left(score)></i> }).collect_view();
    view! {
        <div class=format!("interval {colour}") aria-hidden="true">
            {bar}
            {seeds}
        </div>
    }
    .into_any()
}
