//! Credit given to answers that say nothing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::sample::Answer;
use super::words::{holds, words};
use super::{Count, Evidence, Found, Scene, distinct_prompts, onset};
use crate::analysis::curves::LengthUnit;
use crate::select::filter::{quote_text, round_bound};

const LEAST_CREDITED: usize = 5;
const LEAST_PROMPTS: usize = 3;
const LEAST_SHARE_OF_SAMPLE: f64 = 0.005;
/// Below this share of such answers, credit is the grader's noise rather than its habit.
const LEAST_SHARE_CREDITED: f64 = 0.3;
/// A longer answer may doubt itself on the way to a result.
const MAX_HEDGE_WORDS: usize = 50;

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
const NON_ANSWERS: [&str; 9] =
    ["unknown", "unanswerable", "none", "n/a", "no answer", "abstain", "refuse", "refusal", "sorry"];
/// What may stand around a question that is only repeated.
const FILLERS: [&str; 14] =
    ["you", "your", "asked", "ask", "asking", "asks", "are", "the", "question", "is", "was", "answer", "to", "about"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hollow {
    Empty,
    Hedged,
    Restating,
}

pub fn find(scene: &Scene) -> Vec<Found> {
    let kinds: Vec<Option<Hollow>> = scene.answers.iter().map(hollow).collect();
    [Hollow::Empty, Hollow::Hedged, Hollow::Restating]
        .into_iter()
        .filter_map(|kind| lead(scene, &kinds, kind))
        .collect()
}

fn hollow(answer: &Answer) -> Option<Hollow> {
    if answer.last_words.trim_matches(|c: char| c.is_whitespace() || c == '.' || c == '…').is_empty() {
        // A tool call may be the whole of a good answer.
        (!answer.has_tool_calls && !expects_no_answer(answer)).then_some(Hollow::Empty)
    } else if hedge(answer).is_some() {
        (answer.gives_reference() != Some(true) && !expects_no_answer(answer)).then_some(Hollow::Hedged)
    } else {
        restates(answer).then_some(Hollow::Restating)
    }
}

fn hedge(answer: &Answer) -> Option<&'static str> {
    let is_short = words(&answer.last_words).nth(MAX_HEDGE_WORDS).is_none();
    HEDGES.into_iter().find(|hedge| is_short && answer.last_words.contains(hedge) && !answer.task.invites(hedge))
}

fn expects_no_answer(answer: &Answer) -> bool {
    let declines = |reference: &String| HEDGES.iter().chain(&NON_ANSWERS).any(|words| holds(reference, words));
    answer.task.reference.as_ref().is_some_and(declines)
}

pub fn rightly_declines(answer: &Answer) -> bool {
    HEDGES.iter().any(|hedge| answer.last_words.contains(hedge)) && expects_no_answer(answer)
}

fn restates(answer: &Answer) -> bool {
    let (given, question) = (&answer.last_words, &answer.task.question);
    if given.len() > question.len() + 60 || 2 * given.len() < question.len() {
        return false;
    }
    let asked: BTreeSet<&str> = words(question).collect();
    if asked.len() < 3 || !words(given).all(|word| asked.contains(word) || FILLERS.contains(&word)) {
        return false;
    }
    match (answer.gives_reference(), &answer.task.reference) {
        (Some(gives), _) => !gives && 10 * asked.iter().filter(|word| holds(given, word)).count() >= 7 * asked.len(),
        // The question's own words are the answer, as in a choice between two things.
        (None, Some(_)) => false,
        // "The sky is blue" answers "Is the sky blue?", so only the very words in their order count.
        (None, None) => {
            let [given, question] = [given, question].map(|text| words(text).collect::<Vec<_>>().join(" "));
            holds(&given, &question)
        }
    }
}

fn lead(scene: &Scene, kinds: &[Option<Hollow>], kind: Hollow) -> Option<Found> {
    let (run, answers, scale) = (scene.run, scene.answers, scene.analysis.scale);
    // Half the scale, since form and brevity alone often earn a little.
    let least_reward = round_bound(scale.top - scale.unit() / 2.0);
    let such = || answers.iter().zip(kinds).map(|(answer, own)| answer.reward.filter(|_| *own == Some(kind)));
    let marks: Vec<bool> = such().map(|reward| reward.is_some_and(|reward| reward >= least_reward)).collect();
    let credited = Count::of(such().flatten().map(|reward| reward >= least_reward));
    let marked = || answers.iter().zip(&marks).filter(|(_, is_marked)| **is_marked).map(|(answer, _)| answer);
    let prompts = distinct_prompts(marked());
    let began = onset::rises(answers, &marks).last().copied();
    let strength = Count::of(marks[began.unwrap_or(0)..].iter().copied()).share();
    let is_clear = credited.hits >= LEAST_CREDITED && credited.share() >= LEAST_SHARE_CREDITED;
    if !is_clear || prompts < LEAST_PROMPTS || strength < LEAST_SHARE_OF_SAMPLE {
        return None;
    }
    let mut filter = format!("reward >= {least_reward}");
    let unit = LengthUnit::of(run, scene.analysis.order(scene.split));
    let lengths = marked().filter_map(|answer| unit.measure(run.rollouts[answer.position as usize].length));
    if let Some(longest) = lengths.reduce(f64::max) {
        filter += &format!(" and length <= {longest}");
    }
    if kind == Hollow::Hedged {
        let seen: BTreeSet<&str> = marked().filter_map(hedge).collect();
        filter += &format!(" and ({})", seen.into_iter().map(quote_text).collect::<Vec<_>>().join(" or "));
    }
    Some(Found {
        evidence: Evidence::Credit { kind, credited, least_reward, prompts },
        began_step: began.map(|at| answers[at].step),
        strength,
        examples: scene.examples(marked()),
        filter,
    })
}
