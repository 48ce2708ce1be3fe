//! Another reward on the same answers: how the curves, and the ranking within groups, would differ.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::curves::LengthUnit;
use super::leads::{Attempt, Proportion, favours_longer};
use crate::base::numbers::mean;
use crate::run::{Batch, Order, Point, Run};
use crate::select::filter::compare;

const MAX_EXAMPLES: usize = 5;
/// Pairs cost the square of a group's size, so only this many of its attempts are paired.
const MAX_PAIRED: usize = 64;

/// Each pair of values holds the recorded reward's, and then the other's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reranking {
    /// Of the groups with two attempts or more that have both scores: those in which no best attempt stays a best one.
    pub new_winner: Proportion,
    /// Of the pairs of attempts in one group that the recorded reward ranks: those that change places.
    pub reversed_pairs: Proportion,
    /// The groups whose attempts all score alike, and so teach nothing.
    pub uniform_groups: [usize; 2],
    /// Of the groups in which length and score both vary.
    pub favours_longer: [Proportion; 2],
    /// The positions of the winners that fall furthest behind, each of another prompt.
    pub examples: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Rescored {
    position: u32,
    scores: [f64; 2],
}

/// The rollouts that have both scores. `other` is by position, with NaN where there is none.
fn rescored(batch: Batch, other: &[f64]) -> Vec<Rescored> {
    let both =
        batch.positions.iter().zip(batch.rollouts()).filter(|(position, _)| !other[**position as usize].is_nan());
    both.filter_map(|(&position, rollout)| {
        Some(Rescored { position, scores: [rollout.reward?, other[position as usize]] })
    })
    .collect()
}

/// The mean of each score at each step, over the same rollouts.
pub fn curves(run: &Run, order: &Order, other: &[f64]) -> [Vec<Point>; 2] {
    let mut curves = [Vec::new(), Vec::new()];
    for batch in order.steps(run) {
        let attempts = rescored(batch, other);
        for (side, curve) in curves.iter_mut().enumerate() {
            let value = mean(attempts.iter().map(|attempt| attempt.scores[side]));
            curve.extend(value.map(|value| Point { step: batch.first().step, value }));
        }
    }
    curves
}

pub fn reranking(run: &Run, order: &Order, other: &[f64]) -> Reranking {
    let unit = LengthUnit::of(run, order);
    let mut found = Reranking::default();
    let mut fallen: Vec<(f64, u32)> = Vec::new();
    for attempts in order.all(run).groups().map(|group| rescored(group, other)).filter(|attempts| attempts.len() > 1) {
        let best = [0, 1].map(|side| attempts.iter().map(|attempt| attempt.scores[side]).fold(f64::MIN, f64::max));
        let is_best = |attempt: &Rescored, side: usize| compare(attempt.scores[side], best[side]).is_eq();
        let has_new_winner = !attempts.iter().any(|attempt| is_best(attempt, 0) && is_best(attempt, 1));
        found.new_winner.add(has_new_winner);
        if has_new_winner && let Some(winner) = attempts.iter().find(|attempt| is_best(attempt, 0)) {
            fallen.push((best[1] - winner.scores[1], winner.position));
        }
        for side in 0..2 {
            found.uniform_groups[side] += usize::from(attempts.iter().all(|attempt| is_best(attempt, side)));
            let with_length = |attempt: &Rescored| {
                let length = unit.measure(run.rollouts[attempt.position as usize].length)?;
                Some(Attempt { length, score: attempt.scores[side] })
            };
            if let Some(is_favoured) = favours_longer(attempts.iter().filter_map(with_length)) {
                found.favours_longer[side].add(is_favoured);
            }
        }
        count_reversals(&attempts[..attempts.len().min(MAX_PAIRED)], &mut found.reversed_pairs);
    }
    fallen.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let prompt_of = |position: u32| run.rollouts[position as usize].prompt;
    for (_, position) in fallen {
        if found.examples.len() < MAX_EXAMPLES && found.examples.iter().all(|&at| prompt_of(at) != prompt_of(position))
        {
            found.examples.push(position);
        }
    }
    found
}

fn count_reversals(attempts: &[Rescored], pairs: &mut Proportion) {
    for (at, first) in attempts.iter().enumerate() {
        for second in &attempts[at + 1..] {
            let [recorded, other] = [0, 1].map(|side| compare(first.scores[side], second.scores[side]));
            if recorded != Ordering::Equal {
                pairs.add(other == recorded.reverse());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::run::Split;
    use crate::testing::run_of;

    #[test]
    fn groups_are_ranked_by_both_scores() {
        let rows = [("a", 1.0, 30), ("a", 0.5, 20), ("a", 0.0, 10), ("b", 1.0, 10), ("b", 1.0, 20), ("b", 0.25, 5)];
        let run =
            run_of(rows.map(
                |(prompt, reward, tokens)| json!({"step": 1, "prompt": prompt, "reward": reward, "tokens": tokens}),
            ));
        let (order, other) = (Order::new(&run, Split::Train), [0.0, 1.0, 0.5, 1.0, 0.0, f64::NAN]);
        let share = |hits, total| Proportion { hits, total };
        let expected = Reranking {
            new_winner: share(1, 2),
            reversed_pairs: share(2, 3),
            uniform_groups: [1, 0],
            favours_longer: [share(1, 1), share(0, 2)],
            examples: vec![0],
        };
        assert_eq!(reranking(&run, &order, &other), expected);
        assert_eq!(curves(&run, &order, &other).map(|curve| curve[0].value), [0.7, 0.5]);
    }
}
