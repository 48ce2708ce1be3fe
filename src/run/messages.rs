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
    /// The results in it that say of themselves that they are errors, as Anthropic's and Inspect's do.
    pub flagged_errors: usize,
    /// All that the message holds besides its parts, by dotted name. Only [`whole_turns`] fills it.
    pub fields: Vec<(String, String)>,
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
    /// An image, a file or anything else, as JSON. An address in it is never loaded.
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

    /// Its text, under a line that says what it is unless it is plain words.
    fn labelled_text(&self) -> String {
        let label = match self {
            Self::Text(text) => return text.clone(),
            Self::Reasoning(text) => return format!("[reasoning]\n{text}\n[end of reasoning]"),
            Self::ToolCall { name, .. } => format!("calls {name}"),
            Self::ToolResult { name, .. } => format!("result of {}", name.as_deref().unwrap_or("the call")),
            Self::Other { kind, .. } => kind.clone(),
        };
        format!("[{label}]\n{}", self.text())
    }
}

impl Turn {
    /// Everything that the turn says, reasoning and tool traffic included.
    pub fn text(&self) -> String {
        self.parts.iter().map(Part::text).collect::<Vec<_>>().join("\n")
    }

    /// The same with reasoning marked and tools named, for where there is no other way to show them.
    pub fn labelled_text(&self) -> String {
        self.parts.iter().map(Part::labelled_text).collect::<Vec<_>>().join("\n")
    }

    pub fn is_assistant(&self) -> bool {
        self.role == "assistant"
    }

    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::ToolCall { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }
}

/// Reads plain text (spoken by `role`), one message, or a list of messages.
pub fn turns(messages: &Value, role: &str) -> Vec<Turn> {
    each_turn(messages, &|message| MessageReader::default().turn(message, role))
}

/// [`turns`], each with its [`Turn::fields`], so that nothing of a message is left out.
pub fn whole_turns(messages: &Value, role: &str) -> Vec<Turn> {
    each_turn(messages, &|message| {
        let mut reader = MessageReader::default();
        let mut turn = reader.turn(message, role);
        let address = |value: &Value| std::ptr::from_ref(value).addr();
        let mut shown: Vec<usize> = reader.shown.into_iter().map(address).collect();
        shown.sort_unstable();
        let is_shown = |value: &Value| value.is_null() || shown.binary_search(&address(value)).is_ok();
        json::leaves("", message, &is_shown, &mut turn.fields);
        turn
    })
}

fn each_turn(messages: &Value, read: &dyn Fn(&Value) -> Turn) -> Vec<Turn> {
    let mut turns: Vec<Turn> = match messages {
        Value::Null => Vec::new(),
        Value::Array(list) => list.iter().map(read).collect(),
        single => vec![read(single)],
    };
    name_tool_results(&mut turns);
    turns
}

pub(super) fn role_of(message: &Value, default: &str) -> String {
    // An item of OpenAI's Responses API has no role.
    let default = if message["type"] == "function_call_output" { "tool" } else { default };
    let role = plain_text(message, "role").map_or(default.into(), |role| role.trim().to_lowercase());
    match role.as_str() {
        "human" => "user".into(),
        "model" | "ai" => "assistant".into(),
        _ => role,
    }
}

pub(super) fn has_error(object: &Value) -> bool {
    field(object, "error").is_some_and(|error| *error != false && *error != "")
}

fn first_field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| field(object, name))
}

fn indented(json: String) -> String {
    json::indented(&json).unwrap_or(json)
}

/// Reads one message, and notes which of its values went into the parts.
#[derive(Default)]
struct MessageReader<'a> {
    parts: Vec<Part>,
    shown: Vec<&'a Value>,
    flagged_errors: usize,
}

impl<'a> MessageReader<'a> {
    fn turn(&mut self, message: &'a Value, default_role: &str) -> Turn {
        let role = role_of(message, default_role);
        self.shown.extend(field(message, "role").filter(|written| **written == role.as_str()));
        // Gemini's messages have `parts`.
        let content = first_field(message, &["content", "parts"]);
        if field(message, "role").is_none() && content.is_none() {
            self.push_content(message);
        } else {
            self.push_message(message, content, role == "tool" || role == "function");
        }
        Turn { role, parts: std::mem::take(&mut self.parts), flagged_errors: self.flagged_errors, fields: Vec::new() }
    }

    fn push_message(&mut self, message: &'a Value, content: Option<&'a Value>, is_result: bool) {
        let reasoning = first_field(message, &["reasoning_content", "reasoning", "thinking"]);
        let reasoning = reasoning.map(|value| self.inner_text(value, indented)).filter(|text| !text.is_empty());
        self.parts.extend(reasoning.map(Part::Reasoning));
        self.flagged_errors += usize::from(message["is_error"] == true || (is_result && has_error(message)));
        match content {
            Some(content) if is_result => self.push_result(message, content),
            Some(content) => self.push_content(content),
            None => {}
        }
        let refusal = self.show_first(message, &["refusal"]);
        self.parts.extend(refusal.map(Part::Text));
        let calls = field(message, "tool_calls").and_then(Value::as_array).into_iter().flatten();
        for call in calls.chain(field(message, "function_call")) {
            self.push_call(call);
        }
    }

    fn push_content(&mut self, content: &'a Value) {
        let kind = plain_text(content, "type").unwrap_or_default();
        match (content, kind.as_str()) {
            (Value::Null, _) => {}
            (Value::Array(list), _) => {
                for part in list {
                    self.push_content(part);
                }
            }
            (_, "reasoning" | "thinking") => {
                let text = self.inner_text(content, indented);
                self.parts.push(Part::Reasoning(text));
            }
            (_, "tool_use" | "tool_call" | "function_call") => self.push_call(content),
            (_, "tool_result" | "function_call_output") => {
                self.flagged_errors += usize::from(content["is_error"] == true);
                self.push_result(content, content);
            }
            _ if let Some(call) = field(content, "functionCall") => self.push_call(call),
            _ if let Some(result) = field(content, "functionResponse") => {
                self.push_result(result, field(result, "response").unwrap_or(result));
            }
            (Value::Object(_), _) if field(content, "text").is_none() => {
                let kind = if kind.is_empty() { "data".into() } else { kind };
                let json = self.show(content);
                self.parts.push(Part::Other { kind, json });
            }
            _ => {
                let text = self.inner_text(content, indented);
                if !text.is_empty() {
                    self.parts.push(if content["thought"] == true { Part::Reasoning(text) } else { Part::Text(text) });
                }
            }
        }
    }

    fn push_result(&mut self, result: &'a Value, content: &'a Value) {
        let id = ["tool_use_id", "tool_call_id", "call_id"].iter().find_map(|name| plain_text(result, name));
        let name = self.show_first(result, &["name", "function"]);
        let text = self.inner_text(content, std::convert::identity);
        self.parts.push(Part::ToolResult { id, name, text });
    }

    fn push_call(&mut self, call: &'a Value) {
        // verifiers writes each call as a string of JSON.
        if let Some(parsed) = call.as_str().and_then(|text| json::parse_literal(text.as_bytes()).ok())
            && parsed.is_object()
        {
            let mut reader = MessageReader::default();
            reader.push_call(&parsed);
            self.parts.append(&mut reader.parts);
            return;
        }
        let function = field(call, "function").filter(|function| function.is_object()).unwrap_or(call);
        // A call that is only a string is shown whole.
        let arguments = first_field(function, &["arguments", "input", "args"]).or(call.is_string().then_some(call));
        let arguments = arguments.map(|arguments| self.show(arguments)).unwrap_or_default();
        let name = self.show_first(function, &["name"]).or_else(|| self.show_first(call, &["function"]));
        let id = plain_text(call, "call_id").or_else(|| plain_text(call, "id"));
        self.parts.push(Part::ToolCall { id, name: name.unwrap_or_else(|| "tool".into()), arguments });
    }

    /// The text within a string, a typed part or a list of them. A part that is an image is left among the fields.
    /// `lay_out` is given the JSON of a value that has no text.
    fn inner_text(&mut self, value: &'a Value, lay_out: fn(String) -> String) -> String {
        let is_part = |value: &Value| value.is_string() || field(value, "type").is_some();
        let is_image = |part: &Value| part["type"].as_str().is_some_and(|kind| kind.contains("image"));
        match value {
            Value::Array(list) if list.iter().all(is_part) => {
                let texts = list.iter().filter(|part| !is_image(part)).map(|part| self.inner_text(part, indented));
                texts.collect::<Vec<_>>().join("\n")
            }
            Value::Object(map) if is_part(value) || map.len() == 1 || value["thought"].is_boolean() => {
                match first_field(value, &["text", "reasoning", "thinking", "summary", "content", "output"]) {
                    Some(inner) => self.inner_text(inner, lay_out),
                    None => lay_out(self.show(value)),
                }
            }
            Value::Array(_) | Value::Object(_) => lay_out(self.show(value)),
            _ => self.show(value),
        }
    }

    fn show(&mut self, value: &'a Value) -> String {
        self.shown.push(value);
        json::to_text(value).into_owned()
    }

    /// The first of these fields that is a text, and not empty.
    fn show_first(&mut self, object: &'a Value, names: &[&str]) -> Option<String> {
        let value =
            names.iter().filter_map(|name| field(object, name)).find(|value| value.is_string() && **value != "")?;
        Some(self.show(value))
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
