//! A solve rate that is near 100% only because wrong answers earn some reward.

use serde::{Deserialize, Serialize};

use super::components::ComponentTrend;
use super::curves::{Scale, StepStats};
use crate::base::numbers::mean;
use crate::run::Order;
use crate::run::{Run, Split};

const SATURATED: f64 = 0.95;
/// A solve rate in this range has room to move either way.
const TELLING: std::ops::RangeInclusive<f64> = 0.02..=0.93;
const MIN_GROUPS: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Saturation {
    pub split: Split,
    pub solve_rate: f64,
    /// What to read instead, and the solve rate it has over the run.
    pub instead: Option<(Instead, f64)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Instead {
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
    let solve_rate = mean(curve.iter().filter_map(|stats| stats.solve_rate)).filter(|&rate| rate >= SATURATED)?;
    let rewards = || order.all(run).rollouts().filter_map(|rollout| rollout.reward);
    // Pass-or-fail rewards with a high solve rate are simply being solved.
    let is_partial = |reward: f64| reward > 0.0 && scale.room_above(reward) >= 0.4;
    mean(rewards().map(|reward| f64::from(is_partial(reward)))).filter(|&share| share >= 0.1)?;
    let groups = order.all(run).groups();
    let bests: Vec<f64> =
        groups.filter_map(|group| group.rollouts().filter_map(|rollout| rollout.reward).reduce(f64::max)).collect();
    if bests.len() < MIN_GROUPS {
        return None;
    }

    let telling = components.iter().filter_map(|component| {
        Some((component, component.highest?, component.solve_rate.filter(|rate| TELLING.contains(rate))?))
    });
    let weightiest = telling.max_by(|a, b| a.1.total_cmp(&b.1));
    let component = weightiest.map(|(component, _, rate)| (Instead::Component(component.name.clone()), rate));
    let threshold = |share: f64| {
        let rate = mean(bests.iter().map(|&best| f64::from(best > share * scale.top)))?;
        TELLING.contains(&rate).then_some((Instead::Threshold(share * scale.top), rate))
    };
    let instead = component.or_else(|| [0.5, 0.75, 0.9].into_iter().find_map(threshold));
    Some(Saturation { split: order.split, solve_rate, instead })
}
