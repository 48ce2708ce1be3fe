//! Hosted validation answers name only their eval run. Its step, and its other pages, are in other files.

use std::collections::{BTreeMap, HashSet};

use crate::import::join::note_repeat;
use crate::import::part::Part;
use crate::import::{Context, Fault, Guess, Options, Subject, paths};
use crate::run::Step;

/// What the readers learn of a file, beside its rollouts.
#[derive(Clone, Default)]
pub struct Notes {
    /// The eval run that the answers come from.
    pub eval_run: Option<String>,
    /// A hash of each answer's id.
    pub answer_ids: Vec<u64>,
    /// The answers are in the portal's shape, and not the API's.
    pub is_from_portal: bool,
    /// The file's last page says that there is another.
    pub has_more_pages: bool,
    /// The step of each eval run that the file names.
    pub steps_by_eval_run: BTreeMap<String, Step>,
}

fn notes(part: &Part) -> &Notes {
    static NONE: Notes = Notes {
        eval_run: None,
        answer_ids: Vec::new(),
        is_from_portal: false,
        has_more_pages: false,
        steps_by_eval_run: BTreeMap::new(),
    };
    part.notes.get().unwrap_or(&NONE)
}

pub fn are_of_one_eval_run(a: &Part, b: &Part) -> bool {
    notes(a).eval_run == notes(b).eval_run
}

/// Gives answers their steps, and counts each answer once.
pub fn place_answers(parts: &mut Vec<Part>, context: Context) -> Result<(), Fault> {
    keep_one_shape_of_each(parts);
    note_missing_pages(parts);
    let steps: BTreeMap<String, Step> = parts.iter().flat_map(|part| notes(part).steps_by_eval_run.clone()).collect();
    let mut seen = HashSet::new();
    for part in parts.iter_mut().filter(|part| part.has_rollouts()) {
        // The label was the eval run's id, which kept its answers apart from the others' in one file.
        part.label = None;
        part.is_companion = false;
        let Notes { eval_run, answer_ids, .. } = notes(part).clone();
        let step = match eval_run.as_ref().and_then(|id| steps.get(id)) {
            Some(&step) => step,
            None => guess_step(part, context.options)?,
        };
        part.set_step(step);

        let folder = paths::base_folder(&part.path).to_string();
        let count_before = part.run.rollouts.len();
        let mut answer_ids = answer_ids.into_iter();
        part.run.rollouts.retain(|_| seen.insert((folder.clone(), eval_run.clone(), answer_ids.next())));
        if part.run.rollouts.len() < count_before {
            part.notice(None, "Answers that another page or file has too are counted once.");
        }
    }
    Ok(())
}

fn note_missing_pages(parts: &mut [Part]) {
    for index in 0..parts.len() {
        let page = &parts[index];
        let is_its_last_page = |other: &Part| are_pages_of_one_list(page, other) && !notes(other).has_more_pages;
        if notes(page).has_more_pages && !parts.iter().any(is_its_last_page) {
            parts[index].notice(None, "The list goes on in a page that is not among the files.");
        }
    }
}

fn are_pages_of_one_list(a: &Part, b: &Part) -> bool {
    a.format == b.format
        && are_of_one_eval_run(a, b)
        && a.run.checkpoints.is_empty() == b.run.checkpoints.is_empty()
        && notes(a).steps_by_eval_run.is_empty() == notes(b).steps_by_eval_run.is_empty()
}

fn guess_step(part: &mut Part, options: &Options) -> Result<Step, Fault> {
    let in_path = paths::step_in(&part.path);
    let reason = match in_path {
        Some(_) => "The answers have no step, so it is taken from the path.",
        None => "The answers have no step. Open them together with the list of eval runs, which has it.",
    };
    part.decide_step(Guess::new(Subject::Step, &part.path, &in_path.unwrap_or(0).to_string(), reason, &[]), options)
}

/// How many answers of one eval run there are in each shape; `None` when no file has that shape.
#[derive(Clone, Default)]
struct AnswerCounts {
    from_portal: Option<usize>,
    from_api: Option<usize>,
}

/// The portal's export numbers its answers otherwise than the API, so of one eval run only the fuller shape is kept.
fn keep_one_shape_of_each(parts: &mut Vec<Part>) {
    let mut counts: BTreeMap<String, AnswerCounts> = BTreeMap::new();
    for part in parts.iter() {
        let Notes { eval_run: Some(id), is_from_portal, .. } = notes(part) else { continue };
        let counts = counts.entry(id.clone()).or_default();
        let count = if *is_from_portal { &mut counts.from_portal } else { &mut counts.from_api };
        *count.get_or_insert(0) += part.run.rollouts.len();
    }
    let has_other_shape = |part: &mut Part| {
        let Notes { eval_run: Some(id), is_from_portal, .. } = notes(part) else { return false };
        let keeps_portal = counts[id].from_portal > counts[id].from_api;
        *is_from_portal != keeps_portal
    };
    let dropped: Vec<Part> = parts.extract_if(.., has_other_shape).collect();
    for part in dropped {
        if let Some(kept) = parts.iter_mut().find(|kept| are_of_one_eval_run(kept, &part)) {
            kept.notes.edit(|kept: &mut Notes| kept.steps_by_eval_run.extend(notes(&part).steps_by_eval_run.clone()));
            note_repeat(&part.path, kept);
        }
    }
}
