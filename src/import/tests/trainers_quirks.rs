//! What verl, TRL, ms-swift, Tinker and the hosted services write that is not what it seems.

use serde_json::{Value, json};

use super::homemade_logs::{only_run, rewards, says};
use super::*;
use crate::run::logged;
use crate::run::transcript::{self, Part};
use crate::testing::lines;

/// Each rollout's step and the first letter of its split, as in `1t 2e`.
fn places(run: &Run) -> String {
    let places: Vec<String> =
        run.rollouts.iter().map(|rollout| format!("{}{}", rollout.step, &rollout.split.key()[..1])).collect();
    places.join(" ")
}

#[test]
fn verls_padding_rows_are_no_rollouts() {
    let row = |uid: String, score| json!({"input": "a", "output": "b", "score": score, "step": 1, "uid": uid});
    let rows = lines([row("paddle_0_0".into(), 1), row(format!("pad{}_0_0", "0f".repeat(16)), 0)]);
    let run = only_run(&[("train/1.jsonl", &rows)]);
    assert_eq!(run.rollouts.iter().map(|rollout| rollout.reward).collect::<Vec<_>>(), [Some(1.0)]);
    assert!(says(&run, "fill up a batch"));
}

#[test]
fn of_verls_means_the_one_of_most_answers_counts_at_each_step() {
    let log = lines([
        json!({"step": 0, "data": {"val-core/a/reward/mean@16": 0.25, "val-aux/a/reward/mean@15": 1.0}}),
        json!({"step": 5, "data": {"val-core/a/reward/mean@15": 0.5, "val-aux/a/reward/mean@9": 0.0}}),
    ]);
    let run = only_run(&[("log.jsonl", &log)]);
    assert_eq!(rewards(&run, "eval"), [(0, 0.25), (5, 0.5)]);
    assert_eq!(run.scalars.get("eval", "reward/partial_mean@15", 0), Some(1.0));
}

#[test]
fn trls_validation_sets_are_named_by_their_timings() {
    let state = json!({"log_history": [
        {"step": 5, "reward": 1, "rewards/exact/group_std": 0.5, "frac_zero_std_groups": 0.25},
        {"step": 5, "eval_easy_samples_per_second": 4, "eval_reward": 0.75},
        {"step": 5, "eval_very_hard_samples_per_second": 4, "eval_reward": 0.25},
    ]});
    let run = only_run(&[("trainer_state.json", &state.to_string())]);
    assert_eq!((rewards(&run, "eval/easy"), rewards(&run, "eval/very_hard")), (vec![(5, 0.75)], vec![(5, 0.25)]));
    assert_eq!(run.scalars.get("train", logged::UNIFORM_GROUPS, 5), Some(0.25));
    assert!(run.scalars.names("train").all(|name| !name.starts_with(logged::COMPONENT_PREFIX)));
}

fn wandb_table(scores: &[&str], rows: &[(u32, &str)]) -> String {
    let columns = [&["step", "prompt", "completion"], scores].concat();
    let row = |&(step, prompt): &(u32, &str)| {
        [json!(step), json!(prompt), json!("x")].into_iter().chain(scores.iter().map(|_| json!(1))).collect::<Value>()
    };
    json!({"columns": columns, "data": rows.iter().map(row).collect::<Value>()}).to_string()
}

#[test]
fn beside_an_advantage_trls_reward_column_is_one_function() {
    let table = wandb_table(&["reward", "format", "advantage"], &[(1, "a")]);
    assert_eq!(only_run(&[("completions_1_ab.table.json", &table)]).rollouts[0].reward, Some(2.0));
}

#[test]
fn the_second_table_of_a_step_is_validation_less_what_it_repeats() {
    let open_tables = |scores: &[&str]| {
        let first = wandb_table(scores, &[(2, "a"), (2, "b")]);
        let second = wandb_table(scores, &[(2, "b"), (2, "held")]);
        only_run(&[("completions_10_ab.table.json", &second), ("completions_9_cd.table.json", &first)])
    };
    let run = open_tables(&["exact", "advantage"]);
    assert_eq!(places(&run), "2t 2t 2e");
    assert_eq!(run.prompt_of(&run.rollouts[2]).label, "held");
    // Versions that save a total log several tables of training at a step.
    assert_eq!(places(&open_tables(&["reward"])), "2t 2t 2t 2t");
}

#[test]
fn a_checks_mean_does_not_claim_training_rollouts_that_share_it() {
    let table = r#"{"columns": ["step", "prompt", "completion", "exact"], "data": [[1, "a", "x", 0],
        [2, "b", "x", 0], [2, "held", "x", 1], [3, "c", "x", 0], [4, "d", "x", 1], [4, "held", "x", 1]]}"#;
    let state = r#"{"log_history": [{"step": 2, "eval_rewards/exact/mean": 1, "eval_reward": 1},
        {"step": 4, "eval_rewards/exact/mean": 1, "eval_reward": 1}]}"#;
    assert_eq!(places(&only_run(&[("c.table.json", table), ("trainer_state.json", state)])), "1t 2t 2e 3t 4t 4e");
}

fn swift_batch(step_name: &str, step: u32, prompts: [&str; 2]) -> Value {
    json!({step_name: [step, step], "prompt": prompts, "completion": ["x", "x"], "Exact": [1, 1], "advantages": [0, 0]})
}

#[test]
fn what_a_line_of_swift_repeats_counts_once() {
    let batches = [(1, ["a", "b"]), (1, ["b", "held"]), (2, ["c", "d"]), (2, ["c", "d"])];
    let text = lines(batches.map(|(step, prompts)| swift_batch("step", step, prompts)));
    assert_eq!(places(&only_run(&[("completions.jsonl", &text)])), "1t 1t 1e 2t 2t");
}

#[test]
fn megatrons_batches_are_training_of_the_next_step() {
    let text = lines([0, 1].map(|step| swift_batch("gen_step", step, ["a", "b"])));
    assert_eq!(places(&only_run(&[("completions.jsonl", &text)])), "1t 1t 2t 2t");
    let ray = lines([json!({"gen_step": 0, "prompt": "a", "completion": "x", "reward": 2})]);
    let run = only_run(&[("completions.jsonl", &ray)]);
    assert!(places(&run) == "1t" && says(&run, "without their weights"));

    let log = r#"{"iteration": "3/8", "reward": 1, "rewards_Exact_mean": 0.5, "completions_mean_length": 9}"#;
    let run = only_run(&[("logging.jsonl", log)]);
    let values = ["components/Exact", logged::RESPONSE_LENGTH].map(|name| run.scalars.get("train", name, 3));
    assert_eq!((values, &run.details.0["total_steps"]), ([Some(0.5), Some(9.0)], &json!(8)));
}

#[test]
fn tinkers_checks_on_other_axes_are_no_further_sets() {
    let log = json!({"step": 4, "test/env/all/reward/total": 0.5, "eval/by_step/test/env/all/reward/total": 0.5,
        "eval/by_cost/eval/sums/score": 0.25});
    let run = only_run(&[("metrics.jsonl", &log.to_string())]);
    assert_eq!(run.scalars.points().count(), 1);
    assert_eq!(rewards(&run, "eval"), [(4, 0.5)]);
}

#[test]
fn tinkers_turn_logs_give_the_conversation_and_the_question() {
    let summary = json!({"iteration": 1, "group_idx": 0, "traj_idx": 0, "total_reward": 1, "steps": [
        {"logs": {"tool_call_0": "search({\"q\":\"(a)\"})", "tool_result_0": "found"}},
        {"logs": {"assistant_content": "Lima.", "question_id": "q7"}},
    ]});
    let (runs, store) = open(&texts(&[("train_rollout_summaries.jsonl", &summary.to_string())]), 4096).unwrap();
    let run = &runs[0].run;
    let record = pollster::block_on(store.read(run.rollouts[0].text)).unwrap();
    let reply = transcript::reply_in_row(&crate::base::json::parse(&record).unwrap());
    let id = Some("call_0".to_string());
    let expected = [
        Part::ToolCall { id: id.clone(), name: "search".into(), arguments: "{\"q\":\"(a)\"}".into() },
        Part::ToolResult { id, name: Some("search".into()), text: "found".into() },
        Part::Text("Lima.".into()),
    ];
    assert_eq!(reply.into_iter().flat_map(|turn| turn.parts).collect::<Vec<_>>(), expected);
    assert_eq!(run.prompt_of(&run.rollouts[0]).id, "q7");
}

#[test]
fn a_hosted_csv_in_capitals_keeps_its_graders() {
    let run = only_run(&[("r.csv", "STEP,TRAIN_MEAN_REWARD,SCORES/GRADERS/PYTHON/F1/TRAIN_REWARD_MEAN\n1,0.25,0.5\n")]);
    assert_eq!((rewards(&run, "train"), run.scalars.get("train", "components/F1", 1)), (vec![(1, 0.25)], Some(0.5)));
}
