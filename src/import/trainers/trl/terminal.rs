//! What a Transformers trainer prints: a Python dictionary for each log, with no step.
//!
//! The progress bar before a dictionary gives its step, unless the output was buffered. Then they are counted.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::import::formats::terminal::{At, Dialect, DialectEntry, Line, Printed, python};
use crate::import::formats::{Fault, Sink};
use crate::import::{Guess, Subject};
use crate::run::Step;

pub const DIALECT: DialectEntry = DialectEntry { format: "TRL terminal log", new: || Box::new(Stdout::default()) };

/// Checks and generation draw bars of their own.
const MAX_BARS: usize = 4;
/// An epoch is printed with two decimals.
const EPOCH_ROUNDING: f64 = 0.005;

#[derive(Clone, Default)]
struct Stdout {
    /// The bars that were drawn last, the latest at the end.
    bars: Vec<Progress>,
    /// One for each entry.
    moments: Vec<Moment>,
    /// From the summary at the end of training.
    trained_steps: Option<Step>,
}

#[derive(Clone, Copy)]
struct Progress {
    done: Step,
    total: Step,
}

/// What was known when an entry was printed.
#[derive(Clone)]
struct Moment {
    is_training: bool,
    epoch: f64,
    /// Some scripts add it.
    step: Option<Step>,
    bars: Vec<Progress>,
}

impl Moment {
    fn done_of(&self, total: Option<Step>) -> Option<Step> {
        self.bars.iter().find(|bar| Some(bar.total) == total).map(|bar| bar.done)
    }
}

impl Dialect for Stdout {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        if let Some(bar) = line.bar.filter(|bar| bar.title.is_empty() || bar.title.starts_with("Train")) {
            self.bars.retain(|earlier| earlier.total != bar.total);
            self.bars.drain(..self.bars.len().saturating_sub(MAX_BARS - 1));
            self.bars.push(Progress { done: bar.done, total: bar.total });
        }
        let Some(entries) = line.text.find("{'").and_then(|start| python::dictionary(&line.text[start..])) else {
            return;
        };
        let mut values = python::numbers(&entries);
        let get = |wanted: &str| values.iter().find(|(name, _)| name == wanted).map(|&(_, value)| value);
        if let Some(seconds) = get("train_runtime") {
            self.trained_steps = get("train_steps_per_second").map(|speed| (speed * seconds).round() as Step);
            printed.has_ended = true;
            return;
        }
        let is_check = values.iter().any(|(name, _)| name.starts_with("eval_"));
        let is_training = !is_check && ["loss", "reward", "objective/scores"].iter().any(|name| get(name).is_some());
        let is_swifts = entries.iter().any(|(name, _)| *name == "global_step/max_steps");
        let Some(epoch) = get("epoch").filter(|_| (is_check || is_training) && !is_swifts) else { return };
        let step = get("step").or_else(|| get("global_step")).map(|step| step as Step);
        values.retain(|(name, _)| name != "step" && name != "global_step");
        printed.add(if is_training { At::Training(0) } else { At::Step(0) }, values);
        if self.moments.len() < printed.entries.len() {
            self.moments.push(Moment { is_training, epoch, step, bars: self.bars.clone() });
        }
    }

    fn finish(&mut self, printed: &mut Printed, sink: &mut Sink) -> Result<(), Fault> {
        for stretch in self.attempts() {
            let moments = &self.moments[stretch.clone()];
            let total = training_total(moments);
            printed.total_steps = total.or(printed.total_steps);
            let training: Vec<&Moment> = moments.iter().filter(|moment| moment.is_training).collect();
            let given = training.iter().map(|moment| moment.step).collect::<Option<Vec<Step>>>();
            let by_bars = steps_by_bars(&training, total);
            let are_bars_timely = by_bars.is_some();
            let steps = match given.or(by_bars) {
                Some(steps) => steps,
                None => self.steps_by_count(&training, total, sink)?,
            };

            let mut steps = steps.into_iter();
            let mut last_step = 0;
            for (entry, moment) in printed.entries[stretch].iter_mut().zip(moments) {
                entry.at = if moment.is_training {
                    last_step = steps.next().unwrap_or(last_step);
                    At::Training(last_step)
                } else {
                    let by_bar = moment.done_of(total).filter(|_| are_bars_timely && moment.epoch > 0.0);
                    At::Step(moment.step.or(by_bar).unwrap_or(last_step))
                };
            }
        }
        Ok(())
    }
}

impl Stdout {
    /// The epoch falls back where training was started again.
    fn attempts(&self) -> Vec<Range<usize>> {
        let mut start = 0;
        let stretches = self.moments.chunk_by(|before, after| before.epoch <= after.epoch);
        let mut ranges = Vec::new();
        for stretch in stretches {
            ranges.push(start..start + stretch.len());
            start += stretch.len();
        }
        ranges
    }

    fn steps_by_count(&self, training: &[&Moment], total: Option<Step>, sink: &mut Sink) -> Result<Vec<Step>, Fault> {
        let (Some(first), Some(last)) = (training.first(), training.last()) else { return Ok(Vec::new()) };
        let epochs_per_entry = (last.epoch - first.epoch) / (training.len() - 1).max(1) as f64;
        let starts_late = epochs_per_entry > 0.0 && first.epoch > 2.0 * epochs_per_entry + EPOCH_ROUNDING;
        let unseen = if starts_late { ((first.epoch / epochs_per_entry).round() as Step).saturating_sub(1) } else { 0 };
        let count = unseen.saturating_add(training.len() as Step);

        let (interval, reason) = match last.done_of(total).or(self.trained_steps) {
            Some(done) => (
                ((f64::from(done) / f64::from(count)).round() as Step).max(1),
                format!("The log gives no steps. It has {count} entries by step {done}."),
            ),
            None => (1, "The log gives no steps and has no progress bar. Set this to the run's logging_steps.".into()),
        };
        let guess = Guess::new(Subject::LogInterval, &sink.part.path, &interval.to_string(), &reason, &[]);
        let interval = sink.part.decide_step(guess, sink.options)?.max(1);
        Ok((unseen + 1..=count).map(|number| number.saturating_mul(interval)).collect())
    }
}

/// The length of the bar that most often stands right before a training entry.
fn training_total(moments: &[Moment]) -> Option<Step> {
    let mut counts: BTreeMap<Step, usize> = BTreeMap::new();
    for bar in moments.iter().filter(|moment| moment.is_training).filter_map(|moment| moment.bars.last()) {
        *counts.entry(bar.total).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(total, _)| total)
}

/// `None` unless they rise evenly. The first and the last step may be logged out of turn.
fn steps_by_bars(training: &[&Moment], total: Option<Step>) -> Option<Vec<Step>> {
    let steps: Vec<Step> = training.iter().map(|moment| moment.done_of(total)).collect::<Option<_>>()?;
    let gaps: Vec<Step> = steps.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    let inner = gaps.get(1..gaps.len().saturating_sub(1)).unwrap_or_default();
    (!gaps.contains(&0) && inner.windows(2).all(|pair| pair[0] == pair[1])).then_some(steps)
}
