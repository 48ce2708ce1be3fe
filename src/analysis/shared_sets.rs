//! For setting runs side by side: the validation sets behind a run's score, and its checks on just some of them.

use std::collections::BTreeSet;

use super::Analysis;
use super::checks::Basis;
use super::sets::{logged_sets, mean_of_sets};
use crate::run::{Details, Point, Run};

/// The sets behind a run's overall score. A lone set that has no name has the empty one.
pub fn sets_of(run: &Run, judged: &Analysis) -> BTreeSet<String> {
    let verdict = &judged.verdict;
    let is_left_out = |name: &String| verdict.basis == Basis::MeanOfSets && verdict.short_sets.contains(name);
    if judged.sets.is_empty() {
        let of_mode = || logged_sets(run, &judged.metric).next().map(|(name, _)| name.into());
        return [run.details.text(Details::VALIDATION_SET).or_else(of_mode).unwrap_or_default()].into();
    }
    judged.sets.iter().map(|set| set.name.clone()).filter(|name| !is_left_out(name)).collect()
}

/// The plain mean of some of the sets that a run has.
pub fn checks_on(judged: &Analysis, sets: &BTreeSet<String>) -> Vec<Point> {
    if judged.sets.is_empty() {
        return judged.verdict.curve.clone();
    }
    let wanted = judged.sets.iter().filter(|set| sets.contains(&set.name));
    mean_of_sets(&wanted.map(|set| set.verdict.curve.clone()).collect::<Vec<_>>())
}
