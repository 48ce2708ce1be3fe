use std::path::Path;

use serde_json::{Value, json};

use super::{Transcripts, grid_csv, write_document};
use crate::analysis::Analysis;
use crate::report;
use crate::run::Run;
use crate::store::Store;
use crate::testing::{files_in, open_files, run_and_store};

fn document(run: &Run, store: &Store, transcripts: Transcripts) -> Vec<u8> {
    let mut bytes = Vec::new();
    pollster::block_on(write_document(run, store, transcripts, &mut |piece| bytes.extend(piece))).unwrap();
    bytes
}

fn csv(run: &Run, store: &Store) -> Vec<u8> {
    let mut bytes = Vec::new();
    pollster::block_on(grid_csv(run, store, &Analysis::of(run).grid, &mut |piece| bytes.extend(piece))).unwrap();
    bytes
}

fn reopened(bytes: &[u8]) -> Run {
    open_files(&[("export", bytes)], 4096).unwrap().0.remove(0)
}

/// The id, text and scores of each question that has any.
fn cells(run: &Run) -> Vec<Value> {
    let grid = Analysis::of(run).grid;
    let rows = grid.questions.iter().filter_map(|question| {
        let scores: Vec<_> = question.scores(&grid.steps).map(|score| (score.step, score.mean)).collect();
        let prompt = &run.prompts[question.prompt];
        (!scores.is_empty()).then(|| json!([prompt.id, prompt.label, scores]))
    });
    rows.collect()
}

/// `MORE_CASES` may name further folders of cases, parted as in `PATH`.
#[test]
fn every_case_reopens_from_its_exports() {
    let own = ["tests/formats", "tests/cases"].map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let more: Vec<_> = std::env::var_os("MORE_CASES").iter().flat_map(std::env::split_paths).collect();
    let cases = own.iter().chain(&more).flat_map(|folder| folder.read_dir().unwrap()).map(|it| it.unwrap().path());
    let mut tried = 0;
    for case in cases.filter(|case| case.is_dir()) {
        let files = files_in(&case);
        let files: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
        let Ok((runs, store)) = open_files(&files, 1 << 16) else { continue };
        for run in &runs {
            let expected = report::to_json(run, &[]);
            for transcripts in [Transcripts::All, Transcripts::ValidationOnly] {
                let bytes = document(run, &store, transcripts);
                assert!(serde_json::from_slice::<Value>(&bytes).is_ok(), "{case:?}");
                let found = report::to_json(&reopened(&bytes), &[]);
                for (key, value) in crate::base::json::entries(&expected) {
                    assert_eq!(&found[key], value, "{case:?}, {transcripts:?}: {key}");
                }
            }
            if !cells(run).is_empty() {
                assert_eq!(cells(&reopened(&csv(run, &store))), cells(run), "{case:?}");
            }
            tried += 1;
        }
    }
    assert!(tried > 30, "only {tried} runs opened");
}

#[test]
fn awkward_text_survives_the_grid_and_is_never_a_formula() {
    let texts =
        ["=1+1", "'=1", "''@a", "'tis", "-5", "007", "1,234", "Total", "a \"b\"; c", "", "Step 5", "{\"a\": 1}"];
    let rows = texts.iter().zip(0..).flat_map(|(text, index)| {
        let id = if text.is_empty() || *text == "Total" { format!("q{index}") } else { (*text).into() };
        [0, 1000].map(|step| json!({"split": "eval", "step": step, "prompt_id": id, "prompt": text, "reward": 1.125}))
    });
    let (run, store) = run_and_store(rows);
    let bytes = csv(&run, &store);
    assert!(["\"=", "\"-", "\"@"].iter().all(|start| !String::from_utf8_lossy(&bytes).contains(start)));
    assert_eq!(cells(&run).len(), texts.len());
    assert_eq!(cells(&reopened(&bytes)), cells(&run));
}

#[test]
fn unknown_fields_come_out_as_they_went_in() {
    let source = json!({
        "format": "rollscope", "version": 1, "none": [], "nothing": null, "some": [[], 1], "object": {}, "logs": [],
        "rollouts": [{"step": 1, "prompt": "Who?", "completion": "Ann", "reward": 1, "characters": ["Ann"]}],
    });
    let (runs, store) = open_files(&[("run.json", source.to_string().as_bytes())], 7).unwrap();
    let exported: Value = serde_json::from_slice(&document(&runs[0], &store, Transcripts::All)).unwrap();
    for place in ["/none", "/nothing", "/some", "/object", "/rollouts/0/characters"] {
        assert_eq!(exported.pointer(place), source.pointer(place), "{place}");
    }
    assert_eq!(runs[0].notices.listed, []);
}
