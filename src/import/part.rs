//! What one file gives to one run, and what is known about where it belongs.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::footprint::Footprint;
use super::{Fault, Options, Provenance, series};
use crate::base::json;
use crate::base::limits::Limit;
use crate::import::{Guess, Subject};
use crate::run::{Checkpoint, LogEntry, Point, Prompt, Run, Scalars, Split, Step};

/// Whose files these are. Only files of one family make a run together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// A whole run in one file.
    Document,
    /// Rollscope's rows.
    #[default]
    Rows,
    Table,
    Verl,
    Hosted,
    /// TRL, and ms-swift, which is built on it.
    Trl,
    Verifiers,
    Tinker,
    Inspect,
    /// Curves that any trainer may have logged. They join any family.
    Curves,
}

#[derive(Debug, Clone, Default)]
pub struct Part {
    pub path: String,
    pub format: &'static str,
    pub family: Family,
    pub run: Run,
    pub provenance: Provenance,
    /// The run that the file says it belongs to.
    pub label: Option<String>,
    /// Curves under the trainer's own names. They get their meaning once the run's files are joined.
    pub logged: Scalars,
    /// The split of rows that name none. Without it they are training, or a check if they have no step either.
    pub default_split: Option<Split>,
    /// No restart is to be looked for: the file says itself what was superseded, or its order means nothing.
    pub is_settled: bool,
    /// Nothing gives its rollouts a step.
    pub is_stepless: bool,
    /// It only describes other files, and is no run without them.
    pub is_companion: bool,
    pub hints: Hints,
    /// The index and line of each rollout that had no step.
    pub(super) stepless: Vec<(usize, u64)>,
    /// How many rollouts named no split.
    pub(super) splitless: usize,
    /// Prompts by a hash of their raw JSON, to spare decoding one that was met before.
    pub(super) prompts_by_source: HashMap<u128, u32>,
    /// Its baselines, and the memory that the run's own parts do not count.
    pub(super) also_held: Footprint,
    /// The last step whose reward was logged a second time.
    last_relogged: Option<Step>,
}

/// What a reader passes on to be settled when every file has been seen.
#[derive(Debug, Clone, Default)]
pub struct Hints {
    /// The name of the validation set that the rollouts belong to.
    pub set: Option<String>,
    /// The rollouts have components and no total.
    pub lacks_total: bool,
    /// verl: the rows have a `reward` beside their `score`.
    pub has_validation_fields: bool,
    /// verl: the rollouts are a few of the validation set's.
    pub is_sample: bool,
    /// TRL: a check at the same step writes over this file.
    pub is_overwritable: bool,
    /// Hosted: the eval run that the answers come from, and a hash of each answer's id.
    pub eval_run: Option<String>,
    pub answer_ids: Vec<u64>,
    /// Hosted: the answers are in the portal's shape.
    pub is_export: bool,
    /// Hosted: the file's last page says that there is another.
    pub has_more_pages: bool,
    /// Hosted: the step of each eval run that the file names.
    pub eval_steps: BTreeMap<String, Step>,
}

impl Part {
    pub fn new(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// An empty part for another run in the same file.
    pub(super) fn sibling(&self, label: &str) -> Self {
        let provenance = Provenance { files: Vec::new(), ..self.provenance.clone() };
        let Self { format, family, default_split, is_settled, .. } = *self;
        Self {
            format,
            family,
            default_split,
            is_settled,
            provenance,
            label: Some(label.into()),
            ..Self::new(&self.path)
        }
    }

    pub fn skip(&mut self, line: u64, cause: &str) {
        self.run.notices.skip(&self.path, Some(line), cause);
    }

    pub fn notice(&mut self, line: Option<u64>, message: impl Into<String>) {
        self.run.notices.add(&self.path, line, message);
    }

    /// Records a guess, and returns what stands: the guess or the user's choice.
    pub fn decide(&mut self, guess: Guess, options: &Options) -> Result<String, Fault> {
        let guess = options.settle(guess)?;
        let chosen = guess.chosen.clone();
        self.provenance.guesses.retain(|made| made.key != guess.key);
        self.provenance.guesses.push(guess);
        Ok(chosen)
    }

    pub fn decide_split(&mut self, about: &str, split: Split, reason: &str, options: &Options) -> Result<(), Fault> {
        let chosen =
            self.decide(Guess::new(Subject::Split, about, split.key(), reason, &["train", "eval"]), options)?;
        let split = Split::named(&chosen).unwrap_or(split);
        self.run.rollouts.iter_mut().for_each(|rollout| rollout.split = split);
        Ok(())
    }

    pub fn decide_step(&mut self, guess: Guess, options: &Options) -> Result<Step, Fault> {
        let chosen = self.decide(guess, options)?;
        chosen.parse().map_err(|_| Fault::Choice(format!("the step is set to {chosen:?}; give a whole number")))
    }

    /// Sets the details that `details` has a value for.
    pub fn describe(&mut self, details: &Value) {
        for (key, value) in json::entries(details).filter(|(_, value)| !value.is_null()) {
            self.set_detail(key, value.clone());
        }
    }

    pub fn update_details(&mut self, details: &Value) {
        for (key, value) in json::entries(details) {
            self.set_detail(key, value.clone());
        }
    }

    pub fn set_detail(&mut self, key: &str, value: Value) {
        self.hold(key.len() + json::held_bytes(&value));
        // A loop may send its whole configuration again with every step.
        let freed_bytes = self.run.details.replace(key, value).map_or(0, |old| key.len() + json::held_bytes(&old));
        self.also_held.held_bytes = self.also_held.held_bytes.saturating_sub(freed_bytes);
    }

    /// Checkpoints are put in order when the file ends.
    pub fn add_checkpoint(&mut self, checkpoint: Checkpoint) {
        let extra = checkpoint.extra.iter().map(|(key, value)| 128 + key.len() + json::held_bytes(value));
        self.hold(256 + checkpoint.id.as_ref().map_or(0, String::len) + extra.sum::<usize>());
        self.run.checkpoints.push(checkpoint);
    }

    pub fn add_log(&mut self, entry: LogEntry) {
        let optional = [&entry.time, &entry.traceback, &entry.extra].into_iter().flatten();
        self.hold(256 + optional.chain([&entry.level, &entry.message]).map(String::len).sum::<usize>());
        self.run.logs.push(entry);
    }

    /// Changes a prompt's label or tags, and counts what they grow by.
    pub(super) fn edit_prompt(&mut self, index: u32, edit: impl FnOnce(&mut Prompt)) {
        let prompt = &mut self.run.prompts[index];
        let before_bytes = prompt.described_bytes();
        edit(prompt);
        let grown_bytes = prompt.described_bytes().saturating_sub(before_bytes);
        self.hold(grown_bytes);
    }

    pub(super) fn hold(&mut self, held_bytes: usize) {
        self.also_held.held_bytes = self.also_held.held_bytes.saturating_add(held_bytes);
    }

    pub(super) fn footprint(&self) -> Footprint {
        let Run { rollouts, values, prompts, scalars, .. } = &self.run;
        let held_bytes = values.held_bytes() + prompts.held_bytes() + scalars.held_bytes() + self.logged.held_bytes();
        self.also_held + Footprint { rollouts: rollouts.len(), numbers: values.entry_count(), held_bytes }
    }

    /// Takes a logged value under the trainer's name for it. When a step repeats, the last value counts.
    pub fn log(&mut self, name: &str, step: Step, value: f64) -> Result<(), Limit> {
        let (mode, name) = series::place(name);
        let is_relogged = mode == Split::Train.key()
            && series::is_reward(&name)
            && self.logged.get(&mode, &name, step).is_some_and(|earlier| earlier != value);
        if is_relogged && self.last_relogged.replace(step).is_none_or(|last| step < last) {
            self.run.restarts.push(step);
            self.notice(None, format!("The run fell back to step {step} and redid it. The later attempt counts."));
        } else if !is_relogged && series::is_reward(&name) && self.last_relogged.is_some_and(|last| step > last) {
            self.last_relogged = None;
        }
        self.logged.set(&mode, &name, Point { step, value })
    }

    pub fn holds_nothing(&self) -> bool {
        let run = &self.run;
        run.checkpoints.is_empty()
            && run.logs.is_empty()
            && run.rollouts.is_empty()
            && run.scalars.is_empty()
            && self.logged.is_empty()
            && run.details.0.is_empty()
    }
}
