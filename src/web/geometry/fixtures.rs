//! Small charts whose coordinates are easy to work out.

use super::axes::Axes;
use crate::engine::queries::plot::{Line, Lines, Stroke, Unit};
use crate::run::Step;

/// One line, on an axis that runs from its first step to its last.
pub fn plot(unit: Unit, points: &[(Step, Option<f64>)]) -> Lines {
    let line =
        Line { name: "line".into(), stroke: Stroke::Main, split: None, points: points.into(), smoothed: Vec::new() };
    let steps = (points.first().map_or(0, |point| point.0), points.last().map_or(0, |point| point.0));
    Lines { lines: vec![line], steps, unit }
}

/// The lines get 400 by 100 pixels: x runs from 44 to 444, and y from 108 up to 8.
pub fn axes(plot: &Lines) -> Axes {
    Axes::new(plot, &[], 458.0, 130.0)
}
