//! `rollscope report`, run as a user runs it, on the example runs.

use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollscope"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/runs")).arg("report").args(arguments);
    command
}

fn report(arguments: &[&str]) -> Output {
    command(arguments).output().unwrap()
}

fn text(arguments: &[&str]) -> String {
    String::from_utf8(report(arguments).stdout).unwrap()
}

const FOUR_QUESTIONS: &str = "four-questions/run.json";
const BASELINE: &str = "baseline/rollouts.jsonl.gz";

#[test]
fn four_questions_read_as_the_reference_does() {
    let printed = text(&[FOUR_QUESTIONS]);
    let verdict = ["Real gain; flat after 15\n", "0.63 → 0.92", "on new questions, 95%: −0.10 to +0.70", "Step 15"];
    let readings =
        ["Learning, levels off after 15\n", "Learning\n", "One bad sample at 10\n", "Ceiling: says nothing\n"];
    for words in verdict.iter().chain(&readings) {
        assert!(printed.contains(words), "{words:?} is not in:\n{printed}");
    }
}

#[test]
fn healthy_beats_the_baseline_over_forty_questions() {
    let printed = text(&["healthy/rollouts.jsonl.gz", "--against", BASELINE]);
    assert!(printed.contains("healthy scores 0.80 against 0.64 for baseline, over 40 matched questions"), "{printed}");
}

#[test]
fn high_lr_beats_the_baseline_only_at_its_best() {
    let printed = text(&["--json", "high-lr/rollouts.jsonl.gz", "--against", BASELINE]);
    let comparison = &serde_json::from_str::<Value>(&printed).unwrap()["comparisons"][0];
    assert_eq!((&comparison["outcome"], &comparison["only_best_wins_at"]), (&json!("no_gain"), &json!(25)));
}

#[test]
fn the_exit_status_tells_a_finding_from_a_mistake() {
    let status = |flag, value| report(&[FOUR_QUESTIONS, flag, value]).status.code();
    assert_eq!(status("--fail-on", "overfitting,always_zero"), Some(0));
    assert_eq!(status("--fail-on", "overfitting,plateau"), Some(1));
    assert_eq!(status("--fail-on", "overfiting"), Some(2));
    assert_eq!(status("--run", "Four questions (illustrative)"), Some(0));
    assert_eq!(status("--run", "another"), Some(2));
    assert_eq!(status("--step", "7"), Some(2));
}

#[test]
fn a_runs_own_baselines_are_compared_and_its_escape_codes_dropped() {
    let answers =
        |reward| ["a", "b", "c"].map(|id| json!({"split": "eval", "step": 0, "prompt_id": id, "reward": reward}));
    let run = json!({
        "format": "rollscope", "version": 1, "run": {"name": "\u{1b}[2Jmine\u{7}"}, "rollouts": answers(0.75),
        "baselines": [{"name": "large", "rollouts": answers(0.25)}],
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, run.to_string()).unwrap();
    let printed = text(&[file.path().to_str().unwrap()]);
    assert!(printed.contains("At step 0, mine scores 0.75 against 0.25 for large"), "{printed}");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&[FOUR_QUESTIONS]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn a_missing_temporary_folder_is_an_error_that_names_it() {
    let output = command(&["healthy/rollouts.jsonl.gz", BASELINE]).env("TMPDIR", "/no/such/folder").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(message.contains("a temporary file in \"/no/such/folder\", which cannot be written"), "{message}");
}
