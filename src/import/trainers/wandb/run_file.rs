//! `run-ID.wandb`: everything that a run sent to W&B, in the order in which it did.

use std::collections::BTreeSet;

use prost::Message;
use serde_json::{Map, Value, json};

use super::axes::Axes;
use super::records::{self, Config, History, Item, Output};
use crate::base::figures::counted;
use crate::base::json;
use crate::base::limits::MAX_NESTING;
use crate::import::formats::terminal::{Diagnostics, each_line};
use crate::import::formats::{Fault, Framer, Head, Opened, Reader, Record, Reject, Sink};
use crate::import::framing::blocks;
use crate::import::part::Part;
use crate::run::step_from;

/// What W&B reports after Ctrl-C.
const INTERRUPTED: i32 = 255;
/// Output with no line ending is taken as a line at this length.
const MAX_LINE_BYTES: usize = 1 << 20;
/// Where trainers keep the planned steps and the model's name in their configuration.
const TOTAL_STEPS: [&str; 3] = ["/max_steps", "/trainer/total_training_steps", "/num_rollout"];
const MODEL: [&str; 4] = ["/actor_rollout_ref/model/path", "/_name_or_path", "/policy/model_name", "/model_name"];

pub fn detect(head: &Head) -> Option<Opened> {
    let framer = Framer::Blocks(blocks::Blocks::default());
    head.bytes.starts_with(blocks::MAGIC).then(|| Opened::new(framer, RunFile::default()))
}

/// How many tables its history points to.
#[derive(Clone, Default)]
struct Tables(usize);

#[derive(Clone, Default)]
struct RunFile {
    axes: Axes,
    config: Map<String, Value>,
    diagnostics: Diagnostics,
    /// The line so far of standard error, and of standard output.
    output: [Vec<u8>; 2],
    lines: u64,
    lines_at_last_history: u64,
    exit_code: Option<i32>,
}

impl Reader for RunFile {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let record = records::Record::decode(record.bytes).map_err(|_| "this record is damaged".to_string())?;
        if let Some(run) = record.run {
            let given = |text: &str| Some(text.to_string()).filter(|text| !text.is_empty());
            sink.part.label = given(&run.id).or(sink.part.label.take());
            sink.part.describe(&json!({
                "id": given(&run.id), "name": given(&run.name), "project": given(&run.project), "group": given(&run.group),
            }));
            self.update_config(run.config, sink.part);
        }
        self.update_config(record.config, sink.part);
        if let Some(metric) = record.metric {
            self.axes.define(metric);
        }
        if let Some(output) = record.output.or(record.raw_output) {
            self.read_output(&output);
        }
        if let Some(exit) = record.exit.filter(|exit| !exit.is_not_complete) {
            self.exit_code = Some(exit.code);
        }
        record.history.map_or(Ok(()), |history| self.read_history(&history, sink.part))
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let part = &mut *sink.part;
        let config = Value::Object(std::mem::take(&mut self.config));
        let total_steps = TOTAL_STEPS.iter().find_map(|path| config.pointer(path)?.as_u64()).filter(|&steps| steps > 0);
        let model = MODEL.iter().find_map(|path| config.pointer(path)?.as_str());
        part.describe(&json!({"total_steps": total_steps, "model": model}));
        if json::entries(&config).next().is_some() {
            part.set_detail("config", config);
        }
        let last_step = part.logged.last_step().map_or(0, u64::from);
        if self.exit_code == Some(0) && total_steps.is_some_and(|total| last_step >= total) {
            self.diagnostics.write_logs(part);
        } else {
            self.diagnostics.write_logs_and_status(self.lines_at_last_history + 1..u64::MAX, part);
        }
        match self.exit_code {
            // verl closes its W&B run with code 0 even as it crashes.
            Some(0) if part.run.details.text("status").is_some() => {}
            Some(0) => part.set_detail("status", "complete".into()),
            Some(INTERRUPTED) => part.set_detail("status", "cancelled".into()),
            Some(_) => part.set_detail("status", "failed".into()),
            None => {
                part.notice(None, "The file has no exit record: the run is still going, was killed, or is cut off.")
            }
        }
        if part.logged.is_empty() {
            let ending = part.run.last_error().map(|error| format!(", and ends with an error: {}", error.message));
            let cause = format!("it is a W&B run that logged no numbers{}", ending.unwrap_or_default());
            part.fault_if_alone = Some(Fault::Unusable(cause));
        }
        Ok(())
    }
}

impl RunFile {
    fn update_config(&mut self, config: Option<Config>, part: &mut Part) {
        for item in config.iter().flat_map(|config| &config.updates) {
            let Some((key, parents)) = item.keys().split_last() else { continue };
            if item.keys()[0] == "_wandb" || parents.len() >= MAX_NESTING {
                continue;
            }
            let mut object = Some(&mut self.config);
            for parent in parents {
                object = object.and_then(|object| object.entry(parent).or_insert_with(|| json!({})).as_object_mut());
            }
            let value = item.value();
            part.hold(json::held_bytes(&value));
            object.map(|object| object.insert(key.clone(), value));
        }
    }

    fn read_output(&mut self, output: &Output) {
        let so_far = &mut self.output[usize::from(output.stream != 0)];
        for piece in output.text.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            so_far.extend_from_slice(piece);
            if matches!(piece.last(), Some(b'\n' | b'\r')) || so_far.len() > MAX_LINE_BYTES {
                self.lines += 1;
                each_line(json::utf8(so_far).trim_end(), |line| self.diagnostics.read(line, self.lines));
                so_far.clear();
            }
        }
    }

    fn read_history(&mut self, history: &History, part: &mut Part) -> Result<(), Reject> {
        self.lines_at_last_history = self.lines;
        // A table, an image or a histogram is an object with a `_type`, and its numbers are no curves.
        let mut media: BTreeSet<&[String]> = BTreeSet::new();
        for item in &history.items {
            if let Some((_, parents)) = item.keys().split_last().filter(|(key, _)| *key == "_type") {
                media.insert(parents);
                if item.value() == "table-file" {
                    part.notes.edit(|Tables(count)| *count += 1);
                }
            }
        }
        let mut own_step = history.step.as_ref().map(|step| step.number as f64);
        let mut row = Vec::new();
        for item in &history.items {
            let keys = item.keys();
            if keys[0] == "_step" {
                own_step = own_step.or(item.number());
            } else if !keys[0].starts_with('_') && !(1..keys.len()).any(|end| media.contains(&keys[..end])) {
                add_numbers(item, &mut row);
            }
        }
        for (step, values) in self.axes.place(row, own_step.unwrap_or(0.0)) {
            part.log_all(step_from(step)?, &values)?;
        }
        Ok(())
    }
}

/// Older versions keep a nested object as one value.
fn add_numbers(item: &Item, row: &mut Vec<(String, f64)>) {
    fn add_nested(name: &str, value: &Value, row: &mut Vec<(String, f64)>) {
        row.extend(value.as_f64().map(|number| (name.into(), number)));
        for (key, inner) in json::entries(value).filter(|_| value.get("_type").is_none()) {
            add_nested(&format!("{name}/{key}"), inner, row);
        }
    }
    let name = item.keys().join("/");
    match item.number() {
        Some(number) => row.push((name, number)),
        None => add_nested(&name, &item.value(), row),
    }
}

pub fn note_missing_tables(part: &mut Part) {
    if let Some(&Tables(count)) = part.notes.get().filter(|_| !part.has_rollouts()) {
        let tables = counted(count, "table");
        part.notice(None, format!("The run logged {tables}. Any rollouts in them are read from files/media/table."));
    }
}
