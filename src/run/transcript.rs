//! Finds the prompt and the reply in a rollout's record, as turns.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::details::fields_except;
use super::flattened;
use super::messages::role_of;
pub use super::messages::{Part, Turn, turns, whole_turns};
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
    /// A chat was flattened into a string, so the raw text differs from the split one.
    pub was_split: bool,
}

/// [`turns`] or [`whole_turns`].
type ReadTurns = fn(&Value, &str) -> Vec<Turn>;

/// `prompt` is what [`prompt_in_row`] or [`super::PromptText::within`] gives.
pub fn conversation(prompt: &Value, row: &Value) -> Conversation {
    read_conversation(prompt, row, turns, false)
}

/// [`conversation`], with every field of each message. With `is_raw`, a flattened chat stays the string that it is.
pub fn whole_conversation(prompt: &Value, row: &Value, is_raw: bool) -> Conversation {
    read_conversation(prompt, row, whole_turns, is_raw)
}

fn read_conversation(prompt: &Value, row: &Value, read: ReadTurns, is_raw: bool) -> Conversation {
    let mut split_prompt = unflattened(prompt);
    let reply_text = field(row, "messages").or(field(row, "completion")).and_then(Value::as_str);
    let mut split_reply = reply_text.and_then(|text| flattened::reply(text, split_prompt.is_some()));
    let was_split = split_prompt.is_some() || split_reply.is_some();
    if is_raw {
        (split_prompt, split_reply) = (None, None);
    }
    let mut prompt = read(split_prompt.as_ref().unwrap_or(prompt), "user");
    let Some(split_reply) = split_reply else {
        let (repeated_prompt, reply) = parted_messages(row, read);
        for (turn, repeated) in prompt.iter_mut().zip(repeated_prompt) {
            let more: Vec<_> = repeated.fields.into_iter().filter(|field| !turn.fields.contains(field)).collect();
            turn.fields.extend(more);
        }
        return Conversation { prompt, reply, was_split };
    };
    Conversation { prompt, reply: read(&split_reply, "assistant"), was_split }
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
pub fn unflattened(prompt: &Value) -> Option<Value> {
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
    let (_, reply) = parted_messages(row, turns);
    reply
}

/// The turns that only repeat the prompt, and the reply. Some loops log the whole conversation under `messages`, and
/// some only the prompt there, with the reply under `completion`.
fn parted_messages(row: &Value, read: ReadTurns) -> (Vec<Turn>, Vec<Turn>) {
    let prompt = turns(&prompt_in_row(row), "user");
    let mut repeated_prompt = Vec::new();
    for messages in ["messages", "completion"].iter().filter_map(|name| field(row, name)) {
        let mut reply = read(messages, "assistant");
        let is_same = |(ours, theirs): (&Turn, &Turn)| ours.role == theirs.role && ours.parts == theirs.parts;
        if reply.len() >= prompt.len() && reply.iter().zip(&prompt).all(is_same) {
            repeated_prompt = reply.drain(..prompt.len()).collect();
        }
        if !reply.is_empty() {
            return (repeated_prompt, reply);
        }
    }
    (repeated_prompt, Vec::new())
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

/// What a row holds besides its conversation, by dotted name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RowFields {
    /// Those that have a place of their own on screen, where they may be rounded.
    pub known: Vec<(String, String)>,
    pub unknown: Vec<(String, String)>,
}

impl RowFields {
    pub fn of(row: &Value) -> Self {
        let reply = reply_in_row(row);
        let is_the_reply = |completion: &&Value| {
            reply.ends_with(&turns(completion, "assistant")[..]) || **completion == final_answer(&reply)
        };
        let completion = field(row, "completion").filter(|text| field(row, "messages").is_none() || is_the_reply(text));
        let in_conversation = [field(row, "prompt"), field(row, "messages"), completion];
        let is_shown = |value: &Value| in_conversation.iter().flatten().any(|shown| std::ptr::eq(*shown, value));
        let mut fields = Self::default();
        for (name, value) in json::entries(row) {
            let has_own_place = |known: &&str| *known != "completion" && known.eq_ignore_ascii_case(name.trim());
            let list = if ROW_FIELDS.iter().any(has_own_place) { &mut fields.known } else { &mut fields.unknown };
            json::leaves(name, value, &is_shown, list);
        }
        fields
    }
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
    fn messages_that_hold_only_the_prompt_leave_the_reply_to_the_completion() {
        let row = json!({"messages": [{"role": "user", "content": "Q"}], "completion": "A"});
        assert_eq!(final_answer(&reply_in_row(&row)), "A");
        let both = json!({"prompt": "Q", "messages": [{"role": "model", "parts": [{"text": "A"}]}], "completion": "B"});
        assert_eq!(final_answer(&reply_in_row(&both)), "A");
        assert_eq!(RowFields::of(&both).unknown, [("completion".into(), "B".into())]);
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
