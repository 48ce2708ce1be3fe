//! What one file gives to one run, and what is known about where it belongs.

use std::any::Any;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::footprint::Footprint;
use super::paths::{self, WandbFolder};
use super::row_prompts::PromptLookup;
use super::series::{self, Meaning, Metric};
use super::trainer::{FileKind, Trainer};
use super::{Fault, Guess, Options, Provenance, Subject, restarts};
use crate::base::json;
use crate::base::limits::{Limit, MAX_NAMES};
use crate::run::{Checkpoint, Details, LogEntry, Point, Run, Scalars, Split, Step, logged};

const MAX_REMEMBERED_NAME_BYTES: usize = 256;

#[derive(Clone)]
pub struct Part {
    pub path: String,
    pub format: &'static str,
    pub trainer: &'static Trainer,
    pub run: Run,
    pub provenance: Provenance,
    /// The run that the file says it belongs to.
    pub label: Option<String>,
    /// The path that it is grouped by, where the trainer's layout puts one run's files into many folders.
    pub layout_path: Option<String>,
    /// The layout shows that it is of one run with the others there, though they have the same steps.
    pub is_piece: bool,
    /// What speaks for joining it with others, where neither their place nor their numbers show it.
    pub join_reason: Option<&'static str>,
    /// Curves under the trainer's own names. They get their meaning once the run's files are joined.
    pub logged: Scalars,
    /// The split of rows that name none. Without it they are training, or a check if they have no step either.
    pub default_split: Option<Split>,
    /// The name of the validation set that the rollouts belong to.
    pub validation_set: Option<String>,
    /// The order of the rows means nothing, so steps that fall back are no restart.
    pub is_unordered: bool,
    /// Rollscope wrote the file, and it says itself what was superseded and which prompts are the same.
    pub is_export: bool,
    /// Nothing gives its rollouts a step.
    pub is_stepless: bool,
    pub step_origin: StepOrigin,
    /// Its curves are the scores of one evaluation, logged at step 0 for want of a step.
    pub logs_lack_step: bool,
    /// Its numbers were printed with few digits.
    pub is_rounded: bool,
    /// Why it is refused unless it is given a step or, having no curves or rollouts, joined to another file.
    pub fault_if_alone: Option<Fault>,
    /// The step from which it says that earlier logs of its run no longer hold.
    pub purge_step: Option<Step>,
    /// It only describes other files, and is no run without them.
    pub is_companion: bool,
    /// The rollouts have components and no total.
    pub lacks_total: bool,
    /// How many rollouts named no split.
    pub rows_without_split: usize,
    pub notes: Notes,
    /// How many rollouts there were at each line that says that the writers started afresh.
    pub(super) launches: Vec<usize>,
    pub(super) rows_without_step: Vec<SteplessRow>,
    /// Entries of `run.prompts` by a hash of their raw JSON.
    pub(super) prompts_by_raw_hash: HashMap<u128, u32>,
    pub(super) prompt_lookup: PromptLookup,
    /// By logged name. A log repeats its names at every step, and every trainer has rules to try on each.
    pub(super) meanings: HashMap<String, Rc<Meaning>>,
    /// The split that a declared prompt names, by its entry in `run.prompts`.
    pub(super) declared_splits: HashMap<u32, Split>,
    /// Its baselines, and the memory that the run's own fields do not count.
    pub(super) also_held: Footprint,
    /// The last step whose reward was logged a second time.
    pub(super) last_relogged_step: Option<Step>,
}

/// What gave a part its steps.
#[derive(Clone, Copy, PartialEq)]
pub enum StepOrigin {
    File,
    /// Its own path, or nothing. The paths of its neighbours may say more.
    Guess,
    User,
}

#[derive(Clone, Copy)]
pub(super) struct SteplessRow {
    /// In `run.rollouts`.
    pub position: usize,
    pub line: u64,
}

/// What a trainer's reader leaves for that trainer's join rules: one value, of a type that only they know.
#[derive(Default)]
pub struct Notes(Option<Box<dyn Note>>);

trait Note: Any {
    fn clone_note(&self) -> Box<dyn Note>;
}

impl<T: Any + Clone> Note for T {
    fn clone_note(&self) -> Box<dyn Note> {
        Box::new(self.clone())
    }
}

impl Clone for Notes {
    fn clone(&self) -> Self {
        Self(self.0.as_deref().map(Note::clone_note))
    }
}

impl Notes {
    pub fn set<T: Any + Clone>(&mut self, note: T) {
        self.0 = Some(Box::new(note));
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        let note: &dyn Any = self.0.as_deref()?;
        note.downcast_ref()
    }

    /// Changes the note, which begins as its type's default.
    pub fn edit<T: Any + Clone + Default>(&mut self, change: impl FnOnce(&mut T)) {
        let earlier = self.0.take().and_then(|note| (note as Box<dyn Any>).downcast::<T>().ok());
        let mut note = earlier.unwrap_or_default();
        change(&mut note);
        self.0 = Some(note);
    }
}

impl Part {
    /// A part of a file whose format is not known yet.
    pub fn new(path: &str) -> Self {
        let wandb = paths::wandb_folder(path);
        let layout_path = |folder: &WandbFolder| format!("{}{}/{}", folder.parent, folder.id, paths::file_name(path));
        Self {
            path: path.into(),
            format: "",
            trainer: &Trainer::DEFAULT,
            run: Run::default(),
            provenance: Provenance::default(),
            label: None,
            // Each launch of a W&B run has a folder of its own.
            layout_path: wandb.as_ref().map(layout_path),
            is_piece: false,
            join_reason: None,
            logged: Scalars::default(),
            default_split: None,
            validation_set: None,
            is_unordered: false,
            is_export: false,
            is_stepless: false,
            step_origin: StepOrigin::File,
            logs_lack_step: false,
            is_rounded: false,
            fault_if_alone: None,
            purge_step: None,
            is_companion: false,
            lacks_total: false,
            rows_without_split: 0,
            notes: Notes::default(),
            launches: Vec::new(),
            rows_without_step: Vec::new(),
            prompts_by_raw_hash: HashMap::new(),
            prompt_lookup: PromptLookup::default(),
            meanings: HashMap::new(),
            declared_splits: HashMap::new(),
            also_held: Footprint::default(),
            last_relogged_step: None,
        }
    }

    /// An empty part for another run in the same file.
    pub(super) fn sibling(&self, label: &str) -> Self {
        Self {
            format: self.format,
            trainer: self.trainer,
            default_split: self.default_split,
            is_unordered: self.is_unordered,
            provenance: Provenance { files: Vec::new(), ..self.provenance.clone() },
            label: Some(label.into()),
            ..Self::new(&self.path)
        }
    }

    pub fn kind(&self) -> FileKind {
        self.trainer.joining.kind
    }

    /// The path that it is grouped by.
    pub fn place(&self) -> &str {
        self.layout_path.as_deref().unwrap_or(&self.path)
    }

    /// Makes it one of the pieces of the run whose files lie in `folder`, which is empty or ends with a slash.
    pub fn place_in(&mut self, folder: &str) {
        self.layout_path = Some(format!("{folder}files"));
        self.is_piece = true;
    }

    pub fn has_rollouts(&self) -> bool {
        !self.run.rollouts.is_empty()
    }

    pub fn holds_only_checks(&self) -> bool {
        self.has_rollouts() && self.run.rollouts.iter().all(|rollout| rollout.split == Split::Eval)
    }

    /// It is no run without other files.
    pub fn only_describes(&self) -> bool {
        self.is_companion || (self.fault_if_alone.is_some() && !self.has_rollouts() && self.logged.is_empty())
    }

    /// The step of all its rollouts and curves, if they have the same.
    pub fn only_step(&self) -> Option<Step> {
        let logged = self.logged.points().map(|(.., point)| point.step);
        let mut steps = self.run.rollouts.iter().map(|rollout| rollout.step).chain(logged);
        let first = steps.next()?;
        steps.all(|step| step == first).then_some(first)
    }

    pub fn set_split(&mut self, split: Split) {
        for rollout in &mut self.run.rollouts {
            rollout.split = split;
        }
    }

    pub fn set_step(&mut self, step: Step) {
        for rollout in &mut self.run.rollouts {
            rollout.step = step;
        }
        if self.logs_lack_step {
            self.logged.move_to_step(step);
        }
    }

    pub fn skip(&mut self, line: u64, cause: &str) {
        self.run.notices.skip(&self.path, Some(line), cause);
    }

    pub fn notice(&mut self, line: Option<u64>, message: impl Into<String>) {
        self.run.notices.add(&self.path, line, message);
    }

    /// Says where the file is cut off, and counts it as damaged.
    pub fn note_cut(&mut self, line: u64, message: impl Into<String>) {
        self.run.notices.damaged_files = 1;
        self.notice(Some(line), message);
    }

    /// Records a guess, and returns what stands: the guess or the user's choice.
    pub fn decide(&mut self, guess: Guess, options: &Options) -> Result<String, Fault> {
        let guess = options.apply_override(guess)?;
        let chosen = guess.chosen.clone();
        self.provenance.guesses.retain(|made| made.key != guess.key);
        self.provenance.guesses.push(guess);
        Ok(chosen)
    }

    pub fn decide_split(&mut self, about: &str, split: Split, reason: &str, options: &Options) -> Result<(), Fault> {
        let chosen =
            self.decide(Guess::new(Subject::Split, about, split.key(), reason, &["train", "eval"]), options)?;
        self.set_split(Split::named(&chosen).unwrap_or(split));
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

    /// Counts memory towards the limit on it.
    pub fn hold(&mut self, held_bytes: usize) {
        self.also_held.held_bytes = self.also_held.held_bytes.saturating_add(held_bytes);
    }

    pub(super) fn footprint(&self) -> Footprint {
        let Run { rollouts, values, prompts, scalars, .. } = &self.run;
        let held_bytes = values.held_bytes() + prompts.held_bytes() + scalars.held_bytes() + self.logged.held_bytes();
        self.also_held + Footprint { rollouts: rollouts.len(), numbers: values.entry_count(), held_bytes }
    }

    /// Takes a logged value under the trainer's name for it. When a step repeats, the last value counts.
    pub fn log(&mut self, name: &str, step: Step, value: f64) -> Result<(), Limit> {
        let meaning = match self.meanings.get(name) {
            Some(meaning) => meaning.clone(),
            None => {
                let meaning = Rc::new(Meaning::of(name));
                if self.meanings.len() < MAX_NAMES && name.len() <= MAX_REMEMBERED_NAME_BYTES {
                    self.meanings.insert(name.into(), meaning.clone());
                }
                meaning
            }
        };
        if let Some(metric) = &meaning.declared_metric {
            self.run.details.set(Details::VALIDATION_METRIC, metric.as_str());
        }
        self.log_placed(&meaning.metric, meaning.is_reward, Point { step, value })
    }

    pub(super) fn log_placed(
        &mut self,
        Metric { mode, name }: &Metric,
        is_reward: bool,
        point: Point,
    ) -> Result<(), Limit> {
        let Point { step, value } = point;
        if !value.is_finite() {
            if mode != Split::Train.key() || !series::is_signal(name) {
                return Ok(());
            }
            let marks = format!("{}{name}", logged::NOT_FINITE_PREFIX);
            return self.logged.set(mode, &marks, Point { step, value: 1.0 });
        }
        if is_reward {
            let is_relogged =
                mode == Split::Train.key() && self.logged.get(mode, name, step).is_some_and(|earlier| earlier != value);
            self.note_reward_step(step, is_relogged);
        }
        self.logged.set(mode, name, point)
    }

    /// Takes the values of one logging call. Together they may show what none of their names does.
    pub fn log_all(&mut self, step: Step, values: &[(String, f64)]) -> Result<(), Limit> {
        let set = series::set_of_entry(values);
        for (name, value) in values {
            match set.and_then(|set| series::name_in_set(name, set)) {
                Some(metric) => {
                    self.log_placed(&metric, series::is_reward(&metric.name), Point { step, value: *value })?
                }
                None => self.log(name, step, *value)?,
            }
        }
        Ok(())
    }

    /// A stretch of steps whose training reward is logged again, with other values, is one restart.
    fn note_reward_step(&mut self, step: Step, is_relogged: bool) {
        if is_relogged {
            if self.last_relogged_step.is_none_or(|last| step < last) {
                self.run.restarts.push(step);
                self.notice(None, restarts::message(step));
            }
            self.last_relogged_step = Some(step);
        } else if self.last_relogged_step.is_some_and(|last| step > last) {
            self.last_relogged_step = None;
        }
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
