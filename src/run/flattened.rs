//! Splits a chat that a trainer flattened into one string back into messages. Splitting is a guess, so it needs a
//! clear sign: a chat template's special tokens, or role names on lines of their own.

use serde_json::{Value, json};

use crate::base::json;

const ROLES: [&str; 6] = ["system", "developer", "user", "assistant", "tool", "ipython"];
/// ChatML's, and that of Llama 3's template.
const HEADERS: [Header; 2] =
    [Header { open: "<|im_start|>", close: "\n" }, Header { open: "<|start_header_id|>", close: "<|end_header_id|>" }];
const BOUNDARY_TOKENS: [&str; 6] =
    ["<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|endoftext|>", "<|end_of_text|>", "<|begin_of_text|>"];

/// The role of a prompt's text before its first role line.
const NO_ROLE: &str = "";

/// What a chat template puts before and after a role's name.
struct Header {
    open: &'static str,
    close: &'static str,
}

/// The text of one turn, with its tags and boundary tokens still in it.
#[derive(Clone, Copy)]
struct RawTurn<'a> {
    role: &'a str,
    text: &'a str,
}

/// The messages of a flattened prompt; `None` for ordinary text.
pub fn prompt(text: &str) -> Option<Value> {
    let mut turns = split_at_headers(text, "user").or_else(|| split_prompt_at_role_lines(text))?;
    // A template may open the reply for the model, which leaves a turn that says nothing.
    turns.retain(|turn| !(turn.role == "assistant" && turn.text.trim() == "<think>"));
    let messages = messages(&turns);
    if messages.is_empty() { None } else { Some(messages.into()) }
}

/// The messages of a reply; `None` for ordinary text. Tags alone count only after a flattened prompt.
pub fn reply(text: &str, prompt_was_flattened: bool) -> Option<Value> {
    let turns =
        split_at_headers(text, "assistant").unwrap_or_else(|| split_reply_at_role_lines(text, prompt_was_flattened));
    let has_tags = || ["</think>", "</tool_call>"].iter().chain(&BOUNDARY_TOKENS).any(|tag| text.contains(tag));
    if turns.len() > 1 || (prompt_was_flattened && has_tags()) { Some(messages(&turns).into()) } else { None }
}

/// `None` if the text has no template's headers, or one of them names an unknown role.
fn split_at_headers<'a>(text: &'a str, first_role: &'a str) -> Option<Vec<RawTurn<'a>>> {
    let header = HEADERS.iter().find(|header| text.contains(header.open))?;
    let mut pieces = text.split(header.open);
    let mut turns = vec![RawTurn { role: first_role, text: pieces.next()? }];
    for piece in pieces {
        let (name, text) = piece.split_once(header.close).unwrap_or((piece, ""));
        let role = ROLES.into_iter().find(|role| *role == name.trim())?;
        turns.push(RawTurn { role, text });
    }
    Some(turns)
}

fn split_prompt_at_role_lines(text: &str) -> Option<Vec<RawTurn<'_>>> {
    let turns = split_at_role_lines(text, NO_ROLE, |_, _, _| true);
    // With anything before its first role line, it is ordinary text that happens to hold such lines.
    let is_chat = matches!(&turns[..], [preamble, _, _, ..] if preamble.text.trim().is_empty());
    if is_chat { Some(turns) } else { None }
}

fn split_reply_at_role_lines(text: &str, prompt_was_flattened: bool) -> Vec<RawTurn<'_>> {
    let last_assistant_line = text.rfind("\nassistant\n");
    // A model may write the word "user" on a line. A real turn is marked by a tool's answer, or by a later reply.
    split_at_role_lines(text, "assistant", |current, next, rest| match (current, next) {
        ("assistant", "user" | "tool") => {
            let is_answered = last_assistant_line.is_some_and(|start| start >= text.len() - rest.len());
            rest.trim_start().starts_with("<tool_response>") || (prompt_was_flattened && is_answered)
        }
        _ => current != "assistant" && next == "assistant",
    })
}

/// `starts_turn` is asked about each role line, with the current role, the line's role, and the text after it.
fn split_at_role_lines<'a>(
    text: &'a str,
    first_role: &'a str,
    starts_turn: impl Fn(&str, &str, &str) -> bool,
) -> Vec<RawTurn<'a>> {
    let mut turns = Vec::new();
    let mut current_role = first_role;
    let mut turn_start = 0;
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let line_end = line_start + line.len();
        let rest = &text[line_end..];
        let content = line.trim_end_matches(['\r', '\n']);
        // With Llama's tokens removed, the role is glued to the end of the turn before it.
        let is_glued = |role: &str| {
            let is_after_words = |before: &str| before.ends_with(|last: char| !last.is_whitespace());
            first_role == NO_ROLE && content.strip_suffix(role).is_some_and(is_after_words) && rest.starts_with('\n')
        };
        if let Some(role) = ROLES.into_iter().find(|role| content == *role || is_glued(role))
            && starts_turn(current_role, role, rest)
        {
            let role_start = line_start + content.len() - role.len();
            turns.push(RawTurn { role: current_role, text: &text[turn_start..role_start] });
            current_role = role;
            turn_start = line_end;
        }
        line_start = line_end;
    }
    turns.push(RawTurn { role: current_role, text: &text[turn_start..] });
    turns
}

fn messages(turns: &[RawTurn]) -> Vec<Value> {
    let mut messages = Vec::new();
    for &RawTurn { role, text } in turns {
        let text = without_boundaries(text);
        match role {
            _ if text.is_empty() => {}
            "assistant" => messages.push(json!({"role": role, "content": assistant_parts(text)})),
            "user" | "tool" if text.starts_with("<tool_response>") => {
                for result in text.split("<tool_response>").skip(1).map(str::trim) {
                    let result = result.strip_suffix("</tool_response>").unwrap_or(result).trim();
                    messages.push(json!({"role": "tool", "content": result}));
                }
            }
            _ => messages.push(json!({"role": if role == "ipython" { "tool" } else { role }, "content": text})),
        }
    }
    messages
}

fn without_boundaries(mut text: &str) -> &str {
    loop {
        text = text.trim();
        match BOUNDARY_TOKENS.iter().find_map(|token| text.strip_suffix(token).or(text.strip_prefix(token))) {
            Some(inner) => text = inner,
            None => return text,
        }
    }
}

/// A model's turn as reasoning, text and tool calls. A tag that is not closed stays as text.
fn assistant_parts(mut rest: &str) -> Vec<Value> {
    let mut parts = Vec::new();
    if let Some((thought, after)) = rest.split_once("</think>") {
        // The opening tag is missing when the template wrote it into the prompt.
        let (before, thought) = thought.split_once("<think>").unwrap_or(("", thought));
        push_part(&mut parts, "text", before);
        push_part(&mut parts, "reasoning", thought);
        rest = after;
    }
    while let Some((before, opened)) = rest.split_once("<tool_call>")
        && let Some((call, after)) = opened.split_once("</tool_call>")
    {
        push_part(&mut parts, "text", before);
        let parsed = json::parse(call.as_bytes()).ok().filter(|call| call["name"].is_string());
        parts.push(match parsed {
            Some(call) => json!({"type": "tool_call", "name": call["name"], "arguments": call["arguments"]}),
            None => json!({"type": "tool_call", "arguments": call.trim()}),
        });
        rest = after;
    }
    push_part(&mut parts, "text", rest);
    parts
}

/// Blank text makes no part.
fn push_part(parts: &mut Vec<Value>, kind: &str, text: &str) {
    let text = text.trim();
    if !text.is_empty() {
        parts.push(json!({"type": kind, "text": text}));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::transcript::{Part, conversation};

    fn roles(messages: Option<Value>) -> Vec<String> {
        messages.unwrap().as_array().unwrap().iter().map(|message| json::to_text(&message["role"]).into()).collect()
    }

    #[test]
    fn each_template_gives_the_same_prompt() {
        let expected = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]);
        for text in [
            "system\nBe brief.\nuser\nWhy?\nassistant\n",
            "system\n\nBe brief.user\n\nWhy?assistant\n\n",
            "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nWhy?<|im_end|>\n\
             <|im_start|>assistant\n<think>\n",
            "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nBe brief.<|eot_id|>\
             <|start_header_id|>user<|end_header_id|>\n\nWhy?<|eot_id|>\
             <|start_header_id|>assistant<|end_header_id|>\n\n",
        ] {
            assert_eq!(prompt(text), Some(expected.clone()), "{text}");
        }
    }

    #[test]
    fn ordinary_text_stays_whole() {
        assert_eq!(prompt("Name the roles:\nuser\nassistant\n"), None);
        assert_eq!(reply("<think>hm</think> 4", false), None);
        assert_eq!(reply("The roles are\nuser\nand so on", true), None);
    }

    #[test]
    fn a_tool_exchange_becomes_turns() {
        let text = "<think>Look.</think><tool_call>\n{\"name\": \"find\", \"arguments\": {\"q\": 1}}\n</tool_call>\n\
                    user\n<tool_response>\nLima\n</tool_response>\nassistant\nIt is Lima.";
        assert_eq!(roles(reply(text, false)), ["assistant", "tool", "assistant"]);
        let read = conversation(&json!("user\nWhere?\nassistant\n"), &json!({"completion": text}));
        let call = Part::ToolCall { id: None, name: "find".into(), arguments: "{\"q\":1}".into() };
        assert!(read.was_split);
        assert_eq!(read.reply[0].parts, [Part::Reasoning("Look.".into()), call]);
        assert_eq!(read.reply[1].text(), "Lima");
    }
}
