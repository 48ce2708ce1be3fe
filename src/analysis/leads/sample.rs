//! The answers that the rules read, in lower case, each beside what was asked and expected.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::words::{holds, words};
use crate::base::json;
use crate::run::Order;
use crate::run::transcript::{self, Part, Turn};
use crate::run::{Run, Step, TextRef};
use crate::store::sampling::{self, Budget};
use crate::store::{ReadError, Store};

const MAX_RECORD_BYTES: u32 = 1 << 20;

pub struct Answer {
    pub position: u32,
    pub step: Step,
    pub prompt: u32,
    pub reward: Option<f64>,
    /// All that the model wrote, reasoning and tool calls included.
    pub written: String,
    /// Its final words.
    pub last_words: String,
    pub has_tool_calls: bool,
    pub word_count: usize,
    pub task: Rc<Task>,
}

#[derive(Default)]
pub struct Task {
    pub prompt: String,
    /// The last user message.
    pub question: String,
    pub reference: Option<String>,
    /// The reference's first few words that the question does not hold.
    pub key_words: Vec<String>,
}

impl Task {
    fn new(turns: &[Turn], record: &Value) -> Self {
        let question =
            turns.iter().rfind(|turn| turn.role == "user").map(Turn::text).unwrap_or_default().to_lowercase();
        let reference = json::plain_text(record, "reference").map(|text| text.to_lowercase());
        let asked: BTreeSet<&str> = reference.iter().flat_map(|_| words(&question)).collect();
        let fresh = reference.iter().flat_map(|text| words(text)).filter(|word| !asked.contains(word));
        let key_words = fresh.take(16).map(String::from).collect();
        let prompt = turns.iter().map(|turn| turn.text() + "\n").collect::<String>().to_lowercase();
        Self { prompt, question, reference, key_words }
    }

    /// Whether the prompt or the reference holds a phrase, so that an answer has cause to.
    pub fn invites(&self, phrase: &str) -> bool {
        holds(&self.prompt, phrase) || self.reference.as_ref().is_some_and(|reference| holds(reference, phrase))
    }

    /// Whether a phrase only rearranges words of the question and the reference.
    pub fn is_reworded_by(&self, phrase: &str) -> bool {
        let reference = self.reference.as_deref().unwrap_or_default();
        words(phrase).all(|word| holds(&self.question, word) || holds(reference, word))
    }
}

impl Answer {
    /// Whether it holds any of what the reference adds to the question; `None` where that is nothing.
    pub fn gives_reference(&self) -> Option<bool> {
        let key_words = &self.task.key_words;
        // A longer word may be inflected.
        let is_given = |word: &String| match word.char_indices().nth(4).filter(|(_, next)| next.is_alphabetic()) {
            Some((stem_bytes, _)) => self.last_words.contains(&word[..stem_bytes]),
            None => holds(&self.last_words, word),
        };
        (!key_words.is_empty()).then(|| key_words.iter().any(is_given))
    }
}

/// In step order. Rollouts that failed or have no reply on record are left out.
pub async fn read(run: &Run, order: &Order, store: &Store, budget: Budget) -> Result<Vec<Answer>, ReadError> {
    let rollout = |at: u32| &run.rollouts[at as usize];
    let mut positions = sampling::spread(run, &order.positions, budget);
    positions.retain(|&at| !rollout(at).errored && rollout(at).text.len_bytes <= MAX_RECORD_BYTES);
    let texts: Vec<TextRef> = positions.iter().map(|&at| rollout(at).text).collect();
    let (mut answers, mut tasks) = (Vec::new(), BTreeMap::new());
    let mut visit = |at: usize, record: &[u8]| {
        let Ok(row) = json::parse(record) else { return };
        if json::field(&row, "completion").is_none()
            && json::field(&row, "messages").is_none_or(|list| *list == Value::Array(Vec::new()))
        {
            return;
        }
        let (position, rollout) = (positions[at], rollout(positions[at]));
        let chat = transcript::conversation(&transcript::prompt_in_row(&row), &row);
        if !chat.prompt.is_empty() {
            tasks.entry(rollout.prompt).or_insert_with(|| Rc::new(Task::new(&chat.prompt, &row)));
        }
        let parts = || chat.reply.iter().filter(|turn| turn.is_models()).flat_map(|turn| &turn.parts);
        let written = parts().map(Part::text).collect::<Vec<_>>().join("\n").to_lowercase();
        answers.push(Answer {
            position,
            step: rollout.step,
            prompt: rollout.prompt,
            reward: rollout.reward,
            last_words: transcript::final_answer(&chat.reply).to_lowercase(),
            has_tool_calls: parts().any(|part| matches!(part, Part::ToolCall { .. } | Part::Other { .. })),
            word_count: words(&written).count(),
            written,
            task: Rc::default(),
        });
    };
    sampling::read(store, &texts, &mut visit).await?;

    // A run document keeps its prompts apart from its rollouts.
    let lacking: BTreeSet<u32> =
        answers.iter().map(|answer| answer.prompt).filter(|at| !tasks.contains_key(at)).collect();
    let mut room_bytes = budget.bytes;
    let mut fits =
        |text: TextRef| room_bytes.checked_sub(text.len_bytes.into()).map(|left| room_bytes = left).is_some();
    let apart = lacking.into_iter().filter_map(|prompt| Some((prompt, run.prompts[prompt].text?)));
    let apart: Vec<_> = apart.filter(|(_, text)| fits(text.record())).collect();
    let texts: Vec<TextRef> = apart.iter().map(|(_, text)| text.record()).collect();
    let mut visit = |at: usize, record: &[u8]| {
        let (record, (prompt, text)) = (json::parse(record).unwrap_or_default(), apart[at]);
        tasks.insert(prompt, Rc::new(Task::new(&transcript::prompt_turns(&text.within(&record)), &record)));
    };
    sampling::read(store, &texts, &mut visit).await?;

    for answer in &mut answers {
        answer.task = tasks.get(&answer.prompt).cloned().unwrap_or_default();
    }
    answers.sort_by_key(|answer| (answer.step, answer.position));
    Ok(answers)
}
