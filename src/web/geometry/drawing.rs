//! A chart as a list of SVG paths and labels, from back to front.

use std::fmt::Write;

use super::axes::{Axes, STRIP_PX, Tick};
use super::mark::Mark;
use super::points::{value_at, values_at};
use crate::engine::queries::plot::{Line, Lines, Stroke};
use crate::run::Step;

/// A line with this much room between its points shows each of them.
const DOT_SPACING_PX: f64 = 14.0;
/// The average width of a character in a mark's label.
const CHARACTER_PX: f64 = 6.2;
/// So that a band of a single step can be seen.
const MIN_BAND_PX: f64 = 2.0;

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    /// `data` is the `d` attribute.
    Path {
        class: String,
        data: String,
    },
    Label {
        class: &'static str,
        x: f64,
        y: f64,
        text: String,
    },
}

pub(super) fn path(class: impl Into<String>, data: String) -> Shape {
    Shape::Path { class: class.into(), data }
}

pub fn stroke_class(stroke: Stroke) -> String {
    match stroke {
        Stroke::Main => "main".into(),
        Stroke::Training => "training".into(),
        Stroke::Recomputed => "recomputed".into(),
        Stroke::Nth(nth) => format!("nth{nth}"),
    }
}

/// The gridlines, and the labels of both axes.
pub(super) fn frame(axes: Axes, bottom_ticks: Vec<Tick>) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for tick in axes.value_ticks() {
        let y = tick.position_px;
        shapes.push(path("gridline", horizontal_line(y, axes)));
        shapes.push(Shape::Label { class: "tick end", x: axes.left_px - 8.0, y: y + 4.0, text: tick.label });
    }
    for tick in bottom_ticks {
        let y = axes.bottom_px + 16.0;
        shapes.push(Shape::Label { class: "tick middle", x: tick.position_px, y, text: tick.label });
    }
    shapes
}

/// Everything that does not follow the pointer.
pub fn chart(plot: &Lines, marks: &[Mark], axes: Axes) -> Vec<Shape> {
    let mut shapes = frame(axes, axes.step_ticks());
    let marks = MarkShapes::new(marks, plot, axes);
    shapes.extend(marks.under_lines);
    shapes.extend(plot.lines.iter().flat_map(|line| line_shapes(line, axes)));
    shapes.extend(marks.over_lines);
    shapes
}

/// A vertical line at `step`, with a dot on each line that has a value there.
pub fn crosshair(plot: &Lines, step: Step, axes: Axes) -> Vec<Shape> {
    let x = axes.x(step.into());
    let mut shapes = vec![path("crosshair", vertical_line(x, axes))];
    for (line, value) in values_at(plot, step) {
        shapes.push(path(format!("dots {}", stroke_class(line.stroke)), circle(x, axes.y(value), 4.0)));
    }
    shapes
}

/// The shading over the steps that a drag would zoom to.
pub fn drag_area(from_px: f64, to_px: f64, axes: Axes) -> Shape {
    path("drag", format!("M{from_px} {}H{to_px}V{}H{from_px}z", axes.top_px, axes.bottom_px))
}

fn horizontal_line(y: f64, axes: Axes) -> String {
    format!("M{} {y}H{}", axes.left_px, axes.right_px)
}

pub(super) fn vertical_line(x: f64, axes: Axes) -> String {
    format!("M{x} {}V{}", axes.top_px, axes.bottom_px)
}

/// As two arcs, so that all the dots of a line fit in one path.
pub(super) fn circle(x: f64, y: f64, radius: f64) -> String {
    let left = x - radius;
    let diameter = 2.0 * radius;
    format!("M{left} {y}a{radius} {radius} 0 1 0 {diameter} 0a{radius} {radius} 0 1 0 -{diameter} 0")
}

fn line_shapes(line: &Line, axes: Axes) -> [Shape; 3] {
    let stroke = stroke_class(line.stroke);
    let raw = if line.smoothed.is_empty() { "" } else { " raw" };
    [
        path(format!("line {stroke}{raw}"), polyline(&line.points, axes)),
        path(format!("line smooth {stroke}"), polyline(&line.smoothed, axes)),
        path(format!("dots {stroke}{raw}"), dots(line, axes)),
    ]
}

/// Joins neighbouring points. It breaks at gaps, and is cut where it leaves the step axis.
fn polyline(points: &[(Step, Option<f64>)], axes: Axes) -> String {
    let mut data = String::new();
    let mut previous_end = None;
    for pair in points.windows(2) {
        let [(from_step, Some(from)), (to_step, Some(to))] = *pair else { continue };
        let from_step = f64::from(from_step);
        let to_step = f64::from(to_step);
        let start_step = from_step.max(axes.steps.low);
        let end_step = to_step.min(axes.steps.high);
        if start_step >= end_step {
            continue;
        }
        let position_at = |step: f64| {
            let value = from + (to - from) * (step - from_step) / (to_step - from_step);
            (axes.x(step), axes.y(value))
        };
        let start = position_at(start_step);
        let end = position_at(end_step);
        if previous_end != Some(start) {
            let _ = write!(data, "M{} {}", start.0, start.1);
        }
        let _ = write!(data, "L{} {}", end.0, end.1);
        previous_end = Some(end);
    }
    data
}

/// A dot for each point that no segment reaches; and for every point of a sparse line that leads to rollouts.
fn dots(line: &Line, axes: Axes) -> String {
    let is_sparse = axes.width_px() / line.points.len() as f64 >= DOT_SPACING_PX;
    let shows_every_point = is_sparse && line.split.is_some() && line.stroke != Stroke::Training;
    let radius = if line.points.len() == 1 { 4.0 } else { 2.5 };
    let has_value = |index: usize| matches!(line.points.get(index), Some((_, Some(_))));

    let mut data = String::new();
    for (index, &(step, value)) in line.points.iter().enumerate() {
        let Some(value) = value else { continue };
        let has_neighbour = (index > 0 && has_value(index - 1)) || has_value(index + 1);
        if (shows_every_point || !has_neighbour) && axes.shows(step.into()) {
            data += &circle(axes.x(step.into()), axes.y(value), radius);
        }
    }
    data
}

struct MarkShapes {
    under_lines: Vec<Shape>,
    over_lines: Vec<Shape>,
}

impl MarkShapes {
    fn new(marks: &[Mark], plot: &Lines, axes: Axes) -> Self {
        let mut shapes = Self { under_lines: Vec::new(), over_lines: Vec::new() };
        let mut earlier_bands = 0;
        let mut rule_steps = Vec::new();
        for mark in marks {
            match mark {
                Mark::Level { value, label } => shapes.add_level(*value, label, axes),
                Mark::Band { steps, label, tone } => {
                    shapes.add_band(*steps, label, tone, earlier_bands, axes);
                    earlier_bands += 1;
                }
                Mark::Ring(step) => shapes.add_ring(*step, plot, axes),
                Mark::Rule { step, label } => {
                    shapes.add_rule(*step, label, &rule_steps, axes);
                    rule_steps.push(*step);
                }
            }
        }
        shapes
    }

    fn add_level(&mut self, value: f64, label: &str, axes: Axes) {
        let y = axes.y(value);
        self.under_lines.push(path("level", horizontal_line(y, axes)));
        let x = axes.right_px - 2.0;
        self.over_lines.push(Shape::Label { class: "note end", x, y: y - 5.0, text: label.into() });
    }

    /// Only the first band lies behind the lines, since several would muddy one another. The rest are strips above.
    fn add_band(&mut self, (first, last): (Step, Step), label: &str, tone: &str, earlier_bands: u32, axes: Axes) {
        let left = axes.x(first.into()).max(axes.left_px);
        let right = axes.x(last.into()).min(axes.right_px);
        if left > right {
            return;
        }
        let right = right.max(left + MIN_BAND_PX);
        let mut class = format!("band {tone}");
        let mut top = axes.top_px;
        let mut bottom = axes.bottom_px;
        if earlier_bands > 0 {
            let strip_top = axes.top_px - STRIP_PX * f64::from(earlier_bands);
            class += " strip";
            top = strip_top - 2.0;
            bottom = strip_top + STRIP_PX - 4.0;
        }
        self.under_lines.push(path(class, format!("M{left} {top}H{right}V{bottom}H{left}z")));
        self.over_lines.push(label_beside(left, top + 11.5, label, axes));
    }

    fn add_ring(&mut self, step: Step, plot: &Lines, axes: Axes) {
        if axes.shows(step.into())
            && let Some(main) = plot.lines.iter().find(|line| line.stroke == Stroke::Main)
            && let Some(value) = value_at(main, step)
        {
            self.over_lines.push(path("ring", circle(axes.x(step.into()), axes.y(value), 5.5)));
        }
    }

    /// Its label goes a line higher for each of the `earlier` rules that is near enough to be in its way.
    fn add_rule(&mut self, step: Step, label: &str, earlier: &[Step], axes: Axes) {
        const LETTER_PX: f64 = 7.0;
        const MAX_LINES_UP: usize = 4;

        if axes.shows(step.into()) {
            let x = axes.x(step.into());
            let label_px = LETTER_PX * (label.chars().count() + 2) as f64;
            let in_the_way = earlier.iter().filter(|&&other| (axes.x(other.into()) - x).abs() < label_px);
            let lines_up = in_the_way.count().min(MAX_LINES_UP);
            self.under_lines.push(path("level", vertical_line(x, axes)));
            self.over_lines.push(label_beside(x, axes.bottom_px - 6.0 - STRIP_PX * lines_up as f64, label, axes));
        }
    }
}

/// To the right of `x`, or against the right edge when it would not fit there.
pub(super) fn label_beside(x: f64, y: f64, text: &str, axes: Axes) -> Shape {
    let start = x + 6.0;
    if start + CHARACTER_PX * text.len() as f64 <= axes.right_px {
        Shape::Label { class: "note", x: start, y, text: text.into() }
    } else {
        Shape::Label { class: "note end", x: axes.right_px - 4.0, y, text: text.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::queries::plot::Unit;
    use crate::run::Split;
    use crate::web::geometry::fixtures::{axes, plot};

    fn rising() -> Lines {
        plot(Unit::Share, &[(0, Some(0.0)), (50, Some(1.0)), (100, Some(0.5))])
    }

    fn band(first: Step, last: Step) -> Mark {
        Mark::Band { steps: (first, last), label: "flat".into(), tone: "warn" }
    }

    #[test]
    fn a_line_joins_its_points() {
        let plot = rising();
        assert_eq!(polyline(&plot.lines[0].points, axes(&plot)), "M44 108L244 8L444 58");
        assert_eq!(polyline(&[], axes(&plot)), "");
    }

    #[test]
    fn a_gap_stays_a_gap() {
        let plot = plot(Unit::Share, &[(0, Some(0.0)), (25, Some(1.0)), (50, None), (75, Some(0.5)), (100, Some(0.5))]);
        assert_eq!(polyline(&plot.lines[0].points, axes(&plot)), "M44 108L144 8M344 58L444 58");
    }

    #[test]
    fn a_zoomed_line_is_cut_at_the_edges() {
        let plot = Lines { steps: (25, 75), ..rising() };
        assert_eq!(polyline(&plot.lines[0].points, axes(&plot)), "M44 58L244 8L444 33");
    }

    #[test]
    fn a_point_that_no_segment_reaches_is_a_dot() {
        let only = plot(Unit::Share, &[(3, Some(0.5))]);
        assert_eq!(dots(&only.lines[0], axes(&only)), "M240 58a4 4 0 1 0 8 0a4 4 0 1 0 -8 0");
        let first = plot(Unit::Share, &[(0, Some(1.0)), (25, None), (50, Some(0.0)), (100, Some(0.0))]);
        assert_eq!(dots(&first.lines[0], axes(&first)), circle(44.0, 8.0, 2.5));
    }

    #[test]
    fn a_line_with_rollouts_shows_its_points_while_they_have_room() {
        let dot_count = |points: Step| {
            let mut plot = plot(Unit::Share, &Vec::from_iter((0..points).map(|step| (step, Some(0.5)))));
            plot.lines[0].split = Some(Split::Eval);
            dots(&plot.lines[0], axes(&plot)).matches('M').count()
        };
        assert_eq!([28, 29].map(dot_count), [28, 0]);
    }

    #[test]
    fn later_bands_are_strips_above_the_first() {
        let marks = [band(0, 50), band(100, 100)];
        let shapes = MarkShapes::new(&marks, &rising(), Axes::new(&rising(), &marks, 458.0, 130.0));
        assert_eq!(
            shapes.under_lines,
            [path("band warn", "M44 25H244V108H44z".into()), path("band warn strip", "M444 6H446V21H444z".into())]
        );
        assert_eq!(
            shapes.over_lines,
            [
                Shape::Label { class: "note", x: 50.0, y: 36.5, text: "flat".into() },
                Shape::Label { class: "note end", x: 440.0, y: 17.5, text: "flat".into() },
            ]
        );
    }

    #[test]
    fn marks_outside_the_zoom_are_left_out() {
        let plot = Lines { steps: (25, 75), ..rising() };
        let marks = [band(0, 10), Mark::Ring(100), Mark::Rule { step: 80, label: "restart".into() }];
        assert_eq!(chart(&plot, &marks, axes(&plot)), chart(&plot, &[], axes(&plot)));
    }

    #[test]
    fn rules_go_under_the_lines_and_rings_over_them() {
        let marks = [Mark::Ring(50), Mark::Rule { step: 25, label: "restart".into() }];
        let mut paths = Vec::new();
        for shape in chart(&rising(), &marks, axes(&rising())) {
            if let Shape::Path { class, .. } = shape {
                paths.push(class);
            }
        }
        paths.dedup();
        assert_eq!(paths, ["gridline", "level", "line main", "line smooth main", "dots main", "ring"]);
    }

    #[test]
    fn the_crosshair_has_a_dot_on_each_line_with_a_value() {
        let axes = axes(&rising());
        assert_eq!(
            crosshair(&rising(), 50, axes),
            [path("crosshair", "M244 8V108".into()), path("dots main", circle(244.0, 8.0, 4.0))]
        );
        assert_eq!(crosshair(&rising(), 25, axes), [path("crosshair", "M144 8V108".into())]);
    }
}
