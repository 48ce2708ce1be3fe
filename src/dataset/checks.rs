//! Turns a file's lines into rows, and checks each line, each file, and the files against each other.

use std::collections::BTreeMap;

use super::open::Line;
use super::{Dataset, File, Kind, Problem, Row};
use crate::base::figures::count;
use crate::run::Split;

/// OpenAI's limits.
const MAX_TRAINING_ROWS: usize = 50_000;
const MAX_VALIDATION_ROWS: usize = 1000;

/// Something wrong with a line, before it is given its place.
struct LineProblem {
    kind: Kind,
    message: String,
}

/// Adds a file's rows to the dataset, with the problems that the file shows on its own.
pub fn add_file(dataset: &mut Dataset, mut file: File, lines: Vec<Line>) {
    // A row that has a reference and ends with a reply is a mistake, and no chat.
    file.is_chat = holds_for_most(&lines, |line| {
        line.last_role != "user" && !line.as_chat.is_empty() && (!line.has_named_reference || line.has_only_label)
    });
    let expects_named_reference = holds_for_most(&lines, |line| line.has_named_reference);
    let file_index = dataset.summary.files.len();
    file.first_row = dataset.rows.len();
    for line in &lines {
        let first_row = dataset.rows.len();
        let is_ready_to_train_on = line.last_role == "user" && line.has_named_reference;
        let problems = if file.is_chat && !line.as_chat.is_empty() && !is_ready_to_train_on {
            dataset.rows.extend(line.as_chat.iter().map(|(row, _)| *row));
            check_chat(line)
        } else {
            let problems = check_row(line, expects_named_reference);
            if let Some(row) = line.as_row {
                let is_valid = !problems.iter().any(|problem| problem.kind.is_error());
                dataset.rows.push(Row { is_valid, ..row });
            }
            problems
        };
        let row = if dataset.rows.len() > first_row { Some(first_row) } else { None };
        for LineProblem { kind, message } in problems {
            dataset.summary.add_problem(Problem { kind, file: file_index, line: line.number, row, message });
        }
    }
    file.rows = dataset.rows.len() - file.first_row;
    check_row_count(dataset, &file);
    dataset.summary.files.push(file);
}

/// Whether `test` holds for more than half of the lines that could be read.
fn holds_for_most(lines: &[Line], test: fn(&Line) -> bool) -> bool {
    let readable = lines.iter().filter(|line| line.fault.is_none());
    2 * readable.clone().filter(|line| test(line)).count() > readable.count()
}

fn check_chat(line: &Line) -> Vec<LineProblem> {
    if line.as_chat.iter().all(|&(_, has_reference)| has_reference) {
        return Vec::new();
    }
    let message = "A reply in this chat is empty, so its row has no reference.".into();
    vec![LineProblem { kind: Kind::NoReference, message }]
}

fn check_row(line: &Line, expects_named_reference: bool) -> Vec<LineProblem> {
    if let Some((kind, message)) = line.fault.clone() {
        return vec![LineProblem { kind, message }];
    }
    let mut problems = Vec::new();
    if line.last_role != "user" {
        let message = format!("The last message has the role “{}”. It must be the user's.", line.last_role);
        problems.push(LineProblem { kind: Kind::LastNotUser, message });
    }
    if line.has_system_message {
        let message = "It has a system message. The o-series models want the role “developer”.".into();
        problems.push(LineProblem { kind: Kind::SystemMessage, message });
    }
    let has_reference = if expects_named_reference { line.has_named_reference } else { line.has_any_reference };
    if !has_reference {
        let message = "Its reference is missing or empty, so a grader has nothing to compare with.".into();
        problems.push(LineProblem { kind: Kind::NoReference, message });
    }
    problems
}

fn check_row_count(dataset: &mut Dataset, file: &File) {
    let (limit, purpose) = match file.split {
        Split::Train => (MAX_TRAINING_ROWS, "training"),
        Split::Eval => (MAX_VALIDATION_ROWS, "validation"),
    };
    if file.rows > limit {
        let message =
            format!("The file has {} rows, and OpenAI takes {} for {purpose}.", count(file.rows), count(limit));
        add_problem_at_row(dataset, Kind::TooManyRows, file.first_row + limit, message);
    }
}

fn add_problem_at_row(dataset: &mut Dataset, kind: Kind, row: usize, message: String) {
    let Row { file, line, .. } = dataset.rows[row];
    dataset.summary.add_problem(Problem { kind, file, line, row: Some(row), message });
}

/// The indexes of the rows where a prompt was first seen.
struct FirstSeen {
    overall: usize,
    /// In the latest file that has the prompt.
    in_file: usize,
}

/// Finds repeats within a file, and validation prompts that occur in training. Training files must come first.
pub fn across_files(dataset: &mut Dataset) {
    let mut seen: BTreeMap<u64, FirstSeen> = BTreeMap::new();
    for index in 0..dataset.rows.len() {
        let row = dataset.rows[index];
        let Some(hash) = row.text_hash else { continue };
        let first_seen = seen.entry(hash).or_insert(FirstSeen { overall: index, in_file: index });

        let original = dataset.rows[first_seen.in_file];
        if original.file != row.file {
            first_seen.in_file = index;
        } else if first_seen.in_file != index {
            let differing =
                if original.label_hash == row.label_hash { "" } else { ", with another reference or other tags" };
            let message = format!("It repeats the prompt of line {}{differing}.", original.line);
            add_problem_at_row(dataset, Kind::Duplicate, index, message);
        }

        let first = dataset.rows[first_seen.overall];
        let first_file = &dataset.summary.files[first.file];
        if first_file.split == Split::Train && dataset.summary.files[row.file].split == Split::Eval {
            let message =
                format!("This validation prompt is also trained on, at line {} of {}.", first.line, first_file.path);
            add_problem_at_row(dataset, Kind::Leak, index, message);
        }
    }
    dataset.summary.prompts = seen.len();
    dataset.summary.problems.sort_by_key(|problem| (problem.file, problem.line, problem.kind));
}
