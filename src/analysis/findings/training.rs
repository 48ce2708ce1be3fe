//! Findings that rest on the curves of training.

use super::{Evidence, Finding, Inputs};
use crate::analysis::curves::{self, StepStats};
use crate::analysis::trend::{CLEAR_Z_SCORE, END_PARTS, Trend, level, local_variances};
use crate::analysis::verdict::Context;
use crate::base::numbers::mean;
use crate::run::{Point, Split};

// Thresholds on rewards are shares of the scale.

/// A curve is called flat only when a change of this share of its range can be ruled out.
const RULED_OUT_CHANGE: f64 = 0.2;

pub fn always_zero(inputs: &Inputs) -> Option<Finding> {
    // Fewer zeros than either of these may be bad luck.
    const MIN_REWARDS: usize = 4;
    const MIN_STEPS: usize = 3;

    let split = inputs.main_split();
    let mut rewards = 0;
    for rollout in inputs.context.run.counted().filter(|rollout| rollout.split == split) {
        let Some(reward) = rollout.reward else { continue };
        if reward != 0.0 {
            return None;
        }
        rewards += 1;
    }
    let means = inputs.rewards(split);
    let has_enough = rewards >= MIN_REWARDS || means.len() >= MIN_STEPS;
    if !has_enough || means.iter().any(|point| point.value != 0.0) {
        return None;
    }
    let steps = [means.first()?.step, means.last()?.step];
    Some(Finding { steps, split, evidence: Evidence::AlwaysZero { rewards } })
}

pub fn instant_max(inputs: &Inputs) -> Option<Finding> {
    /// A mean reward this near the top has reached it.
    const AT_TOP: f64 = 0.05;
    /// Reaching the top within this many training steps is too soon to be learning, in a run of any length.
    const INSTANT_STEPS: usize = 5;
    /// So is reaching it within this many, if that is within [`EARLY_SHARE`] of the planned steps.
    const EARLY_STEPS: usize = 30;
    const EARLY_SHARE: f64 = 0.1;
    /// Where there is only validation: at the baseline or the check after it.
    const INSTANT_CHECKS: usize = 2;
    /// Fewer points at the top may be a few easy batches.
    const MIN_POINTS_AT_TOP: usize = 3;

    let Context { run, scale, .. } = inputs.context;
    let split = inputs.main_split();
    if inputs.context.is_resumed || !inputs.knows_top_reward() {
        return None;
    }
    let means = inputs.rewards(split);
    let points_before = means.iter().position(|point| scale.room_above(point.value) <= AT_TOP)?;
    let since = &means[points_before..];
    let last_step = means.last()?.step;
    let planned_steps = run.details.total_steps().unwrap_or(0).max(last_step);
    let is_early = points_before < EARLY_STEPS && f64::from(since[0].step) <= EARLY_SHARE * f64::from(planned_steps);
    let is_instant =
        if split == Split::Train { points_before < INSTANT_STEPS || is_early } else { points_before < INSTANT_CHECKS };
    let mean_since = level(since)?;
    let stays = since.len() >= points_before.max(MIN_POINTS_AT_TOP) && scale.room_above(mean_since) <= AT_TOP;
    let evidence = Evidence::InstantMax { mean_since };
    (is_instant && stays).then_some(Finding { steps: [since[0].step, last_step], split, evidence })
}

pub fn flat_from_start(inputs: &Inputs) -> Option<Finding> {
    /// The standard errors in about a 95% bound.
    const BOUND_ERRORS: f64 = 2.0;

    if inputs.context.is_resumed {
        return None;
    }
    let split = inputs.main_split();
    let scale = inputs.context.scale;
    let means = inputs.rewards(split);
    let solve_rates = solve_rates(inputs, split);
    let reward = inputs.trend(split, &means)?;
    let solve_rate = inputs.trend(split, &solve_rates);
    let is_flat = is_stationary(&means, reward, scale.unit())
        && scale.share(reward.rise.abs() + BOUND_ERRORS * reward.rise_error) < RULED_OUT_CHANGE
        && solve_rate.is_none_or(|trend| is_stationary(&solve_rates, trend, 1.0));
    let evidence = Evidence::FlatFromStart { reward, solve_rate };
    (is_flat && !inputs.verdict.has_improved()).then_some(Finding { steps: reward.steps, split, evidence })
}

pub fn easy_prompts_only(inputs: &Inputs) -> Option<Finding> {
    /// The reward per solved group carries the evidence, so it must rise clearly and by this much.
    const MIN_RISE_WHEN_SOLVED: f64 = 0.05;
    // The mean reward need only agree with it.
    const MIN_REWARD_RISE: f64 = 0.02;
    const MIN_REWARD_Z_SCORE: f64 = 1.0;
    /// Under [`CLEAR_Z_SCORE`], so that a solve rate which nearly rises is not called stuck.
    const MAX_SOLVE_RATE_Z_SCORE: f64 = 2.5;
    /// A higher solve rate has too little room to rise.
    const MAX_SOLVE_RATE: f64 = 0.85;

    let split = Split::Train;
    let scale = inputs.context.scale;
    let reward = inputs.trend(split, &inputs.rewards(split))?;
    let solve_rate = inputs.trend(split, &solve_rates(inputs, split))?;
    // Which prompts a step happens to draw moves reward and solve rate together. Their ratio is free of
    // that noise, and so shows a rise that the mean alone would leave in doubt.
    let ratio = |stats: &StepStats| Some(stats.mean_reward? / stats.solve_rate.filter(|&rate| rate > 0.0)?);
    let when_solved = inputs.trend(split, &curves::points(&inputs.curves.train, ratio))?;

    let reward_rises = when_solved.rises(MIN_RISE_WHEN_SOLVED * scale.unit())
        && reward.z_score >= MIN_REWARD_Z_SCORE
        && scale.share(reward.end - reward.start) >= MIN_REWARD_RISE;
    let solve_rate_is_stuck =
        solve_rate.z_score < MAX_SOLVE_RATE_Z_SCORE && solve_rate.rise + solve_rate.rise_error < RULED_OUT_CHANGE;
    // The mean reward is the product of the two, so its rise is the sum of these terms.
    let rise_is_mostly_on_solved = solve_rate.rise * when_solved.end < when_solved.rise * solve_rate.start;
    let has_room = solve_rate.start.max(solve_rate.end) < MAX_SOLVE_RATE;
    let is_shown = reward_rises && solve_rate_is_stuck && rise_is_mostly_on_solved && has_room;
    is_shown.then_some(Finding {
        steps: reward.steps,
        split,
        evidence: Evidence::EasyPromptsOnly { reward, solve_rate },
    })
}

pub fn length_growth(inputs: &Inputs) -> Option<Finding> {
    /// As a share of the length at the start. Healthy runs drift by less.
    const MIN_GROWTH: f64 = 0.25;
    /// Responses that grew and then shrank below this share of their peak have sorted themselves out.
    const MIN_SHARE_OF_PEAK: f64 = 0.85;

    let has_training_lengths = inputs.curves.train.iter().any(|stats| stats.response_length.is_some());
    let split = if has_training_lengths { Split::Train } else { Split::Eval };
    let lengths = curves::points(inputs.curves.get(split), |stats| stats.response_length);
    let length = inputs.trend(split, &lengths)?;
    let peak = lengths.chunks(lengths.len().div_ceil(END_PARTS)).filter_map(level).fold(0.0, f64::max);
    let grows = length.start > 0.0 && length.rises(MIN_GROWTH * length.start);
    let stays_long = length.end >= MIN_SHARE_OF_PEAK * peak;
    (grows && stays_long).then_some(Finding { steps: length.steps, split, evidence: Evidence::LengthGrowth { length } })
}

fn solve_rates(inputs: &Inputs, split: Split) -> Vec<Point> {
    curves::points(inputs.curves.get(split), |stats| stats.solve_rate)
}

/// No slope, and no part of the curve that stands apart, as it would after an early climb or in a hump.
fn is_stationary(points: &[Point], trend: Trend, unit: f64) -> bool {
    const PARTS: usize = 10;
    /// Strict, since every part is tested.
    const PART_STANDARD_ERRORS: f64 = 4.0;
    // A curve with next to no noise makes any wobble significant, so smaller ones than these are ignored.
    const NEGLIGIBLE_RISE: f64 = 0.01;
    const NEGLIGIBLE_DEVIATION: f64 = 0.02;

    if trend.z_score.abs() >= CLEAR_Z_SCORE && trend.rise.abs() > NEGLIGIBLE_RISE * unit {
        return false;
    }
    let overall = level(points).unwrap_or(0.0);
    let variance = mean(local_variances(points)).unwrap_or(0.0);
    let stands_apart = |part: &[Point]| {
        let standard_error = (variance / part.len() as f64).sqrt();
        let allowed = (PART_STANDARD_ERRORS * standard_error).max(NEGLIGIBLE_DEVIATION * unit);
        level(part).is_some_and(|level| (level - overall).abs() > allowed)
    };
    !points.chunks(points.len().div_ceil(PARTS)).any(stands_apart)
}
