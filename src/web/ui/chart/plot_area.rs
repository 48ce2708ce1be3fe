//! A chart's SVG picture, and the readout of the values under the crosshair.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;

use super::interaction::Interaction;
use super::{LineName, Mark};
use crate::base::figures::count;
use crate::engine::queries::plot::{Line, Lines};
use crate::web::content::values::format_value;
use crate::web::geometry::axes::Axes;
use crate::web::geometry::drawing::{self, Shape};
use crate::web::geometry::points::values_at;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{px, use_viewport};

const KEY_HELP: &str = "Arrow keys move by step, Enter lists its rollouts, plus and minus zoom.";
/// With less room than this to the right of the crosshair, the readout goes to its left.
const READOUT_PX: f64 = 190.0;

#[component]
pub fn PlotArea(lines: Memo<Option<Arc<Lines>>>, marks: Signal<Vec<Mark>>, title: Signal<String>) -> impl IntoView {
    let app = app();
    let root = NodeRef::<Div>::new();
    let viewport = use_viewport(root);
    let restarts = app.of_summary(|summary| summary.restarts.clone());
    let marks = Memo::new(move || {
        let restarts = restarts.get().into_iter().map(|step| Mark::Rule { step, label: "restart".into() });
        marks.get().into_iter().chain(restarts).collect::<Vec<_>>()
    });
    let axes = Memo::new(move || {
        let viewport = viewport.get();
        if viewport.width_px <= 0.0 {
            return None;
        }
        let plot = lines.get()?;
        Some(Axes::new(&plot, &marks.read(), viewport.width_px, viewport.height_px))
    });
    let interaction = Interaction::new(app, root, lines, axes);

    let picture = move || {
        let (plot, axes) = lines.get().zip(axes.get())?;
        Some(svg_elements(drawing::chart(&plot, &marks.read(), axes)))
    };
    let pointer_marks = move || {
        let plot = lines.get()?;
        let axes = axes.get()?;
        let mut shapes = Vec::new();
        if let Some(drag) = interaction.drag.get()
            && !drag.is_click()
        {
            shapes.push(drawing::drag_area(drag.from_px, drag.to_px, axes));
        }
        shapes.extend(drawing::crosshair(&plot, interaction.marked_step.get()?, axes));
        Some(svg_elements(shapes))
    };
    let label = move || format!("{}. {KEY_HELP}", title.get());
    let view_box = move || format!("0 0 {} {}", viewport.get().width_px, viewport.get().height_px);
    // Every chart follows the crosshair, but a screen reader should hear only one.
    let politeness = move || if interaction.is_active.get() { "polite" } else { "off" };
    view! {
        <div
            class="plot"
            node_ref=root
            tabindex="0"
            role="application"
            aria-roledescription="chart"
            aria-label=label
            on:pointermove=move |event| interaction.on_pointer_move(&event)
            on:pointerdown=move |event| interaction.on_pointer_down(&event)
            on:pointerup=move |event| interaction.on_pointer_up(&event)
            on:pointerleave=move |_| interaction.on_leave()
            on:pointercancel=move |_| interaction.on_leave()
            on:blur=move |_| interaction.on_leave()
            on:keydown=move |event| interaction.on_key(&event)
        >
            <svg aria-hidden="true" viewBox=view_box>
                {picture}
                <g class="pointer-mark">{pointer_marks}</g>
            </svg>
            <div aria-live=politeness>
                <Readout interaction />
            </div>
        </div>
    }
}

pub fn svg_elements(shapes: Vec<Shape>) -> Vec<AnyView> {
    let element = |shape| match shape {
        Shape::Path { class, data } => view! { <path class=class d=data /> }.into_any(),
        Shape::Label { class, x, y, text } => view! {
            <text class=class x=x y=y>
                {text}
            </text>
        }
        .into_any(),
    };
    shapes.into_iter().map(element).collect()
}

#[component]
fn Readout(interaction: Interaction) -> impl IntoView {
    move || {
        let plot = interaction.lines.get()?;
        let axes = interaction.axes.get()?;
        let step = interaction.marked_step.get()?;
        let is_active = interaction.is_active.get();

        let x = axes.x(step.into());
        let is_flipped = x > axes.right_px - READOUT_PX;
        let is_line_high = values_at(&plot, step).next().is_some_and(|(_, value)| axes.y(value) < axes.bottom_px / 2.0);
        let entry = |(line, value): (&Line, f64)| {
            view! {
                <div>
                    <LineName name=line.name.clone() stroke=line.stroke />
                    <b>{format_value(value, plot.unit)}</b>
                </div>
            }
        };
        let entries = values_at(&plot, step).map(entry).collect_view();
        let help = is_active.then(|| {
            let help =
                if interaction.can_list_rollouts() { "Click for rollouts · drag to zoom" } else { "Drag to zoom" };
            view! { <small>{help}</small> }
        });
        Some(view! {
            <div class="readout" class:flipped=is_flipped class:low=is_line_high class:echo=!is_active style:left=px(x)>
                <strong>{format!("Step {}", count(step as usize))}</strong>
                {entries}
                {help}
            </div>
        })
    }
}
