//! Findings that rest on the checks.

use super::{Evidence, Finding, Signs};
use crate::analysis::reading::Reading;
use crate::analysis::trend::{Trend, between};
use crate::analysis::verdict::Outcome;
use crate::run::{Split, Step};

const MANY_CEILINGS: f64 = 0.3;

pub fn plateau(signs: &Signs) -> Option<Finding> {
    let (knee, curve) = (signs.verdict.flat_after?, &signs.verdict.curve);
    let (turn, last) = (curve.iter().find(|point| point.step == knee)?, curve.last()?);
    let evidence = Evidence::Plateau { levels: [curve.first()?.value, turn.value, last.value] };
    Some(Finding { steps: [knee, last.step], split: Split::Eval, evidence })
}

/// Overfitting if training went on rising after the peak, and a plain decline if not.
pub fn decline(signs: &Signs) -> Option<Finding> {
    let fall = signs.verdict.decline?;
    let evidence = match training_over(signs, fall.steps) {
        Some(training) if training.rises(0.02 * signs.context.scale.unit()) => Evidence::Overfitting { fall, training },
        training => Evidence::ValidationDecline { fall, training },
    };
    Some(Finding { steps: fall.steps, split: Split::Eval, evidence })
}

pub fn train_only_gain(signs: &Signs) -> Option<Finding> {
    let (scale, validation) = (signs.context.scale, signs.verdict.gain?);
    let training = training_over(signs, validation.steps).filter(|training| training.rises(0.05 * scale.unit()))?;
    // Too few questions to see a gain, or no room for one, is not evidence that there is none.
    let is_flat = signs.verdict.outcome != Outcome::Gain && validation.estimate.high < 0.6 * training.rise;
    let has_room = scale.room_above(validation.means[0]) > 0.1;
    let evidence = Evidence::TrainOnlyGain { training, validation };
    (is_flat && has_room).then_some(Finding { steps: validation.steps, split: Split::Train, evidence })
}

pub fn many_ceilings(signs: &Signs) -> Option<Finding> {
    let grid = signs.grid;
    let (ceilings, questions) = (grid.count(Reading::Ceiling), grid.questions.len());
    let steps = [*grid.steps.first()?, *grid.steps.last()?];
    let is_many = ceilings >= 2 && ceilings as f64 / questions as f64 >= MANY_CEILINGS;
    is_many.then_some(Finding { steps, split: Split::Eval, evidence: Evidence::ManyCeilings { ceilings, questions } })
}

fn training_over(signs: &Signs, steps: [Step; 2]) -> Option<Trend> {
    signs.trend(Split::Train, between(&signs.rewards(Split::Train), steps))
}
