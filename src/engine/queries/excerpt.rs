//! A rollout as a list shows it: its score, and a short piece of its text.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json;
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::marks::Subject;
use crate::run::transcript::{self, Turn};
use crate::run::{Length, LogEntry, Rollout, collapse_space, excerpt};
use crate::select::match_ranges;

const CHARS_BEFORE_MATCH: usize = 24;

/// How a rollout scored, as a cell shows it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub reward: Option<f64>,
    pub errored: bool,
    pub superseded: bool,
}

impl From<&Rollout> for Outcome {
    fn from(rollout: &Rollout) -> Self {
        Self { reward: rollout.reward, errored: rollout.errored, superseded: rollout.superseded }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RolloutExcerpt {
    pub key: RolloutKey,
    /// What a mark on it would be on.
    pub subject: Subject,
    pub outcome: Outcome,
    pub length: Length,
    pub prompt: String,
    /// The start of the answer, or the stretch around the first match.
    pub answer: String,
}

pub(super) async fn read_excerpts(
    open: &OpenRun,
    positions: &[u32],
    needles: &[String],
    max_chars: usize,
) -> Result<Vec<RolloutExcerpt>, Failure> {
    let mut excerpts = Vec::new();
    for (&position, row) in positions.iter().zip(open.records(positions).await?) {
        let rollout = open.rollout(position);
        let reply = reply_of(&row);
        let in_logs = || {
            let entries = LogEntry::all_in(&row).into_iter().map(|entry| entry.message);
            let text = entries.chain(json::plain_text(&row, "error")).collect::<Vec<_>>().join("\n");
            Some(format!("log: {}", around_first_match(&text, needles, max_chars)?))
        };
        let around_match = || around_first_match(&whole_text(&reply), needles, max_chars).or_else(in_logs);
        let answer = (!needles.is_empty()).then(around_match).flatten();
        let answer = answer.unwrap_or_else(|| start_of_answer(&reply, max_chars));
        excerpts.push(RolloutExcerpt {
            key: open.key_of(position),
            subject: Subject::of_rollout(open.key_of(position), rollout, &row),
            outcome: rollout.into(),
            length: rollout.length,
            prompt: open.label(rollout.split, rollout.prompt).await.into(),
            answer: collapse_space(&answer),
        });
    }
    Ok(excerpts)
}

pub(super) fn reply_of(row: &Value) -> Vec<Turn> {
    transcript::conversation(&transcript::prompt_in_row(row), row).reply
}

pub(super) fn whole_text(turns: &[Turn]) -> String {
    turns.iter().map(Turn::text).collect::<Vec<_>>().join("\n")
}

pub(super) fn labelled_text(turns: &[Turn]) -> String {
    turns.iter().map(Turn::labelled_text).collect::<Vec<_>>().join("\n\n")
}

fn around_first_match(text: &str, needles: &[String], max_chars: usize) -> Option<String> {
    let match_start = match_ranges(text, needles).first()?.start;
    let start = text[..match_start].char_indices().nth_back(CHARS_BEFORE_MATCH).map_or(0, |(at, _)| at);
    let ellipsis = if start > 0 { "…" } else { "" };
    Some(format!("{ellipsis}{}", excerpt(&text[start..], max_chars)))
}

/// A reply of only reasoning or tool calls has no final answer, and is shown from its beginning.
fn start_of_answer(reply: &[Turn], max_chars: usize) -> String {
    let answer = transcript::final_answer(reply);
    if answer.is_empty() { excerpt(&labelled_text(reply), max_chars) } else { excerpt(&answer, max_chars) }
}
