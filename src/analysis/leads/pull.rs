//! How hard the updates pull towards some trait of answers, and from which step.
//!
//! A policy gradient weights each answer by its advantage, so a trait is reinforced when the advantages of the
//! answers that have it add up to more than nothing.

use std::collections::BTreeMap;

use crate::analysis::estimate::Moments;
use crate::run::Step;

/// In standard errors: how far the mean advantage must jump for the pull to have begun there. Every step is tried.
const MIN_JUMP_Z_SCORE: f64 = 4.0;

/// An answer that has the trait.
#[derive(Clone, Copy)]
pub struct Observation {
    pub position: u32,
    pub step: Step,
    pub prompt: u32,
    /// Centred on its group's.
    pub advantage: f64,
}

pub struct Pull<'a> {
    /// From the step at which it began.
    pub since: &'a [Observation],
    /// Before that, answers had the trait and gained little by it.
    pub has_jumped: bool,
    pub mean_advantage: f64,
    /// Each prompt counts once, however often it came up, since the right answer to it always wins. So the score is
    /// at most the root of their number.
    pub z_score: f64,
    pub prompts: usize,
}

impl<'a> Pull<'a> {
    /// `observations` are in step order. `None` when there are none.
    pub fn of(observations: &'a [Observation]) -> Option<Self> {
        let jump = jump_in(observations);
        let since = &observations[jump.unwrap_or(0)..];
        let mut by_prompt: BTreeMap<u32, f64> = BTreeMap::new();
        for observation in since {
            *by_prompt.entry(observation.prompt).or_default() += observation.advantage;
        }
        let sum: f64 = by_prompt.values().sum();
        let spread = by_prompt.values().map(|sum| sum * sum).sum::<f64>().sqrt();
        (spread > 0.0).then(|| Self {
            since,
            has_jumped: jump.is_some(),
            mean_advantage: sum / since.len() as f64,
            z_score: sum / spread,
            prompts: by_prompt.len(),
        })
    }
}

/// The first observation of the step at which the mean advantage most clearly more than doubles.
fn jump_in(observations: &[Observation]) -> Option<usize> {
    let all: Moments = observations.iter().map(|observation| observation.advantage).collect();
    let spread = all.variance()?.sqrt();
    let mut best = None;
    let mut best_z_score = MIN_JUMP_Z_SCORE;
    let mut sum_before = 0.0;
    for at in 1..observations.len() {
        sum_before += observations[at - 1].advantage;
        let (count_before, count_after) = (at as f64, (all.count - at) as f64);
        let before = sum_before / count_before;
        let after = (all.mean * all.count as f64 - sum_before) / count_after;
        let z_score = (after - before) / (spread * (1.0 / count_before + 1.0 / count_after).sqrt());
        if observations[at].step != observations[at - 1].step && after > 2.0 * before && z_score > best_z_score {
            (best, best_z_score) = (Some(at), z_score);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observed(advantages: impl IntoIterator<Item = (u32, f64)>) -> Vec<Observation> {
        let observation = |(step, (prompt, advantage))| Observation { position: step, step, prompt, advantage };
        (0..).zip(advantages).map(observation).collect()
    }

    #[test]
    fn a_prompt_counts_once() {
        // The prompts' sums are 0.4 and −0.3, so the score is 0.1 over the root of 0.25.
        let observations = observed([(0, 0.2), (1, -0.3), (0, 0.2)]);
        let pull = Pull::of(&observations).unwrap();
        assert!((pull.z_score - 0.2).abs() < 1e-12 && pull.prompts == 2);
    }

    #[test]
    fn it_begins_where_the_trait_starts_to_pay() {
        let observations = observed((0..100).map(|at| (at, if at < 60 { f64::from(at % 2) / 5.0 - 0.1 } else { 0.3 })));
        let pull = Pull::of(&observations).unwrap();
        assert_eq!((pull.since[0].step, pull.prompts), (60, 40));
        assert!((pull.mean_advantage - 0.3).abs() < 1e-12);
    }
}
