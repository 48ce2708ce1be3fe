//! Hosted validation answers name only their eval run. Its step, and its other pages, are in other files.

use std::collections::{BTreeMap, HashSet};

use super::overlap::note_repeat;
use crate::import::part::{Family, Part};
use crate::import::{Fault, Options, paths};
use crate::import::{Guess, Subject};
use crate::run::Step;

pub fn settle(parts: &mut Vec<Part>, options: &Options) -> Result<(), Fault> {
    drop_other_shapes(parts);
    let steps: BTreeMap<String, Step> = parts.iter().flat_map(|part| part.hints.eval_steps.clone()).collect();
    let has_last_page = |parts: &[Part], part: &Part| {
        let is_same_list = |other: &Part| {
            other.format == part.format && other.hints.eval_run == part.hints.eval_run && kinds(other) == kinds(part)
        };
        parts.iter().any(|other| is_same_list(other) && !other.hints.has_more_pages)
    };
    for index in 0..parts.len() {
        if parts[index].hints.has_more_pages && !has_last_page(parts, &parts[index]) {
            parts[index].notice(None, "The list goes on in a page that is not among the files.");
        }
    }
    let mut seen = HashSet::new();
    for part in parts.iter_mut().filter(|part| part.family == Family::Hosted && !part.run.rollouts.is_empty()) {
        (part.label, part.is_companion) = (None, false);
        let step = match part.hints.eval_run.as_ref().and_then(|run| steps.get(run)) {
            Some(&step) => step,
            None => guess_step(part, options)?,
        };
        part.run.rollouts.iter_mut().for_each(|rollout| rollout.step = step);
        let folder = paths::base(&part.path).to_string();
        let (mut ids, before) = (std::mem::take(&mut part.hints.answer_ids).into_iter(), part.run.rollouts.len());
        part.run.rollouts.retain(|_| seen.insert((folder.clone(), part.hints.eval_run.clone(), ids.next())));
        if part.run.rollouts.len() < before {
            part.notice(None, "Answers that another page or file has too are counted once.");
        }
    }
    Ok(())
}

fn kinds(part: &Part) -> [bool; 2] {
    [part.run.checkpoints.is_empty(), part.hints.eval_steps.is_empty()]
}

fn guess_step(part: &mut Part, options: &Options) -> Result<Step, Fault> {
    let in_path = paths::step_in(&part.path);
    let reason = match in_path {
        Some(_) => "The answers have no step, so it is taken from the path.",
        None => "The answers have no step. Open them together with the list of eval runs, which has it.",
    };
    part.decide_step(Guess::new(Subject::Step, &part.path, &in_path.unwrap_or(0).to_string(), reason, &[]), options)
}

/// The portal's export numbers its answers otherwise than the API, so of one eval run only one shape is kept.
fn drop_other_shapes(parts: &mut Vec<Part>) {
    let mut sizes: BTreeMap<(String, bool), usize> = BTreeMap::new();
    let key = |part: &Part| Some((part.hints.eval_run.clone()?, part.hints.is_export));
    for part in parts.iter() {
        if let Some(key) = key(part) {
            *sizes.entry(key).or_default() += part.run.rollouts.len();
        }
    }
    let is_outdone = |part: &mut Part| {
        key(part).is_some_and(|(run, is_export)| {
            let size = |is_export| (sizes.get(&(run.clone(), is_export)), !is_export);
            size(!is_export) > size(is_export)
        })
    };
    for dropped in parts.extract_if(.., is_outdone).collect::<Vec<_>>() {
        if let Some(kept) = parts.iter_mut().find(|part| part.hints.eval_run == dropped.hints.eval_run) {
            kept.hints.eval_steps.extend(dropped.hints.eval_steps);
            note_repeat(&dropped.path, kept);
        }
    }
}
