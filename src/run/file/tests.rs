use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{Document, Row, schema};
use crate::base::json;
use crate::export::{Transcripts, write_document};
use crate::run::transcript::{self, Part};
use crate::run::{Length, Run, Split, ValueKind};
use crate::store::Store;
use crate::testing::open_files;

fn docs(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)
}

fn open(text: &str) -> (Run, Store) {
    let (mut runs, store) = open_files(&[("run", text.as_bytes())], 4096).unwrap();
    (runs.remove(0), store)
}

/// Every field of every type, passed through the types, which drop any that they lack.
fn full_document() -> Value {
    let log = json!({"time": "10:00", "level": "ERROR", "message": "The grader failed.", "traceback": "line 1"});
    let call = json!({"id": "c1", "function": {"name": "search", "arguments": "{}"}});
    let document = json!({
        "format": "rollscope", "version": 1,
        "run": {"id": "r1", "name": "capitals", "model": "small", "status": "active", "total_steps": 20,
                "max_reward": 2.0, "cost_per_hour": 3.0, "updated_at": "2026-12-01T10:00:00Z", "config": {"lr": 1}},
        "prompts": [{"id": "q1", "messages": "Peru?", "reference": "Lima", "tags": {"kind": "easy"},
                     "gold_sources": ["d"]}],
        "rollouts": [
            {"id": "a1", "split": "eval", "step": 5, "prompt_id": "q1", "group": "g",
             "messages": [{"role": "assistant", "reasoning_content": "Look.", "tool_calls": [call]},
                          {"role": "tool", "tool_call_id": "c1", "content": "Lima"}],
             "reward": 1.5, "components": {"exact": 1.0}, "metrics": {"calls": 1.0}, "tokens": 12, "truncated": true,
             "error": "timeout", "retrieved_sources": ["d"], "cited_sources": ["d"], "logs": [log]},
            {"step": 1, "prompt": "Chad?", "reference": "N'Djamena", "tags": {"kind": "hard"}, "gold_sources": ["e"],
             "completion": "Lomé", "reward": 0.0, "superseded": true},
            {"step": 1, "prompt_id": "q1", "characters": 40, "reward": 1.0, "advantage": 0.5},
        ],
        "scalars": {"train": {"kl": [{"step": 1, "value": 0.25}]}},
        "checkpoints": [{"step": 5, "id": "ckpt-5", "elapsed_seconds": 900}],
        "baselines": [{"name": "large", "rollouts": [{"prompt_id": "q1", "reward": 2.0}]}],
        "logs": [log],
        "review": [{"split": "eval", "prompt_id": "q1", "step": 5, "attempt": 1, "mark": "wrong", "note": "Guessed.",
                    "fingerprint": 7, "updated_ms": 1000}],
        "imported": {"restarts": [1], "skipped": 3, "damaged_files": 1,
                     "notices": [{"file": "a.jsonl", "line": 2, "message": "Cut off."}]},
    });
    serde_json::to_value(serde_json::from_value::<Document>(document).unwrap()).unwrap()
}

/// The keys of all objects within `value`, each with its value.
fn fields(value: &Value) -> Vec<(&String, &Value)> {
    let inner = json::entries(value).map(|(_, value)| value).chain(json::list(value));
    json::entries(value).chain(inner.flat_map(fields)).collect()
}

fn field_names_in_schema() -> BTreeSet<String> {
    let schema = schema();
    let properties = fields(&schema).into_iter().filter(|(key, _)| *key == "properties");
    properties.flat_map(|(_, names)| json::entries(names).map(|(name, _)| name.clone())).collect()
}

#[test]
fn the_published_schema_is_current() {
    let path = docs("run.schema.json");
    let current = format!("{:#}\n", schema());
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == current, "Run `UPDATE_SCHEMA=1 cargo test --lib schema`.");
}

#[test]
fn a_row_has_the_fields_that_the_reader_knows() {
    let schema = schema();
    let in_schema: BTreeSet<&str> =
        json::entries(&schema["$defs"]["Row"]["properties"]).map(|(name, _)| name.as_str()).collect();
    assert_eq!(
        in_schema,
        transcript::ROW_FIELDS.into_iter().chain(["run", "launch", "scalars", "advantage"]).collect()
    );
}

#[test]
fn every_field_takes_effect_and_none_is_unknown() {
    let document = full_document();
    let set: BTreeSet<&String> =
        fields(&document).into_iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect();
    // A document has no launches. The tests of restarts try them.
    assert_eq!(
        field_names_in_schema().iter().find(|name| !set.contains(name) && *name != "launch"),
        None,
        "a field is left untried"
    );

    let (run, store) = open(&document.to_string());
    assert_eq!(Value::from(run.details.0.clone()), document["run"]);
    assert_eq!((run.name().as_str(), run.details.total_steps(), run.details.is_live()), ("capitals", Some(20), true));
    assert!(run.extra.keys().eq(["review"]) && run.checkpoints[0].extra.is_empty() && run.logs[0].extra.is_none());

    let [checked, redone, bare] = &run.rollouts[..] else { panic!("{:?}", run.rollouts) };
    assert_eq!((checked.split, checked.step, checked.reward), (Split::Eval, 5, Some(1.5)));
    assert_eq!((checked.truncated, checked.errored, checked.group != 0), (Some(true), true, true));
    assert_eq!(run.values.named(checked, ValueKind::Component).collect::<Vec<_>>(), [("exact", 1.0)]);
    assert_eq!(run.values.named(checked, ValueKind::Metric).collect::<Vec<_>>(), [("calls", 1.0)]);
    assert_eq!(run.values.named(bare, ValueKind::Metric).collect::<Vec<_>>(), [("advantage", 0.5)]);
    let lengths = [Length::Tokens(12.0), Length::Characters(4), Length::Characters(40)];
    assert_eq!([checked.length, redone.length, bare.length], lengths);
    assert_eq!((redone.superseded, bare.superseded, &run.restarts[..]), (true, false, &[1][..]));
    let prompts = [checked, redone].map(|rollout| run.prompt_of(rollout)).map(|it| (it.title(), it.tag("kind")));
    assert_eq!(prompts, [("Peru?", Some("easy")), ("Chad?", Some("hard"))]);

    let row = json::parse(&pollster::block_on(store.read(checked.text)).unwrap()).unwrap();
    // A converter must carry a trainer's own advantage along, so the name is not reserved.
    assert!(transcript::unknown_fields(&row).keys().eq(["advantage"]));
    let parts: Vec<Part> = transcript::reply_in_row(&row).into_iter().flat_map(|turn| turn.parts).collect();
    assert!(matches!(&parts[..], [Part::Reasoning(_), Part::ToolCall { .. }, Part::ToolResult { name: Some(_), .. }]));
    let baseline = &run.baselines[0];
    assert_eq!((baseline.name().as_str(), baseline.prompt_of(&baseline.rollouts[0]).title()), ("large", "Peru?"));

    // What is only shown is proved by coming out again, in a document that fits the types.
    let mut bytes = Vec::new();
    pollster::block_on(write_document(&run, &store, Transcripts::All, &mut |piece| bytes.extend(piece))).unwrap();
    let exported = serde_json::to_value(serde_json::from_slice::<Document>(&bytes).unwrap()).unwrap();
    for place in ["/prompts/0", "/rollouts/0", "/scalars", "/checkpoints", "/logs", "/review", "/imported"] {
        assert_eq!(exported.pointer(place), document.pointer(place), "{place}");
    }
}

#[test]
fn the_reference_names_every_field_and_its_examples_open() {
    let page = std::fs::read_to_string(docs("run-file.md")).unwrap();
    let is_named = |name: &&String| page.contains(&format!("`{name}`")) || page.contains(&format!("\"{name}\""));
    assert_eq!(field_names_in_schema().iter().find(|name| !is_named(name)), None);

    let examples: Vec<(&str, &str)> =
        page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    assert!(["json", "jsonl"].iter().all(|wanted| examples.iter().any(|(language, _)| language == wanted)));
    for (language, text) in examples {
        match language {
            "json" => {
                serde_json::from_str::<Document>(text).unwrap();
            }
            "jsonl" => {
                for line in text.lines() {
                    serde_json::from_str::<Row>(line).unwrap();
                }
            }
            _ => continue,
        }
        let (run, _) = open(text);
        assert_eq!((run.notices.listed, run.extra.len()), (Vec::new(), 0), "{text}");
        let curve_lines = if language == "jsonl" { text.matches("\"scalars\"").count() } else { 0 };
        assert_eq!(run.rollouts.len(), text.matches("\"split\"").count() - curve_lines, "{text}");
    }
}
