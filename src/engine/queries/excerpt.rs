//! A rollout as a list shows it: its score, and a short piece of its text.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::transcript::{self, Turn};
use crate::run::{Length, Rollout, collapse_space, excerpt};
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
        let answer =
            around_first_match(&reply, needles, max_chars).unwrap_or_else(|| start_of_answer(&reply, max_chars));
        excerpts.push(RolloutExcerpt {
            key: open.key_of(position),
            outcome: rollout.into(),
            length: rollout.length,
            prompt: open.run.prompt_of(rollout).title().into(),
            answer: collapse_space(&answer),
        });
    }
    Ok(excerpts)
}

pub(super) fn reply_of(row: &Value) -> Vec<Turn> {
    transcript::conversation(&transcript::prompt_in_row(row), row).reply
}

pub(super) fn whole_text(turns: &[Turn], separator: &str) -> String {
    turns.iter().map(Turn::text).collect::<Vec<_>>().join(separator)
}

fn around_first_match(reply: &[Turn], needles: &[String], max_chars: usize) -> Option<String> {
    if needles.is_empty() {
        return None;
    }
    let text = whole_text(reply, "\n");
    let match_start = match_ranges(&text, needles).first()?.start;
    let start = text[..match_start].char_indices().nth_back(CHARS_BEFORE_MATCH).map_or(0, |(at, _)| at);
    let ellipsis = if start > 0 { "…" } else { "" };
    Some(format!("{ellipsis}{}", excerpt(&text[start..], max_chars)))
}

/// A reply of only reasoning or tool calls has no final answer, and is shown from its beginning.
fn start_of_answer(reply: &[Turn], max_chars: usize) -> String {
    let answer = transcript::final_answer(reply);
    if answer.is_empty() { excerpt(&whole_text(reply, "\n"), max_chars) } else { excerpt(&answer, max_chars) }
}
