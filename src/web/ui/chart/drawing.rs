//! The parts of a chart that do not follow the pointer.

use std::fmt::Write;

use leptos::prelude::*;

use super::Mark;
use super::axes::{Axes, STRIP_PX};
use crate::engine::queries::plot::{Line, Lines, Stroke};
use crate::run::Step;

/// A line with this much room between its points shows each of them.
const DOT_SPACING_PX: f64 = 14.0;

pub fn stroke_class(stroke: Stroke) -> String {
    match stroke {
        Stroke::Main => "main".into(),
        Stroke::Quiet => "quiet".into(),
        Stroke::Recomputed => "recomputed".into(),
        Stroke::Nth(nth) => format!("nth{nth}"),
    }
}

pub fn drawing(plot: &Lines, marks: &[Mark], axes: Axes) -> AnyView {
    let Axes { left_px, right_px, bottom_px, .. } = axes;
    let value_tick = |(y, text)| {
        [path("gridline".into(), format!("M{left_px} {y}H{right_px}")), label("tick end", left_px - 8.0, y + 4.0, text)]
    };
    let mut parts: Vec<AnyView> = axes.value_ticks().flat_map(value_tick).collect();
    parts.extend(axes.step_ticks().map(|(x, text)| label("tick middle", x, bottom_px + 16.0, text)));
    let (under, over): (Vec<_>, Vec<_>) =
        marks.iter().enumerate().map(|(nth, each)| mark(each, &marks[..nth], plot, axes)).unzip();
    parts.extend(under.into_iter().flatten());
    parts.extend(plot.lines.iter().flat_map(|each| line(each, axes)));
    parts.extend(over.into_iter().flatten());
    parts.into_any()
}

pub fn path(class: String, shape: String) -> AnyView {
    view! { <path class=class d=shape /> }.into_any()
}

fn label(class: &'static str, x: f64, y: f64, text: String) -> AnyView {
    view! { <text class=class x=x y=y>{text}</text> }.into_any()
}

pub fn dot(x: f64, y: f64, radius_px: f64) -> String {
    format!(
        "M{} {y}a{radius_px} {radius_px} 0 1 0 {1} 0a{radius_px} {radius_px} 0 1 0 -{1} 0",
        x - radius_px,
        2.0 * radius_px
    )
}

fn line(line: &Line, axes: Axes) -> Vec<AnyView> {
    let class = stroke_class(line.stroke);
    let is_sparse = (axes.right_px - axes.left_px) / line.points.len() as f64 >= DOT_SPACING_PX && line.split.is_some();
    let has_value = |at: Option<usize>| at.and_then(|at| line.points.get(at)?.1).is_some();
    let dots = line.points.iter().enumerate().filter_map(|(at, &(step, value))| {
        let stands_alone = !has_value(at.checked_sub(1)) && !has_value(Some(at + 1));
        let is_marked = stands_alone || (is_sparse && line.stroke != Stroke::Quiet);
        (is_marked && axes.shows(step.into())).then_some(dot(
            axes.x(step.into()),
            axes.y(value?),
            if line.points.len() == 1 { 4.0 } else { 2.5 },
        ))
    });
    let raw = if line.smoothed.is_empty() { "" } else { " raw" };
    vec![
        path(format!("line {class}{raw}"), trace(&line.points, axes)),
        path(format!("line smooth {class}"), trace(&line.smoothed, axes)),
        path(format!("dots {class}{raw}"), dots.collect()),
    ]
}

/// Breaks at gaps, and is cut where it leaves the axis.
fn trace(points: &[(Step, Option<f64>)], axes: Axes) -> String {
    let mut shape = String::new();
    let mut pen = None;
    for pair in points.windows(2) {
        let [(from_step, Some(from)), (to_step, Some(to))] = *pair else { continue };
        let (from_step, to_step) = (f64::from(from_step), f64::from(to_step));
        let at = |step: f64| (axes.x(step), axes.y(from + (to - from) * (step - from_step) / (to_step - from_step)));
        let (start_step, end_step) = (from_step.max(axes.steps.0), to_step.min(axes.steps.1));
        if start_step < end_step {
            let (start, end) = (at(start_step), at(end_step));
            if pen.replace(end) != Some(start) {
                let _ = write!(shape, "M{} {}", start.0, start.1);
            }
            let _ = write!(shape, "L{} {}", end.0, end.1);
        }
    }
    shape
}

/// What goes under the lines, and what goes over them.
fn mark(mark: &Mark, earlier: &[Mark], plot: &Lines, axes: Axes) -> (Option<AnyView>, Option<AnyView>) {
    let Axes { left_px, right_px, top_px, bottom_px, .. } = axes;
    let beside = |x: f64, y: f64, text: &str| {
        let fits = x + 6.0 + 6.2 * text.len() as f64 <= right_px;
        label(if fits { "note" } else { "note end" }, if fits { x + 6.0 } else { right_px - 4.0 }, y, text.into())
    };
    match mark {
        Mark::Level { value, label: text } => {
            let y = axes.y(*value);
            (
                Some(path("level".into(), format!("M{left_px} {y}H{right_px}"))),
                Some(label("note end", right_px - 2.0, y - 5.0, text.clone())),
            )
        }
        Mark::Band { steps, label: text, tone } => {
            let (from, to) = (axes.x(steps.0.into()).max(left_px), axes.x(steps.1.into()).min(right_px));
            let row = earlier.iter().filter(|mark| matches!(mark, Mark::Band { .. })).count() as f64;
            // Only the first lies behind the lines: several would muddy one another.
            let (top, bottom, class) = match top_px - STRIP_PX * row {
                _ if row == 0.0 => (top_px, bottom_px, format!("band {tone}")),
                top => (top - 2.0, top + STRIP_PX - 4.0, format!("band {tone} strip")),
            };
            let shape = format!("M{from} {top}H{}V{bottom}H{from}z", to.max(from + 2.0));
            (from <= to).then(|| (path(class, shape), beside(from, top + 11.5, text))).unzip()
        }
        Mark::Ring(step) => {
            let main = plot.lines.iter().find(|line| line.stroke == Stroke::Main);
            let value = main
                .and_then(|main| main.points.iter().find(|point| point.0 == *step)?.1)
                .filter(|_| axes.shows((*step).into()));
            (None, value.map(|value| path("ring".into(), dot(axes.x((*step).into()), axes.y(value), 5.5))))
        }
        Mark::Rule { step, label: text } => {
            let x = axes.x((*step).into());
            axes.shows((*step).into())
                .then(|| (path("level".into(), format!("M{x} {top_px}V{bottom_px}")), beside(x, bottom_px - 6.0, text)))
                .unzip()
        }
    }
}
