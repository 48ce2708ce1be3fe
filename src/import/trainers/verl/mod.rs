//! verl: its rollout and validation dumps, its file logger, and its W&B table of validation samples.

mod dump;
mod metrics;
mod splits;
mod terminal;

use serde_json::{Value, json};

use crate::base::json::{field, take};
use crate::import::formats::convert::{self, log_numbers};
use crate::import::formats::{EachRow, Fault, Format, Head, Opened, Reject, Sink, by_rows};
use crate::import::part::Part;
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{Context, paths};

pub const TRAINER: Trainer = Trainer {
    name: "verl",
    formats: &[
        Format::new("verl dump", dump::detect),
        Format::new("verl metrics log", detect_log),
        Format::new("verl validation samples", detect_table),
    ],
    terminal: Some(terminal::DIALECT),
    metrics: metrics::NAMES,
    joining: JoinRules { uses_sibling_folders: true, before_grouping: Some(before_grouping), ..JoinRules::OWN_NAMES },
    ..Trainer::DEFAULT
};

#[derive(Clone)]
enum Notes {
    /// Validation dumps have a `reward` beside their `score`.
    Dump { has_reward_field: bool },
    /// The rollouts are a few of the validation set's.
    ValidationSample,
}

fn before_grouping(parts: &mut Vec<Part>, context: Context) -> Result<(), Fault> {
    splits::guess(parts, context.options)?;
    splits::drop_samples_beside_dumps(parts);
    Ok(())
}

fn detect_log(head: &Head) -> Option<Opened> {
    let is_log = head.columns.len() == 2 && head.has_all(&["step", "data"]) && head.cells("data").all(Value::is_object);
    is_log.then(|| by_rows(head, EachRow(read_log_line)))
}

fn read_log_line(row: Value, _line: u64, sink: &mut Sink) -> Result<(), Reject> {
    if sink.part.logged.is_empty() {
        // The logger names its file after the experiment.
        sink.part.run.details.set("name", paths::stem(&sink.part.path));
    }
    log_numbers(field(&row, "data").unwrap_or(&Value::Null), convert::step(field(&row, "step"))?, sink)
}

fn detect_table(head: &Head) -> Option<Opened> {
    head.has_all(&["step", "input_1", "output_1", "score_1"]).then(|| by_rows(head, EachRow(read_table_row)))
}

fn read_table_row(mut wide: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    sink.part.notice(None, "This table holds only a sample of the validation set.");
    sink.part.notes.set(Notes::ValidationSample);
    let step = convert::step(field(&wide, "step"))?;
    for index in 1.. {
        let [prompt, completion, reward] =
            ["input", "output", "score"].map(|name| take(&mut wide, &format!("{name}_{index}")));
        if prompt.is_null() {
            break;
        }
        let row = json!({"split": "eval", "step": step, "prompt": prompt, "completion": completion, "reward": reward});
        sink.row(&row, line)?;
    }
    Ok(())
}
