//! Reads chat messages, in the shapes that different APIs and trainers write them, as one list of turns.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json::{self, field, plain_text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// In lower case.
    pub role: String,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Text(String),
    Reasoning(String),
    ToolCall {
        id: Option<String>,
        name: String,
        arguments: String,
    },
    /// `name` is the tool's, when the message or the call it answers gives one.
    ToolResult {
        id: Option<String>,
        name: Option<String>,
        text: String,
    },
    /// An image, a file or anything else, as JSON. It is never loaded.
    Other {
        kind: String,
        json: String,
    },
}

impl Part {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Reasoning(text) | Self::ToolResult { text, .. } => text,
            Self::ToolCall { arguments, .. } => arguments,
            Self::Other { json, .. } => json,
        }
    }
}

impl Turn {
    /// Everything that the turn says, reasoning and tool traffic included.
    pub fn text(&self) -> String {
        self.parts.iter().map(Part::text).collect::<Vec<_>>().join("\n")
    }

    pub fn is_assistant(&self) -> bool {
        self.role == "assistant"
    }
}

/// Reads plain text (spoken by `role`), one message, or a list of messages.
pub fn turns(messages: &Value, role: &str) -> Vec<Turn> {
    let mut turns: Vec<Turn> = match messages {
        Value::Null => Vec::new(),
        Value::Array(list) => list.iter().map(|message| turn(message, role)).collect(),
        single => vec![turn(single, role)],
    };
    name_tool_results(&mut turns);
    turns
}

pub(super) fn role_of(message: &Value, default: &str) -> String {
    let role = plain_text(message, "role").map_or(default.into(), |role| role.trim().to_lowercase());
    match role.as_str() {
        "human" => "user".into(),
        "model" | "ai" => "assistant".into(),
        _ => role,
    }
}

fn turn(message: &Value, default_role: &str) -> Turn {
    let role = role_of(message, default_role);
    let mut parts = Vec::new();
    if field(message, "role").is_none() && field(message, "content").is_none() {
        push_content(message, &mut parts);
        return Turn { role, parts };
    }
    let reasoning = ["reasoning_content", "reasoning", "thinking"].iter().find_map(|name| field(message, name));
    if let Some(text) = reasoning.map(inner_text)
        && !text.is_empty()
    {
        parts.push(Part::Reasoning(text));
    }
    match field(message, "content") {
        Some(content) if role == "tool" || role == "function" => parts.push(Part::ToolResult {
            id: plain_text(message, "tool_call_id"),
            name: plain_text(message, "name").or_else(|| plain_text(message, "function")),
            text: inner_text(content),
        }),
        Some(content) => push_content(content, &mut parts),
        None => {}
    }
    parts.extend(plain_text(message, "refusal").map(Part::Text));
    let calls = field(message, "tool_calls").and_then(Value::as_array).into_iter().flatten();
    parts.extend(calls.chain(field(message, "function_call")).map(tool_call));
    Turn { role, parts }
}

fn push_content(content: &Value, parts: &mut Vec<Part>) {
    let kind = plain_text(content, "type").unwrap_or_default();
    match (content, kind.as_str()) {
        (Value::Null, _) => {}
        (Value::Array(list), _) => {
            for part in list {
                push_content(part, parts);
            }
        }
        (_, "reasoning" | "thinking") => parts.push(Part::Reasoning(inner_text(content))),
        (_, "tool_use" | "tool_call" | "function_call") => parts.push(tool_call(content)),
        (_, "tool_result" | "function_call_output") => parts.push(Part::ToolResult {
            id: ["tool_use_id", "tool_call_id", "call_id"].iter().find_map(|name| plain_text(content, name)),
            name: plain_text(content, "name"),
            text: inner_text(content),
        }),
        (Value::Object(_), _) if field(content, "text").is_none() => {
            let kind = if kind.is_empty() { "data".into() } else { kind };
            parts.push(Part::Other { kind, json: content.to_string() });
        }
        _ => {
            let text = inner_text(content);
            if !text.is_empty() {
                parts.push(Part::Text(text));
            }
        }
    }
}

/// The text within a string, a typed part or a list of them.
fn inner_text(value: &Value) -> String {
    let is_part = |value: &Value| value.is_string() || field(value, "type").is_some();
    let names = ["text", "reasoning", "thinking", "summary", "content", "output"];
    match value {
        Value::Array(list) if list.iter().all(is_part) => list.iter().map(inner_text).collect::<Vec<_>>().join("\n"),
        Value::Object(map) if is_part(value) || map.len() == 1 => {
            names.iter().find_map(|name| field(value, name)).map_or_else(|| value.to_string(), inner_text)
        }
        _ => json::to_text(value).into_owned(),
    }
}

fn tool_call(call: &Value) -> Part {
    // verifiers writes each call as a string of JSON.
    let parsed = call.as_str().and_then(|text| json::parse(text.as_bytes()).ok());
    let call = parsed.as_ref().unwrap_or(call);
    let function = field(call, "function").filter(|function| function.is_object()).unwrap_or(call);
    let arguments = match ["arguments", "input", "args"].iter().find_map(|name| field(function, name)) {
        Some(arguments) => json::to_text(arguments).into_owned(),
        // A call that is only a string is shown whole.
        None => call.as_str().unwrap_or_default().into(),
    };
    Part::ToolCall {
        id: plain_text(call, "call_id").or_else(|| plain_text(call, "id")),
        name: plain_text(function, "name").or_else(|| plain_text(call, "function")).unwrap_or_else(|| "tool".into()),
        arguments,
    }
}

/// Gives each result that lacks a tool's name the name in the call that it answers.
fn name_tool_results(turns: &mut [Turn]) {
    let mut names = BTreeMap::new();
    for part in turns.iter_mut().flat_map(|turn| &mut turn.parts) {
        match part {
            Part::ToolCall { id: Some(id), name, .. } => {
                names.insert(id.clone(), name.clone());
            }
            Part::ToolResult { id: Some(id), name: name @ None, .. } => *name = names.get(id).cloned(),
            _ => {}
        }
    }
}
