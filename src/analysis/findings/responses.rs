//! Findings that rest on what the model's training responses have come to: their reward, their length, and their spread.

use super::{Alike, Evidence, Finding, Inputs};
use crate::analysis::collapse::Recovery;
use crate::analysis::curves;
use crate::analysis::estimate::Moments;
use crate::analysis::excursions::Levels;
use crate::analysis::trend::{END_PARTS, MIN_POINTS, between, level};
use crate::run::{Point, Signal, Split, Step};

/// A mean reward this near an end of the scale, as a share of it, is at that end.
const AT_END_OF_SCALE: f64 = 0.1;

pub fn training_collapse(inputs: &Inputs) -> Option<Finding> {
    let collapse = inputs.collapse?;
    let last = if collapse.recovery == Recovery::None {
        inputs.rewards(Split::Train).last()?.step
    } else {
        collapse.lowest_step
    };
    Some(Finding { steps: [collapse.onset, last], split: Split::Train, evidence: Evidence::TrainingCollapse(collapse) })
}

/// The last fifth of a curve, and no fewer than half of [`MIN_POINTS`]. `None` for a curve that is too short to judge.
fn recent(points: &[Point]) -> Option<&[Point]> {
    let count = points.len().div_ceil(END_PARTS).max(MIN_POINTS / 2);
    (points.len() >= MIN_POINTS).then(|| &points[points.len() - count..])
}

/// The first and last step of the closing stretch in which the curve is, on the whole, above `threshold`.
fn closing_stretch(points: &[Point], threshold: f64) -> Option<[Step; 2]> {
    let last = points.last()?.step;
    let mut sum = 0.0;
    let mut highest_sum = f64::MIN;
    let mut first = last;
    for point in points.iter().rev() {
        sum += point.value - threshold;
        if sum > highest_sum {
            highest_sum = sum;
            first = point.step;
        }
    }
    Some([first, last])
}

pub fn no_learning_signal(inputs: &Inputs) -> Option<Finding> {
    /// Nearly all. Healthy runs on an easy task reach four in five.
    const MIN_SHARE: f64 = 0.9;
    /// Entropy under this share of its start has fallen.
    const FALLEN_ENTROPY: f64 = 0.5;

    let uniform_groups = inputs.uniform_groups();
    let share = level(recent(&uniform_groups)?).filter(|&share| share >= MIN_SHARE)?;
    let steps = closing_stretch(&uniform_groups, MIN_SHARE)?;
    let scale = inputs.context.scale;
    let reward = level(between(&inputs.rewards(Split::Train), steps))?;
    let alike = if scale.share(reward - scale.bottom) <= AT_END_OF_SCALE {
        Alike::AllWrong
    } else if scale.room_above(reward) <= AT_END_OF_SCALE && inputs.knows_top_reward() {
        Alike::AllRight
    } else {
        Alike::Mixed
    };
    let entropy = inputs.signal(Signal::Entropy).and_then(|curve| Levels::of(&curve.points));
    let entropy = entropy.map(|levels| [levels.first(), levels.last().value]);
    let fallen_entropy = entropy.filter(|[first, last]| *last < FALLEN_ENTROPY * first);
    Some(Finding { steps, split: Split::Train, evidence: Evidence::NoLearningSignal { share, alike, fallen_entropy } })
}

pub fn length_collapse(inputs: &Inputs) -> Option<Finding> {
    /// Healthy runs that learn to finish in time lose up to two thirds of their length.
    const MAX_SHARE_LEFT: f64 = 0.15;
    /// Responses that still have a sentence may have learned to be brief.
    const SENTENCE_LENGTH: f64 = 10.0;

    let lengths = curves::points(&inputs.curves.train, |stats| stats.response_length);
    let fall = Levels::of(&lengths)?.fall_to_end();
    let steps = [fall.steps[0], lengths.last()?.step];
    let is_only_brief = fall.reached > SENTENCE_LENGTH && reward_rose_with_fall(inputs, &lengths, fall.before);
    let has_collapsed = fall.before > 0.0 && fall.reached <= MAX_SHARE_LEFT * fall.before && !is_only_brief;
    has_collapsed.then_some(Finding { steps, split: Split::Train, evidence: Evidence::LengthCollapse(fall) })
}

/// Whether the reward rose once the length had begun to fall from `highest`, by no less than it had before.
fn reward_rose_with_fall(inputs: &Inputs, lengths: &[Point], highest: f64) -> bool {
    const MIN_RISE: f64 = 0.1;
    /// The fall began where the length was last this share of its highest. Healthy lengths wander by nearly as much.
    const ONSET_SHARE: f64 = 2.0 / 3.0;
    /// A level of reward is its mean over this part of the run.
    const LEVEL_PARTS: usize = 10;

    let rewards = inputs.rewards(Split::Train);
    let window = rewards.len().div_ceil(LEVEL_PARTS);
    let level_before = |end: usize| level(&rewards[end.saturating_sub(window)..end]);
    let (Some(first), Some(last)) = (level_before(window), level_before(rewards.len())) else { return false };
    let onset = lengths.iter().rfind(|length| length.value >= ONSET_SHARE * highest).map_or(0, |length| length.step);
    let at_onset = level_before(rewards.partition_point(|reward| reward.step <= onset)).unwrap_or(first);
    last - at_onset >= (MIN_RISE * inputs.context.scale.unit()).max(at_onset - first)
}

/// Cut-off answers are common in healthy runs. They are a finding only where being cut off is what loses the reward.
pub fn truncation(inputs: &Inputs) -> Option<Finding> {
    /// Where rollouts show what a cut-off answer scores, this share of them is enough.
    const MIN_SHARE: f64 = 0.25;
    /// The least that a cut-off answer must lose, as a share of the scale.
    const MIN_LOSS: f64 = 0.25;
    /// Where only the rate is known, it must be this high, and have risen by [`MIN_SHARE`] as the reward fell.
    const MIN_LOGGED_SHARE: f64 = 0.5;
    /// Or be this high, with a reward that never left the bottom.
    const NEARLY_ALL: f64 = 0.9;
    /// A rise began where it had come this share of the way.
    const ONSET_SHARE: f64 = 0.15;

    let rates: Vec<Point> =
        inputs.diagnostics.iter().filter_map(|at| Some(Point { step: at.step, value: at.truncation_rate? })).collect();
    let recent = recent(&rates).unwrap_or(&rates);
    let share = level(recent).filter(|&share| share >= MIN_SHARE)?;
    let recent_steps = [recent.first()?.step, recent.last()?.step];
    let lowest_share = Levels::of(&rates).map_or(share, |levels| levels.lowest_before_peak());
    let has_risen = share - lowest_share >= MIN_SHARE;
    let steps = if has_risen {
        closing_stretch(&rates, lowest_share + ONSET_SHARE * (share - lowest_share))?
    } else {
        [rates[0].step, recent_steps[1]]
    };

    let scale = inputs.context.scale;
    let is_at_bottom = |reward: f64| scale.share(reward - scale.bottom) <= AT_END_OF_SCALE;
    let rewards = inputs.rewards(Split::Train);
    let by_ending = rewards_by_ending(inputs, recent_steps);
    let decides = if let Some([cut_off, whole]) = by_ending {
        // Early in a run, many are cut off, and learning to finish is the first thing that it does.
        rates.len() >= MIN_POINTS && is_at_bottom(cut_off) && scale.share(whole - cut_off) >= MIN_LOSS
    } else if share >= NEARLY_ALL && rewards.iter().all(|reward| is_at_bottom(reward.value)) {
        !rewards.is_empty()
    } else {
        let fell_with_it = inputs.collapse.is_some_and(|collapse| collapse.recovery == Recovery::None);
        share >= MIN_LOGGED_SHARE && has_risen && fell_with_it
    };
    decides.then_some(Finding { steps, split: Split::Train, evidence: Evidence::Truncation { share, by_ending } })
}

/// The mean reward of the training rollouts that were cut off, and of those that were not.
fn rewards_by_ending(inputs: &Inputs, [first, last]: [Step; 2]) -> Option<[f64; 2]> {
    const MIN_ROLLOUTS: usize = 10;

    let mut cut_off = Moments::default();
    let mut whole = Moments::default();
    for rollout in inputs.context.run.counted() {
        if rollout.split == Split::Train
            && (first..=last).contains(&rollout.step)
            && let (Some(is_cut_off), Some(reward)) = (rollout.truncated, rollout.reward)
        {
            if is_cut_off { &mut cut_off } else { &mut whole }.add(reward);
        }
    }
    (cut_off.count.min(whole.count) >= MIN_ROLLOUTS).then_some([cut_off.mean, whole.mean])
}
