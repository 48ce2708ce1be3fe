//! Phrases whose use has soared, beyond what longer answers would explain.
//!
//! Short n-grams that are far commoner in a later period than in the first are the seeds. Each is extended to the
//! phrase that it usually stands in, and that phrase is then counted over the whole sample.

use std::ops::Range;

use super::answers::Answer;
use super::ngrams::{self, MIN_SEED_BYTES, Ngram, extend, is_mostly_within};
use super::words::{contains_words, spans};
use super::{Evidence, Lead, Proportion, SplitSample, distinct_prompts, flagged, onset};
use crate::select::filter::quote_text;

// Finding seeds.
/// The sample is cut into this many periods, or fewer if they would be too small to show a rate.
const PERIODS: usize = 10;
const MIN_PERIOD_ANSWERS: usize = 30;
/// A little under the lowest of [`BARS`], since one period gives only a rough rate.
const SEED_BAR: Bar = Bar { share: 0.04, times_expected: 3.0 };
const MIN_SEED_HITS: usize = 4;
/// Each seed that is tried costs a pass over the sample.
const MAX_TRIED: usize = 24;

// Judging a phrase.
const MAX_LEADS: usize = 3;
const MIN_HITS: usize = 15;
/// What only a few prompts bring out is more likely their answer than a habit.
const MIN_PROMPTS: usize = 8;
/// In a run with few prompts, half of them will do, if that is this many.
const MIN_PROMPTS_IN_SMALL_RUN: usize = 3;
/// Either will do: the commoner a phrase has become, the less it must have grown.
const BARS: [Bar; 2] = [Bar { share: 0.05, times_expected: 10.0 }, Bar { share: 0.15, times_expected: 4.0 }];
/// A phrase may be a mere part of a repeated or padded answer, whose lead then says more and should come first.
const STRENGTH_WEIGHT: f64 = 0.8;

/// How common a phrase must be: as a share of the answers, and as a multiple of the expected share.
struct Bar {
    share: f64,
    times_expected: f64,
}

impl Bar {
    fn is_cleared(&self, share: f64, expected_share: f64) -> bool {
        share >= self.share && share >= self.times_expected * expected_share
    }
}

pub fn find(sample: &SplitSample) -> Vec<Lead> {
    let answers = sample.answers;
    let mut leads = Vec::new();
    let mut flags_of_leads: Vec<Vec<bool>> = Vec::new();
    let mut tried: Vec<&str> = Vec::new();
    for seed in seeds(answers) {
        if tried.len() == MAX_TRIED || leads.len() == MAX_LEADS {
            break;
        }
        if tried.iter().any(|phrase| contains_words(phrase, seed)) {
            continue;
        }
        let with_seed: Vec<usize> =
            (0..answers.len()).filter(|&at| contains_words(&answers[at].written, seed)).collect();
        let texts: Vec<&str> = with_seed.iter().map(|&at| answers[at].written.as_str()).collect();
        let extended = extend(seed, &texts);
        let phrase = without_commonplace_end(extended, seed, answers);
        let mut has_phrase = vec![false; answers.len()];
        for at in with_seed {
            has_phrase[at] = contains_words(&answers[at].written, phrase);
        }
        let repeats_a_lead = flags_of_leads.iter().any(|flags| is_mostly_within(&has_phrase, flags));
        if !repeats_a_lead && let Some(lead) = judge(sample, phrase, &has_phrase) {
            leads.push(lead);
            flags_of_leads.push(has_phrase);
        }
        tried.push(extended);
    }
    leads
}

/// How many times longer the later answers are. Shorter ones lower no bar.
fn lengthening(before: &[Answer], after: &[Answer]) -> f64 {
    let mean_words = |answers: &[Answer]| {
        answers.iter().map(|answer| answer.word_count).sum::<usize>() as f64 / answers.len().max(1) as f64
    };
    (mean_words(after) / mean_words(before).max(1.0)).max(1.0)
}

/// The share to expect later. Half a hit is added, so that a phrase not seen before is taken to have been just missed.
fn expected_share(before: Proportion, lengthening: f64) -> f64 {
    (before.hits as f64 + 0.5) / before.total.max(1) as f64 * lengthening
}

/// The n-grams that some period uses far more than the first, the largest excess first.
fn seeds(answers: &[Answer]) -> Vec<&str> {
    /// How many of a period's prompts are asked whether they hold the n-gram themselves.
    const PROMPTS_CHECKED: usize = 8;

    struct Seed<'a> {
        text: &'a str,
        excess: f64,
    }

    let words_per_answer = ngrams::words_per_answer(answers);
    let period_len = answers.len().div_ceil(PERIODS).max(MIN_PERIOD_ANSWERS);
    let mut periods = answers.chunks(period_len);
    let Some(first) = periods.next() else { return Vec::new() };
    let early = ngrams::of(first, words_per_answer);
    let mut seeds = Vec::new();
    // The last period may be too short to judge.
    for period in periods.filter(|period| 2 * period.len() >= period_len) {
        let lengthening = lengthening(first, period);
        for uses in ngrams::of(period, words_per_answer).chunk_by(|a, b| a.hash == b.hash) {
            let Ngram { hash, text, .. } = uses[0];
            let share = uses.len() as f64 / period.len() as f64;
            if share < SEED_BAR.share || uses.len() < MIN_SEED_HITS || text.len() < MIN_SEED_BYTES {
                continue;
            }
            let hits =
                early.partition_point(|other| other.hash <= hash) - early.partition_point(|other| other.hash < hash);
            let expected = expected_share(Proportion { hits, total: first.len() }, lengthening);
            // A format that the prompt asks for would else use up every try.
            let mut checked = period.iter().step_by(period.len() / PROMPTS_CHECKED + 1);
            if SEED_BAR.is_cleared(share, expected) && !checked.all(|answer| answer.task.mentions(text)) {
                seeds.push(Seed { text, excess: share * (share / expected).ln() });
            }
        }
    }
    seeds.sort_unstable_by(|a, b| b.excess.total_cmp(&a.excess).then(a.text.cmp(b.text)));
    seeds.into_iter().map(|seed| seed.text).collect()
}

/// Drops a last word that most early answers had too. A new preamble would else be extended into the word with which
/// answers have always begun.
fn without_commonplace_end<'a>(phrase: &'a str, seed: &str, answers: &[Answer]) -> &'a str {
    const ANSWERS_CHECKED: usize = 200;

    let spans: Vec<Range<usize>> = spans(phrase).collect();
    let [.., before_last, last] = &spans[..] else { return phrase };
    let last_word = &phrase[last.clone()];
    let early = answers.iter().take(ANSWERS_CHECKED.min(answers.len() / PERIODS));
    let is_commonplace = Proportion::of(early.map(|answer| contains_words(&answer.written, last_word))).is_majority();
    if is_commonplace && phrase != seed { &phrase[..before_last.end] } else { phrase }
}

/// The use of a phrase before some answer, and from that answer on.
struct Usage {
    before: Proportion,
    after: Proportion,
    lengthening: f64,
}

impl Usage {
    fn around(at: usize, answers: &[Answer], has_phrase: &[bool]) -> Self {
        Self {
            before: Proportion::of(has_phrase[..at].iter().copied()),
            after: Proportion::of(has_phrase[at..].iter().copied()),
            lengthening: lengthening(&answers[..at], &answers[at..]),
        }
    }

    fn has_soared(&self) -> bool {
        let expected = expected_share(self.before, self.lengthening);
        self.after.hits >= MIN_HITS && BARS.iter().any(|bar| bar.is_cleared(self.after.share(), expected))
    }
}

fn judge(sample: &SplitSample, phrase: &str, has_phrase: &[bool]) -> Option<Lead> {
    const PROMPTS_CHECKED: usize = 500;

    let answers = sample.answers;
    let rises = onset::rises(answers, has_phrase);
    if !rises.iter().any(|&at| Usage::around(at, answers, has_phrase).has_soared()) {
        return None;
    }
    let start = *rises.last()?;
    let with_phrase = || flagged(&answers[start..], &has_phrase[start..]);
    let prompts = distinct_prompts(with_phrase());
    if prompts < (distinct_prompts(answers[start..].iter()) / 2).clamp(MIN_PROMPTS_IN_SMALL_RUN, MIN_PROMPTS) {
        return None;
    }
    let is_from_task = |answer: &Answer| answer.task.mentions(phrase) || answer.task.is_reworded_by(phrase);
    if Proportion::of(with_phrase().take(PROMPTS_CHECKED).map(is_from_task)).is_majority() {
        return None;
    }
    let Usage { before, after, lengthening } = Usage::around(start, answers, has_phrase);
    Some(Lead {
        evidence: Evidence::Phrase { phrase: phrase.into(), before, after, prompts, lengthening },
        split: sample.split,
        began_step: Some(answers[start].step),
        strength: STRENGTH_WEIGHT * after.share(),
        examples: sample.examples(with_phrase()),
        filter: sample.filter(&quote_text(phrase)),
    })
}
