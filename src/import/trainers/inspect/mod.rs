//! Inspect's evaluation logs: one JSON document, or a zip archive (`.eval`) of a header and samples.

mod events;
mod headline;
mod sample;

use serde_json::{Value, json};

use self::headline::Headline;
use super::records::parent;
use crate::base::json::{self, take};
use crate::import::formats::{
    ArchiveFormat, Evidence, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_keys,
};
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainer::{JoinRules, Trainer};
use crate::run::LogEntry;

const FORMAT_NAME: &str = "Inspect log";

pub const TRAINER: Trainer = Trainer {
    name: "Inspect",
    formats: &[Format::new(FORMAT_NAME, detect).on(Evidence::Signature)],
    archive: Some(ArchiveFormat { name: FORMAT_NAME, select_entries, reader: || Box::new(Log::default()) }),
    joining: JoinRules { after_merging: Some(forget_single_log), ..JoinRules::EVALUATIONS },
    ..Trainer::DEFAULT
};

fn detect(head: &Head) -> Option<Opened> {
    let is_log = head.has_key("eval") && head.has_key("version") && !head.has_key("format");
    (is_log && head.values_under("eval", 1).iter().any(|eval| eval["task"].is_string()))
        .then(|| by_keys(Log::default()))
}

/// An archive's header, and then its samples. Each is read as one record with no key.
fn select_entries(names: &[&str]) -> Option<Vec<usize>> {
    let find = |wanted: &str| names.iter().position(|name| *name == wanted);
    let is_sample = |name: &str| name.starts_with("samples/") && name.ends_with(".json");
    let mut positions: Vec<usize> = (0..names.len()).filter(|&at| is_sample(names[at])).collect();
    let header = match find("_journal/start.json") {
        // A log that was never finished has only the header that it began with.
        Some(start) => find("header.json").unwrap_or(start),
        None if positions.is_empty() => return None,
        None => find("header.json")?,
    };
    positions.insert(0, header);
    Some(positions)
}

#[derive(Clone, Default)]
struct Log {
    headline: Headline,
    /// The means, which a log has even with `log_samples` off.
    results: Value,
}

impl Reader for Log {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let key = record.key.to_ascii_lowercase();
        match key.as_str() {
            "samples" if !record.is_item => {}
            "" | "samples" => {
                let (rest, events) = sample::apart_from_events(record.bytes)?;
                if let Some((value, texts)) = sample::parse(&rest, key == "samples")? {
                    return sample::add(value, &texts, events, &mut self.headline, record.place.line, sink);
                }
                let mut value = json::parse(&rest)?;
                for key in ["eval", "status", "error", "results"] {
                    self.read_header(key, take(&mut value, key), sink);
                }
            }
            "eval" | "status" | "error" | "results" => self.read_header(&key, json::parse(record.bytes)?, sink),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        if sink.part.has_rollouts() { Ok(()) } else { self.headline.log_means(&self.results, sink) }
    }
}

impl Log {
    fn read_header(&mut self, key: &str, value: Value, sink: &mut Sink) {
        match (key, value.as_str()) {
            _ if value.is_null() => {}
            ("status", Some("success")) => sink.part.set_detail(key, "complete".into()),
            ("status", Some("error")) => sink.part.set_detail(key, "failed".into()),
            ("status", Some("started")) => sink.part.set_detail(key, "active".into()),
            ("status", _) => sink.part.set_detail(key, value),
            ("error", _) => {
                let (message, traceback) = (&value["message"], &value["traceback"]);
                sink.part.describe(&json!({"error": message, "traceback": traceback}));
                let entry = json!({"level": "ERROR", "message": message, "traceback": traceback});
                sink.part.add_log(LogEntry::from_value(&entry));
            }
            ("results", _) => {
                self.headline.declare(&value["headline"]);
                self.results = value;
            }
            _ => {
                self.headline.declare(&value["headline_metric"]);
                describe(&value, sink.part);
            }
        }
    }
}

fn describe(eval: &Value, part: &mut Part) {
    let name: Vec<String> = ["task", "model"].iter().filter_map(|name| json::plain_text(eval, name)).collect();
    part.describe(&json!({
        "id": eval["eval_id"], "name": name.join(" · "), "model": eval["model"], "task": eval["task"],
        "updated_at": eval["created"], "config": eval["config"],
    }));
    part.validation_set = json::plain_text(eval, "task");
    // One folder has the logs of every model, and the model's name may be all that gives a checkpoint's step.
    let model = json::plain_text(&eval["model_args"], "model_path").or_else(|| json::plain_text(eval, "model"));
    let folder = model.as_deref().unwrap_or_default().replace('/', "__");
    part.label = model;
    part.layout_path = Some(format!("{}{folder}/{}", parent(&part.path), paths::file_name(&part.path)));
}

/// A run of several logs is not named after the last.
fn forget_single_log(part: &mut Part) {
    if part.provenance.files.iter().filter(|file| file.format.is_some()).count() > 1 {
        for key in ["id", "name", "task"] {
            part.run.details.0.shift_remove(key);
        }
    }
}
