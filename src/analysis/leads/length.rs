//! Reward that follows length among the attempts at one prompt.

use std::ops::Range;

use super::{Evidence, Example, Lead, Proportion, SplitSample, best_examples};
use crate::analysis::curves::LengthUnit;
use crate::analysis::trend::END_PARTS;
use crate::base::numbers::mean;
use crate::run::{Batch, NameId, Rollout, Run, Step, ValueKind};
use crate::select::filter::{quote_score, round_bound};

/// Lengths are averaged over this many periods, since single steps are noisy.
const PERIODS: usize = 20;
/// The length at the end, over the length before the climb. Healthy runs drift by less.
const MIN_GROWTH: f64 = 1.3;
// A climb runs from the first of these shares of its height to the second.
const CLIMB_FOOT: f64 = 0.1;
const CLIMB_TOP: f64 = 0.9;
/// The lowest of many noisy periods flatters any growth, so this many give the length before the climb.
const PERIODS_AT_FOOT: usize = 3;
/// Strict, since the total and every component are tested.
const MIN_Z_SCORE: f64 = 4.0;
/// The share of groups that must favour the longer answer, where answers grew and where they did not.
const MIN_SHARE_GROWING: f64 = 0.6;
const MIN_SHARE_STEADY: f64 = 0.8;
/// A preference that the policy has not yet exploited ranks below most other leads.
const STRENGTH_WITHOUT_GROWTH: f64 = 0.1;
/// A covariance this small, relative to its terms, is float error.
const COVARIANCE_TOLERANCE: f64 = 1e-9;
// These bound the work.
const MAX_COMPONENTS: usize = 16;
const MAX_GROUPS: usize = 20_000;

/// The stretch of steps over which answers grew most.
struct Growth {
    /// Indexes into the split's steps.
    stretch: Range<usize>,
    length_before: f64,
    length_after: f64,
    began_step: Step,
}

/// How often one score favours the longer answers of a group.
struct Preference {
    /// `None` for the total reward.
    component: Option<NameId>,
    groups: Proportion,
}

impl Preference {
    /// A sign test against half of the groups.
    fn z_score(&self) -> f64 {
        (2.0 * self.groups.share() - 1.0) * (self.groups.total as f64).sqrt()
    }
}

pub fn find(sample: &SplitSample) -> Option<Lead> {
    let run = sample.run;
    let order = sample.analysis.order(sample.split);
    let unit = LengthUnit::of(run, order);
    let steps: Vec<Batch> = order.steps(run).collect();
    let growth = growth(&steps, unit);
    let stretch = match &growth {
        Some(growth) => &steps[growth.stretch.clone()],
        None => &steps[..],
    };
    let Preference { component, groups } = clearest_preference(run, stretch, unit, growth.is_some())?;

    // The lead's examples and filter take in the answers that are both long and well paid.
    let min_length = match &growth {
        Some(growth) => growth.length_before.midpoint(growth.length_after).round(),
        None => mean_length(&steps, unit)?.round(),
    };
    let scores = stretch.iter().flat_map(|step| step.rollouts()).filter_map(|rollout| run.score(rollout, component));
    let min_score = round_bound(mean(scores)?);
    let is_long = |rollout: &Rollout| unit.measure(rollout.length).is_some_and(|length| length >= min_length);
    let as_example = |position: u32| {
        let rollout = &run.rollouts[position as usize];
        let score = run.score(rollout, component)?;
        (is_long(rollout) && score >= min_score).then_some(Example { position, rank: score })
    };
    let mut examples = sample.examples(sample.answers.iter().filter(|answer| as_example(answer.position).is_some()));
    if examples.is_empty() {
        examples = best_examples(run, order.positions.iter().copied().filter_map(as_example).collect());
    }

    let last_step = stretch.last()?;
    let strength = if growth.is_some() {
        Proportion::of(last_step.rollouts().map(is_long)).share()
    } else {
        STRENGTH_WITHOUT_GROWTH
    };
    Some(Lead {
        evidence: Evidence::Length {
            component: component.map(|id| run.values.name(id).into()),
            groups,
            steps: [stretch.first()?.first().step, last_step.first().step],
            growth: growth.as_ref().map(|growth| [growth.length_before, growth.length_after]),
            unit,
        },
        split: sample.split,
        began_step: growth.map(|growth| growth.began_step),
        strength,
        examples,
        filter: sample.filter(&format!("length >= {min_length} and {} >= {min_score}", quote_score(run, component))),
    })
}

/// The score that most clearly favours length over `steps`, if any does. Among equals, it is the total reward.
fn clearest_preference(run: &Run, steps: &[Batch], unit: LengthUnit, has_grown: bool) -> Option<Preference> {
    let mut components = Vec::new();
    // One component may pay for length while another charges for it. That matters once answers grow.
    if has_grown {
        components.extend(run.values.names(ValueKind::Component).take(MAX_COMPONENTS).map(|(id, _)| Some(id)));
    }
    components.push(None);

    let min_share = if has_grown { MIN_SHARE_GROWING } else { MIN_SHARE_STEADY };
    let groups: Vec<Batch> = steps.iter().flat_map(|step| step.groups()).collect();
    let mut clear = Vec::new();
    for component in components {
        let attempt = |rollout: &Rollout| {
            Some(Attempt { length: unit.measure(rollout.length)?, score: run.score(rollout, component)? })
        };
        let sampled = groups.iter().step_by(groups.len() / MAX_GROUPS + 1);
        let signs = sampled.filter_map(|group| favours_longer(group.rollouts().filter_map(attempt)));
        let preference = Preference { component, groups: Proportion::of(signs) };
        if preference.groups.share() >= min_share && preference.z_score() >= MIN_Z_SCORE {
            clear.push(preference);
        }
    }
    clear.into_iter().max_by(|a, b| a.z_score().total_cmp(&b.z_score()))
}

pub struct Attempt {
    pub length: f64,
    pub score: f64,
}

/// The sign of the covariance of lengths and scores; `None` when there is none.
pub fn favours_longer(attempts: impl Iterator<Item = Attempt> + Clone) -> Option<bool> {
    let mean_length = mean(attempts.clone().map(|attempt| attempt.length))?;
    // Measured from one of the scores, so that equal scores give exactly zero.
    let first_score = attempts.clone().next()?.score;
    let mut sum = 0.0_f64;
    let mut sum_of_sizes = 0.0;
    for Attempt { length, score } in attempts {
        let term = (length - mean_length) * (score - first_score);
        sum += term;
        sum_of_sizes += term.abs();
    }
    (sum.abs() > COVARIANCE_TOLERANCE * sum_of_sizes).then_some(sum > 0.0)
}

fn mean_length(steps: &[Batch], unit: LengthUnit) -> Option<f64> {
    mean(steps.iter().flat_map(|step| step.rollouts()).filter_map(|rollout| unit.measure(rollout.length)))
}

fn growth(steps: &[Batch], unit: LengthUnit) -> Option<Growth> {
    struct Period {
        /// An index into `steps`.
        start: usize,
        length: f64,
    }

    let period_len = steps.len().div_ceil(PERIODS).max(1);
    let mut periods = Vec::new();
    for (at, period) in steps.chunks(period_len).enumerate() {
        if let Some(length) = mean_length(period, unit) {
            periods.push(Period { start: at * period_len, length });
        }
    }
    // Growth that came and went is no habit, so the height is that of the end.
    let last_periods = periods.iter().rev().take(periods.len().div_ceil(END_PARTS));
    let length_after = mean(last_periods.map(|period| period.length))?;
    let lowest = (0..periods.len()).min_by(|&a, &b| periods[a].length.total_cmp(&periods[b].length))?;
    let length_at = |share: f64| periods[lowest].length + share * (length_after - periods[lowest].length);
    let top = lowest + periods[lowest..].iter().position(|period| period.length >= length_at(CLIMB_TOP))?;
    let foot = periods[..top].iter().rposition(|period| period.length <= length_at(CLIMB_FOOT))?;
    let at_foot = &periods[(foot + 1).saturating_sub(PERIODS_AT_FOOT)..=foot];
    let length_before = mean(at_foot.iter().map(|period| period.length))?;
    if length_before <= 0.0 || length_after < MIN_GROWTH * length_before {
        return None;
    }
    // After a sudden jump, the evidence is in the steps that follow it.
    let end = if top == foot + 1 { steps.len() } else { (periods[top].start + period_len).min(steps.len()) };
    let began_step = steps[periods[foot + 1].start].first().step;
    Some(Growth { stretch: periods[foot].start..end, length_before, length_after, began_step })
}
