//! The runs that the page offers to show, and the labels by which a link names them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::analysis::sweep::names::{common_start, shortened};
use crate::engine::runs::{Origin, RunId, Runs};
use crate::import::index::Entry;
use crate::run::{Run, Split, Step};

/// An id holds only within one page, so a link names a run by its label: its name, with a number after it where
/// that is taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunLabel {
    pub id: RunId,
    pub label: String,
}

/// The runs that were opened together, or that an index lists.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunList {
    pub labels: Vec<RunLabel>,
    /// The words that all the labels begin with.
    pub shared_name: String,
    /// The part of the shown run's label that tells it from the others. `None` when it is alone.
    pub short_name: Option<String>,
    /// They are from an index, which may come to list more.
    pub is_listed: bool,
    /// The listed runs that the sweep has yet to fetch.
    pub unfetched: Vec<Unfetched>,
    /// The size of the training rollouts' records, in the runs that have been fetched.
    pub training_text_bytes: u64,
}

/// What an index says of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unfetched {
    pub name: String,
    pub status: Option<String>,
    pub last_step: Option<Step>,
    pub latest_reward: Option<(Split, f64)>,
}

impl RunList {
    pub fn label_of(&self, id: RunId) -> Option<String> {
        self.labels.iter().find(|run| run.id == id).map(|run| run.label.clone())
    }

    pub(super) fn of(runs: &Runs, shown: RunId) -> Self {
        let labels = main_labels(runs);
        let names: Vec<&str> = labels.iter().map(|run| run.label.as_str()).collect();
        let position = labels.iter().position(|run| run.id == shown).filter(|_| labels.len() > 1);
        let unfetched = |origin: &Origin| {
            let Entry { name, status, last_step, latest_reward, .. } = origin.listing.as_ref()?.entry.clone();
            Some(Unfetched { name, status, last_step, latest_reward })
        };
        let fetched =
            runs.main_runs().filter_map(|(origin, run)| run.open.as_ref().or(origin.followed.outline.as_ref()));
        Self {
            shared_name: common_start(&names).trim_end_matches(['_', '-', '/', ' ', ',']).into(),
            short_name: position.map(|position| shortened(&names).swap_remove(position)),
            is_listed: runs.index.is_some(),
            unfetched: runs.origins().iter().filter(|origin| origin.is_unfetched()).filter_map(unfetched).collect(),
            training_text_bytes: fetched.map(|open| open.training_text_bytes()).sum(),
            labels,
        }
    }
}

/// A run in a few facts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunLine {
    pub id: RunId,
    pub name: String,
    pub status: Option<String>,
    pub last_step: Option<Step>,
    pub rollouts: usize,
}

#[derive(Default)]
pub(super) struct Labels {
    taken: HashSet<String>,
}

impl Labels {
    pub fn unique_label(&mut self, name: &str) -> String {
        let mut label = name.to_string();
        let mut number = 1;
        while !self.taken.insert(label.clone()) {
            number += 1;
            label = format!("{name} ({number})");
        }
        label
    }
}

pub(super) fn main_labels(runs: &Runs) -> Vec<RunLabel> {
    let mut labels = Labels::default();
    runs.main_runs().map(|(_, run)| RunLabel { id: run.id, label: labels.unique_label(&run.name) }).collect()
}

pub(super) fn line_of(id: RunId, run: &Run) -> RunLine {
    let last_step = run.last_step();
    RunLine { id, name: run.name(), status: run.details.text("status"), last_step, rollouts: run.counted().count() }
}
