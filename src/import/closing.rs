//! What is settled when a file ends: the steps and splits that its rows did not give.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::part::{Family, Part};
use super::{Fault, Options, paths, restarts};
use crate::base::figures::counted;
use crate::import::{FileSummary, Guess, Subject};
use crate::run::{Split, Step};

impl Part {
    pub(super) fn close(&mut self, options: &Options) -> Result<(), Fault> {
        let has_steps = self.stepless.len() < self.run.rollouts.len();
        self.settle_stepless(options)?;
        if !self.run.rollouts.is_empty() && self.splitless >= self.run.rollouts.len() {
            self.settle_split(has_steps, options)?;
        }
        if matches!(self.family, Family::Document | Family::Rows) {
            self.label = self.run.details.text("id").or_else(|| self.run.details.text("name"));
        }
        restarts::mark(self);
        self.run.sort_checkpoints();
        self.prompts_by_source = HashMap::new();
        let curves: usize = [&self.logged, &self.run.scalars]
            .iter()
            .flat_map(|scalars| scalars.modes().map(|mode| scalars.names(mode).count()))
            .sum();
        let amounts = [
            (self.run.rollouts.len(), "rollout"),
            (curves, "curve"),
            (self.run.checkpoints.len(), "checkpoint"),
            (self.run.logs.len(), "log line"),
        ];
        let amounts: Vec<String> = amounts.iter().filter(|(n, _)| *n > 0).map(|&(n, noun)| counted(n, noun)).collect();
        let outcome = if amounts.is_empty() { "The run's details".into() } else { amounts.join(", ") };
        self.provenance.files.push(FileSummary { path: self.path.clone(), format: Some(self.format.into()), outcome });
        Ok(())
    }

    /// Rows with no step take the path's, or are one check at step 0. Beside rows that have steps, their
    /// place is unknown.
    fn settle_stepless(&mut self, options: &Options) -> Result<(), Fault> {
        let stepless = std::mem::take(&mut self.stepless);
        if stepless.len() < self.run.rollouts.len() {
            for &(_, line) in &stepless {
                self.skip(line, "this row has no step, while other rows do");
            }
            let mut indices = 0..;
            let is_stepless = |index| stepless.binary_search_by_key(&index, |&(index, _)| index).is_ok();
            self.run.rollouts.retain(|_| !indices.next().is_some_and(is_stepless));
        } else if !stepless.is_empty() {
            let in_path = paths::step_in(&self.path).filter(|_| self.family != Family::Document);
            let reason = match in_path {
                Some(_) => "The rows have no step, so it is taken from the path.",
                None => "The rows have no step, so they are shown at step 0.",
            };
            let guess = Guess::new(Subject::Step, &self.path, &in_path.unwrap_or(0).to_string(), reason, &[]);
            let step = self.decide_step(guess, options)?;
            self.run.rollouts.iter_mut().for_each(|rollout| rollout.step = step);
            self.is_stepless =
                in_path.is_none() && !self.provenance.guesses.last().is_some_and(|guess| guess.is_overridden);
        }
        Ok(())
    }

    fn settle_split(&mut self, has_steps: bool, options: &Options) -> Result<(), Fault> {
        let path = self.path.clone();
        let named = match self.family {
            // Here the format has a default, which only a file named for validation outweighs.
            Family::Rows => paths::split_in(paths::file_name(&path).replace("test", "").as_str()),
            Family::Table => paths::split_in(&path),
            _ => return Ok(()),
        };
        let (split, reason) = match named {
            _ if self.default_split.is_some() => (Split::Eval, "A grid of questions and steps is taken as validation."),
            Some(split) => (split, "No column gives the split, so it is taken from the path."),
            None if !has_steps => (Split::Eval, "Rows with no step and no split are taken as an evaluation."),
            None if self.family == Family::Rows && !options.overrides_any(Subject::Split) => return Ok(()),
            None if self.looks_like_checks() => (Split::Eval, "The same prompts come back every few steps."),
            None => (Split::Train, "Nothing gives the split."),
        };
        self.decide_split(&path, split, reason, options)
    }

    fn looks_like_checks(&self) -> bool {
        let mut prompts: BTreeMap<Step, BTreeSet<u32>> = BTreeMap::new();
        for rollout in &self.run.rollouts {
            prompts.entry(rollout.step).or_default().insert(rollout.prompt);
        }
        let has_gaps = prompts.keys().zip(prompts.keys().skip(1)).any(|(step, next)| next - step > 1);
        has_gaps
            && self.run.prompts.len() > 1
            && prompts.values().all(|at_step| at_step.len() == self.run.prompts.len())
    }
}
