//! What a Transformers trainer prints: a Python dictionary for each log, with no step.
//!
//! The progress bar before a dictionary gives its step, unless the output was buffered. Then they are counted.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::import::formats::terminal::{At, Bar, Dialect, DialectEntry, Line, Printed, python};
use crate::import::formats::{Fault, Sink};
use crate::import::{Guess, Subject};
use crate::run::Step;

pub const DIALECT: DialectEntry = DialectEntry { format: "TRL terminal log", new: || Box::new(Stdout::default()) };

/// Checks and generation draw bars of their own.
const MAX_BARS: usize = 4;
/// An epoch is printed with two decimals.
const EPOCH_ROUNDING: f64 = 0.005;
/// Entries this far apart never show the same epoch, unless one redoes the other.
const CLEAR_EPOCH_GAP: f64 = 4.0 * EPOCH_ROUNDING;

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
    /// How often a bar of this length has fallen back.
    restarts: u32,
}

/// What was known when an entry was printed.
#[derive(Clone)]
struct Moment {
    is_training: bool,
    has_reward: bool,
    epoch: f64,
    /// Some scripts add it.
    step: Option<Step>,
    bars: Vec<Progress>,
}

impl Moment {
    fn bar_of(&self, total: Option<Step>) -> Option<&Progress> {
        self.bars.iter().find(|bar| Some(bar.total) == total)
    }

    fn done_of(&self, total: Option<Step>) -> Option<Step> {
        self.bar_of(total).map(|bar| bar.done)
    }
}

impl Dialect for Stdout {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        if let Some(bar) = line.bar.filter(Bar::may_be_of_training) {
            let earlier = self.bars.extract_if(.., |earlier| earlier.total == bar.total).last();
            let restarts = earlier.map_or(0, |earlier| earlier.restarts + u32::from(bar.done < earlier.done));
            self.bars.drain(..self.bars.len().saturating_sub(MAX_BARS - 1));
            self.bars.push(Progress { done: bar.done, total: bar.total, restarts });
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
        let has_reward = ["reward", "objective/scores"].iter().any(|name| get(name).is_some());
        let is_training = !is_check && (has_reward || get("loss").is_some());
        let is_swifts = entries.iter().any(|(name, _)| *name == "global_step/max_steps");
        let Some(epoch) = get("epoch").filter(|_| (is_check || is_training) && !is_swifts) else { return };
        let step = get("step").or_else(|| get("global_step")).map(|step| step as Step);
        values.retain(|(name, _)| name != "step" && name != "global_step");
        printed.add(if is_training { At::Training(0) } else { At::Step(0) }, values);
        if self.moments.len() < printed.entries.len() {
            self.trained_steps = self.trained_steps.filter(|_| !is_training);
            self.moments.push(Moment { is_training, has_reward, epoch, step, bars: self.bars.clone() });
        }
    }

    fn finish(&mut self, printed: &mut Printed, sink: &mut Sink) -> Result<(), Fault> {
        printed.would_announce_end = true;
        self.leave_out_stages_without_reward(printed, sink);
        let attempts = attempts(&self.moments);
        let numbers = entry_numbers(&attempts);
        let mut interval = None;
        let mut entries = printed.entries.iter_mut().rev();
        // The last attempt knows best how many steps an entry stands for.
        for (moments, numbers) in attempts.into_iter().zip(numbers).rev() {
            let total = training_total(moments);
            printed.total_steps = printed.total_steps.or(total);
            let training = training_in(moments);
            let given = training.iter().map(|moment| moment.step).collect::<Option<Vec<Step>>>();
            let by_bars = steps_by_bars(&training, total);
            let are_bars_timely = by_bars.is_some();
            let steps = match given.or(by_bars) {
                Some(steps) => steps,
                None => {
                    let done = training.last().and_then(|last| last.done_of(total)).or(self.trained_steps);
                    let known = interval.map_or_else(|| guess_interval(*numbers.end(), done, sink), Ok)?;
                    interval = Some(known);
                    numbers.map(|number| number.saturating_mul(known)).collect()
                }
            };
            for (at, entry) in
                places(moments, steps, total.filter(|_| are_bars_timely)).into_iter().rev().zip(&mut entries)
            {
                entry.at = at;
            }
        }
        Ok(())
    }
}

impl Stdout {
    /// A script may fine-tune on examples before its reinforcement learning.
    fn leave_out_stages_without_reward(&mut self, printed: &mut Printed, sink: &mut Sink) {
        let mut is_kept = Vec::new();
        for moments in attempts(&self.moments) {
            let is_supervised =
                moments.iter().any(|moment| moment.is_training) && !moments.iter().any(|moment| moment.has_reward);
            is_kept.extend(moments.iter().map(|_| !is_supervised));
        }
        if is_kept.contains(&false) && self.moments.iter().any(|moment| moment.has_reward) {
            sink.part.notice(None, "The log also has a stage of training with no reward, which is left out.");
            let mut kept_entries = is_kept.iter();
            printed.entries.retain(|_| kept_entries.next() == Some(&true));
            let mut kept_moments = is_kept.iter();
            self.moments.retain(|_| kept_moments.next() == Some(&true));
        }
    }
}

fn training_in(moments: &[Moment]) -> Vec<&Moment> {
    moments.iter().filter(|moment| moment.is_training).collect()
}

/// Where training was started again, the epoch or the bar falls back.
fn attempts(moments: &[Moment]) -> Vec<&[Moment]> {
    let mut attempts = Vec::new();
    for stretch in moments.chunk_by(|before, after| before.epoch <= after.epoch) {
        let total = training_total(stretch);
        let restarts = |moment: &Moment| moment.bar_of(total).map_or(0, |bar| bar.restarts);
        let are_epochs_distinct = epochs_per_entry(&training_in(stretch)) >= CLEAR_EPOCH_GAP;
        attempts.extend(stretch.chunk_by(|before, after| {
            let is_redone =
                are_epochs_distinct && before.is_training && after.is_training && before.epoch == after.epoch;
            restarts(before) == restarts(after) && !is_redone
        }));
    }
    attempts
}

fn epochs_per_entry(training: &[&Moment]) -> f64 {
    let (Some(first), Some(last)) = (training.first(), training.last()) else { return 0.0 };
    (last.epoch - first.epoch) / (training.len() - 1).max(1) as f64
}

/// For each attempt, the numbers that its training entries would have in an unbroken log.
fn entry_numbers(attempts: &[&[Moment]]) -> Vec<RangeInclusive<Step>> {
    let mut epochs: Vec<f64> = Vec::new();
    let mut unseen: Step = 0;
    let mut numbers = Vec::new();
    for training in attempts.iter().map(|moments| training_in(moments)) {
        if let Some(first) = training.first() {
            epochs.truncate(epochs.partition_point(|&epoch| epoch < first.epoch));
            if epochs.is_empty() {
                let gap = epochs_per_entry(&training);
                let starts_late = gap > 0.0 && first.epoch > 2.0 * gap + EPOCH_ROUNDING;
                unseen = if starts_late { ((first.epoch / gap).round() as Step).saturating_sub(1) } else { 0 };
            }
        }
        let before = unseen.saturating_add(epochs.len() as Step);
        numbers.push(before.saturating_add(1)..=before.saturating_add(training.len() as Step));
        epochs.extend(training.iter().map(|moment| moment.epoch));
    }
    numbers
}

/// Given that the run had `count` entries by step `done`.
fn guess_interval(count: Step, done: Option<Step>, sink: &mut Sink) -> Result<Step, Fault> {
    let (interval, reason) = match done {
        Some(done) => (
            ((f64::from(done) / f64::from(count)).round() as Step).max(1),
            format!("The log gives no steps. It has {count} entries by step {done}."),
        ),
        None => (1, "The log gives no steps and has no progress bar. Set this to the run's logging_steps.".into()),
    };
    let guess = Guess::new(Subject::LogInterval, &sink.part.path, &interval.to_string(), &reason, &[]);
    Ok(sink.part.decide_step(guess, sink.options)?.max(1))
}

/// `steps` are those of the training entries. A check goes by the bar of length `total`, or else follows them.
fn places(moments: &[Moment], steps: Vec<Step>, total: Option<Step>) -> Vec<At> {
    let mut steps = steps.into_iter();
    let mut last_step = 0;
    let place = |moment: &Moment| {
        if moment.is_training {
            last_step = steps.next().unwrap_or(last_step);
            return At::Training(last_step);
        }
        let by_bar = moment.done_of(total).filter(|_| moment.epoch > 0.0);
        At::Step(moment.step.or(by_bar).unwrap_or(last_step))
    };
    moments.iter().map(place).collect()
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
