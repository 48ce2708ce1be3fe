//! Finds the prompt and the reply in a rollout's record, as turns.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::details::fields_except;
use super::flattened;
use super::messages::role_of;
pub use super::messages::{Part, Turn, turns};
use crate::base::json::{self, field};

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

/// The turn of a prompt that asks: the user's last.
pub fn question_in(prompt: &[Turn]) -> Option<&Turn> {
    prompt.iter().rfind(|turn| turn.role == "user").or(prompt.last())
}

/// The messages of a chat that was flattened into a string, alone or as a user's only message.
fn unflattened(prompt: &Value) -> Option<Value> {
    let text = match json::list(prompt) {
        [only] if role_of(only, "user") == "user" => field(only, "content").unwrap_or(only),
        _ => prompt,
    };
    flattened::prompt(text.as_str()?)
}

/// A row's prompt: its `prompt` field, or else the messages before the model first speaks.
pub fn prompt_in_row(row: &Value) -> Value {
    if let Some(prompt) = field(row, "prompt") {
        return prompt.clone();
    }
    match opening_messages(row) {
        [] => Value::Null,
        messages => messages.into(),
    }
}

/// What follows the prompt in a row, and so what the model is answerable for.
pub fn reply_in_row(row: &Value) -> Vec<Turn> {
    let turns_in = |name| field(row, name).map(|messages| turns(messages, "assistant")).unwrap_or_default();
    let mut reply = turns_in("messages");
    if reply.is_empty() {
        reply = turns_in("completion");
    }
    // Some loops log the whole conversation under `messages`, the prompt once more included.
    let prompt = turns(&prompt_in_row(row), "user");
    if reply.starts_with(&prompt) {
        reply.drain(..prompt.len());
    }
    reply
}

/// The model's final words: the text of its last turn that has any.
pub fn final_answer(reply: &[Turn]) -> String {
    for turn in reply.iter().rev().filter(|turn| turn.is_assistant()) {
        let texts: Vec<&str> = turn.parts.iter().filter(|part| matches!(part, Part::Text(_))).map(Part::text).collect();
        let answer = texts.join("\n");
        if !answer.is_empty() {
            return answer;
        }
    }
    String::new()
}

/// The fields of a row or of a declared prompt that Rollscope does not know.
pub fn unknown_fields(row: &Value) -> serde_json::Map<String, Value> {
    fields_except(row, &ROW_FIELDS)
}

fn opening_messages(row: &Value) -> &[Value] {
    let messages = field(row, "messages").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let is_prompt =
        |message: &&Value| matches!(role_of(message, "assistant").as_str(), "system" | "developer" | "user");
    &messages[..messages.iter().take_while(is_prompt).count()]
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
