//! TRL's `GRPOTrainer`: `trainer_state.json`, and its completions as Parquet or as a W&B table.
//!
//! Completions have neither a split nor, since v0.17, a total. Both are found from the logged means, when the
//! run's files are joined.

mod metrics;
mod second_logs;
mod splits;
pub mod terminal;

use serde_json::{Value, json};

pub use self::second_logs::{ValidationRows, overlap};
use crate::base::json::{self, take};
use crate::import::formats::convert::{self, log_numbers, move_numbers};
use crate::import::formats::{
    Evidence, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink, by_keys, by_rows, object,
    object_around,
};
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{names, paths};
use crate::run::{Checkpoint, Step};

pub const TRAINER: Trainer = Trainer {
    name: "TRL",
    formats: &[
        Format::new("TRL trainer state", detect_state).on(Evidence::Signature),
        Format::new("TRL completions", detect_completions).on(Evidence::CommonFields),
    ],
    terminal: Some(terminal::DIALECT),
    metrics: metrics::NAMES,
    joining: JoinRules {
        // W&B gets one table from training and one from the check.
        may_share_steps: |a, b| a.path.ends_with(".table.json") && b.path.ends_with(".table.json"),
        before_merging: Some(splits::guess),
        ..JoinRules::OWN_NAMES
    },
    ..Trainer::DEFAULT
};

/// Marks a file that a check at the same step writes over.
#[derive(Clone)]
struct OverwrittenByChecks;

fn detect_state(head: &Head) -> Option<Opened> {
    head.has_key("log_history").then(|| by_keys(State))
}

#[derive(Clone)]
struct State;

impl Reader for State {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let number = || convert::step(json::parse(record.bytes).ok().as_ref());
        match record.key.to_ascii_lowercase().as_str() {
            "log_history" if record.is_item => {
                let mut entry = object(record)?;
                let step = convert::step(Some(&take(&mut entry, "step")))?;
                log_numbers(&entry, step, sink)?;
            }
            "max_steps" => sink.part.describe(&json!({"total_steps": number().ok().filter(|&steps| steps > 0)})),
            "global_step" => note_checkpoint(number().ok(), sink),
            _ => {}
        }
        Ok(())
    }
}

fn note_checkpoint(step: Option<Step>, sink: &mut Sink) {
    let folder = paths::file_name(paths::folder(&sink.part.path));
    if let Some(step) = step
        && paths::labelled_step(folder) == Some(step)
    {
        sink.part.add_checkpoint(Checkpoint { step, id: Some(folder.into()), ..Checkpoint::default() });
    }
}

fn detect_completions(head: &Head) -> Option<Opened> {
    let is_wandb_table = matches!(&head.framer, Framer::Listed { columns, .. } if !columns.is_empty());
    let has_total = head.has_any(&["reward", "score"]);
    // In TRL's own files a `reward` column is one function's. In anyone else's it is the total.
    let has_trls_name = head.is_parquet && head.path.to_ascii_lowercase().contains("completions");
    let is_trls = (head.has("advantage") && (has_trls_name || !has_total)) || (is_wandb_table && !head.has("score"));
    let is_trls = is_trls && head.has_all(&["step", "prompt", "completion"]) && !head.has_any(&["split", "components"]);
    is_trls.then(|| by_rows(head, Completions::default()))
}

#[derive(Clone, Default)]
pub struct Completions {
    has_total: bool,
}

impl Reader for Completions {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        // Versions that save an advantage save no total, and a reward function may be named `reward`.
        self.has_total = head.has("reward") && !head.has_any(&["advantage", "advantages"]);
        sink.part.lacks_total = !self.has_total;
        if head.is_parquet {
            sink.part.notes.set(OverwrittenByChecks);
        }
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let (fields, texts) = object_around(record.bytes, &["prompt", "completion", "content"])?;
        sink.written_row(&texts.write(&self.to_row(fields, json!({}))?), record.place.line)
    }
}

impl Completions {
    pub fn add(&self, record: Value, row: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
        sink.row(&self.to_row(record, row)?, line)
    }

    fn to_row(&self, mut record: Value, mut row: Value) -> Result<Value, Reject> {
        row["step"] = convert::step(Some(&take(&mut record, "step")))?.into();
        row["prompt"] = take(&mut record, "prompt");
        let completion = take(&mut record, "completion");
        let name = if completion.is_array() { "messages" } else { "completion" };
        row[name] = completion;
        if self.has_total {
            row["reward"] = take(&mut record, "reward");
        }
        // A dataset's answer may be a number, and must not be added to the reward.
        let text_columns: Vec<String> =
            json::entries(&record).map(|(name, _)| name).filter(|name| names::holds_text(name)).cloned().collect();
        let texts: Vec<Value> = text_columns.iter().map(|name| take(&mut record, name)).collect();
        move_numbers(&mut record, &mut row);
        for (name, text) in text_columns.into_iter().zip(texts) {
            record[name] = text;
        }
        Ok(convert::with_rest(row, record))
    }
}
