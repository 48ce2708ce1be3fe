//! Makes one part of the parts of a run.

use std::collections::{BTreeSet, HashSet};

use crate::base::limits::Limit;
use crate::import::part::{Family, Part};
use crate::import::paths;
use crate::run::{Run, Scalars, Split, Step};

pub fn all(mut group: Vec<Part>) -> Result<Option<Part>, Limit> {
    tag_sets(&mut group);
    // Where files hold the same point, the one that reaches furthest has the last word.
    let last_step = |part: &Part| part.logged.points().map(|(.., point)| point.step).max();
    let first_step =
        |part: &Part| part.run.rollouts.first().filter(|_| part.family == Family::Rows).map(|rollout| rollout.step);
    group.sort_by_key(|part| {
        (part.run.rollouts.is_empty(), part.family != Family::Curves, last_step(part), first_step(part))
    });
    let has_rollouts = || group.iter().filter(|part| !part.run.rollouts.is_empty());
    let is_stepless = has_rollouts().next().is_some() && has_rollouts().all(|part| part.is_stepless);
    let mut parts = group.into_iter();
    let Some(mut whole) = parts.next() else { return Ok(None) };
    let mut guessed: HashSet<String> = whole.provenance.guesses.iter().map(|guess| guess.key.clone()).collect();
    for mut part in parts {
        if part.family == Family::Rows && !paths::are_shards(&whole.path, &part.path) {
            supersede(&mut whole, &part);
        }
        part.provenance.guesses.retain(|guess| guessed.insert(guess.key.clone()));
        if whole.family == Family::Curves {
            whole.family = part.family;
        }
        whole.label = whole.label.or(part.label);
        whole.hints.lacks_total |= part.hints.lacks_total;
        add_points(&mut whole.logged, &part.logged)?;
        whole.provenance.append(part.provenance);
        append(&mut whole.run, part.run)?;
    }
    whole.is_stepless = is_stepless && whole.logged.is_empty();
    whole.run.values.keep_only(&mut whole.run.rollouts)?;
    whole.run.sort_checkpoints();
    whole.run.restarts.sort_unstable();
    whole.run.restarts.dedup();
    Ok(Some(whole))
}

fn tag_sets(group: &mut [Part]) {
    if group.iter().filter_map(|part| part.hints.set.as_ref()).collect::<BTreeSet<_>>().len() < 2 {
        return;
    }
    for Part { hints, run, .. } in group {
        for index in 0..run.prompts.len() as u32 {
            run.prompts[index].tags.extend(hints.set.clone().map(|set| ("validation_set".into(), set)));
        }
    }
}

/// A later file that redoes steps of an earlier one is a restart.
fn supersede(whole: &mut Part, later: &Part) {
    let redone: BTreeSet<(Split, Step)> = later.run.counted().map(|rollout| (rollout.split, rollout.step)).collect();
    let mut first: Option<Step> = None;
    for rollout in whole.run.rollouts.iter_mut().filter(|rollout| redone.contains(&(rollout.split, rollout.step))) {
        rollout.superseded = true;
        first = Some(first.map_or(rollout.step, |first| first.min(rollout.step)));
    }
    if let Some(first) = first {
        whole.run.restarts.push(first);
        let message = format!("The run fell back to step {first} and redid it. The later attempt counts.");
        whole.run.notices.add(&later.path, None, message);
    }
}

fn add_points(scalars: &mut Scalars, more: &Scalars) -> Result<(), Limit> {
    more.points().try_for_each(|(mode, name, point)| scalars.set(mode, name, point))
}

fn append(run: &mut Run, more: Run) -> Result<(), Limit> {
    let mut prompts = Vec::new();
    for (_, prompt) in more.prompts.iter() {
        let index = run.prompts.intern(&prompt.id);
        if run.prompts[index].text.is_none() {
            run.prompts[index].clone_from(prompt);
        }
        prompts.push(index);
    }
    for mut rollout in more.rollouts {
        rollout.prompt = prompts[rollout.prompt as usize];
        run.values.adopt(&mut rollout, &more.values)?;
        run.push(rollout)?;
    }
    add_points(&mut run.scalars, &more.scalars)?;
    run.checkpoints.extend(more.checkpoints);
    run.details.0.extend(more.details.0);
    run.logs.extend(more.logs);
    run.restarts.extend(more.restarts);
    run.notices.append(more.notices);
    Ok(())
}
