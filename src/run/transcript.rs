//! Chat messages in their many spellings, as one list of turns.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::details::fields_but;
use super::flattened;
use crate::json::{self, field, plain_text};

/// The fields of a row that have a place of their own on screen.
pub const ROW_FIELDS: [&str; 22] = [
    "id",
    "split",
    "step",
    "prompt_id",
    "group",
    "prompt",
    "messages",
    "completion",
    "reference",
    "tags",
    "reward",
    "components",
    "metrics",
    "tokens",
    "characters",
    "truncated",
    "error",
    "logs",
    "gold_sources",
    "retrieved_sources",
    "cited_sources",
    "superseded",
];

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

    pub fn is_models(&self) -> bool {
        self.role == "assistant"
    }
}

/// A rollout's prompt and reply, with chats that were flattened into a string split into turns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub prompt: Vec<Turn>,
    pub reply: Vec<Turn>,
    /// Something was split, so [`turns`] and [`reply_in_row`] give a raw text that differs.
    pub was_split: bool,
}

/// `prompt` is what [`prompt_in_row`] or [`super::PromptText::within`] gives.
pub fn conversation(prompt: &Value, row: &Value) -> Conversation {
    let split_prompt = unflattened(prompt);
    let reply_text = field(row, "messages").or(field(row, "completion")).and_then(Value::as_str);
    let split_reply = reply_text.and_then(|text| flattened::reply(text, split_prompt.is_some()));
    Conversation {
        was_split: split_prompt.is_some() || split_reply.is_some(),
        prompt: turns(split_prompt.as_ref().unwrap_or(prompt), "user"),
        reply: split_reply.map_or_else(|| reply_in_row(row), |messages| turns(&messages, "assistant")),
    }
}

/// A prompt's turns, split when it is a flattened chat.
pub fn prompt_turns(prompt: &Value) -> Vec<Turn> {
    turns(unflattened(prompt).as_ref().unwrap_or(prompt), "user")
}

/// The messages of a chat that was flattened into a string, alone or as a user's only message.
fn unflattened(prompt: &Value) -> Option<Value> {
    let text = match json::list(prompt) {
        [only] if role_of(only, "user") == "user" => field(only, "content").unwrap_or(only),
        _ => prompt,
    };
    flattened::prompt(text.as_str()?)
}

/// Reads plain text (spoken by `role`), one message, or a list of messages.
pub fn turns(messages: &Value, role: &str) -> Vec<Turn> {
    let mut turns: Vec<Turn> = match messages {
        Value::Null => Vec::new(),
        Value::Array(list) => list.iter().map(|message| turn(message, role)).collect(),
        single => vec![turn(single, role)],
    };
    name_results(&mut turns);
    turns
}

/// A row's prompt: its `prompt` field, or else the messages before the model first speaks.
pub fn prompt_in_row(row: &Value) -> Value {
    let opening = || Some(Value::from(opening_messages(row))).filter(|list| list[0] != Value::Null);
    field(row, "prompt").cloned().or_else(opening).unwrap_or_default()
}

/// What follows the prompt in a row, and so what the model is answerable for.
pub fn reply_in_row(row: &Value) -> Vec<Turn> {
    let reply = ["messages", "completion"].iter().filter_map(|name| field(row, name));
    let mut reply = reply.map(|reply| turns(reply, "assistant")).find(|turns| !turns.is_empty()).unwrap_or_default();
    // Some loops log the whole conversation under `messages`, the prompt once more included.
    let prompt = turns(&prompt_in_row(row), "user");
    let repeated = if reply.starts_with(&prompt) { prompt.len() } else { 0 };
    reply.drain(..repeated);
    reply
}

/// The model's final words: the text of its last turn that has any.
pub fn final_answer(reply: &[Turn]) -> String {
    let spoken = |turn: &Turn| {
        let texts = turn.parts.iter().filter(|part| matches!(part, Part::Text(_)));
        Some(texts.map(Part::text).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    };
    reply.iter().rev().filter(|turn| turn.is_models()).find_map(spoken).unwrap_or_default()
}

/// The fields of a row or of a declared prompt that Rollscope does not know.
pub fn unknown_fields(row: &Value) -> serde_json::Map<String, Value> {
    fields_but(row, &ROW_FIELDS)
}

fn opening_messages(row: &Value) -> &[Value] {
    let messages = field(row, "messages").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let is_prompt =
        |message: &&Value| matches!(role_of(message, "assistant").as_str(), "system" | "developer" | "user");
    &messages[..messages.iter().take_while(is_prompt).count()]
}

fn role_of(message: &Value, default: &str) -> String {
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
    parts.extend(reasoning.map(inner_text).filter(|text| !text.is_empty()).map(Part::Reasoning));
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
        (Value::Array(list), _) => list.iter().for_each(|part| push_content(part, parts)),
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
        _ => parts.extend(Some(inner_text(content)).filter(|text| !text.is_empty()).map(Part::Text)),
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
    let arguments = ["arguments", "input", "args"].iter().find_map(|name| field(function, name));
    Part::ToolCall {
        id: plain_text(call, "call_id").or_else(|| plain_text(call, "id")),
        name: plain_text(function, "name").or_else(|| plain_text(call, "function")).unwrap_or_else(|| "tool".into()),
        arguments: arguments.or(call.is_string().then_some(call)).map(json::to_text).unwrap_or_default().into_owned(),
    }
}

fn name_results(turns: &mut [Turn]) {
    let mut names = std::collections::BTreeMap::new();
    for part in turns.iter_mut().flat_map(|turn| &mut turn.parts) {
        match part {
            Part::ToolCall { id: Some(id), name, .. } => drop(names.insert(id.clone(), name.clone())),
            Part::ToolResult { id: Some(id), name: name @ None, .. } => *name = names.get(id).cloned(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tool_result_takes_the_name_of_its_call() {
        let reply = reply_in_row(&json!({"messages": [
            {"role": "assistant", "reasoning_content": "Look it up.", "content": null,
             "tool_calls": [{"id": "c1", "function": {"name": "search", "arguments": "{\"q\":1}"}}]},
            {"role": "tool", "tool_call_id": "c1", "content": [{"type": "text", "text": "found"}]},
            {"role": "assistant", "content": [{"type": "text", "text": "Lima."}]},
        ]}));
        let call = Part::ToolCall { id: Some("c1".into()), name: "search".into(), arguments: "{\"q\":1}".into() };
        let result = Part::ToolResult { id: Some("c1".into()), name: Some("search".into()), text: "found".into() };
        assert_eq!(reply[0].parts, [Part::Reasoning("Look it up.".into()), call]);
        assert_eq!(reply[1].parts, [result]);
        assert_eq!(final_answer(&reply), "Lima.");
    }

    #[test]
    fn a_chat_flattened_into_a_lone_message_is_split() {
        let flat = "system\nBe brief.\nuser\nWhy?\nassistant\n";
        let turns = prompt_turns(&json!([{"role": "user", "content": flat}]));
        assert_eq!(turns.iter().map(Turn::text).collect::<Vec<_>>(), ["Be brief.", "Why?"]);
    }

    #[test]
    fn a_whole_conversation_is_parted_into_prompt_and_reply() {
        let row = json!({"messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]});
        assert_eq!(prompt_in_row(&row), json!([{"role": "user", "content": "Q"}]));
        assert_eq!(reply_in_row(&row).iter().map(Turn::text).collect::<Vec<_>>(), ["A"]);
    }
}
