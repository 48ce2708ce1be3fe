//! Completes a part when its file ends: gives rows the step and split that they lack, and sums the file up.

use std::collections::{BTreeMap, BTreeSet};

use super::part::{Part, StepOrigin};
use super::trainer::FileKind;
use super::{Fault, FileSummary, Guess, Options, Subject, paths, restarts};
use crate::base::figures::counted;
use crate::run::{Scalars, Split, Step};

pub(super) const NO_STEP_OR_SPLIT: &str = "Rows with no step and no split are taken as an evaluation.";

impl Part {
    pub(super) fn close(&mut self, options: &Options) -> Result<(), Fault> {
        let has_steps = self.rows_without_step.len() < self.run.rollouts.len();
        if has_steps {
            self.skip_rows_without_step();
        } else if self.has_rollouts() || self.logs_lack_step {
            self.guess_step(options)?;
        }
        if self.has_rollouts() && self.rows_without_split >= self.run.rollouts.len() {
            self.guess_split(has_steps, options)?;
        }
        if matches!(self.kind(), FileKind::WholeRun | FileKind::Rows) {
            self.label = self.run.details.text("id").or_else(|| self.run.details.text("name"));
        }
        restarts::mark(self);
        self.run.sort_checkpoints();
        // Only reading needs these.
        self.logged.shrink_to_fit();
        self.rows_without_step = Vec::new();
        self.prompts_by_raw_hash = Default::default();
        self.prompt_lookup = Default::default();
        self.meanings = Default::default();
        let summary =
            FileSummary { path: self.path.clone(), format: Some(self.format.into()), outcome: self.outcome() };
        self.provenance.files.push(summary);
        Ok(())
    }

    /// What the file gave, for the import summary.
    fn outcome(&self) -> String {
        let curve_count = |scalars: &Scalars| scalars.modes().map(|mode| scalars.names(mode).count()).sum::<usize>();
        let amounts = [
            (self.run.rollouts.len(), "rollout"),
            (curve_count(&self.logged) + curve_count(&self.run.scalars), "curve"),
            (self.run.checkpoints.len(), "checkpoint"),
            (self.run.logs.len(), "log line"),
        ];
        let given: Vec<String> =
            amounts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
        if given.is_empty() { "The run's details".into() } else { given.join(", ") }
    }

    /// Beside rows that have steps, the place of a row with none is unknown.
    fn skip_rows_without_step(&mut self) {
        let stepless = std::mem::take(&mut self.rows_without_step);
        if stepless.is_empty() {
            return;
        }
        for row in &stepless {
            self.skip(row.line, "this row has no step, while other rows do");
        }
        for launch in &mut self.launches {
            *launch -= stepless.partition_point(|row| row.position < *launch);
        }
        let mut position = 0;
        self.run.rollouts.retain(|_| {
            let has_step = stepless.binary_search_by_key(&position, |row| row.position).is_err();
            position += 1;
            has_step
        });
    }

    /// When no row has a step, they all take the path's, or are one check at step 0.
    fn guess_step(&mut self, options: &Options) -> Result<(), Fault> {
        let in_path = if self.kind() == FileKind::WholeRun { None } else { paths::step_in(&self.path) };
        let reason = match in_path {
            Some(_) => "The file gives no step, so it is taken from the path.",
            None => "The file gives no step, so it is shown at step 0.",
        };
        let guess = Guess::new(Subject::Step, &self.path, &in_path.unwrap_or(0).to_string(), reason, &[]);
        let step = self.decide_step(guess, options)?;
        self.set_step(step);
        let is_chosen_by_user = self.provenance.guesses.last().is_some_and(|guess| guess.is_overridden);
        self.is_stepless = in_path.is_none() && !is_chosen_by_user;
        self.step_origin = if is_chosen_by_user { StepOrigin::User } else { StepOrigin::Guess };
        Ok(())
    }

    fn guess_split(&mut self, has_steps: bool, options: &Options) -> Result<(), Fault> {
        let path = self.path.clone();
        let in_path = match self.kind() {
            // Here the format has a default, which only a file named for validation outweighs.
            FileKind::Rows => paths::split_in(&paths::file_name(&path).replace("test", "")),
            FileKind::Table => paths::split_in(&path),
            _ => return Ok(()),
        };
        let (split, reason) = match in_path {
            _ if self.default_split.is_some() => (Split::Eval, "A grid of questions and steps is taken as validation."),
            Some(split) => (split, "No column gives the split, so it is taken from the path."),
            None if !has_steps => (Split::Eval, NO_STEP_OR_SPLIT),
            None if self.kind() == FileKind::Rows && !options.overrides_any(Subject::Split) => return Ok(()),
            None if self.looks_like_checks() => (Split::Eval, "The same prompts come back every few steps."),
            None => (Split::Train, "Nothing gives the split."),
        };
        self.decide_split(&path, split, reason, options)
    }

    fn looks_like_checks(&self) -> bool {
        let mut ids_by_step: BTreeMap<Step, BTreeSet<&str>> = BTreeMap::new();
        for rollout in &self.run.rollouts {
            ids_by_step.entry(rollout.step).or_default().insert(&self.run.prompt_of(rollout).id);
        }
        let all_ids: BTreeSet<&str> = self.run.prompts.iter().map(|(_, prompt)| prompt.id.as_str()).collect();
        let has_gaps = ids_by_step.keys().zip(ids_by_step.keys().skip(1)).any(|(step, next)| next - step > 1);
        has_gaps && all_ids.len() > 1 && ids_by_step.values().all(|ids| ids.len() == all_ids.len())
    }
}
