//! AReaL's dumps, `{rollout,eval-rollout}/VERSION/TASK.jsonl`. A file is one group, and its name is no step.

use serde_json::{Value, json};

use crate::base::json::{self, field, take};
use crate::import::formats::{Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object};
use crate::import::trainers::records::{into_list, message, parent};
use crate::import::{Guess, Subject, paths};
use crate::run::{Split, Step};

pub fn detect(head: &Head) -> Option<Opened> {
    let is_dump = head.has_all(&["task_id", "sample_idx", "reward"]) && head.has_any(&["head_version", "tail_version"]);
    is_dump.then(|| by_rows(head, Dump { split: Split::Train, version: None }))
}

#[derive(Clone)]
struct Dump {
    split: Split,
    /// Of the newest weights that wrote any of the group, which names its folder.
    version: Option<Step>,
}

impl Reader for Dump {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        self.version = paths::file_name(paths::folder(head.path)).parse().ok();
        let folder = if self.version.is_some() { parent(parent(head.path)) } else { parent(head.path) };
        let name = paths::file_name(folder.trim_end_matches('/'));
        // A group may be cut between two versions.
        sink.part.is_unordered = true;
        if ["rollout", "eval-rollout"].contains(&name) {
            self.split = if name == "rollout" { Split::Train } else { Split::Eval };
            sink.part.place_in(parent(folder));
            return Ok(());
        }
        sink.part.place_in(folder);
        let likely = paths::splits_in_name(name).pop().unwrap_or(Split::Train);
        let reason = "Only the folders rollout and eval-rollout give the split, and these files are in neither.";
        let about = if folder.is_empty() { "." } else { folder.trim_end_matches('/') };
        let guess = Guess::new(Subject::Split, about, likely.key(), reason, &["train", "eval"]);
        self.split = Split::named(&sink.part.decide(guess, sink.options)?).unwrap_or(likely);
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut sample = json::with_lower_keys(object(record)?);
        let step = match self.version {
            Some(version) => version,
            None => convert::step(field(&sample, "tail_version").or(field(&sample, "head_version")))?,
        };
        // Where there are both, `reward` has been normalised within the group.
        let mut reward = take(&mut sample, "reward");
        if field(&sample, "original_reward").is_some() {
            sample["shaped_reward"] = std::mem::replace(&mut reward, take(&mut sample, "original_reward"));
        }
        let lengths = json::number_in(&sample["seqlen"]).zip(json::number_in(&sample["prompt_len"]));
        let mut row = json!({
            "split": self.split.key(), "step": step, "reward": reward,
            // It numbers the request and not the question, so prompts go by their text.
            "group": sample["task_id"],
            "tokens": lengths.map(|(whole, prompt)| whole - prompt),
        });
        row["prompt"] = take(&mut sample, "prompt");
        let segments = into_list(take(&mut sample, "segments"));
        if segments.is_empty() {
            row["completion"] = take(&mut sample, "completion");
        } else {
            read_turns(&segments, &mut row);
        }
        convert::add(row, sample, record.place.line, sink)
    }
}

/// In several turns, `context` is what tools and users said between the model's own.
fn read_turns(segments: &[Value], row: &mut Value) {
    let is_generated = |segment: &&Value| segment["role"] == "gen";
    let turn =
        |segment: &Value| message(if is_generated(&segment) { "assistant" } else { "user" }, segment["text"].clone());
    row["messages"] = segments.iter().filter(|segment| segment["role"] != "prompt").map(turn).collect();
    let lengths = segments.iter().filter(is_generated).map(|segment| json::number_in(&segment["len"]));
    row["tokens"] = lengths.sum::<Option<f64>>().into();
}
