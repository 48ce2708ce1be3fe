//! verifiers' `traces.jsonl`. A line is an episode: one attempt at a task, with a trace for each agent.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::annotations::{StreamedTraces, trace_key};
use super::layout;
use crate::base::json::{self, field, take};
use crate::import::formats::{Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object};
use crate::import::trainers::records::{into_list, list_or_null, mean};
use crate::run::Split;

const LIMITS: [&str; 5] =
    ["max_turns", "max_input_tokens", "max_output_tokens", "max_total_tokens", "compaction_failed"];

pub fn detect(head: &Head) -> Option<Opened> {
    let is_episode = head.has_all(&["traces", "ok"]) && head.has_any(&["env", "task"]);
    // In version 0.2 a line is one trace.
    let is_trace = head.has_all(&["nodes", "task", "rewards"]);
    (is_episode || is_trace).then(|| by_rows(head, Episodes))
}

#[derive(Clone)]
struct Episodes;

impl Reader for Episodes {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        layout::place(sink.part);
        // Lines are in the order of arrival.
        sink.part.is_unordered = true;
        let first_traces = head.cells("traces").flat_map(json::list).chain(&head.rows);
        let trained = first_traces.filter(|trace| trace["agent"]["trainable"] != false);
        let model = trained.flat_map(|trace| json::list(&trace["calls"])).find_map(|call| field(call, "model"));
        let name = head.cells("run").find_map(|run| field(run, "name"));
        sink.part.describe(&json!({"name": name, "model": model}));
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut episode = json::with_lower_keys(object(record)?);
        let mut traces = into_list(take(&mut episode, "traces"));
        if episode["nodes"].is_array() {
            let shared = ["env", "group"].map(|name| (name, take(&mut episode, name)));
            traces.push(std::mem::replace(&mut episode, Value::from_iter(shared)));
        } else if traces.is_empty() && field(&episode, "ok").is_none() {
            return Err("this is not an episode: it has no traces".to_string().into());
        }
        // The one to show is the agent's that is trained, and not a judge's or a simulated user's.
        let is_policy = |trace: &Value| trace["agent"]["trainable"] != false && total_reward(trace).is_some();
        let main = traces.iter().position(is_policy).unwrap_or(0);
        // Before version 0.4 only a trace has these.
        for name in ["task", "run"] {
            if let (Value::Null, Some(trace)) = (&episode[name], traces.get_mut(main)) {
                episode[name] = take(trace, name);
            }
        }

        let mut row = json!({});
        let is_streamed_training = place(&episode, traces.get(main).unwrap_or(&Value::Null), &sink.part.path, &mut row);
        score(&episode, &traces, &mut row);
        let (prompt, reply) = traces.get_mut(main).map(take_messages).unwrap_or_default();
        let data = task_data(&episode);
        row["prompt"] = if prompt.is_empty() { data["prompt"].clone() } else { prompt.into() };
        row["messages"] = list_or_null(reply);
        row["reference"] =
            ["answer", "reference", "ground_truth"].iter().find_map(|name| field(data, name)).cloned().into();
        row["id"] = take(&mut episode, "id");

        let keys: Vec<_> = traces.iter().filter_map(|trace| field(trace, "id")).map(trace_key).collect();
        let position = sink.part.run.rollouts.len();
        episode["traces"] = traces.into();
        convert::add(row, episode, record.place.line, sink)?;
        if is_streamed_training {
            sink.part.hold(keys.len() * size_of::<(u64, usize)>());
            sink.part.notes.edit(|note: &mut StreamedTraces| note.0.extend(keys.iter().map(|&key| (key, position))));
        }
        Ok(())
    }

    /// Rows with no step are dropped when the file is closed, if others have one, and positions would then be off.
    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let stepless: Vec<usize> = sink.part.rows_without_step.iter().map(|row| row.position).collect();
        if !stepless.is_empty() && sink.part.notes.get::<StreamedTraces>().is_some() {
            sink.part.notes.edit(|note: &mut StreamedTraces| {
                for (_, position) in &mut note.0 {
                    *position -= stepless.partition_point(|dropped| dropped < position);
                }
            });
        }
        Ok(())
    }
}

fn task_data(episode: &Value) -> &Value {
    field(&episode["task"], "data").unwrap_or(&episode["task"])
}

/// Sets the row's split, step, prompt id and group. Says whether an annotation may yet give it another step.
fn place(episode: &Value, trace: &Value, path: &str, row: &mut Value) -> bool {
    let (run, info) = (&episode["run"], &trace["info"]);
    let folder = layout::step_folder(path);
    let split_of_folder = folder.as_ref().and_then(|folder| folder.within.split('/').next());
    let named_splits = [run["work"]["type"].as_str(), info["kind"].as_str(), split_of_folder, run["type"].as_str()];
    let split = named_splits.into_iter().flatten().find_map(Split::named).unwrap_or(Split::Eval);

    let dispatched = [&run["work"], run, &info["dispatch"]].into_iter().find_map(|work| field(work, "step")).cloned();
    let in_folder = folder.as_ref().map(|folder| Value::from(folder.step));
    let step = match split {
        // A check is of the weights that it was started on, whenever it ends.
        Split::Eval => dispatched.or_else(|| field(trace, "eval_step").cloned()).or(in_folder),
        Split::Train => in_folder.or_else(|| field(&info["arrival"], "step").cloned()).or(dispatched),
    };
    let is_streamed_training = split == Split::Train && folder.is_none() && step.is_some();

    // With earlier versions, prime-rl adds fields of its own to the trace.
    let stamped = |name| json::plain_text(info, name).or_else(|| json::plain_text(trace, name));
    let env = &episode["env"];
    let environment = json::plain_text(env, "name").or_else(|| json::plain_text(env, "id"));
    let environment = environment.or_else(|| env.as_str().map(String::from)).or_else(|| stamped("env_name"));
    let key = ["key", "hash"].iter().find_map(|name| json::plain_text(&episode["task"], name));
    let key = key.or_else(|| json::plain_text(task_data(episode), "idx"));
    row["prompt_id"] = key.map(|key| environment.as_ref().map_or(key.clone(), |name| format!("{name}/{key}"))).into();
    row["tags"][if split == Split::Eval { "validation_set" } else { "environment" }] = environment.into();
    row["group"] = json::plain_text(&episode["group"], "id").or_else(|| stamped("group_id")).into();
    row["split"] = split.key().into();
    row["step"] = step.into();
    is_streamed_training
}

/// A reward is a score and a weight, or in early files their product.
fn score_of(reward: &Value) -> Option<f64> {
    json::number_in(reward.get("score").unwrap_or(reward))
}

/// No total is stored. `None` for a trace that was not scored.
fn total_reward(trace: &Value) -> Option<f64> {
    let weighted = |reward: &Value| Some(score_of(reward)? * json::number_in(&reward["weight"]).unwrap_or(1.0));
    json::entries(&trace["rewards"]).filter_map(|(_, reward)| weighted(reward)).reduce(|sum, part| sum + part)
}

/// Sets the row's numbers. Those of several traces are averaged, as prime-rl does.
fn score(episode: &Value, traces: &[Value], row: &mut Value) {
    row["reward"] = mean(&traces.iter().filter_map(total_reward).collect::<Vec<_>>()).into();
    for (source, target) in [("rewards", "components"), ("metrics", "metrics")] {
        let mut numbers: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for (name, value) in traces.iter().flat_map(|trace| json::entries(&trace[source])) {
            numbers.entry(name).or_default().extend(score_of(value));
        }
        row[target] = numbers.into_iter().map(|(name, numbers)| (name, mean(&numbers))).collect();
    }
    let trained = || traces.iter().filter(|trace| trace["agent"]["trainable"] != false);
    // Without a count from the model's server, verifiers writes 0.
    row["tokens"] = Some(trained().map(output_tokens).sum::<f64>()).filter(|&tokens| tokens > 0.0).into();
    row["truncated"] = trained().map(is_truncated).reduce(|any, next| any || next).into();

    let records = || [episode].into_iter().chain(traces);
    // A retry that succeeded leaves its earlier errors behind, so `ok` decides where there is one.
    let last_error = records().find_map(|record| json::list(&record["errors"]).last());
    if records().find_map(|record| record["ok"].as_bool()).map_or(last_error.is_some(), |is_ok| !is_ok) {
        let said = ["type", "message"].iter().filter_map(|name| json::plain_text(last_error?, name));
        row["error"] = said.reduce(|kind, message| format!("{kind}: {message}")).map_or(true.into(), Value::from);
    }
}

fn output_tokens(trace: &Value) -> f64 {
    if let Some(count) = json::number_in(&trace["num_output_tokens"]).filter(|&count| count > 0.0) {
        return count;
    }
    let (nodes, calls) = (json::list(&trace["nodes"]), json::list(&trace["calls"]));
    let sampled = nodes.iter().flat_map(|node| json::list(&node["mask"])).filter(|&mark| mark == true).count();
    let usage = calls.iter().chain(nodes).filter_map(|call| json::number_in(&call["usage"]["completion_tokens"]));
    if sampled > 0 { sampled as f64 } else { usage.sum() }
}

fn is_truncated(trace: &Value) -> bool {
    let last_good_call = json::list(&trace["calls"]).iter().rfind(|call| call["error"].is_null());
    let last_reply = || json::list(&trace["nodes"]).iter().rfind(|node| node["sampled"] == true);
    LIMITS.iter().any(|&limit| trace["stop_condition"] == limit)
        || last_good_call.or_else(last_reply).is_some_and(|call| call["finish_reason"] == "length")
}

/// The prompt and the reply. Nodes form a tree; they are shown in the order written, so that no branch is hidden.
fn take_messages(trace: &mut Value) -> (Vec<Value>, Vec<Value>) {
    let Some(Value::Array(nodes)) = trace.get_mut("nodes") else { return Default::default() };
    let first_reply = nodes.iter().position(|node| node["sampled"] == true).unwrap_or(nodes.len());
    let mut prompt: Vec<Value> = nodes.iter_mut().map(|node| take(node, "message")).collect();
    let reply = prompt.split_off(first_reply);
    (prompt, reply)
}
