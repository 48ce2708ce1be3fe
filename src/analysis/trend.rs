//! Least-squares trends of curves, and estimates of their noise.

use serde::{Deserialize, Serialize};

use super::estimate::{Moments, z_score};
use crate::base::numbers::{difference, mean};
use crate::run::{Point, Step};

/// A training curve with fewer steps than this is not judged.
pub const MIN_POINTS: usize = 10;
/// Several curves of every run are tested, so each test must be strict.
pub const CLEAR_Z_SCORE: f64 = 3.0;
/// The start and the end of a curve are each the mean over one of this many parts, as single steps are noisy.
pub const END_PARTS: usize = 5;

/// A least-squares line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Line {
    pub slope: f64,
    /// The sum of squared distances of x from its mean.
    pub x_sum_of_squares: f64,
    pub residual_sum_of_squares: f64,
}

impl Line {
    /// `None` unless x takes two values or more.
    pub fn through(points: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        let mut xs = Moments::default();
        let mut ys = Moments::default();
        let mut sum_of_products = 0.0;
        for (x, y) in points {
            let x_distance = x - xs.mean;
            xs.add(x);
            ys.add(y);
            sum_of_products += x_distance * difference(ys.mean, y);
        }
        if xs.sum_of_squares > 0.0 {
            let slope = sum_of_products / xs.sum_of_squares;
            let residual_sum_of_squares = (ys.sum_of_squares - slope * sum_of_products).max(0.0);
            Some(Self { slope, x_sum_of_squares: xs.sum_of_squares, residual_sum_of_squares })
        } else {
            None
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    pub steps: [Step; 2],
    /// The mean of the first fifth of the points.
    pub start: f64,
    /// The mean of the last fifth.
    pub end: f64,
    /// The rise of the fitted line from the first step to the last.
    pub rise: f64,
    /// The standard error of `rise`.
    pub rise_error: f64,
    pub z_score: f64,
}

impl Trend {
    /// `None` for fewer than three points.
    pub fn of(points: &[Point]) -> Option<Self> {
        let [first, _, .., last] = points else { return None };
        let line = Line::through(points.iter().map(|point| (point.step.into(), point.value)))?;
        let length = f64::from(last.step - first.step);
        let degrees_of_freedom = points.len() - 2;
        let residual_variance = line.residual_sum_of_squares / degrees_of_freedom as f64;
        let rise = line.slope * length;
        let rise_error = (residual_variance / line.x_sum_of_squares).sqrt() * length;
        let end_len = points.len().div_ceil(END_PARTS);
        Some(Self {
            steps: [first.step, last.step],
            start: level(&points[..end_len])?,
            end: level(&points[points.len() - end_len..])?,
            rise,
            rise_error,
            z_score: z_score(rise, rise_error, degrees_of_freedom),
        })
    }

    /// Whether it rises beyond noise, and ends more than `min_change` above its start.
    pub fn rises(self, min_change: f64) -> bool {
        self.z_score >= CLEAR_Z_SCORE && self.end - self.start > min_change
    }

    pub fn falls(self, min_change: f64) -> bool {
        self.z_score <= -CLEAR_Z_SCORE && self.start - self.end > min_change
    }
}

/// The mean of the values.
pub fn level(points: &[Point]) -> Option<f64> {
    mean(points.iter().map(|point| point.value))
}

/// Whether a curve begins too late to say anything of the start of its run, as the log of a resume does.
pub fn starts_late(points: &[Point]) -> bool {
    /// A curve that is logged at every step may still leave out the first few.
    const MAX_FIRST_STEP: Step = 10;
    const MAX_INTERVALS_MISSED: f64 = 3.0;

    let [first, .., last] = points else { return false };
    let interval = f64::from(last.step - first.step) / (points.len() - 1) as f64;
    first.step > MAX_FIRST_STEP && f64::from(first.step) > MAX_INTERVALS_MISSED * interval
}

/// The points from step `first` to step `last`, both included.
pub fn between(points: &[Point], [first, last]: [Step; 2]) -> &[Point] {
    let until_last = &points[..points.partition_point(|point| point.step <= last)];
    &until_last[until_last.partition_point(|point| point.step < first)..]
}

/// Estimates of a curve's noise variance: one from each point's distance to the line between its neighbours.
pub fn local_variances(points: &[Point]) -> impl Iterator<Item = f64> {
    points.array_windows().map(|[before, at, after]| {
        let along = f64::from(at.step - before.step) / f64::from(after.step - before.step);
        let distance = at.value - (before.value * (1.0 - along) + after.value * along);
        distance.powi(2) / (1.0 + along.powi(2) + (1.0 - along).powi(2))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::{assert_near, points_of};

    #[test]
    fn a_trend_has_the_textbook_slope_and_error() {
        // The line is 0.8 a point with residuals −0.3, 0.9, −0.9, 0.3: a variance of 0.9 and a spread of 5.
        let trend = Trend::of(&points_of(&[0.0, 2.0, 1.0, 3.0])).unwrap();
        assert_near(trend.rise, 2.4);
        assert_near(trend.rise_error, 3.0 * (0.9_f64 / 5.0).sqrt());
        assert!(!trend.rises(0.0));
    }

    #[test]
    fn a_constant_curve_has_no_trend() {
        assert_eq!(Trend::of(&points_of(&[0.1; 30])).unwrap().z_score, 0.0);
    }

    #[test]
    fn a_steady_climb_is_not_noise() {
        let variances: Vec<f64> = local_variances(&points_of(&[0.0, 1.0, 2.0, 6.0])).collect();
        assert_eq!(variances, [0.0, 1.5]);
    }
}
