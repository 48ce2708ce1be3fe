//! The card of overlaid curves: which curve, a band a setting or a line a run, and the legend.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;

use super::plot_area::OverlayPlot;
use super::{Pointed, SweepState};
use crate::engine::queries::sweep::overlay::{OverlayCurves, Trace};
use crate::run::excerpt;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{Segments, Select, failure, toggle};

/// With more settings than this, the ranking above is the legend.
const MAX_LEGEND_ENTRIES: usize = 14;

#[component]
pub fn Curves(state: SweepState) -> impl IntoView {
    let app = app();
    let curves = state.judged.part(|judged| judged.curves.clone());
    let in_view = app.of_view(|view| view.sweep_curve.clone());
    // A link may name a curve that these runs lack.
    let chosen = Memo::new(move || curves.read().iter().position(|curve| curve.key == *in_view.read()).unwrap_or(0));
    let is_by_run = app.of_view(|view| view.has_line_per_run);
    let is_raw = app.of_view(|view| view.has_raw_lines);
    let overlay = app.watch_any(move || {
        let curve = curves.read().get(chosen.get())?.key.clone();
        Some(OverlayCurves { choices: state.choices.get(), curve, is_by_run: is_by_run.get(), is_raw: is_raw.get() })
    });
    // The table's search narrows the chart too.
    let drawn = Memo::new(move || {
        let judged = state.judged.get()?;
        let mut overlay = (*overlay.get()?).clone();
        let mut listed = BTreeSet::new();
        for run in state.rows.read().iter().filter_map(|&row| judged.view.runs.get(row)) {
            let setting = judged.view.settings[run.setting].index;
            listed.extend([(setting, None), (setting, Some(run.index))]);
        }
        overlay.traces.retain(|trace| listed.contains(&(trace.setting, trace.run)));
        Some(Arc::new(overlay))
    });
    let has_traces = Memo::new(move || drawn.get().map(|overlay| !overlay.traces.is_empty()));
    let body = move || match has_traces.get() {
        Some(true) => view! { <OverlayPlot state overlay=drawn /> }.into_any(),
        None if !curves.read().is_empty() => ().into_any(),
        _ => view! { <p class="chart-needs">"No listed run has this curve."</p> }.into_any(),
    };

    let options =
        Signal::derive(move || curves.read().iter().map(|curve| excerpt(&curve.title, 60)).collect::<Vec<_>>());
    let choose = move |index: usize| {
        let key = curves.read_untracked().get(index).filter(|_| index > 0).map(|curve| curve.key.clone());
        app.navigate(|view| view.sweep_curve = key.unwrap_or_default());
    };
    let lines = Signal::derive(move || usize::from(is_by_run.get()));
    let choose_lines = move |index: usize| app.navigate(|view| view.has_line_per_run = index == 1);
    let can_smooth = overlay.part(|overlay| overlay.can_smooth);
    let smoothing = move || {
        let set = move |is_smoothed: bool| app.navigate(|view| view.has_raw_lines = !is_smoothed);
        can_smooth.get().then(|| toggle("Smoothed", Signal::derive(move || !is_raw.get()), Box::new(set)))
    };
    let axis = overlay.part(|overlay| overlay.axis);
    let hint = move || {
        let what = if is_by_run.get() { "a line a run" } else { "each setting’s mean and range" };
        format!("{what}, over {}", axis.get().key())
    };
    let legend = move || {
        let (judged, overlay) = state.judged.get().zip(drawn.get())?;
        let is_drawn = |index: usize| overlay.traces.iter().any(|trace: &Trace| trace.setting == index);
        let settings = Some(&judged.view.settings).filter(|settings| settings.len() <= MAX_LEGEND_ENTRIES)?;
        let entries = settings.iter().filter(|setting| is_drawn(setting.index));
        Some(entries.map(|setting| legend_entry(state, setting.index, setting.name.clone())).collect_view())
    };
    view! {
        <section class="card overlay" aria-label="Curves">
            <div class="card-head">
                <h2>"Curves"<span class="aside">{hint}</span></h2>
                {smoothing}
                <Select label="Curve to draw" options chosen choose />
                <Segments label="Lines" options=&["By setting", "By run"] chosen=lines choose=choose_lines />
            </div>
            <div class="chart-body">{body}{failure(overlay.failure)}</div>
            <ul class="legend">{legend}</ul>
        </section>
    }
}

fn legend_entry(state: SweepState, setting: usize, name: String) -> AnyView {
    view! {
        <li
            on:pointerenter=move |_| state.pointed.set(Some(Pointed { setting, run: None }))
            on:pointerleave=move |_| _ = state.pointed.try_set(None)
        >
            {state.swatch(setting)}
            <bdi>{name}</bdi>
        </li>
    }
    .into_any()
}
