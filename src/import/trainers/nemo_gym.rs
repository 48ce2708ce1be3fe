//! NeMo Gym's collected rollouts: a request and a response in the shape of OpenAI's Responses API, and a reward.

use serde_json::{Value, json};

use super::records::{into_list, list_or_null, message, take_within};
use crate::base::json::{self, field, take};
use crate::import::formats::{EachRow, Evidence, Format, Head, Opened, Reject, Sink, by_rows, convert};
use crate::import::trainer::{JoinRules, Trainer};

const REQUEST: &str = "responses_create_params";

pub const TRAINER: Trainer = Trainer {
    name: "NeMo Gym",
    formats: &[Format::new("NeMo Gym rollouts", detect).on(Evidence::Signature)],
    // The user names these files.
    joining: JoinRules { names_files_itself: false, ..JoinRules::EVALUATIONS },
    ..Trainer::DEFAULT
};

fn detect(head: &Head) -> Option<Opened> {
    head.has_all(&[REQUEST, "response", "reward"]).then(|| by_rows(head, EachRow(read_rollout)))
}

fn read_rollout(record: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let mut record = json::with_lower_keys(record);
    let prompt = match take_within(&mut record, REQUEST, "input") {
        Value::Array(items) => items.into_iter().map(as_message).collect(),
        text => text,
    };
    let output = into_list(take_within(&mut record, "response", "output"));
    let response = &record["response"];
    let generated: usize = output.iter().map(|item| json::list(&item["generation_token_ids"]).len()).sum();
    // An agent of several turns may report only the last one's usage.
    let has_several_turns = output.iter().any(|item| item["type"] == "function_call_output");
    let tokens = match generated {
        0 if has_several_turns => None,
        0 => json::number_in(&response["usage"]["output_tokens"]),
        count => Some(count as f64),
    };
    let agent = json::plain_text(&record["agent_ref"], "name");
    let mut row = json!({
        "split": "eval",
        "prompt_id": json::plain_text(&record, "_ng_task_index"),
        "prompt": prompt,
        "messages": list_or_null(output.into_iter().map(as_message).collect()),
        "tokens": tokens,
        "truncated": response["incomplete_details"]["reason"] == "max_output_tokens",
        "error": field(&response["error"], "message").unwrap_or(&response["error"]),
        "tags": {"validation_set": agent},
    });
    row["reference"] = take(&mut record, "expected_answer");
    row["reward"] = take(&mut record, "reward");
    convert::add(row, record, line, sink)
}

/// Reasoning, calls and their results are items of their own, with no role.
pub fn as_message(mut item: Value) -> Value {
    if field(&item, "role").is_some() {
        return item;
    }
    if item["type"] == "function_call_output" {
        let mut result = message("tool", take(&mut item, "output"));
        result["tool_call_id"] = take(&mut item, "call_id");
        return result;
    }
    // The words are then in `content`.
    if item["summary"].as_array().is_some_and(Vec::is_empty) {
        take(&mut item, "summary");
    }
    message("assistant", json!([item]))
}
