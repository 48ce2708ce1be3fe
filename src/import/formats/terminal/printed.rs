//! The metrics that a dialect found, and how they become the curves of one run.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Fault, Sink};
use crate::import::attempts::{self, Attempt, Fate};
use crate::run::Step;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum At {
    /// The line that a training step prints once. Where these fall back, the run was started again.
    Training(Step),
    Step(Step),
    BeforeTraining,
    AfterTraining,
}

#[derive(Clone)]
pub struct Entry {
    pub at: At,
    pub values: Vec<(String, f64)>,
    /// Its line, as [`super::Diagnostics`] counts them.
    position: u64,
}

impl Entry {
    pub(super) fn held_bytes(&self) -> usize {
        self.values.iter().map(|(name, _)| name.len() + 48).sum()
    }

    fn training_step(&self) -> Option<Step> {
        if let At::Training(step) = self.at { Some(step) } else { None }
    }
}

#[derive(Clone, Default)]
pub struct Printed {
    pub entries: Vec<Entry>,
    pub total_steps: Option<Step>,
    /// The trainer said that it is done, and has trained no more since.
    pub has_ended: bool,
    /// The trainer always says so, and may still fail after its last step.
    pub would_announce_end: bool,
    pub experiment: Option<String>,
    pub(super) position: u64,
    /// How many decimals the lines of metrics end in.
    last_decimals: BTreeSet<usize>,
}

/// The attempt that the run ends with.
pub(super) struct Shown {
    pub last_step: Step,
    /// The lines after its last metrics, and before those of any other.
    pub quiet_lines: Range<u64>,
}

impl Printed {
    pub fn add(&mut self, at: At, values: Vec<(String, f64)>) {
        // Each rank may print the same line.
        let is_repeat = self.entries.last().is_some_and(|last| last.at == at && last.values == values);
        if !values.is_empty() && !is_repeat {
            self.has_ended &= !matches!(at, At::Training(_));
            self.entries.push(Entry { at, values, position: self.position });
        }
    }

    /// For a whole line, before which there were `known` entries.
    pub(super) fn note_ending(&mut self, text: &str, known: usize) {
        if self.entries.len() > known {
            self.last_decimals.insert(decimals_at_end(text));
        }
    }

    /// For a last line with no ending, before which there were `known` entries. A value that may be cut is taken out.
    pub(super) fn ends_in_cut_line(&mut self, text: &str, known: usize) -> bool {
        let (earlier, new) = self.entries.split_at_mut(known);
        let Some(entry) = new.last_mut() else {
            return !earlier.is_empty() && text.contains("{'") && !text.contains('}');
        };
        let last_name = |entry: &Entry| entry.values.last().map(|(name, _)| name.clone());
        let ends_as_others_do = earlier.is_empty() || earlier.iter().any(|other| last_name(other) == last_name(entry));
        let has_fixed_decimals = earlier.len() > 1 && self.last_decimals.len() == 1;
        let lacks_decimals = has_fixed_decimals && self.last_decimals.first() > Some(&decimals_at_end(text));
        let is_whole =
            text.ends_with(['}', '"', ')', '│']) || (ends_as_others_do && !text.ends_with('.') && !lacks_decimals);
        if !is_whole {
            entry.values.pop();
        }
        !is_whole
    }

    pub(super) fn log_to(&self, sink: &mut Sink) -> Result<Shown, Fault> {
        let stretches = self.by_attempt();
        let attempt_in = |entries: &[Entry]| Attempt::of(entries.iter().filter_map(Entry::training_step));
        let untrained = Attempt { first_step: 0, last_step: 0, interval: 1 };
        let attempts: Vec<Attempt> = stretches.iter().map(|entries| attempt_in(entries).unwrap_or(untrained)).collect();
        let fates = attempts::settle(&attempts, sink.part, sink.options)?;

        let mut shown = Shown { last_step: 0, quiet_lines: 0..u64::MAX };
        for (index, entries) in stretches.iter().enumerate() {
            let Attempt { first_step, last_step, .. } = attempts[index];
            // Where steps count from 0, the model after step N has had N + 1 updates.
            let updates = last_step.saturating_add(Step::from(first_step == 0));
            for entry in *entries {
                let step = match entry.at {
                    At::Training(step) | At::Step(step) => step,
                    At::BeforeTraining => first_step.saturating_sub(1),
                    At::AfterTraining => updates,
                };
                if fates[index].keeps(step) {
                    sink.part.log_all(step, &entry.values)?;
                }
            }
            if fates[index] == Fate::Last {
                let next = stretches.get(index + 1).map_or(u64::MAX, |next| next[0].position);
                shown = Shown { last_step: updates, quiet_lines: entries.last().map_or(0, |last| last.position)..next };
            }
        }
        Ok(shown)
    }

    /// A step that merely comes late, as it may from several processes, starts no attempt.
    fn by_attempt(&self) -> Vec<&[Entry]> {
        let mut stretches = Vec::new();
        let mut start = 0;
        let mut seen: BTreeSet<Step> = BTreeSet::new();
        for (index, step) in
            self.entries.iter().enumerate().filter_map(|(at, entry)| Some((at, entry.training_step()?)))
        {
            let has_fallen = seen.last().is_some_and(|&last| step < last);
            if has_fallen && (seen.contains(&step) || seen.first().is_some_and(|&first| step < first)) {
                // The check that a launch begins with is its own.
                let is_its_own = |entry: &&Entry| match entry.at {
                    At::Step(checked) => checked <= step,
                    at => at == At::BeforeTraining,
                };
                let end = index - self.entries[start..index].iter().rev().take_while(is_its_own).count();
                stretches.push(&self.entries[start..end]);
                start = end;
                seen.clear();
            }
            seen.insert(step);
        }
        stretches.push(&self.entries[start..]);
        stretches
    }
}

fn decimals_at_end(text: &str) -> usize {
    let before_digits = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if before_digits.ends_with('.') { text.len() - before_digits.len() } else { 0 }
}
