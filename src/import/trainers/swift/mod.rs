//! ms-swift's `completions.jsonl`, where a line is a whole batch as parallel lists.

mod terminal;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::trl::{self, Completions, ValidationRows};
use crate::base::json::{self, field, take};
use crate::import::Subject;
use crate::import::formats::{Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object};
use crate::import::trainer::{JoinRules, MetricNames, Trainer};
use crate::run::{Prompt, Signal, Split, logged, transcript};

pub const TRAINER: Trainer = Trainer {
    name: "ms-swift",
    formats: &[Format::new("ms-swift completions", detect)],
    terminal: Some(terminal::DIALECT),
    // Its `logging.jsonl` is a plain metrics log, with steps such as `12/438` and otherwise TRL's names.
    metrics: MetricNames {
        step_columns: &["global_step/max_steps"],
        // In TensorBoard and W&B, the Megatron trainer writes an underscore for each slash.
        curves: &[
            ("completions_mean_length", logged::RESPONSE_LENGTH),
            ("completions_clipped_ratio", logged::TRUNCATION_RATE),
        ],
        component: Some(|name| name.strip_prefix("rewards_")?.strip_suffix("_mean")),
        signals: &[
            (Signal::Entropy, "entropy/mean"),
            (Signal::SamplerMismatch, "rollout_correction/k3_kl"),
            (Signal::SamplerMismatch, "rollout_correction/kl"),
            (Signal::Entropy, "entropy_mean"),
            (Signal::ClipFraction, "clip_ratio_region_mean"),
            (Signal::SamplerMismatch, "rollout_correction_k3_kl"),
            (Signal::SamplerMismatch, "rollout_correction_kl"),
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
    last_batch: LastBatch,
}

#[derive(Clone, Default)]
struct LastBatch {
    step: Value,
    /// Of each rollout's prompt and completion.
    hashes: Vec<u64>,
}

impl Reader for Batches {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        if head.has("solution") {
            let reason = "ms-swift writes no prompt id. Groups with the same text are still kept apart.";
            self.ignores_reference =
                sink.guess(Subject::PromptIdentity, "text", reason, &["text", "text and reference"])? == "text";
        }
        if head.has_all(&["gen_step", "reward"]) {
            sink.part
                .notice(None, "The Ray trainer saves the plain sum of the reward functions, without their weights.");
        }
        self.completions.begin(head, sink)
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut batch = object(record)?;
        let line = record.place.line;
        let mut shared = json!({});
        // The Megatron and Ray trainers save only training rollouts.
        let is_training = field(&batch, "step").is_none();
        if is_training {
            batch["step"] = step_that_trains(&take(&mut batch, "gen_step"))?;
            shared["split"] = Split::Train.key().into();
        }
        if field(&batch, "prompt").is_none() {
            batch["prompt"] = take(&mut batch, "messages");
        }
        let Some(size) = field(&batch, "step").and_then(Value::as_array).map(Vec::len) else {
            return self.completions.add(batch, shared, line, sink);
        };
        if let Some((name, _)) = json::entries(&batch).find(|(_, list)| json::list(list).len() != size) {
            return Err(format!("in this batch, {name:?} does not have a value for each of the {size} rollouts").into());
        }
        let group_size = group_size(field(&batch, "prompt").map_or(&[], json::list));
        let repeated = self.last_batch.replace_with(&batch);
        if repeated.is_some_and(|count| count > 0) {
            sink.part.notice(None, "Some lines repeat rollouts of the line before them. Each counts once.");
        }
        let first_position = sink.part.run.rollouts.len();
        for index in repeated.unwrap_or(0)..size {
            let mut rollout: Value =
                json::entries(&batch).map(|(name, list)| (name.clone(), list[index].clone())).collect();
            let mut row = shared.clone();
            row["reference"] = take(&mut rollout, "solution");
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
        // Old versions, which save no advantages, write several lines of training at a step.
        let positions = first_position..sink.part.run.rollouts.len();
        if repeated.is_some() && !is_training && !positions.is_empty() && field(&batch, "advantages").is_some() {
            sink.part.notes.edit(|rows: &mut ValidationRows| rows.0.push(positions));
        }
        Ok(())
    }
}

impl LastBatch {
    /// For a batch at the same step as the last, gives how many of its first rollouts repeat the end of that.
    fn replace_with(&mut self, batch: &Value) -> Option<usize> {
        let column = |name| field(batch, name).map_or(&[][..], json::list);
        let texts = column("prompt").iter().zip(column("completion"));
        let hashes = texts.map(|(prompt, completion)| xxh3_64(format!("{prompt}{completion}").as_bytes())).collect();
        let last = std::mem::replace(self, Self { step: column("step").first()?.clone(), hashes });
        (last.step == self.step).then(|| trl::overlap(&last.hashes, &self.hashes))
    }
}

/// `gen_step` counts the updates before a batch, where the log counts those after it.
fn step_that_trains(gen_step: &Value) -> Result<Value, String> {
    let next = |cell| convert::step(Some(cell)).map(|step| Value::from(u64::from(step) + 1));
    match gen_step {
        Value::Array(cells) => cells.iter().map(next).collect(),
        cell => next(cell),
    }
}

/// A group's rows are adjacent, and so may be two groups with one text: the size divides every stretch.
fn group_size(prompts: &[Value]) -> usize {
    let stretches: Vec<usize> = prompts.chunk_by(|a, b| a == b).map(<[Value]>::len).collect();
    let shortest = stretches.iter().copied().min().unwrap_or(1);
    (1..=shortest).rev().find(|size| stretches.iter().all(|stretch| stretch % size == 0)).unwrap_or(1)
}
