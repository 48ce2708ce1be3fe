//! A chart's axes: their ranges, their ticks, and where a step and a value fall in pixels.

use super::mark::Mark;
use crate::base::figures::{count, fixed, measure, percent};
use crate::engine::queries::plot::{Lines, Unit};

const LEFT_MARGIN_PX: f64 = 44.0;
const RIGHT_MARGIN_PX: f64 = 14.0;
const TOP_MARGIN_PX: f64 = 8.0;
const BOTTOM_MARGIN_PX: f64 = 22.0;
/// Added to the left margin when the value labels have many digits.
const LONG_LABEL_PX: f64 = 16.0;
const MIN_WIDTH_PX: f64 = 40.0;
const STEP_TICK_SPACING_PX: f64 = 80.0;
const VALUE_TICK_SPACING_PX: f64 = 42.0;
/// More than the widest screen needs. It ends the loop when values are too large for the arithmetic.
const MAX_TICKS: u32 = 200;
/// The room above the lines for each band after the first.
pub const STRIP_PX: f64 = 17.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// The least that holds all of `values`. `None` when there are none.
    pub fn around(values: &mut dyn Iterator<Item = f64>) -> Option<Self> {
        let first = values.next()?;
        Some(values.fold(Self { low: first, high: first }, |range, value| Self {
            low: range.low.min(value),
            high: range.high.max(value),
        }))
    }

    fn length(self) -> f64 {
        self.high - self.low
    }

    /// 0 at the low end, and 1 at the high end.
    fn fraction_at(self, value: f64) -> f64 {
        (value - self.low) / self.length()
    }

    fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// Widened to multiples of `spacing`. An end that is past one only by rounding error stays on it.
    fn rounded_out(self, spacing: f64) -> Self {
        Self { low: (self.low / spacing + 1e-9).floor() * spacing, high: (self.high / spacing - 1e-9).ceil() * spacing }
    }

    fn multiples_of(self, spacing: f64) -> impl Iterator<Item = f64> {
        let first = (self.low / spacing - 1e-6).ceil();
        (0..MAX_TICKS)
            .map(move |index| (first + f64::from(index)) * spacing)
            .take_while(move |&value| value <= self.high + spacing * 1e-6)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tick {
    pub position_px: f64,
    pub label: String,
}

/// The four `_px` fields are the edges of the area that the lines are drawn in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Axes {
    pub left_px: f64,
    pub right_px: f64,
    pub top_px: f64,
    pub bottom_px: f64,
    pub steps: Interval,
    values: Interval,
    value_spacing: f64,
    unit: Unit,
}

impl Axes {
    pub fn new(plot: &Lines, marks: &[Mark], width_px: f64, height_px: f64) -> Self {
        let bands = marks.iter().filter(|mark| matches!(mark, Mark::Band { .. })).count();
        let top_px = TOP_MARGIN_PX + STRIP_PX * bands.saturating_sub(1) as f64;
        let steps = Interval { low: plot.steps.0.into(), high: plot.steps.1.into() };
        Self::laid_out(steps, value_range(plot, marks), plot.unit, top_px, width_px, height_px)
    }

    /// For plain values, at positions that need not be steps.
    pub fn spanning(positions: Option<Interval>, values: Option<Interval>, width_px: f64, height_px: f64) -> Self {
        let positions = positions.unwrap_or(Interval { low: 0.0, high: 0.0 });
        Self::laid_out(positions, values, Unit::Plain, TOP_MARGIN_PX, width_px, height_px)
    }

    fn laid_out(
        steps: Interval,
        values: Option<Interval>,
        unit: Unit,
        top_px: f64,
        width_px: f64,
        height_px: f64,
    ) -> Self {
        let values = with_length(values, unit);
        let wanted_intervals = ((height_px - top_px) / VALUE_TICK_SPACING_PX).clamp(2.0, 5.0);
        let value_spacing = round_spacing(values.length() / wanted_intervals);
        let has_long_labels = value_spacing < 0.002 || values.magnitude() >= 1e4;

        Self {
            left_px: if has_long_labels { LEFT_MARGIN_PX + LONG_LABEL_PX } else { LEFT_MARGIN_PX },
            right_px: (width_px - RIGHT_MARGIN_PX).max(LEFT_MARGIN_PX + MIN_WIDTH_PX),
            top_px,
            bottom_px: height_px - BOTTOM_MARGIN_PX,
            // A single step goes in the middle.
            steps: if steps.low < steps.high {
                steps
            } else {
                Interval { low: steps.low - 0.5, high: steps.high + 0.5 }
            },
            values: values.rounded_out(value_spacing),
            value_spacing,
            unit,
        }
    }

    pub fn width_px(&self) -> f64 {
        self.right_px - self.left_px
    }

    pub fn x(&self, step: f64) -> f64 {
        round_to_tenth(self.left_px + self.steps.fraction_at(step) * self.width_px())
    }

    pub fn y(&self, value: f64) -> f64 {
        round_to_tenth(self.bottom_px - self.values.fraction_at(value) * (self.bottom_px - self.top_px))
    }

    /// The inverse of [`Self::x`], kept within the axis.
    pub fn step_at(&self, x_px: f64) -> f64 {
        let fraction = ((x_px - self.left_px) / self.width_px()).clamp(0.0, 1.0);
        self.steps.low + fraction * self.steps.length()
    }

    pub fn shows(&self, step: f64) -> bool {
        (self.steps.low..=self.steps.high).contains(&step)
    }

    pub fn step_ticks(&self) -> Vec<Tick> {
        let wanted_intervals = self.width_px() / STEP_TICK_SPACING_PX;
        let spacing = round_spacing(self.steps.length() / wanted_intervals).max(1.0);
        self.steps
            .multiples_of(spacing)
            .filter(|&step| step >= 0.0)
            .map(|step| Tick { position_px: self.x(step), label: count(step as usize) })
            .collect()
    }

    /// In place of [`Self::step_ticks`], for tokens or hours.
    pub fn amount_ticks(&self) -> Vec<Tick> {
        let spacing = round_spacing(self.steps.length() / (self.width_px() / STEP_TICK_SPACING_PX));
        let units = [(1e9, "B"), (1e6, "M"), (1e3, "K")];
        let (unit, suffix) = units.into_iter().find(|&(unit, _)| self.steps.high >= unit).unwrap_or((1.0, ""));
        let label =
            |amount: f64| if amount == 0.0 { "0".into() } else { format!("{}{suffix}", (amount / unit) as f32) };
        let amounts = self.steps.multiples_of(spacing).filter(|&amount| amount >= 0.0);
        amounts.map(|amount| Tick { position_px: self.x(amount), label: label(amount) }).collect()
    }

    pub fn value_ticks(&self) -> Vec<Tick> {
        let labelled = |label: &dyn Fn(f64) -> String| -> Vec<Tick> {
            let values = self.values.multiples_of(self.value_spacing);
            values.map(|value| Tick { position_px: self.y(value), label: label(value) }).collect()
        };
        if self.unit == Unit::Share {
            return labelled(&percent);
        }
        let decimals = -self.value_spacing.log10().floor();
        if !(0.0..=4.0).contains(&decimals) {
            // Three significant digits are shorter, but may not tell the ticks apart.
            let ticks = labelled(&measure);
            if ticks.windows(2).all(|pair| pair[0].label != pair[1].label) {
                return ticks;
            }
        }
        labelled(&|value| fixed(value, decimals.max(0.0) as usize))
    }
}

/// Holds every point and every level mark.
fn value_range(plot: &Lines, marks: &[Mark]) -> Option<Interval> {
    let points = plot.lines.iter().flat_map(|line| &line.points).filter_map(|&(_, value)| value);
    let levels = marks.iter().filter_map(|mark| match mark {
        Mark::Level { value, .. } => Some(*value),
        _ => None,
    });
    Interval::around(&mut points.chain(levels))
}

/// A range that an axis can be drawn over, even where the values are all alike, or there are none.
fn with_length(values: Option<Interval>, unit: Unit) -> Interval {
    let Some(range @ Interval { low, high }) = values else { return Interval { low: 0.0, high: 1.0 } };
    let is_flat = range.length() <= 1e-9 * range.magnitude();
    let is_flat_unit_reward = is_flat && unit == Unit::Reward && (0.0..=1.0).contains(&high);
    if unit == Unit::Share || is_flat_unit_reward {
        Interval { low: low.min(0.0), high: high.max(1.0) }
    } else if !is_flat {
        range
    } else if high == 0.0 {
        Interval { low: 0.0, high: 1.0 }
    } else {
        let margin = high.abs() / 2.0;
        Interval { low: low - margin, high: high + margin }
    }
}

/// The nearest of 1, 2 and 5 times a power of ten.
fn round_spacing(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    let factor = match rough / power {
        ..1.5 => 1.0,
        1.5..3.2 => 2.0,
        3.2..7.5 => 5.0,
        _ => 10.0,
    };
    power * factor
}

/// Finer than a screen shows, and it keeps paths short.
fn round_to_tenth(px: f64) -> f64 {
    (px * 10.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::web::geometry::fixtures::{axes, plot};

    fn labels(ticks: Vec<Tick>) -> Vec<String> {
        ticks.into_iter().map(|tick| tick.label).collect()
    }

    fn between(unit: Unit, first: f64, last: f64) -> Axes {
        axes(&plot(unit, &[(0, Some(first)), (100, Some(last))]))
    }

    #[test]
    fn steps_and_values_map_to_pixels_and_back() {
        let axes = between(Unit::Reward, 0.1, 0.9);
        assert_eq!([0.0, 25.0, 100.0].map(|step| axes.x(step)), [44.0, 144.0, 444.0]);
        assert_eq!([0.0, 0.333, 1.0].map(|value| axes.y(value)), [108.0, 74.7, 8.0]);
        assert_eq!([-50.0, 144.0, 900.0].map(|x_px| axes.step_at(x_px)), [0.0, 25.0, 100.0]);
        assert_eq!(labels(axes.step_ticks()), ["0", "20", "40", "60", "80", "100"]);
        assert_eq!(axes.value_ticks()[1], Tick { position_px: 88.0, label: "0.2".into() });
    }

    #[test]
    fn spacing_is_one_two_or_five_times_a_power_of_ten() {
        assert_eq!([1.4, 1.5, 31.0, 33.0, 740.0, 760.0].map(round_spacing), [1.0, 2.0, 20.0, 50.0, 500.0, 1000.0]);
    }

    #[test]
    fn a_chart_with_no_values_still_has_axes() {
        for points in [&[][..], &[(0, None), (10, None)]] {
            assert_eq!(labels(axes(&plot(Unit::Plain, points)).value_ticks()), ["0.0", "0.5", "1.0"]);
        }
    }

    #[test]
    fn a_single_point_is_centred() {
        for step in [0, 7] {
            let axes = axes(&plot(Unit::Reward, &[(step, Some(0.5))]));
            assert_eq!(axes.step_ticks(), [Tick { position_px: 244.0, label: step.to_string() }]);
            assert_eq!(axes.y(0.5), 58.0);
        }
    }

    #[test]
    fn equal_values_get_room_around_them() {
        assert_eq!(between(Unit::Reward, 0.3, 0.3).values, Interval { low: 0.0, high: 1.0 });
        assert_eq!(between(Unit::Reward, -2.0, -2.0).values, Interval { low: -3.0, high: -1.0 });
        assert_eq!(between(Unit::Plain, 0.0, 0.0).values, Interval { low: 0.0, high: 1.0 });
        assert_eq!(labels(between(Unit::Plain, 200.0, 200.0).value_ticks()), ["100", "150", "200", "250", "300"]);
    }

    #[test]
    fn a_share_always_runs_from_none_to_all() {
        assert_eq!(labels(between(Unit::Share, 0.2, 0.25).value_ticks()), ["0%", "50%", "100%"]);
    }

    #[test]
    fn negative_rewards_extend_the_axis_below_zero() {
        assert_eq!(labels(between(Unit::Reward, -0.8, 0.3).value_ticks()), ["−1.0", "−0.5", "0.0", "0.5"]);
    }

    #[test]
    fn long_labels_get_a_wider_margin_whatever_their_sign() {
        assert_eq!(between(Unit::Plain, 0.0, 900.0).left_px, 44.0);
        assert_eq!(between(Unit::Plain, 0.0, 50_000.0).left_px, 60.0);
        assert_eq!(between(Unit::Plain, -50_000.0, 0.0).left_px, 60.0);
    }

    #[test]
    fn close_values_get_labels_that_differ() {
        let ticks = between(Unit::Plain, 0.50002, 0.50008).value_ticks();
        assert_eq!(labels(ticks), ["0.50002", "0.50004", "0.50006", "0.50008"]);
        assert_eq!(labels(between(Unit::Plain, 0.0, 4e-5).value_ticks())[..2], ["0", "1.00e−5"]);
    }

    #[test]
    fn the_largest_steps_are_told_apart() {
        let axes = axes(&plot(Unit::Reward, &[(u32::MAX - 2, Some(0.0)), (u32::MAX, Some(1.0))]));
        assert_eq!(labels(axes.step_ticks()), ["4,294,967,293", "4,294,967,294", "4,294,967,295"]);
        assert_eq!(axes.x(f64::from(u32::MAX - 1)), 244.0);
    }

    #[test]
    fn ticks_reach_the_end_of_a_very_wide_chart() {
        let axes = Axes::new(&plot(Unit::Reward, &[(0, Some(0.0)), (600, Some(1.0))]), &[], 3800.0, 130.0);
        assert_eq!(axes.step_ticks().last(), Some(&Tick { position_px: 3786.0, label: "600".into() }));
    }

    #[test]
    fn a_chart_with_no_width_is_not_mirrored() {
        let axes = Axes::new(&plot(Unit::Reward, &[(0, Some(0.0)), (100, Some(1.0))]), &[], 0.0, 130.0);
        assert_eq!([axes.x(0.0), axes.x(100.0)], [44.0, 84.0]);
    }

    #[test]
    fn marks_make_room_for_themselves() {
        let band = Mark::Band { steps: (0, 10), label: String::new(), tone: "warn" };
        let marks = [band.clone(), band, Mark::Level { value: 3.0, label: String::new() }];
        let axes = Axes::new(&plot(Unit::Reward, &[(0, Some(0.0)), (100, Some(1.0))]), &marks, 458.0, 130.0);
        assert_eq!(axes.top_px, 25.0);
        assert_eq!(axes.y(3.0), 25.0);
    }
}
