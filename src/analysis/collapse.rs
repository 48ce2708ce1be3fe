//! A curve that fell far below a level that it had held.

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::smoothing::{running_means, window_for};
use super::trend::{END_PARTS, MIN_POINTS, level, local_variances};
use crate::base::numbers::mean;
use crate::run::{Point, Step};

/// A fall of this share of the scale is far, from any level.
const FAR: f64 = 0.3;
/// So is a smaller one that loses this share of the height above the bottom of the scale, down to [`MIN_FALL`].
const FAR_SHARE_OF_HEIGHT: f64 = 0.5;
const MIN_FALL: f64 = 0.1;
/// Strict, since the highest stretch of a curve is set against the lowest.
const MIN_STANDARD_ERRORS: f64 = 6.0;
/// The fall began where the curve left this share of it behind for good. A return by as much is a partial recovery.
const QUARTER: f64 = 0.25;
/// An end this near the level that was held, as a share of the scale, is a full recovery.
const RECOVERED: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Collapse {
    pub onset: Step,
    /// The last step of the lowest stretch.
    pub lowest_step: Step,
    pub held: f64,
    pub lowest: f64,
    pub end: f64,
    pub recovery: Recovery,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recovery {
    None,
    Partial,
    Full,
}

pub fn of(points: &[Point], scale: Scale) -> Option<Collapse> {
    if points.len() < MIN_POINTS {
        return None;
    }
    // The longer window finds a lasting fall in a noisy curve.
    let window = window_for(points.len());
    [window, 2 * window].into_iter().find_map(|window| with_window(points, window, scale))
}

pub fn is_far(held: f64, lowest: f64, scale: Scale) -> bool {
    let fall = held - lowest;
    scale.share(fall) >= FAR || (scale.share(fall) >= MIN_FALL && fall >= FAR_SHARE_OF_HEIGHT * (held - scale.bottom))
}

fn with_window(points: &[Point], window: usize, scale: Scale) -> Option<Collapse> {
    let means = running_means(points, window);
    let [high, low] = deepest_fall(&means, window)?;
    let [held, lowest] = [means[high], means[low]];
    let fall = held - lowest;
    let standard_error = (2.0 * mean(local_variances(points))? / window as f64).sqrt();
    if !is_far(held, lowest, scale) || fall < MIN_STANDARD_ERRORS * standard_error {
        return None;
    }

    let end_start = (points.len() - window.max(points.len() / END_PARTS)).max(low + window).min(points.len() - window);
    let end = level(&points[end_start..])?;
    let recovery = if scale.share(held - end) <= RECOVERED {
        Recovery::Full
    } else if end - lowest >= QUARTER * fall {
        Recovery::Partial
    } else {
        Recovery::None
    };
    let onset = onset(&points[high..low + window], held - QUARTER * fall)?;
    Some(Collapse { onset, lowest_step: points[low + window - 1].step, held, lowest, end, recovery })
}

/// The two windows, the second wholly after the first, between which the mean falls most.
fn deepest_fall(means: &[f64], window: usize) -> Option<[usize; 2]> {
    let mut high = 0;
    let mut deepest: Option<[usize; 2]> = None;
    for low in window..means.len() {
        if means[low - window] > means[high] {
            high = low - window;
        }
        if deepest.is_none_or(|[from, to]| means[high] - means[low] > means[from] - means[to]) {
            deepest = Some([high, low]);
        }
    }
    deepest
}

/// The point that best parts those above `threshold` from those below it: the one after their running sum peaks.
fn onset(points: &[Point], threshold: f64) -> Option<Step> {
    let mut sum = 0.0;
    let mut highest_sum = f64::MIN;
    let mut onset = None;
    for [point, next] in points.array_windows() {
        sum += point.value - threshold;
        if sum > highest_sum {
            highest_sum = sum;
            onset = Some(next.step);
        }
    }
    onset
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::points_of;

    fn collapse(stretches: &[(f64, usize)]) -> Option<Collapse> {
        let levels = stretches.iter().flat_map(|&(level, count)| vec![level; count]);
        let values: Vec<f64> = levels.enumerate().map(|(at, level)| level + [0.02, -0.02, 0.0][at % 3]).collect();
        of(&points_of(&values), Scale::UNIT)
    }

    #[test]
    fn a_collapse_has_its_onset_and_its_recovery() {
        let course = |end| collapse(&[(0.9, 30), (0.1, 20), (end, 30)]).map(|fall| (fall.onset, fall.recovery));
        assert_eq!(course(0.1), Some((150, Recovery::None)));
        assert_eq!(course(0.6), Some((150, Recovery::Partial)));
        assert_eq!(course(0.9), Some((150, Recovery::Full)));
    }

    #[test]
    fn a_low_reward_can_collapse_too() {
        assert!(collapse(&[(0.22, 30), (0.03, 30)]).is_some());
    }

    #[test]
    fn a_sag_or_one_bad_batch_is_no_collapse() {
        assert_eq!(collapse(&[(0.9, 30), (0.75, 30)]), None);
        assert_eq!(collapse(&[(0.9, 30), (0.0, 1), (0.9, 30)]), None);
    }
}
