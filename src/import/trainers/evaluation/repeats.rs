//! A checkpoint that was evaluated more than once. The harness keeps every file, each with its date in its name.

use std::collections::BTreeMap;

use super::{ScoreNames, mode_of};
use crate::import::part::Part;
use crate::import::paths;
use crate::run::Step;

/// Where lm-eval and lighteval note that only some questions were asked.
const LIMITS: [&str; 2] = ["limit", "max_samples"];

/// Files that are equal in this are evaluations of one thing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Evaluated {
    folder: String,
    model: Option<String>,
    step: Option<Step>,
    task: String,
    has_answers: bool,
}

/// A trial on a few questions never displaces a whole evaluation. Each field outranks those below it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence<'a> {
    is_unlimited: bool,
    answers: usize,
    date: &'a str,
}

fn precedence(part: &Part) -> Precedence<'_> {
    let config = part.run.details.0.get("config");
    Precedence {
        is_unlimited: config.is_none_or(|config| LIMITS.iter().all(|limit| config[limit].is_null())),
        answers: part.run.rollouts.len(),
        date: paths::stem(&part.path).rsplit('_').next().unwrap_or_default(),
    }
}

pub fn keep_latest(parts: &mut Vec<Part>) {
    let mut rivals: BTreeMap<Evaluated, Vec<usize>> = BTreeMap::new();
    for (position, part) in parts.iter().enumerate().filter(|(_, part)| !part.is_stepless) {
        for task in part.notes.get().into_iter().flat_map(|ScoreNames(tasks)| tasks.keys()) {
            let evaluated = Evaluated {
                folder: paths::folder(part.place()).into(),
                model: part.label.clone(),
                step: part.only_step(),
                task: task.clone(),
                has_answers: part.has_rollouts(),
            };
            rivals.entry(evaluated).or_default().push(position);
        }
    }
    for (Evaluated { task, .. }, mut positions) in rivals {
        positions.sort_by_key(|&position| precedence(&parts[position]));
        let Some((&kept, displaced)) = positions.split_last() else { continue };
        for &position in displaced {
            let file = paths::file_name(&parts[position].path).to_string();
            let message = format!("{task} was evaluated more than once here. This file counts, and {file:?} does not.");
            parts[kept].notice(None, message);
            remove_task(&mut parts[position], &task);
        }
    }
    parts.retain(|part| part.notes.get().is_none_or(|ScoreNames(tasks)| !tasks.is_empty()));
}

fn remove_task(part: &mut Part, task: &str) {
    part.notes.edit(|ScoreNames(tasks)| {
        tasks.remove(task);
    });
    let mode = mode_of(task);
    for name in part.logged.names(&mode).map(String::from).collect::<Vec<_>>() {
        part.logged.remove(&mode, &name);
    }
}
