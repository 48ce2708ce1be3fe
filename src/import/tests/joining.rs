//! Which files make one run.

use serde_json::json;

use super::*;
use crate::testing::lines;

fn rows(split: &str, steps: std::ops::Range<u32>, reward: f64) -> String {
    lines(steps.map(|step| json!({"split": split, "step": step, "prompt": "a", "reward": reward})))
}

fn sizes(files: &[(&str, &str)]) -> Vec<(String, usize)> {
    runs(&texts(files)).iter().map(|run| (run.name(), run.counted().count())).collect()
}

#[test]
fn files_that_complete_each_other_are_one_run() {
    let train = rows("train", 1..4, 0.5);
    let eval = rows("eval", 0..2, 0.5);
    assert_eq!(sizes(&[("out/a.jsonl", &train), ("out/b.jsonl", &eval)]), [("out".into(), 5)]);
    assert_eq!(sizes(&[("out/rank0.jsonl", &train), ("out/rank1.jsonl", &train)]), [("out".into(), 6)]);
}

#[test]
fn files_that_claim_the_same_steps_are_two_runs() {
    let low = rows("train", 1..3, 0.5);
    let high = rows("train", 1..4, 1.0);
    assert_eq!(
        sizes(&[("low.jsonl", &low), ("high.jsonl", &high)]),
        [("high.jsonl".into(), 3), ("low.jsonl".into(), 2)]
    );
    assert_eq!(sizes(&[("a/run.jsonl", &low), ("b/run.jsonl", &high)]), [("b".into(), 3), ("a".into(), 2)]);
}

#[test]
fn a_copy_counts_once_even_when_it_was_taken_earlier() {
    let early = rows("train", 1..3, 0.5);
    let late = rows("train", 1..5, 0.5);
    assert_eq!(sizes(&[("a.jsonl", &early), ("b.jsonl", &late), ("backup/b.jsonl", &late)]), [("b.jsonl".into(), 4)]);
}

#[test]
fn a_named_run_may_be_resumed_in_another_file() {
    let named = |rows: String| format!("{{\"run\": {{\"id\": \"r\"}}}}\n{rows}");
    let files = [("b.jsonl", named(rows("train", 1..5, 0.0))), ("a.jsonl", named(rows("train", 3..6, 1.0)))];
    let run = &runs(&files.into_iter().map(|(path, text)| (path.into(), text.into())).collect())[0];
    assert_eq!(run.counted().filter_map(|rollout| rollout.reward).collect::<Vec<_>>(), [0.0, 0.0, 1.0, 1.0, 1.0]);
    assert_eq!(run.restarts, [3]);
}

#[test]
fn logs_that_disagree_are_two_runs() {
    let state = |reward: f64| json!({"log_history": [{"step": 1, "reward": reward}]}).to_string();
    assert_eq!(sizes(&[("out/one.json", &state(0.25)), ("out/two.json", &state(0.5))]).len(), 2);
}

#[test]
fn every_fixture_stays_its_own_run_in_one_drop() {
    let names = ["trl-folder", "verl-folder", "hosted-api", "tinker", "ms-swift", "tensorboard-csv"];
    let found = runs(&names.into_iter().flat_map(fixture).collect());
    assert_eq!(found.iter().map(|run| run.rollouts.len()).collect::<Vec<_>>(), [16, 16, 6, 4, 2, 0]);
}

#[test]
fn an_evaluation_beside_a_training_run_is_its_baseline() {
    let found = runs(&["verl-folder", "verifiers"].into_iter().flat_map(fixture).collect());
    assert_eq!((found.len(), found[0].baselines[0].name(), found[0].baselines[0].rollouts.len()), (1, "toy".into(), 4));
}

#[test]
fn the_refusal_that_says_most_is_reported() {
    let newer = r#"{"format": "rollscope", "version": 9}"#;
    assert!(matches!(fault(&texts(&[("a.txt", "notes"), ("b.pt", "x"), ("c.json", newer)])), Fault::TooNew { .. }));
}

#[test]
fn dumps_join_only_across_folders_that_lie_side_by_side() {
    let dump = |step: u32| json!({"input": "q", "output": "a", "score": 1, "step": step}).to_string();
    assert_eq!(sizes(&[("exp/a/1.jsonl", &dump(1)), ("exp/b/0.jsonl", &dump(0))]).len(), 1);
    assert_eq!(sizes(&[("one/rollouts/1.jsonl", &dump(1)), ("two/val/0.jsonl", &dump(0))]).len(), 2);
}
