//! A run in memory: numbers, interned prompts, and references to text that stays outside.

pub mod advantage;
mod details;
pub mod episode;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod file;
mod flattened;
pub mod marks;
mod messages;
mod notices;
mod order;
mod prompts;
mod rollout;
mod scalars;
mod signal;
pub mod sources;
mod steps;
pub mod transcript;
mod values;

pub use details::{Checkpoint, Details, LogEntry};
pub use notices::{Notice, Notices};
pub use order::{Batch, Order};
pub use prompts::{Prompt, PromptText, Prompts, collapse_space, excerpt, is_control_code};
pub use rollout::{Length, Rollout, RolloutKey, Split, Step, TextRef, step_from};
pub use scalars::{Point, Scalars, logged};
pub use signal::Signal;
pub use values::{NameId, ValueKind, Values};

use crate::base::limits::{Limit, MAX_ROLLOUTS};

#[derive(Debug, Clone, Default)]
pub struct Run {
    pub details: Details,
    pub prompts: Prompts,
    /// In the order read, superseded ones included.
    pub rollouts: Vec<Rollout>,
    /// The components and metrics of the rollouts.
    pub values: Values,
    pub scalars: Scalars,
    /// In step order.
    pub checkpoints: Vec<Checkpoint>,
    /// External models' evaluations, each a run of its own.
    pub baselines: Vec<Run>,
    pub logs: Vec<LogEntry>,
    /// Top-level fields of a run document that Rollscope does not know.
    pub extra: serde_json::Map<String, serde_json::Value>,
    /// The first redone step of each restart.
    pub restarts: Vec<Step>,
    pub notices: Notices,
}

impl Run {
    pub fn name(&self) -> String {
        self.details.text("name").or_else(|| self.details.text("id")).unwrap_or_else(|| "Untitled run".into())
    }

    pub fn push(&mut self, rollout: Rollout) -> Result<(), Limit> {
        if self.rollouts.len() >= MAX_ROLLOUTS {
            return Err(Limit::Rollouts);
        }
        self.rollouts.push(rollout);
        Ok(())
    }

    /// The rollouts that count: all but those that a restart redid.
    pub fn counted(&self) -> impl Iterator<Item = &Rollout> {
        self.rollouts.iter().filter(|rollout| !rollout.superseded)
    }

    /// Of its rollouts and its logged curves.
    pub fn last_step(&self) -> Option<Step> {
        self.counted().map(|rollout| rollout.step).max().max(self.scalars.last_step())
    }

    /// Makes [`Prompts::find_in`] true of the rollouts. Call it once they all have their splits and prompts.
    pub fn index_shared_ids(&mut self) {
        self.prompts.index_shared_ids(&self.rollouts);
    }

    pub fn prompt_of(&self, rollout: &Rollout) -> &Prompt {
        &self.prompts[rollout.prompt]
    }

    /// A rollout's total reward, or one of its components or metrics.
    pub fn score(&self, rollout: &Rollout, name: Option<NameId>) -> Option<f64> {
        name.map_or(rollout.reward, |name| self.values.get(rollout, name))
    }

    /// The last error that was logged, or else the one in the run's details.
    pub fn last_error(&self) -> Option<LogEntry> {
        let logged = self.logs.iter().rfind(|entry| entry.is_error());
        let traced = || self.logs.iter().rfind(|entry| entry.traceback.is_some());
        logged.cloned().or_else(|| self.details.error()).or_else(|| traced().cloned())
    }

    /// Adds a checkpoint, in place of any other at its step.
    pub fn add_checkpoint(&mut self, checkpoint: Checkpoint) {
        match self.checkpoints.binary_search_by_key(&checkpoint.step, |saved| saved.step) {
            Ok(index) => self.checkpoints[index] = checkpoint,
            Err(index) => self.checkpoints.insert(index, checkpoint),
        }
    }

    /// Puts checkpoints that were pushed in any order into step order. Of those at one step, the last stays.
    pub fn sort_checkpoints(&mut self) {
        self.checkpoints.reverse();
        self.checkpoints.sort_by_key(|checkpoint| checkpoint.step);
        self.checkpoints.dedup_by_key(|checkpoint| checkpoint.step);
    }
}
