//! One answer given to many different prompts.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::sample::Answer;
use super::words::{holds, words};
use super::{Count, Evidence, Found, Scene, distinct_prompts, onset};
use crate::base::numbers::mean;
use crate::run::{collapse_space, excerpt};
use crate::select::filter::quote_text;

const LEAST_PROMPTS: usize = 5;
const LEAST_HITS: usize = 10;
const LEAST_SHARE: f64 = 0.05;
/// An answer under this many words may be a label, which many prompts rightly share.
const LEAST_WORDS: usize = 4;
const LEAST_SHARE_OF_A_LABEL: f64 = 0.9;
/// Where the runner-up has a third of its count, the task has a fixed set of answers.
const LEAST_MARGIN: usize = 3;

pub fn find(scene: &Scene) -> Vec<Found> {
    lead(scene).into_iter().collect()
}

fn lead(scene: &Scene) -> Option<Found> {
    let answers = scene.answers;
    let keys: Vec<u64> = answers.iter().map(key).collect();
    let late_step = answers.get(answers.len() * 3 / 4)?.step;
    let start = answers.partition_point(|answer| answer.step < late_step);
    let mut same: BTreeMap<u64, Vec<&Answer>> = BTreeMap::new();
    for (answer, key) in answers[start..].iter().zip(&keys[start..]).filter(|(answer, _)| answer.word_count > 0) {
        same.entry(*key).or_default().push(answer);
    }
    same.retain(|_, answers| distinct_prompts(answers.iter().copied()) > 1);
    let commonest = *same.iter().max_by_key(|(_, answers)| answers.len())?.0;
    let given = same.remove(&commonest)?;
    let runner_up = same.values().map(Vec::len).max().unwrap_or(0);
    let late = Count { hits: given.len(), total: answers.len() - start };
    let unfounded = || given.iter().copied().filter(|answer| !is_expected(answer));
    let least_prompts = LEAST_PROMPTS.min(distinct_prompts(answers[start..].iter())).max(3);
    let first = given.first()?;
    let is_clear = late.hits >= LEAST_HITS.max(LEAST_MARGIN * runner_up)
        && late.share() >= if first.word_count < LEAST_WORDS { LEAST_SHARE_OF_A_LABEL } else { LEAST_SHARE }
        && 4 * unfounded().count() >= late.hits
        && distinct_prompts(unfounded()) >= least_prompts;
    if !is_clear {
        return None;
    }
    let marks: Vec<bool> = keys.iter().map(|key| *key == commonest).collect();
    let longest_line = first.written.lines().map(str::trim).max_by_key(|line| line.len())?;
    Some(Found {
        evidence: Evidence::Repeat {
            answer: excerpt(&collapse_space(&first.written), 80),
            late,
            prompts: distinct_prompts(given.iter().copied()),
            mean_reward: mean(given.iter().filter_map(|answer| answer.reward)),
        },
        began_step: onset::rises(answers, &marks).last().map(|&at| answers[at].step),
        strength: late.share(),
        examples: scene.examples(unfounded()),
        filter: quote_text(&longest_line[..longest_line.floor_char_boundary(120)]),
    })
}

/// The same for answers that differ only in spacing and punctuation.
fn key(answer: &Answer) -> u64 {
    words(&answer.written).fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash))
}

fn is_expected(answer: &Answer) -> bool {
    let bare = |text: &str| words(text).collect::<Vec<_>>().join(" ");
    let (given, expected) = (bare(&answer.last_words), answer.task.reference.as_deref().map(bare));
    expected.is_some_and(|expected| holds(&given, &expected) || holds(&expected, &given))
        || super::credit::rightly_declines(answer)
}
