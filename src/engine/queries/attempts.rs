//! The rollouts of one prompt, ranked, and the pairs of them that are worth comparing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::advantage::{Advantage, Group};
use crate::run::{Rollout, Split, Step};
use crate::select::Sort;

/// How many rollouts a prompt has at one step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepAttempts {
    pub step: Step,
    pub attempts: usize,
}

/// Each step at which the rollout's prompt has rollouts.
pub fn by_step(open: &OpenRun, rollout: &Rollout) -> Vec<StepAttempts> {
    let count = |positions: &[u32]| StepAttempts { step: open.rollout(positions[0]).step, attempts: positions.len() };
    open.steps_of_prompt(rollout.prompt, rollout.split).into_iter().map(count).collect()
}

/// The attempts that count, the highest reward first and the unscored last.
pub fn ranked(open: &OpenRun, attempts: &[u32]) -> Vec<u32> {
    let counted = attempts.iter().copied().filter(|&position| !open.rollout(position).superseded);
    open.selector.sort(Sort::Highest, counted)
}

/// The median answer of a prompt's first step, and of its last.
pub fn first_and_last(open: &OpenRun, prompt: u32, split: Split) -> Option<[RolloutKey; 2]> {
    let [first, .., last] = open.steps_of_prompt(prompt, split)[..] else { return None };
    let median = |attempts| {
        let ranked = ranked(open, attempts);
        Some(open.key_of(*ranked.get(ranked.len() / 2)?))
    };
    Some([median(first)?, median(last)?])
}

/// The positions of the rollouts of its group that count.
pub fn group_of(open: &OpenRun, rollout: &Rollout) -> Vec<u32> {
    let is_member =
        |position: &&u32| open.rollout(**position).group == rollout.group && !open.rollout(**position).superseded;
    open.attempts(rollout.prompt, rollout.split, rollout.step).iter().filter(is_member).copied().collect()
}

pub fn advantage(open: &OpenRun, rollout: &Rollout) -> Option<Advantage> {
    Group::of(&open.run, group_of(open, rollout).iter().map(|&position| open.rollout(position))).advantage(rollout)
}

/// The same for each of one prompt's attempts at one step.
pub fn advantages(open: &OpenRun, attempts: &[u32]) -> Vec<Option<Advantage>> {
    let rollouts = attempts.iter().map(|&position| open.rollout(position));
    let mut groups = BTreeMap::new();
    let of = |rollout: &Rollout| {
        let members = rollouts.clone().filter(|other| other.group == rollout.group && !other.superseded);
        groups.entry(rollout.group).or_insert_with(|| Group::of(&open.run, members)).advantage(rollout)
    };
    rollouts.clone().map(of).collect()
}

/// Within a rollout's group; `None` when all score alike.
pub fn worst_and_best(open: &OpenRun, rollout: &Rollout) -> Option<[RolloutKey; 2]> {
    let mut group = ranked(open, &group_of(open, rollout));
    group.retain(|&position| open.rollout(position).reward.is_some());
    let [best, .., worst] = group[..] else { return None };
    if open.rollout(best).reward == open.rollout(worst).reward {
        return None;
    }
    Some([open.key_of(worst), open.key_of(best)])
}
