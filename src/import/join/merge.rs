//! Appends the parts of one run to each other.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::base::limits::Limit;
use crate::import::part::Part;
use crate::import::row_prompts::PromptLookup;
use crate::import::trainer::FileKind;
use crate::import::{paths, restarts};
use crate::run::{Prompt, Run, Scalars, Split, Step};

/// The order in which parts are appended. Where files hold the same point, the later has the last word.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MergeOrder {
    has_no_rollouts: bool,
    /// Any other log has more digits than a terminal shows.
    is_exact: bool,
    /// A trainer's own log outranks a logger's copy of it.
    is_trainers_own: bool,
    last_logged_step: Option<Step>,
    /// Rows go on in another file after a restart.
    first_row_step: Option<Step>,
}

impl MergeOrder {
    fn of(part: &Part) -> Self {
        let first_step = part.run.rollouts.first().map(|rollout| rollout.step);
        Self {
            has_no_rollouts: !part.has_rollouts(),
            is_exact: !part.is_rounded,
            is_trainers_own: !part.trainer.holds_only_curves(),
            last_logged_step: part.logged.last_step(),
            first_row_step: if part.kind() == FileKind::Rows { first_step } else { None },
        }
    }
}

/// `None` for an empty group.
pub fn into_one(mut group: Vec<Part>) -> Result<Option<Part>, Limit> {
    tag_validation_sets(&mut group);
    group.sort_by_cached_key(MergeOrder::of);
    let has_steps = |part: &Part| !part.is_stepless && (part.has_rollouts() || !part.logged.is_empty());
    let is_stepless = group.iter().any(|part| part.is_stepless) && !group.iter().any(has_steps);
    let mut parts = group.into_iter();
    let Some(mut whole) = parts.next() else { return Ok(None) };
    let mut guessed: HashSet<String> = whole.provenance.guesses.iter().map(|guess| guess.key.clone()).collect();
    let mut lookup = None;
    let mut rows_end = last_step(&whole);
    for mut part in parts {
        let goes_back = part.run.rollouts.iter().any(|rollout| Some(rollout.step) <= rows_end);
        if goes_back && part.kind() == FileKind::Rows && !part.is_piece && !paths::are_shards(&whole.path, &part.path) {
            supersede_redone_steps(&mut whole, &part);
        }
        rows_end = rows_end.max(last_step(&part));
        part.provenance.guesses.retain(|guess| guessed.insert(guess.key.clone()));
        if whole.trainer.holds_only_curves() {
            whole.trainer = part.trainer;
        }
        whole.label = whole.label.or(part.label);
        whole.lacks_total |= part.lacks_total;
        add_points(&mut whole.logged, &part.logged)?;
        whole.provenance.append(part.provenance);
        let lookup = lookup.get_or_insert_with(|| PromptLookup::of(&whole.run.prompts));
        append(&mut whole.run, part.run, lookup)?;
    }
    whole.is_stepless = is_stepless;
    whole.run.values.remove_unused_names(&mut whole.run.rollouts)?;
    whole.run.sort_checkpoints();
    whole.run.restarts.sort_unstable();
    whole.run.restarts.dedup();
    Ok(Some(whole))
}

fn last_step(part: &Part) -> Option<Step> {
    part.run.rollouts.iter().map(|rollout| rollout.step).max()
}

/// One validation set needs no name.
fn tag_validation_sets(group: &mut [Part]) {
    let sets: BTreeSet<&String> = group.iter().filter_map(|part| part.validation_set.as_ref()).collect();
    if sets.len() < 2 {
        return;
    }
    for part in group {
        let Some(set) = &part.validation_set else { continue };
        for index in 0..part.run.prompts.len() as u32 {
            part.run.prompts[index].tags.push((Prompt::SET_TAGS[0].into(), set.clone()));
        }
    }
}

/// A later file that redoes steps of an earlier one is a restart.
fn supersede_redone_steps(whole: &mut Part, later: &Part) {
    let redone: BTreeSet<(Split, Step)> = later.run.counted().map(|rollout| (rollout.split, rollout.step)).collect();
    let mut superseded_steps = BTreeSet::new();
    for rollout in &mut whole.run.rollouts {
        if redone.contains(&(rollout.split, rollout.step)) {
            rollout.superseded = true;
            superseded_steps.insert(rollout.step);
        }
    }
    if let Some(&first) = superseded_steps.first() {
        whole.run.restarts.push(first);
        whole.run.notices.add(&later.path, None, restarts::message(first));
    }
}

fn add_points(scalars: &mut Scalars, more: &Scalars) -> Result<(), Limit> {
    more.points().try_for_each(|(mode, name, point)| scalars.set(mode, name, point))
}

fn append(run: &mut Run, more: Run, lookup: &mut PromptLookup) -> Result<(), Limit> {
    let new_index: Vec<u32> = more.prompts.iter().map(|(_, prompt)| lookup.intern(prompt, &mut run.prompts)).collect();
    for mut rollout in more.rollouts {
        rollout.prompt = new_index[rollout.prompt as usize];
        run.values.adopt(&mut rollout, &more.values)?;
        run.push(rollout)?;
    }
    add_points(&mut run.scalars, &more.scalars)?;
    run.checkpoints.extend(more.checkpoints);
    for (key, value) in more.details.0 {
        match (run.details.0.get_mut(&key), value) {
            (Some(Value::Object(config)), Value::Object(more)) if key == "config" => config.extend(more),
            (_, value) => run.details.set(&key, value),
        }
    }
    run.logs.extend(more.logs);
    run.restarts.extend(more.restarts);
    run.notices.append(more.notices);
    Ok(())
}
