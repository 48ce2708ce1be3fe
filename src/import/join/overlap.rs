//! Whether one file repeats another, or contradicts it.

use std::collections::BTreeMap;

use crate::base::numbers::mean;
use crate::import::part::Part;
use crate::import::trainer::FileKind;
use crate::import::{FileSummary, paths};
use crate::run::{Rollout, Run, Split, Step, logged};

/// A run is compared with this many of the latest that could be its copies.
const MAX_COMPARED: usize = 8;

/// Counts a copy once. Within one folder, so it does a copy that was taken earlier.
pub fn without_copies(runs: Vec<Part>) -> Vec<Part> {
    let mut kept: Vec<Part> = Vec::new();
    let mut by_start: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for mut part in runs {
        // Not the record's size, which differs between a file that is read in place and one that is spooled.
        let first = part.run.rollouts.first().map(|first| format!("{:?}", (first.step, first.reward, first.length)));
        let logged: f64 = part.run.scalars.points().map(|(.., point)| point.value).sum();
        let alike = by_start.entry((part.label.clone(), first, logged.to_bits())).or_default();
        let is_copy = |&&position: &&usize| is_copy_of(&kept[position], &part) || is_copy_of(&part, &kept[position]);
        let Some(&position) = alike.iter().rev().take(MAX_COMPARED).find(is_copy) else {
            alike.push(kept.len());
            kept.push(part);
            continue;
        };
        if part.run.rollouts.len() > kept[position].run.rollouts.len() {
            std::mem::swap(&mut part, &mut kept[position]);
        }
        for file in &part.provenance.files {
            note_repeat(&file.path, &mut kept[position]);
        }
    }
    kept
}

fn is_copy_of(original: &Part, copy: &Part) -> bool {
    let has_same = |key: &str| original.run.details.text(key) == copy.run.details.text(key);
    let is_whole_run = original.kind() == FileKind::WholeRun;
    let may_be_earlier = !is_whole_run && paths::base_folder(&original.path) == paths::base_folder(&copy.path);
    original.trainer.family() == copy.trainer.family()
        && has_same("id")
        && has_same("model")
        && (has_same("name") || !is_whole_run)
        && (may_be_earlier || original.run.rollouts.len() == copy.run.rollouts.len())
        && original.run.scalars == copy.run.scalars
        && begins_with(&original.run, &copy.run)
}

/// Whether `start`'s rollouts are the first ones of `whole`, as in a copy, or one taken earlier.
pub fn begins_with(whole: &Run, start: &Run) -> bool {
    let is_same = |(a, b): (&Rollout, &Rollout)| {
        a.split == b.split
            && a.step == b.step
            && a.reward == b.reward
            && a.length == b.length
            && whole.prompt_of(a).id == start.prompt_of(b).id
            && whole.values.of(a).map(|(_, number)| number).eq(start.values.of(b).map(|(_, number)| number))
    };
    start.rollouts.len() <= whole.rollouts.len() && whole.rollouts.iter().zip(&start.rollouts).all(is_same)
}

/// Lists a file as repeating what `kept` has already.
pub fn note_repeat(path: &str, kept: &mut Part) {
    let outcome = format!("it repeats what {:?} holds.", kept.path);
    kept.run.notices.pass_over(path, &outcome);
    kept.provenance.files.push(FileSummary { path: path.into(), format: None, outcome });
}

/// A log and dumps are joined by where they lie, and a folder may hold those of two experiments.
pub fn note_log_unlike_answers(part: &mut Part) {
    const MIN_CHECKS: usize = 3;
    const MIN_DIFFERENCE: f64 = 0.05;
    /// Fewer are a sample, whose mean may be anything.
    const MIN_ANSWERS: usize = 20;

    let mut rewards: BTreeMap<Step, Vec<f64>> = BTreeMap::new();
    for rollout in part.run.counted().filter(|rollout| rollout.split == Split::Eval) {
        rewards.entry(rollout.step).or_default().extend(rollout.reward);
    }
    let differences: Vec<f64> = (part.run.scalars.series(Split::Eval.key(), logged::MEAN_REWARD))
        .filter_map(|point| {
            let answers = rewards.get(&point.step).filter(|answers| answers.len() >= MIN_ANSWERS)?;
            Some((point.value - mean(answers.iter().copied())?).abs())
        })
        .collect();
    let unlike = differences.iter().filter(|&&difference| difference > MIN_DIFFERENCE).count();
    if unlike >= MIN_CHECKS && unlike * 2 > differences.len() {
        let message = format!(
            "The logged validation reward is not the mean of the answers at {unlike} of {} checks. The answers may be \
             a sample, or these files may be of two runs.",
            differences.len()
        );
        part.notice(None, message);
    }
}
