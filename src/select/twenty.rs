//! Twenty rollouts worth reading: a seeded sample, spread over prompts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::numbers::difference;
use crate::base::numbers::mean;
use crate::run::Order;
use crate::run::Run;
use crate::store::sampling::SEED;

const WANTED: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pick {
    Latest,
    TopScoring,
    /// From the prompts whose mean fell furthest between their first step and their last.
    MostRegressed,
}

/// Positions in [`Run::rollouts`]. Each `round` draws another sample. Without any regression there are none.
pub fn pick(run: &Run, order: &Order, pick: Pick, round: u32) -> Vec<u32> {
    let mut pool = match pick {
        Pick::Latest => latest(run, order),
        Pick::TopScoring => top_scoring(run, order),
        Pick::MostRegressed => most_regressed(run, order),
    };
    let mut random = fastrand::Rng::with_seed(SEED + u64::from(round));
    // By hand, since `shuffle` draws differently on 32-bit targets.
    for at in 1..pool.len() {
        pool.swap(at, random.u32(..=at as u32) as usize);
    }
    // Every prompt gives one before any gives a second.
    let mut given = vec![0_u32; run.prompts.len()];
    let turn = |(rank, at): (f64, u32)| {
        let given = &mut given[run.rollouts[at as usize].prompt as usize];
        *given += 1;
        (*given, rank, at)
    };
    let mut turns: Vec<(u32, f64, u32)> = pool.into_iter().map(turn).collect();
    turns.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    turns.into_iter().take(WANTED).map(|(_, _, at)| at).collect()
}

/// The last step, and earlier ones only while that gives too few.
fn latest(run: &Run, order: &Order) -> Vec<(f64, u32)> {
    let step = |at: &u32| run.rollouts[*at as usize].step;
    let from_step = order.positions.get(order.positions.len().saturating_sub(WANTED)).map_or(0, step);
    let start = order.positions.partition_point(|at| step(at) < from_step);
    order.positions[start..].iter().map(|at| (-f64::from(step(at)), *at)).collect()
}

/// The top tenth of the last quarter, ties included: what the policy has learnt to be paid for.
fn top_scoring(run: &Run, order: &Order) -> Vec<(f64, u32)> {
    let scored = order.positions.iter().filter_map(|&at| Some((run.rollouts[at as usize].reward?, at)));
    let mut late: Vec<(f64, u32)> = scored.collect();
    late.drain(..late.len().saturating_sub((late.len() / 4).max(10 * WANTED)));
    late.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let least = late.get((late.len() / 10).max(WANTED) - 1).map_or(f64::MIN, |(reward, _)| *reward);
    late.into_iter().take_while(|(reward, _)| *reward >= least).map(|(_, at)| (0.0, at)).collect()
}

/// Each fallen prompt's last answers that score below its first mean, ranked by the fall.
fn most_regressed(run: &Run, order: &Order) -> Vec<(f64, u32)> {
    let mut ends = BTreeMap::new();
    for cell in order.all(run).prompts() {
        if let Some(score) = mean(cell.rollouts().filter_map(|rollout| rollout.reward)) {
            ends.entry(cell.first().prompt).or_insert((score, (score, cell))).1 = (score, cell);
        }
    }
    let fallen = ends.into_values().filter(|&(first, (last, _))| difference(first, last) < 0.0);
    let answers = fallen.flat_map(|(first, (last, cell))| {
        let is_worse = move |at: &&u32| run.rollouts[**at as usize].reward.is_some_and(|reward| reward < first);
        cell.positions.iter().filter(is_worse).map(move |&at| (last - first, at))
    });
    answers.collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::json;

    use super::*;
    use crate::analysis::fixtures::grid_rows;
    use crate::run::Split;
    use crate::testing::run_of;

    #[test]
    fn a_sample_is_repeatable_and_spread_over_prompts() {
        let run = run_of((0..400).map(|at| json!({"step": at / 100, "prompt_id": at / 4 % 25, "reward": at % 4})));
        let order = Order::new(&run, Split::Train);
        let latest = pick(&run, &order, Pick::Latest, 0);
        assert!(latest.iter().all(|&at| at >= 300));
        assert_eq!(latest.iter().map(|at| at / 4).collect::<BTreeSet<_>>().len(), 20);
        assert_eq!(latest, pick(&run, &order, Pick::Latest, 0));
        assert_ne!(latest, pick(&run, &order, Pick::Latest, 1));
        assert_eq!(pick(&run, &order, Pick::TopScoring, 0).iter().filter(|&&at| at % 4 == 3).count(), 20);
    }

    #[test]
    fn the_furthest_fall_comes_first_and_a_gain_not_at_all() {
        let run = run_of(grid_rows(&[[0.9, 0.8], [0.2, 0.6], [1.0, 0.1]]));
        assert_eq!(pick(&run, &Order::new(&run, Split::Eval), Pick::MostRegressed, 0), [5, 3]);
    }
}
