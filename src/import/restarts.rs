//! Finds where a file that is otherwise in step order falls back and redoes steps.
//!
//! Steps also fall back in files sorted by question, joined from shards, or written by an
//! asynchronous trainer. Dropping those rollouts would bend every curve, so doubt keeps them.

use std::collections::{BTreeMap, BTreeSet};

use super::part::Part;
use crate::run::{Rollout, Split, Step};

/// A redone step must hold at least this share of a usual step's rollouts; less is a straggler.
const MIN_REDONE_SHARE: f64 = 0.75;
/// More falls than this have another cause, and each would cost a pass over the rollouts.
const MAX_RESTARTS: usize = 500;

/// The positions of the rollouts at each step of one stretch in step order.
type Stretch = BTreeMap<Step, Vec<usize>>;

pub fn mark(part: &mut Part) {
    if part.is_settled {
        return;
    }
    for split in Split::BOTH {
        let rollouts = &part.run.rollouts;
        let in_split = (0..rollouts.len()).filter(|&at| rollouts[at].split == split && !rollouts[at].superseded);
        let in_split: Vec<usize> = in_split.collect();
        let ordered = || in_split.chunk_by(|&a, &b| rollouts[a].step <= rollouts[b].step);
        let falls = ordered().count().saturating_sub(1);
        if falls == 0 {
            continue;
        }
        let steps: BTreeSet<Step> = in_split.iter().map(|&at| rollouts[at].step).collect();
        let is_sorted_by_prompt = ordered()
            .all(|stretch| stretch.iter().all(|&at| rollouts[at].prompt == rollouts[stretch[0]].prompt))
            && prompts(rollouts, in_split.iter()).len() > 1;
        if is_sorted_by_prompt {
            continue;
        }
        if falls > steps.len().div_ceil(4).min(MAX_RESTARTS) {
            doubt(part, split, "often");
            continue;
        }
        let stretches: Vec<Stretch> = ordered().map(|positions| by_step(rollouts, positions)).collect();
        mark_split(part, split, stretches);
    }
    part.run.restarts.sort_unstable();
}

fn mark_split(part: &mut Part, split: Split, stretches: Vec<Stretch>) {
    let mut counted = Stretch::new();
    for later in stretches {
        let Some((&first, positions)) = later.first_key_value() else { continue };
        let is_restart = is_redo(&part.run.rollouts, &counted, &later, split);
        if is_restart {
            if split == Split::Train {
                supersede_checks(&mut part.run.rollouts, positions[0], first);
            }
            // Checks that fall back along with training are the same restart.
            if split == Split::Train || !part.run.rollouts.iter().any(|r| r.superseded && r.split == Split::Train) {
                part.run.restarts.push(first);
            }
            part.notice(None, format!("The run fell back to step {first} and redid it. The later attempt counts."));
        } else if later.keys().any(|step| counted.contains_key(step)) {
            doubt(part, split, &format!("to {first}"));
        }
        for (step, positions) in later {
            let at_step = counted.entry(step).or_default();
            if is_restart {
                at_step.drain(..).for_each(|at| part.run.rollouts[at].superseded = true);
            }
            at_step.extend(positions);
        }
    }
}

fn is_redo(rollouts: &[Rollout], earlier: &Stretch, later: &Stretch, split: Split) -> bool {
    let redone: Vec<Step> = later.keys().copied().filter(|step| earlier.contains_key(step)).collect();
    let Some(first) = redone.first() else { return false };
    let mut sizes: Vec<usize> = earlier.values().map(Vec::len).collect();
    sizes.sort_unstable();
    let is_whole_step = later[first].len() as f64 >= MIN_REDONE_SHARE * sizes[sizes.len() / 2] as f64;
    let is_second_shard = earlier.keys().eq(later.keys());
    let prompts_in = |stretch: &Stretch| prompts(rollouts, redone.iter().flat_map(|step| &stretch[step]));
    let repeats_prompts = !prompts_in(earlier).is_disjoint(&prompts_in(later));
    // A resumed trainer may draw other prompts, but it goes back only a short way, and checks keep their questions.
    let is_short_way_back = split == Split::Train && redone.len() * 2 <= earlier.len();
    is_whole_step && !is_second_shard && (repeats_prompts || is_short_way_back)
}

/// A check that is taken on both sides of a restart need not fall back in its own split.
fn supersede_checks(rollouts: &mut [Rollout], restart_position: usize, first_redone: Step) {
    // A resumed trainer often checks its checkpoint once more, just before the first redone step.
    let just_before =
        rollouts[..restart_position].iter().rev().take_while(|r| r.split == Split::Eval && r.step < first_redone);
    let boundary = restart_position - just_before.count();
    let (before, after) = rollouts.split_at_mut(boundary);
    let redone: BTreeSet<(Step, u32)> =
        after.iter().filter(|r| r.split == Split::Eval).map(|r| (r.step, r.prompt)).collect();
    for rollout in before.iter_mut().filter(|rollout| rollout.split == Split::Eval) {
        rollout.superseded |= redone.contains(&(rollout.step, rollout.prompt));
    }
}

fn doubt(part: &mut Part, split: Split, how: &str) {
    let message = format!(
        "The {} steps fall back {how}, and it is not clear that they were redone. Every rollout counts.",
        split.key()
    );
    part.notice(None, message);
}

fn by_step(rollouts: &[Rollout], positions: &[usize]) -> Stretch {
    let steps = positions.chunk_by(|&a, &b| rollouts[a].step == rollouts[b].step);
    steps.map(|positions| (rollouts[positions[0]].step, positions.to_vec())).collect()
}

fn prompts<'a>(rollouts: &[Rollout], positions: impl Iterator<Item = &'a usize>) -> BTreeSet<u32> {
    positions.map(|&at| rollouts[at].prompt).collect()
}
