//! Smoothing: an exponential average for display, and running windows for the rules on noisy curves.

use crate::run::Point;

/// At a weight of 1 the past would never fade.
const MAX_WEIGHT: f64 = 0.999;

/// An exponential moving average that keeps `weight` (0 to just under 1) of its past at each value.
/// It is corrected for its start, so early values are not dragged towards the first. A gap stays a gap.
pub fn ema(values: impl IntoIterator<Item = Option<f64>>, weight: f64) -> Vec<Option<f64>> {
    let weight = if weight.is_nan() { 0.0 } else { weight.clamp(0.0, MAX_WEIGHT) };
    let mut sum = 0.0;
    let mut total_weight = 0.0;
    let smooth = |value: Option<f64>| {
        let value = value.filter(|value| value.is_finite())?;
        sum = sum * weight + value;
        total_weight = total_weight * weight + 1.0;
        Some(sum / total_weight)
    };
    values.into_iter().map(smooth).collect()
}

/// How many points of a curve make one level: a twentieth of it, within limits.
pub(super) fn window_for(points: usize) -> usize {
    (points / 20).clamp(3, 25)
}

/// The mean of each stretch of `window` points, by its first.
pub(super) fn running_means(points: &[Point], window: usize) -> Vec<f64> {
    points.windows(window).map(|stretch| stretch.iter().map(|point| point.value).sum::<f64>() / window as f64).collect()
}

/// The median of each stretch of `window` points, at its middle step.
pub(super) fn running_medians(points: &[Point], window: usize) -> Vec<Point> {
    let median = |stretch: &[Point]| {
        let mut values: Vec<f64> = stretch.iter().map(|point| point.value).collect();
        let (_, &mut value, _) = values.select_nth_unstable_by(window / 2, f64::total_cmp);
        Point { step: stretch[window / 2].step, value }
    };
    points.windows(window).map(median).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_average_starts_unbiased_and_steps_over_gaps() {
        // (0.5 × 3 + 6) / 1.5
        assert_eq!(ema([Some(3.0), None, Some(6.0)], 0.5), [Some(3.0), None, Some(5.0)]);
        assert_eq!(ema([Some(3.0), Some(6.0)], 0.0), [Some(3.0), Some(6.0)]);
    }
}
