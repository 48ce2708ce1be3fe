//! Opens each folder of `tests/formats` with the command line, and compares the report with its `expected.json`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
}

/// Reports on everything in a folder but its `expected.json`.
fn run(folder: &Path, flags: &[&str]) -> Output {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollscope"));
    command
        .current_dir(folder)
        .args(["report", "--json"])
        .args(flags)
        .args(names.filter(|name| name != "expected.json"));
    command.output().unwrap()
}

fn report(folder: &Path, flags: &[&str]) -> Value {
    let output = run(folder, flags);
    assert!(output.status.success(), "{folder:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Follows a dotted path, where `*` stands for every item of a list.
fn lookup(value: &Value, path: &str) -> Value {
    match path.split_once('.').unwrap_or((path, "")) {
        ("", _) => value.clone(),
        ("*", rest) => value.as_array().unwrap().iter().map(|item| lookup(item, rest)).collect(),
        (key, rest) => lookup(key.parse::<usize>().map_or(&value[key], |index| &value[index]), rest),
    }
}

fn is_close(got: &Value, want: &Value) -> bool {
    match (got, want) {
        (Value::Number(got), Value::Number(want)) => (got.as_f64().unwrap() - want.as_f64().unwrap()).abs() < 1e-6,
        (Value::Array(got), Value::Array(want)) => {
            got.len() == want.len() && got.iter().zip(want).all(|(a, b)| is_close(a, b))
        }
        _ => got == want,
    }
}

#[test]
fn each_fixture_gives_its_expected_report() {
    for folder in fixture("").read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        if let Some(words) = expected["error"].as_str() {
            let output = run(&folder, &[]);
            assert_eq!(output.status.code(), Some(2), "{folder:?}");
            assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{folder:?}");
            continue;
        }
        let mut wanted = expected["report"].as_object().cloned().unwrap_or_default();
        for count in ["rollouts", "prompts"] {
            wanted.extend(expected.get(count).map(|number| (format!("counts.{count}"), number.clone())));
        }
        for split in ["train", "eval"] {
            let means = || expected["mean_reward"][split].as_object().into_iter().flatten();
            wanted.insert(
                format!("curves.{split}.*.step"),
                means().map(|(step, _)| step.parse::<u32>().unwrap()).collect(),
            );
            wanted.insert(format!("curves.{split}.*.mean_reward"), means().map(|(_, mean)| mean.clone()).collect());
        }
        let report = report(&folder, &[]);
        for (path, want) in wanted {
            let got = lookup(&report, &path);
            assert!(is_close(&got, &want), "{folder:?}: {path} is {got}, expected {want}");
        }
    }
}

#[test]
fn columns_can_be_mapped_and_guesses_overridden() {
    let mapped = report(&fixture("table-ambiguous"), &["--map", "reward=alice", "--assume", "split=eval"]);
    assert_eq!(lookup(&mapped, "curves.eval.*.solve_rate"), json!([1.0]));
    let weighted = report(&fixture("trl-wandb-table"), &["--assume", "weights=exact=2,style=0"]);
    assert_eq!(lookup(&weighted, "curves.train.*.mean_reward"), json!([1.0]));
    let refusal = run(&fixture("verl-v1"), &["--assume", "split=sideways"]);
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("choose from train, eval"));
}

#[cfg(unix)]
#[test]
fn links_that_loop_or_lead_nowhere_do_no_harm() {
    let folder = tempfile::tempdir().unwrap();
    let dumps = folder.path().join("val");
    std::fs::create_dir(&dumps).unwrap();
    std::fs::copy(fixture("verl-v1/val/5.jsonl"), dumps.join("5.jsonl")).unwrap();
    std::os::unix::fs::symlink(folder.path(), dumps.join("loop")).unwrap();
    std::os::unix::fs::symlink("gone", dumps.join("6.jsonl")).unwrap();
    let report = report(folder.path(), &[]);
    assert_eq!((&report["counts"]["rollouts"], &report["other_runs"]), (&json!(2), &json!([])));
    assert!(lookup(&report, "notices.*.file").as_array().unwrap().contains(&json!("val/6.jsonl")));
}
