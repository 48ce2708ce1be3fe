//! Findings that rest on the curves of training.

use super::{Evidence, Finding, Signs};
use crate::analysis::curves::{self, StepStats};
use crate::analysis::trend::{CLEAR_SIGMAS, Trend, level, local_variances};
use crate::base::numbers::mean;
use crate::run::{Point, Split};

/// A mean reward this near the top, as a share of the scale, has reached it.
const AT_TOP: f64 = 0.05;
/// A curve is called flat only when a change of this share of its range can be ruled out.
const RULED_OUT: f64 = 0.2;
const LEAST_LENGTH_RATIO: f64 = 1.25;

pub fn always_zero(signs: &Signs) -> Option<Finding> {
    let split = signs.main_split();
    let means = signs.rewards(split);
    let rollouts = signs.context.run.counted().filter(|rollout| rollout.split == split);
    let mut rewards = rollouts.filter_map(|rollout| rollout.reward);
    let rewards = rewards.try_fold(0, |count, reward| (reward == 0.0).then_some(count + 1))?;
    let is_shown = (rewards >= 4 || means.len() >= 3) && means.iter().all(|point| point.value == 0.0);
    let steps = [means.first()?.step, means.last()?.step];
    is_shown.then_some(Finding { steps, split, evidence: Evidence::AlwaysZero { rewards } })
}

pub fn instant_max(signs: &Signs) -> Option<Finding> {
    let (split, scale, run) = (signs.main_split(), signs.context.scale, signs.context.run);
    // A top that is only the highest logged mean is reached by any flat curve.
    if scale.is_inferred && !run.counted().any(|rollout| rollout.split == split && rollout.reward.is_some()) {
        return None;
    }
    let means = signs.rewards(split);
    let reached = means.iter().position(|point| scale.room_above(point.value) <= AT_TOP)?;
    let (since, last) = (&means[reached..], means.last()?.step);
    let planned = run.details.total_steps().unwrap_or(0).max(last);
    let is_in_first_tenth = f64::from(since[0].step) <= 0.1 * f64::from(planned);
    let at_once = if split == Split::Train { reached < 5 || (reached < 30 && is_in_first_tenth) } else { reached < 2 };
    let stays = since.len() >= reached.max(3);
    let mean_since = level(since).filter(|&mean| scale.room_above(mean) <= AT_TOP)?;
    let evidence = Evidence::InstantMax { mean_since };
    (at_once && stays).then_some(Finding { steps: [since[0].step, last], split, evidence })
}

pub fn flat_from_start(signs: &Signs) -> Option<Finding> {
    let (split, scale) = (signs.main_split(), signs.context.scale);
    let (means, solve_rates) = (signs.rewards(split), solve_rates(signs, split));
    let (reward, solve_rate) = (signs.trend(split, &means)?, signs.trend(split, &solve_rates));
    let is_flat = is_still(&means, reward, scale.unit())
        && scale.share(reward.rise.abs() + 2.0 * reward.rise_error) < RULED_OUT
        && solve_rate.is_none_or(|trend| is_still(&solve_rates, trend, 1.0));
    let evidence = Evidence::FlatFromStart { reward, solve_rate };
    (is_flat && !signs.verdict.has_improved()).then_some(Finding { steps: reward.steps, split, evidence })
}

pub fn easy_prompts_only(signs: &Signs) -> Option<Finding> {
    let (split, scale) = (Split::Train, signs.context.scale);
    let (reward, solve_rate) =
        (signs.trend(split, &signs.rewards(split))?, signs.trend(split, &solve_rates(signs, split))?);
    // Which prompts a step happens to draw moves reward and solve rate together. Their ratio is free of
    // that noise, and so shows a rise that the mean alone would leave in doubt.
    let per_solved = |stats: &StepStats| Some(stats.mean_reward? / stats.solve_rate.filter(|&rate| rate > 0.0)?);
    let on_solved = signs.trend(split, &curves::points(&signs.curves.train, per_solved))?;
    let rises =
        on_solved.rises(0.05 * scale.unit()) && reward.sigmas >= 1.0 && scale.share(reward.end - reward.start) >= 0.02;
    let is_stuck = solve_rate.sigmas < 2.5
        && solve_rate.rise + solve_rate.rise_error < RULED_OUT
        && solve_rate.rise * on_solved.end < on_solved.rise * solve_rate.start;
    let has_room = solve_rate.start.max(solve_rate.end) < 0.85;
    let evidence = Evidence::EasyPromptsOnly { reward, solve_rate };
    (rises && is_stuck && has_room).then_some(Finding { steps: reward.steps, split, evidence })
}

pub fn length_growth(signs: &Signs) -> Option<Finding> {
    let lengths_of = |split| (split, curves::points(signs.curves.get(split), |stats| stats.response_length));
    let (split, lengths) = Split::BOTH.into_iter().map(lengths_of).find(|(_, lengths)| !lengths.is_empty())?;
    let length = signs.trend(split, &lengths)?;
    let longest = lengths.chunks(lengths.len().div_ceil(5)).filter_map(level).fold(0.0, f64::max);
    // Responses that grew and then shrank again have sorted themselves out.
    let grows = length.start > 0.0 && length.rises((LEAST_LENGTH_RATIO - 1.0) * length.start);
    let evidence = Evidence::LengthGrowth { length };
    (grows && length.end >= 0.85 * longest).then_some(Finding { steps: length.steps, split, evidence })
}

fn solve_rates(signs: &Signs, split: Split) -> Vec<Point> {
    curves::points(signs.curves.get(split), |stats| stats.solve_rate)
}

/// No slope, and no tenth of the curve that stands apart, as it would after an early climb or in a hump.
fn is_still(points: &[Point], trend: Trend, unit: f64) -> bool {
    let negligible = 0.01 * unit;
    let (overall, variance) = (level(points).unwrap_or(0.0), mean(local_variances(points)).unwrap_or(0.0));
    let stands_apart = |part: &[Point]| {
        let allowed = (4.0 * (variance / part.len() as f64).sqrt()).max(2.0 * negligible);
        level(part).is_some_and(|level| (level - overall).abs() > allowed)
    };
    let slopes = trend.sigmas.abs() >= CLEAR_SIGMAS && trend.rise.abs() > negligible;
    !slopes && !points.chunks(points.len().div_ceil(10)).any(stands_apart)
}
