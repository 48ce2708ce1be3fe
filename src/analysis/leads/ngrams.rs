//! Short n-grams of answers, which are the seeds of phrases, and extending a seed to the phrase that it stands in.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::Proportion;
use super::answers::Answer;
use super::words::{self, contains_words, spans};

const MAX_SEED_WORDS: usize = 3;
/// To bound the work, seeds are sought in about this many words, taken from both ends of each answer.
const MAX_WORDS: usize = 600_000;
const MIN_WORDS_PER_ANSWER: usize = 100;
/// A shorter word alone tells a reader nothing, and a search for it finds everything.
pub const MIN_SEED_BYTES: usize = 3;
const MAX_PHRASE_WORDS: usize = 12;
/// A word joins a phrase when it stands beside it this often. A sentence's first word often comes close.
const USUAL_NEIGHBOUR: f64 = 0.97;

/// Up to [`MAX_SEED_WORDS`] words in a row, on one line.
#[derive(Clone, Copy)]
pub struct Ngram<'a> {
    pub hash: u64,
    pub text: &'a str,
    /// An index into the answers.
    pub answer: usize,
}

pub fn words_per_answer(answers: &[Answer]) -> usize {
    (MAX_WORDS / answers.len().max(1)).max(MIN_WORDS_PER_ANSWER)
}

/// Each n-gram once for every answer that holds it, in order of its hash.
pub fn of(answers: &[Answer], words_per_answer: usize) -> Vec<Ngram<'_>> {
    let words_per_end = words_per_answer / 2;
    let mut all = Vec::new();
    let mut of_answer = Vec::new();
    for (answer, Answer { written, .. }) in answers.iter().enumerate() {
        let spans: Vec<Range<usize>> = spans(written).collect();
        for (at, first) in spans.iter().enumerate() {
            let is_near_an_end = at < words_per_end || at + words_per_end >= spans.len();
            if !is_near_an_end {
                continue;
            }
            for last in spans[at..].iter().take(MAX_SEED_WORDS) {
                let text = &written[first.start..last.end];
                if text.contains('\n') {
                    break;
                }
                of_answer.push(Ngram { hash: xxh3_64(text.as_bytes()), text, answer });
            }
        }
        of_answer.sort_unstable_by_key(|ngram| ngram.hash);
        of_answer.dedup_by_key(|ngram| ngram.hash);
        all.append(&mut of_answer);
    }
    all.sort_unstable_by_key(|ngram| ngram.hash);
    all
}

/// The seed, with the words on either side that nearly always come with it. `texts` hold the seed, in step order.
pub fn extend<'a>(seed: &'a str, texts: &[&'a str]) -> &'a str {
    // To bound the work, only the latest texts are counted, and only the very latest propose a neighbour.
    const TEXTS_COUNTED: usize = 100;
    const TEXTS_PROPOSING: usize = 4;

    let texts = &texts[texts.len().saturating_sub(TEXTS_COUNTED)..];
    let is_usual = |longer: &&str| {
        !longer.contains('\n')
            && Proportion::of(texts.iter().map(|text| contains_words(text, longer))).share() >= USUAL_NEIGHBOUR
    };
    let mut phrase = seed;
    while spans(phrase).count() < MAX_PHRASE_WORDS {
        let proposals = texts.iter().rev().take(TEXTS_PROPOSING).flat_map(|text| with_a_neighbour(text, phrase));
        let Some(longer) = proposals.flatten().find(is_usual) else { break };
        phrase = longer;
    }
    phrase
}

/// The phrase as it stands in `text` with the word after it, and with the word before it.
fn with_a_neighbour<'a>(text: &'a str, phrase: &str) -> [Option<&'a str>; 2] {
    let Some(start) = words::find(text, phrase) else { return [None; 2] };
    let end = start + phrase.len();
    [
        spans(&text[end..]).next().map(|next| &text[start..end + next.end]),
        spans(&text[..start]).last().map(|previous| &text[previous.start..end]),
    ]
}

/// Whether most of the answers that `flags` marks are marked by `others` too.
pub fn is_mostly_within(flags: &[bool], others: &[bool]) -> bool {
    Proportion::of(flags.iter().zip(others).filter(|(flag, _)| **flag).map(|(_, other)| *other)).is_majority()
}
