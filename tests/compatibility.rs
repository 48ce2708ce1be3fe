//! Files that people have saved keep their meaning. Those in `tests/compatibility` are frozen: a new
//! version of the format adds files beside them.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

fn report(name: &str) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compatibility").join(name);
    let output = Command::new(env!("CARGO_BIN_EXE_rollscope")).args(["report", "--json"]).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn columns(list: &Value, keys: &[&str]) -> Value {
    list.as_array().unwrap().iter().map(|item| Value::from_iter(keys.iter().map(|key| item[key].clone()))).collect()
}

/// Both files hold the same run.
fn assert_is_the_capitals_run(report: &Value) {
    assert_eq!([&report["run"]["name"], &report["run"]["status"]], ["capitals", "complete"]);
    assert_eq!(["prompts", "rollouts", "unscored", "errors"].map(|key| &report["counts"][key]), [3, 8, 1, 1]);
    let curve =
        |split: &str| columns(&report["curves"][split], &["step", "mean_reward", "solve_rate", "response_length"]);
    assert_eq!(curve("train"), json!([[1, 0.5, 1.0, 8.0], [2, 1.25, 1.0, null]]));
    assert_eq!(curve("eval"), json!([[0, 0.25, 0.5, 15.0], [2, 1.5, 1.0, 5.0]]));
    assert_eq!(report["components"]["exact"]["train"][0]["mean_reward"], 0.375);
    let questions = json!([["peru", "Capital of Peru?"], ["chad", "Capital of Chad?"]]);
    assert_eq!(columns(&report["questions"], &["id", "text"]), questions);
    assert_eq!([&report["verdict"]["gain"]["value"], &report["scale"]["top"]], [1.25, 2.0]);
}

#[test]
fn a_version_1_document_keeps_its_numbers() {
    let report = report("run-1.json");
    assert_is_the_capitals_run(&report);
    assert_eq!((&report["restarts"], &report["counts"]["skipped"]), (&json!([1]), &json!(1)));
    assert_eq!(columns(&report["notices"], &["file", "line"]), json!([["run.jsonl", 7]]));
    assert_eq!(report["comparisons"].as_array().unwrap().len(), 1);
}

#[test]
fn version_1_rows_keep_their_numbers() {
    let report = report("run-1.jsonl");
    assert_is_the_capitals_run(&report);
    assert_eq!(report["notices"], json!([]));
}
