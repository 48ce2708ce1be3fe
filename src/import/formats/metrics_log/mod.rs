//! A log of named numbers, a row for each step: a trainer's `metrics.jsonl`, a W&B history, or anyone's CSV of
//! curves. A row may also hold one `metric` and its `value`.

mod sets;

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Evidence, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object, table};
use crate::base::json::{self, field, take};
use crate::import::trainer::{JoinRules, MetricNames, Trainer};
use crate::import::{Role, names, series};
use crate::run::{Signal, Split, Step, logged, transcript};

const NAME: &str = "Metrics log";

pub const TRAINER: Trainer = Trainer {
    name: NAME,
    is_listed: false,
    formats: &[Format::new(NAME, detect).on(Evidence::Generic)],
    // Names that many trainers and hand-written loops use.
    metrics: MetricNames {
        rewards: &[
            "reward/total",
            "reward",
            "reward/mean",
            "reward/all/mean",
            "reward_mean",
            "avg_reward",
            "average_reward",
            "total_reward",
            "test_score",
            "score",
        ],
        curves: &[("completion_tokens_mean", logged::RESPONSE_LENGTH)],
        signals: &[(Signal::LearningRate, "lr")],
        rearrange: Some(sets::lift),
        checkpoint_steps: &["ckpt_step", "progress/ckpt_step"],
        // The last is a logger's own counter.
        step_columns: &["step", "global_step", "training/global_step", "_step"],
        ..MetricNames::NONE
    },
    joining: JoinRules::CURVES,
    ..Trainer::DEFAULT
};

/// A line with no step and one of these fields sums up the lines above it.
const SUMMARY_FIELDS: [&str; 2] = ["log_history", "model_parameter_info"];

fn detect(head: &Head) -> Option<Opened> {
    let roles = table::guess_roles(head);
    let column = |role| roles.iter().find(|(known, _)| *known == role).map(|(_, column)| column.clone());
    let step = series::step_columns().find(|name| head.has(name)).map(String::from).or_else(|| column(Role::Step))?;
    let is_about_rollouts =
        [Role::Prompt, Role::PromptId, Role::Completion, Role::Group].into_iter().any(|role| column(role).is_some());
    if is_about_rollouts || head.has_any(&["messages", "components"]) || head.cells("run").any(Value::is_object) {
        return None;
    }
    let metric = ["metric", "tag", "name", "key"].into_iter().find(|name| head.has(name) && head.has("value"));
    let log = Log { step, split: column(Role::Split), run: column(Role::Run), metric };

    let has_a_row_per_step = log.has_a_row_per_step(head);
    let is_namespaced = head.columns.iter().any(|name| name.contains('/') && !name.contains(" /"));
    let is_row_field = |name: &String| transcript::ROW_FIELDS.iter().any(|own| own.eq_ignore_ascii_case(name));
    let could_be_own_rows = head.is_json() && head.columns.iter().all(is_row_field);
    let has_reward = head.columns.iter().any(|name| series::is_reward(&series::place(name).name));
    let is_plain_curve = has_reward && has_a_row_per_step && !could_be_own_rows;
    let is_trainers_log = is_namespaced && (has_reward || column(Role::Reward).is_none() || has_a_row_per_step);
    (metric.is_some() || is_trainers_log || is_plain_curve).then(|| by_rows(head, log))
}

/// The names of the columns that are not curves.
#[derive(Clone)]
struct Log {
    step: String,
    split: Option<String>,
    run: Option<String>,
    metric: Option<&'static str>,
}

impl Log {
    /// A restart repeats a few steps; a table of rollouts repeats them all.
    fn has_a_row_per_step(&self, head: &Head) -> bool {
        let columns = [Some(&self.step), self.split.as_ref(), self.run.as_ref()];
        let place_of = |row| columns.map(|column| json::plain_text(row, column?));
        let places: BTreeSet<_> = head.rows.iter().map(place_of).collect();
        places.len() * 3 > head.rows.len() * 2
    }
}

/// A step as a number, or as progress such as `12/438`.
fn read_step(cell: &Value, sink: &mut Sink) -> Result<Step, String> {
    let Some((step, total)) = cell.as_str().and_then(|progress| progress.split_once('/')) else {
        return convert::step(Some(cell));
    };
    sink.part.describe(&serde_json::json!({"total_steps": total.trim().parse::<u32>().ok()}));
    convert::step(Some(&step.into()))
}

/// Python writes a bare `NaN` or `Infinity`, which is parsed as null. A true null here is a value that was not logged.
fn is_not_finite(cell: &Value, record: &Record) -> bool {
    match cell {
        Value::String(text) => text.trim().parse::<f64>().is_ok_and(|number| !number.is_finite()),
        _ => ["NaN", "Infinity"].iter().any(|word| memchr::memmem::find(record.bytes, word.as_bytes()).is_some()),
    }
}

impl Reader for Log {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut row = object(record)?;
        let step = take(&mut row, &self.step);
        if step.is_null() && SUMMARY_FIELDS.iter().any(|name| field(&row, name).is_some()) {
            return Ok(());
        }
        let step = read_step(&step, sink)?;
        if let Some(run) = self.run.as_ref().map(|name| take(&mut row, name)).filter(|run| !run.is_null()) {
            sink.switch_to(&json::to_text(&run))?;
        }
        let split = self.split.as_ref().and_then(|name| json::plain_text(&row, name));
        let unknown = |name: &str| format!("split {name:?} is neither train nor eval");
        let split = split.map(|name| Split::named(&name).ok_or_else(|| unknown(&name))).transpose()?;
        let prefix = if split == Some(Split::Eval) { "eval/" } else { "" };
        if let Some(name) = self.metric.and_then(|column| json::plain_text(&row, column)) {
            row = Value::from_iter([(name, take(&mut row, "value"))]);
        }
        let mut values = Vec::new();
        for (name, cell) in json::entries(&row).filter(|(_, cell)| !cell.is_boolean()) {
            match convert::number(name, cell) {
                Ok(Some(value)) => values.push((format!("{prefix}{name}"), value)),
                Ok(None) if is_not_finite(cell, record) => values.push((format!("{prefix}{name}"), f64::NAN)),
                Err(cause) if cell.is_string() && names::mentions_reward(name) => {
                    sink.part.skip(record.place.line, &cause)
                }
                _ => {}
            }
        }
        Ok(sink.part.log_all(step, &values)?)
    }
}
