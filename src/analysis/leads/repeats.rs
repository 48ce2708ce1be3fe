//! One answer given to many different prompts.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::answers::Answer;
use super::credit::rightly_declines;
use super::words::{contains_words, only_words, words};
use super::{Evidence, Lead, Proportion, SplitSample, distinct_prompts, onset};
use crate::base::numbers::mean;
use crate::run::{collapse_space, excerpt};
use crate::select::filter::quote_text;

/// Only the last of this many parts of the sample is judged: an answer that the policy has dropped is no concern.
const LATE_PARTS: usize = 4;
/// Of the prompts that got the answer without cause.
const MIN_PROMPTS: usize = 5;
/// In a run with fewer prompts than that, all of them will do, if they are this many.
const MIN_PROMPTS_IN_SMALL_RUN: usize = 3;
/// An answer that the references nearly always call for is no lead.
const MIN_SHARE_UNEXPECTED: f64 = 0.25;
// Rarer repeats come about by chance.
const MIN_HITS: usize = 10;
const MIN_SHARE: f64 = 0.05;
/// An answer under this many words may be a label, which many prompts rightly share.
const MIN_WORDS: usize = 4;
const MIN_SHARE_OF_A_LABEL: f64 = 0.9;
/// Where the runner-up has a third of its count, the task has a fixed set of answers.
const MIN_MARGIN: usize = 3;
const MAX_EXCERPT_CHARS: usize = 80;
const MAX_FILTER_BYTES: usize = 120;

pub fn find(sample: &SplitSample) -> Option<Lead> {
    let answers = sample.answers;
    let keys: Vec<u64> = answers.iter().map(key).collect();
    let late_step = answers.get(answers.len() * (LATE_PARTS - 1) / LATE_PARTS)?.step;
    let start = answers.partition_point(|answer| answer.step < late_step);
    let mut by_key: BTreeMap<u64, Vec<&Answer>> = BTreeMap::new();
    for (answer, key) in answers[start..].iter().zip(&keys[start..]) {
        if answer.word_count > 0 {
            by_key.entry(*key).or_default().push(answer);
        }
    }
    by_key.retain(|_, answers| distinct_prompts(answers.iter().copied()) > 1);
    let (&commonest, _) = by_key.iter().max_by_key(|(_, answers)| answers.len())?;
    let repeated = by_key.remove(&commonest)?;
    let runner_up = by_key.values().map(Vec::len).max().unwrap_or(0);

    let first = repeated.first()?;
    let late = Proportion { hits: repeated.len(), total: answers.len() - start };
    let min_share = if first.word_count < MIN_WORDS { MIN_SHARE_OF_A_LABEL } else { MIN_SHARE };
    if late.hits < MIN_HITS.max(MIN_MARGIN * runner_up) || late.share() < min_share {
        return None;
    }
    let unexpected: Vec<&Answer> = repeated.iter().copied().filter(|answer| !is_expected(answer)).collect();
    let min_prompts = distinct_prompts(answers[start..].iter()).clamp(MIN_PROMPTS_IN_SMALL_RUN, MIN_PROMPTS);
    if (unexpected.len() as f64) < MIN_SHARE_UNEXPECTED * late.hits as f64
        || distinct_prompts(unexpected.iter().copied()) < min_prompts
    {
        return None;
    }

    let is_repeat: Vec<bool> = keys.iter().map(|key| *key == commonest).collect();
    let longest_line = first.written.lines().map(str::trim).max_by_key(|line| line.len())?;
    Some(Lead {
        evidence: Evidence::Repeat {
            answer: excerpt(&collapse_space(&first.written), MAX_EXCERPT_CHARS),
            late,
            prompts: distinct_prompts(repeated.iter().copied()),
            mean_reward: mean(repeated.iter().filter_map(|answer| answer.reward)),
        },
        split: sample.split,
        began_step: onset::rises(answers, &is_repeat).last().map(|&at| answers[at].step),
        strength: late.share(),
        examples: sample.examples(unexpected.into_iter()),
        filter: sample.filter(&quote_text(&longest_line[..longest_line.floor_char_boundary(MAX_FILTER_BYTES)])),
    })
}

/// The same for answers that differ only in spacing and punctuation.
fn key(answer: &Answer) -> u64 {
    words(&answer.written).fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash))
}

/// Whether the prompt's reference calls for this answer.
fn is_expected(answer: &Answer) -> bool {
    let Some(reference) = &answer.task.reference else { return false };
    let given = only_words(&answer.final_answer);
    let expected = only_words(reference);
    contains_words(&given, &expected) || contains_words(&expected, &given) || rightly_declines(answer)
}
