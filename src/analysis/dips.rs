//! Checks where a question's score fell and came straight back.

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::reading::{Noise, Score};
use crate::base::numbers::mean;
use crate::run::Step;

/// As a share of the scale.
const MIN_DEPTH: f64 = 0.25;
/// In standard deviations of the row's other cells.
const MIN_DEVIATIONS: f64 = 3.5;
/// In a row that falls more often, falling is the noise.
const MAX_DIPS: usize = 2;
/// A dip takes a check before it and one after.
const CHECKS_PER_DIP: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Dip {
    pub step: Step,
    /// Measured from the lower neighbour, so that a lasting fall is not a dip.
    pub depth: f64,
    /// The scores before, at and after it.
    pub scores: [f64; 3],
    pub answers: u32,
}

pub fn of(scores: &[Score], scale: Scale) -> Vec<Dip> {
    let falls = scores.array_windows().map(|[before, at, after]| Dip {
        step: at.step,
        depth: before.mean.min(after.mean) - at.mean,
        scores: [before.mean, at.mean, after.mean],
        answers: at.answers,
    });
    let mut dips: Vec<Dip> = falls.filter(|dip| scale.share(dip.depth) >= MIN_DEPTH).collect();
    if dips.is_empty() || dips.len() > MAX_DIPS || CHECKS_PER_DIP * dips.len() > scores.len() {
        return Vec::new();
    }
    let others = scores.iter().filter(|score| dips.iter().all(|dip| dip.step != score.step));
    // Half the mean squared successive difference estimates the variance, whatever the trend.
    let halved_squares = others.clone().zip(others.skip(1)).map(|(a, b)| (b.mean - a.mean).powi(2) / 2.0);
    let variance = mean(halved_squares).unwrap_or(0.0).max(Noise::of(scores, scale).variance);
    dips.retain(|dip| scale.share(dip.depth - MIN_DEVIATIONS * variance.sqrt()) >= 0.0);
    dips
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::{UNIT_SCALE, assert_near, scores_of};

    #[test]
    fn depth_is_measured_from_the_lower_neighbour() {
        let dips = of(&scores_of(&[0.75, 0.94, 0.32, 0.88, 0.94]), UNIT_SCALE);
        assert_eq!(dips.iter().map(|dip| dip.step).collect::<Vec<_>>(), [10]);
        assert_near(dips[0].depth, 0.56);
    }

    #[test]
    fn a_fall_that_lasts_or_is_usual_is_not_a_dip() {
        for means in [&[0.9, 0.3, 0.3, 0.3][..], &[0.2, 0.9, 0.5, 0.8, 0.3, 0.4], &[1.0, 0.0, 1.0, 0.0, 1.0]] {
            assert_eq!(of(&scores_of(means), UNIT_SCALE), []);
        }
    }

    #[test]
    fn a_fall_that_the_spread_of_answers_explains_is_not_a_dip() {
        // Two of four pass-or-fail answers, between checks with three or four.
        let mut scores = scores_of(&[0.75, 0.75, 1.0, 0.5, 1.0, 0.75]);
        for score in &mut scores {
            score.answers = 4;
            score.sum_of_squares = 4.0 * score.mean * (1.0 - score.mean);
        }
        assert_eq!(of(&scores, UNIT_SCALE), []);
    }
}
