//! Whether a curve goes anywhere.

use serde::{Deserialize, Serialize};

use super::estimate::{Moments, sigmas};
use crate::base::numbers::difference;
use crate::base::numbers::mean;
use crate::run::{Point, Step};

/// A training curve with fewer steps than this is not judged.
pub const MIN_POINTS: usize = 10;
/// Several curves of every run are tested, so each test must be strict.
pub const CLEAR_SIGMAS: f64 = 3.0;

/// A least-squares line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Line {
    pub slope: f64,
    /// The sum of squared distances of x from its mean.
    pub spread: f64,
    /// The sum of squared residuals.
    pub misfit: f64,
}

impl Line {
    /// `None` unless x takes two values or more.
    pub fn through(points: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        let (mut xs, mut ys, mut products) = (Moments::default(), Moments::default(), 0.0);
        for (x, y) in points {
            let x_distance = x - xs.mean;
            xs.add(x);
            ys.add(y);
            products += x_distance * difference(ys.mean, y);
        }
        let slope = (xs.squares > 0.0).then(|| products / xs.squares)?;
        Some(Self { slope, spread: xs.squares, misfit: (ys.squares - slope * products).max(0.0) })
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
    pub rise_error: f64,
    pub sigmas: f64,
}

impl Trend {
    /// `None` for fewer than three points.
    pub fn of(points: &[Point]) -> Option<Self> {
        let [first, _, .., last] = points else { return None };
        let line = Line::through(points.iter().map(|point| (point.step.into(), point.value)))?;
        let (length, freedom) = (f64::from(last.step - first.step), points.len() - 2);
        let (rise, rise_error) = (line.slope * length, (line.misfit / freedom as f64 / line.spread).sqrt() * length);
        let fifth = points.len().div_ceil(5);
        Some(Self {
            steps: [first.step, last.step],
            start: level(&points[..fifth])?,
            end: level(&points[points.len() - fifth..])?,
            rise,
            rise_error,
            sigmas: sigmas(rise, rise_error, freedom),
        })
    }

    /// Whether it rises beyond noise, and ends more than `least` above its start.
    pub fn rises(self, least: f64) -> bool {
        self.sigmas >= CLEAR_SIGMAS && self.end - self.start > least
    }

    pub fn falls(self, least: f64) -> bool {
        self.sigmas <= -CLEAR_SIGMAS && self.start - self.end > least
    }
}

pub fn level(points: &[Point]) -> Option<f64> {
    mean(points.iter().map(|point| point.value))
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
        assert_eq!(Trend::of(&points_of(&[0.1; 30])).unwrap().sigmas, 0.0);
    }

    #[test]
    fn a_steady_climb_is_not_noise() {
        let variances: Vec<f64> = local_variances(&points_of(&[0.0, 1.0, 2.0, 6.0])).collect();
        assert_eq!(variances, [0.0, 1.5]);
    }
}
