//! What the header and the tabs need to know of the run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::analysis::curves::{self, Scale};
use crate::base::json;
use crate::engine::castform::Served;
use crate::engine::{Context, Failure, Query, State};
use crate::import::{FileSummary, Guess, Table};
use crate::import::{index::Entry, pack};
use crate::run::{Details, LogEntry, Notice, Run, Split, Step, ValueKind, excerpt, logged};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summarise;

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
    /// Training prompts whose rollouts count for no figure until a [`super::open::FetchTraining`].
    pub unfetched_prompts: usize,
    pub id: Option<String>,
    pub updated_at: Option<String>,
    pub total_steps: Option<Step>,
    pub train: SplitSummary,
    pub eval: SplitSummary,
    pub scale: Scale,
    pub components: Vec<String>,
    pub metrics: Vec<String>,
    /// Each mode with the scalars that have no chart of their own.
    pub other_scalars: Vec<(String, Vec<String>)>,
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
    pub runs: Vec<RunLine>,
    /// The name and address of each listed run that is not open. Opening it to compare makes it a rival of that name.
    pub run_urls: Vec<(String, String)>,
    pub rivals: Vec<String>,
    /// The size of the training rollouts' records.
    pub training_text_bytes: u64,
}

/// A run in a list of runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunLine {
    pub name: String,
    pub status: Option<String>,
    pub last_step: Option<Step>,
    pub rollouts: Option<usize>,
    /// The latest mean, and whose it is: validation's, where there is one.
    pub latest_reward: Option<(Split, f64)>,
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
        let opened = context.shown()?;
        let (run, details) = (&opened.run, &opened.run.details);
        let has_sets = run.scalars.modes().any(|mode| mode.starts_with(logged::SET_MODE_PREFIX));
        let split_summary = |split: Split| {
            let rollouts = opened.order(split).positions.len();
            let is_logged = run.scalars.series(split.key(), logged::MEAN_REWARD).next().is_some();
            SplitSummary { rollouts, has_curve: rollouts > 0 || is_logged || (split == Split::Eval && has_sets) }
        };
        let mut flat_details = Vec::new();
        details.0.iter().chain(&run.extra).for_each(|(name, value)| flatten(name, value, &mut flat_details));
        for checkpoint in &run.checkpoints {
            let name = format!("checkpoint at step {}", checkpoint.step);
            flat_details.extend(checkpoint.id.clone().map(|id| (name.clone(), id)));
            checkpoint
                .extra
                .iter()
                .for_each(|(key, value)| flatten(&format!("{name}: {key}"), value, &mut flat_details));
        }
        let state = context.engine.state.borrow();
        let rivals: Vec<String> = context.rivals().iter().map(|rival| rival.run.name()).collect();
        let listed = state.list.iter().filter(|_| state.preview.is_none()).flat_map(|list| &list.entries);
        let unopened = listed.filter(|entry| entry.name != run.name() && !rivals.contains(&entry.name));
        let training = run.rollouts.iter().filter(|rollout| rollout.split == Split::Train);
        Ok(Summary {
            line: line_of(run),
            model: details.text("model"),
            is_live: details.is_live(),
            is_stalled: details.status_is("stalled"),
            has_failed: details.status_is("failed") || details.status_is("error"),
            on_demand: opened.served.as_ref().map(Served::sentence),
            unfetched_prompts: opened.served.as_ref().map_or(0, |served| served.unfetched.examples.len()),
            is_text_remote: opened.served.is_some()
                || opened.provenance.files.iter().any(|file| file.format.as_deref() == Some(pack::FORMAT_NAME)),
            is_partial: state.preview.is_some(),
            id: details.text("id"),
            updated_at: details.text("updated_at"),
            total_steps: details.total_steps(),
            train: split_summary(Split::Train),
            eval: split_summary(Split::Eval),
            scale: opened.analysis().scale,
            components: curves::component_names(run).into_iter().map(String::from).collect(),
            metrics: run.values.names(ValueKind::Metric).map(|(_, name)| name.into()).collect(),
            other_scalars: other_scalars(run),
            checkpoints: run.checkpoints.iter().map(|checkpoint| checkpoint.step).collect(),
            restarts: run.restarts.clone(),
            log_count: run.logs.len(),
            last_error: run.logs.iter().rfind(|entry| entry.is_error()).cloned(),
            details: flat_details,
            notices: run.notices.listed.clone(),
            skipped: run.notices.skipped,
            files: opened.provenance.files.clone(),
            guesses: opened.provenance.guesses.clone(),
            tables: opened.provenance.tables.clone(),
            why_no_training_rollouts: details.text(Details::NO_TRAINING_ROLLOUTS),
            lacks_training_text: details.text(crate::export::LEFT_OUT_KEY).is_some(),
            runs: run_lines(&state),
            run_urls: unopened.map(|entry| (entry.name.clone(), entry.url.clone())).collect(),
            rivals,
            training_text_bytes: training.map(|rollout| u64::from(rollout.text.len_bytes)).sum(),
        })
    }
}

/// What a run says of itself outranks what an index says of it.
fn run_lines(state: &State) -> Vec<RunLine> {
    let entries = state.list.as_ref().map_or(&[][..], |list| &list.entries);
    if state.preview.is_some() || entries.len().max(state.runs.len()) < 2 {
        return Vec::new();
    }
    let listed = entries.iter().cloned().map(|Entry { name, status, last_step, latest_reward, .. }| RunLine {
        name,
        status,
        last_step,
        rollouts: None,
        latest_reward,
    });
    let mut lines: Vec<RunLine> = listed.collect();
    for line in state.runs.iter().map(|opened| line_of(&opened.run)) {
        match entries.iter().position(|entry| entry.name == line.name) {
            Some(at) => lines[at] = RunLine { status: line.status.or(lines[at].status.take()), ..line },
            None => lines.push(line),
        }
    }
    lines
}

fn line_of(run: &Run) -> RunLine {
    let latest = |split: Split| {
        let scored = || run.counted().filter(move |rollout| rollout.split == split && rollout.reward.is_some());
        let logged = run.scalars.series(split.key(), logged::MEAN_REWARD).next_back();
        let step = scored().map(|rollout| rollout.step).max().max(logged.map(|point| point.step))?;
        let recomputed = || {
            crate::base::numbers::mean(
                scored().filter(|rollout| rollout.step == step).filter_map(|rollout| rollout.reward),
            )
        };
        Some((split, logged.filter(|point| point.step == step).map(|point| point.value).or_else(recomputed)?))
    };
    let series =
        run.scalars.modes().flat_map(|mode| run.scalars.names(mode).map(move |name| run.scalars.series(mode, name)));
    let logged_steps = series.filter_map(|mut points| Some(points.next_back()?.step));
    RunLine {
        name: run.name(),
        status: run.details.text("status"),
        last_step: run.counted().map(|rollout| rollout.step).chain(logged_steps).max(),
        rollouts: Some(run.counted().count()),
        latest_reward: latest(Split::Eval).or_else(|| latest(Split::Train)),
    }
}

fn other_scalars(run: &Run) -> Vec<(String, Vec<String>)> {
    use logged::{
        COMPONENT_PREFIX, ERROR_RATE, MAX_REWARD, MEAN_REWARD, RESPONSE_LENGTH, SOLVE_RATE, TRUNCATION_RATE,
        UNIFORM_GROUPS,
    };
    let charted = [MEAN_REWARD, MAX_REWARD, SOLVE_RATE, RESPONSE_LENGTH, UNIFORM_GROUPS, TRUNCATION_RATE, ERROR_RATE];
    let of_mode = |mode: &str| {
        let has_own_chart = |name: &str| {
            Split::named(mode).is_some() && (charted.contains(&name) || name.starts_with(COMPONENT_PREFIX))
        };
        let names: Vec<String> =
            run.scalars.names(mode).filter(|name| !has_own_chart(name)).map(String::from).collect();
        (!names.is_empty()).then(|| (mode.to_string(), names))
    };
    let mut modes: Vec<_> = run.scalars.modes().filter_map(of_mode).collect();
    modes.sort_by_key(|(mode, _)| mode != Split::Train.key());
    modes
}

pub fn flatten(name: &str, value: &Value, flat: &mut Vec<(String, String)>) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            map.iter().for_each(|(key, inner)| flatten(&format!("{name}.{key}"), inner, flat))
        }
        _ if flat.len() < 2000 => flat.push((name.into(), excerpt(&json::to_text(value), 4000))),
        _ => {}
    }
}
