//! Where a step and a value fall on a chart.

use super::Mark;
use crate::base::figures::{count, fixed, measure, percent, score};
use crate::engine::queries::plot::{Lines, Unit};

const LEFT_PX: f64 = 44.0;
const RIGHT_PX: f64 = 14.0;
const TOP_PX: f64 = 8.0;
const BOTTOM_PX: f64 = 22.0;
/// The room above the lines for each band after the first.
pub const STRIP_PX: f64 = 17.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Axes {
    pub left_px: f64,
    pub right_px: f64,
    pub top_px: f64,
    pub bottom_px: f64,
    pub steps: (f64, f64),
    values: (f64, f64),
    value_tick: f64,
    unit: Unit,
}

impl Axes {
    pub fn new(plot: &Lines, marks: &[Mark], width_px: f64, height_px: f64) -> Self {
        let levels =
            marks.iter().filter_map(|mark| if let Mark::Level { value, .. } = mark { Some(*value) } else { None });
        let values = plot.lines.iter().flat_map(|line| &line.points).filter_map(|point| point.1).chain(levels);
        let (mut low, mut high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), value| (value.min(low), value.max(high)));
        let is_level = high - low <= 1e-9 * high.abs().max(low.abs());
        if plot.unit == Unit::Share || (is_level && plot.unit == Unit::Reward && (0.0..=1.0).contains(&high)) {
            (low, high) = (low.min(0.0), high.max(1.0));
        } else if is_level {
            let margin = if high == 0.0 { 1.0 } else { high.abs() / 2.0 };
            (low, high) = (if low == 0.0 { 0.0 } else { low - margin }, high + margin);
        }
        let strips = marks.iter().filter(|mark| matches!(mark, Mark::Band { .. })).skip(1).count();
        let top_px = TOP_PX + STRIP_PX * strips as f64;
        let value_tick = round_tick((high - low) / ((height_px - top_px) / 42.0).clamp(2.0, 5.0));
        let (first, last) = (f64::from(plot.steps.0), f64::from(plot.steps.1));
        Self {
            left_px: LEFT_PX + if value_tick < 0.002 || high >= 1e4 { 16.0 } else { 0.0 },
            right_px: (width_px - RIGHT_PX).max(LEFT_PX + 40.0),
            top_px,
            bottom_px: height_px - BOTTOM_PX,
            steps: if first < last { (first, last) } else { (first - 0.5, last + 0.5) },
            values: ((low / value_tick + 1e-9).floor() * value_tick, (high / value_tick - 1e-9).ceil() * value_tick),
            value_tick,
            unit: plot.unit,
        }
    }

    pub fn x(&self, step: f64) -> f64 {
        tenth(self.left_px + (step - self.steps.0) / (self.steps.1 - self.steps.0) * (self.right_px - self.left_px))
    }

    pub fn y(&self, value: f64) -> f64 {
        tenth(
            self.bottom_px - (value - self.values.0) / (self.values.1 - self.values.0) * (self.bottom_px - self.top_px),
        )
    }

    pub fn step_at(&self, x_px: f64) -> f64 {
        let share = ((x_px - self.left_px) / (self.right_px - self.left_px)).clamp(0.0, 1.0);
        self.steps.0 + share * (self.steps.1 - self.steps.0)
    }

    pub fn shows(&self, step: f64) -> bool {
        (self.steps.0..=self.steps.1).contains(&step)
    }

    pub fn step_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let tick = round_tick((self.steps.1 - self.steps.0) / ((self.right_px - self.left_px) / 80.0)).max(1.0);
        ticks(self.steps, tick).filter(|&step| step >= 0.0).map(|step| (self.x(step), count(step as usize)))
    }

    pub fn value_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let label = |value: f64| match (self.unit, -self.value_tick.log10().floor()) {
            (Unit::Share, _) => percent(value),
            (_, decimals @ 0.0..=4.0) => fixed(value, decimals as usize),
            _ => measure(value),
        };
        ticks(self.values, self.value_tick).map(move |value| (self.y(value), label(value)))
    }
}

pub fn format_value(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Reward => score(value),
        Unit::Share => percent(value),
        Unit::Length(_) | Unit::Plain => measure(value),
    }
}

/// The nearest 1, 2 or 5 times a power of ten.
fn round_tick(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    power
        * [(1.5, 1.0), (3.2, 2.0), (7.5, 5.0)]
            .into_iter()
            .find(|&(limit, _)| rough / power < limit)
            .map_or(10.0, |(_, factor)| factor)
}

fn ticks((low, high): (f64, f64), tick: f64) -> impl Iterator<Item = f64> {
    let first = (low / tick - 1e-6).ceil();
    (0..40).map(move |nth| (first + f64::from(nth)) * tick).take_while(move |&value| value <= high + tick * 1e-6)
}

fn tenth(px: f64) -> f64 {
    (px * 10.0).round() / 10.0
}
