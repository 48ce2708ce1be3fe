//! Weights & Biases: a run's local folder, and the CSV download of a chart.

mod axes;
mod chart;
mod records;
mod run_file;

use std::collections::BTreeSet;

use crate::import::formats::{Evidence, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink};
use crate::import::part::Part;
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{OpenError, names, paths};

const RUN_FILE: &str = "W&B run file";

pub const TRAINER: Trainer = Trainer {
    name: "W&B",
    formats: &[
        Format::new(RUN_FILE, run_file::detect).on(Evidence::Signature),
        Format::new("W&B summary", detect_summary).on(Evidence::Signature),
        Format::new("W&B chart CSV", chart::detect),
    ],
    joining: JoinRules {
        names_files_itself: true,
        is_restarted_log: |part| part.format == RUN_FILE,
        pass_over: Some(pass_over_copies),
        after_merging: Some(run_file::note_missing_tables),
        ..JoinRules::CURVES
    },
    ..Trainer::DEFAULT
};

fn counts_steps(axis: &str) -> bool {
    names::words(axis).last().is_some_and(|word| ["step", "steps", "iteration", "batch"].contains(&word.as_str()))
}

fn detect_summary(head: &Head) -> Option<Opened> {
    let is_summary = paths::file_name(head.path).starts_with("wandb-summary") || head.has_key("_wandb");
    (is_summary && head.is_one_json_value()).then(|| Opened::new(Framer::Whole, Summary))
}

/// It holds each key's last value, and its `_step` dates none of them.
#[derive(Clone)]
struct Summary;

impl Reader for Summary {
    fn record(&mut self, _record: &Record, _sink: &mut Sink) -> Result<(), Reject> {
        Err(Fault::Unrelated("W&B's summary, whose values have no steps; the history is in run-ID.wandb").into())
    }
}

/// `latest-run` is a link to one of the folders beside it. And the run file has all that `output.log` has.
fn pass_over_copies(parts: &mut Vec<Part>) -> Vec<OpenError> {
    let with_history = parts.iter().filter(|part| part.format == RUN_FILE && !part.logged.is_empty());
    let folders: BTreeSet<String> = with_history.map(|part| paths::folder(&part.path).into()).collect();
    let parents: BTreeSet<&str> =
        folders.iter().filter(|folder| !folder.ends_with("latest-run")).map(|folder| paths::folder(folder)).collect();
    let mut passed_over = Vec::new();
    parts.retain(|part| {
        let link_parent = paths::above(&part.path, &["latest-run"]).map(|parent| parent.trim_end_matches('/'));
        let what = if link_parent.is_some_and(|parent| parents.contains(parent)) {
            "a link to a folder that is read"
        } else if part.path.ends_with("files/output.log") && folders.contains(paths::folder(paths::folder(&part.path)))
        {
            "terminal output that W&B's run file has too"
        } else {
            return true;
        };
        passed_over.push(OpenError { file: part.path.clone(), fault: Fault::Unrelated(what) });
        false
    });
    passed_over
}
