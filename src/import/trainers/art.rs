//! OpenPipe's ART: `trajectories/SPLIT/STEP.parquet`, earlier `.jsonl`, and `history.jsonl` in the model's folder.

use serde_json::{Value, json};

use super::nemo_gym::as_message;
use super::records::{decoded, into_list, list_or_null, message, parent, put};
use crate::base::json::{self, field, take};
use crate::import::formats::convert::{self, move_numbers};
use crate::import::formats::{EachRow, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, object};
use crate::import::trainer::{JoinRules, MetricNames, Trainer};
use crate::import::{Subject, paths};
use crate::run::{Signal, Split, Step, logged};

pub const TRAINER: Trainer = Trainer {
    name: "ART",
    formats: &[Format::new("ART trajectories", detect_trajectories), Format::new("ART history", detect_history)],
    metrics: MetricNames {
        curves: &[("exception_rate", logged::ERROR_RATE)],
        signals: &[
            (Signal::Entropy, "loss/entropy"),
            (Signal::Kl, "loss/kl_policy_ref"),
            (Signal::GradNorm, "loss/grad_norm"),
            (Signal::ClipFraction, "loss/clipped_token_fraction"),
            (Signal::LearningRate, "loss/learning_rate"),
            (Signal::StepSeconds, "time/step_wall_s"),
        ],
        ..MetricNames::NONE
    },
    joining: JoinRules::OWN_NAMES,
    ..Trainer::DEFAULT
};

/// ART has no prompt id. These are the names that its examples give one in `metadata`.
const ID_NAMES: [&str; 4] = ["scenario_id", "task_id", "prompt_id", "question_id"];
const JSON_COLUMNS: [&str; 7] =
    ["trajectory_json", "group_json", "metrics", "metadata", "tools", "group_metadata", "group_metrics"];

fn detect_history(head: &Head) -> Option<Opened> {
    let has_own_names = head.columns.iter().any(|name| name.contains('/'));
    (head.is_json() && head.has_all(&["step", "recorded_at"]) && has_own_names)
        .then(|| by_rows(head, EachRow(read_history)))
}

fn read_history(mut entry: Value, _line: u64, sink: &mut Sink) -> Result<(), Reject> {
    if !sink.part.is_piece && paths::stem(&sink.part.path) == "history" {
        let path = sink.part.path.clone();
        sink.part.place_in(parent(&path));
    }
    let step = convert::step(Some(&take(&mut entry, "step")))?;
    take(&mut entry, "training_step");
    convert::log_numbers(&entry, step, sink)
}

fn detect_trajectories(head: &Head) -> Option<Opened> {
    let has_a_row_each = head.has_all(&["group_index", "reward", "metrics", "metadata", "messages"]);
    let has_a_group_a_line = head.cells("trajectories").any(|list| list[0].get("messages_and_choices").is_some());
    (has_a_row_each || has_a_group_a_line)
        .then(|| by_rows(head, Trajectories { split: Split::Eval, step: None, last_group: None }))
}

#[derive(Clone)]
struct Trajectories {
    split: Split,
    step: Option<Step>,
    /// Each row repeats its group's exceptions.
    last_group: Option<Value>,
}

impl Reader for Trajectories {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        self.step = paths::stem(head.path).parse().ok();
        let name = paths::file_name(paths::folder(head.path));
        let above = parent(parent(head.path));
        let is_in_place = paths::file_name(above.trim_end_matches('/')) == "trajectories";
        self.split = match Split::named(name) {
            Some(split) => split,
            None => {
                let reason = "The folder's name gives the split, and this one is named for neither.";
                let likely = if is_in_place { "eval" } else { "train" };
                Split::named(&sink.guess(Subject::Split, likely, reason, &["train", "eval"])?).unwrap_or(Split::Eval)
            }
        };
        if self.split == Split::Eval {
            sink.part.validation_set = Some(name.into());
        }
        if is_in_place || Split::named(name).is_some() {
            sink.part.place_in(if is_in_place { parent(above) } else { above });
        }
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let line = record.place.line;
        let mut record = json::with_lower_keys(object(record)?);
        if record["trajectories"].is_array() {
            let trajectories = into_list(take(&mut record, "trajectories"));
            return self.add_group(trajectories, &line.into(), &record, line, sink);
        }
        for name in JSON_COLUMNS {
            record[name] = decoded(record[name].take());
        }
        let index = take(&mut record, "group_index");
        let mut group = take(&mut record, "group_json");
        if self.last_group.replace(index.clone()).as_ref() == Some(&index) {
            take(&mut group, "exceptions");
        }
        // The other columns are a plainer copy of it, where there is one.
        if let Value::Object(whole) = take(&mut record, "trajectory_json") {
            take(&mut record, "messages");
            whole.into_iter().for_each(|(name, value)| put(&mut record, &name, value));
        }
        let is_empty_group =
            record["reward"].is_null() && record["messages"].is_null() && record["trajectory_index"].is_null();
        self.add_group(if is_empty_group { Vec::new() } else { vec![record] }, &index, &group, line, sink)
    }
}

impl Trajectories {
    /// Adds rollouts of one group, and one that failed for each of its exceptions.
    fn add_group(
        &self,
        trajectories: Vec<Value>,
        index: &Value,
        group: &Value,
        line: u64,
        sink: &mut Sink,
    ) -> Result<(), Reject> {
        let place = json!({"split": self.split.key(), "step": self.step, "group": index});
        let mut failed = place.clone();
        failed["prompt_id"] = format!("step {} group {index}", self.step.unwrap_or(0)).into();
        for (position, mut trajectory) in trajectories.into_iter().enumerate() {
            let mut row = place.clone();
            read_trajectory(&mut trajectory, &mut row);
            if position == 0 {
                failed["prompt_id"] = row["prompt_id"].clone();
                failed["prompt"] = row["prompt"].clone();
            }
            convert::add(row, trajectory, line, sink)?;
        }
        for exception in json::list(&group["exceptions"]) {
            failed["reward"] = Value::Null;
            failed["error"] = json::plain_text(exception, "message").map_or(true.into(), Value::from);
            convert::add(failed.clone(), json!({"exception": exception}), line, sink)?;
        }
        Ok(())
    }
}

fn read_trajectory(trajectory: &mut Value, row: &mut Value) {
    let mut messages = take_messages(trajectory);
    // Worked examples in the prompt have assistant turns too, which the model did not write.
    let first_reply = messages.iter().position(|message| message["trainable"] == true);
    let first_reply = first_reply.or_else(|| messages.iter().position(|message| message["role"] == "assistant"));
    let reply = messages.split_off(first_reply.unwrap_or(messages.len()));
    row["truncated"] =
        reply.iter().rev().find_map(|message| field(message, "finish_reason")).map(|reason| reason == "length").into();
    row["prompt"] = list_or_null(messages);
    row["messages"] = list_or_null(reply);
    row["prompt_id"] = ID_NAMES.iter().find_map(|name| json::plain_text(&trajectory["metadata"], name)).into();
    row["reward"] = take(trajectory, "reward");
    row["logs"] = list_or_null(into_list(take(trajectory, "logs")));
    // In older files this count is a mean over the turns.
    if field(trajectory, "format_version").is_some() {
        row["tokens"] = trajectory["metrics"]["completion_tokens"].clone();
    }
    move_numbers(&mut take(trajectory, "metrics"), row);
}

fn take_messages(trajectory: &mut Value) -> Vec<Value> {
    let mut items = into_list(take(trajectory, "messages_and_choices"));
    items.extend(into_list(take(trajectory, "messages")));
    if items.is_empty() {
        items = last_exchange(&trajectory["exchanges"]);
    }
    for item in &mut items {
        // A choice is a message that the model wrote, with its log-probabilities around it.
        if let Value::Object(said) = take(item, "message") {
            said.into_iter().for_each(|(name, value)| put(item, &name, value));
            put(item, "trainable", true.into());
        }
        if let Some(calls) = item.get_mut("tool_calls") {
            *calls = decoded(calls.take());
        }
    }
    items
}

/// The conversation as the last call to the model saw it, and the answer. Each kind of API has a list of its own.
fn last_exchange(exchanges: &Value) -> Vec<Value> {
    let Some(last) = json::entries(exchanges).find_map(|(_, list)| json::list(list).last()) else { return Vec::new() };
    let (request, response) = (&last["request"], &last["response"]);
    let mut messages = match ["messages", "input", "prompt"].iter().find_map(|name| field(request, name)) {
        Some(Value::Array(items)) if items.iter().all(Value::is_object) => {
            items.iter().cloned().map(as_message).collect()
        }
        text => vec![message("user", text.cloned().into())],
    };
    let choice = &response["choices"][0];
    match field(choice, "message") {
        Some(said) => messages.push(said.clone()),
        None if response["output"].is_array() => {
            messages.extend(json::list(&response["output"]).iter().cloned().map(as_message))
        }
        None => messages.push(message("assistant", field(choice, "text").unwrap_or(&response["content"]).clone())),
    }
    if let Some(answer) = messages.last_mut() {
        put(answer, "finish_reason", choice["finish_reason"].clone());
    }
    messages
}
