//! Line charts in SVG. They share one crosshair and one zoom.

mod axes;
mod drawing;
mod plot_area;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use self::axes::format_value;
use self::drawing::stroke_class;
use self::plot_area::PlotArea;
use super::app::app;
use super::widgets::{Menu, button, failure};
use crate::base::figures::count;
use crate::engine::queries::plot::{Lines, Plot, Subject, Unit};
use crate::run::Step;
use crate::web::platform::describe;

#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    /// A dashed line across the chart.
    Level {
        value: f64,
        label: String,
    },
    Band {
        steps: (Step, Step),
        label: String,
        tone: &'static str,
    },
    /// A ring on the main line.
    Ring(Step),
    Rule {
        step: Step,
        label: String,
    },
}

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
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let app = app();
    let (zoom, smoothing) = (app.of_view(|view| view.zoom), app.of_view(|view| view.smoothing));
    let plot = app.watch(move || {
        let subject = subject.get();
        // A verdict goes by raw values, so its chart shows those.
        let smoothing = if matches!(subject, Subject::Verdict | Subject::Against(_)) { 0.0 } else { smoothing.get() };
        Some(Plot { subject, zoom: zoom.get(), smoothing })
    });
    let lines = plot.part(|lines| Some(std::sync::Arc::new(lines.clone())));
    let (has_lines, is_empty) = (plot.part(|plot| !plot.lines.is_empty()), plot.part(|plot| plot.lines.is_empty()));
    let unit = plot
        .part(|plot| if let Unit::Length(unit) = plot.unit { format!(" ({})", unit.name()) } else { String::new() });
    let full_title = Signal::derive(move || title.get() + &unit.read());
    let keys = plot.part(|plot| plot.lines.iter().map(|line| (line.name.clone(), line.stroke)).collect::<Vec<_>>());
    let (shows_table, root) = (RwSignal::new(false), NodeRef::<Div>::new());
    let save = move |kind: &'static str| {
        let Some(svg) = root.get_untracked().and_then(|root| root.query_selector("svg").ok()?) else { return };
        let title = full_title.get_untracked();
        app.spawn(async move {
            let image = app.bridge().chart_image(&svg, &title, kind).await;
            app.save(
                image.map(JsCast::unchecked_into).map_err(|error| describe(&error)),
                &format!("-{}.{kind}", title.to_lowercase()),
            );
        });
    };
    let key = |(name, stroke)| view! { <li><span class=format!("swatch {}", stroke_class(stroke))></span><bdi>{name}</bdi></li> };
    view! {
        <div class="chart" node_ref=root>
            <div class="chart-head">
                <h3 dir="auto">{full_title}</h3>
                <ul class="legend">{move || keys.get().into_iter().map(key).collect_view()}</ul>
                {move || has_lines.get().then(|| view! {
                    <Menu label="⋯" name=format!("Options for the chart {}", title.get())>
                        {button("", if shows_table.get_untracked() { "Hide the table" } else { "Show as a table" }, move || shows_table.update(|shows| *shows = !*shows))}
                        {button("", "Save as PNG", move || save("png"))}
                        {button("", "Save as SVG", move || save("svg"))}
                    </Menu>
                })}
            </div>
            {move || Some(hint.get()).filter(|hint| !hint.is_empty()).map(|hint| view! { <p class="hint">{hint}</p> })}
            {children.map(|children| children())}
            <div class="chart-body" style:min-height=super::widgets::px(height_px)>
                {move || has_lines.get().then(|| view! { <PlotArea lines marks title=full_title /> })}
                {move || is_empty.get().then(|| view! { <p class="chart-needs">{needs}</p> })}
                {failure(plot.failure)}
            </div>
            {move || lines.get().filter(|_| shows_table.get()).map(|lines| table(&lines, full_title.get()))}
        </div>
    }
}

fn table(plot: &Lines, title: String) -> AnyView {
    let steps = plot_area::steps_of(plot);
    let row = |step: Step| {
        let cell = |line: &crate::engine::queries::plot::Line| {
            let value = line.points.binary_search_by_key(&step, |point| point.0).ok().and_then(|at| line.points[at].1);
            view! { <td>{value.map(|value| format_value(value, plot.unit))}</td> }
        };
        view! { <tr><th scope="row">{count(step as usize)}</th>{plot.lines.iter().map(cell).collect_view()}</tr> }
    };
    view! {
        <div class="chart-table" tabindex="0" role="region" aria-label=format!("{title}, as a table")>
            <table class="table">
                <thead><tr><th scope="col">"Step"</th>{plot.lines.iter().map(|line| view! { <th scope="col">{line.name.clone()}</th> }).collect_view()}</tr></thead>
                <tbody>{steps.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
