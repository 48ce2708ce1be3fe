//! Whether one file repeats another.

use crate::import::FileSummary;
use crate::import::part::Part;
use crate::run::{Rollout, Run};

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
