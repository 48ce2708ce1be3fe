//! The controls that apply to every chart: smoothing, what counts as solved, and the zoom.

use leptos::prelude::*;

use crate::base::figures::fixed;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{ComponentChoice, NumberField, button};

#[component]
pub fn Controls() -> impl IntoView {
    view! {
        <div class="toolbar">
            <SmoothingSlider />
            <SolveRuleChoice />
            <ZoomReset />
        </div>
    }
}

#[component]
pub fn SolveRuleChoice() -> impl IntoView {
    let app = app();
    let component = app.of_view(|view| view.solve_by.clone());
    let set_component = move |name: String| app.navigate(|view| view.solve_by = name);
    let threshold = app.of_view(|view| Some(view.solve_threshold));
    let set_threshold = move |value: Option<f64>| app.navigate(|view| view.solve_threshold = value.unwrap_or(0.0));
    view! {
        <div class="together">
            "Solved when" <ComponentChoice label="What solve rate goes by" value=component set=set_component />
            "is above" <NumberField label="Solve threshold" placeholder="0" value=threshold set=set_threshold />
        </div>
    }
}

#[component]
fn SmoothingSlider() -> impl IntoView {
    let app = app();
    let smoothing = app.of_view(|view| view.smoothing);
    let value = move || smoothing.get().to_string();
    let figure = move || if smoothing.get() > 0.0 { fixed(smoothing.get(), 2) } else { "off".into() };
    let on_input = move |event| app.adjust(|view| view.smoothing = event_target_value(&event).parse().unwrap_or(0.0));
    view! {
        <label>
            "Smoothing" <input type="range" min="0" max="0.98" step="0.02" prop:value=value on:input=on_input />
            <span class="figure">{figure}</span>
        </label>
    }
}

/// Shown only while the charts are zoomed.
#[component]
pub fn ZoomReset() -> impl IntoView {
    let app = app();
    let zoom = app.of_view(|view| view.zoom);
    let reset = move || app.navigate(|view| view.zoom = None);
    move || {
        let (first, last) = zoom.get()?;
        Some(button("button small", format!("Steps {first} to {last} · reset zoom"), reset))
    }
}
