//! What one episode of an agent shows: its turns, its tool calls, and how it ended.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::messages::has_error;
use super::transcript::{self, Part, Turn};
use super::{collapse_space, excerpt};
use crate::base::json;

/// A call to a tool is how the agent hands in its answer when its name has one of these words, and no others than
/// these or the [`FILLING_WORDS`].
const FINISHING_WORDS: [&str; 8] = ["submit", "finish", "final", "answer", "done", "terminate", "respond", "reply"];
const FILLING_WORDS: [&str; 13] = [
    "give", "provide", "return", "send", "to", "user", "task", "solution", "result", "response", "patch", "flag",
    "tool",
];
const EXIT_CODE_NAMES: [&str; 6] = ["returncode", "return_code", "exit_code", "exitcode", "exit code", "exit status"];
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

/// One of the numbers of an [`Episode`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Measure {
    Turns,
    ToolCalls,
    ToolErrors,
    Unanswered,
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::Turns, Self::ToolCalls, Self::ToolErrors, Self::Unanswered];

    /// Its name in a filter.
    pub const fn key(self) -> &'static str {
        match self {
            Self::Turns => "turns",
            Self::ToolCalls => "tool_calls",
            Self::ToolErrors => "tool_errors",
            Self::Unanswered => "unanswered",
        }
    }

    pub fn of(self, episode: &Episode) -> f64 {
        let count = match self {
            Self::Turns => episode.turns,
            Self::ToolCalls => episode.tool_calls,
            Self::ToolErrors => episode.tool_errors,
            Self::Unanswered => episode.is_unanswered.into(),
        };
        count as f64
    }
}

impl Episode {
    /// `None` for a record in which the model never speaks.
    pub fn of(row: &Value) -> Option<Self> {
        let reply = transcript::conversation(&transcript::prompt_in_row(row), row).reply;
        let last = reply.iter().rfind(|turn| turn.is_assistant())?;
        Some(Self {
            turns: reply.iter().filter(|turn| turn.is_assistant()).count(),
            tool_calls: reply.iter().flat_map(Turn::tool_names).count(),
            tool_errors: reply.iter().map(tool_errors).sum(),
            is_unanswered: !answers(last),
        })
    }

    /// Whether it is more than one plain answer.
    pub fn is_agentic(&self) -> bool {
        self.tool_calls > 0 || self.turns > 1
    }
}

/// One of the model's turns, in an episode's outline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OutlineTurn {
    /// Among the turns of the reply.
    pub index: usize,
    pub tools: Vec<String>,
    /// In the results that follow it.
    pub tool_errors: usize,
    pub reward: Option<f64>,
    /// How it begins.
    pub words: String,
}

/// `reply` has its fields. A turn's reward is in its message or its results', or in a list of the row's.
pub fn outline(reply: &[Turn], row: &Value) -> Vec<OutlineTurn> {
    const WORDS_CHARS: usize = 120;
    const REWARD_LISTS: [&str; 4] = ["turn_rewards", "step_rewards", "rewards", "steps"];

    let mut outline: Vec<OutlineTurn> = Vec::new();
    for (index, turn) in reply.iter().enumerate() {
        if turn.is_assistant() {
            let said = transcript::final_answer(std::slice::from_ref(turn));
            let words = collapse_space(&excerpt(&if said.is_empty() { turn.text() } else { said }, WORDS_CHARS));
            let tools = turn.tool_names().map(String::from).collect();
            outline.push(OutlineTurn { index, tools, tool_errors: 0, reward: None, words });
        }
        if let Some(last) = outline.last_mut() {
            last.tool_errors += tool_errors(turn);
            let logged = turn.fields.iter().find(|(name, _)| name == "reward" || name.ends_with(".reward"));
            last.reward = last.reward.or(logged.and_then(|(_, text)| json::number(text.as_bytes()).ok()?));
        }
    }
    let lists = REWARD_LISTS.iter().filter_map(|name| json::field(row, name)?.as_array());
    if let Some(rewards) = lists.into_iter().find(|list| list.len() == outline.len()) {
        for (turn, entry) in outline.iter_mut().zip(rewards) {
            turn.reward = turn.reward.or(json::number_in(entry.get("reward").unwrap_or(entry)));
        }
    }
    outline
}

/// How many of the results in a turn are errors.
fn tool_errors(turn: &Turn) -> usize {
    let is_error = |part: &&Part| matches!(part, Part::ToolResult { text, .. } if reads_as_error(text));
    turn.parts.iter().filter(is_error).count().max(turn.flagged_errors)
}

fn answers(last: &Turn) -> bool {
    if last.tool_names().next().is_none() {
        last.parts.iter().any(|part| !matches!(part, Part::Reasoning(_)) && !part.text().trim().is_empty())
    } else {
        last.tool_names().any(is_finishing)
    }
}

fn is_finishing(tool: &str) -> bool {
    // What stands before a dot or two underscores is the tool's server.
    let name = tool.rsplit('.').flat_map(|name| name.rsplit("__")).next().unwrap_or(tool).to_ascii_lowercase();
    let rest = FINISHING_WORDS
        .iter()
        .chain(FILLING_WORDS.iter().rev())
        .fold(name.clone(), |rest, word| rest.replace(word, "_"));
    FINISHING_WORDS.iter().any(|word| name.contains(word)) && !rest.contains(char::is_alphabetic)
}

/// As in `<returncode>1</returncode>` or `Exit code: 2`, on the first line or the last.
fn states_failing_exit_code(result: &str) -> bool {
    let fails = |line: &str| {
        let line = line.to_ascii_lowercase();
        let Some((_, rest)) = EXIT_CODE_NAMES.iter().find_map(|name| line.split_once(name)) else { return false };
        rest.trim_start_matches([' ', ':', '=', '>', '-']).starts_with(|digit| matches!(digit, '1'..='9'))
    };
    let ends = [result.lines().next(), result.lines().next_back()];
    ends.into_iter().flatten().any(|line| line.len() <= MAX_MESSAGE_BYTES && fails(line))
}

/// Most environments hand the model an exception's text, with nothing to mark it.
fn reads_as_error(result: &str) -> bool {
    const OPENINGS: [&str; 11] = [
        "error executing",
        "error calling",
        "error in ",
        "error while",
        "error when",
        "fatal:",
        "invalid ",
        "exception ",
        "failed to ",
        "unknown tool",
        "no such ",
    ];
    const PHRASES: [&str; 4] =
        ["unexpected keyword argument", "required positional argument", "timed out", "not found"];

    let result = result.trim();
    if result.starts_with('{') {
        let Ok(object) = json::parse(result.as_bytes()) else { return false };
        let exit_code = EXIT_CODE_NAMES.iter().find_map(|name| json::number_in(json::field(&object, name)?));
        return has_error(&object) || exit_code.is_some_and(|code| code != 0.0);
    }
    // As in "Error: …" and "KeyError: …".
    let label = result.split_once(':').map_or("", |(label, _)| label).to_ascii_lowercase();
    let names_an_error =
        !label.contains(char::is_whitespace) && (label.ends_with("error") || label.ends_with("exception"));
    if names_an_error || states_failing_exit_code(result) || result.contains("Traceback (most recent call last)") {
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
    fn a_failing_exit_code_is_an_error() {
        let errors =
            [r#"{"returncode": 2}"#, "<returncode>1</returncode>\n<output>", "ok\nExit code: 127", "fatal: no"];
        assert_eq!(errors.map(reads_as_error), [true; 4]);
        let results = [r#"{"exit_code": 0}"#, "exit code: 0", "a\nexit code 1\nb", "Error handling is done so."];
        assert_eq!(results.map(reads_as_error), [false; 4]);
    }

    #[test]
    fn a_tool_finishes_only_when_its_whole_name_says_so() {
        assert_eq!(["submit", "FinalAnswer", "mcp__env__task_done", "respond_to_user"].map(is_finishing), [true; 4]);
        assert_eq!(["get_answer_key", "submit_job", "send_result", "abandoned"].map(is_finishing), [false; 4]);
    }

    #[test]
    fn an_outline_has_each_turns_tools_errors_and_reward() {
        let row = json!({"prompt": "Q", "turn_rewards": [0, 1], "messages": [
            {"role": "assistant", "tool_calls": [{"function": {"name": "bash", "arguments": "ls"}}]},
            {"role": "tool", "content": "Error: no", "reward": -0.1},
            {"role": "assistant", "content": "Done.\nBye."},
        ]});
        let reply = transcript::whole_conversation(&row["prompt"], &row, false).reply;
        let expected = [
            OutlineTurn {
                index: 0,
                tools: vec!["bash".into()],
                tool_errors: 1,
                reward: Some(-0.1),
                words: "ls".into(),
            },
            OutlineTurn { index: 2, tools: vec![], tool_errors: 0, reward: Some(1.0), words: "Done. Bye.".into() },
        ];
        assert_eq!(outline(&reply, &row), expected);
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
