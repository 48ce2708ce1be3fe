//! Rollouts as people's own scripts save them: under a key, in lists, and with scores within objects.

use serde_json::{Value, json};

use super::homemade_logs::{mapping, only_run, open_with, says};
use super::*;
use crate::import::Role;
use crate::run::{Split, ValueKind};
use crate::testing::lines;

fn rewards(run: &Run) -> Vec<f64> {
    run.rollouts.iter().map(|rollout| rollout.reward.unwrap()).collect()
}

fn components(run: &Run) -> Vec<&str> {
    run.values.names(ValueKind::Component).map(|(_, name)| name).collect()
}

fn table_of(row: Value) -> Run {
    only_run(&[("rollouts.jsonl", &lines([row.clone(), row]))])
}

#[test]
fn rows_are_found_under_any_key_and_take_the_step_above_them() {
    let row =
        |number: u32| json!({"question": format!("Q{number}"), "response": "x".repeat(100), "correct": number < 250});
    let rows: Vec<Value> = (0..1000).map(row).collect();
    let document = json!({"task": "sums", "global_step": 40, "accuracy": 0.25, "graded": rows});
    let text = format!("{document:#}");
    let run = only_run(&[("out.json", &text)]);
    assert_eq!((run.rollouts.len(), rewards(&run).iter().sum::<f64>(), run.rollouts[0].step), (1000, 250.0, 40));

    let with_own_names = json!({"step": 40, "reward": 0.5, "results": [row(1), row(900)]});
    assert_eq!(rewards(&only_run(&[("out.json", &with_own_names.to_string())])), [1.0, 0.0]);

    let cut_off = only_run(&[("out.json", &text[..text.find("Q10\"").unwrap()])]);
    assert!(cut_off.rollouts.len() == 10 && says(&cut_off, "cut off"));
}

#[test]
fn lists_under_the_names_of_splits_and_steps_are_all_read() {
    let rows = |reward: f64| json!([{"prompt": "a", "reward": reward}, {"prompt": "b", "reward": reward}]);
    let document = json!({"step_5": {"train": rows(0.25), "val": rows(0.5)}, "step_10": {"val": rows(1.0)}});
    let run = only_run(&[("out.json", &document.to_string())]);
    let read: Vec<_> =
        run.rollouts.iter().step_by(2).map(|rollout| (rollout.step, rollout.split, rollout.reward)).collect();
    assert_eq!(read, [(5, Split::Train, Some(0.25)), (5, Split::Eval, Some(0.5)), (10, Split::Eval, Some(1.0))]);
}

#[test]
fn numbered_questions_are_not_steps() {
    let document = json!({"0": {"question": "a", "correct": true}, "1": {"question": "b", "correct": false}});
    let run = only_run(&[("out.json", &document.to_string())]);
    assert_eq!(run.rollouts.iter().map(|rollout| rollout.step).collect::<Vec<_>>(), [0, 0]);

    let attempts = json!([{"response": "x", "reward": 1}, {"response": "y", "reward": 0}]);
    let by_question: Value = (0..5).map(|number| (format!("q{number}"), attempts.clone())).collect();
    let run = only_run(&[("out.json", &by_question.to_string())]);
    assert_eq!((run.rollouts.len(), run.prompts.len()), (10, 5));
}

#[test]
fn a_row_may_hold_a_group_of_rollouts() {
    for row in [
        json!({"step": 1, "prompt": "a", "completions": ["x", "y"], "rewards": [1, 0], "reward": 0.5}),
        json!({"step": 1, "prompt": "a", "completion": ["x", "y"], "reward": [1, 0]}),
        json!({"step": 1, "question": "a", "gold": ["1", "one"], "responses": ["x", "y"], "scores": [1, 0]}),
        json!({"step": 1, "prompt": "a", "samples": [{"text": "x", "reward": 1}, {"text": "y", "reward": 0}]}),
        json!({"step": 1, "mean_reward": 0.5, "groups": [{"prompt": "a", "outputs": ["x", "y"], "rewards": [1, 0]}]}),
    ] {
        let run = table_of(row.clone());
        assert_eq!(
            (rewards(&run), run.prompts.len(), components(&run)),
            (vec![1.0, 0.0, 1.0, 0.0], 1, vec![]),
            "{row}"
        );
    }
    let columns = r#"{"prompts": ["a", "b"], "completions": ["x", "y"], "rewards": [0.25, 0.5]}"#;
    let run = only_run(&[("out.json", columns)]);
    assert_eq!((rewards(&run), run.prompts.len()), (vec![0.25, 0.5], 2));
}

#[test]
fn the_scores_of_one_rollouts_turns_are_not_rollouts() {
    let turns = json!([{"response": "x", "reward": 0}, {"response": "y", "reward": 1}]);
    assert_eq!(rewards(&table_of(json!({"step": 1, "question": "a", "turns": turns, "score": 3}))), [3.0, 3.0]);
    let by_token = json!({"step": 1, "question": "a", "response": "x", "rewards": [0, 0, 1], "score": 3});
    assert_eq!(rewards(&table_of(by_token)), [3.0, 3.0]);
}

#[test]
fn a_score_may_be_within_an_object_or_a_list_of_one() {
    let chat = json!([{"role": "user", "content": "a"}]);
    let in_lists = json!({"prompt": chat, "responses": ["x"], "rewards": [0.5], "reward_model": {"ground_truth": "7"}});
    let run = table_of(in_lists);
    assert_eq!((rewards(&run), components(&run)), (vec![0.5, 0.5], vec![]));

    let scores = json!({"total": 0.75, "format": 0.25});
    let run = table_of(json!({"step": 1, "prompt": "a", "completion": "x", "reward": scores, "env": {"penalty": 5}}));
    assert_eq!((rewards(&run), components(&run)), (vec![0.75, 0.75], vec!["reward.format"]));
}

#[test]
fn a_mapping_takes_dotted_paths_and_says_which_column_is_missing() {
    let row = json!({"question": "a", "old": {"avg_score": 0.25}, "new": {"avg_score": 0.5}, "meta": {"round": 3}});
    let text = lines([row.clone(), row]);
    let files = [("out.jsonl", text.as_str())];
    let Fault::Ambiguous { doubt, table } = fault(&texts(&files)) else { panic!("it was read") };
    assert!(doubt.contains("old.avg_score") && table.columns.contains(&"meta.round".into()));

    let options = mapping(&[(Role::Reward, "new.avg_score"), (Role::Step, "meta.round")]);
    let run = &open_with(&files, &options).unwrap()[0].run;
    assert_eq!((rewards(run), run.rollouts[0].step), (vec![0.5, 0.5], 3));
    let error = open_with(&files, &mapping(&[(Role::Reward, "new.score")])).unwrap_err();
    assert!(error.to_string().contains("no column \"new.score\""));
}

#[test]
fn counters_and_settings_are_no_components() {
    let row = json!({"question": "a", "reward": 1, "format_reward": 1, "reward_time_ms": 30, "reward_weight": 2});
    assert_eq!(components(&table_of(row)), ["format_reward"]);
}

#[test]
fn an_error_column_may_say_that_there_was_none() {
    let run = only_run(&[("t.csv", "question,reward,error\na,1,False\nb,1,no\nc,1,\nd,0,True\ne,0,timed out\n")]);
    assert_eq!(
        run.rollouts.iter().map(|rollout| rollout.errored).collect::<Vec<_>>(),
        [false, false, false, true, true]
    );
}

#[test]
fn a_long_list_of_numbers_is_kept() {
    let row = json!({"question": "a", "score": 1, "logprobs": vec![-0.5; 100]});
    let (runs, store) = open(&texts(&[("t.jsonl", &lines([row.clone(), row]))]), 4096).unwrap();
    let record = pollster::block_on(store.read(runs[0].run.rollouts[0].text)).unwrap();
    assert_eq!(crate::base::json::parse(&record).unwrap()["logprobs"], json!(vec![-0.5; 100]));
}

#[test]
fn text_is_not_taken_for_a_table() {
    for text in [
        "Hello, this is a note about the run\nIt went well, I think\nBest wishes, Bob\n",
        "2030-01-01 10:00:00,123 - INFO - starting\n2030-01-01 10:00:01,456 - INFO - loading\n",
        "Step 1 | loss 0.5 | reward 0.2\nStep 2 | loss 0.4 | reward 0.3\n",
        "Loading\n{\"port\": 1}\nloaded\ndone\n",
    ] {
        let fault = fault(&texts(&[("notes", text)]));
        assert!(matches!(fault, Fault::Unrecognised { .. } | Fault::Unrelated(_)), "{fault}");
        assert!(!fault.to_string().contains("Fields found"), "{fault}");
    }
}
