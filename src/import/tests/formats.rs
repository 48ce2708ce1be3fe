//! What a report does not show of each format: transcripts, metrics, and what must not be taken for what.

use serde_json::{Value, json};

use super::*;
use crate::import::Role;
use crate::import::formats::{listing, rollscope_document, terminal};
use crate::import::trainers::{TRAINERS, known_formats};
use crate::run::transcript::{self, Part};
use crate::run::{Details, Split, ValueKind, logged};

fn names(run: &Run, kind: ValueKind) -> Vec<&str> {
    run.values.names(kind).map(|(_, name)| name).collect()
}

fn format_of(text: &str) -> String {
    open(&texts(&[("file", text)]), 4096).unwrap().0[0].provenance.files[0].format.clone().unwrap()
}

#[test]
fn every_trainer_has_a_sample_and_a_name_of_its_own() {
    let samples = all_fixtures().into_iter().chain([files_in(&Path::new(FIXTURES).join("../cases/resumed"))]);
    let opened = samples.filter_map(|files| open(&files, 4096).ok()).flat_map(|(runs, _)| runs);
    let read: Vec<String> = opened.flat_map(|run| run.provenance.files).filter_map(|file| file.format).collect();
    // Packs and documents have frozen samples of their own, in `tests/compatibility`. A terminal log takes the name
    // of its trainer's dialect.
    let tested_elsewhere = [listing::TRAINER.name, rollscope_document::TRAINER.name, terminal::TRAINER.name];
    for trainer in TRAINERS {
        let mut formats: Vec<&str> = trainer.formats.iter().map(|format| format.name).collect();
        formats.extend(trainer.terminal.as_ref().map(|dialect| dialect.format));
        formats.extend(trainer.database.as_ref().map(|database| database.name));
        let has_sample = read.iter().any(|name| formats.contains(&name.as_str()));
        assert!(has_sample || tested_elsewhere.contains(&trainer.name), "{} has no sample", trainer.name);
        assert_eq!(TRAINERS.iter().filter(|other| other.name == trainer.name).count(), 1, "{}", trainer.name);
    }
}

#[test]
fn a_file_that_is_not_recognised_is_told_the_known_formats() {
    let known = known_formats();
    assert!(known.contains("verl, TRL") && known.ends_with(", and tables (CSV, JSON, Parquet) with a reward column"));
    assert!(fault(&texts(&[("notes", "Hello")])).to_string().contains(&known));
}

#[test]
fn a_trainers_metric_names_hold_in_any_carrier() {
    for (path, text) in [
        ("log.jsonl", r#"{"step": 1, "critic/score/mean": 0.5, "completions/mean_length": 7}"#),
        ("log.csv", "step,critic/score/mean,completions/mean_length\n1,0.5,7\n"),
        ("chart.csv", "Step,a - critic/score/mean,a - completions/mean_length\n1,0.5,7\n"),
    ] {
        let scalars = &runs(&texts(&[(path, text)]))[0].scalars;
        let values = [logged::MEAN_REWARD, logged::RESPONSE_LENGTH].map(|name| scalars.get("train", name, 1));
        assert_eq!(values, [Some(0.5), Some(7.0)], "{path}");
    }
}

#[test]
fn a_hosted_trace_becomes_calls_and_results() {
    let (runs, store) = open(&fixture("hosted-download"), 4096).unwrap();
    let record = pollster::block_on(store.read(runs[0].run.rollouts[0].text)).unwrap();
    let reply = transcript::reply_in_row(&crate::base::json::parse(&record).unwrap());
    let id = Some("call_1".to_string());
    let expected = [
        Part::ToolCall { id: id.clone(), name: "order".into(), arguments: "{\"id\":7}".into() },
        Part::ToolResult { id, name: Some("order".into()), text: "shipped".into() },
        Part::Text("It shipped.".into()),
    ];
    assert_eq!(reply.into_iter().flat_map(|turn| turn.parts).collect::<Vec<_>>(), expected);
    assert!(runs[0].run.details.text(Details::NO_TRAINING_ROLLOUTS).is_some());
}

#[test]
fn counters_and_a_users_columns_are_metrics() {
    let verifiers = &runs(&fixture("verifiers"))[0];
    assert_eq!(names(verifiers, ValueKind::Component), ["match_reward_func"]);
    assert_eq!(names(verifiers, ValueKind::Metric), ["total_tool_calls", "generation_ms"]);
    assert_eq!(names(&runs(&fixture("trl-folder"))[0], ValueKind::Component), ["correct", "format"]);
}

#[test]
fn verifiers_ids_that_do_not_follow_the_prompts_are_set_aside() {
    let row =
        |(id, prompt)| json!({"id": id, "task": "t", "answer": "", "prompt": prompt, "completion": "", "reward": 1});
    let rows = crate::testing::lines([(0, "a"), (0, "b"), (1, "a"), (1, "b")].map(row));
    let run = &runs(&texts(&[("results.jsonl", &rows)]))[0];
    assert_eq!(run.rollouts.iter().map(|rollout| rollout.prompt).collect::<Vec<_>>(), [0, 1, 0, 1]);
    assert!(run.notices.listed[0].message.contains("told apart by their text"));
}

#[test]
fn a_label_is_the_question_alone() {
    assert!(runs(&fixture("verl-folder"))[0].prompts.iter().any(|(_, prompt)| prompt.label == "What is 20+22?"));
    assert_eq!(runs(&fixture("inspect-eval"))[0].prompts[0].label, "Capital of Norway?");
    assert_eq!(runs(&fixture("table-grid"))[0].prompts[0].label, "Caf\u{fffd}?");
}

#[test]
fn trl_checks_are_found_without_the_log_and_within_a_mixed_file() {
    let splits = |run: &Run| run.rollouts.iter().map(|rollout| &rollout.split.key()[..1]).collect::<String>();
    assert_eq!(splits(&runs(&fixture("trl-folder/completions"))[0]), "eeeetttteeeetttt");
    let table = r#"{"columns": ["step", "prompt", "completion", "exact"],
        "data": [[2, "new", "a", 1], [2, "new", "b", 1], [2, "held", "c", 1], [2, "held", "d", 0]]}"#;
    let state = r#"{"log_history": [{"step": 2, "reward": 0.9, "rewards/exact/mean": 0.9},
        {"step": 2, "eval_reward": 0.5, "eval_rewards/exact/mean": 0.5}]}"#;
    assert_eq!(splits(&runs(&texts(&[("c.table.json", table), ("trainer_state.json", state)]))[0]), "ttee");
}

#[test]
fn several_validation_sets_have_no_common_mean() {
    let log = r#"{"step": 0, "data": {"val-core/a/b/reward/mean@1": 0.25, "val-aux/c/reward/mean@4": 0.5}}"#;
    let scalars = &runs(&texts(&[("log.jsonl", log)]))[0].scalars;
    let means = ["eval", "eval/a/b", "eval/c"].map(|mode| scalars.get(mode, logged::MEAN_REWARD, 0));
    assert_eq!(means, [None, Some(0.25), Some(0.5)]);
}

#[test]
fn a_lone_validation_set_is_the_mean_and_keeps_its_name() {
    let run = &runs(&texts(&[("log.jsonl", r#"{"step": 0, "data": {"val-core/a/b/reward/mean@1": 0.25}}"#)]))[0];
    assert_eq!(run.scalars.get("eval", logged::MEAN_REWARD, 0), Some(0.25));
    assert_eq!(run.details.text("validation_set").as_deref(), Some("a/b"));
}

#[test]
fn only_rows_with_rollscopes_names_are_read_as_its_own() {
    for (row, format) in [
        (r#"{"id": 1, "step": 1, "prompt": "a", "completion": "b", "reward": 1, "task": "x"}"#, "Rollscope rows"),
        (r#"{"global_step": 1, "prompt": "a", "reward": 1}"#, "Table"),
        (r#"{"step": 1, "prompt": "a", "completion": "b", "score": 1}"#, "Table"),
        (r#"{"step": 1, "mode": "eval", "prompt": "a", "reward": 1}"#, "Table"),
        (r#"{"example_id": 1, "prompt": "a", "completion": "b", "reward": 1}"#, "verifiers results"),
        (r#"{"step": 1, "reward": 1, "loss": 0.5}"#, "Metrics log"),
    ] {
        assert_eq!(format_of(row), format, "{row}");
    }
}

#[test]
fn a_table_that_may_hide_its_step_is_not_averaged() {
    let files = texts(&[("t.csv", "round,question,score\n1,a,0\n1,b,0\n2,a,1\n2,b,1\n")]);
    let Fault::Ambiguous { doubt, table } = fault(&files) else { panic!("it was read") };
    assert!(doubt.contains("\"round\""));
    assert_eq!(table.mapping, [(Role::Reward, "score".into()), (Role::Prompt, "question".into())]);
    assert_eq!(table.preview[2], ["2", "a", "1"]);
}

#[test]
fn a_stray_quote_or_an_extra_cell_costs_no_other_row() {
    let csv = "step,split,prompt,reward\n1,eval,\"open,1\n1,eval,b,0,5\n1,eval,\"c\",0\n";
    let run = &runs(&texts(&[("t.csv", csv)]))[0];
    let read: Vec<_> = run.rollouts.iter().map(|rollout| (rollout.split, rollout.reward)).collect();
    assert_eq!(read, [(Split::Eval, Some(1.0)), (Split::Eval, Some(0.0))]);
    assert_eq!((run.notices.skipped, run.notices.listed[0].line), (1, Some(3)));
}

/// Rewrites each JSON record of each format's fixture, and expects the same figures.
fn assert_same_after(change: fn(Value) -> Value, keys: &[&str], is_exempt: fn(&Value) -> bool) {
    let figures = |files: &Files| {
        let report = crate::report::to_json(&runs(files)[0], &[]);
        Vec::from_iter(keys.iter().map(|&key| report[key].clone()))
    };
    for name in fixture_names() {
        let expected_file = std::fs::read(Path::new(FIXTURES).join(&name).join("expected.json")).unwrap();
        let about: Value = serde_json::from_slice(&expected_file).unwrap();
        if about["error"].is_string() || is_exempt(&about) {
            continue;
        }
        let mut files = fixture(&name);
        files.retain(|(path, _)| !path.ends_with(".gz"));
        let expected = figures(&files);
        for (_, bytes) in files.iter_mut().filter(|(path, _)| path.contains(".json")) {
            let values: Result<Vec<_>, _> = serde_json::Deserializer::from_slice(bytes).into_iter().collect();
            if let Ok(values) = values {
                *bytes = crate::testing::lines(values.into_iter().map(change)).into();
            }
        }
        assert_eq!(figures(&files), expected, "{name}");
    }
}

#[test]
fn every_json_format_reads_the_same_with_its_numbers_in_quotes() {
    fn quoted(value: Value) -> Value {
        match value {
            Value::Number(number) => number.to_string().into(),
            Value::Array(items) => items.into_iter().map(quoted).collect(),
            Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, quoted(value))).collect(),
            other => other,
        }
    }
    assert_same_after(quoted, &["counts", "curves", "components"], |_| false);
}

#[test]
fn every_json_format_reads_the_same_with_its_fields_in_capitals() {
    let in_capitals = |record| match record {
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name.to_uppercase(), value)).collect(),
        other => other,
    };
    assert_same_after(in_capitals, &["counts", "curves"], |about| about["is_case_sensitive"] == true);
}
