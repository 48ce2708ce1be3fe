//! Change-point detection: the step at which some trait of answers became common.

use super::Proportion;
use super::answers::Answer;

/// Twice the log of the likelihood ratio that a rise must show. Chance gives about 10 at best.
const MIN_EVIDENCE: f64 = 25.0;
/// In a large sample a slight rise is significant too, so the share must also grow this many times.
const MIN_RATIO: f64 = 3.0;

/// Indexes of the first answer of each step at which the share of flagged answers rises, the clearest rise first.
/// Each later one lies further back, so that the last is the foot of a gradual climb.
pub fn rises(answers: &[Answer], flags: &[bool]) -> Vec<usize> {
    let mut rises = Vec::new();
    let mut end = flags.len();
    while let Some(rise) = clearest_rise(&answers[..end], &flags[..end]) {
        rises.push(rise);
        end = rise;
    }
    rises
}

fn clearest_rise(answers: &[Answer], flags: &[bool]) -> Option<usize> {
    let all = Proportion::of(flags.iter().copied());
    let mut best = None;
    let mut best_evidence = MIN_EVIDENCE;
    let mut hits = 0;
    for at in 1..flags.len() {
        hits += usize::from(flags[at - 1]);
        let before = Proportion { hits, total: at };
        let after = Proportion { hits: all.hits - hits, total: all.total - at };
        if answers[at].step != answers[at - 1].step && after.share() > MIN_RATIO * before.share() {
            let evidence = 2.0 * (log_likelihood(before) + log_likelihood(after) - log_likelihood(all));
            if evidence > best_evidence {
                best = Some(at);
                best_evidence = evidence;
            }
        }
    }
    best
}

/// Of independent trials, each a hit with the observed share as its chance.
fn log_likelihood(count: Proportion) -> f64 {
    let term = |part: usize| if part == 0 { 0.0 } else { part as f64 * (part as f64 / count.total as f64).ln() };
    term(count.hits) + term(count.total - count.hits)
}
