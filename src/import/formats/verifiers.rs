//! verifiers' `results.jsonl` and `metadata.json`, and the rollouts that prime-rl saves in the same shape.

use serde_json::{Value, json};

use super::convert::{self, sort_numbers};
use super::{EachRow, Family, Format, Head, Opened, Reject, Sink, by_rows};
use crate::base::json::{self, field, take};
use crate::import::paths;
use crate::run::Split;

pub const RESULTS: Format = Format { name: "verifiers results", family: Family::Verifiers, detect: detect_results };
pub const METADATA: Format = Format { name: "verifiers metadata", family: Family::Verifiers, detect: detect_metadata };

fn detect_results(head: &Head) -> Option<Opened> {
    let has_signs = head.has("example_id")
        || head.has_any(&["generation_ms", "stop_condition"])
        || (head.has("task") && head.has_any(&["answer", "info"]));
    let is_results =
        head.has_all(&["prompt", "completion", "reward"]) && !head.has_any(&["step", "split", "components"]);
    (has_signs && is_results && head.is_json()).then(|| by_rows(head, EachRow(read_result)))
}

fn read_result(mut record: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let path = &sink.part.path;
    // prime-rl's folder may be one step ahead of the check in it, so the row's own word comes first.
    let step = field(&record, "eval_step").cloned();
    let is_training = paths::step_in(path).is_some() && paths::split_in(path) == Some(Split::Train);
    let split = if is_training { Split::Train } else { Split::Eval };
    let id = ["example_id", "id"].map(|name| take(&mut record, name)).into_iter().find(|id| !id.is_null());
    // Each environment, and each split of it, numbers its examples from 0.
    let named_in_file = paths::stem(path).strip_prefix("eval_rollouts_").map(String::from);
    let environment = json::plain_text(&record, "env_name").or(named_in_file);
    let scope = [is_training.then(|| "train".into()), environment.clone()];
    let id = id.map(|id| scope.into_iter().flatten().chain([json::to_text(&id).into()]).collect::<Vec<_>>().join("/"));
    let completion = take(&mut record, "completion");
    let reply_field = if completion.is_array() { "messages" } else { "completion" };
    let mut row = json!({
        "split": split.key(), "step": step, "prompt_id": id,
        "group": take(&mut record, "group_id"),
        "prompt": take(&mut record, "prompt"),
        reply_field: completion,
        "reference": Some(take(&mut record, "answer")).filter(|answer| answer != ""),
        "reward": take(&mut record, "reward"),
        "tokens": field(&record, "token_usage").map(|usage| &usage["output_tokens"]),
        "truncated": take(&mut record, "is_truncated"),
        "error": take(&mut record, "error"),
        "tags": {"task": Some(take(&mut record, "task")).filter(|task| task.is_string() && task != "default")},
    });
    if !is_training {
        sink.part.hints.set = environment;
    }
    let flags = ["is_completed", "is_filtered"].map(|name| (name, take(&mut record, name)));
    sort_numbers(&mut take(&mut record, "metrics"), &mut row);
    sort_numbers(&mut record, &mut row);
    flags.into_iter().for_each(|(name, flag)| record[name] = flag);
    convert::add(row, record, line, sink)
}

fn detect_metadata(head: &Head) -> Option<Opened> {
    let is_metadata = head.has_all(&["model", "rollouts_per_example"]) && head.has_any(&["env", "env_id"]);
    is_metadata.then(|| by_rows(head, EachRow(read_metadata)))
}

/// Its averages are left out: some real files hold zeros there, beside rows that scored.
fn read_metadata(mut metadata: Value, _line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let model = take(&mut metadata, "model");
    if let Some(fields) = metadata.as_object_mut() {
        fields.retain(|name, _| !name.starts_with("avg_"));
    }
    sink.part.is_companion = true;
    sink.part.describe(&json!({"name": model, "model": model, "config": metadata}));
    Ok(())
}
