//! References that may be wrong, since most attempts agree on another answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Proportion;
use super::answers::{self, Answer};
use super::words::{contains_words, words};
use crate::analysis::curves::Scale;
use crate::base::numbers::mean;
use crate::run::{Order, Run, Split, collapse_space, excerpt};
use crate::store::sampling::Budget;
use crate::store::{ReadError, Store};

const BUDGET: Budget = Budget { rollouts: 60_000, bytes: 48 << 20 };
const MIN_AGREEING: usize = 3;
/// A sentence that so many prompts get is a stock answer, and says nothing of their references.
const MIN_PROMPTS_OF_STOCK_ANSWER: usize = 3;
const MIN_WORDS_OF_SENTENCE: usize = 4;
const MAX_ANSWER_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    /// In lower case.
    pub answer: String,
    pub agreeing: Proportion,
}

#[derive(Debug, Clone, Default)]
pub struct Suspects {
    pub by_prompt: BTreeMap<(Split, u32), Suspect>,
    /// There were too many answers to read them all.
    pub is_sampled: bool,
}

/// Over the rollouts at `positions`, which are in file order.
pub async fn find(run: &Run, positions: &[u32], scale: Scale, store: &Store) -> Result<Suspects, ReadError> {
    let rollout = |position: u32| &run.rollouts[position as usize];
    let prompt_of = |position: u32| (rollout(position).split, rollout(position).prompt);
    // An answer that the grader accepts agrees with the reference, however it is worded.
    let is_refused = |reward: f64| reward < scale.middle();
    let mut refused: BTreeMap<(Split, u32), Proportion> = BTreeMap::new();
    for &position in positions {
        let counts = refused.entry(prompt_of(position)).or_default();
        counts.hits += usize::from(rollout(position).reward.is_some_and(is_refused));
        counts.total += 1;
    }
    refused.retain(|_, counts| counts.hits >= MIN_AGREEING);
    let order =
        Order::of_some(run, positions.iter().copied().filter(|&at| refused.contains_key(&prompt_of(at))).collect());
    let read = answers::read(run, &order, store, BUDGET).await?;
    let mut by_prompt: BTreeMap<(Split, u32), Vec<&Answer>> = BTreeMap::new();
    for answer in &read {
        by_prompt.entry(prompt_of(answer.position)).or_default().push(answer);
    }
    let suspect = |(prompt, answers): (_, Vec<&Answer>)| Some((prompt, consensus(&answers, &is_refused)?));
    let mut by_prompt: BTreeMap<_, Suspect> = by_prompt.into_iter().filter_map(suspect).collect();

    let mut prompts_by_answer: BTreeMap<String, usize> = BTreeMap::new();
    for suspect in by_prompt.values().filter(|suspect| words(&suspect.answer).count() >= MIN_WORDS_OF_SENTENCE) {
        *prompts_by_answer.entry(suspect.answer.clone()).or_default() += 1;
    }
    by_prompt.retain(|_, found| {
        prompts_by_answer.get(&found.answer).is_none_or(|&count| count < MIN_PROMPTS_OF_STOCK_ANSWER)
    });
    let total_bytes: u64 = order.all(run).rollouts().map(|rollout| u64::from(rollout.text.len_bytes)).sum();
    Ok(Suspects { by_prompt, is_sampled: order.positions.len() > BUDGET.rollouts || total_bytes > BUDGET.bytes })
}

fn consensus(answers: &[&Answer], is_refused: &dyn Fn(f64) -> bool) -> Option<Suspect> {
    let task = &answers.first()?.task;
    let reference = short_answer(task.reference.as_ref()?);
    let expected_number = number(&reference);
    let mut by_text: BTreeMap<String, Vec<&Answer>> = BTreeMap::new();
    for &answer in answers {
        let text = short_answer(&answer.final_answer);
        let closing_number = expected_number.and(text.rsplit(' ').next()).filter(|last| number(last).is_some());
        by_text.entry(closing_number.unwrap_or(&text).into()).or_default().push(answer);
    }
    let (text, giving) = by_text.into_iter().max_by_key(|(_, giving)| giving.len())?;
    let agreeing = Proportion { hits: giving.len(), total: answers.len() };
    // Where a reference is a sentence, the words that it adds to the question are the answer.
    let mut facts = words(&reference).filter(|word| !contains_words(&task.question, word)).peekable();
    let gives_reference = match facts.peek() {
        Some(_) => facts.all(|fact| contains_words(&text, fact)),
        None => contains_words(&text, &reference),
    };
    let differs = match expected_number.zip(number(&text)) {
        Some((expected, given)) => expected != given,
        None => !gives_reference && !contains_words(&reference, &text),
    };
    let is_suspect = agreeing.is_majority()
        && agreeing.hits >= MIN_AGREEING
        && words(&text).next().is_some()
        && differs
        && mean(giving.iter().filter_map(|answer| answer.reward)).is_some_and(is_refused);
    is_suspect.then(|| Suspect { answer: excerpt(&text, MAX_ANSWER_CHARS), agreeing })
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

/// What a text hands in as its answer, in one of the usual forms, or else all of it.
fn short_answer(text: &str) -> String {
    let after = |opening: &str| text.rsplit_once(opening).map(|(_, rest)| rest);
    let boxed = after("\\boxed{").and_then(|rest| {
        let mut depth = 1;
        let closes = |next: char| {
            depth += i32::from(next == '{') - i32::from(next == '}');
            depth == 0
        };
        Some(&rest[..rest.find(closes)?])
    });
    let tagged = || Some(after("<answer>")?.split_once("</answer>")?.0);
    let labelled = || ["####", "answer:", "the answer is"].into_iter().find_map(after)?.trim_start().lines().next();
    let answer = boxed.or_else(tagged).or_else(labelled).unwrap_or(text);
    collapse_space(answer.trim_matches(|edge: char| edge.is_whitespace() || "*$:".contains(edge)).trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::run_and_store;

    fn suspect(reference: &str, reward: f64, said: [&str; 5]) -> Option<(String, usize)> {
        let row = |text| json!({"step": 1, "prompt": "What is 6 times 7?", "reference": reference, "completion": text, "reward": reward});
        let (run, store) = run_and_store(said.map(row));
        let found = pollster::block_on(find(&run, &[0, 1, 2, 3, 4], Scale::UNIT, &store)).unwrap();
        found.by_prompt.into_values().next().map(|suspect| (suspect.answer, suspect.agreeing.hits))
    }

    #[test]
    fn a_reference_is_suspect_when_most_attempts_agree_on_another_answer() {
        let most = ["So \\boxed{42}.", "Not 48.\n#### 42", "The answer is 42.", "48", "13"];
        assert_eq!(suspect("6 times 8 is\n#### 48", 0.0, most), Some(("42".into(), 3)));
        assert_eq!(suspect("42", 0.0, most), None);
        assert_eq!(suspect("forty-two", 1.0, most), None);
        assert_eq!(suspect("48", 0.0, ["42", "42", "1", "2", "3"]), None);
        assert_eq!(suspect("48", 0.0, [""; 5]), None);
    }

    #[test]
    fn numbers_are_compared_as_numbers() {
        assert_eq!(suspect("5", 0.0, ["\\boxed{-5}"; 5]), Some(("-5".into(), 5)));
        assert_eq!(suspect("5", 0.0, ["2.5"; 5]), Some(("2.5".into(), 5)));
        assert_eq!(suspect("5", 0.0, ["5.0"; 5]), None);
        assert_eq!(suspect("9", 0.0, ["It is 41.", "So we get 41", "Answer: 41", "9", "3"]), Some(("41".into(), 3)));
    }
}
