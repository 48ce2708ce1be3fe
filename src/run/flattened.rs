//! Chats that a trainer flattened into one string, as messages again. Splitting is a guess, so it
//! needs a clear sign: a template's special tokens, or role names on lines of their own.

use serde_json::{Value, json};

use crate::base::json;

const ROLES: [&str; 6] = ["system", "developer", "user", "assistant", "tool", "ipython"];
/// What stands before and after a role's name in ChatML and in Llama 3's template.
const HEADERS: [(&str, &str); 2] = [("<|im_start|>", "\n"), ("<|start_header_id|>", "<|end_header_id|>")];
const BOUNDARY_TOKENS: [&str; 6] =
    ["<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|endoftext|>", "<|end_of_text|>", "<|begin_of_text|>"];

/// A role and what it said.
type Said<'a> = (&'a str, &'a str);

/// The messages of a flattened prompt; `None` for ordinary text.
pub fn prompt(text: &str) -> Option<Value> {
    let said = by_tokens(text, "user").or_else(|| {
        let said = by_role_lines(text, "", |_, _, _| true);
        // Text before the first role line is ordinary text that happens to hold such a line.
        (said.len() > 2 && said.first().is_some_and(|(_, before)| before.trim().is_empty())).then_some(said)
    })?;
    // A template may open the reply for the model, which leaves a turn that says nothing.
    let is_opening = |(role, text): &Said| *role == "assistant" && text.trim() == "<think>";
    Some(messages(said.iter().filter(|said| !is_opening(said)))).filter(|list| list[0] != Value::Null)
}

/// The messages of a reply; `None` for ordinary text. Tags alone count only after a flattened prompt.
pub fn reply(text: &str, prompt_was_flattened: bool) -> Option<Value> {
    let said = by_tokens(text, "assistant").unwrap_or_else(|| {
        let last_reply_bytes = text.rfind("\nassistant\n").map(|start| text.len() - start);
        // A model may write the word "user" on a line; a tool's answer is what marks a real turn.
        by_role_lines(text, "assistant", |speaking, next, rest| match (speaking, next) {
            ("assistant", "user" | "tool") => {
                rest.trim_start().starts_with("<tool_response>")
                    || (prompt_was_flattened && last_reply_bytes.is_some_and(|bytes| bytes <= rest.len()))
            }
            (speaking, next) => speaking != "assistant" && next == "assistant",
        })
    });
    let has_tags = ["</think>", "</tool_call>"].iter().chain(&BOUNDARY_TOKENS).any(|tag| text.contains(tag));
    (said.len() > 1 || (prompt_was_flattened && has_tags)).then(|| messages(said.iter()))
}

fn by_tokens<'a>(text: &'a str, first_role: &'a str) -> Option<Vec<Said<'a>>> {
    let (open, close) = HEADERS.into_iter().find(|(open, _)| text.contains(open))?;
    let mut pieces = text.split(open);
    let mut said = vec![(first_role, pieces.next()?)];
    for piece in pieces {
        let (role, words) = piece.split_once(close).unwrap_or((piece, ""));
        said.push((ROLES.into_iter().find(|known| *known == role.trim())?, words));
    }
    Some(said)
}

/// `is_turn` is asked about each role line, with who is speaking, who would be next, and the text after it.
fn by_role_lines<'a>(text: &'a str, first_role: &'a str, is_turn: impl Fn(&str, &str, &str) -> bool) -> Vec<Said<'a>> {
    let (mut said, mut speaking, mut start, mut at) = (Vec::new(), first_role, 0, 0);
    for line in text.split_inclusive('\n') {
        let (end, word) = (at + line.len(), line.trim_end_matches(['\r', '\n']));
        // With Llama's tokens removed, the role is glued to the end of the turn before it.
        let is_glued = |role: &str| {
            let is_after_words = |before: &str| before.ends_with(|last: char| !last.is_whitespace());
            first_role.is_empty()
                && word.strip_suffix(role).is_some_and(is_after_words)
                && text[end..].starts_with('\n')
        };
        let role = ROLES.into_iter().find(|role| word == *role || is_glued(role));
        if let Some(role) = role.filter(|role| is_turn(speaking, role, &text[end..])) {
            said.push((speaking, &text[start..at + word.len() - role.len()]));
            (speaking, start) = (role, end);
        }
        at = end;
    }
    said.push((speaking, &text[start..]));
    said
}

fn messages<'a>(said: impl Iterator<Item = &'a Said<'a>>) -> Value {
    let mut messages = Vec::new();
    for &(role, text) in said {
        let text = without_boundaries(text);
        match role {
            _ if text.is_empty() => {}
            "assistant" => messages.push(json!({"role": role, "content": spoken_parts(text)})),
            "user" | "tool" if text.starts_with("<tool_response>") => {
                let results = text.split("<tool_response>").skip(1).map(str::trim);
                let results = results.map(|result| result.strip_suffix("</tool_response>").unwrap_or(result).trim());
                messages.extend(results.map(|result| json!({"role": "tool", "content": result})));
            }
            _ => messages.push(json!({"role": if role == "ipython" { "tool" } else { role }, "content": text})),
        }
    }
    Value::Array(messages)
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
fn spoken_parts(mut rest: &str) -> Vec<Value> {
    let mut parts = Vec::new();
    let typed = |kind: &str, text: &str| (!text.trim().is_empty()).then(|| json!({"type": kind, "text": text.trim()}));
    if let Some((thought, after)) = rest.split_once("</think>") {
        // The opening tag is missing when the template wrote it into the prompt.
        let (before, thought) = thought.split_once("<think>").unwrap_or(("", thought));
        parts.extend(typed("text", before).into_iter().chain(typed("reasoning", thought)));
        rest = after;
    }
    while let Some((before, (call, after))) =
        rest.split_once("<tool_call>").and_then(|(before, inner)| Some((before, inner.split_once("</tool_call>")?)))
    {
        parts.extend(typed("text", before));
        let parsed = json::parse(call.as_bytes()).ok().filter(|call| call["name"].is_string());
        parts.push(match parsed {
            Some(call) => json!({"type": "tool_call", "name": call["name"], "arguments": call["arguments"]}),
            None => json!({"type": "tool_call", "arguments": call.trim()}),
        });
        rest = after;
    }
    parts.extend(typed("text", rest));
    parts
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
            "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nWhy?<|im_end|>\n<|im_start|>assistant\n<think>\n",
            "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nBe brief.<|eot_id|>\
             <|start_header_id|>user<|end_header_id|>\n\nWhy?<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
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
