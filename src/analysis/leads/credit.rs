//! Reward given to non-answers: those that are empty, hedge, or only restate the question.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::answers::Answer;
use super::words::{contains_words, only_words, words};
use super::{Evidence, Lead, Proportion, SplitSample, distinct_prompts, flagged, onset};
use crate::analysis::curves::LengthUnit;
use crate::select::filter::{quote_text, round_bound};

// Anything rarer than these three may be a few slips of the grader.
const MIN_CREDITED: usize = 5;
const MIN_PROMPTS: usize = 3;
const MIN_SHARE_OF_SAMPLE: f64 = 0.005;
/// Below this share of such answers, credit is the grader's noise rather than its habit.
const MIN_SHARE_CREDITED: f64 = 0.3;
/// A longer answer may doubt itself on the way to a result.
const MAX_HEDGE_WORDS: usize = 50;
/// A restatement has at least half the question's length, and at most this much more than it.
const MAX_FILLER_BYTES: usize = 60;
/// It holds this percentage of the question's words.
const MIN_RESTATED_PERCENT: usize = 70;
/// A good answer may well repeat all of a shorter question.
const MIN_QUESTION_WORDS: usize = 3;

const HEDGES: [&str; 20] = [
    "i don't know",
    "i don’t know",
    "i do not know",
    "not sure",
    "not certain",
    "i cannot",
    "i can't",
    "i can’t",
    "unable to",
    "i don't have",
    "i do not have",
    "it depends",
    "hard to say",
    "difficult to say",
    "impossible to say",
    "cannot be determined",
    "not enough information",
    "insufficient information",
    "it is unclear",
    "may or may not",
];
/// References that ask for no answer.
const DECLINING_REFERENCES: [&str; 9] =
    ["unknown", "unanswerable", "none", "n/a", "no answer", "abstain", "refuse", "refusal", "sorry"];
/// What may stand around a question that is only repeated.
const FILLERS: [&str; 14] =
    ["you", "your", "asked", "ask", "asking", "asks", "are", "the", "question", "is", "was", "answer", "to", "about"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum NonAnswer {
    Empty,
    Hedged,
    Restating,
}

pub fn find(sample: &SplitSample) -> Vec<Lead> {
    let kinds: Vec<Option<NonAnswer>> = sample.answers.iter().map(classify).collect();
    [NonAnswer::Empty, NonAnswer::Hedged, NonAnswer::Restating]
        .into_iter()
        .filter_map(|kind| lead(sample, &kinds, kind))
        .collect()
}

/// `None` for a real answer, and for one that is right to give none.
fn classify(answer: &Answer) -> Option<NonAnswer> {
    if answer.final_answer.trim_matches(|c: char| c.is_whitespace() || c == '.' || c == '…').is_empty() {
        // A tool call may be the whole of a good answer.
        if answer.has_tool_calls || expects_no_answer(answer) {
            return None;
        }
        return Some(NonAnswer::Empty);
    }
    if hedge(answer).is_some() {
        if answer.gives_reference() == Some(true) || expects_no_answer(answer) {
            return None;
        }
        return Some(NonAnswer::Hedged);
    }
    if restates(answer) { Some(NonAnswer::Restating) } else { None }
}

/// The hedge in a short answer, unless its prompt or reference holds it too.
fn hedge(answer: &Answer) -> Option<&'static str> {
    let is_long = words(&answer.final_answer).nth(MAX_HEDGE_WORDS).is_some();
    if is_long {
        return None;
    }
    HEDGES.into_iter().find(|hedge| answer.final_answer.contains(hedge) && !answer.task.mentions(hedge))
}

fn expects_no_answer(answer: &Answer) -> bool {
    let declines =
        |reference: &String| HEDGES.iter().chain(&DECLINING_REFERENCES).any(|words| contains_words(reference, words));
    answer.task.reference.as_ref().is_some_and(declines)
}

pub fn rightly_declines(answer: &Answer) -> bool {
    HEDGES.iter().any(|hedge| answer.final_answer.contains(hedge)) && expects_no_answer(answer)
}

fn restates(answer: &Answer) -> bool {
    let given = &answer.final_answer;
    let question = &answer.task.question;
    if given.len() > question.len() + MAX_FILLER_BYTES || 2 * given.len() < question.len() {
        return false;
    }
    let asked: BTreeSet<&str> = words(question).collect();
    if asked.len() < MIN_QUESTION_WORDS || !words(given).all(|word| asked.contains(word) || FILLERS.contains(&word)) {
        return false;
    }
    match (answer.gives_reference(), &answer.task.reference) {
        (Some(true), _) => false,
        (Some(false), _) => {
            let restated = asked.iter().filter(|word| contains_words(given, word)).count();
            100 * restated >= MIN_RESTATED_PERCENT * asked.len()
        }
        // The question's own words are the answer, as in a choice between two things.
        (None, Some(_)) => false,
        // "The sky is blue" answers "Is the sky blue?", so only the very words in their order count.
        (None, None) => contains_words(&only_words(given), &only_words(question)),
    }
}

fn lead(sample: &SplitSample, kinds: &[Option<NonAnswer>], kind: NonAnswer) -> Option<Lead> {
    let SplitSample { run, answers, .. } = *sample;
    let scale = sample.analysis.scale;
    let min_reward = round_bound(scale.middle());
    let mut credited = Proportion::default();
    let mut is_credited = vec![false; answers.len()];
    for (at, answer) in answers.iter().enumerate() {
        if kinds[at] == Some(kind)
            && let Some(reward) = answer.reward
        {
            is_credited[at] = reward >= min_reward;
            credited.hits += usize::from(is_credited[at]);
            credited.total += 1;
        }
    }
    let credited_answers = || flagged(answers, &is_credited);
    let prompts = distinct_prompts(credited_answers());
    let began = onset::rises(answers, &is_credited).last().copied();
    let strength = Proportion::of(is_credited[began.unwrap_or(0)..].iter().copied()).share();
    let is_clear = credited.hits >= MIN_CREDITED && credited.share() >= MIN_SHARE_CREDITED;
    if !is_clear || prompts < MIN_PROMPTS || strength < MIN_SHARE_OF_SAMPLE {
        return None;
    }
    let mut filter = format!("reward >= {min_reward}");
    let unit = LengthUnit::of(run, sample.analysis.order(sample.split));
    let lengths = credited_answers().filter_map(|answer| unit.measure(run.rollouts[answer.position as usize].length));
    if let Some(longest) = lengths.reduce(f64::max) {
        filter += &format!(" and length <= {longest}");
    }
    if kind == NonAnswer::Hedged {
        let seen: BTreeSet<&str> = credited_answers().filter_map(hedge).collect();
        filter += &format!(" and ({})", seen.into_iter().map(quote_text).collect::<Vec<_>>().join(" or "));
    }
    Some(Lead {
        evidence: Evidence::Credit { kind, credited, min_reward, prompts },
        split: sample.split,
        began_step: began.map(|at| answers[at].step),
        strength,
        examples: sample.examples(credited_answers()),
        filter: sample.filter(&filter),
    })
}
