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
fn namesakes_take_as_many_folders_as_tell_them_apart() {
    let [first, second, third] = [0.25, 0.5, 1.0].map(|reward| rows("train", 1..3, reward));
    let found = sizes(&[("x/a/s0/run.jsonl", &first), ("x/a/s1/run.jsonl", &second), ("x/b/s0/run.jsonl", &third)]);
    assert_eq!(found.into_iter().map(|(name, _)| name).collect::<Vec<_>>(), ["a/s0", "a/s1", "b/s0"]);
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

fn curve(steps: std::ops::Range<u32>, offset: f64) -> String {
    lines(steps.map(|step| json!({"step": step, "train/reward": offset + f64::from(step) / 64.0})))
}

#[test]
fn steps_that_do_not_overlap_are_no_evidence() {
    let (early, late) = (curve(0..5, 0.0), curve(5..9, 0.5));
    assert_eq!(sizes(&[("out/lr1_seed0.jsonl", &early), ("out/lr3_seed1.jsonl", &late)]).len(), 2);
    assert_eq!(sizes(&[("out/metrics_1.jsonl", &early), ("out/metrics_2.jsonl", &late)]).len(), 1);
    let (early, late) = (rows("eval", 0..3, 0.0), rows("eval", 3..6, 1.0));
    assert_eq!(sizes(&[("out/small.jsonl", &early), ("out/large.jsonl", &late)]).len(), 2);
}

#[test]
fn the_splits_of_two_experiments_pair_off_by_name() {
    let (train, eval) = (rows("train", 1..4, 0.5), rows("eval", 0..2, 0.5));
    assert_eq!(sizes(&[("exp_a_train.jsonl", &train), ("exp_b_val.jsonl", &eval)]).len(), 2);
    let (other_train, other_eval) = (rows("train", 1..6, 1.0), rows("eval", 0..3, 1.0));
    let files = [
        ("ppo_train.jsonl", &*train),
        ("ppo_val.jsonl", &eval),
        ("grpo_train.jsonl", &other_train),
        ("grpo_val.jsonl", &other_eval),
    ];
    assert_eq!(sizes(&files).iter().map(|(_, rollouts)| *rollouts).collect::<Vec<_>>(), [8, 5]);
}

#[test]
fn a_join_is_a_guess_that_each_half_can_make_again() {
    let files = texts(&[("out/a.jsonl", &rows("train", 1..4, 0.5)), ("out/b.jsonl", &rows("eval", 0..2, 0.5))]);
    assert!(has_notice(&runs(&files)[0], "Joined files: one run"));
    let apart = runs_assuming(&files, "join:out/a.jsonl", "separate runs");
    assert_eq!(apart.len(), 2);
    assert!(apart.iter().all(|half| half.provenance.guesses.iter().any(|guess| guess.key == "join:out/a.jsonl")));
}

#[test]
fn the_user_can_say_that_a_log_resumes_another() {
    let files = texts(&[("first.jsonl", &curve(1..9, 0.0)), ("second.jsonl", &curve(7..10, 0.5))]);
    assert_eq!(runs(&files).len(), 2);
    let joined = runs_assuming(&files, "join", "one run");
    let rewards = logged_rewards(&joined[0].run, "train");
    assert_eq!((joined.len(), rewards.len(), rewards[6], &joined[0].run.restarts), (1, 9, (7, 0.609_375), &vec![7]));
}

#[test]
fn unrelated_files_take_one_line_and_no_notice() {
    let log = curve(0..5, 0.0);
    let files =
        [("out/metrics.jsonl", &*log), ("out/config.json", "{\"lr\": \"x\"}"), ("out/a.py", "x"), ("out/b.pt", "x")];
    let Imported { run, provenance } = open(&texts(&files), 4096).unwrap().0.remove(0);
    assert_eq!(
        provenance.files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>(),
        ["out/metrics.jsonl", "3 other files"]
    );
    assert_eq!(run.notices.listed, []);
}

#[test]
fn a_refusal_says_what_the_file_is() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n";
    assert!(fault(&texts(&[("run.jsonl", pointer)])).to_string().contains("git lfs pull"));
}

#[test]
fn files_named_by_date_are_not_one_run() {
    assert_eq!(sizes(&[("20300101.jsonl", &curve(0..5, 0.0)), ("20300102.jsonl", &curve(5..9, 0.5))]).len(), 2);
}

#[test]
fn a_test_set_does_not_carry_on_the_validation_curve() {
    let checks =
        |steps: std::ops::Range<u32>, score: f64| lines(steps.map(|step| json!({"step": step, "accuracy": score})));
    let found = runs(&texts(&[("ppo_val.jsonl", &checks(0..3, 0.25)), ("ppo_test.jsonl", &checks(3..5, 0.75))]));
    assert_eq!([logged_rewards(&found[0], "eval").len(), logged_rewards(&found[0], "eval/test").len()], [3, 2]);
}

#[test]
fn a_join_is_undone_by_naming_any_of_its_files() {
    let files = texts(&[("out/a.jsonl", &rows("train", 1..4, 0.5)), ("out/b.jsonl", &rows("eval", 0..2, 0.5))]);
    assert_eq!(runs_assuming(&files, "join:out/b.jsonl", "separate runs").len(), 2);
}

#[test]
fn a_log_that_disagrees_with_the_answers_beside_it_is_pointed_out() {
    let answer = |row: u32| json!({"split": "eval", "step": row / 20, "prompt": format!("q{}", row % 20), "reward": 1});
    let answers = lines((0..80).map(answer));
    for (reward, is_pointed_out) in [(1.0, false), (0.5, true)] {
        let log = lines((0..4).map(|step| json!({"step": step, "eval/reward": reward})));
        let found = runs(&texts(&[("out/answers.jsonl", &answers), ("out/metrics.jsonl", &log)]));
        assert_eq!(has_notice(&found[0], "may be of two runs"), is_pointed_out);
    }
}
