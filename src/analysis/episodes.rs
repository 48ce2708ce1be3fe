//! An agent's episodes by one of their numbers, such as turns: over the steps, and in slices.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::estimate::Moments;
use crate::base::json;
use crate::base::numbers::mean;
use crate::run::episode::Episode;
use crate::run::{Order, Point, Run, TextRef};
use crate::store::sampling::{self, Budget};
use crate::store::{ReadError, Store};

/// Enough to see whether a run is an agent's.
const SURVEY_BUDGET: Budget = Budget { rollouts: 48, bytes: 1 << 20 };
/// Up to this count each value is a slice. Past it, each slice is twice as wide as the one before.
const MAX_EXACT: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// The least and the most.
    pub values: (u32, u32),
    pub rollouts: usize,
    pub mean_reward: Option<f64>,
    pub mean_advantage: Option<f64>,
}

pub async fn has_any(run: &Run, order: &Order, store: &Store) -> Result<bool, ReadError> {
    let sample = sampling::stratified_sample(run, &order.positions, SURVEY_BUDGET);
    let texts: Vec<TextRef> = sample.iter().map(|&position| run.rollouts[position as usize].text).collect();
    let mut has_any = false;
    let mut visit = |_, record: &[u8]| {
        has_any |= json::parse(record).ok().as_ref().and_then(Episode::of).is_some_and(|episode| episode.is_agentic());
    };
    sampling::read(store, &texts, &mut visit).await?;
    Ok(has_any)
}

/// Columns are by position, with NaN where a rollout has no value.
pub fn curve(run: &Run, order: &Order, column: &[f64]) -> Vec<Point> {
    let mut points = Vec::new();
    for batch in order.steps(run) {
        let values = batch.positions.iter().map(|&position| column[position as usize]).filter(|value| !value.is_nan());
        points.extend(mean(values).map(|value| Point { step: batch.first().step, value }));
    }
    points
}

pub fn slices(run: &Run, order: &Order, column: &[f64], advantages: &[f64]) -> Vec<Slice> {
    #[derive(Default)]
    struct Members {
        count: usize,
        rewards: Moments,
        advantages: Moments,
    }

    let mut by_range: BTreeMap<(u32, u32), Members> = BTreeMap::new();
    for position in order.positions.iter().map(|&at| at as usize).filter(|&at| !column[at].is_nan()) {
        let value = column[position] as u32;
        let range = if value <= MAX_EXACT {
            (value, value)
        } else {
            (value.next_power_of_two() / 2 + 1, value.next_power_of_two())
        };
        let members = by_range.entry(range).or_default();
        members.count += 1;
        if let Some(reward) = run.rollouts[position].reward {
            members.rewards.add(reward);
        }
        if !advantages[position].is_nan() {
            members.advantages.add(advantages[position]);
        }
    }
    let mean_of = |moments: Moments| (moments.count > 0).then_some(moments.mean);
    let slice = |(values, members): (_, Members)| Slice {
        values,
        rollouts: members.count,
        mean_reward: mean_of(members.rewards),
        mean_advantage: mean_of(members.advantages),
    };
    by_range.into_iter().map(slice).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::run::{Split, advantage};
    use crate::testing::run_of;

    #[test]
    fn long_episodes_share_a_slice() {
        let run = run_of([1.0, 0.5, 0.0, 0.5].map(|reward| json!({"step": 1, "prompt": "a", "reward": reward})));
        let (order, turns) = (Order::new(&run, Split::Train), [2.0, 5.0, 8.0, f64::NAN]);
        let expected = [
            Slice { values: (2, 2), rollouts: 1, mean_reward: Some(1.0), mean_advantage: Some(0.5) },
            Slice { values: (5, 8), rollouts: 2, mean_reward: Some(0.25), mean_advantage: Some(-0.25) },
        ];
        assert_eq!(slices(&run, &order, &turns, &advantage::column(&run)), expected);
        assert_eq!(curve(&run, &order, &turns), [Point { step: 1, value: 5.0 }]);
    }
}
