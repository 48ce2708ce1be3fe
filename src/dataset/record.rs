//! Reads the parts of one line of a dataset: its messages, replies, reference and tags.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::base::json;
use crate::run::{Prompt, transcript};

/// What the model is given, as opposed to what the grader reads.
const INPUT_FIELDS: [&str; 6] = ["messages", "tools", "parallel_tool_calls", "functions", "prompt", "question"];
/// The reference has no fixed name. These are the usual ones, the likeliest first.
const REFERENCE_FIELDS: [&str; 13] = [
    "reference",
    "reference_answer",
    "ground_truth",
    "answer",
    "correct_answer",
    "final_answer",
    "expected_answer",
    "expected_output",
    "expected",
    "solution",
    "target",
    "gold",
    "label",
];
const BOOKKEEPING_FIELDS: [&str; 8] = ["id", "idx", "index", "uuid", "prompt_id", "tags", "split", "data_source"];
const MAX_TAG_BYTES: usize = 64;

pub fn messages(record: &Value) -> &[Value] {
    json::list(&record["messages"])
}

pub fn role(message: &Value) -> &str {
    message["role"].as_str().unwrap_or_default()
}

/// The messages, or else the `prompt` or `question` that a file of references may have in their place.
pub fn prompt(record: &Value) -> Option<&Value> {
    ["messages", "prompt", "question"]
        .iter()
        .filter_map(|name| json::field(record, name))
        .find(|value| !is_blank(value))
}

/// The messages of each reply that is to be trained on: all that follows a user's message, tool traffic included. A
/// weight of 0 says that a reply is only context.
pub fn replies(messages: &[Value]) -> Vec<Range<usize>> {
    let is_instruction = |message: &&Value| matches!(role(message), "system" | "developer");
    let follows_user =
        |at: usize| messages[..at].iter().rfind(|before| !is_instruction(before)).map(role) == Some("user");
    let starts = (1..messages.len()).filter(|&at| role(&messages[at]) == "assistant" && follows_user(at));
    let is_trained_on = |reply: &Range<usize>| {
        let last = messages[reply.clone()].iter().rfind(|message| role(message) == "assistant");
        last.and_then(|message| json::number_in(&message["weight"])) != Some(0.0)
    };
    starts.map(|start| start..reply_end(messages, start)).filter(is_trained_on).collect()
}

fn reply_end(messages: &[Value], start: usize) -> usize {
    let is_reply = |message: &&Value| matches!(role(message), "assistant" | "tool" | "function");
    start + messages.iter().skip(start).take_while(is_reply).count()
}

/// What a grader compares with: a reply's last words, or its tool calls where it has no words.
pub fn reply_reference(reply: &[Value]) -> Value {
    let words = transcript::final_answer(&transcript::turns(&Value::from(reply), "assistant"));
    if words.is_empty() {
        for message in reply {
            if let Some(calls) = json::field(message, "tool_calls").or(json::field(message, "function_call")) {
                return calls.clone();
            }
        }
    }
    words.into()
}

/// A line as the row that is trained on. `reply` is where the row's reply begins, for a row cut from a chat.
pub fn row(mut record: Value, reply: Option<usize>) -> Value {
    let Some(fields) = record.as_object_mut() else { return record };
    let Some(Value::Array(messages)) = fields.get_mut("messages") else { return record };
    for message in messages.iter_mut().filter(|message| role(message) == "system") {
        message["role"] = "developer".into();
    }
    if let Some(start) = reply
        && start < messages.len()
    {
        messages.truncate(reply_end(messages, start));
        let reply = messages.split_off(start);
        // A row must end with the user, so instructions that came after that message go before it.
        if let Some(last_user) = messages.iter().rposition(|message| role(message) == "user") {
            messages[last_user..].rotate_left(1);
        }
        if let Some(earlier) = fields.insert("reference".into(), reply_reference(&reply)) {
            fields.insert("original_reference".into(), earlier);
        }
        if reply.len() > 1 || reply.iter().any(|message| json::field(message, "tool_calls").is_some()) {
            fields.insert("reference_messages".into(), reply.into());
        }
    }
    record
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn is_among(names: &[&str], key: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(key.trim()))
}

/// The fields that a grader could take for the reference.
pub fn grader_fields(record: &Value) -> impl Iterator<Item = (&String, &Value)> {
    json::entries(record).filter(|(key, _)| !is_among(&INPUT_FIELDS, key) && !is_among(&BOOKKEEPING_FIELDS, key))
}

pub fn is_named_as_reference(key: &str) -> bool {
    is_among(&REFERENCE_FIELDS, key) || ["reference_", "expected_"].iter().any(|start| key.starts_with(start))
}

/// The record's reference, and the keys that went into it. Several fields are gathered into an object.
pub fn reference(record: &Value) -> (Option<Value>, Vec<&str>) {
    let mut fields = reference_fields(record);
    fields.retain(|(_, value)| !is_blank(value));
    let value = match fields[..] {
        [] => None,
        [(_, value)] => Some(value.clone()),
        _ => Some(Value::Object(fields.iter().map(|&(key, value)| (key.clone(), value.clone())).collect())),
    };
    (value, fields.iter().map(|&(key, _)| key.as_str()).collect())
}

/// The field with the likeliest name; else those named like a reference; else all that a grader could read.
fn reference_fields(record: &Value) -> Vec<(&String, &Value)> {
    let mut fields: Vec<(&String, &Value)> = grader_fields(record).collect();
    for name in REFERENCE_FIELDS {
        if let Some(&field) = fields.iter().find(|(key, value)| is_among(&[name], key) && !is_blank(value)) {
            return vec![field];
        }
    }
    if fields.iter().any(|(key, _)| is_named_as_reference(key)) {
        fields.retain(|(key, _)| is_named_as_reference(key));
    } else {
        fields.retain(|(key, _)| *key != "metadata");
    }
    fields
}

/// The `tags` field, and every short word or number beside it or in `metadata` that is not the reference.
pub fn tags(record: &Value, reference_keys: &[&str]) -> Vec<(String, String)> {
    let source = json::entries(record).filter(|(key, _)| *key == "data_source");
    let mut short_fields = Map::new();
    for (key, value) in source.chain(grader_fields(record)).chain(json::entries(&record["metadata"])) {
        let is_reference = is_named_as_reference(key) || reference_keys.contains(&key.as_str());
        if is_short(value) && !is_blank(value) && !is_reference {
            short_fields.insert(key.clone(), value.clone());
        }
    }
    // Through a prompt, so that tags are read and cut to size as a run's are.
    let mut prompt = Prompt::default();
    prompt.add_tags(json::field(record, "tags").unwrap_or(&Value::Null));
    prompt.add_tags(&Value::Object(short_fields));
    prompt.tags
}

fn is_short(value: &Value) -> bool {
    value.is_number() || value.is_boolean() || value.as_str().is_some_and(|text| text.len() <= MAX_TAG_BYTES)
}
