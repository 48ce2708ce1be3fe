//! A rollout's advantage: how much more it earned than the other attempts of its group. An update learns from this,
//! and not from the reward itself.

use serde::{Deserialize, Serialize};

use super::{NameId, Order, Rollout, Run, Split, ValueKind};
use crate::base::numbers::{difference, mean};

/// The metric that holds the trainer's own.
pub const METRIC: &str = "advantage";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Advantage {
    Logged(f64),
    /// The reward less the mean of its group's scored rollouts, of which there are two or more.
    Computed {
        value: f64,
        group_mean: f64,
    },
}

impl Advantage {
    pub fn value(self) -> f64 {
        let (Self::Logged(value) | Self::Computed { value, .. }) = self;
        value
    }
}

/// What the advantages of one group's rollouts follow from.
pub struct Group<'a> {
    run: &'a Run,
    logged: Option<NameId>,
    mean_reward: Option<f64>,
}

impl<'a> Group<'a> {
    /// `members` are the rollouts of the group that count.
    pub fn of(run: &'a Run, members: impl Iterator<Item = &'a Rollout> + Clone) -> Self {
        let rewards = members.filter_map(|rollout| rollout.reward);
        Self {
            run,
            logged: [METRIC, "advantages"].iter().find_map(|name| run.values.find(ValueKind::Metric, name)),
            mean_reward: rewards.clone().nth(1).and_then(|_| mean(rewards)),
        }
    }

    pub fn advantage(&self, rollout: &Rollout) -> Option<Advantage> {
        if let Some(value) = self.logged.and_then(|id| self.run.values.get(rollout, id)) {
            return Some(Advantage::Logged(value));
        }
        let group_mean = self.mean_reward.filter(|_| !rollout.superseded)?;
        Some(Advantage::Computed { value: difference(group_mean, rollout.reward?), group_mean })
    }
}

/// Of every rollout, by position, with NaN where it has none.
pub fn column(run: &Run) -> Vec<f64> {
    let mut column = vec![f64::NAN; run.rollouts.len()];
    for split in Split::BOTH {
        for members in Order::new(run, split).all(run).groups() {
            let group = Group::of(run, members.rollouts());
            for (&position, rollout) in members.positions.iter().zip(members.rollouts()) {
                column[position as usize] = group.advantage(rollout).map_or(f64::NAN, Advantage::value);
            }
        }
    }
    column
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::run_of;

    #[test]
    fn it_is_the_logged_one_or_else_the_reward_less_the_groups_mean() {
        let run = run_of([
            json!({"step": 1, "prompt": "a", "reward": 1}),
            json!({"step": 1, "prompt": "a", "reward": 0.5}),
            json!({"step": 1, "prompt": "a", "reward": 0}),
            json!({"step": 1, "prompt": "a", "reward": null}),
            json!({"step": 1, "prompt": "a", "reward": 1, "group": "alone"}),
            json!({"step": 1, "prompt": "b", "reward": 1, "advantage": 0.7}),
            json!({"step": 1, "prompt": "b", "reward": 0, "metrics": {"advantage": -0.7}}),
        ]);
        let values: Vec<_> = column(&run).into_iter().map(|value| (!value.is_nan()).then_some(value)).collect();
        assert_eq!(values, [Some(0.5), Some(0.0), Some(-0.5), None, None, Some(0.7), Some(-0.7)]);
    }
}
