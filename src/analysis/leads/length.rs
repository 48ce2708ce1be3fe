//! Reward that follows length among the attempts at one prompt.

use super::{Count, Evidence, Found, Scene, examples};
use crate::analysis::curves::LengthUnit;
use crate::base::numbers::mean;
use crate::run::Batch;
use crate::run::{NameId, Rollout, Step, ValueKind};
use crate::select::filter::{quote_score, round_bound};

const PERIODS: usize = 20;
const LEAST_GROWTH: f64 = 1.3;
const LEAST_SIGMAS: f64 = 4.0;
/// The share of groups that must favour the longer answer, where answers grew and where they did not.
const LEAST_SHARE_GROWING: f64 = 0.6;
const LEAST_SHARE_STEADY: f64 = 0.8;
const MAX_COMPONENTS: usize = 16;
const MAX_GROUPS: usize = 20_000;

/// The stretch of steps over which answers grew most.
struct Growth {
    /// Indexes into the split's steps: the foot of the climb, and just past its top.
    stretch: [usize; 2],
    lengths: [f64; 2],
    began_step: Step,
}

pub fn find(scene: &Scene) -> Vec<Found> {
    lead(scene).into_iter().collect()
}

fn lead(scene: &Scene) -> Option<Found> {
    let (run, order) = (scene.run, scene.analysis.order(scene.split));
    let unit = LengthUnit::of(run, order);
    let steps: Vec<Batch> = order.steps(run).collect();
    let growth = growth(&steps, unit);
    let stretch = growth.as_ref().map_or(&steps[..], |growth| &steps[growth.stretch[0]..growth.stretch[1]]);
    let groups: Vec<Batch> = stretch.iter().flat_map(|step| step.groups()).collect();
    let tally = |name: Option<NameId>| {
        let some = groups.iter().step_by(groups.len() / MAX_GROUPS + 1);
        let pair = |rollout: &Rollout| Some((unit.measure(rollout.length)?, run.score(rollout, name)?));
        (name, Count::of(some.filter_map(|group| favours_longer(group.rollouts().filter_map(pair)))))
    };
    // One component may pay for length while another charges for it. That matters once answers grow.
    let components = run.values.names(ValueKind::Component).take(if growth.is_some() { MAX_COMPONENTS } else { 0 });
    let least_share = if growth.is_some() { LEAST_SHARE_GROWING } else { LEAST_SHARE_STEADY };
    let sigmas = |groups: Count| (2.0 * groups.share() - 1.0) * (groups.total as f64).sqrt();
    let tallies = components.map(|(id, _)| Some(id)).chain([None]).map(tally);
    let clear = tallies.filter(|&(_, groups)| groups.share() >= least_share && sigmas(groups) >= LEAST_SIGMAS);
    let (name, groups) = clear.max_by(|a, b| sigmas(a.1).total_cmp(&sigmas(b.1)))?;

    let lengths =
        |steps: &[Batch]| mean(steps.iter().flat_map(|step| step.rollouts()).filter_map(|r| unit.measure(r.length)));
    let long = growth
        .as_ref()
        .map(|growth| growth.lengths[0].midpoint(growth.lengths[1]))
        .or_else(|| lengths(&steps))?
        .round();
    let is_long = |rollout: &Rollout| unit.measure(rollout.length).is_some_and(|length| length >= long);
    let paid = round_bound(mean(scores(scene, stretch, name))?);
    let is_like = |at: u32| {
        let rollout = &run.rollouts[at as usize];
        is_long(rollout) && run.score(rollout, name).is_some_and(|score| score >= paid)
    };
    let mut shown = scene.examples(scene.answers.iter().filter(|answer| is_like(answer.position)));
    if shown.is_empty() {
        let alike = order.positions.iter().filter(|&&at| is_like(at));
        shown = examples(run, alike.filter_map(|&at| Some((run.score(&run.rollouts[at as usize], name)?, at))));
    }
    Some(Found {
        began_step: growth.as_ref().map(|growth| growth.began_step),
        strength: if growth.is_some() { Count::of(stretch.last()?.rollouts().map(is_long)).share() } else { 0.1 },
        examples: shown,
        filter: format!("length >= {long} and {} >= {paid}", quote_score(run, name)),
        evidence: Evidence::Length {
            component: name.map(|id| run.values.name(id).into()),
            groups,
            steps: [stretch.first()?.first().step, stretch.last()?.first().step],
            growth: growth.map(|growth| growth.lengths),
            unit,
        },
    })
}

fn scores<'a>(scene: &'a Scene, steps: &'a [Batch], name: Option<NameId>) -> impl Iterator<Item = f64> + 'a {
    steps.iter().flat_map(|step| step.rollouts()).filter_map(move |rollout| scene.run.score(rollout, name))
}

/// The sign of the covariance of lengths and scores; `None` when there is none.
fn favours_longer(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Option<bool> {
    let (mean_length, (_, first_score)) = (mean(pairs.clone().map(|(length, _)| length))?, pairs.clone().next()?);
    // Measured from one of the scores, so that equal scores give exactly zero.
    let terms = pairs.map(|(length, score)| (length - mean_length) * (score - first_score));
    let (sum, size) = terms.fold((0.0, 0.0), |(sum, size): (f64, f64), term| (sum + term, size + term.abs()));
    (sum.abs() > 1e-9 * size).then_some(sum > 0.0)
}

fn growth(steps: &[Batch], unit: LengthUnit) -> Option<Growth> {
    let size = steps.len().div_ceil(PERIODS).max(1);
    let length =
        |period: &[Batch]| mean(period.iter().flat_map(|step| step.rollouts()).filter_map(|r| unit.measure(r.length)));
    let periods: Vec<(usize, f64)> =
        steps.chunks(size).enumerate().filter_map(|(at, period)| Some((at * size, length(period)?))).collect();
    // Growth that came and went is no habit, so the height is that of the end.
    let high = mean(periods.iter().rev().take(periods.len().div_ceil(5)).map(|(_, length)| *length))?;
    let (lowest, &(_, least)) = periods.iter().enumerate().min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
    let top = lowest + periods[lowest..].iter().position(|(_, length)| *length >= least + 0.9 * (high - least))?;
    let foot = periods[..top].iter().rposition(|(_, length)| *length <= least + 0.1 * (high - least))?;
    // The lowest of many noisy periods flatters any growth.
    let low = mean(periods[foot.saturating_sub(2)..=foot].iter().map(|(_, length)| *length))?;
    let began_step = steps[periods[foot + 1].0].first().step;
    let stretch = [periods[foot].0, (periods[top].0 + size).min(steps.len())];
    // After a sudden jump, the evidence is in the steps that follow it.
    let stretch = if top == foot + 1 { [stretch[0], steps.len()] } else { stretch };
    (high >= LEAST_GROWTH * low && low > 0.0).then_some(Growth { stretch, lengths: [low, high], began_step })
}
