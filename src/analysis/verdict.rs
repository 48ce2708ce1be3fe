//! Whether validation gained, where it flattened or fell, and which check to keep.

use serde::{Deserialize, Serialize};

use super::checks::{Basis, Change, Check, Checks};
use super::curves::Scale;
use super::estimate::Estimate;
use super::keep::{Kept, Savings};
use crate::run::{Point, Run, Step};

/// Under this many steps, a live run's training curves are expected to be noisy.
pub const WARM_UP_STEPS: Step = 50;
/// A check this close to the best, as a share of the scale, is as good.
const NEGLIGIBLE: f64 = 0.02;
const LEAST_FALL: f64 = 0.03;
/// A plateau covers at least this share of the checked steps.
const LEAST_PLATEAU: f64 = 0.2;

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
    pub kept: Option<Kept>,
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
        let arrived = arrived(&checks.list, run);
        let full: Vec<&Check> = arrived.iter().filter(|check| !check.is_partial).collect();
        let gain = gain(checks, arrived, &full);
        let outcome = Outcome::of(gain.map(|gain| gain.estimate));
        let shape = Shape::of(checks, &full, outcome, scale);
        let questions = checks.list.iter().map(Check::questions).max().unwrap_or(0);
        let is_judged = |step: &Step| full.binary_search_by_key(step, |check| check.step).is_ok();
        let mut verdict = Self {
            basis: checks.basis,
            outcome,
            curve: full.iter().map(|check| point(check)).collect(),
            gain,
            best: shape.as_ref().map(|shape| point(full[shape.best])),
            peak_gain: shape.as_ref().and_then(|shape| shape.peak_gain),
            decline: shape.as_ref().and_then(|shape| shape.decline),
            flat_after: shape.as_ref().and_then(|shape| shape.flat_after),
            recommended_step: None,
            kept: None,
            savings: None,
            phase: None,
            questions,
            has_single_answers: questions > 0 && checks.list.iter().all(|check| check.answers == check.questions()),
            has_uneven_checks: full.iter().any(|check| check.questions() != questions),
            partial_steps: checks.list.iter().map(|check| check.step).filter(|step| !is_judged(step)).collect(),
        };
        if let Some(shape) = shape.filter(|_| outcome != Outcome::Undecided) {
            verdict.recommend(&shape.good_steps, context);
        }
        verdict.phase = run.details.is_live().then(|| verdict.phase(context));
        verdict
    }

    /// Whether any check is shown to be better than the baseline.
    pub fn has_improved(&self) -> bool {
        self.outcome == Outcome::Gain || self.peak_gain.is_some()
    }

    fn recommend(&mut self, good_steps: &[Step], context: Context) {
        let saved = &context.run.checkpoints;
        let is_saved = |step: &&Step| saved.binary_search_by_key(*step, |checkpoint| checkpoint.step).is_ok();
        let saved_step = good_steps.iter().find(is_saved).filter(|_| self.has_improved());
        self.recommended_step = saved_step.or(good_steps.first()).copied();
        if let Some(step) = self.recommended_step.filter(|_| self.has_improved()) {
            self.kept = Kept::choose(saved, step, &self.curve);
            // A run that may still be improving has nothing to save.
            if self.flat_after.is_some() || self.decline.is_some() {
                self.savings = Savings::of(context, self.kept.as_ref().map_or(step, |kept| kept.step));
            }
        }
    }

    fn phase(&self, context: Context) -> Phase {
        match self.outcome {
            _ if context.is_warming_up() => Phase::WarmingUp,
            _ if self.decline.is_some() => Phase::Declining,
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
fn arrived<'a>(checks: &'a [Check], run: &Run) -> &'a [Check] {
    match checks {
        [.., before, last] if run.details.is_live() && 10 * last.answers < 9 * before.answers => {
            &checks[..checks.len() - 1]
        }
        _ => checks,
    }
}

/// A partial check at either end counts only through the questions that it shares with the other end.
fn gain(checks: &Checks, all: &[Check], full: &[&Check]) -> Option<Change> {
    let [first, .., last] = all else { return None };
    let paired = checks.change(first, last).filter(|change| change.pairs > 0);
    paired.or_else(|| if let [first, .., last] = full { checks.change(first, last) } else { None })
}

struct Shape {
    best: usize,
    peak_gain: Option<Change>,
    decline: Option<Change>,
    flat_after: Option<Step>,
    /// The checks that are as good as the best, in order.
    good_steps: Vec<Step>,
}

impl Shape {
    fn of(checks: &Checks, full: &[&Check], outcome: Outcome, scale: Scale) -> Option<Self> {
        let (first, last) = (*full.first()?, *full.last()?);
        let is_higher = |at: usize, than: usize| scale.share(full[at].level - full[than].level) > 0.0;
        let best = (0..full.len()).fold(0, |best, at| if is_higher(at, best) { at } else { best });
        let peak = full[best];

        // The best of many checks stands out by luck, and the more so the more there are.
        let needed_sigmas = (2.0 * (full.len() as f64).ln()).sqrt() + 0.8;
        let clear_change = |from: &Check, to: &Check| {
            let change = checks.change(from, to).filter(|_| from.step != to.step)?;
            let is_large = scale.share(change.estimate.value.abs()) >= LEAST_FALL;
            (is_large && change.estimate.sigmas().abs() >= needed_sigmas).then_some(change)
        };
        let peak_gain = clear_change(first, peak).filter(|change| change.estimate.value > 0.0);
        let decline = clear_change(peak, last).filter(|change| change.estimate.value < 0.0);

        let negligible = NEGLIGIBLE.min(scale.share(0.1 * (peak.level - first.level)));
        let within_noise = negligible.max(scale.share(2.0 * checks.noise(full)));
        let good = |shortfall| as_good(full, peak.level, shortfall, negligible, scale);
        let level = good(within_noise);
        let may_be_flat = outcome == Outcome::Gain && decline.is_none();
        let knee = level.first().copied().filter(|&knee| may_be_flat && is_flat_from(checks, full, knee));
        let good = match knee {
            Some(_) => level,
            None if outcome == Outcome::Gain || peak_gain.is_some() => good(negligible),
            None => vec![0],
        };
        let good_steps = good.into_iter().map(|at| full[at].step).collect();
        Some(Self { best, peak_gain, decline, flat_after: knee.map(|knee| full[knee].step), good_steps })
    }
}

/// The checks within `shortfall` of the best that the later ones, on average, do not beat by more than `negligible`.
fn as_good(checks: &[&Check], best: f64, shortfall: f64, negligible: f64, scale: Scale) -> Vec<usize> {
    let (mut good, mut later_sum) = (Vec::new(), 0.0);
    for (later, (at, check)) in checks.iter().enumerate().rev().enumerate() {
        let is_overtaken = later > 0 && scale.share(later_sum / later as f64 - check.level) > negligible;
        if scale.share(best - check.level) <= shortfall && !is_overtaken {
            good.push(at);
        }
        later_sum += check.level;
    }
    good.reverse();
    good
}

/// A plateau must be shown, not merely possible: the pace after the knee is surely under half the pace before.
fn is_flat_from(checks: &Checks, full: &[&Check], knee: usize) -> bool {
    const ONE_SIDED_95: f64 = 1.645;
    let (first, turn, last) = (full[0], full[knee], full[full.len() - 1]);
    let (before, after) = (f64::from(turn.step - first.step), f64::from(last.step - turn.step));
    if knee == 0 || after / (before + after) < LEAST_PLATEAU {
        return false;
    }
    let at_earlier_pace = (turn.level - first.level) / before * after;
    let rise = checks.rise(&full[knee..]);
    rise.is_some_and(|rise| rise.value + ONE_SIDED_95 * rise.standard_error < at_earlier_pace / 2.0)
}
