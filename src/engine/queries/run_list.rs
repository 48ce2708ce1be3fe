//! The runs that the page offers to show or to compare with, and the labels by which a link names them.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::base::numbers::mean;
use crate::engine::runs::{KnownRun, Origin, RunId, Runs};
use crate::run::{Run, Split, Step, logged};

/// An id holds only within one page, so a link names a run by its label: its name, with a number after it where
/// that is taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunLabel {
    pub id: RunId,
    pub label: String,
}

/// A run in a list of runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunLine {
    pub id: RunId,
    pub name: String,
    pub status: Option<String>,
    pub last_step: Option<Step>,
    /// `None` for a run that has not been fetched.
    pub rollouts: Option<usize>,
    /// The latest mean, and whose it is: validation's, where there is one.
    pub latest_reward: Option<(Split, f64)>,
}

/// A run that the one on screen can be compared with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparable {
    pub id: RunId,
    pub label: String,
    /// For a run that an index lists, and that is not open yet.
    pub url_to_open: Option<String>,
}

#[derive(Default)]
struct Labels {
    taken: HashSet<String>,
}

impl Labels {
    fn unique_label(&mut self, name: &str) -> String {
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

/// The runs that were opened together or that an index lists, each under its label; none when there is only one.
pub(super) fn main_lines(runs: &Runs) -> Vec<RunLine> {
    let labels = main_labels(runs);
    if labels.len() < 2 {
        return Vec::new();
    }
    let lines = runs.main_runs().zip(labels);
    lines.map(|((origin, run), label)| RunLine { name: label.label, ..known_line(origin, run) }).collect()
}

/// What a run says of itself outranks what an index says of it.
fn known_line(origin: &Origin, run: &KnownRun) -> RunLine {
    let is_listed = origin.runs[0].id == run.id;
    let entry = origin.listing.as_ref().filter(|_| is_listed).map(|listing| &listing.entry);
    let listed_status = entry.and_then(|entry| entry.status.clone());
    match &run.open {
        Some(open) => {
            let line = line_of(run.id, &open.run);
            RunLine { status: line.status.or(listed_status), ..line }
        }
        None => RunLine {
            id: run.id,
            name: run.name.clone(),
            status: listed_status,
            last_step: entry.and_then(|entry| entry.last_step),
            rollouts: None,
            latest_reward: entry.and_then(|entry| entry.latest_reward),
        },
    }
}

pub(super) fn line_of(id: RunId, run: &Run) -> RunLine {
    let mut last_step = run.counted().map(|rollout| rollout.step).max();
    for mode in run.scalars.modes() {
        for name in run.scalars.names(mode) {
            last_step = last_step.max(run.scalars.series(mode, name).next_back().map(|point| point.step));
        }
    }
    let latest = |split| Some((split, latest_mean_reward(run, split)?));
    RunLine {
        id,
        name: run.name(),
        status: run.details.text("status"),
        last_step,
        rollouts: Some(run.counted().count()),
        latest_reward: latest(Split::Eval).or_else(|| latest(Split::Train)),
    }
}

/// Without the run's analysis, which a long list of runs could not afford. A logged mean outranks the rollouts'.
fn latest_mean_reward(run: &Run, split: Split) -> Option<f64> {
    let scored = || run.counted().filter(move |rollout| rollout.split == split && rollout.reward.is_some());
    let last_scored_step = scored().map(|rollout| rollout.step).max();
    match run.scalars.series(split.key(), logged::MEAN_REWARD).next_back() {
        Some(point) if Some(point.step) >= last_scored_step => Some(point.value),
        _ => {
            mean(scored().filter(|rollout| Some(rollout.step) == last_scored_step).filter_map(|rollout| rollout.reward))
        }
    }
}

/// The runs opened to compare with, the latest first; then the run's baselines; then the other main runs.
pub(super) fn comparables(runs: &Runs, shown: RunId, baselines: &[Run]) -> Vec<Comparable> {
    let mut labels = Labels::default();
    let of_origin = |origin: &Origin, labels: &mut Labels| -> Vec<Comparable> {
        let url = origin.listing.as_ref().filter(|_| !origin.is_loaded()).map(|listing| match &listing.address {
            Ok(address) => address.given.clone(),
            Err(_) => listing.entry.url.clone(),
        });
        let others = origin.runs.iter().filter(|run| run.id != shown);
        others
            .map(|run| Comparable { id: run.id, label: labels.unique_label(&run.name), url_to_open: url.clone() })
            .collect()
    };

    // Labelled in the order opened, so that a namesake leaves the label of an earlier run alone.
    let mut compared = Vec::new();
    for origin in runs.origins() {
        if let Some(order) = origin.compared_order {
            compared.push((order, of_origin(origin, &mut labels)));
        }
    }
    compared.sort_by_key(|&(order, _)| Reverse(order));
    let mut all: Vec<Comparable> = compared.into_iter().flat_map(|(_, runs)| runs).collect();

    for (position, baseline) in baselines.iter().enumerate() {
        all.push(Comparable {
            id: shown.of_baseline(position),
            label: labels.unique_label(&baseline.name()),
            url_to_open: None,
        });
    }
    for origin in runs.origins().iter().filter(|origin| origin.compared_order.is_none()) {
        all.extend(of_origin(origin, &mut labels));
    }
    all
}
