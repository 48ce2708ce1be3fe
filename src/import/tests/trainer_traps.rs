//! What is easily misread in the files of prime-rl, the evaluation harnesses, the agent trainers and the trackers.

use serde_json::{Value, json};

use super::*;
use crate::import::{self, Options};
use crate::run::transcript::{self, Part};
use crate::run::{Length, Split, Step, logged};
use crate::testing::{inputs, lines};

fn only_run(files: &[(&str, String)]) -> Run {
    let files = files.iter().map(|(path, text)| (path.to_string(), text.clone().into_bytes())).collect();
    let mut runs = runs(&files);
    assert_eq!(runs.len(), 1);
    runs.remove(0)
}

fn steps_and_rewards(run: &Run) -> Vec<(Step, Option<f64>)> {
    run.counted().map(|rollout| (rollout.step, rollout.reward)).collect()
}

fn has_notice(run: &Run, words: &str) -> bool {
    run.notices.listed.iter().any(|notice| notice.message.contains(words))
}

/// The rows of the first run, in its order.
fn rows(files: &Files) -> Vec<Value> {
    let (runs, store) = open(files, 4096).unwrap();
    let read = |text| crate::base::json::parse(&pollster::block_on(store.read(text)).unwrap()).unwrap();
    runs[0].run.rollouts.iter().map(|rollout| read(rollout.text)).collect()
}

fn reply_parts(row: &Value) -> Vec<Part> {
    transcript::reply_in_row(row).into_iter().flat_map(|turn| turn.parts).collect()
}

fn reply_texts(row: &Value) -> Vec<String> {
    reply_parts(row).iter().map(|part| part.text().into()).collect()
}

fn episode(id: &str, group: &str, arrival: Step, score: f64) -> Value {
    json!({
        "ok": true, "env": {"id": "sums"}, "group": {"id": group}, "task": {"key": group, "data": {"prompt": group}},
        "run": {"type": "train", "work": {"type": "train", "step": 0}},
        "traces": [{"id": id, "info": {"arrival": {"step": arrival}}, "rewards": {"exact": {"score": score}}}],
    })
}

fn shipped(traces: &[(&str, Step)]) -> String {
    lines(traces.iter().map(|(id, step)| json!({"version": 1, "trace_id": id, "info": {"ship": {"step": step}}})))
}

#[test]
fn prime_rl_keeps_a_group_together_at_the_step_that_trained_on_it() {
    let episodes =
        [episode("a", "g", 1, 1.0), episode("b", "g", 2, 0.0), episode("c", "h", 1, 0.5), episode("d", "h", 2, 0.5)];
    let run = only_run(&[
        ("run/monitors/file/traces/stream.jsonl", lines(episodes)),
        ("run/monitors/file/traces/annotations/orchestrator.jsonl", shipped(&[("a", 3)])),
    ]);
    assert_eq!(steps_and_rewards(&run), [(3, Some(1.0)), (3, Some(0.0)), (2, Some(0.5)), (2, Some(0.5))]);
}

#[test]
fn prime_rl_counts_the_later_attempt_after_a_relaunch() {
    let attempts = [("a", 1, 0.1), ("b", 2, 0.2), ("c", 3, 0.3), ("d", 2, 0.8), ("e", 3, 0.9)];
    let run = only_run(&[
        (
            "run/monitors/file/traces/stream/00000.jsonl",
            lines(attempts.map(|(id, step, score)| episode(id, id, step, score))),
        ),
        (
            "run/monitors/file/traces/annotations/orchestrator/00000.jsonl",
            shipped(&attempts.map(|(id, step, _)| (id, step))),
        ),
    ]);
    assert_eq!(steps_and_rewards(&run), [(1, Some(0.1)), (2, Some(0.8)), (3, Some(0.9))]);
    assert_eq!(run.restarts, [2]);
}

#[test]
fn prime_rl_reads_once_what_it_writes_twice() {
    let all = lines([episode("a", "g", 1, 1.0), episode("b", "g", 1, 0.0)]);
    let some = lines([episode("a", "g", 1, 1.0)]);
    let effective = ("run/rollouts/step_4/train/effective/traces.jsonl", some.clone());
    let run = only_run(&[("run/rollouts/step_4/train/all/traces.jsonl", all.clone()), effective.clone()]);
    assert_eq!(steps_and_rewards(&run), [(4, Some(1.0)), (4, Some(0.0))]);
    assert!(has_notice(&only_run(&[effective]), "leaves out rollouts"));

    let run = only_run(&[("run/traces/stream/00000.jsonl", all), ("run/traces/stream/00000.jsonl.zst.tmp", some)]);
    assert_eq!(run.rollouts.len(), 2);
}

#[test]
fn traces_of_earlier_verifiers_are_read() {
    let nodes = json!([{"message": {"role": "user", "content": "Q"}},
        {"sampled": true, "finish_reason": "length", "message": {"role": "assistant", "content": "A"}}]);
    let trace = |rewards| json!({"task": {"data": {"idx": 3}}, "nodes": nodes, "rewards": rewards});
    let flat = trace(json!({"exact": 0.25, "tidy": 0.25}));
    let nested =
        json!({"env": {"id": ""}, "ok": true, "traces": [trace(json!({"exact": {"score": 1, "weight": 0.5}}))]});
    for line in [flat, nested] {
        let run = only_run(&[("traces.jsonl", lines([line]))]);
        let rollout = &run.rollouts[0];
        assert_eq!((rollout.split, rollout.reward, rollout.truncated), (Split::Eval, Some(0.5), Some(true)));
        assert_eq!((run.prompts[0].id.as_str(), run.prompts[0].label.as_str()), ("3", "Q"));
    }
}

#[test]
fn a_trace_shows_the_trained_agent_and_keeps_its_tokens() {
    let row = &rows(&fixture("verifiers-traces"))[0];
    assert_eq!(reply_texts(row), ["2"]);
    assert_eq!(row["traces"][1]["nodes"][1]["logprobs"], json!([-0.1, -0.2]));
}

#[test]
fn environments_that_share_a_file_are_sets_with_their_own_examples() {
    let row = |task| json!({"example_id": 0, "task": task, "prompt": task, "completion": "A", "reward": 1});
    let run = only_run(&[("run/rollouts/step_5/eval_rollouts.jsonl", lines(["sums", "colours"].map(row)))]);
    let prompts: Vec<_> = run.prompts.iter().map(|(_, prompt)| (prompt.id.as_str(), prompt.validation_set())).collect();
    assert_eq!(prompts, [("sums/0", Some("sums")), ("colours/0", Some("colours"))]);
}

#[test]
fn prime_rls_curves_are_the_trained_agents_over_all_rollouts() {
    let entry = json!({"step": 1, "time": 9.5,
        "train/agg/all/agent/reward/mean": 0.25, "train/agg/all/a_judge/reward/mean": 0.0,
        "train/agg/effective/agent/reward/mean": 0.5, "train/agg/all/num_output_tokens/mean": 7,
        "train/agg/all/agent/solved_none": 0.5, "train/agg/all/agent/solved_all": 0.25,
        "eval/org/sums/all/agent/avg@4": 0.125, "eval/colours/avg@1": 0.75});
    let scalars = only_run(&[("metrics.jsonl", lines([entry]))]).scalars;
    let train = [logged::MEAN_REWARD, logged::RESPONSE_LENGTH, logged::UNIFORM_GROUPS];
    assert_eq!(train.map(|name| scalars.get("train", name, 1)), [Some(0.25), Some(7.0), Some(0.75)]);
    let sets = ["eval/org/sums", "eval/colours"];
    assert_eq!(sets.map(|mode| scalars.get(mode, logged::MEAN_REWARD, 1)), [Some(0.125), Some(0.75)]);
}

#[test]
fn lm_evals_rows_of_2024_are_graders_in_their_order() {
    let row = |(id, score)| {
        json!({"doc_id": id, "target": "4", "arguments": [[format!("Q{id}"), {}]], "resps": [["4"]],
            "filtered_resps": ["4"], "exact_match": score})
    };
    let means = json!({"results": {"sums": {"exact_match,strict": 0.5, "exact_match,loose": 1}}, "versions": {}});
    let run = only_run(&[
        ("m/samples_sums_2024-06-01T10-00-00.jsonl", lines([(0, 1), (1, 0), (0, 1), (1, 1)].map(row))),
        ("m/results_2024-06-01T10-00-00.json", means.to_string()),
    ]);
    assert_eq!(steps_and_rewards(&run), [(0, Some(1.0)), (0, Some(0.0))]);
    assert_eq!(run.scalars.get("eval", logged::MEAN_REWARD, 0), Some(0.5));
}

#[test]
fn a_tasks_reward_is_chosen_once_for_every_checkpoint() {
    let files = fixture("lm-eval");
    let files: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
    let overrides = [("reward:sums".into(), "exact_match,flexible-extract".into())].into();
    let options = Options { overrides, ..Options::default() };
    let store = Store::new(std::rc::Rc::new(crate::store::memory::MemoryHost));
    let pieces = import::pack::Pieces::without_fetching();
    let found = pollster::block_on(import::open(inputs(&files, 4096), &options, &store, &pieces, &mut |_, _| {}));
    let run = found.unwrap().into_runs().unwrap().remove(0).run;
    let sums = run.rollouts.iter().filter(|rollout| run.prompt_of(rollout).validation_set() == Some("sums"));
    assert_eq!(sums.map(|rollout| rollout.reward).collect::<Vec<_>>(), [Some(1.0); 4]);
    assert_eq!(run.scalars.get("eval/sums", logged::MEAN_REWARD, 50), Some(1.0));
}

#[test]
fn neither_a_perplexity_nor_a_group_of_tasks_is_a_sets_reward() {
    let means = json!({"group_subtasks": {"both": ["story", "wiki"]}, "results": {
        "both": {"acc,none": 0.9}, "story": {"perplexity,none": 4.0, "acc,none": 0.5}, "wiki": {"bits_per_byte,none": 0.7}}});
    let run = only_run(&[("results.json", means.to_string())]);
    let rewards: Vec<f64> =
        run.scalars.points().filter(|point| point.1 == logged::MEAN_REWARD).map(|point| point.2.value).collect();
    assert_eq!(rewards, [0.5]);
    assert!(has_notice(&run, "Lower is better for each score of wiki"));
}

#[test]
fn multiple_choice_shows_the_likeliest_choice_and_the_right_one() {
    let rows = rows(&fixture("lm-eval/out__checkpoint-50"));
    let row = rows.iter().find(|row| row["prompt_id"] == "colours/1").unwrap();
    assert_eq!((reply_texts(row), &row["reference"]), (vec![" red".into()], &json!(" blue")));
}

#[test]
fn lightevals_flat_details_are_read() {
    let row = json!({"example": "Q", "full_prompt": "Q", "predictions": ["A"], "gold": ["A"], "metrics": "{'qem': 1}"});
    let run = only_run(&[("details/m/details_custom|sums|0_2025-01-01T10-00-00.5.jsonl", lines([row]))]);
    assert_eq!(steps_and_rewards(&run), [(0, Some(1.0))]);
}

fn inspect_log(model: &str, task: &str, sample: Value) -> String {
    let headline = json!({"scorer": "judge", "score": "right"});
    let eval = json!({"task": task, "model": model, "headline_metric": headline});
    json!({"version": 2, "status": "success", "eval": eval, "samples": [sample]}).to_string()
}

fn inspect_sample(right: f64) -> Value {
    let scores = json!({"format": {"value": "I"}, "judge": {"value": {"polite": 0.125, "right": right}}});
    json!({"id": 1, "epoch": 1, "input": "Q", "scores": scores})
}

#[test]
fn inspect_logs_in_one_folder_are_a_timeline_by_their_models() {
    let log = |step, task, right| inspect_log(&format!("hf/out/checkpoint-{step}"), task, inspect_sample(right));
    let run = only_run(&[
        ("logs/a.json", log(10, "sums", 0.25)),
        ("logs/b.json", log(10, "colours", 0.5)),
        ("logs/c.json", log(20, "sums", 1.0)),
    ]);
    let mut read = steps_and_rewards(&run);
    read.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert_eq!(read, [(10, Some(0.25)), (10, Some(0.5)), (20, Some(1.0))]);
    assert_eq!(run.prompts.len(), 2);

    let two_models = ["one", "other"].map(|model| inspect_log(model, "sums", inspect_sample(model.len() as f64)));
    assert_eq!(runs(&texts(&[("logs/a.json", &two_models[0]), ("logs/b.json", &two_models[1])])).len(), 2);
}

#[test]
fn inspect_counts_no_grader_and_shows_failed_calls_and_summaries() {
    let call =
        |span, tokens| json!({"event": "model", "span_id": span, "output": {"usage": {"output_tokens": tokens}}});
    let mut sample = inspect_sample(1.0);
    sample["events"] = json!([
        call("solve", 10), call("solve", 20),
        {"event": "span_begin", "id": "all", "type": "scorers"},
        {"event": "span_begin", "id": "one", "parent_id": "all", "type": "tool"},
        call("one", 500),
    ]);
    sample["messages"] = json!([
        {"role": "user", "content": "Q"},
        {"role": "assistant", "content": [{"type": "reasoning", "redacted": true, "reasoning": "gAAA", "summary": "Try."}]},
        {"role": "tool", "content": "", "error": {"type": "timeout", "message": "It timed out."}},
    ]);
    let files = texts(&[("log.json", &inspect_log("toy", "sums", sample))]);
    assert_eq!(runs(&files)[0].rollouts[0].length, Length::Tokens(30.0));
    assert_eq!(reply_texts(&rows(&files)[0]), ["Try.", "Error: It timed out."]);
}

#[test]
fn inspect_gives_the_headlines_mean_when_it_has_no_samples() {
    let score = |name, mean| json!({"scorer": name, "name": name, "metrics": {"stderr": {"value": 0.1}, "mean": {"value": mean}}});
    let results = json!({"scores": [score("format", 1.0), score("judge", 0.25)], "headline": {"scorer": "judge"}});
    let log = json!({"version": 2, "eval": {"task": "sums", "model": "toy"}, "results": results});
    assert_eq!(only_run(&[("log.json", log.to_string())]).scalars.get("eval", logged::MEAN_REWARD, 0), Some(0.25));
}

#[test]
fn nemo_rl_cuts_padding_and_takes_the_reward_of_the_rollout_itself() {
    let row = json!({"content": [["Q", "A"]], "rewards": [0.0], "filtered_rewards": [1.0], "input_lengths": [2],
        "token_ids": [[5, 6, 0]], "idx": 0});
    let row = &rows(&texts(&[("train_data_step3.jsonl", &lines([row]))]))[0];
    assert_eq!([&row["step"], &row["reward"], &row["token_ids"]], [&json!(3), &json!(1.0), &json!([5, 6])]);
}

#[test]
fn nemo_gyms_usage_is_not_taken_for_the_length_of_several_turns() {
    let output = json!([{"type": "function_call_output", "output": "Rain"}, {"role": "assistant", "content": "Wet."}]);
    let row = json!({"responses_create_params": {"input": "Q"}, "reward": 1,
        "response": {"output": output, "usage": {"output_tokens": 1}}});
    assert_eq!(only_run(&[("r.jsonl", lines([row]))]).rollouts[0].length, Length::Characters(4));
    assert_eq!(reply_texts(&rows(&fixture("nemo-gym"))[0]), ["Look it up.", "{}", "Rain", "Rain."]);
}

#[test]
fn areal_counts_only_the_models_own_segments() {
    let segments = [("prompt", 4), ("gen", 2), ("context", 50), ("gen", 3)];
    let row = json!({"task_id": 9, "sample_idx": 0, "seqlen": 59, "prompt_len": 4, "tail_version": 2, "reward": 1,
        "prompt": "Q", "segments": segments.map(|(role, len)| json!({"role": role, "len": len, "text": role}))});
    let rollout = &only_run(&[("trial/eval-rollout/3/9.jsonl", lines([row]))]).rollouts[0];
    assert_eq!((rollout.split, rollout.step, rollout.length), (Split::Eval, 3, Length::Tokens(5.0)));
}

#[test]
fn arts_reply_begins_at_the_first_choice() {
    assert_eq!(reply_texts(&rows(&fixture("art/trajectories/train"))[0]), ["2"]);
    let exchange = json!({"request": {"messages": [{"role": "user", "content": "Q"}]},
        "response": {"choices": [{"finish_reason": "length", "message": {"role": "assistant", "content": "A"}}]}});
    let trajectory = json!({"reward": 1, "messages_and_choices": [], "exchanges": {"chat_completions": [exchange]}});
    let row = &rows(&texts(&[("trajectories/val/0007.jsonl", &lines([json!({"trajectories": [trajectory]})]))]))[0];
    assert_eq!(reply_texts(row), ["A"]);
    assert_eq!([&row["split"], &row["step"], &row["truncated"]], [&json!("eval"), &json!(7), &json!(true)]);
}

#[test]
fn a_harbor_trial_has_its_trajectorys_calls_and_its_results_fields() {
    let rows = rows(&fixture("harbor"));
    let row = rows.iter().find(|row| row["id"] == "fix-sort__a0").unwrap();
    let (id, name) = (Some("c".to_string()), "sh".to_string());
    let call = Part::ToolCall { id: id.clone(), name: name.clone(), arguments: "{\"cmd\":\"ls\"}".into() };
    assert_eq!(reply_parts(row)[1..3], [call, Part::ToolResult { id, name: Some(name), text: "a.py".into() }]);
    assert_eq!(row["result"]["task_checksum"], "ab");
}

#[test]
fn harbors_jobs_are_checks_and_its_numbered_tasks_are_not() {
    let result = |task: u32, reward: f64| {
        let result = json!({"task_name": format!("task-{task}"), "trial_name": "t", "agent_info": {"name": "shell"},
            "verifier_result": {"rewards": {"reward": reward}}});
        result.to_string()
    };
    let trials = [(50, 0.0), (100, 1.0)].into_iter().flat_map(|job| [10, 20, 30].map(|task| (job, task)));
    let files: Vec<(String, String)> = trials
        .map(|((step, reward), task)| (format!("jobs/step_{step}/task-{task}/result.json"), result(task, reward)))
        .collect();
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.clone())).collect();
    assert_eq!(steps_and_rewards(&only_run(&files)), [[(50, Some(0.0)); 3], [(100, Some(1.0)); 3]].concat());
    assert!(only_run(&files[..3]).rollouts.iter().all(|rollout| [0, 50].contains(&rollout.step)));
}

#[test]
fn rllm_shows_each_turn_once() {
    assert_eq!(reply_texts(&rows(&fixture("rllm"))[0]), ["Thinking.", "Go on.", "2"]);
}

#[test]
fn miles_updates_are_shown_at_their_batchs_step() {
    let points: Vec<_> = runs(&fixture("miles"))[0].scalars.series("train", "grad_norm").collect();
    assert_eq!(points.iter().map(|point| (point.step, point.value)).collect::<Vec<_>>(), [(0, 2.0), (1, 4.0)]);
}

#[test]
fn both_of_mlflows_stores_give_the_same_curves_and_settings() {
    let [files, database] = ["mlflow-files", "mlflow-database"].map(|name| runs(&fixture(name)).remove(0));
    assert_eq!(files.scalars, database.scalars);
    for run in [files, database] {
        assert_eq!(run.details.0["config"], json!({"actor/lr": "1e-06", "model": "toy"}));
        // The second is NaN and the third infinite.
        assert_eq!(run.scalars.series("train", "actor/grad_norm").count(), 1);
    }
}

/// The sample's database and its write-ahead log, as two files.
fn trackio_with_log(change: impl Fn(&mut Vec<u8>)) -> Run {
    let archive = std::fs::read(Path::new(FIXTURES).join("trackio/project.tar")).unwrap();
    let mut files = Files::new();
    for entry in tar::Archive::new(&archive[..]).entries().unwrap() {
        let mut entry = entry.unwrap();
        let mut bytes = Vec::new();
        std::io::Read::read_to_end(&mut entry, &mut bytes).unwrap();
        files.push((entry.path().unwrap().display().to_string(), bytes));
    }
    change(&mut files[1].1);
    runs(&files).remove(0)
}

#[test]
fn a_transaction_that_is_cut_off_or_half_written_is_not_read() {
    let last_check = |run: Run| run.scalars.series("eval", logged::MEAN_REWARD).next_back().unwrap().step;
    assert_eq!(last_check(trackio_with_log(|_| {})), 30);
    assert_eq!(last_check(trackio_with_log(|log| log.truncate(log.len() - 1))), 20);
    assert_eq!(last_check(trackio_with_log(|log| *log.last_mut().unwrap() ^= 1)), 20);
}

#[test]
fn a_record_that_overflows_its_page_is_whole() {
    let rows = rows(&fixture("trackio"));
    assert!(rows.iter().any(|row| reply_texts(row) == ["4 ".repeat(400)]));
}

#[test]
fn a_database_with_a_damaged_page_keeps_what_came_before() {
    let mut files = fixture("mlflow-database");
    let (_, bytes) = files.iter_mut().find(|(path, _)| path.ends_with(".db")).unwrap();
    // The first byte of a page says what kind it is.
    let last_point =
        memchr::memmem::find(bytes, &[&b"critic/score/mean"[..], &0.75_f64.to_be_bytes()].concat()).unwrap();
    bytes[last_point / 512 * 512] = 0;
    let run = runs(&files).remove(0);
    assert!(has_notice(&run, "Reading stopped early"));
    assert_eq!(run.scalars.get("train", logged::MEAN_REWARD, 1), Some(0.25));
    assert_eq!(run.scalars.get("train", logged::MEAN_REWARD, 3), None);
}

#[test]
fn a_tar_that_is_cut_off_keeps_the_files_before() {
    let mut files = fixture("tar-of-a-run");
    let (_, bytes) = files.iter_mut().find(|(path, _)| path.ends_with(".tar")).unwrap();
    bytes.truncate(bytes.len() / 2);
    let run = runs(&files).remove(0);
    assert_eq!(steps_and_rewards(&run), [(1, Some(1.0)), (1, Some(0.0))]);
    assert!(has_notice(&run, "cut off"));
}
