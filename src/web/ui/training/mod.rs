//! The Training tab: the reward curves, by component too, and whatever else was logged.

mod controls;
mod curves;
mod paging;
mod scalars;
mod signals;

use leptos::prelude::*;

use self::controls::Controls;
pub use self::controls::{SolveRuleChoice, ZoomReset};
pub use self::curves::SaturationHint;
use self::curves::{ComponentSections, HealthSection, RewardCharts};
use self::scalars::ScalarSections;
use self::signals::SignalCharts;
use super::app::app;
use super::validation::{Breakdown, use_onset_marks};
use super::why::{AdvantagedCard, BucketsCard, EpisodesCard, WhatIfCard, use_text_access};
use super::widgets::empty_state;
use crate::engine::queries::verdict::Judge;

const NEEDS_CURVES: &str = "This tab needs rollouts with a step and a reward, or scalars that the trainer logged.";

#[component]
pub fn TrainingTab() -> impl IntoView {
    let app = app();
    let has_curves = app.of_summary(|summary| summary.train.has_curve || summary.eval.has_curve);
    let has_scalars = app.of_summary(|summary| !summary.other_scalars.is_empty() || !summary.signals.is_empty());
    let has_diagnostics = app.of_summary(|summary| summary.has_diagnostics);
    let why_no_rollouts = app.of_summary(|summary| summary.why_no_training_rollouts.clone());
    let hint = move || why_no_rollouts.get().map(|why| view! { <p class="hint">{why}</p> });
    let judgement = app.watch(|| Some(Judge::default()));
    let summary = judgement.part(|judgement| Some(judgement.summary.clone()));
    let breakdown = move || {
        let summary = summary.get().filter(|_| !app.opening.is_previewing.get())?;
        Some(view! { <Breakdown summary /> })
    };
    let marks = use_onset_marks(judgement);
    let may_read = use_text_access(app);
    let details = move || {
        view! {
            <AdvantagedCard may_read />
            <WhatIfCard />
            <EpisodesCard may_read />
            <BucketsCard />
            <ComponentSections />
            {move || has_diagnostics.get().then(|| view! { <HealthSection marks /> })}
        }
    };
    move || {
        let has_curves = has_curves.get();
        if !has_curves && !has_scalars.get() {
            return empty_state("No curves yet", NEEDS_CURVES);
        }
        view! {
            <div class="content">
                <Controls />
                {hint}
                {breakdown}
                {has_curves.then(|| view! { <RewardCharts judgement /> })}
                <SignalCharts marks />
                {has_curves.then(details)}
                <ScalarSections starts_open=!has_curves />
            </div>
        }
        .into_any()
    }
}
