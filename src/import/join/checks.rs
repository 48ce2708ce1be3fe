//! TRL records no split, and at a step with a check it writes validation answers where training's were.
//!
//! It keeps the latest completions up to one batch, so such a file ends with validation answers, and
//! begins with training rollouts only when the validation set is smaller than a batch.

use std::collections::{BTreeMap, BTreeSet};

use crate::import::part::{Family, Part};
use crate::import::{Fault, Options, paths, series};
use crate::import::{Guess, Subject};
use crate::run::{Rollout, Run, Scalars, Split, Step};

const BY_STEP: &str = "by step";

/// The rollouts that one file has at one step.
struct Batch<'a> {
    part: usize,
    start: usize,
    run: &'a Run,
    rollouts: &'a [Rollout],
    step: Step,
}

impl<'a> Batch<'a> {
    fn prompts(&self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator + use<'a> {
        let run = self.run;
        self.rollouts.iter().map(move |rollout| run.prompt_of(rollout).id.as_str())
    }

    /// Whether the rollouts from `start` on have the means that were logged for a split.
    fn matches(&self, start: usize, split: Split, logs: &[&Scalars]) -> bool {
        let mut compared = logs.iter().flat_map(|log| {
            log.names(split.key()).filter_map(move |name| {
                let logged = log.get(split.key(), name, self.step)?;
                let value = |rollout: &Rollout| match series::component(name) {
                    Some(component) => self
                        .run
                        .values
                        .of(rollout)
                        .find(|&(id, _)| self.run.values.name(id) == component)
                        .map(|(_, number)| number),
                    None => rollout.reward.filter(|_| name == "reward" && rollout.values.is_empty()),
                };
                let values: Vec<f64> = self.rollouts[start..].iter().filter_map(value).collect();
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                (!values.is_empty()).then_some((mean - logged).abs() <= 1e-5 * logged.abs().max(1.0))
            })
        });
        compared.next() == Some(true) && compared.all(|is_equal| is_equal)
    }
}

pub fn settle(group: &mut [Part], options: &Options) -> Result<(), Fault> {
    let is_completions = |part: &Part| part.family == Family::Trl && !part.run.rollouts.is_empty();
    let Some(first) = group.iter().position(is_completions) else { return Ok(()) };
    let (validation, reason) = find_validation(group);
    let chosen = if validation.is_empty() { Split::Train.key() } else { BY_STEP };
    let about = paths::folder_or_file(&group[first].path).to_string();
    let guess = Guess::new(Subject::Split, &about, chosen, reason, &[BY_STEP, "train", "eval"]);
    match Split::named(&group[first].decide(guess, options)?) {
        Some(split) => {
            group.iter_mut().flat_map(|part| &mut part.run.rollouts).for_each(|rollout| rollout.split = split)
        }
        None => {
            for (part, range) in validation {
                group[part].run.rollouts[range].iter_mut().for_each(|rollout| rollout.split = Split::Eval);
            }
        }
    }
    let is_same_batch = |pair: &[Part]| {
        let texts = |part| {
            Vec::from_iter(<[Rollout]>::iter(part).map(|rollout| (rollout.prompt, rollout.reward, rollout.length)))
        };
        let [a, b] = [&pair[0].run, &pair[1].run];
        a.rollouts.len() > 1
            && texts(&a.rollouts) == texts(&b.rollouts)
            && a.prompts.iter().map(|(_, p)| &p.id).eq(b.prompts.iter().map(|(_, p)| &p.id))
    };
    if group.windows(2).any(is_same_batch) {
        group[first]
            .notice(None, "Some steps have the same completions, as when TRL trains on one batch several times.");
    }
    Ok(())
}

type Stretches = Vec<(usize, std::ops::Range<usize>)>;

fn find_validation(group: &[Part]) -> (Stretches, &'static str) {
    let mut batches = Vec::new();
    for (part, Part { run, .. }) in group.iter().enumerate() {
        let mut start = 0;
        for rollouts in run.rollouts.chunk_by(|a, b| a.step == b.step) {
            batches.push(Batch { part, start, run, rollouts, step: rollouts[0].step });
            start += rollouts.len();
        }
    }
    let logs: Vec<&Scalars> = group.iter().map(|part| &part.logged).filter(|log| !log.is_empty()).collect();
    let points = || logs.iter().flat_map(|log| log.points());
    let last_logged = points().map(|(.., point)| point.step).max();
    let mut checks: BTreeSet<Step> =
        points().filter(|(mode, ..)| *mode == Split::Eval.key()).map(|(.., point)| point.step).collect();
    // The log may be missing, or be an earlier checkpoint's.
    let inferred = inferred_checks(&batches, &checks);
    checks.extend(inferred.into_iter().filter(|&step| Some(step) > last_logged));
    let (at_checks, others): (Vec<&Batch>, Vec<&Batch>) =
        batches.iter().partition(|batch| checks.contains(&batch.step));
    let trained: BTreeSet<&str> = others.iter().flat_map(|batch| batch.prompts()).collect();
    let mut steps_of: BTreeMap<&str, BTreeSet<Step>> = BTreeMap::new();
    for batch in &at_checks {
        for prompt in batch.prompts() {
            steps_of.entry(prompt).or_default().insert(batch.step);
        }
    }
    let check_count = at_checks.iter().map(|batch| batch.step).collect::<BTreeSet<_>>().len();
    let is_held_out = |prompt: &str| !trained.contains(prompt) && steps_of[prompt].len() > 1;
    let is_in_every_check = |prompt: &str| is_held_out(prompt) && steps_of[prompt].len() == check_count;
    let mut stretches = Stretches::new();
    for batch in at_checks {
        let prompts: Vec<&str> = batch.prompts().collect();
        let after_trained = prompts.iter().rposition(|prompt| trained.contains(prompt)).map_or(0, |last| last + 1);
        let first_held_out = prompts.iter().position(|prompt| is_held_out(prompt));
        let mut starts = (after_trained..prompts.len()).filter(|&at| at == 0 || prompts[at] != prompts[at - 1]);
        let by_means =
            starts.find(|&at| first_held_out.is_none_or(|first| at <= first) && batch.matches(at, Split::Eval, &logs));
        let by_repeats =
            first_held_out.filter(|&first| prompts[first..].iter().all(|prompt| is_in_every_check(prompt)));
        let start = match by_means.or(by_repeats) {
            _ if batch.step == 0 => 0,
            Some(start) => start,
            None if batch.matches(0, Split::Train, &logs) => continue,
            None if group[batch.part].hints.is_overwritable => after_trained % prompts.len(),
            None => first_held_out.unwrap_or(prompts.len()).max(after_trained),
        };
        stretches
            .extend((start < prompts.len()).then_some((batch.part, batch.start + start..batch.start + prompts.len())));
    }
    let reason = match (stretches.is_empty(), logs.is_empty()) {
        (true, true) => {
            "No split is recorded. Open the trainer's log with these files, so that checks can be told from training."
        }
        (true, false) => "No split is recorded, and no check has left its answers in these files.",
        (false, _) => {
            "At a step with a check, the trainer saves validation answers in place of training rollouts, and only the last batch of them."
        }
    };
    (stretches, reason)
}

/// The steps whose batches end with a validation prompt: one known from a check, or the only one that
/// comes back at every multiple of some interval. Training starts at step 1, so step 0 is always a check.
fn inferred_checks(batches: &[Batch], known: &BTreeSet<Step>) -> BTreeSet<Step> {
    let mut steps_of: BTreeMap<Option<&str>, BTreeSet<Step>> = BTreeMap::new();
    for batch in batches {
        steps_of.entry(batch.prompts().next_back()).or_default().insert(batch.step);
    }
    let all: BTreeSet<Step> = batches.iter().map(|batch| batch.step).collect();
    let most = steps_of.values().map(BTreeSet::len).max().unwrap_or(0);
    let is_alone = steps_of.values().filter(|steps| steps.len() + 1 >= most).count() == 1;
    let is_checks = |steps: &&BTreeSet<Step>| {
        let interval = steps.iter().copied().find(|&step| step > 0).unwrap_or(1);
        let is_regular =
            interval > 1 && all.iter().filter(|&step| step % interval == 0).all(|step| steps.contains(step));
        (steps.contains(&0) && (is_regular || steps.len() == 1))
            || (steps.intersection(known).count() > 1 && is_regular)
            || (is_regular && is_alone && steps.len() == most && most < all.len())
    };
    steps_of.values().filter(is_checks).flatten().copied().chain(all.get(&0).copied()).collect()
}
