//! Line charts in SVG. They share one crosshair and one zoom.
//!
//! No chart crate serves. These charts are controls more than pictures: the keyboard walks their steps, a click lists
//! the rollouts behind a point, and all of them follow the view's crosshair and zoom. Their colours come from the
//! stylesheet, so that they follow the theme under a strict content security policy. A crate would give only the axes
//! and the paths, which are the small part, and are in `web::geometry`.

mod interaction;
mod plot_area;
mod table;

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use self::plot_area::PlotArea;
pub use self::plot_area::svg_elements;
use self::table::{ChartTable, single_values};
use super::app::app;
use super::widgets::{Menu, button, failure, px, use_toggle};
use crate::engine::queries::plot::{Plot, Stroke, Subject, Unit};
use crate::web::geometry::drawing::stroke_class;
pub use crate::web::geometry::mark::Mark;
use crate::web::memo::Memo;
use crate::web::platform::describe;

#[component]
pub fn Chart(
    #[prop(into)] title: Signal<String>,
    /// How to read it.
    #[prop(optional, into)]
    hint: Signal<String>,
    #[prop(into)] subject: Signal<Subject>,
    #[prop(optional, into)] marks: Signal<Vec<Mark>>,
    #[prop(default = 170.0)] height_px: f64,
    /// What it needs, said when there is nothing to draw.
    #[prop(default = "Not recorded in this run.")]
    needs: &'static str,
    /// It takes no room when there is nothing to draw.
    #[prop(optional)]
    is_optional: bool,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let app = app();
    let root = NodeRef::<Div>::new();
    let (shows_table, toggle_table) =
        use_toggle(Signal::derive(move || format!("{} table", title.get())), false.into());
    let toggle_table = Callback::new(move |()| toggle_table());
    let zoom = app.of_view(|view| view.zoom);
    let smoothing = app.of_view(|view| view.smoothing);
    let asked = move |has_every_point| {
        let subject = subject.get();
        // A verdict goes by raw values, so its chart shows those.
        let smoothing =
            if matches!(subject, Subject::Verdict { .. } | Subject::Against(_)) { 0.0 } else { smoothing.get() };
        Plot { subject, zoom: zoom.get(), smoothing, has_every_point }
    };
    let plot = app.watch(move || Some(asked(false)));
    let lines = plot.part(|lines| Some(Arc::new(lines.clone())));
    // Both are false until the answer comes.
    let has_lines = plot.part(|plot| !plot.lines.is_empty());
    let is_one_point =
        plot.part(|plot| plot.steps.0 == plot.steps.1 && plot.lines.iter().all(|line| line.points.len() == 1));
    let is_empty = plot.part(|plot| plot.lines.is_empty());
    let unit_suffix = plot.part(|plot| match plot.unit {
        Unit::Length(unit) => format!(" ({})", crate::report::unit_name(unit)),
        _ => String::new(),
    });
    let full_title = Signal::derive(move || title.get() + &unit_suffix.read());
    let legend = plot.part(|plot| {
        plot.lines.iter().map(|line| LegendEntry { name: line.name.clone(), stroke: line.stroke }).collect::<Vec<_>>()
    });

    let menu = move || {
        (has_lines.get() && !is_one_point.get()).then(|| {
            let name = format!("Options for the chart {}", title.get());
            view! { <ChartMenu name title=full_title chart=root shows_table toggle_table /> }
        })
    };
    let hint = move || {
        let hint = hint.get();
        (!hint.is_empty()).then(|| view! { <p class="hint">{hint}</p> })
    };
    let is_drawn = Memo::new(move || has_lines.get() && !is_one_point.get());
    let plot_area = move || is_drawn.get().then(|| view! { <PlotArea lines marks title=full_title /> });
    let figures = move || lines.get().filter(|_| is_one_point.get()).map(|plot| single_values(&plot));
    let needs = move || is_empty.get().then(|| view! { <p class="chart-needs">{needs}</p> });
    let table = move || {
        shows_table.get().then(|| {
            let whole = app.watch(move || Some(asked(true)));
            move || whole.get().map(|plot| view! { <ChartTable plot title=full_title.get() /> })
        })
    };
    view! {
        <div
            class="chart"
            part="chart"
            class:single-values=move || has_lines.get() && is_one_point.get()
            class:absent=move || is_optional && is_empty.get()
            node_ref=root
        >
            <div class="chart-head">
                <h3 dir="auto">{full_title}</h3>
                <Legend entries=legend />
                {menu}
            </div>
            {hint}
            {children.map(|children| children())}
            <div class="chart-body" style=("--chart-height", px(height_px))>
                {plot_area}
                {figures}
                {needs}
                {failure(plot.failure)}
            </div>
            {table}
        </div>
    }
}

#[derive(Clone, PartialEq)]
struct LegendEntry {
    name: String,
    stroke: Stroke,
}

#[component]
fn Legend(entries: Memo<Vec<LegendEntry>>) -> impl IntoView {
    let item = |LegendEntry { name, stroke }| {
        view! {
            <li>
                <LineName name stroke />
            </li>
        }
    };
    let items = move || entries.get().into_iter().map(item).collect_view();
    view! { <ul class="legend">{items}</ul> }
}

/// A line's name, after a sample of its stroke.
#[component]
fn LineName(name: String, stroke: Stroke) -> impl IntoView {
    view! {
        <span class=format!("swatch {}", stroke_class(stroke))></span>
        <bdi>{name}</bdi>
    }
}

#[component]
fn ChartMenu(
    name: String,
    title: Signal<String>,
    chart: NodeRef<Div>,
    shows_table: Memo<bool>,
    toggle_table: Callback<()>,
) -> impl IntoView {
    let app = app();
    let save_as = move |extension: &'static str| {
        let Some(chart) = chart.get_untracked() else { return };
        let Ok(Some(svg)) = chart.query_selector("svg") else { return };
        let title = title.get_untracked();
        app.spawn(async move {
            let image = app.bridge().chart_image(&svg, &title, extension).await;
            let image = image.map(JsCast::unchecked_into).map_err(|error| describe(&error));
            app.save(image, &format!("-{}.{extension}", title.to_lowercase()));
        });
    };
    let table_label = move || if shows_table.get_untracked() { "Hide the table" } else { "Show as a table" };
    let toggle_table = move || toggle_table.run(());
    view! {
        <Menu label="⋯" name>
            {button("", table_label(), toggle_table)}
            {button("", "Save as PNG", move || save_as("png"))}
            {button("", "Save as SVG", move || save_as("svg"))}
        </Menu>
    }
}
