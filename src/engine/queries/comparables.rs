//! The runs that the one on screen can be compared with, and the labels by which a link names them.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::run_list::{Labels, main_labels};
use crate::base::figures::counted;
use crate::engine::runs::{KnownRun, Origin, OriginId, RunId, Runs};
use crate::run::Run;

/// How many folders above a file may go into its label.
const MAX_FOLDERS: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparable {
    pub id: RunId,
    pub label: String,
    /// For a run that an index lists, and that is not open yet.
    pub url_to_open: Option<String>,
    /// `None` for a baseline, which comes with the run itself.
    pub origin: Option<OriginId>,
    pub name: String,
    /// Of each kind of fact that could tell it from a namesake. Empty unless it was opened only to compare with.
    facts: Vec<Option<String>>,
}

impl Comparable {
    /// The one that a view names. A label depends on which namesakes are open, and a link may be opened without them.
    pub fn named<'a>(all: &'a [Self], label: &str) -> Option<&'a Self> {
        let Some(first) = all.first().filter(|_| !label.is_empty()) else { return all.first() };
        let opened = || all.iter().filter(|run| !run.facts.is_empty());
        let is_numbered = |number: &str| number.parse::<u32>().is_ok() && opened().count() == 1;
        let could_be_labelled_so = |run: &&Self| match label.strip_prefix(&run.name) {
            Some("") => true,
            Some(rest) => rest.strip_prefix(" (").and_then(|rest| rest.strip_suffix(')')).is_some_and(|fact| {
                run.facts.iter().flatten().any(|own| own == fact) || (run.id == first.id && is_numbered(fact))
            }),
            None => false,
        };
        // A label that lacks a fact was given before the namesakes came.
        let first_opened = || opened().filter(could_be_labelled_so).min_by_key(|run| run.origin);
        all.iter().find(|run| run.label == label).or_else(first_opened)
    }
}

/// The runs opened to compare with, the latest first; then the run's baselines; then the other main runs.
pub(super) fn of(runs: &Runs, shown: RunId, baselines: &[Run]) -> Vec<Comparable> {
    let mut labels = Labels::default();
    let mut main = Vec::new();
    for ((origin, run), labelled) in runs.main_runs().zip(main_labels(runs)).filter(|((_, run), _)| run.id != shown) {
        main.push((origin.compared_order, comparable(origin, run, labels.unique_label(&labelled.label))));
    }
    let baseline = |(position, baseline): (usize, &Run)| Comparable {
        id: shown.of_baseline(position),
        label: labels.unique_label(&baseline.name()),
        url_to_open: None,
        origin: None,
        name: baseline.name(),
        facts: Vec::new(),
    };
    let baselines: Vec<_> = baselines.iter().enumerate().map(baseline).map(|run| (None, run)).collect();

    // In the order opened, so that a number after a name stays with its run.
    let mut opened = Vec::new();
    for origin in runs.origins().iter().filter(|origin| !origin.is_main) {
        for run in &origin.runs {
            let unlabelled = Comparable { facts: facts(origin, run), ..comparable(origin, run, String::new()) };
            opened.push((origin.compared_order, unlabelled));
        }
    }
    let names: Vec<String> = opened.iter().map(|(_, run)| telling_name(run, &opened)).collect();
    for ((_, run), name) in opened.iter_mut().zip(names) {
        run.label = labels.unique_label(&name);
    }

    let mut all = [opened, baselines, main].concat();
    all.sort_by_key(|&(order, _)| Reverse(order));
    all.into_iter().map(|(_, run)| run).collect()
}

fn comparable(origin: &Origin, run: &KnownRun, label: String) -> Comparable {
    let url_to_open = origin.listing.as_ref().filter(|_| !origin.is_loaded()).map(|listing| match &listing.address {
        Ok(address) => address.given.clone(),
        Err(_) => listing.entry.url.clone(),
    });
    Comparable { id: run.id, label, url_to_open, origin: Some(origin.id), name: run.name.clone(), facts: Vec::new() }
}

/// Its name, and the first kind of fact in which all its namesakes differ.
fn telling_name(run: &Comparable, opened: &[(Option<u32>, Comparable)]) -> String {
    let namesakes: Vec<&Comparable> =
        opened.iter().map(|(_, other)| other).filter(|other| other.name == run.name).collect();
    let tells_all_apart = |&kind: &usize| {
        let distinct: HashSet<&String> = namesakes.iter().filter_map(|other| other.facts.get(kind)?.as_ref()).collect();
        namesakes.len() > 1 && distinct.len() == namesakes.len()
    };
    match (0..run.facts.len()).find(tells_all_apart).and_then(|kind| run.facts[kind].as_ref()) {
        Some(fact) => format!("{} ({fact})", run.name),
        None => run.name.clone(),
    }
}

/// Its folders, its file, its model and its size, in the order in which they make a good label.
fn facts(origin: &Origin, known: &KnownRun) -> Vec<Option<String>> {
    let Some(open) = &known.open else { return Vec::new() };
    let run = &*open.run;
    let first_file = open.provenance.files.first().map_or("", |file| &file.path);
    let path = origin.address.as_ref().map_or(first_file, |address| address.display_name());
    let pieces: Vec<&str> = path.split('/').filter(|piece| !piece.is_empty()).collect();
    let (file, folders) = pieces.split_last().unwrap_or((&"", &[]));

    let last_folders = |count: usize| Some(folders[folders.len().checked_sub(count)?..].join("/"));
    let mut facts: Vec<Option<String>> = (1..=MAX_FOLDERS).map(last_folders).collect();
    facts.extend([Some(file.to_string()), run.details.text("model")]);
    // These would change under a live run's label.
    let has_ended = !run.details.is_live();
    facts.push(run.last_step().filter(|_| has_ended).map(|step| format!("to step {step}")));
    facts.push(has_ended.then(|| counted(run.rollouts.len(), "rollout")));
    facts
}
