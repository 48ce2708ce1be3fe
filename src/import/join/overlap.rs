//! Whether two files repeat each other, contradict each other, or have nothing in common.

use std::collections::BTreeMap;

use crate::import::part::Part;
use crate::import::{FileSummary, series};
use crate::run::{Rollout, Run, Scalars};

/// Event files hold 32-bit floats, and spreadsheets round.
const TOLERANCE: f64 = 1e-4;
/// Every pair of logs in a sweep is compared, so each comparison is kept short.
const MAX_SERIES: usize = 4;
const MAX_POINTS: usize = 50;

/// Whether `start`'s rollouts are the first ones of `whole`, as in a copy, or one taken earlier.
pub fn begins_with(whole: &Run, start: &Run) -> bool {
    let is_same = |(a, b): (&Rollout, &Rollout)| {
        a.split == b.split
            && a.step == b.step
            && a.reward == b.reward
            && a.length == b.length
            && a.text.len_bytes == b.text.len_bytes
            && whole.prompt_of(a).id == start.prompt_of(b).id
            && whole.values.of(a).map(|(_, number)| number).eq(start.values.of(b).map(|(_, number)| number))
    };
    start.rollouts.len() <= whole.rollouts.len() && whole.rollouts.iter().zip(&start.rollouts).all(is_same)
}

/// Lists a file as repeating what `kept` has already.
pub fn note_repeat(path: &str, kept: &mut Part) {
    let outcome = format!("it repeats what {:?} holds.", kept.path);
    kept.run.notices.add(path, None, format!("Passed over: {outcome}"));
    kept.provenance.files.push(FileSummary { path: path.into(), format: None, outcome });
}

/// Whether two logs say the same at most of the steps that both have; `None` when they share no point.
pub fn curves_agree(a: &Scalars, b: &Scalars) -> Option<bool> {
    let mut differs_at = BTreeMap::new();
    let all = a.modes().flat_map(|mode| a.names(mode).map(move |name| (mode, name)));
    let mut shared: Vec<(&str, &str)> = all.filter(|(mode, name)| b.series(mode, name).next().is_some()).collect();
    // Schedules are alike in any two runs of a sweep. These are not.
    shared.sort_by_key(|(_, name)| (!series::is_reward(name), !name.contains("grad_norm") && !name.ends_with("loss")));
    for (mode, name) in shared.into_iter().take(MAX_SERIES) {
        let pairs = a.series(mode, name).rev().filter_map(|point| Some((point, b.get(mode, name, point.step)?)));
        for (point, other) in pairs.take(MAX_POINTS) {
            *differs_at.entry(point.step).or_default() |=
                (point.value - other).abs() > TOLERANCE * other.abs().max(0.1);
        }
    }
    let differing = differs_at.values().filter(|&&differs: &&bool| differs).count();
    (!differs_at.is_empty()).then_some(differing * 2 < differs_at.len())
}
