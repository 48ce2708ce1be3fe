//! Findings that rest on the checks.

use super::{Evidence, Finding, Inputs};
use crate::analysis::reading::Reading;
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
    let evidence = Evidence::Plateau { baseline: curve.first()?.value, plateau_start: start.value, last: last.value };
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
    let validation = inputs.verdict.gain?;
    let training = training_over(inputs, validation.steps)?;
    if !training.rises(MIN_TRAIN_ONLY_RISE * scale.unit()) {
        return None;
    }
    // Too few questions to see a gain, or no room for one, is not evidence that there is none.
    let is_flat = inputs.verdict.outcome != Outcome::Gain
        && validation.estimate.high < MAX_SHARE_OF_TRAINING_RISE * training.rise;
    let has_room = scale.room_above(validation.means[0]) > MIN_BASELINE_ROOM;
    let evidence = Evidence::TrainOnlyGain { training, validation };
    (is_flat && has_room).then_some(Finding { steps: validation.steps, split: Split::Train, evidence })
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
