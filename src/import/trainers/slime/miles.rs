//! What Miles writes without a pickle: `trajectory/[eval_]N.jsonl`, and `dashboard/metrics.jsonl`.

use serde_json::{Value, json};

use crate::base::json::{self, field, take};
use crate::import::formats::{EachRow, Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object};
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainers::records::parent;
use crate::run::{Split, Step};

fn place(part: &mut Part, own_folder: &str) {
    if !part.is_piece {
        let path = part.path.clone();
        let is_in_own_folder = paths::file_name(paths::folder(&path)) == own_folder;
        part.place_in(if is_in_own_folder { parent(parent(&path)) } else { parent(&path) });
    }
}

pub fn detect_trajectories(head: &Head) -> Option<Opened> {
    head.has_all(&["sample_index", "group_index", "status", "messages"])
        .then(|| by_rows(head, EachRow(read_trajectory)))
}

fn read_trajectory(mut sample: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let name = paths::stem(&sink.part.path);
    let split = if name.starts_with("eval_") { Split::Eval } else { Split::Train };
    let step = name.trim_start_matches("eval_").parse::<Step>().ok();
    if step.is_some() {
        place(sink.part, "trajectory");
    }
    let status = json::plain_text(&sample, "status").unwrap_or_default();
    let mut row = json!({
        "split": split.key(), "step": step,
        "group": take(&mut sample, "group_index"),
        "messages": take(&mut sample, "messages"),
        "reward": take(&mut sample, "reward"),
        "truncated": status == "truncated",
        "error": (status == "aborted" || status == "failed").then_some(&status),
    });
    // The messages usually begin with the prompt, without the chat template that `prompt` may have.
    if !["system", "user"].iter().any(|&role| row["messages"][0]["role"] == role) {
        row["prompt"] = take(&mut sample, "prompt");
    }
    convert::add(row, sample, line, sink)
}

pub fn detect_metrics(head: &Head) -> Option<Opened> {
    head.has_all(&["ts", "step_key", "metrics"]).then(|| by_rows(head, Dashboard::default()))
}

#[derive(Clone, Default)]
struct Dashboard {
    last_rollout_step: Option<Step>,
}

impl Reader for Dashboard {
    fn begin(&mut self, _head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        place(sink.part, "dashboard");
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut entry = object(record)?;
        let mut step = convert::step(field(&entry, "step"))?;
        let axis = json::plain_text(&entry, "step_key").unwrap_or_default();
        match (axis.as_str(), self.last_rollout_step) {
            ("rollout/step", _) => self.last_rollout_step = Some(step),
            // It counts updates, and a batch of rollouts may get several.
            ("train/step", Some(rollout_step)) if step > rollout_step => {
                step = rollout_step;
                sink.part.notice(None, "A batch got several updates. Curves under train/ show the last of each batch.");
            }
            _ => {}
        }
        let mut values = take(&mut entry, "metrics");
        take(&mut values, &axis);
        convert::log_numbers(&values, step, sink)
    }
}
