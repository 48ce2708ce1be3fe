//! What one episode of an agent shows: its turns, its tool calls, and how it ended.

use serde_json::Value;

use crate::base::json::{self, field};
use crate::run::transcript::{self, Part, Turn};

/// A call to a tool with one of these words in its name is how the agent hands in its answer.
const FINISHING_WORDS: [&str; 8] = ["submit", "finish", "final", "answer", "done", "terminate", "respond", "reply"];
/// A tool's own output may speak of errors too, so most signs count only in one line of at most this length.
const MAX_MESSAGE_BYTES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Episode {
    /// The model's own.
    pub turns: usize,
    pub tool_calls: usize,
    pub tool_errors: usize,
    /// The model's last turn asks for another tool, or says nothing.
    pub is_unanswered: bool,
}

impl Episode {
    /// `None` for a record in which the model never speaks.
    pub fn of(row: &Value) -> Option<Self> {
        let reply = transcript::conversation(&transcript::prompt_in_row(row), row).reply;
        let last = reply.iter().rfind(|turn| turn.is_assistant())?;
        let parts = || reply.iter().flat_map(|turn| &turn.parts);
        let is_error = |part: &&Part| matches!(part, Part::ToolResult { text, .. } if reads_as_error(text));
        Some(Self {
            turns: reply.iter().filter(|turn| turn.is_assistant()).count(),
            tool_calls: parts().filter(|part| matches!(part, Part::ToolCall { .. })).count(),
            tool_errors: parts().filter(is_error).count().max(flagged_errors(row)),
            is_unanswered: !answers(last),
        })
    }
}

fn answers(last: &Turn) -> bool {
    let mut tools = Vec::new();
    for part in &last.parts {
        if let Part::ToolCall { name, .. } = part {
            tools.push(name.to_ascii_lowercase());
        }
    }
    if tools.is_empty() {
        last.parts.iter().any(|part| !matches!(part, Part::Reasoning(_)) && !part.text().trim().is_empty())
    } else {
        tools.iter().any(|name| FINISHING_WORDS.iter().any(|word| name.contains(word)))
    }
}

/// The results that say of themselves that they are errors, as Anthropic's and Inspect's messages do.
fn flagged_errors(row: &Value) -> usize {
    let messages = field(row, "messages").or(field(row, "completion")).map_or(&[][..], json::list);
    let parts = messages.iter().flat_map(|message| json::list(&message["content"]));
    let is_flagged = |item: &&Value| item["is_error"] == true || (item["role"] == "tool" && has_error(item));
    messages.iter().chain(parts).filter(is_flagged).count()
}

fn has_error(object: &Value) -> bool {
    field(object, "error").is_some_and(|error| *error != false && *error != "")
}

/// Most environments hand the model an exception's text, with nothing to mark it.
fn reads_as_error(result: &str) -> bool {
    const OPENINGS: [&str; 6] = ["error ", "invalid ", "exception ", "failed to ", "unknown tool", "no such "];
    const PHRASES: [&str; 4] =
        ["unexpected keyword argument", "required positional argument", "timed out", "not found"];

    let result = result.trim();
    if result.starts_with('{') {
        return json::parse(result.as_bytes()).is_ok_and(|object| has_error(&object));
    }
    // As in "Error: …" and "KeyError: …".
    let label = result.split_once(':').map_or("", |(label, _)| label).to_ascii_lowercase();
    let names_an_error =
        !label.contains(char::is_whitespace) && (label.ends_with("error") || label.ends_with("exception"));
    if names_an_error || result.contains("Traceback (most recent call last)") {
        return true;
    }
    if result.len() > MAX_MESSAGE_BYTES || result.contains('\n') || result.starts_with('[') {
        return false;
    }
    let line = result.to_ascii_lowercase();
    OPENINGS.iter().any(|opening| line.starts_with(opening)) || PHRASES.iter().any(|phrase| line.contains(phrase))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_error_is_told_from_a_page_that_speaks_of_errors() {
        let errors = ["Error: no page", "KeyError: 'id'\nat line 3", "Invalid id for page 4", r#"{"error": "busy"}"#];
        assert_eq!(errors.map(reads_as_error), [true; 4]);
        let results =
            ["Error codes\nare used in…", r#"{"error": null, "rows": 3}"#, "Trial and error: a history", "42"];
        assert_eq!(results.map(reads_as_error), [false; 4]);
    }

    #[test]
    fn an_episode_is_answered_by_words_or_by_a_tool_that_hands_them_in() {
        let call = |name: &str| json!({"role": "assistant", "tool_calls": [{"function": {"name": name}}]});
        let result = json!({"role": "tool", "content": "nothing", "error": {"type": "timeout"}});
        let ending_in = |last: Value| Episode::of(&json!({"prompt": "Q", "messages": [call("search"), result, last]}));
        assert_eq!(
            ending_in(call("search")),
            Some(Episode { turns: 2, tool_calls: 2, tool_errors: 1, is_unanswered: true })
        );
        assert!(!ending_in(call("submit_answer")).unwrap().is_unanswered);
        assert!(!ending_in(json!({"role": "assistant", "content": "Lima"})).unwrap().is_unanswered);
        assert_eq!(Episode::of(&json!({"prompt": "Q", "reward": 1})), None);
    }
}
