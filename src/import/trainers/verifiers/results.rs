//! verifiers' `results.jsonl` and `metadata.json`, and the rollouts that prime-rl saves in the same shape.

use serde_json::{Value, json};

use super::layout;
use crate::base::json::{self, field, take};
use crate::import::formats::convert::{self, move_numbers};
use crate::import::formats::{EachRow, Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, object};
use crate::import::paths;
use crate::import::trainers::records::parent;
use crate::run::Split;

pub fn detect_results(head: &Head) -> Option<Opened> {
    let has_signs = head.has("example_id")
        || head.has_any(&["generation_ms", "stop_condition"])
        || (head.has("task") && head.has_any(&["answer", "info"]));
    let is_results =
        head.has_all(&["prompt", "completion", "reward"]) && !head.has_any(&["step", "split", "components"]);
    (has_signs && is_results && head.is_json()).then(|| by_rows(head, Results::default()))
}

#[derive(Clone, Default)]
struct Results {
    ignores_id: bool,
}

impl Reader for Results {
    /// Some old versions number the rows as if an example's rollouts were adjacent, and then interleave them.
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        layout::place(sink.part);
        let has_one_id_for_two_prompts = |pair: &[Value]| {
            let same = |name| field(&pair[0], name) == field(&pair[1], name);
            field(&pair[0], "id").is_some() && same("id") && same("env_name") && !same("prompt")
        };
        self.ignores_id = !head.has("example_id") && head.rows.windows(2).any(has_one_id_for_two_prompts);
        if self.ignores_id {
            sink.part.notice(None, "Rows with one id have different prompts, so prompts are told apart by their text.");
        }
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        read_result(object(record)?, self.ignores_id, record.place.line, sink)
    }
}

fn read_result(mut record: Value, ignores_id: bool, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let path = &sink.part.path;
    // prime-rl's folder may be one step ahead of the check in it, so the row's own word comes first.
    let step = field(&record, "eval_step").cloned();
    let is_training = paths::step_in(path).is_some() && paths::split_in(path) == Some(Split::Train);
    let split = if is_training { Split::Train } else { Split::Eval };
    let ignored_id = if ignores_id { take(&mut record, "id") } else { Value::Null };
    let id = ["example_id", "id"].map(|name| take(&mut record, name)).into_iter().find(|id| !id.is_null());
    // Each environment, and each split of it, numbers its examples from 0.
    let named_in_file = paths::stem(path).strip_prefix("eval_rollouts_").map(String::from);
    let task = Some(take(&mut record, "task")).filter(|task| task.is_string() && task != "default");
    // Before there was `env_name`, prime-rl put the environment in `task`.
    let named_as_task = task.as_ref().filter(|_| sink.part.is_piece).map(|task| json::to_text(task).into_owned());
    let environment = json::plain_text(&record, "env_name").or(named_in_file).or(named_as_task);
    let id = id.map(|id| {
        let split_prefix = if is_training { "train/" } else { "" };
        let environment_prefix = environment.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
        format!("{split_prefix}{environment_prefix}{}", json::to_text(&id))
    });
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
        "tags": {"task": task, "validation_set": environment.filter(|_| !is_training)},
    });
    // These say how the rollout ended, and are no part of its reward.
    let flags = ["is_completed", "is_filtered"].map(|name| (name, take(&mut record, name)));
    move_numbers(&mut take(&mut record, "metrics"), &mut row);
    move_numbers(&mut record, &mut row);
    for (name, flag) in flags {
        record[name] = flag;
    }
    record["id"] = ignored_id;
    convert::add(row, record, line, sink)
}

pub fn detect_metadata(head: &Head) -> Option<Opened> {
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
    let path = sink.part.path.clone();
    sink.part.place_in(parent(&path));
    sink.part.describe(&json!({"name": model, "model": model, "config": metadata}));
    Ok(())
}
