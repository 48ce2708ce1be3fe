//! Means, standard errors and 95% confidence intervals.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The 97.5th percentile of the standard normal distribution.
pub const NORMAL_95: f64 = 1.959_963_985;
/// Its 95th percentile.
pub const ONE_SIDED_95: f64 = 1.645;

/// A running mean and variance, by Welford's method.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Moments {
    pub count: usize,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub sum_of_squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let distance = value - self.mean;
        self.mean += distance / self.count as f64;
        self.sum_of_squares += distance * (value - self.mean);
    }

    pub fn variance(self) -> Option<f64> {
        (self.count > 1).then(|| self.sum_of_squares / (self.count - 1) as f64)
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        for value in values {
            moments.add(value);
        }
        moments
    }
}

/// The mean over all answers, from the means of cells that hold different numbers of them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct PooledMean {
    sum: f64,
    answers: f64,
}

impl PooledMean {
    pub fn add(&mut self, mean: f64, answers: u32) {
        self.sum += mean * f64::from(answers);
        self.answers += f64::from(answers);
    }

    pub fn mean(self) -> Option<f64> {
        (self.answers > 0.0).then(|| self.sum / self.answers)
    }
}

/// The variance of one point of a curve, and how well that is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Noise {
    pub variance: f64,
    pub degrees_of_freedom: usize,
}

impl Noise {
    pub fn at_least(self, variance: f64) -> Self {
        Self { variance: self.variance.max(variance), ..self }
    }

    pub fn is_clearly_above(self, variance: f64) -> bool {
        /// In standard errors of a variance. Chance exceeds it in about 3% of curves.
        const MAX_EXCESS: f64 = 2.3;

        self.variance > variance * (1.0 + MAX_EXCESS * (2.0 / self.degrees_of_freedom as f64).sqrt())
    }

    /// A few points say so little of their noise that the most it could be may be the better to go by: it may
    /// take a smaller change to reach `z_score`.
    pub fn bounded(scatter: Option<Self>, max_variance: Option<f64>, z_score: f64) -> Option<Self> {
        /// A bound is not estimated, so its interval is all but the normal one.
        const KNOWN: usize = 1000;

        let bound = max_variance.map(|variance| Self { variance, degrees_of_freedom: KNOWN });
        let (Some(scatter), Some(bound)) = (scatter, bound) else { return scatter.or(bound) };
        let margin = |noise: Self| t_for(z_score, noise.degrees_of_freedom) * noise.variance.sqrt();
        let is_bound_better = margin(bound) < margin(scatter) && !scatter.is_clearly_above(bound.variance);
        Some(if is_bound_better { bound } else { scatter })
    }

    /// Pools the scatter of a curve with the noise that its answers show. Where the curve scatters by more than they
    /// can account for, its points move for some other reason too, and only the scatter counts.
    pub fn combined(scatter: Option<Self>, answers: Option<Self>) -> Option<Self> {
        let (Some(scatter), Some(answers)) = (scatter, answers) else { return scatter.or(answers) };
        if scatter.is_clearly_above(answers.variance) {
            return Some(scatter);
        }
        let degrees_of_freedom = scatter.degrees_of_freedom + answers.degrees_of_freedom;
        let sum_of_squares = |noise: Self| noise.variance * noise.degrees_of_freedom as f64;
        let variance = (sum_of_squares(scatter) + sum_of_squares(answers)) / degrees_of_freedom as f64;
        Some(Self { variance, degrees_of_freedom })
    }
}

/// A value with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub standard_error: f64,
    pub degrees_of_freedom: usize,
}

impl Estimate {
    /// Student's interval; `None` when the numbers have overflowed.
    pub fn new(value: f64, standard_error: f64, degrees_of_freedom: usize) -> Option<Self> {
        let margin = student_95(degrees_of_freedom) * standard_error;
        let low = value - margin;
        let high = value + margin;
        if !low.is_finite() || !high.is_finite() {
            return None;
        }
        Some(Self { value, low, high, standard_error, degrees_of_freedom })
    }

    /// The mean of paired differences. `answer_error` is what sampling the answers alone contributes.
    pub fn paired(differences: Moments, answer_error: f64) -> Option<Self> {
        let count = differences.count as f64;
        let variance = differences.variance()?;
        // A few differences can agree by chance, which would leave an interval of no width.
        let min_error = (differences.sum_of_squares / count + differences.mean.powi(2)).sqrt() / (count - 1.0);
        let error = (variance / count).sqrt().max(min_error).max(answer_error);
        Self::new(differences.mean, error, differences.count - 1)
    }

    /// The true value is below this with 95% confidence.
    pub fn upper_bound(self) -> f64 {
        self.value + t_for(ONE_SIDED_95, self.degrees_of_freedom) * self.standard_error
    }

    pub fn z_score(self) -> f64 {
        z_score(self.value, self.standard_error, self.degrees_of_freedom)
    }
}

/// How many standard normal deviations `value` lies from zero, allowing for an error that is itself
/// estimated (Wallace's approximation), so that one threshold serves small and large samples.
pub fn z_score(value: f64, standard_error: f64, degrees_of_freedom: usize) -> f64 {
    if value == 0.0 || degrees_of_freedom == 0 {
        return 0.0;
    }
    let t = value / standard_error;
    let df = degrees_of_freedom as f64;
    let size = (df * (t * t / df).ln_1p()).sqrt() * (8.0 * df + 1.0) / (8.0 * df + 3.0);
    size.copysign(value)
}

/// The inverse of [`z_score`].
fn t_for(z_score: f64, degrees_of_freedom: usize) -> f64 {
    let df = degrees_of_freedom as f64;
    let size = z_score * (8.0 * df + 3.0) / (8.0 * df + 1.0);
    (df * (size * size / df).exp_m1()).sqrt()
}

/// The 97.5th percentile of Student's t.
fn student_95(degrees_of_freedom: usize) -> f64 {
    /// Up to here the inverse CDF of `statrs` is right to nine digits. At a million degrees of freedom it is right
    /// to four, and at twenty million it does not return.
    const MAX_INVERTED: usize = 10_000;

    thread_local! {
        /// An inversion takes microseconds, and a long curve asks for the same one at each of its checks.
        static CACHE: RefCell<BTreeMap<usize, f64>> = const { RefCell::new(BTreeMap::new()) };
    }

    if degrees_of_freedom > MAX_INVERTED {
        // This far out, the excess over the normal percentile is inversely proportional to the degrees of freedom.
        let excess = student_95(MAX_INVERTED) - NORMAL_95;
        return NORMAL_95 + excess * MAX_INVERTED as f64 / degrees_of_freedom as f64;
    }
    let invert = || match StudentsT::new(0.0, 1.0, degrees_of_freedom as f64) {
        Ok(distribution) => distribution.inverse_cdf(0.975),
        // With no degrees of freedom, nothing bounds the interval.
        Err(_) => f64::INFINITY,
    };
    CACHE.with_borrow_mut(|cache| *cache.entry(degrees_of_freedom).or_insert_with(invert))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::assert_near;

    #[test]
    fn percentiles_match_the_tables() {
        for (degrees_of_freedom, expected) in [(1, 12.7062), (9, 2.2622), (39, 2.0227), (1000, 1.9623)] {
            assert_near(student_95(degrees_of_freedom), expected);
        }
    }

    #[test]
    fn percentiles_stay_accurate_for_huge_samples() {
        for (degrees_of_freedom, expected) in
            [(10_000, 1.960_201_24), (1_000_000, 1.959_966_36), (20_000_000, 1.959_964_10)]
        {
            assert!((student_95(degrees_of_freedom) - expected).abs() < 1e-7, "{degrees_of_freedom}");
        }
    }

    #[test]
    fn four_differences_get_students_interval() {
        // Their standard deviation is 0.25118, so the error is 0.12559.
        let gain = Estimate::paired([0.56, 0.44, 0.19, 0.0].into_iter().collect(), 0.0).unwrap();
        assert_near(gain.low, 0.2975 - 3.1824 * 0.12559);
        assert!((gain.upper_bound() - (0.2975 + 2.3534 * 0.12559)).abs() < 0.002);
    }

    #[test]
    fn two_differences_that_agree_prove_nothing() {
        assert!(Estimate::paired([1.0, 1.0].into_iter().collect(), 0.0).unwrap().low < 0.0);
    }

    #[test]
    fn a_t_at_its_critical_value_is_a_z_score_of_about_two() {
        for degrees_of_freedom in [3, 10, 100] {
            assert!((z_score(-student_95(degrees_of_freedom), 1.0, degrees_of_freedom) + 1.96).abs() < 0.03);
        }
    }
}
