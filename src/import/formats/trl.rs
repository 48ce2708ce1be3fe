//! TRL's `GRPOTrainer`: `trainer_state.json`, and its completions as Parquet or as a W&B table.
//!
//! Completions have neither a split nor, since v0.17, a total. Both are settled in `join`, from the logged means.

use serde_json::{Value, json};

use super::convert::{self, log_numbers, sort_numbers};
use super::{Family, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink, by_keys, by_rows, object};
use crate::base::json::{self, take};
use crate::import::{names, paths};
use crate::run::{Checkpoint, Step};

pub const STATE: Format = Format { name: "TRL trainer state", family: Family::Trl, detect: detect_state };
pub const COMPLETIONS: Format = Format { name: "TRL completions", family: Family::Trl, detect: detect_completions };

fn detect_state(head: &Head) -> Option<Opened> {
    head.has_key("log_history").then(|| by_keys(State))
}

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
    if let Some(step) = step.filter(|&step| paths::labelled_step(folder) == Some(step)) {
        sink.part.add_checkpoint(Checkpoint { step, id: Some(folder.into()), ..Checkpoint::default() });
    }
}

fn detect_completions(head: &Head) -> Option<Opened> {
    let is_wandb_table = matches!(&head.framer, Framer::Listed { columns, .. } if !columns.is_empty());
    let has_total = head.has_any(&["reward", "score"]);
    let is_trls = (head.has("advantage") && (head.is_parquet || !has_total)) || (is_wandb_table && !head.has("score"));
    let is_trls = is_trls && head.has_all(&["step", "prompt", "completion"]) && !head.has_any(&["split", "components"]);
    is_trls.then(|| by_rows(head, Completions::default()))
}

#[derive(Default)]
pub struct Completions {
    has_total: bool,
}

impl Reader for Completions {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        self.has_total = head.has("reward");
        sink.part.hints.lacks_total = !self.has_total;
        sink.part.hints.is_overwritable = head.is_parquet;
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        self.add(object(record)?, json!({}), record.place.line, sink)
    }
}

impl Completions {
    pub fn add(&self, mut record: Value, mut row: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
        row["step"] = convert::step(Some(&take(&mut record, "step")))?.into();
        row["prompt"] = take(&mut record, "prompt");
        let completion = take(&mut record, "completion");
        let name = if completion.is_array() { "messages" } else { "completion" };
        row[name] = completion;
        if self.has_total {
            row["reward"] = take(&mut record, "reward");
        }
        // A dataset's answer may be a number, and must not be added to the reward.
        let columns: Vec<String> = json::entries(&record).map(|(name, _)| name.clone()).collect();
        let texts: Vec<(String, Value)> = columns
            .into_iter()
            .filter(|name| names::holds_text(name))
            .map(|name| (name.clone(), take(&mut record, &name)))
            .collect();
        sort_numbers(&mut record, &mut row);
        for (name, text) in texts {
            record[name] = text;
        }
        convert::add(row, record, line, sink)
    }
}
