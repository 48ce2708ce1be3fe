//! A log of named numbers, a row for each step: Tinker's `metrics.jsonl`, ms-swift's `logging.jsonl`,
//! a W&B history, or anyone's CSV of curves. A row may also hold one `metric` and its `value`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Family, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object, table};
use crate::base::json::{self, field, take};
use crate::import::Role;
use crate::import::{names, series};
use crate::run::{Split, transcript};

pub const FORMAT: Format = Format { name: "Metrics log", family: Family::Curves, detect };

/// The trainer's own step comes before a logger's counter. ms-swift writes the first as `12/438`.
const STEP_COLUMNS: [&str; 6] =
    ["global_step/max_steps", "train/global_step", "step", "global_step", "training/global_step", "_step"];

fn detect(head: &Head) -> Option<Opened> {
    let roles = table::guess_roles(head);
    let column = |role| roles.iter().find(|(known, _)| *known == role).map(|(_, column)| column.clone());
    let step = STEP_COLUMNS.into_iter().find(|name| head.has(name)).map(String::from).or_else(|| column(Role::Step))?;
    let is_about_rollouts =
        [Role::Prompt, Role::PromptId, Role::Completion, Role::Group].into_iter().any(|role| column(role).is_some());
    if is_about_rollouts || head.has_any(&["messages", "components"]) || head.cells("run").any(Value::is_object) {
        return None;
    }
    let metric = ["metric", "tag", "name", "key"].into_iter().find(|name| head.has(name) && head.has("value"));
    let log = Log { step, split: column(Role::Split), run: column(Role::Run), metric };
    let places = head.rows.iter().map(|row| {
        [Some(&log.step), log.split.as_ref(), log.run.as_ref()]
            .map(|name| name.and_then(|name| json::plain_text(row, name)))
    });
    // A restart repeats a few steps; a table of rollouts repeats them all.
    let is_one_a_step = places.collect::<BTreeSet<_>>().len() * 3 > head.rows.len() * 2;
    let is_namespaced = head.columns.iter().any(|name| name.contains('/') && !name.contains(" /"));
    let is_own = |name: &String| transcript::ROW_FIELDS.iter().any(|own| own.eq_ignore_ascii_case(name));
    let has_reward = head.columns.iter().any(|name| series::is_reward(&series::place(name).1));
    let is_plain_curve = has_reward && is_one_a_step && !(head.is_json() && head.columns.iter().all(is_own));
    let is_trainers = is_namespaced && (has_reward || column(Role::Reward).is_none() || is_one_a_step);
    (metric.is_some() || is_trainers || is_plain_curve).then(|| by_rows(head, log))
}

struct Log {
    step: String,
    split: Option<String>,
    run: Option<String>,
    metric: Option<&'static str>,
}

impl Reader for Log {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut row = object(record)?;
        let step = take(&mut row, &self.step);
        // ms-swift ends with a summary of the lines above.
        if step.is_null() && ["log_history", "model_parameter_info"].iter().any(|name| field(&row, name).is_some()) {
            return Ok(());
        }
        let step = match step.as_str().and_then(|progress| progress.split_once('/')) {
            Some((step, total)) => {
                sink.part.describe(&serde_json::json!({"total_steps": total.trim().parse::<u32>().ok()}));
                convert::step(Some(&step.into()))?
            }
            None => convert::step(Some(&step))?,
        };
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
        for (name, cell) in json::entries(&row).filter(|(_, cell)| !cell.is_boolean()) {
            match convert::number(name, cell) {
                Ok(Some(value)) => sink.part.log(&format!("{prefix}{name}"), step, value)?,
                Err(cause) if cell.is_string() && names::mentions_reward(name) => {
                    sink.part.skip(record.place.line, &cause)
                }
                _ => {}
            }
        }
        Ok(())
    }
}
