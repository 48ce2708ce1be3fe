//! The shape of a validation curve: its best check, a decline from it, and a plateau.

use super::checks::{Change, Check, Checks};
use super::curves::Scale;
use super::verdict::Outcome;
use crate::run::Step;

/// A check this close to the best, as a share of the scale, is as good.
const NEGLIGIBLE: f64 = 0.02;
/// Where the whole rise is small, only this share of it is negligible.
const NEGLIGIBLE_SHARE_OF_RISE: f64 = 0.1;
/// A smaller rise to the peak or fall from it, as a share of the scale, is not worth acting on, however certain.
const MIN_CHANGE: f64 = 0.03;
/// How far a z-score must exceed the largest that noise alone is expected to give.
const Z_SCORE_MARGIN: f64 = 0.8;
/// On a plateau, a check within this many standard deviations of the best cannot be told from it.
const PLATEAU_DEVIATIONS: f64 = 2.0;
/// A plateau covers at least this share of the checked steps.
const MIN_PLATEAU_SHARE: f64 = 0.2;
/// The 95th percentile of the standard normal distribution.
const ONE_SIDED_95: f64 = 1.645;

pub(super) struct Shape {
    /// An index into the complete checks; the earliest among equals.
    pub best: usize,
    pub peak_gain: Option<Change>,
    pub decline: Option<Change>,
    pub flat_after: Option<Step>,
    /// The checks that are as good as the best, in order.
    pub good_steps: Vec<Step>,
}

impl Shape {
    /// `complete` are those of `checks` that are not partial. `None` when there are none.
    pub fn of(checks: &Checks, complete: &[&Check], outcome: Outcome, scale: Scale) -> Option<Self> {
        let first = *complete.first()?;
        let last = *complete.last()?;
        let mut best = 0;
        for (at, check) in complete.iter().enumerate() {
            if scale.share(check.level - complete[best].level) > 0.0 {
                best = at;
            }
        }
        let peak = complete[best];

        // The best of n checks stands out by luck: the largest of n normal values is about √(2 ln n).
        let min_z_score = (2.0 * (complete.len() as f64).ln()).sqrt() + Z_SCORE_MARGIN;
        let clear_change = |from: &Check, to: &Check| {
            if from.step == to.step {
                return None;
            }
            let change = checks.change(from, to)?;
            let is_large = scale.share(change.estimate.value.abs()) >= MIN_CHANGE;
            let is_significant = change.estimate.z_score().abs() >= min_z_score;
            (is_large && is_significant).then_some(change)
        };
        let peak_gain = clear_change(first, peak).filter(|change| change.estimate.value > 0.0);
        let decline = clear_change(peak, last).filter(|change| change.estimate.value < 0.0);

        let negligible = NEGLIGIBLE.min(scale.share(NEGLIGIBLE_SHARE_OF_RISE * (peak.level - first.level)));
        let noise = negligible.max(scale.share(PLATEAU_DEVIATIONS * checks.noise(complete)));
        let within_noise = as_good_as_best(complete, peak.level, noise, negligible, scale);
        let mut flat_after = None;
        let good = if outcome == Outcome::Gain
            && decline.is_none()
            && let Some(&start) = within_noise.first()
            && is_flat_from(checks, complete, start)
        {
            flat_after = Some(complete[start].step);
            within_noise
        } else if outcome == Outcome::Gain || peak_gain.is_some() {
            as_good_as_best(complete, peak.level, negligible, negligible, scale)
        } else {
            // Nothing is shown to beat the baseline.
            vec![0]
        };
        let good_steps = good.into_iter().map(|at| complete[at].step).collect();
        Some(Self { best, peak_gain, decline, flat_after, good_steps })
    }
}

/// The checks within `shortfall` of the best that the later ones, on average, do not beat by more than `negligible`.
fn as_good_as_best(checks: &[&Check], best: f64, shortfall: f64, negligible: f64, scale: Scale) -> Vec<usize> {
    let mut good = Vec::new();
    let mut later_sum = 0.0;
    for (at, check) in checks.iter().enumerate().rev() {
        let later_count = checks.len() - 1 - at;
        let is_overtaken = later_count > 0 && scale.share(later_sum / later_count as f64 - check.level) > negligible;
        if scale.share(best - check.level) <= shortfall && !is_overtaken {
            good.push(at);
        }
        later_sum += check.level;
    }
    good.reverse();
    good
}

/// A plateau must be shown, not merely possible: the pace after `start` is surely under half the pace before.
fn is_flat_from(checks: &Checks, complete: &[&Check], start: usize) -> bool {
    let first = complete[0];
    let turn = complete[start];
    let last = complete[complete.len() - 1];
    let steps_before = f64::from(turn.step - first.step);
    let steps_after = f64::from(last.step - turn.step);
    if start == 0 || steps_after / (steps_before + steps_after) < MIN_PLATEAU_SHARE {
        return false;
    }
    let Some(rise) = checks.rise(&complete[start..]) else { return false };
    let rise_at_earlier_pace = (turn.level - first.level) / steps_before * steps_after;
    rise.value + ONE_SIDED_95 * rise.standard_error < rise_at_earlier_pace / 2.0
}
