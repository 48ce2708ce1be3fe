//! Reads the sample of answers that the rules look at, each with its prompt and reference. All text is lower case.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::words::{contains_words, words};
use crate::base::json;
use crate::run::transcript::{self, Part, Turn};
use crate::run::{Order, Run, Step, TextRef};
use crate::store::sampling::{self, Budget};
use crate::store::{ReadError, Store};

/// One larger record would take too much of the budget.
const MAX_RECORD_BYTES: u32 = 1 << 20;
/// Any long answer would hold some word of a long reference.
const MAX_KEYWORDS: usize = 16;
/// A longer keyword may be inflected in the answer, so only this much of it must match.
const STEM_CHARS: usize = 4;

pub struct Answer {
    pub position: u32,
    pub step: Step,
    pub prompt: u32,
    pub reward: Option<f64>,
    /// All that the model wrote, reasoning and tool calls included.
    pub written: String,
    pub final_answer: String,
    pub has_tool_calls: bool,
    /// The names of the tools that it called.
    pub tools: BTreeSet<String>,
    pub word_count: usize,
    pub task: Rc<Task>,
}

/// What a prompt asks, and the answer that it expects.
#[derive(Default)]
pub struct Task {
    pub prompt: String,
    /// The last user message.
    pub question: String,
    pub reference: Option<String>,
    /// The reference's first few words that the question does not hold.
    pub keywords: Vec<String>,
}

impl Task {
    fn new(turns: &[Turn], record: &Value) -> Self {
        let question =
            turns.iter().rfind(|turn| turn.role == "user").map(Turn::text).unwrap_or_default().to_lowercase();
        let reference = json::plain_text(record, "reference").map(|text| text.to_lowercase());
        let mut keywords = Vec::new();
        if let Some(reference) = &reference {
            let asked: BTreeSet<&str> = words(&question).collect();
            keywords.extend(words(reference).filter(|word| !asked.contains(word)).take(MAX_KEYWORDS).map(String::from));
        }
        let prompt = turns.iter().map(|turn| turn.text() + "\n").collect::<String>().to_lowercase();
        Self { prompt, question, reference, keywords }
    }

    /// Whether the prompt or the reference holds a phrase, so that an answer has cause to.
    pub fn mentions(&self, phrase: &str) -> bool {
        contains_words(&self.prompt, phrase)
            || self.reference.as_ref().is_some_and(|reference| contains_words(reference, phrase))
    }

    /// Whether a phrase only rearranges words of the question and the reference.
    pub fn is_reworded_by(&self, phrase: &str) -> bool {
        let reference = self.reference.as_deref().unwrap_or_default();
        words(phrase).all(|word| contains_words(&self.question, word) || contains_words(reference, word))
    }
}

impl Answer {
    /// Whether it holds any of what the reference adds to the question; `None` where that is nothing.
    pub fn gives_reference(&self) -> Option<bool> {
        if self.task.keywords.is_empty() {
            return None;
        }
        Some(self.task.keywords.iter().any(|keyword| self.gives_keyword(keyword)))
    }

    fn gives_keyword(&self, keyword: &str) -> bool {
        match keyword.char_indices().nth(STEM_CHARS) {
            Some((stem_bytes, next)) if next.is_alphabetic() => self.final_answer.contains(&keyword[..stem_bytes]),
            _ => contains_words(&self.final_answer, keyword),
        }
    }
}

/// Of a tool call, the values of its arguments, a line each. Their names and the JSON around them are the tool's, and
/// would make a phrase of any word beside them.
fn own_words(part: &Part) -> String {
    if let Part::ToolCall { arguments, .. } = part
        && let Ok(arguments @ Value::Object(_)) = json::parse(arguments.as_bytes())
    {
        let mut fields = Vec::new();
        json::leaves("", &arguments, &|_| false, &mut fields);
        return fields.into_iter().map(|(_, value)| value).collect::<Vec<_>>().join("\n");
    }
    part.text().into()
}

/// By prompt index.
type Tasks = BTreeMap<u32, Rc<Task>>;

/// In step order. Rollouts that failed or have no reply on record are left out.
pub async fn read(run: &Run, order: &Order, store: &Store, budget: Budget) -> Result<Vec<Answer>, ReadError> {
    let rollout_at = |position: u32| &run.rollouts[position as usize];
    let mut positions = sampling::stratified_sample(run, &order.positions, budget);
    positions.retain(|&at| !rollout_at(at).errored && rollout_at(at).text.len_bytes <= MAX_RECORD_BYTES);
    let records: Vec<TextRef> = positions.iter().map(|&position| rollout_at(position).text).collect();
    let mut answers = Vec::new();
    let mut tasks = Tasks::new();
    let mut visit = |at: usize, record: &[u8]| {
        let Ok(row) = json::parse(record) else { return };
        if !has_reply(&row) {
            return;
        }
        let position = positions[at];
        let rollout = rollout_at(position);
        let chat = transcript::conversation(&transcript::prompt_in_row(&row), &row);
        if !chat.prompt.is_empty() {
            tasks.entry(rollout.prompt).or_insert_with(|| Rc::new(Task::new(&chat.prompt, &row)));
        }
        let parts = || chat.reply.iter().filter(|turn| turn.is_assistant()).flat_map(|turn| &turn.parts);
        let written = parts().map(own_words).collect::<Vec<_>>().join("\n").to_lowercase();
        answers.push(Answer {
            position,
            step: rollout.step,
            prompt: rollout.prompt,
            reward: rollout.reward,
            final_answer: transcript::final_answer(&chat.reply).to_lowercase(),
            has_tool_calls: parts().any(|part| matches!(part, Part::ToolCall { .. } | Part::Other { .. })),
            tools: chat.reply.iter().flat_map(Turn::tool_names).map(String::from).collect(),
            word_count: words(&written).count(),
            written,
            task: Rc::default(),
        });
    };
    sampling::read(store, &records, &mut visit).await?;

    // A run document keeps its prompts apart from its rollouts.
    let missing = answers.iter().map(|answer| answer.prompt).filter(|prompt| !tasks.contains_key(prompt)).collect();
    tasks.append(&mut read_tasks(run, missing, store, budget).await?);

    for answer in &mut answers {
        answer.task = tasks.get(&answer.prompt).cloned().unwrap_or_default();
    }
    answers.sort_by_key(|answer| (answer.step, answer.position));
    Ok(answers)
}

fn has_reply(row: &Value) -> bool {
    let is_empty_list = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
    json::field(row, "completion").is_some() || json::field(row, "messages").is_some_and(|list| !is_empty_list(list))
}

/// Reads the prompts' own records, as many as fit in the budget.
async fn read_tasks(run: &Run, prompts: BTreeSet<u32>, store: &Store, budget: Budget) -> Result<Tasks, ReadError> {
    let mut bytes_left = budget.bytes;
    let mut chosen = Vec::new();
    for prompt in prompts {
        if let Some(text) = run.prompts[prompt].text
            && let Some(left) = bytes_left.checked_sub(text.record().len_bytes.into())
        {
            bytes_left = left;
            chosen.push((prompt, text));
        }
    }
    let records: Vec<TextRef> = chosen.iter().map(|(_, text)| text.record()).collect();
    let mut tasks = Tasks::new();
    let mut visit = |at: usize, record: &[u8]| {
        let (prompt, text) = chosen[at];
        let record = json::parse(record).unwrap_or_default();
        let turns = transcript::prompt_turns(&text.within(&record));
        tasks.insert(prompt, Rc::new(Task::new(&turns, &record)));
    };
    sampling::read(store, &records, &mut visit).await?;
    Ok(tasks)
}
