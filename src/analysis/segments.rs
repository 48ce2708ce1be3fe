//! Segmented regression: straight lines through a curve, joined at the few points where it clearly bends.

use std::ops::RangeInclusive;

use super::estimate::{Estimate, Moments, Noise};
use crate::base::numbers::difference;
use crate::run::Point;

/// How much a bend must lower the deviance. Noise alone earns one in about 2% of curves of 21 points.
const BEND_PENALTY: f64 = 12.0;
/// The 95th percentile of χ² with one degree of freedom.
const EARLY_RISE_PENALTY: f64 = 3.84;
/// Enough for a rise, a plateau, a fall and a floor.
const MAX_BENDS: usize = 3;
/// A long curve is tried for a bend at about this many points.
const MAX_CANDIDATES: usize = 60;
/// Fits this close, relatively, are equal, so that float error never picks between them.
const TIE: f64 = 1e-9;

#[derive(Debug, Clone)]
pub struct Segments<'a> {
    points: &'a [Point],
    /// Indexes into `points`: the first, each bend, and the last.
    knots: Vec<usize>,
    /// The fitted value at each point.
    pub levels: Vec<f64>,
    residual_sum_of_squares: f64,
    /// The knots of the best fits with more bends, which were not clearly better.
    looser_knots: Vec<Vec<usize>>,
}

impl<'a> Segments<'a> {
    /// `None` for fewer than two points. The noise's variance is taken to lie within `variances`. With
    /// `is_noise_known`, it comes from elsewhere, so a fit need leave no residual to show it.
    pub fn fit(points: &'a [Point], variances: &RangeInclusive<f64>, is_noise_known: bool) -> Option<Self> {
        let last = points.len().checked_sub(1).filter(|&last| last > 0)?;
        let mut best = Self::with_knots(points, vec![0, last]);
        let mut latest = best.clone();
        let mut looser_knots = Vec::new();
        // Each count is tried, since the first of the two bends of a jump explains little by itself.
        for bends in 1..=MAX_BENDS {
            // A bend takes a point for its level, and others for its place and to show the noise.
            let min_points = if is_noise_known { 2 + bends } else { 1 + 3 * bends };
            if points.len() < min_points {
                break;
            }
            latest = latest.with_one_more_bend().with_bends_moved();
            if latest.deviance(variances) < best.deviance(variances) {
                best = latest.clone();
                looser_knots.clear();
            } else {
                looser_knots.push(latest.knots.clone());
            }
        }
        Some(Self { looser_knots, ..best.with_early_rise(variances) })
    }

    pub fn through_every_point(points: &'a [Point]) -> Self {
        Self::with_knots(points, (0..points.len()).collect())
    }

    /// Training often gains most before its first check. A falling line that passed over such a start would end below
    /// a baseline that the run never had. That bend is not searched for, so it needs less evidence.
    fn with_early_rise(self, variances: &RangeInclusive<f64>) -> Self {
        let last = self.points.len() - 1;
        let passes_over_start = self.points[0].value < self.levels[0] && self.levels[last] < self.levels[0];
        if !passes_over_start || self.knots[1] == 1 || self.points.len() < self.knots.len() + 3 {
            return self;
        }
        let mut knots = self.knots.clone();
        knots.insert(1, 1);
        let bent = Self::with_knots(self.points, knots);
        let deviance = bent.deviance(variances) - BEND_PENALTY + EARLY_RISE_PENALTY;
        if deviance < self.deviance(variances) { bent } else { self }
    }

    /// Least squares on the levels at the knots. Each is tied only to its neighbours, so the equations are tridiagonal.
    fn with_knots(points: &'a [Point], knots: Vec<usize>) -> Self {
        let mut diagonal = vec![0.0; knots.len()];
        let mut with_next = vec![0.0; knots.len()];
        let mut sums = vec![0.0; knots.len()];
        for (point, (segment, along)) in points.iter().zip(places(points, &knots)) {
            diagonal[segment] += (1.0 - along).powi(2);
            diagonal[segment + 1] += along.powi(2);
            with_next[segment] += along * (1.0 - along);
            sums[segment] += (1.0 - along) * point.value;
            sums[segment + 1] += along * point.value;
        }
        for knot in 1..knots.len() {
            let factor = with_next[knot - 1] / diagonal[knot - 1];
            diagonal[knot] -= factor * with_next[knot - 1];
            sums[knot] -= factor * sums[knot - 1];
        }
        let mut at_knots = vec![0.0; knots.len() + 1];
        for knot in (0..knots.len()).rev() {
            at_knots[knot] = (sums[knot] - with_next[knot] * at_knots[knot + 1]) / diagonal[knot];
        }

        let level = |(segment, along): (usize, f64)| at_knots[segment] * (1.0 - along) + at_knots[segment + 1] * along;
        let levels: Vec<f64> = places(points, &knots).map(level).collect();
        let residual_sum_of_squares =
            points.iter().zip(&levels).map(|(point, level)| (point.value - level).powi(2)).sum();
        Self { points, knots, levels, residual_sum_of_squares, looser_knots: Vec::new() }
    }

    fn with_one_more_bend(self) -> Self {
        let last = self.points.len() - 1;
        let candidates = (1..last).step_by(last.div_ceil(MAX_CANDIDATES)).chain([last - 1]);
        let mut best: Option<Self> = None;
        for candidate in candidates {
            let Err(at) = self.knots.binary_search(&candidate) else { continue };
            let mut knots = self.knots.clone();
            knots.insert(at, candidate);
            let fit = Self::with_knots(self.points, knots);
            let beats = |best: &Self| fit.residual_sum_of_squares < best.residual_sum_of_squares * (1.0 - TIE);
            if best.as_ref().is_none_or(beats) {
                best = Some(fit);
            }
        }
        best.unwrap_or(self)
    }

    /// Places each bend afresh, given the others.
    fn with_bends_moved(mut self) -> Self {
        if self.bends() < 2 {
            return self;
        }
        let knots = self.knots.clone();
        for &bend in &knots[1..knots.len() - 1] {
            self.knots.retain(|&knot| knot != bend);
            self = self.with_one_more_bend();
        }
        self
    }

    /// Minus twice the log-likelihood, with the penalty for the bends.
    fn deviance(&self, variances: &RangeInclusive<f64>) -> f64 {
        let count = self.points.len() as f64;
        let variance =
            (self.residual_sum_of_squares / count).min(*variances.end()).max(*variances.start()).max(f64::MIN_POSITIVE);
        count * variance.ln() + self.residual_sum_of_squares / variance + BEND_PENALTY * self.bends() as f64
    }

    pub fn bends(&self) -> usize {
        self.knots.len() - 2
    }

    /// The index at which the last straight line begins.
    pub fn last_bend(&self) -> usize {
        self.knots[self.bends()]
    }

    /// The scatter of the points about the fit. `None` when the fit has to pass through every one.
    pub fn scatter(&self) -> Option<Noise> {
        let spare_points = self.points.len() - self.knots.len();
        let degrees_of_freedom = spare_points.saturating_sub(self.bends()).max(1);
        let variance = self.residual_sum_of_squares / degrees_of_freedom as f64;
        (spare_points > 0).then_some(Noise { variance, degrees_of_freedom })
    }

    /// The fitted change from one point to a later one.
    ///
    /// Across a bend, each end is given the error that its own line would have alone. That is wider than the joined
    /// fit's, and allows for the bend's place being estimated.
    pub fn change(&self, from: usize, to: usize, noise: Noise) -> Option<Estimate> {
        if from >= to {
            return None;
        }
        let mut segments = self.knots.array_windows().filter(|[start, end]| *end > from && *start < to);
        let steps_of = |&[start, end]: &[usize; 2]| -> Moments {
            self.points[start..=end].iter().map(|point| f64::from(point.step)).collect()
        };
        let step = |index: usize| f64::from(self.points[index].step);
        let leverage = |steps: Moments, index: usize| {
            1.0 / steps.count as f64 + (step(index) - steps.mean).powi(2) / steps.sum_of_squares
        };
        let first = steps_of(segments.next()?);
        let weight = match segments.next_back() {
            Some(last) => leverage(first, from) + leverage(steps_of(last), to),
            None => (step(to) - step(from)).powi(2) / first.sum_of_squares,
        };
        let value = difference(self.levels[from], self.levels[to]);
        Estimate::new(value, (noise.variance * weight).sqrt(), noise.degrees_of_freedom)
    }

    /// The change from a point to the last, by each of the fits with more bends.
    pub fn looser_changes(&self, from: usize, noise: Noise) -> impl Iterator<Item = Estimate> {
        let fits = self.looser_knots.iter().map(|knots| Self::with_knots(self.points, knots.clone()));
        fits.filter_map(move |fit| fit.change(from, self.points.len() - 1, noise))
    }

    /// Widens the interval of `change`, from the first point to the last, to hold those of the looser fits. A bend too
    /// slight to be shown can still put a straight line's ends far from the curve's.
    ///
    /// No limit is carried across 0. A curve that does not change has no bend to miss, so this fit's test of that holds.
    pub fn allow_for_missed_bends(&self, change: Estimate, noise: Noise) -> Estimate {
        let mut widened = change;
        for looser in self.looser_changes(0, noise) {
            if change.low <= 0.0 || looser.low > 0.0 {
                widened.low = widened.low.min(looser.low);
            }
            if change.high >= 0.0 || looser.high < 0.0 {
                widened.high = widened.high.max(looser.high);
            }
        }
        widened
    }
}

/// For each point, its segment, and how far along that it lies, from 0 to 1.
fn places<'a>(points: &'a [Point], knots: &'a [usize]) -> impl Iterator<Item = (usize, f64)> + 'a {
    let mut segment = 0;
    points.iter().enumerate().map(move |(index, point)| {
        if index > knots[segment + 1] {
            segment += 1;
        }
        let [start, end] = [knots[segment], knots[segment + 1]].map(|knot| points[knot].step);
        (segment, f64::from(point.step - start) / f64::from(end - start))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::{assert_near, points_of};

    fn knots(values: &[f64]) -> Vec<usize> {
        Segments::fit(&points_of(values), &(1e-4..=f64::MAX), false).unwrap().knots
    }

    #[test]
    fn a_curve_with_no_bend_gets_the_textbook_line() {
        // The line is 0.8 a point with residuals −0.3, 0.9, −0.9, 0.3: a variance of 0.9 and a spread of 5.
        let points = points_of(&[0.0, 2.0, 1.0, 3.0]);
        let fit = Segments::fit(&points, &(0.0..=f64::MAX), false).unwrap();
        let rise = fit.change(0, 3, fit.scatter().unwrap()).unwrap();
        assert_near(rise.value, 2.4);
        assert_near(rise.standard_error, 3.0 * (0.9_f64 / 5.0).sqrt());
    }

    #[test]
    fn bends_are_found_where_they_are() {
        assert_eq!(knots(&[0.1, 0.3, 0.5, 0.7, 0.7, 0.7, 0.7]), [0, 3, 6]);
        assert_eq!(knots(&[0.2, 0.2, 0.2, 0.2, 0.2, 0.8, 0.8, 0.8, 0.8, 0.8]), [0, 4, 5, 9]);
        assert_eq!(knots(&[0.50, 0.53, 0.49, 0.52, 0.48, 0.51, 0.53, 0.50]), [0, 7]);
    }

    /// The interval of the whole change in hundredths, before and after it allows for missed bends, where the noise is 0.1.
    fn intervals(values: &[f64]) -> [[f64; 2]; 2] {
        let points = points_of(values);
        let fit = Segments::fit(&points, &(0.01..=f64::MAX), true).unwrap();
        assert_eq!(fit.bends(), 0);
        let noise = Noise { variance: 0.01, degrees_of_freedom: 1000 };
        let change = fit.change(0, values.len() - 1, noise).unwrap();
        let hundredths = |limit: f64| (limit * 100.0).round();
        [change, fit.allow_for_missed_bends(change, noise)].map(|it| [it.low, it.high].map(hundredths))
    }

    #[test]
    fn the_interval_allows_for_a_bend_that_is_too_slight_to_be_shown() {
        // One line rises by 0.52 ± 1.962 × 0.1 × √1.6. With more bends, the ends differ by 0.6 ± 1.962 × 0.1 × √2.
        assert_eq!(intervals(&[0.0, 0.4, 0.45, 0.5, 0.6]), [[27.0, 77.0], [27.0, 88.0]]);
        assert_eq!(intervals(&[0.6, 0.5, 0.45, 0.4, 0.0]), [[-77.0, -27.0], [-88.0, -27.0]]);
    }

    #[test]
    fn allowing_for_bends_never_changes_whether_the_interval_holds_zero() {
        // The line rises by 0.28 ± 0.25, and the ends differ by 0.25 ± 0.28.
        let [_, [low, _]] = intervals(&[0.0, 0.0, 0.1, 0.2, 0.25]);
        let [_, [_, high]] = intervals(&[0.25, 0.2, 0.1, 0.0, 0.0]);
        assert!(low > 0.0 && high < 0.0, "{low} and {high}");
    }

    #[test]
    fn a_slow_fall_after_a_quick_rise_starts_from_the_true_baseline() {
        let values = [0.222, 0.26, 0.248, 0.236, 0.236, 0.25, 0.231, 0.215, 0.218, 0.216, 0.2, 0.212, 0.217, 0.2];
        let points = points_of(&values);
        assert_near(Segments::fit(&points, &(0.0..=f64::MAX), false).unwrap().levels[0], 0.222);
    }

    #[test]
    fn a_fall_at_the_last_point_of_a_long_curve_is_a_bend() {
        let mut values = vec![0.8; 500];
        values[499] = 0.1;
        assert_eq!(knots(&values), [0, 498, 499]);
    }
}
