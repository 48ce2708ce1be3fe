//! Where a logged signal leaves its own earlier range. No level is high or low in itself.

use serde::{Deserialize, Serialize};

use super::smoothing::{running_medians, window_for};
use super::trend::MIN_POINTS;
use crate::run::{Point, Step};

/// A climb began where the curve last lay this share of the way from its lowest level to twice that, or to its top.
const ONSET_SHARE: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Excursion {
    /// Where it began, and where it was furthest out.
    pub steps: [Step; 2],
    /// The level that it is judged against.
    pub before: f64,
    pub reached: f64,
}

/// A curve as running medians, which single spikes do not move. Each stands at the middle of its window.
pub struct Levels(Vec<Point>);

impl Levels {
    /// `None` for a curve that is too short to have a past.
    pub fn of(points: &[Point]) -> Option<Self> {
        (points.len() >= MIN_POINTS).then(|| Self(running_medians(points, window_for(points.len()))))
    }

    pub fn first(&self) -> f64 {
        self.0[0].value
    }

    pub fn last(&self) -> Point {
        self.0[self.0.len() - 1]
    }

    fn highest(&self) -> usize {
        (0..self.0.len()).rev().max_by(|&a, &b| self.0[a].value.total_cmp(&self.0[b].value)).unwrap_or(0)
    }

    /// The lowest level before the highest.
    pub fn lowest_before_peak(&self) -> f64 {
        self.0[..=self.highest()].iter().map(|level| level.value).fold(f64::MAX, f64::min)
    }

    /// The climb to the highest level, against the level at which the curve began.
    pub fn climb_from_start(&self) -> Excursion {
        self.climb_to(self.highest(), self.first())
    }

    /// A level `factor` times any in the first half of the curve up to it, and at least `min_level`.
    /// A steady rise from zero, as of the KL divergence, never is.
    pub fn climb_past_earlier_half(&self, factor: f64, min_level: f64) -> Option<Excursion> {
        let mut earlier_max = f64::MIN;
        for (at, level) in self.0.iter().enumerate() {
            earlier_max = earlier_max.max(self.0[at / 2].value);
            if at >= MIN_POINTS && earlier_max > 0.0 && level.value >= min_level.max(factor * earlier_max) {
                return Some(self.climb_to(self.highest().max(at), earlier_max));
            }
        }
        None
    }

    fn climb_to(&self, peak: usize, before: f64) -> Excursion {
        let reached = self.0[peak].value;
        let threshold = before + ONSET_SHARE * before.abs().min(reached - before);
        let onset = self.0[..=peak].iter().rfind(|level| level.value <= threshold).unwrap_or(&self.0[0]);
        Excursion { steps: [onset.step, self.0[peak].step], before, reached }
    }

    /// The fall from the highest level to the last.
    pub fn fall_to_end(&self) -> Excursion {
        let before = self.0[self.highest()].value;
        let last = self.last();
        let onset = self.0.iter().rfind(|level| level.value >= before.midpoint(last.value)).unwrap_or(&last);
        Excursion { steps: [onset.step, last.step], before, reached: last.value }
    }
}

/// The first point that is `factor` times every earlier one, and at least `min_value`.
pub fn spike(points: &[Point], factor: f64, min_value: f64) -> Option<Excursion> {
    let mut earlier_max = 0.0_f64;
    // Zeros say nothing of the usual size.
    for (earlier, point) in points.iter().filter(|point| point.value > 0.0).enumerate() {
        if earlier >= MIN_POINTS && point.value >= min_value.max(factor * earlier_max) {
            return Some(Excursion { steps: [point.step; 2], before: earlier_max, reached: point.value });
        }
        earlier_max = earlier_max.max(point.value);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::points_of;

    fn curve(value: impl Fn(f64) -> f64) -> Vec<Point> {
        points_of(&(0..100).map(|at| value(at.into())).collect::<Vec<_>>())
    }

    #[test]
    fn a_steady_rise_from_zero_stays_within_its_past_and_a_blow_up_does_not() {
        let climb = |points: &[Point]| Levels::of(points).unwrap().climb_past_earlier_half(10.0, 0.5);
        assert_eq!(climb(&curve(|at| 0.001 * at * at)), None);
        let blow_up = climb(&curve(|at| if at < 70.0 { 0.05 } else { at - 69.0 })).unwrap();
        assert_eq!((blow_up.steps[0], blow_up.before), (345, 0.05));
    }

    #[test]
    fn a_spike_is_judged_against_the_steps_that_had_a_gradient() {
        assert_eq!(spike(&curve(|at| if at < 50.0 { 0.0 } else { 3.0 }), 10.0, 0.0), None);
        let spike = spike(&curve(|at| if at == 50.0 { 30.0 } else { 1.0 }), 10.0, 0.0).unwrap();
        assert_eq!((spike.steps, spike.before, spike.reached), ([250, 250], 1.0, 30.0));
    }
}
