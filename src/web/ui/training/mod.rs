//! The Training tab: the reward curves, by component too, and whatever else was logged.

mod sections;

use leptos::prelude::*;

use self::sections::{Components, Health, OtherScalars};
use super::app::app;
use super::chart::Chart;
use super::validation::{solve_rate_offer, use_marks};
use super::why::BucketsCard;
use super::widgets::{ComponentChoice, NumberField, button, empty_state};
use crate::base::figures::measure;
use crate::engine::queries::plot::{Measure, Subject};
use crate::engine::queries::verdict::Judge;
use crate::web::ui::memo::Memo;

const NEEDS_GROUPS: &str = "This needs scored rollouts: a logged mean does not say how the best attempt did.";

#[component]
pub fn TrainingTab() -> impl IntoView {
    let has_curves = app().of_summary(|summary| summary.train.has_curve || summary.eval.has_curve);
    let has_scalars = app().of_summary(|summary| !summary.other_scalars.is_empty());
    let why_no_rollouts = app().of_summary(|summary| summary.why_no_training_rollouts.clone());
    move || {
        if !has_curves.get() && !has_scalars.get() {
            return empty_state(
                "No curves yet",
                "This tab needs rollouts with a step and a reward, or scalars that the trainer logged.",
            );
        }
        view! {
            <div class="content">
                <Controls />
                {move || why_no_rollouts.get().map(|why| view! { <p class="hint">{why}</p> })}
                {has_curves.get().then(|| view! { <RewardCharts /> <BucketsCard /> <Components /> <Health /> })}
                <OtherScalars starts_open=!has_curves.get() />
            </div>
        }
        .into_any()
    }
}

#[component]
fn Controls() -> impl IntoView {
    let app = app();
    let smoothing = app.of_view(|view| view.smoothing);
    view! {
        <div class="toolbar">
            <label>
                "Smoothing"
                <input type="range" min="0" max="0.98" step="0.02" prop:value=move || smoothing.get().to_string()
                    on:input=move |event| app.adjust(|view| view.smoothing = event_target_value(&event).parse().unwrap_or(0.0)) />
                <span class="figure">{move || if smoothing.get() > 0.0 { crate::base::figures::fixed(smoothing.get(), 2) } else { "off".into() }}</span>
            </label>
            <div class="together">
                "Solved when"
                <ComponentChoice label="What solve rate goes by" value=app.of_view(|view| view.solve_by.clone()) set=move |name| app.navigate(|view| view.solve_by = name) />
                "is above"
                <NumberField label="Solve threshold" placeholder="0" value=app.of_view(|view| Some(view.solve_threshold))
                    set=move |threshold| app.navigate(|view| view.solve_threshold = Option::unwrap_or(threshold, 0.0)) />
            </div>
            <ZoomReset />
        </div>
    }
}

#[component]
pub fn ZoomReset() -> impl IntoView {
    let (app, zoom) = (app(), app().of_view(|view| view.zoom));
    move || {
        zoom.get().map(|(first, last)| {
            button("button small", format!("Steps {first} to {last} · reset zoom"), move || {
                app.navigate(|view| view.zoom = None)
            })
        })
    }
}

/// The component that solve rate goes by, and its threshold.
fn use_solving() -> Memo<(Option<String>, f64)> {
    app().of_view(|view| (Some(view.solve_by.clone()).filter(|name| !name.is_empty()), view.solve_threshold))
}

#[component]
fn RewardCharts() -> impl IntoView {
    let (solving, judgement) = (use_solving(), app().watch(|| Some(Judge)));
    let total = |measure| Subject::Curve { measure, component: None, solve_threshold: 0.0 };
    let solve_rate = Signal::derive(move || {
        let (component, solve_threshold) = solving.get();
        Subject::Curve { measure: Measure::SolveRate, component, solve_threshold }
    });
    let solve_hint = Signal::derive(move || {
        let (component, threshold) = solving.get();
        let by = component.map_or("a reward".into(), |name| format!("“{name}”"));
        format!(
            "Share of prompts with {by} above {} in any attempt. If it stays low as the average rises, only easy ones improve.",
            measure(threshold)
        )
    });
    let saturation =
        judgement.part(|judgement| judgement.summary.notes.iter().find(|note| note.offer.is_some()).cloned());
    let app = app();
    let saturation = move || {
        let note = saturation.get().filter(|_| solving.get() == (None, 0.0))?;
        Some(view! { <p class="hint">{note.text}" "{note.offer.map(|offer| solve_rate_offer(app, offer))}</p> })
    };
    let marks = |measure| use_marks(judgement, Some(measure));
    view! {
        <div class="charts two">
            <div class="card"><Chart title="Average reward" subject=total(Measure::Mean) marks=marks(Measure::Mean) height_px=200.0
                hint="It should climb, noisily. Only validation shows that the gain is real." /></div>
            <div class="card"><Chart title="Response length" subject=total(Measure::Length) marks=marks(Measure::Length) height_px=200.0
                hint="Steady growth with no gain in validation is often padding that the grader pays for."
                needs="This needs token counts, or the text of the replies." /></div>
            <div class="card"><Chart title="Max reward" subject=total(Measure::Max) height_px=200.0 needs=NEEDS_GROUPS
                hint="Each prompt’s best attempt, averaged. Its lead over the average is what training can still collect." /></div>
            <div class="card"><Chart title="Solve rate" subject=solve_rate marks=marks(Measure::SolveRate) height_px=200.0 needs=NEEDS_GROUPS hint=solve_hint>{saturation}</Chart></div>
        </div>
    }
}
