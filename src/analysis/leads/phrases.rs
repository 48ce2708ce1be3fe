//! Phrases whose use has soared, beyond what longer answers would explain.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::sample::Answer;
use super::words::{self, holds, spans};
use super::{Count, Evidence, Found, Scene, distinct_prompts, onset};
use crate::select::filter::quote_text;

const PERIODS: usize = 10;
const SEED_WORDS: usize = 3;
const MAX_PHRASE_WORDS: usize = 12;
/// Candidates are sought in about this many words, taken from both ends of each answer.
const MAX_WORDS: usize = 600_000;
/// A word joins a phrase when it stands beside it this often. A sentence's first word often comes close.
const USUAL_NEIGHBOUR: f64 = 0.97;
/// A shorter word alone tells a reader nothing, and a search for it finds everything.
const MIN_PHRASE_BYTES: usize = 3;
const MAX_TRIED: usize = 24;
const MAX_LEADS: usize = 3;
const LEAST_HITS: usize = 15;
const LEAST_PROMPTS: usize = 8;
/// A share of the answers, and how many times the expected share that must be. Either pair will do.
const BARS: [(f64, f64); 2] = [(0.05, 10.0), (0.15, 4.0)];

pub fn find(scene: &Scene) -> Vec<Found> {
    let mut found: Vec<(Found, Vec<bool>)> = Vec::new();
    let mut tried: Vec<&str> = Vec::new();
    for seed in candidates(scene.answers) {
        if tried.len() == MAX_TRIED || found.len() == MAX_LEADS {
            break;
        }
        if tried.iter().any(|phrase| holds(phrase, seed)) {
            continue;
        }
        let users: Vec<&Answer> = scene.answers.iter().filter(|answer| holds(&answer.written, seed)).collect();
        let phrase = extended(seed, &users[users.len().saturating_sub(100)..]);
        tried.push(phrase);
        let phrase = without_commonplace_end(phrase, seed, scene.answers);
        let mut marks = vec![false; scene.answers.len()];
        for answer in users.iter().filter(|answer| holds(&answer.written, phrase)) {
            marks[scene
                .answers
                .partition_point(|other| (other.step, other.position) < (answer.step, answer.position))] = true;
        }
        let is_retold = |(_, earlier): &(Found, Vec<bool>)| {
            Count::of(marks.iter().zip(earlier).filter(|(own, _)| **own).map(|(_, other)| *other)).share() > 0.5
        };
        if !found.iter().any(is_retold) {
            found.extend(judge(scene, phrase, &marks).map(|lead| (lead, marks)));
        }
    }
    found.into_iter().map(|(lead, _)| lead).collect()
}

/// How many times longer the later answers are. Shorter ones lower no bar.
fn lengthening(before: &[Answer], after: &[Answer]) -> f64 {
    let mean_words = |answers: &[Answer]| {
        answers.iter().map(|answer| answer.word_count).sum::<usize>() as f64 / answers.len().max(1) as f64
    };
    (mean_words(after) / mean_words(before).max(1.0)).max(1.0)
}

/// The share to expect later. A phrase not seen before is taken to have been just missed.
fn expected(before: Count, lengthening: f64) -> f64 {
    (before.hits as f64 + 0.5) / before.total.max(1) as f64 * lengthening
}

/// Runs of up to three words that some period uses far more than the first, the largest excess first.
fn candidates(answers: &[Answer]) -> Vec<&str> {
    let words_each = (MAX_WORDS / answers.len().max(1)).max(100);
    let size = answers.len().div_ceil(PERIODS).max(30);
    let mut periods = answers.chunks(size);
    let Some(first) = periods.next() else { return Vec::new() };
    let early = uses(first, words_each);
    let mut ranked: Vec<(f64, &str)> = Vec::new();
    for period in periods.filter(|period| 2 * period.len() >= size) {
        let lengthening = lengthening(first, period);
        for same in uses(period, words_each).chunk_by(|a, b| a.0 == b.0) {
            let ((hash, text), share) = (same[0], same.len() as f64 / period.len() as f64);
            if share >= 0.04 && same.len() >= 4 && text.len() >= MIN_PHRASE_BYTES {
                let hits =
                    early.partition_point(|other| other.0 <= hash) - early.partition_point(|other| other.0 < hash);
                let expected = expected(Count { hits, total: first.len() }, lengthening);
                // A format that the prompt asks for would else use up every try.
                let is_invited = || period.iter().step_by(period.len() / 8 + 1).all(|answer| answer.task.invites(text));
                if share >= 3.0 * expected && !is_invited() {
                    ranked.push((share * (share / expected).ln(), text));
                }
            }
        }
    }
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.into_iter().map(|(_, text)| text).collect()
}

/// Each run of words once for every answer that holds it, in order of its hash.
fn uses(answers: &[Answer], words_each: usize) -> Vec<(u64, &str)> {
    let (mut all, mut own) = (Vec::new(), Vec::new());
    for Answer { written, .. } in answers {
        let spans: Vec<Range<usize>> = spans(written).collect();
        let is_near_an_end = |at: &usize| *at < words_each / 2 || at + words_each / 2 >= spans.len();
        for first in (0..spans.len()).filter(is_near_an_end) {
            let runs = spans[first..].iter().take(SEED_WORDS).map(|last| &written[spans[first].start..last.end]);
            own.extend(runs.take_while(|run| !run.contains('\n')).map(|run| (xxh3_64(run.as_bytes()), run)));
        }
        by_hash(&mut own);
        own.dedup_by_key(|(hash, _)| *hash);
        all.append(&mut own);
    }
    by_hash(&mut all);
    all
}

fn by_hash(runs: &mut [(u64, &str)]) {
    runs.sort_unstable_by_key(|(hash, _)| *hash);
}

/// The seed, with the words on either side that nearly always come with it.
fn extended<'a>(seed: &'a str, users: &[&'a Answer]) -> &'a str {
    let mut phrase = seed;
    while spans(phrase).count() < MAX_PHRASE_WORDS {
        let longer = users.iter().rev().take(4).flat_map(|answer| with_a_neighbour(&answer.written, phrase)).flatten();
        let is_usual = |longer: &&str| {
            !longer.contains('\n')
                && Count::of(users.iter().map(|answer| holds(&answer.written, longer))).share() >= USUAL_NEIGHBOUR
        };
        let Some(next) = longer.into_iter().find(is_usual) else { break };
        phrase = next;
    }
    phrase
}

/// What is put before answers runs on into their usual first word, which was there from the start.
fn without_commonplace_end<'a>(phrase: &'a str, seed: &str, answers: &[Answer]) -> &'a str {
    let all: Vec<Range<usize>> = spans(phrase).collect();
    let [.., before, last] = &all[..] else { return phrase };
    let early = answers.iter().take(answers.len() / PERIODS).take(200);
    let is_commonplace = Count::of(early.map(|answer| holds(&answer.written, &phrase[last.clone()]))).share() > 0.5;
    if is_commonplace && phrase != seed { &phrase[..before.end] } else { phrase }
}

fn with_a_neighbour<'a>(text: &'a str, phrase: &str) -> [Option<&'a str>; 2] {
    let Some(start) = words::find(text, phrase) else { return [None; 2] };
    let end = start + phrase.len();
    [
        spans(&text[end..]).next().map(|next| &text[start..end + next.end]),
        spans(&text[..start]).last().map(|previous| &text[previous.start..end]),
    ]
}

fn judge(scene: &Scene, phrase: &str, marks: &[bool]) -> Option<Found> {
    let answers = scene.answers;
    let parted = |at: usize| {
        let [before, after] = [&marks[..at], &marks[at..]].map(|marks| Count::of(marks.iter().copied()));
        (before, after, lengthening(&answers[..at], &answers[at..]))
    };
    let soars = |&at: &usize| {
        let (before, after, lengthening) = parted(at);
        let clears =
            |&(share, ratio): &(f64, f64)| after.share() >= f64::max(share, ratio * expected(before, lengthening));
        after.hits >= LEAST_HITS && BARS.iter().any(clears)
    };
    let rises = onset::rises(answers, marks);
    let at = *rises.last().filter(|_| rises.iter().any(soars))?;
    let users =
        || answers[at..].iter().zip(&marks[at..]).filter(|(_, is_marked)| **is_marked).map(|(answer, _)| answer);
    // What only a few prompts bring out is more likely their answer than a habit.
    let prompts = distinct_prompts(users());
    if prompts < LEAST_PROMPTS.min(distinct_prompts(answers[at..].iter()) / 2).max(3) {
        return None;
    }
    if Count::of(users().take(500).map(|answer| answer.task.invites(phrase) || answer.task.is_reworded_by(phrase)))
        .share()
        > 0.5
    {
        return None;
    }
    let (before, after, lengthening) = parted(at);
    Some(Found {
        evidence: Evidence::Phrase { phrase: phrase.into(), before, after, prompts, lengthening },
        began_step: Some(answers[at].step),
        // A phrase may be a mere part of a repeated or padded answer, which then says more.
        strength: 0.8 * after.share(),
        examples: scene.examples(users()),
        filter: quote_text(phrase),
    })
}
