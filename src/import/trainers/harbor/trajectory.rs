//! The Agent Trajectory Interchange Format (ATIF), in which Harbor's agents save their conversations.

use std::rc::Rc;

use serde_json::{Value, json};

use crate::base::json::{self, field, take};
use crate::import::formats::{Fault, Head, Opened, Reader, Record, Reject, Sink, by_keys, object};
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainers::records::{into_list, list_or_null, message, put, take_within};

/// The note on a trajectory, which is kept until its trial's result is known.
#[derive(Clone, Default)]
pub struct Trajectory {
    /// Each as JSON, which takes a fraction of the memory.
    steps: Vec<Rc<[u8]>>,
    other_fields: Vec<(String, Rc<[u8]>)>,
}

pub fn detect(head: &Head) -> Option<Opened> {
    let is_atif = |version: &Value| version.as_str().is_some_and(|name| name.starts_with("ATIF"));
    (head.has_key("schema_version") && head.values_under("schema_version", 1).iter().any(is_atif))
        .then(|| by_keys(Steps))
}

#[derive(Clone)]
struct Steps;

impl Reader for Steps {
    fn begin(&mut self, _head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        sink.part.is_companion = true;
        sink.part.notes.set(Trajectory::default());
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let is_step = record.key.eq_ignore_ascii_case("steps");
        let value = if is_step { object(record)? } else { json::parse(record.bytes)? };
        let bytes: Rc<[u8]> = value.to_string().into_bytes().into();
        sink.part.hold(64 + record.key.len() + bytes.len());
        sink.part.notes.edit(|note: &mut Trajectory| {
            if is_step {
                note.steps.push(bytes);
            } else if record.is_item {
                note.other_fields.push((format!("{}/{}", record.key, note.other_fields.len()), bytes));
            } else {
                note.other_fields.push((record.key.into(), bytes));
            }
        });
        Ok(())
    }
}

/// Gives a trial's row the conversation in these files. Those of subagents are kept as fields.
pub fn add_to_row(files: &[Part], row: &mut Value) {
    let stages = json::list(&row["result"]["step_results"]).iter().filter_map(|stage| stage["step_name"].as_str());
    let stages: Vec<String> = stages.map(|name| format!("steps/{name}/")).collect();
    let mut files: Vec<&Part> = files.iter().collect();
    files.sort_by_cached_key(|file| {
        let stage = stages.iter().position(|folder| file.path.contains(folder));
        (stage, paths::natural_key(paths::stem(&file.path)))
    });

    let parse = |bytes: &Rc<[u8]>| json::parse(bytes).unwrap_or_default();
    let mut messages = Vec::new();
    let mut others = Vec::new();
    for file in &files {
        let Some(Trajectory { steps, other_fields }) = file.notes.get() else { continue };
        let mut fields: Value = other_fields.iter().map(|(name, bytes)| (name, parse(bytes))).collect();
        let name = paths::stem(&file.path);
        if name == "trajectory" || name.starts_with("trajectory.cont") || files.len() == 1 {
            // A continuation begins by repeating what the agent was told of the past.
            let steps = steps.iter().map(parse).filter(|step| step["is_copied_context"] != true);
            messages.extend(steps.flat_map(messages_of));
        } else {
            fields["steps"] = steps.iter().map(parse).collect();
        }
        others.push(fields);
    }
    row["messages"] = list_or_null(messages);
    row["trajectories"] = others.into();
}

/// A step is a message, and the results of the calls in it.
fn messages_of(mut step: Value) -> Vec<Value> {
    let results = into_list(take_within(&mut step, "observation", "results"));
    let source = take(&mut step, "source");
    step["role"] = if source == "agent" { "assistant".into() } else { source };
    step["content"] = take(&mut step, "message");
    for call in step.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        for (own_name, usual_name) in [("tool_call_id", "id"), ("function_name", "name")] {
            let value = take(call, own_name);
            put(call, usual_name, value);
        }
    }
    let mut messages = vec![step];
    for mut result in results {
        let mut reply = message("tool", take(&mut result, "content"));
        reply["tool_call_id"] = take(&mut result, "source_call_id");
        if json::entries(&result).any(|(name, _)| field(&result, name).is_some()) {
            reply["result"] = json!(result);
        }
        messages.push(reply);
    }
    messages
}
