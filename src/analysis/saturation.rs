//! Detects a solve rate that is near 100% only because wrong answers earn some reward.

use serde::{Deserialize, Serialize};

use super::components::ComponentTrend;
use super::curves::{Scale, StepStats};
use crate::base::numbers::mean;
use crate::run::{Batch, Order, Run, Split};

/// From here on, a solve rate has no room left to show a gain.
const SATURATED: f64 = 0.95;
/// A solve rate in this range has room to move either way.
const INFORMATIVE: std::ops::RangeInclusive<f64> = 0.02..=0.93;
/// A reward above 0 and this far below the top, as a share of the scale, is partial credit for a weak answer.
const PARTIAL_CREDIT_ROOM: f64 = 0.4;
/// With less partial credit than this share of rewards, a high solve rate means that prompts are being solved.
const MIN_PARTIAL_CREDIT: f64 = 0.1;
/// Fewer groups may all be solved by chance.
const MIN_GROUPS: usize = 50;
/// The solve thresholds to try, as shares of the top, the mildest first.
const THRESHOLDS: [f64; 3] = [0.5, 0.75, 0.9];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Saturation {
    pub split: Split,
    pub solve_rate: f64,
    pub alternative: Option<Alternative>,
}

/// Another definition of "solved", and the solve rate that it gives over the run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alternative {
    pub criterion: SolveCriterion,
    pub solve_rate: f64,
}

/// What counts as solved: a component above 0, or the total reward above a threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum SolveCriterion {
    Component(String),
    Threshold(f64),
}

pub fn of(
    run: &Run,
    order: &Order,
    curve: &[StepStats],
    components: &[ComponentTrend],
    scale: Scale,
) -> Option<Saturation> {
    let solve_rate = mean(curve.iter().filter_map(|stats| stats.solve_rate))?;
    if solve_rate < SATURATED {
        return None;
    }
    let rewards = order.all(run).rollouts().filter_map(|rollout| rollout.reward);
    let is_partial_credit = |reward: f64| reward > 0.0 && scale.room_above(reward) >= PARTIAL_CREDIT_ROOM;
    if mean(rewards.map(is_partial_credit).map(f64::from))? < MIN_PARTIAL_CREDIT {
        return None;
    }
    let best_reward = |group: Batch| group.rollouts().filter_map(|rollout| rollout.reward).reduce(f64::max);
    let best_rewards: Vec<f64> = order.all(run).groups().filter_map(best_reward).collect();
    if best_rewards.len() < MIN_GROUPS {
        return None;
    }
    let alternative = informative_component(components).or_else(|| informative_threshold(&best_rewards, scale));
    Some(Saturation { split: order.split, solve_rate, alternative })
}

/// Of the components with an informative solve rate, the one that can add most to the reward.
fn informative_component(components: &[ComponentTrend]) -> Option<Alternative> {
    let mut best = None;
    let mut best_highest = f64::NEG_INFINITY;
    for component in components {
        if let (Some(highest), Some(solve_rate)) = (component.highest, component.solve_rate)
            && INFORMATIVE.contains(&solve_rate)
            && highest >= best_highest
        {
            best = Some(Alternative { criterion: SolveCriterion::Component(component.name.clone()), solve_rate });
            best_highest = highest;
        }
    }
    best
}

/// `best_rewards` holds the best reward of each group.
fn informative_threshold(best_rewards: &[f64], scale: Scale) -> Option<Alternative> {
    for share in THRESHOLDS {
        let threshold = share * scale.top;
        let solve_rate = mean(best_rewards.iter().map(|&best| f64::from(best > threshold)))?;
        if INFORMATIVE.contains(&solve_rate) {
            return Some(Alternative { criterion: SolveCriterion::Threshold(threshold), solve_rate });
        }
    }
    None
}
