//! Every sample run, saved in each way and opened again.

use std::path::Path;

use serde_json::{Value, json};

use super::page::{Files, Page};
use crate::engine::queries::export::Export;
use crate::import::pack::tests::packed;
use crate::testing::files_in;

const WHOLE: Export = Export::Document { has_training_text: true, marks: Vec::new() };

/// Calls `check` with each run of each sample on screen, and fails with all that it complains of.
fn each_sample(check: impl Fn(&Page, &Files) -> Option<String>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["tests/formats", "tests/cases"].into_iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let (mut run_count, mut complaints) = (0, Vec::new());
    for folder in folders.map(|entry| entry.unwrap().path()).chain([root.join("examples/runs/four-questions")]) {
        let (page, files) = (Page::new(), files_in(&folder));
        // Some samples are there to be refused.
        let runs = page.open_files(&files).map(|opened| opened.choices).unwrap_or_default();
        for name in runs.into_iter().map(|run| run.label) {
            page.show(&name).unwrap();
            complaints.extend(check(&page, &files).map(|complaint| format!("{folder:?}, {name}: {complaint}")));
            run_count += 1;
        }
    }
    assert!(run_count > 30 && complaints.is_empty(), "of {run_count} runs:\n{}", complaints.join("\n"));
}

/// The first place where two values differ.
fn difference(before: &Value, after: &Value) -> Option<String> {
    let within = |key: &dyn ToString, a, b| difference(a, b).map(|rest| format!(".{}{rest}", key.to_string()));
    match (before, after) {
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
            a.iter().find_map(|(key, a)| within(key, a, &after[key]))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            (0..a.len()).find_map(|at| within(&at, &a[at], &b[at]))
        }
        _ => (before != after).then(|| format!(": {before} became {after}")),
    }
}

#[test]
fn a_document_reopens_to_the_same_report() {
    each_sample(|page, _| {
        let mut report = page.report();
        report["other_runs"] = json!([]);
        difference(&report, &Page::showing("export.json", page.export(WHOLE).unwrap()).report())
    });
}

#[test]
fn a_grid_reopens_to_the_same_cells() {
    let cells = |page: &Page| {
        let scored = |question: &Value| {
            let scores = question["scores"].as_array().unwrap().iter().filter(|score| !score["mean"].is_null());
            json!([question["id"], Value::from_iter(scores.map(|score| json!([score["step"], score["mean"]])))])
        };
        let questions = page.report()["questions"].take();
        Value::from_iter(questions.as_array().unwrap().iter().map(scored).filter(|row| row[1] != json!([])))
    };
    each_sample(|page, _| {
        let (before, reopened) = (cells(page), Page::new());
        if before == json!([]) {
            return None;
        }
        match reopened.open_files(&vec![("grid.csv".into(), page.export(Export::Grid).unwrap())]) {
            Ok(_) => difference(&before, &cells(&reopened)),
            Err(failure) => Some(failure.message),
        }
    });
}

#[test]
fn a_pack_gives_the_same_report_and_the_same_export() {
    each_sample(|page, files| {
        let reopened = Page::new();
        reopened.open_files(&packed(files)).unwrap();
        reopened.show(&page.summary().line.name).unwrap();
        let exported = |page: &Page| serde_json::from_slice::<Value>(&page.export(WHOLE).unwrap()).unwrap();
        difference(&page.report_of_numbers(), &reopened.report_of_numbers())
            .or_else(|| difference(&exported(page), &exported(&reopened)))
    });
}
