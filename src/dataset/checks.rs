//! The checks on each line, on each file and between files.

use std::collections::BTreeMap;

use super::open::Line;
use super::{Dataset, File, Kind, Problem, Row};
use crate::base::figures::count;
use crate::run::Split;

/// OpenAI's limits.
const MAX_TRAINING_ROWS: usize = 50_000;
const MAX_VALIDATION_ROWS: usize = 1000;

pub fn add_file(dataset: &mut Dataset, mut file: File, lines: Vec<Line>) {
    let sound = || lines.iter().filter(|line| line.fault.is_none());
    let is_most = |test: fn(&Line) -> bool| 2 * sound().filter(|line| test(line)).count() > sound().count();
    // A row that has a reference and ends with a reply is a mistake, and no chat.
    file.is_chat = is_most(|line| line.last_role != "user" && !line.as_chat.is_empty() && !line.has_named_reference);
    let names_its_reference = is_most(|line| line.has_named_reference);
    let index = dataset.summary.files.len();
    file.first_row = dataset.rows.len();
    for line in lines {
        let (first_row, mut found) = (dataset.rows.len(), Vec::new());
        let is_ready = line.last_role == "user" && line.has_named_reference;
        if file.is_chat && !line.as_chat.is_empty() && !is_ready {
            if line.as_chat.iter().any(|(_, says_anything)| !says_anything) {
                found.push((Kind::NoReference, "A reply in this chat is empty, so its row has no reference.".into()));
            }
            dataset.rows.extend(line.as_chat.into_iter().map(|(row, _)| row));
        } else {
            found = line.fault.clone().map_or_else(|| of_row(&line, names_its_reference), |fault| vec![fault]);
            let is_sound = !found.iter().any(|(kind, _)| kind.is_error());
            dataset.rows.extend(line.as_it_is.map(|row| Row { is_sound, ..row }));
        }
        let row = (dataset.rows.len() > first_row).then_some(first_row);
        for (kind, message) in found {
            dataset.summary.note(Problem { kind, file: index, line: line.number, row, message });
        }
    }
    file.rows = dataset.rows.len() - file.first_row;
    let (most, split) =
        if file.split == Split::Train { (MAX_TRAINING_ROWS, "training") } else { (MAX_VALIDATION_ROWS, "validation") };
    if file.rows > most {
        let message = format!("The file has {} rows, and OpenAI takes {} for {split}.", count(file.rows), count(most));
        note_row(dataset, Kind::TooManyRows, file.first_row + most, message);
    }
    dataset.summary.files.push(file);
}

fn of_row(line: &Line, names_its_reference: bool) -> Vec<(Kind, String)> {
    let mut found = Vec::new();
    if line.last_role != "user" {
        found.push((
            Kind::LastNotUser,
            format!("The last message has the role “{}”. It must be the user's.", line.last_role),
        ));
    }
    if line.has_system_message {
        found.push((
            Kind::SystemMessage,
            "It has a system message. The o-series models want the role “developer”.".into(),
        ));
    }
    if !(if names_its_reference { line.has_named_reference } else { line.has_any_reference }) {
        found.push((
            Kind::NoReference,
            "Its reference is missing or empty, so a grader has nothing to compare with.".into(),
        ));
    }
    found
}

fn note_row(dataset: &mut Dataset, kind: Kind, at: usize, message: String) {
    let Row { file, line, .. } = dataset.rows[at];
    dataset.summary.note(Problem { kind, file, line, row: Some(at), message });
}

/// Repeats within a file, and validation prompts that occur in training. Training files come first.
pub fn across_files(dataset: &mut Dataset) {
    // For each prompt: its first row of all, and its first in the latest file that has it.
    let mut seen: BTreeMap<u64, [usize; 2]> = BTreeMap::new();
    for at in 0..dataset.rows.len() {
        let row = dataset.rows[at];
        let Some(hash) = row.text_hash else { continue };
        let firsts = seen.entry(hash).or_insert([at; 2]);
        let [first, in_file] = firsts.map(|at| dataset.rows[at]);
        if in_file.file != row.file {
            firsts[1] = at;
        } else if firsts[1] != at {
            let differing =
                if in_file.label_hash == row.label_hash { "" } else { ", with another reference or other tags" };
            note_row(
                dataset,
                Kind::Duplicate,
                at,
                format!("It repeats the prompt of line {}{differing}.", in_file.line),
            );
        }
        let [earlier, own] = [first, row].map(|row| &dataset.summary.files[row.file]);
        if (earlier.split, own.split) == (Split::Train, Split::Eval) {
            let message =
                format!("This validation prompt is also trained on, at line {} of {}.", first.line, earlier.path);
            note_row(dataset, Kind::Leak, at, message);
        }
    }
    dataset.summary.prompts = seen.len();
    dataset.summary.problems.sort_by_key(|problem| (problem.file, problem.line, problem.kind));
}
