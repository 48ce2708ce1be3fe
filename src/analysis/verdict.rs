//! Whether validation gained, where it flattened or fell, and which check to keep.

use serde::{Deserialize, Serialize};

use super::checkpoint::{ChosenCheckpoint, Savings};
use super::checks::{Basis, Change, Check, Checks};
use super::curves::Scale;
use super::estimate::Estimate;
use super::shape::Shape;
use crate::run::{Point, Run, Step};

/// Under this many steps, a live run's training curves are expected to be noisy.
pub const WARM_UP_STEPS: Step = 50;
/// A live run's last check is judged once it has this percentage of the answers of the check before it.
const MIN_ARRIVED_PERCENT: usize = 90;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Gain,
    NoGain,
    Worse,
    Undecided,
}

impl Outcome {
    pub fn of(estimate: Option<Estimate>) -> Self {
        match estimate {
            None => Self::Undecided,
            Some(estimate) if estimate.low > 0.0 => Self::Gain,
            Some(estimate) if estimate.high < 0.0 => Self::Worse,
            Some(_) => Self::NoGain,
        }
    }
}

/// Where a live run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    WarmingUp,
    Learning,
    Plateau,
    Declining,
    /// Past the warm-up, with no gain shown.
    Waiting,
}

/// What every rule needs to know of the run.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub run: &'a Run,
    pub scale: Scale,
    /// Of either split.
    pub last_step: Step,
}

impl Context<'_> {
    pub fn is_warming_up(self) -> bool {
        self.run.details.is_live() && self.last_step < WARM_UP_STEPS
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub basis: Basis,
    pub outcome: Outcome,
    /// The checks that were judged, each corrected for any questions it lacks.
    pub curve: Vec<Point>,
    /// The last check against the baseline.
    pub gain: Option<Change>,
    pub best: Option<Point>,
    /// The best check against the baseline, where it is clearly better.
    pub peak_gain: Option<Change>,
    /// The last check against the best, where it is clearly worse.
    pub decline: Option<Change>,
    pub flat_after: Option<Step>,
    /// The earliest check as good as the best; a saved one, if any that good was saved.
    pub recommended_step: Option<Step>,
    /// The listed checkpoint to keep.
    pub checkpoint: Option<ChosenCheckpoint>,
    pub savings: Option<Savings>,
    pub phase: Option<Phase>,
    /// The most that any check holds; 0 for a logged curve.
    pub questions: usize,
    pub has_single_answers: bool,
    pub has_uneven_checks: bool,
    /// Checks with too few questions to be the best, or to show a fall.
    pub partial_steps: Vec<Step>,
}

impl Verdict {
    pub fn of(checks: &Checks, context: Context) -> Self {
        let Context { run, scale, .. } = context;
        let arrived = without_arriving_check(&checks.list, run);
        let complete: Vec<&Check> = arrived.iter().filter(|check| !check.is_partial).collect();
        let gain = gain(checks, arrived, &complete);
        let outcome = Outcome::of(gain.map(|gain| gain.estimate));
        let shape = Shape::of(checks, &complete, outcome, scale);
        let questions = checks.list.iter().map(Check::questions).max().unwrap_or(0);
        let is_judged = |step: &Step| complete.binary_search_by_key(step, |check| check.step).is_ok();
        let mut verdict = Self {
            basis: checks.basis,
            outcome,
            curve: complete.iter().map(|check| point(check)).collect(),
            gain,
            best: shape.as_ref().map(|shape| point(complete[shape.best])),
            peak_gain: shape.as_ref().and_then(|shape| shape.peak_gain),
            decline: shape.as_ref().and_then(|shape| shape.decline),
            flat_after: shape.as_ref().and_then(|shape| shape.flat_after),
            recommended_step: None,
            checkpoint: None,
            savings: None,
            phase: None,
            questions,
            has_single_answers: questions > 0 && checks.list.iter().all(|check| check.answers == check.questions()),
            has_uneven_checks: complete.iter().any(|check| check.questions() != questions),
            partial_steps: checks.list.iter().map(|check| check.step).filter(|step| !is_judged(step)).collect(),
        };
        if let Some(shape) = shape
            && outcome != Outcome::Undecided
        {
            verdict.recommend(&shape.good_steps, context);
        }
        if run.details.is_live() {
            verdict.phase = Some(verdict.phase(context));
        }
        verdict
    }

    /// Whether any check is shown to be better than the baseline.
    pub fn has_improved(&self) -> bool {
        self.outcome == Outcome::Gain || self.peak_gain.is_some()
    }

    fn recommend(&mut self, good_steps: &[Step], context: Context) {
        self.recommended_step = good_steps.first().copied();
        if !self.has_improved() {
            return;
        }
        let saved = &context.run.checkpoints;
        let is_saved = |step: &Step| saved.binary_search_by_key(step, |checkpoint| checkpoint.step).is_ok();
        let Some(step) = good_steps.iter().copied().find(is_saved).or(self.recommended_step) else { return };
        self.recommended_step = Some(step);
        self.checkpoint = ChosenCheckpoint::choose(saved, step, &self.curve);
        // A run that may still be improving has nothing to save.
        if self.flat_after.is_some() || self.decline.is_some() {
            let stop = self.checkpoint.as_ref().map_or(step, |checkpoint| checkpoint.step);
            self.savings = Savings::of(context, stop);
        }
    }

    fn phase(&self, context: Context) -> Phase {
        if context.is_warming_up() {
            return Phase::WarmingUp;
        }
        if self.decline.is_some() {
            return Phase::Declining;
        }
        match self.outcome {
            Outcome::Worse => Phase::Declining,
            Outcome::Gain if self.flat_after.is_some() => Phase::Plateau,
            Outcome::Gain => Phase::Learning,
            Outcome::NoGain | Outcome::Undecided => Phase::Waiting,
        }
    }
}

fn point(check: &Check) -> Point {
    Point { step: check.step, value: check.level }
}

/// All but a live run's last check while its answers are still coming. The first to finish are the short
/// ones, so pairing alone would not make it fair.
fn without_arriving_check<'a>(checks: &'a [Check], run: &Run) -> &'a [Check] {
    if let [.., before, last] = checks
        && run.details.is_live()
        && 100 * last.answers < MIN_ARRIVED_PERCENT * before.answers
    {
        return &checks[..checks.len() - 1];
    }
    checks
}

/// A partial check at either end counts only through the questions that it shares with the other end.
fn gain(checks: &Checks, all: &[Check], complete: &[&Check]) -> Option<Change> {
    let [first, .., last] = all else { return None };
    if let Some(change) = checks.change(first, last)
        && change.pairs > 0
    {
        return Some(change);
    }
    let [first, .., last] = complete else { return None };
    checks.change(first, last)
}
