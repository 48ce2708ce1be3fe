//! A sweep's overlaid curves as SVG paths and labels, and the point of them that is nearest to the pointer.

use std::fmt::Write;

use super::axes::{Axes, Interval};
use super::drawing::{Shape, circle, frame, label_beside, path, vertical_line};
use crate::analysis::sweep::axis::Axis;
use crate::engine::queries::sweep::overlay::{Overlay, Trace};

/// One point of one trace, by their positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spot {
    pub trace: usize,
    pub point: usize,
}

pub fn axes(overlay: &Overlay, width_px: f64, height_px: f64) -> Axes {
    let points = || overlay.traces.iter().flat_map(|trace| &trace.points);
    let band_edges = overlay.traces.iter().flat_map(|trace| &trace.ranges).flat_map(|&(range, _)| range);
    // From the start of training, so that a log which begins at a resume is seen to.
    let positions = Interval::around(&mut points().map(|&[position, _]| position).chain([0.0]));
    let values = Interval::around(&mut points().map(|&[_, value]| value).chain(band_edges));
    Axes::spanning(positions, values, width_px, height_px)
}

/// The axes, and a rule where the scores are compared.
pub fn background(overlay: &Overlay, axes: Axes) -> Vec<Shape> {
    let ticks = if overlay.axis == Axis::Steps { axes.step_ticks() } else { axes.amount_ticks() };
    let mut shapes = frame(axes, ticks);
    if let Some(at) = overlay.at.filter(|&at| axes.shows(at)) {
        shapes.push(path("level", vertical_line(axes.x(at), axes)));
        shapes.push(label_beside(axes.x(at), axes.bottom_px - 6.0, "scores compared", axes));
    }
    shapes
}

/// Its band, if it has one, and then its line. `colour` is the classes of its setting.
pub fn trace(trace: &Trace, colour: &str, axes: Axes) -> Vec<Shape> {
    let mut shapes = Vec::new();
    if trace.ranges.iter().any(|([low, high], _)| low < high) {
        let edge = |side: usize| {
            trace.points.iter().zip(&trace.ranges).map(move |(point, (range, _))| [point[0], range[side]])
        };
        shapes.push(path(format!("spread {colour}"), polyline(&mut edge(1).chain(edge(0).rev()), axes) + "z"));
    }
    shapes.push(match trace.points[..] {
        [[position, value]] => path(format!("dots {colour}"), circle(axes.x(position), axes.y(value), 4.0)),
        _ => path(format!("line {colour}"), polyline(&mut trace.points.iter().copied(), axes)),
    });
    shapes
}

pub fn marker([position, value]: [f64; 2], colour: &str, axes: Axes) -> Vec<Shape> {
    let x = axes.x(position);
    vec![path("crosshair", vertical_line(x, axes)), path(format!("dots {colour}"), circle(x, axes.y(value), 4.0))]
}

fn polyline(points: &mut dyn Iterator<Item = [f64; 2]>, axes: Axes) -> String {
    let mut data = String::new();
    for [position, value] in points {
        let command = if data.is_empty() { 'M' } else { 'L' };
        let _ = write!(data, "{command}{} {}", axes.x(position), axes.y(value));
    }
    data
}

/// The line that passes nearest to the pointer, at its point that is nearest along the axis.
pub fn nearest(overlay: &Overlay, axes: Axes, x_px: f64, y_px: f64) -> Option<Spot> {
    let position = axes.step_at(x_px);
    let distance_px = |trace: &Trace| {
        let after = trace.points.partition_point(|point| point[0] < position);
        let from = trace.points.get(after.saturating_sub(1))?;
        let to = trace.points.get(after).unwrap_or(from);
        let share = if from[0] < to[0] { (position - from[0]) / (to[0] - from[0]) } else { 0.0 };
        let [x, y] = [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]));
        Some((axes.x(x) - x_px).hypot(axes.y(y) - y_px))
    };
    let distances = overlay.traces.iter().enumerate().filter_map(|(at, trace)| Some((at, distance_px(trace)?)));
    let (trace, _) = distances.min_by(|(_, a), (_, b)| a.total_cmp(b))?;
    Spot::on(overlay, trace, position)
}

impl Spot {
    fn on(overlay: &Overlay, trace: usize, position: f64) -> Option<Self> {
        let distances = overlay.traces.get(trace)?.points.iter().map(|point| (point[0] - position).abs());
        let (point, _) = distances.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b))?;
        Some(Self { trace, point })
    }

    /// Left and right go along a line, and up and down to the next line. `None` for any other key.
    pub fn after_key(from: Option<Self>, key: &str, overlay: &Overlay) -> Option<Self> {
        let Some(Self { trace, point }) = from else {
            return key.starts_with("Arrow").then(|| Self::on(overlay, 0, overlay.at.unwrap_or(0.0)))?;
        };
        let points = &overlay.traces.get(trace)?.points;
        let position = points.get(point)?[0];
        let traces = overlay.traces.len();
        match key {
            "ArrowLeft" => Some(Self { trace, point: point.saturating_sub(1) }),
            "ArrowRight" => Some(Self { trace, point: (point + 1).min(points.len() - 1) }),
            "ArrowDown" => Self::on(overlay, (trace + 1) % traces, position),
            "ArrowUp" => Self::on(overlay, (trace + traces - 1) % traces, position),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A band that rises from 0 to 1 over 100 steps, and a level line that stops halfway.
    fn overlay() -> Overlay {
        let ranges = vec![([0.0, 0.0], 2), ([0.5, 1.0], 2)];
        let band = Trace { setting: 0, run: None, points: vec![[0.0, 0.0], [100.0, 1.0]], ranges };
        let line = Trace { setting: 1, run: Some(2), points: vec![[0.0, 0.6], [50.0, 0.6]], ranges: Vec::new() };
        Overlay { traces: vec![band, line], ..Overlay::default() }
    }

    #[test]
    fn a_band_goes_out_along_its_top_and_back_along_its_bottom() {
        let shapes = trace(&overlay().traces[0], "hue0", axes(&overlay(), 458.0, 130.0));
        let band = path("spread hue0", "M44 108L444 8L444 58L44 108z".into());
        assert_eq!(shapes, [band, path("line hue0", "M44 108L444 8".into())]);
    }

    #[test]
    fn the_pointer_finds_a_line_between_its_points_but_not_past_its_end() {
        let axes = axes(&overlay(), 458.0, 130.0);
        let at = |step: f64, value: f64| nearest(&overlay(), axes, axes.x(step), axes.y(value));
        assert_eq!(at(45.0, 0.47), Some(Spot { trace: 0, point: 0 }));
        assert_eq!(at(45.0, 0.58), Some(Spot { trace: 1, point: 1 }));
        assert_eq!(at(90.0, 0.6), Some(Spot { trace: 0, point: 1 }));
    }

    #[test]
    fn keys_walk_along_a_line_and_across_to_the_next() {
        let press = |from, key| Spot::after_key(from, key, &overlay());
        let end = press(press(None, "ArrowRight"), "ArrowRight");
        assert_eq!((end, press(end, "ArrowRight")), (Some(Spot { trace: 0, point: 1 }), end));
        assert_eq!((press(end, "ArrowUp"), press(end, "a")), (Some(Spot { trace: 1, point: 1 }), None));
    }

    #[test]
    fn tokens_and_hours_have_short_labels() {
        let labels = |end: f64| {
            let axes = Axes::spanning(Some(Interval { low: 0.0, high: end }), None, 258.0, 130.0);
            axes.amount_ticks().into_iter().map(|tick| tick.label).collect::<Vec<_>>()
        };
        assert_eq!(labels(1.2), ["0", "0.5", "1"]);
        assert_eq!(labels(3.1e9), ["0", "1B", "2B", "3B"]);
    }
}
