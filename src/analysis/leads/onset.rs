//! The step at which something became common.

use super::Count;
use super::sample::Answer;

/// Twice the log of the likelihood ratio that a rise must show. Chance gives about 10 at best.
const LEAST_EVIDENCE: f64 = 25.0;
const LEAST_RATIO: f64 = 3.0;

/// Indexes of the first answer of each step at which the share of marks rises, the plainest rise first.
/// Each later one lies further back, so that the last is the foot of a gradual climb.
pub fn rises(answers: &[Answer], marks: &[bool]) -> Vec<usize> {
    let rise_before = |&end: &usize| plainest_rise(&answers[..end], &marks[..end]);
    std::iter::successors(rise_before(&marks.len()), rise_before).collect()
}

fn plainest_rise(answers: &[Answer], marks: &[bool]) -> Option<usize> {
    let all = Count::of(marks.iter().copied());
    let (mut best, mut hits) = (None, 0);
    for at in 1..marks.len() {
        hits += usize::from(marks[at - 1]);
        let (before, after) = (Count { hits, total: at }, Count { hits: all.hits - hits, total: all.total - at });
        if answers[at].step != answers[at - 1].step && after.share() > LEAST_RATIO * before.share() {
            let evidence = 2.0 * (log_likelihood(before) + log_likelihood(after) - log_likelihood(all));
            if evidence > best.map_or(LEAST_EVIDENCE, |(most, _)| most) {
                best = Some((evidence, at));
            }
        }
    }
    best.map(|(_, at)| at)
}

fn log_likelihood(count: Count) -> f64 {
    let term = |part: usize| if part == 0 { 0.0 } else { part as f64 * (part as f64 / count.total as f64).ln() };
    term(count.hits) + term(count.total - count.hits)
}
