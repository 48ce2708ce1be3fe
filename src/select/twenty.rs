//! Twenty rollouts worth reading: a seeded sample, spread over prompts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::numbers::{difference, mean};
use crate::run::{Batch, Order, Run, Split};
use crate::store::sampling::SEED;

const WANTED: usize = 20;
/// Top-scoring rollouts are the best tenth of the last quarter: what the policy has learnt to be paid for.
const TOP_PARTS: usize = 10;
const LATE_PARTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pick {
    Latest,
    TopScoring,
    /// From the prompts whose mean fell furthest between their first step and their last.
    MostRegressed,
}

/// A rollout that may be drawn.
struct Candidate {
    position: u32,
    /// The lower is drawn first, and chance decides among equals.
    rank: f64,
}

/// Draws from `matches`, which are positions in [`Run::rollouts`] in file order. Each `round` draws another sample.
/// Without any regression there are none.
pub fn pick(run: &Run, matches: &[u32], pick: Pick, round: u32) -> Vec<u32> {
    let mut pool = match pick {
        Pick::Latest => latest(run, &Order::of_some(run, matches.into())),
        Pick::TopScoring => top_scoring(run, &Order::of_some(run, matches.into())),
        // Whether a prompt fell is judged on all its rollouts.
        Pick::MostRegressed => {
            let fallen = Split::BOTH.into_iter().flat_map(|split| most_regressed(run, &Order::new(run, split)));
            fallen.filter(|candidate| matches.binary_search(&candidate.position).is_ok()).collect()
        }
    };
    let mut random = fastrand::Rng::with_seed(SEED + u64::from(round));
    // By hand, since `shuffle` draws differently on 32-bit targets.
    for at in 1..pool.len() {
        pool.swap(at, random.u32(..=at as u32) as usize);
    }
    // Every prompt gives one before any gives a second: its first candidate has turn 1, its next turn 2.
    let mut turns_by_prompt = vec![0_u32; run.prompts.len()];
    let mut queue = Vec::with_capacity(pool.len());
    for candidate in pool {
        let turn = &mut turns_by_prompt[run.rollouts[candidate.position as usize].prompt as usize];
        *turn += 1;
        queue.push((*turn, candidate));
    }
    queue.sort_by(|(turn_a, a), (turn_b, b)| turn_a.cmp(turn_b).then(a.rank.total_cmp(&b.rank)));
    queue.into_iter().take(WANTED).map(|(_, candidate)| candidate.position).collect()
}

/// The last step, and earlier ones only while that gives too few.
fn latest(run: &Run, order: &Order) -> Vec<Candidate> {
    let step = |position: u32| run.rollouts[position as usize].step;
    let Some(&earliest_needed) = order.positions.get(order.positions.len().saturating_sub(WANTED)) else {
        return Vec::new();
    };
    let start = order.positions.partition_point(|&position| step(position) < step(earliest_needed));
    order.positions[start..].iter().map(|&position| Candidate { position, rank: -f64::from(step(position)) }).collect()
}

/// The best of the late rollouts, ties included. A short run gives a larger share, so that there are enough.
fn top_scoring(run: &Run, order: &Order) -> Vec<Candidate> {
    struct Scored {
        position: u32,
        reward: f64,
    }

    let mut scored = Vec::new();
    for &position in &order.positions {
        if let Some(reward) = run.rollouts[position as usize].reward {
            scored.push(Scored { position, reward });
        }
    }
    let late_count = (scored.len() / LATE_PARTS).max(TOP_PARTS * WANTED);
    let mut late = scored.split_off(scored.len().saturating_sub(late_count));
    late.sort_by(|a, b| b.reward.total_cmp(&a.reward).then(b.position.cmp(&a.position)));
    let top_count = (late.len() / TOP_PARTS).max(WANTED);
    let min_reward = late.get(top_count - 1).map_or(f64::MIN, |rollout| rollout.reward);
    let top = late.into_iter().take_while(|rollout| rollout.reward >= min_reward);
    top.map(|rollout| Candidate { position: rollout.position, rank: 0.0 }).collect()
}

/// Each fallen prompt's last answers that score below its first mean, ranked by the fall.
fn most_regressed(run: &Run, order: &Order) -> Vec<Candidate> {
    struct History<'a> {
        first_mean: f64,
        last_mean: f64,
        last_answers: Batch<'a>,
    }

    let mut histories: BTreeMap<u32, History> = BTreeMap::new();
    for answers in order.all(run).prompts() {
        let Some(mean) = mean(answers.rollouts().filter_map(|rollout| rollout.reward)) else { continue };
        let first_seen = History { first_mean: mean, last_mean: mean, last_answers: answers };
        let history = histories.entry(answers.first().prompt).or_insert(first_seen);
        history.last_mean = mean;
        history.last_answers = answers;
    }
    let mut candidates = Vec::new();
    for History { first_mean, last_mean, last_answers } in histories.into_values() {
        let change = difference(first_mean, last_mean);
        if change >= 0.0 {
            continue;
        }
        for &position in last_answers.positions {
            if run.rollouts[position as usize].reward.is_some_and(|reward| reward < first_mean) {
                candidates.push(Candidate { position, rank: change });
            }
        }
    }
    candidates
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::json;

    use super::*;
    use crate::analysis::fixtures::grid_rows;
    use crate::testing::run_of;

    #[test]
    fn a_sample_is_repeatable_and_spread_over_prompts() {
        let run = run_of((0..400).map(|at| json!({"step": at / 100, "prompt_id": at / 4 % 25, "reward": at % 4})));
        let order = Vec::from_iter(0..400);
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
        assert_eq!(pick(&run, &Vec::from_iter(0..6), Pick::MostRegressed, 0), [5, 3]);
    }

    #[test]
    fn a_sample_is_of_the_matches_alone() {
        let run = run_of((0..400).map(|at| json!({"step": at / 100, "prompt_id": at % 50, "reward": 1})));
        let early = pick(&run, &Vec::from_iter(0..200), Pick::Latest, 0);
        assert!(early.len() == 20 && early.iter().all(|at| (100..200).contains(at)));
    }
}
