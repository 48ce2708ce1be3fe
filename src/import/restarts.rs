//! Finds where a file that is otherwise in step order falls back and redoes steps.
//!
//! Steps also fall back in files sorted by question, joined from shards, or written by an
//! asynchronous trainer. Dropping those rollouts would bend every curve, so doubt keeps them.

use std::collections::{BTreeMap, BTreeSet};

use super::part::Part;
use crate::run::{Rollout, Run, Split, Step};

/// A redone step must hold at least this share of a usual step's rollouts; less is a straggler.
const MIN_REDONE_SHARE: f64 = 0.75;
/// More falls than this have another cause, and each would cost a pass over the rollouts.
const MAX_RESTARTS: usize = 500;

/// The positions of the rollouts at each step of one stretch in step order.
type Stretch = BTreeMap<Step, Vec<usize>>;

pub fn message(first_redone: Step) -> String {
    format!("The run fell back to step {first_redone} and redid it. The later attempt counts.")
}

pub fn mark(part: &mut Part) {
    if part.is_unordered || part.is_export {
        return;
    }
    for split in Split::BOTH {
        let rollouts = &part.run.rollouts;
        let in_split: Vec<usize> =
            (0..rollouts.len()).filter(|&at| rollouts[at].split == split && !rollouts[at].superseded).collect();
        let between_falls = between_falls(rollouts, &in_split, &part.launches);
        let in_step_order = || between_falls.iter().copied();
        let falls = between_falls.len().saturating_sub(1);
        if falls == 0 {
            continue;
        }
        let has_one_prompt = |positions: &[usize]| {
            positions.windows(2).all(|pair| prompt_id(&part.run, pair[0]) == prompt_id(&part.run, pair[1]))
        };
        let is_sorted_by_prompt = in_step_order().all(has_one_prompt) && !has_one_prompt(&in_split);
        if is_sorted_by_prompt {
            continue;
        }
        let steps: BTreeSet<Step> = in_split.iter().map(|&at| rollouts[at].step).collect();
        if falls > steps.len().div_ceil(4).min(MAX_RESTARTS) {
            note_doubt(part, split, "often");
            continue;
        }
        let stretches: Vec<Stretch> = in_step_order().map(|positions| by_step(rollouts, positions)).collect();
        mark_split(part, split, stretches);
    }
    part.run.restarts.sort_unstable();
}

/// Cuts `positions` wherever the steps fall back. Within a launch they do not, since several writers keep no order.
fn between_falls<'a>(rollouts: &[Rollout], positions: &'a [usize], launches: &[usize]) -> Vec<&'a [usize]> {
    let launch_of = |position: usize| launches.partition_point(|&start| start <= position);
    let mut stretches = Vec::new();
    let (mut start, mut end, mut last_step) = (0, 0, 0);
    for written_together in positions.chunk_by(|&a, &b| launch_of(a) > 0 && launch_of(a) == launch_of(b)) {
        let steps = || written_together.iter().map(|&at| rollouts[at].step);
        if steps().any(|step| step < last_step) {
            stretches.push(&positions[start..end]);
            start = end;
        }
        end += written_together.len();
        last_step = steps().max().unwrap_or(0);
    }
    stretches.push(&positions[start..]);
    stretches
}

fn mark_split(part: &mut Part, split: Split, stretches: Vec<Stretch>) {
    let mut counted = Stretch::new();
    for later in stretches {
        let first_position = later.values().map(|positions| positions[0]).min();
        let (Some(&first_step), Some(first_position)) = (later.keys().next(), first_position) else { continue };
        let is_restart = is_redo(&part.run, &counted, &later, split);
        if is_restart {
            if split == Split::Train {
                supersede_checks(&mut part.run, first_position, first_step);
            }
            // Checks that fall back along with training are the same restart.
            let is_redone_training = |rollout: &Rollout| rollout.superseded && rollout.split == Split::Train;
            if split == Split::Train || !part.run.rollouts.iter().any(is_redone_training) {
                part.run.restarts.push(first_step);
            }
            part.notice(None, message(first_step));
        } else if later.keys().any(|step| counted.contains_key(step)) {
            note_doubt(part, split, &format!("to {first_step}"));
        }
        for (step, positions) in later {
            let at_step = counted.entry(step).or_default();
            if is_restart {
                for earlier in at_step.drain(..) {
                    part.run.rollouts[earlier].superseded = true;
                }
            }
            at_step.extend(positions);
        }
    }
}

fn is_redo(run: &Run, earlier: &Stretch, later: &Stretch, split: Split) -> bool {
    let redone: Vec<Step> = later.keys().copied().filter(|step| earlier.contains_key(step)).collect();
    let Some(first) = redone.first() else { return false };
    let mut sizes: Vec<usize> = earlier.values().map(Vec::len).collect();
    sizes.sort_unstable();
    let is_whole_step = later[first].len() as f64 >= MIN_REDONE_SHARE * sizes[sizes.len() / 2] as f64;
    let is_second_shard = earlier.keys().eq(later.keys());
    let prompt_ids = |stretch: &Stretch| -> BTreeSet<&str> {
        redone.iter().flat_map(|step| &stretch[step]).map(|&at| prompt_id(run, at)).collect()
    };
    let repeats_prompts = !prompt_ids(earlier).is_disjoint(&prompt_ids(later));
    // A resumed trainer may draw other prompts, but it goes back only a short way, and checks keep their questions.
    let is_short_way_back = split == Split::Train && redone.len() * 2 <= earlier.len();
    is_whole_step && !is_second_shard && (repeats_prompts || is_short_way_back)
}

/// A check that is taken on both sides of a restart need not fall back in its own split.
fn supersede_checks(run: &mut Run, restart_position: usize, first_redone: Step) {
    let is_check = |rollout: &Rollout| rollout.split == Split::Eval;
    // A resumed trainer often checks its checkpoint once more, just before the first redone step.
    let before_restart = run.rollouts[..restart_position].iter().rev();
    let rechecked = before_restart.take_while(|rollout| is_check(rollout) && rollout.step < first_redone).count();
    let (before, after) = run.rollouts.split_at_mut(restart_position - rechecked);
    let cell = |rollout: &Rollout| (rollout.step, run.prompts[rollout.prompt].id.as_str());
    let redone: BTreeSet<(Step, &str)> = after.iter().filter(|rollout| is_check(rollout)).map(cell).collect();
    for rollout in before.iter_mut().filter(|rollout| is_check(rollout)) {
        rollout.superseded |= redone.contains(&cell(rollout));
    }
}

fn note_doubt(part: &mut Part, split: Split, how: &str) {
    let message = format!(
        "The {} steps fall back {how}, and it is not clear that they were redone. Every rollout counts.",
        split.key()
    );
    part.notice(None, message);
}

fn by_step(rollouts: &[Rollout], positions: &[usize]) -> Stretch {
    let mut stretch = Stretch::new();
    for at_step in positions.chunk_by(|&a, &b| rollouts[a].step == rollouts[b].step) {
        stretch.entry(rollouts[at_step[0]].step).or_default().extend(at_step);
    }
    stretch
}

/// Prompts are compared by id, since one prompt may have several entries until the run is joined.
fn prompt_id(run: &Run, position: usize) -> &str {
    &run.prompt_of(&run.rollouts[position]).id
}
