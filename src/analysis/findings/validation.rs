//! Findings that rest on the checks.

use super::{Evidence, Finding, Inputs, SetFall};
use crate::analysis::checks::{LeftOut, Reason};
use crate::analysis::curves::Scale;
use crate::analysis::estimate::Estimate;
use crate::analysis::reading::Reading;
use crate::analysis::sets::{SetVerdict, worst_first};
use crate::analysis::shape::MIN_CHANGE;
use crate::analysis::trend::{Trend, between};
use crate::analysis::verdict::Outcome;
use crate::run::{Split, Step};

// Thresholds on rewards are shares of the scale.
/// Any real rise in training, while validation falls, is overfitting.
const MIN_OVERFITTING_RISE: f64 = 0.02;
/// A smaller rise in training could not be expected to show in validation.
const MIN_TRAIN_ONLY_RISE: f64 = 0.05;
/// Validation lags training only if its whole interval lies below this share of the rise in training.
const MAX_SHARE_OF_TRAINING_RISE: f64 = 0.6;
/// A baseline nearer the top than this has no room for a gain.
const MIN_BASELINE_ROOM: f64 = 0.1;
/// With this share of the questions at the ceiling, the mean understates any change.
const MIN_CEILING_SHARE: f64 = 0.3;
/// One easy question says nothing of the set.
const MIN_CEILINGS: usize = 2;

pub fn plateau(inputs: &Inputs) -> Option<Finding> {
    let flat_after = inputs.verdict.flat_after?;
    let curve = &inputs.verdict.curve;
    let start = curve.iter().find(|point| point.step == flat_after)?;
    let last = curve.last()?;
    let evidence = Evidence::Plateau {
        baseline: curve.first()?.value,
        plateau_start: start.value,
        last: last.value,
        max_given_up: inputs.verdict.max_given_up?,
    };
    Some(Finding { steps: [flat_after, last.step], split: Split::Eval, evidence })
}

/// Overfitting if training went on rising after the peak, and a plain decline if not.
pub fn decline(inputs: &Inputs) -> Option<Finding> {
    let fall = inputs.verdict.decline?;
    let min_rise = MIN_OVERFITTING_RISE * inputs.context.scale.unit();
    let evidence = match training_over(inputs, fall.steps) {
        Some(training) if training.rises(min_rise) => Evidence::Overfitting { fall, training },
        training => Evidence::ValidationDecline { fall, training },
    };
    Some(Finding { steps: fall.steps, split: Split::Eval, evidence })
}

pub fn train_only_gain(inputs: &Inputs) -> Option<Finding> {
    let scale = inputs.context.scale;
    let ends = inputs.verdict.gain?;
    let validation = inputs.verdict.estimate()?;
    let training = training_over(inputs, ends.steps)?;
    if !training.rises(MIN_TRAIN_ONLY_RISE * scale.unit()) {
        return None;
    }
    // A shaped reward may span more than the metric does.
    let span = |scale: Scale| scale.top - scale.bottom;
    let rise_in_metric = training.rise * span(inputs.verdict_scale) / span(scale);
    // Too few questions to see a gain, or no room for one, is not evidence that there is none.
    let is_flat = !inputs.verdict.has_improved() && validation.high < MAX_SHARE_OF_TRAINING_RISE * rise_in_metric;
    let has_room = inputs.verdict_scale.room_above(ends.means[0]) > MIN_BASELINE_ROOM;
    let evidence = Evidence::TrainOnlyGain { training, validation };
    (is_flat && has_room).then_some(Finding { steps: ends.steps, split: Split::Train, evidence })
}

/// Sets that end below their baseline while the whole does not, or far below their peak while the whole holds up.
pub fn set_regression(inputs: &Inputs) -> Option<Finding> {
    /// Sets of a few dozen questions wander by less from their peak.
    const MIN_FALL_FROM_PEAK: f64 = 0.1;
    /// Less will do for a set that has no gain left.
    const MIN_FALL_TO_BASELINE: f64 = 0.05;
    /// How far a z-score must exceed the largest that noise is expected to give among that many sets.
    const Z_SCORE_MARGIN: f64 = 1.2;

    if inputs.verdict.outcome == Outcome::Worse {
        return None;
    }
    let min_z_score = (2.0 * (inputs.sets.len() as f64).ln()).sqrt() + Z_SCORE_MARGIN;
    let is_clear = |fall: Estimate, min_size: f64| {
        -fall.z_score() >= min_z_score && inputs.verdict_scale.share(-fall.value) >= min_size
    };
    let fall_of = |SetVerdict { name, verdict }: &SetVerdict| {
        let below_baseline = verdict.gain.filter(|_| verdict.estimate().is_some_and(|fall| is_clear(fall, MIN_CHANGE)));
        let min_fall = if verdict.outcome == Outcome::Gain { MIN_FALL_FROM_PEAK } else { MIN_FALL_TO_BASELINE };
        let below_peak = verdict.decline.filter(|fall| is_clear(fall.estimate, min_fall));
        if below_baseline.is_none() && inputs.verdict.decline.is_some() {
            return None;
        }
        let fall = below_peak.or(below_baseline)?;
        Some(SetFall { name: name.clone(), fall })
    };
    let falls: Vec<SetFall> = worst_first(inputs.sets).into_iter().filter_map(fall_of).collect();
    Some(Finding { steps: falls.first()?.fall.steps, split: Split::Eval, evidence: Evidence::SetRegression(falls) })
}

pub fn unreliable_check(inputs: &Inputs) -> Option<Finding> {
    let left_out = inputs.verdict.left_out.iter().copied();
    let checks: Vec<LeftOut> = left_out.filter(|check| check.reason != Reason::Arriving).collect();
    let steps = [checks.first()?.step, checks.last()?.step];
    Some(Finding { steps, split: Split::Eval, evidence: Evidence::UnreliableCheck(checks) })
}

pub fn many_ceilings(inputs: &Inputs) -> Option<Finding> {
    let grid = inputs.grid;
    let ceilings = grid.count(Reading::Ceiling);
    let questions = grid.questions.len();
    let steps = [*grid.steps.first()?, *grid.steps.last()?];
    let is_many = ceilings >= MIN_CEILINGS && ceilings as f64 / questions as f64 >= MIN_CEILING_SHARE;
    is_many.then_some(Finding { steps, split: Split::Eval, evidence: Evidence::ManyCeilings { ceilings, questions } })
}

fn training_over(inputs: &Inputs, steps: [Step; 2]) -> Option<Trend> {
    inputs.trend(Split::Train, between(&inputs.rewards(Split::Train), steps))
}
