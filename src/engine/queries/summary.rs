//! What the header and the tabs need to know of a run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::comparables::{self, Comparable};
use super::feeds::{self, Feed};
use super::run_list::{self, RunLine, RunList};
use crate::analysis::curves::{self, Scale};
use crate::analysis::signals::SignalCurve;
use crate::base::json;
use crate::engine::context::{Context, Query};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::runs::RunId;
use crate::export::LEFT_OUT_KEY;
use crate::import::{FileSummary, Guess, Table};
use crate::report;
use crate::run::marks::{self, Mark};
use crate::run::{Details, LogEntry, Notice, Run, Signal, Split, Step, ValueKind, excerpt, logged};

const MAX_PROPERTIES: usize = 2000;
const MAX_PROPERTY_CHARS: usize = 4000;
/// The scalars of a split that the Training tab has a chart for.
const CHARTED_SCALARS: [&str; 7] = [
    logged::MEAN_REWARD,
    logged::MAX_REWARD,
    logged::SOLVE_RATE,
    logged::RESPONSE_LENGTH,
    logged::UNIFORM_GROUPS,
    logged::TRUNCATION_RATE,
    logged::ERROR_RATE,
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summarise(pub RunId);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub line: RunLine,
    pub model: Option<String>,
    pub is_live: bool,
    pub is_stalled: bool,
    pub has_failed: bool,
    /// The run is still being read.
    pub is_partial: bool,
    /// Set when rollouts come on demand: a sentence that says what is known without them.
    pub on_demand: Option<String>,
    /// Reading transcripts may mean downloading them.
    pub is_text_remote: bool,
    /// Training prompts whose rollouts count for no figure until a [`super::refresh::FetchTraining`].
    pub unfetched_prompts: usize,
    /// The id that its trainer or service gave it.
    pub id: Option<String>,
    pub total_steps: Option<Step>,
    pub train: SplitSummary,
    pub eval: SplitSummary,
    /// Rollouts or logged curves tell how many groups score alike, or how many answers are cut off or fail.
    pub has_diagnostics: bool,
    pub scale: Scale,
    pub components: Vec<String>,
    pub metrics: Vec<String>,
    /// Each mode with the scalars that have no chart of their own.
    pub other_scalars: Vec<(String, Vec<String>)>,
    /// Each signal that was logged, with its name among the training scalars.
    pub signals: Vec<(Signal, String)>,
    pub checkpoints: Vec<Step>,
    pub restarts: Vec<Step>,
    pub log_count: usize,
    pub last_error: Option<LogEntry>,
    /// Every detail, setting and unknown field, by dotted name.
    pub details: Vec<(String, String)>,
    pub notices: Vec<Notice>,
    pub skipped: usize,
    pub files: Vec<FileSummary>,
    pub guesses: Vec<Guess>,
    pub tables: Vec<Table>,
    pub why_no_training_rollouts: Option<String>,
    pub lacks_training_text: bool,
    /// The runs that were opened together or that an index lists, this one included.
    pub runs: RunList,
    pub comparables: Vec<Comparable>,
    pub feeds: Vec<Feed>,
    /// The size of the training rollouts' records.
    pub training_text_bytes: u64,
    /// What its marks are stored under, and the marks that came with its file.
    pub storage_name: String,
    pub marks: Vec<Mark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SplitSummary {
    pub rollouts: usize,
    /// Whether there is anything to chart, logged or from rollouts.
    pub has_curve: bool,
}

impl Query for Summarise {
    type Answer = Summary;

    async fn answer(self, context: &Context) -> Result<Summary, Failure> {
        let Self(id) = self;
        let runs = context.engine.runs.borrow();
        let open = runs.get(id)?;
        let run = &*open.run;
        let details = &run.details;
        let is_partial = runs.is_preview(id);
        let unfetched_prompts = open.unfetched_prompts().len();
        Ok(Summary {
            line: run_list::line_of(id, run),
            model: details.text("model"),
            is_live: details.is_live(),
            is_stalled: details.status_is("stalled"),
            has_failed: details.has_failed(),
            is_partial,
            on_demand: open.fetches_transcripts().then(|| report::scope::on_demand(unfetched_prompts)),
            is_text_remote: open.is_text_remote(),
            unfetched_prompts,
            id: details.text("id"),
            total_steps: details.total_steps(),
            train: split_summary(&open, Split::Train),
            eval: split_summary(&open, Split::Eval),
            has_diagnostics: Split::BOTH.into_iter().any(|split| !open.analysis().diagnostics.get(split).is_empty()),
            scale: open.analysis().scale,
            components: curves::component_names(run).into_iter().map(String::from).collect(),
            metrics: run.values.names(ValueKind::Metric).map(|(_, name)| name.into()).collect(),
            other_scalars: other_scalars(run, &open.analysis().signals),
            signals: open.analysis().signals.iter().map(|curve| (curve.signal, curve.logged_as.clone())).collect(),
            checkpoints: run.checkpoints.iter().map(|checkpoint| checkpoint.step).collect(),
            restarts: run.restarts.clone(),
            log_count: run.logs.len(),
            last_error: run.last_error(),
            details: flat_details(run),
            notices: run.notices.listed.clone(),
            skipped: run.notices.skipped,
            files: open.provenance.files.clone(),
            guesses: open.provenance.guesses.clone(),
            tables: open.provenance.tables.clone(),
            why_no_training_rollouts: details.text(Details::NO_TRAINING_ROLLOUTS),
            lacks_training_text: details.text(LEFT_OUT_KEY).is_some(),
            // The open runs are those that a preview is about to replace.
            runs: if is_partial { RunList::default() } else { RunList::of(&runs, id) },
            comparables: if is_partial { Vec::new() } else { comparables::of(&runs, id, &run.baselines) },
            feeds: if is_partial { Vec::new() } else { feeds::of(&runs, id, &*context.engine.http.platform) },
            training_text_bytes: open.training_text_bytes(),
            storage_name: marks::storage_name(run),
            marks: marks::in_file(run),
        })
    }
}

fn split_summary(open: &OpenRun, split: Split) -> SplitSummary {
    let scalars = &open.run.scalars;
    let rollouts = open.order(split).positions.len();
    let is_logged = scalars.series(split.key(), logged::MEAN_REWARD).next().is_some();
    let has_sets = split == Split::Eval && scalars.modes().any(|mode| mode.starts_with(logged::SET_MODE_PREFIX));
    SplitSummary { rollouts, has_curve: rollouts > 0 || is_logged || has_sets }
}

fn flat_details(run: &Run) -> Vec<(String, String)> {
    let mut flat = Vec::new();
    let is_shown_as_marks = |name: &str| name == marks::DOCUMENT_KEY && !marks::in_file(run).is_empty();
    for (name, value) in run.details.0.iter().chain(run.extra.iter().filter(|(name, _)| !is_shown_as_marks(name))) {
        flatten(plain_name(name), value, &mut flat);
    }
    for checkpoint in &run.checkpoints {
        let name = format!("checkpoint at step {}", checkpoint.step);
        if let Some(id) = &checkpoint.id {
            flat.push((name.clone(), id.clone()));
        }
        for (key, value) in &checkpoint.extra {
            flatten(&format!("{name}: {key}"), value, &mut flat);
        }
    }
    flat
}

/// Our own keys are put in words. A trainer's stay as it wrote them.
fn plain_name(key: &str) -> &str {
    match key {
        Details::NO_TRAINING_ROLLOUTS => "why there are no training rollouts",
        Details::VALIDATION_METRIC => "validation goes by",
        Details::VALIDATION_SET => "validation set",
        Details::ANSWERS_PER_CHECK => "answers in each check",
        LEFT_OUT_KEY => "training transcripts",
        "total_steps" => "steps planned",
        "max_reward" => "highest possible reward",
        "cost_per_hour" => "cost per hour",
        "updated_at" => "last updated",
        other => other,
    }
}

/// Training's come first.
fn other_scalars(run: &Run, signals: &[SignalCurve]) -> Vec<(String, Vec<String>)> {
    let mut modes = Vec::new();
    for mode in run.scalars.modes() {
        let has_own_chart = |name: &str| {
            let is_signal = mode == Split::Train.key() && signals.iter().any(|curve| curve.logged_as == name);
            let is_of_split = CHARTED_SCALARS.contains(&name) || name.starts_with(logged::COMPONENT_PREFIX);
            is_signal || (is_of_split && Split::named(mode).is_some()) || name.starts_with(logged::NOT_FINITE_PREFIX)
        };
        let names: Vec<String> =
            run.scalars.names(mode).filter(|name| !has_own_chart(name)).map(String::from).collect();
        if !names.is_empty() {
            modes.push((mode.to_string(), names));
        }
    }
    modes.sort_by_key(|(mode, _)| mode != Split::Train.key());
    modes
}

/// Adds each leaf of `value` to `flat`, under its dotted name.
fn flatten(name: &str, value: &Value, flat: &mut Vec<(String, String)>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, inner) in fields {
                flatten(&format!("{name}.{key}"), inner, flat);
            }
        }
        _ if flat.len() < MAX_PROPERTIES => {
            flat.push((name.into(), excerpt(&json::to_text(value), MAX_PROPERTY_CHARS)))
        }
        _ => {}
    }
}
