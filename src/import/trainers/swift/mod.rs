//! ms-swift's `completions.jsonl`, where a line is a whole batch as parallel lists.

mod terminal;

use serde_json::{Value, json};

use super::trl::{self, Completions};
use crate::base::json::{self, field, take};
use crate::import::Subject;
use crate::import::formats::{Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, object};
use crate::import::trainer::{JoinRules, MetricNames, Trainer};
use crate::run::{Prompt, Signal, transcript};

pub const TRAINER: Trainer = Trainer {
    name: "ms-swift",
    formats: &[Format::new("ms-swift completions", detect)],
    terminal: Some(terminal::DIALECT),
    // Its `logging.jsonl` is a plain metrics log, with steps such as `12/438` and otherwise TRL's names.
    metrics: MetricNames {
        step_columns: &["global_step/max_steps"],
        signals: &[
            (Signal::Entropy, "entropy/mean"),
            (Signal::SamplerMismatch, "rollout_correction/k3_kl"),
            (Signal::SamplerMismatch, "rollout_correction/kl"),
        ],
        ..MetricNames::NONE
    },
    joining: JoinRules { built_on: Some(trl::TRAINER.name), ..trl::TRAINER.joining },
    ..Trainer::DEFAULT
};

fn detect(head: &Head) -> Option<Opened> {
    let is_batched = head.cells("step").any(Value::is_array);
    // Megatron and Ray trainers write `gen_step`, and Ray a line for each rollout.
    ((is_batched || head.has("gen_step")) && head.has("completion")).then(|| by_rows(head, Batches::default()))
}

#[derive(Clone, Default)]
struct Batches {
    completions: Completions,
    ignores_reference: bool,
}

impl Reader for Batches {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        if head.has("solution") {
            let reason = "ms-swift writes no prompt id. Groups with the same text are still kept apart.";
            self.ignores_reference =
                sink.guess(Subject::PromptIdentity, "text", reason, &["text", "text and reference"])? == "text";
        }
        self.completions.begin(head, sink)
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut batch = object(record)?;
        let line = record.place.line;
        for (name, other) in [("step", "gen_step"), ("prompt", "messages")] {
            if field(&batch, name).is_none() {
                batch[name] = take(&mut batch, other);
            }
        }
        let Some(size) = field(&batch, "step").and_then(Value::as_array).map(Vec::len) else {
            return self.completions.add(batch, json!({}), line, sink);
        };
        if let Some((name, _)) = json::entries(&batch).find(|(_, list)| json::list(list).len() != size) {
            return Err(format!("in this batch, {name:?} does not have a value for each of the {size} rollouts").into());
        }
        let group_size = group_size(field(&batch, "prompt").map_or(&[], json::list));
        for index in 0..size {
            let mut rollout: Value =
                json::entries(&batch).map(|(name, list)| (name.clone(), list[index].clone())).collect();
            let mut row = json!({"reference": take(&mut rollout, "solution")});
            if group_size > 1 {
                row["group"] = format!("{line}.{}", index / group_size).into();
            }
            if self.ignores_reference {
                let turns = transcript::turns(field(&rollout, "prompt").unwrap_or(&Value::Null), "user");
                row["prompt_id"] = Prompt::derived_id(&turns, None).into();
            }
            let outcome = self.completions.add(rollout, row, line, sink);
            sink.skip_if_rejected(line, outcome)?;
        }
        Ok(())
    }
}

/// A group's rows are adjacent, and so may be two groups with one text: the size divides every stretch.
fn group_size(prompts: &[Value]) -> usize {
    let stretches: Vec<usize> = prompts.chunk_by(|a, b| a == b).map(<[Value]>::len).collect();
    let shortest = stretches.iter().copied().min().unwrap_or(1);
    (1..=shortest).rev().find(|size| stretches.iter().all(|stretch| stretch % size == 0)).unwrap_or(1)
}
