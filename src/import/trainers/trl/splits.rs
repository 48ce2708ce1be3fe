//! TRL records no split, and at a step with a check it writes validation answers where training's were.
//!
//! It keeps the latest completions up to one batch, so such a file ends with validation answers, and
//! begins with training rollouts only when the validation set is smaller than a batch.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::OverwrittenByChecks;
use crate::import::part::Part;
use crate::import::{Fault, Guess, Options, Subject, paths, series};
use crate::run::{Rollout, Run, Scalars, Split, Step};

const BY_STEP: &str = "by step";

pub fn guess(group: &mut [Part], options: &Options) -> Result<(), Fault> {
    let Some(first) = group.iter().position(Part::has_rollouts) else { return Ok(()) };
    let validation = find_validation(group);
    let reason = if !validation.is_empty() {
        "At a step with a check, the trainer saves validation answers in place of training rollouts, and only the \
         last batch of them."
    } else if group.iter().all(|part| part.logged.is_empty()) {
        "No split is recorded. Open the trainer's log with these files, so that checks can be told from training."
    } else {
        "No split is recorded, and no check has left its answers in these files."
    };
    let chosen = if validation.is_empty() { Split::Train.key() } else { BY_STEP };
    let about = paths::folder_or_dot(&group[first].path);
    let guess = Guess::new(Subject::Split, about, chosen, reason, &[BY_STEP, "train", "eval"]);
    if let Some(split) = Split::named(&group[first].decide(guess, options)?) {
        for part in group.iter_mut() {
            part.set_split(split);
        }
    } else {
        for Stretch { part, positions } in validation {
            for rollout in &mut group[part].run.rollouts[positions] {
                rollout.split = Split::Eval;
            }
        }
    }
    if group.windows(2).any(|pair| is_same_batch(&pair[0].run, &pair[1].run)) {
        let message = "Some steps have the same completions, as when TRL trains on one batch several times.";
        group[first].notice(None, message);
    }
    Ok(())
}

fn is_same_batch(a: &Run, b: &Run) -> bool {
    let is_same = |(own, other): (&Rollout, &Rollout)| {
        own.reward == other.reward && own.length == other.length && a.prompt_of(own).id == b.prompt_of(other).id
    };
    a.rollouts.len() > 1 && a.rollouts.len() == b.rollouts.len() && a.rollouts.iter().zip(&b.rollouts).all(is_same)
}

/// Neighbouring rollouts of one of the group's parts.
struct Stretch {
    part: usize,
    positions: Range<usize>,
}

/// The rollouts that one file has at one step.
struct Batch<'a> {
    part: usize,
    /// Where the rollouts begin in the part.
    start: usize,
    run: &'a Run,
    rollouts: &'a [Rollout],
    step: Step,
    is_overwritten_by_checks: bool,
}

impl<'a> Batch<'a> {
    fn prompt_ids(&self) -> Vec<&'a str> {
        self.rollouts.iter().map(|rollout| self.run.prompt_of(rollout).id.as_str()).collect()
    }

    /// Whether the rollouts from `start` on have the means that were logged for a split.
    fn has_logged_means(&self, start: usize, split: Split, logs: &[&Scalars]) -> bool {
        let mut has_compared = false;
        for log in logs {
            for name in log.names(split.key()) {
                let Some(logged) = log.get(split.key(), name, self.step) else { continue };
                let Some(mean) = self.mean_of_curve(name, start) else { continue };
                // Logged means are 32-bit floats.
                if (mean - logged).abs() > 1e-5 * logged.abs().max(1.0) {
                    return false;
                }
                has_compared = true;
            }
        }
        has_compared
    }

    /// What the curve of this name would be for the rollouts from `start` on, if they give it.
    fn mean_of_curve(&self, name: &str, start: usize) -> Option<f64> {
        let values = &self.run.values;
        let component = series::component(name);
        let number_of = |rollout: &Rollout| match component {
            Some(component) => {
                values.of(rollout).find(|&(id, _)| values.name(id) == component).map(|(_, number)| number)
            }
            None if name == "reward" && rollout.values.is_empty() => rollout.reward,
            None => None,
        };
        let numbers: Vec<f64> = self.rollouts[start..].iter().filter_map(number_of).collect();
        if numbers.is_empty() { None } else { Some(numbers.iter().sum::<f64>() / numbers.len() as f64) }
    }
}

fn batches_of(group: &[Part]) -> Vec<Batch<'_>> {
    let mut batches = Vec::new();
    for (index, part) in group.iter().enumerate() {
        let mut start = 0;
        for rollouts in part.run.rollouts.chunk_by(|a, b| a.step == b.step) {
            batches.push(Batch {
                part: index,
                start,
                run: &part.run,
                rollouts,
                step: rollouts[0].step,
                is_overwritten_by_checks: part.notes.get::<OverwrittenByChecks>().is_some(),
            });
            start += rollouts.len();
        }
    }
    batches
}

fn find_validation(group: &[Part]) -> Vec<Stretch> {
    let batches = batches_of(group);
    let logs: Vec<&Scalars> = group.iter().map(|part| &part.logged).filter(|log| !log.is_empty()).collect();
    let check_steps = check_steps(&batches, &logs);
    let (at_checks, others): (Vec<&Batch>, Vec<&Batch>) =
        batches.iter().partition(|batch| check_steps.contains(&batch.step));
    let mut history = PromptHistory {
        trained: others.iter().flat_map(|batch| batch.prompt_ids()).collect(),
        checks_by_prompt: BTreeMap::new(),
        check_count: at_checks.iter().map(|batch| batch.step).collect::<BTreeSet<_>>().len(),
    };
    for batch in &at_checks {
        for prompt in batch.prompt_ids() {
            history.checks_by_prompt.entry(prompt).or_default().insert(batch.step);
        }
    }
    let mut stretches = Vec::new();
    for batch in at_checks {
        if let Some(first) = history.first_validation_answer(batch, &logs) {
            let positions = batch.start + first..batch.start + batch.rollouts.len();
            stretches.push(Stretch { part: batch.part, positions });
        }
    }
    stretches
}

/// Where each prompt occurs.
struct PromptHistory<'a> {
    /// Those that occur at a step with no check.
    trained: BTreeSet<&'a str>,
    checks_by_prompt: BTreeMap<&'a str, BTreeSet<Step>>,
    check_count: usize,
}

impl PromptHistory<'_> {
    fn is_held_out(&self, prompt: &str) -> bool {
        !self.trained.contains(prompt) && self.checks_by_prompt[prompt].len() > 1
    }

    fn is_in_every_check(&self, prompt: &str) -> bool {
        self.is_held_out(prompt) && self.checks_by_prompt[prompt].len() == self.check_count
    }

    /// The position in a check's batch from which it holds validation answers, if it holds any.
    fn first_validation_answer(&self, batch: &Batch, logs: &[&Scalars]) -> Option<usize> {
        if batch.step == 0 {
            return Some(0);
        }
        let prompts = batch.prompt_ids();
        let after_trained = prompts.iter().rposition(|prompt| self.trained.contains(prompt)).map_or(0, |last| last + 1);
        let first_held_out = prompts.iter().position(|prompt| self.is_held_out(prompt));
        for at in after_trained..first_held_out.map_or(prompts.len(), |first| first + 1) {
            let begins_group = at == 0 || prompts[at] != prompts[at - 1];
            if begins_group && batch.has_logged_means(at, Split::Eval, logs) {
                return Some(at);
            }
        }
        if let Some(first) = first_held_out
            && prompts[first..].iter().all(|prompt| self.is_in_every_check(prompt))
        {
            return Some(first);
        }
        if batch.has_logged_means(0, Split::Train, logs) {
            return None;
        }
        if batch.is_overwritten_by_checks {
            // Its end is validation even where that prompt was also trained on.
            return Some(if after_trained == prompts.len() { 0 } else { after_trained });
        }
        Some(first_held_out?.max(after_trained)).filter(|&first| first < prompts.len())
    }
}

fn check_steps(batches: &[Batch], logs: &[&Scalars]) -> BTreeSet<Step> {
    let mut steps = BTreeSet::new();
    let mut last_logged = None;
    for (mode, _, point) in logs.iter().flat_map(|log| log.points()) {
        last_logged = last_logged.max(Some(point.step));
        if mode != Split::Train.key() {
            steps.insert(point.step);
        }
    }
    // The log may be missing, or be an earlier checkpoint's.
    let inferred = inferred_check_steps(batches, &steps);
    steps.extend(inferred.into_iter().filter(|&step| Some(step) > last_logged));
    steps
}

/// The steps whose batches end with a validation prompt: one known from a check, or the only one that
/// comes back at every multiple of some interval. Training starts at step 1, so step 0 is always a check.
fn inferred_check_steps(batches: &[Batch], logged: &BTreeSet<Step>) -> BTreeSet<Step> {
    let mut steps_by_last_prompt: BTreeMap<Option<&str>, BTreeSet<Step>> = BTreeMap::new();
    for batch in batches {
        steps_by_last_prompt.entry(batch.prompt_ids().pop()).or_default().insert(batch.step);
    }
    let all: BTreeSet<Step> = batches.iter().map(|batch| batch.step).collect();
    let most = steps_by_last_prompt.values().map(BTreeSet::len).max().unwrap_or(0);
    let has_one_leader = steps_by_last_prompt.values().filter(|steps| steps.len() + 1 >= most).count() == 1;
    let mut inferred: BTreeSet<Step> = all.get(&0).into_iter().copied().collect();
    for steps in steps_by_last_prompt.values() {
        let interval = steps.iter().copied().find(|&step| step > 0).unwrap_or(1);
        let is_regular =
            interval > 1 && all.iter().filter(|&step| step % interval == 0).all(|step| steps.contains(step));
        let is_known_from_a_check = steps.contains(&0) || steps.intersection(logged).count() > 1;
        let is_the_leader = has_one_leader && steps.len() == most && most < all.len();
        if is_regular && (is_known_from_a_check || is_the_leader) {
            inferred.extend(steps);
        }
    }
    inferred
}
