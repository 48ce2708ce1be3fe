//! Whether validation gained, where it flattened or fell, and which check to keep.

use serde::{Deserialize, Serialize};

use super::checkpoint::{ChosenCheckpoint, Savings, value_at};
use super::checks::{Basis, Change, Check, Checks, LeftOut};
use super::curves::Scale;
use super::estimate::Estimate;
use super::shape::{self, Fit, Shape};
use super::trend::CLEAR_Z_SCORE;
use crate::base::numbers::difference;
use crate::run::{Point, Run, Step};

/// Under this many steps, a live run's training curves are expected to be noisy.
pub const WARM_UP_STEPS: Step = 50;
/// As a share of the trend's interval. Between two that are about as wide, chance would choose.
const MAX_WIDTH_OF_ENDS: f64 = 0.7;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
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

/// Which interval an outcome rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Evidence"))]
pub enum RestsOn {
    Ends,
    Trend,
}

/// Where a live run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// The files begin partway through the run.
    pub is_resumed: bool,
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
    pub rests_on: RestsOn,
    /// The checks that were judged, each corrected for any questions it lacks.
    pub curve: Vec<Point>,
    pub left_out: Vec<LeftOut>,
    pub short_sets: Vec<String>,
    /// The last check against the baseline. Paired by question, its interval speaks for new questions too.
    pub gain: Option<Change>,
    /// The change that all the checks together show, on these questions.
    pub trend: Option<Estimate>,
    pub best: Option<Point>,
    /// The peak of the trend against its start, where it is clearly better.
    pub peak_gain: Option<Estimate>,
    /// The end of the trend against its peak, where it is clearly worse.
    pub decline: Option<Change>,
    pub flat_after: Option<Step>,
    /// The most that was gained after `flat_after`, with 95% confidence.
    pub max_given_up: Option<f64>,
    /// The best bet by the trend; a saved one, if any as good was saved.
    pub recommended_step: Option<Step>,
    /// The first and last of the checks that are as good.
    pub as_good: Option<[Step; 2]>,
    /// The listed checkpoint to keep.
    pub checkpoint: Option<ChosenCheckpoint>,
    /// Checkpoints are listed, and none of them is above the baseline.
    pub has_only_worse_saved: bool,
    pub savings: Option<Savings>,
    pub phase: Option<Phase>,
    /// The baseline is a check from partway through the run.
    pub is_resumed: bool,
    /// The most that any check holds; 0 for a logged curve.
    pub questions: usize,
    /// The most scored answers that any check holds.
    pub answers: usize,
    pub has_uneven_checks: bool,
}

impl Verdict {
    pub fn of(checks: &Checks, context: Context) -> Self {
        let Context { run, scale, .. } = context;
        let curve: Vec<Point> = checks.list.iter().map(Check::point).collect();
        let fit = Fit::of(checks, &curve, scale);
        let gain = gain(checks, fit.as_ref());
        let trend = fit.as_ref().filter(|_| curve.len() > 2).and_then(Fit::trend);
        let has_few_checks = fit.as_ref().is_some_and(Fit::has_few_checks);
        let questions = checks.list.iter().map(Check::questions).max().unwrap_or(0);
        let mut verdict = Self {
            basis: checks.basis,
            outcome: Outcome::Undecided,
            rests_on: rests_on(gain, trend, has_few_checks),
            curve: curve.clone(),
            left_out: checks.left_out.clone(),
            short_sets: checks.short_sets.clone(),
            gain,
            trend: fit.as_ref().zip(trend).map(|(fit, trend)| fit.allow_for_missed_bends(trend)),
            best: curve.get(shape::highest(curve.iter().map(|point| point.value), scale)).copied(),
            peak_gain: None,
            decline: None,
            flat_after: None,
            max_given_up: None,
            recommended_step: None,
            as_good: None,
            checkpoint: None,
            has_only_worse_saved: false,
            savings: None,
            phase: None,
            is_resumed: context.is_resumed && curve.first().is_some_and(|first| first.step > 0),
            questions,
            answers: checks.list.iter().map(|check| check.answers).max().unwrap_or(0),
            has_uneven_checks: checks.list.iter().any(|check| check.questions() != questions),
        };
        verdict.outcome = Outcome::of(verdict.estimate());
        if let Some(fit) = fit
            && verdict.outcome != Outcome::Undecided
        {
            let shape = fit.shape(verdict.outcome == Outcome::Gain, run.details.is_live());
            verdict.peak_gain = shape.peak_gain;
            verdict.decline = shape.decline;
            verdict.flat_after = shape.plateau.map(|plateau| curve[plateau.start].step);
            verdict.max_given_up = shape.plateau.map(|plateau| plateau.max_given_up);
            verdict.recommend(&shape, &fit.fitted(), context);
        }
        if run.details.is_live() {
            verdict.phase = Some(verdict.phase(context));
        }
        verdict
    }

    /// The interval that the outcome rests on.
    pub fn estimate(&self) -> Option<Estimate> {
        match self.rests_on {
            RestsOn::Ends => self.gain.map(|gain| gain.estimate),
            RestsOn::Trend => self.trend,
        }
    }

    /// Whether any check is shown to be better than the baseline.
    pub fn has_improved(&self) -> bool {
        self.outcome == Outcome::Gain || self.peak_gain.is_some()
    }

    /// The listed checkpoint if there is one. `None` when the baseline is the best bet.
    pub fn step_to_keep(&self) -> Option<Step> {
        let baseline = self.curve.first()?.step;
        let recommended = self.recommended_step.filter(|&step| step != baseline && !self.has_only_worse_saved)?;
        Some(self.checkpoint.as_ref().map_or(recommended, |checkpoint| checkpoint.step))
    }

    /// The level of every check, those that were left out included.
    pub fn all_levels(&self) -> Vec<Point> {
        let left_out = self.left_out.iter().filter_map(|check| Some(Point { step: check.step, value: check.mean? }));
        let mut levels: Vec<Point> = self.curve.iter().copied().chain(left_out).collect();
        levels.sort_by_key(|point| point.step);
        levels
    }

    fn recommend(&mut self, shape: &Shape, fitted: &[Point], context: Context) {
        self.recommended_step = Some(shape.preferred_step);
        if self.step_to_keep().is_none() {
            return;
        }
        let saved = &context.run.checkpoints;
        let is_saved = |step: &Step| saved.binary_search_by_key(step, |checkpoint| checkpoint.step).is_ok();
        let saved_and_good = shape.good_steps.iter().copied().filter(is_saved);
        let step =
            saved_and_good.min_by_key(|step| step.abs_diff(shape.preferred_step)).unwrap_or(shape.preferred_step);
        self.recommended_step = Some(step);
        if let [first, .., last] = shape.good_steps[..] {
            self.as_good = Some([first, last]);
        }
        self.checkpoint = ChosenCheckpoint::choose(saved, step, fitted);
        let is_no_better = |chosen: &mut ChosenCheckpoint| {
            chosen.step != step && value_at(fitted, chosen.step) <= fitted.first().map(|baseline| baseline.value)
        };
        self.has_only_worse_saved = self.checkpoint.take_if(is_no_better).is_some();
        // A run that may still be improving has nothing to save.
        if self.has_improved() && (self.flat_after.is_some() || self.decline.is_some()) {
            self.savings = self.step_to_keep().and_then(|stop| Savings::of(context, stop));
        }
    }

    /// The last of some checks, in order, that the verdict takes; or else the last of all.
    pub fn last_complete(&self, checks: impl DoubleEndedIterator<Item = Step> + Clone) -> Option<Step> {
        let is_complete = |step: &Step| self.left_out.iter().all(|check| check.step != *step);
        checks.clone().rfind(is_complete).or_else(|| checks.last())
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

/// Where the answers cannot show the noise of the two ends, the scatter of the curve does.
fn gain(checks: &Checks, fit: Option<&Fit>) -> Option<Change> {
    let [first, .., last] = &checks.list[..] else { return None };
    checks.change(first, last).or_else(|| {
        let noise = fit?.noise;
        let error = (2.0 * noise.variance).sqrt();
        let estimate = Estimate::new(difference(first.level, last.level), error, noise.degrees_of_freedom)?;
        Some(Change { steps: [first.step, last.step], means: [first.level, last.level], estimate, pairs: 0 })
    })
}

/// The trend, unless the two ends know better: their interval is the narrower, or is clearly at odds with it.
fn rests_on(gain: Option<Change>, trend: Option<Estimate>, has_few_checks: bool) -> RestsOn {
    let Some(trend) = trend else { return RestsOn::Ends };
    let Some(Change { estimate: ends, .. }) = gain else { return RestsOn::Trend };
    let width = |estimate: Estimate| estimate.high - estimate.low;
    let is_narrower = has_few_checks && width(ends) > 0.0 && width(ends) < MAX_WIDTH_OF_ENDS * width(trend);
    let is_at_odds = ends.z_score().abs() >= CLEAR_Z_SCORE && Outcome::of(Some(ends)) != Outcome::of(Some(trend));
    if is_narrower || is_at_odds { RestsOn::Ends } else { RestsOn::Trend }
}
