//! The steps that paths give only together. One folder named `grpo_step_5` may be an experiment; beside
//! `grpo_step_6` it is a step. And `7.json` is no step when each file holds one question.

use std::collections::{BTreeMap, BTreeSet};

use super::numbered_names::{self, NumberedName};
use crate::import::closing::NO_STEP_OR_SPLIT;
use crate::import::names::words;
use crate::import::part::{Part, StepOrigin};
use crate::import::trainer::FileKind;
use crate::import::{Fault, Guess, Options, Subject, paths};
use crate::run::{Split, Step};

/// With fewer, bare numbers could be anything.
const MIN_UNLABELLED_STEPS: usize = 3;
/// Checkpoints are saved at round steps. Seeds, sizes and numbers of shots are not round.
const ROUND_STEP: Step = 5;
const MIN_FILES_OF_ONE_QUESTION: usize = 3;

pub fn settle(parts: &mut [Part], options: &Options) -> Result<(), Fault> {
    take_steps_from_siblings(parts, options)?;
    gather_files_of_one_question(parts, options)?;
    guess_split_across_files(parts, options)
}

/// Names in one folder that differ only in one number: their parent, and the name without the number.
type Siblings = (String, String);

fn take_steps_from_siblings(parts: &mut [Part], options: &Options) -> Result<(), Fault> {
    let names: Vec<Vec<NumberedName>> = parts.iter().map(possible_steps).collect();
    let mut steps_of: BTreeMap<&Siblings, BTreeSet<Step>> = BTreeMap::new();
    for name in names.iter().flatten() {
        steps_of.entry(&name.siblings).or_default().insert(name.number);
    }
    steps_of.retain(|_, steps| steps.len() > 1);
    let is_series = |name: &&NumberedName| {
        let are_round = |steps: &BTreeSet<Step>| {
            steps.len() >= MIN_UNLABELLED_STEPS && steps.iter().all(|step| step % ROUND_STEP == 0)
        };
        steps_of.get(&name.siblings).is_some_and(|steps| name.is_labelled || are_round(steps))
    };
    let mut by_series: BTreeMap<&Siblings, Vec<(usize, &NumberedName)>> = BTreeMap::new();
    for (position, own) in names.iter().enumerate() {
        if let Some(name) = own.iter().filter(is_series).min_by_key(|name| !name.is_labelled) {
            by_series.entry(&name.siblings).or_default().push((position, name));
        }
    }

    let mut series_in: BTreeMap<&str, usize> = BTreeMap::new();
    for (parent, _) in by_series.keys() {
        *series_in.entry(parent).or_default() += 1;
    }
    let mut timelines = BTreeMap::new();
    for (siblings @ (parent, rest), members) in &by_series {
        let is_alone = series_in[parent.as_str()] == 1;
        let folder = if is_alone { parent.clone() } else { format!("{parent}{rest}/") };
        for &(position, name) in members {
            move_to_series(&mut parts[position], name, &folder, options)?;
        }
        share_labels(parts, members);
        let first = &parts[members[0].0];
        if is_alone && first.trainer.joining.evaluates_checkpoints && !steps_of[siblings].contains(&0) {
            timelines.insert((parent.clone(), first.trainer.name), first.label.clone());
        }
    }
    for part in parts.iter_mut().filter(|part| part.is_stepless) {
        add_as_start(part, &timelines, options)?;
    }
    Ok(())
}

/// A file that has steps of its own may still lie in the folder of its one step.
fn possible_steps(part: &Part) -> Vec<NumberedName> {
    let is_evaluation = part.trainer.joining.evaluates_checkpoints;
    if part.kind() == FileKind::WholeRun || (part.layout_path.is_some() && !is_evaluation) {
        return Vec::new();
    }
    let mut names = numbered_names::in_path(part.place());
    if !is_evaluation {
        names.retain(|name| name.is_labelled && !name.below.is_empty());
    }
    let has_own_step = !part.is_stepless && !part.only_describes() && part.step_origin != StepOrigin::User;
    if has_own_step && !names.is_empty() {
        let step = part.only_step();
        names.retain(|name| Some(name.number) == step);
    }
    names
}

fn move_to_series(part: &mut Part, name: &NumberedName, folder: &str, options: &Options) -> Result<(), Fault> {
    if part.trainer.joining.evaluates_checkpoints {
        part.layout_path = Some(format!("{folder}files"));
        part.join_reason = Some("their paths differ by a checkpoint's step");
    } else {
        part.layout_path = Some(format!("{folder}{}", name.below));
    }
    if part.is_stepless {
        let reason = "The file gives no step, so it is taken from the path, where its neighbours have other numbers.";
        guess_step(part, name.number, reason, options)?;
    }
    Ok(())
}

fn guess_step(part: &mut Part, step: Step, reason: &str, options: &Options) -> Result<(), Fault> {
    let step = part.decide_step(Guess::new(Subject::Step, &part.path, &step.to_string(), reason, &[]), options)?;
    part.set_step(step);
    part.is_stepless = false;
    Ok(())
}

/// An evaluation is labelled with its model, whose name may differ at each checkpoint. Only two labels at one step
/// are two runs.
fn share_labels(parts: &mut [Part], members: &[(usize, &NumberedName)]) {
    let mut labels_at: BTreeMap<Step, BTreeSet<String>> = BTreeMap::new();
    for &(position, name) in members {
        let part = &mut parts[position];
        if !part.trainer.joining.evaluates_checkpoints {
            return;
        }
        part.label = part.label.take().map(|label| numbered_names::without_step(&label, name.number));
        labels_at.entry(name.number).or_default().extend(part.label.clone());
        for key in ["name", "model"] {
            if let Some(text) = part.run.details.text(key) {
                part.run.details.set(key, numbered_names::without_step(&text, name.number));
            }
        }
    }
    if labels_at.values().all(|labels| labels.len() <= 1) {
        let label = labels_at.into_values().flatten().next().filter(|label| !label.is_empty());
        for &(position, _) in members {
            parts[position].label.clone_from(&label);
        }
    }
}

/// An evaluation named `base`, beside those of checkpoints, is the one before training.
fn add_as_start(
    part: &mut Part,
    timelines: &BTreeMap<(String, &str), Option<String>>,
    options: &Options,
) -> Result<(), Fault> {
    let mut parent = String::new();
    let place = part.place().to_string();
    for name in place.split('/') {
        // Many models have "Base" in their names.
        let is_start = matches!(words(paths::stem(name)).first(), Some(word) if word == "base" || word == "baseline")
            || words(name).iter().any(|word| ["baseline", "initial", "untrained"].contains(&word.as_str()))
            || name.ends_with("_base");
        if is_start && let Some(label) = timelines.get(&(parent.clone(), part.trainer.name)) {
            part.layout_path = Some(format!("{parent}files"));
            part.label.clone_from(label);
            part.run.details.0.retain(|key, _| key != "name");
            return guess_step(part, 0, "It is named as the model before training, beside checkpoints.", options);
        }
        parent += &format!("{name}/");
    }
    Ok(())
}

fn is_named_by_user(part: &Part) -> bool {
    matches!(part.kind(), FileKind::Rows | FileKind::Table) && part.has_rollouts()
}

fn prompt_ids(part: &Part) -> BTreeSet<&str> {
    part.run.prompts.iter().map(|(_, prompt)| prompt.id.as_str()).collect()
}

/// A file for each rollout, or for each question.
fn gather_files_of_one_question(parts: &mut [Part], options: &Options) -> Result<(), Fault> {
    let mut by_folder: BTreeMap<String, Vec<&mut Part>> = BTreeMap::new();
    for part in parts.iter_mut().filter(|part| is_named_by_user(part)) {
        if prompt_ids(part).len() == 1 && part.only_step().is_some() {
            by_folder.entry(paths::base_folder(part.place()).into()).or_default().push(part);
        }
    }
    for (folder, files) in by_folder.into_iter().filter(|(_, files)| files.len() >= MIN_FILES_OF_ONE_QUESTION) {
        let has_one_question = files.windows(2).all(|pair| prompt_ids(pair[0]) == prompt_ids(pair[1]));
        if has_one_question && files.iter().any(|part| part.run.rollouts.len() > 1) {
            continue;
        }
        for part in files {
            if part.step_origin == StepOrigin::Guess && paths::has_only_a_bare_number(&part.path) {
                let reason = "Each file holds one question, so the number in its name is not a step.";
                guess_step(part, 0, reason, options)?;
                part.is_stepless = true;
            }
            part.place_in(&format!("{folder}/"));
            part.join_reason = Some("each holds one question");
        }
    }
    Ok(())
}

/// Alone, a file with no step and no split is an evaluation. A file for each step shows more.
fn guess_split_across_files(parts: &mut [Part], options: &Options) -> Result<(), Fault> {
    let mut by_series: BTreeMap<(String, String), Vec<&mut Part>> = BTreeMap::new();
    for part in parts.iter_mut().filter(|part| is_named_by_user(part) && !part.is_stepless) {
        if part.provenance.guesses.iter().any(|guess| guess.reason == NO_STEP_OR_SPLIT) {
            let name = paths::name_key(part.place(), |step| Some(step) == part.only_step());
            by_series.entry((paths::base_folder(part.place()).into(), name)).or_default().push(part);
        }
    }
    for files in by_series.into_values() {
        let mut prompts_at: BTreeMap<Step, BTreeSet<&str>> = BTreeMap::new();
        for part in &files {
            prompts_at.entry(part.run.rollouts[0].step).or_default().extend(prompt_ids(part));
        }
        let Some((split, reason)) = split_of_steps(&prompts_at) else { continue };
        for part in files {
            part.decide_split(&part.path.clone(), split, reason, options)?;
        }
    }
    Ok(())
}

fn split_of_steps(prompts_at: &BTreeMap<Step, BTreeSet<&str>>) -> Option<(Split, &'static str)> {
    let neighbours = || prompts_at.iter().zip(prompts_at.iter().skip(1));
    let asked: usize = neighbours().map(|(_, (_, prompts))| prompts.len()).sum();
    let asked_again: usize = neighbours().map(|((_, before), (_, prompts))| prompts.intersection(before).count()).sum();
    let is_every_step = neighbours().all(|((before, _), (step, _))| step - before == 1);
    if asked == 0 {
        None
    } else if asked_again * 2 < asked {
        Some((Split::Train, "Nothing gives the split, and each step has other prompts."))
    } else if is_every_step && prompts_at.len() > 2 && !prompts_at.contains_key(&0) {
        Some((Split::Train, "Nothing gives the split, and there is a file for every step."))
    } else {
        Some((Split::Eval, "Nothing gives the split, and the same prompts come back at each step."))
    }
}
