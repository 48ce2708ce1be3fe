//! Inspect's evaluation logs: one JSON document, or a zip archive (`.eval`) of a header and samples.

use serde_json::{Value, json};

use crate::base::json::{self, field, take};
use crate::import::formats::convert::{self, RewardChoice};
use crate::import::formats::{ArchiveFormat, Evidence, Format, Head, Opened, Reader, Record, Reject, Sink, by_keys};
use crate::import::trainer::{JoinRules, Trainer};

const FORMAT_NAME: &str = "Inspect log";

pub const TRAINER: Trainer = Trainer {
    name: "Inspect",
    formats: &[Format::new(FORMAT_NAME, detect).on(Evidence::Signature)],
    archive: Some(ArchiveFormat { name: FORMAT_NAME, select_entries, reader: || Box::new(Log::default()) }),
    joining: JoinRules { is_one_run_per_file: true, ..JoinRules::DEFAULT },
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
    reward_choice: RewardChoice,
}

impl Reader for Log {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let key = record.key.to_ascii_lowercase();
        match key.as_str() {
            "samples" if !record.is_item => Ok(()),
            "" | "samples" => {
                let mut value = without_events(record.bytes)?;
                if field(&value, "epoch").is_some() || key == "samples" {
                    return self.read_sample(value, record.place.line, sink);
                }
                for key in ["eval", "status", "error"] {
                    describe(key, take(&mut value, key), sink);
                }
                Ok(())
            }
            "eval" | "status" | "error" => {
                describe(&key, json::parse(record.bytes)?, sink);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// A sample's events tell its messages over again, at many times their size.
fn without_events(bytes: &[u8]) -> Result<Value, Reject> {
    let mut fields = Vec::new();
    json::scan::fields(bytes, |name, raw| fields.push((name, raw)))?;
    fields.retain(|(name, _)| !name.starts_with(b"events"));
    fields.into_iter().map(|(name, raw)| Ok((json::key(name).into_owned(), json::parse(raw)?))).collect()
}

fn describe(key: &str, value: Value, sink: &mut Sink) {
    let details = match (key, value.as_str()) {
        ("status", Some("success")) => json!({"status": "complete"}),
        ("status", Some("error")) => json!({"status": "failed"}),
        ("status", Some("started")) => json!({"status": "active"}),
        ("error", _) if value.is_null() => return,
        ("error", _) => json!({"error": value["message"], "traceback": value["traceback"]}),
        ("status", _) => json!({"status": value}),
        _ => {
            let name: Vec<String> =
                ["task", "model"].iter().filter_map(|name| json::plain_text(&value, name)).collect();
            json!({
                "id": value["eval_id"], "name": name.join(" · "), "model": value["model"], "task": value["task"],
                "updated_at": value["created"], "config": value["config"],
            })
        }
    };
    sink.part.describe(&details);
}

impl Log {
    fn read_sample(&mut self, mut sample: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
        let attachments = take(&mut sample, "attachments");
        resolve_attachments(&mut sample, &attachments);
        let scores = scores_of(&sample, line, sink);
        let mut logs = Vec::new();
        for (scorer, score) in json::entries(&sample["scores"]) {
            if let Some(explanation) = json::plain_text(score, "explanation") {
                logs.push(json!({"message": format!("{scorer}: {explanation}")}));
            }
        }
        let input = take(&mut sample, "input");
        let output = take(&mut sample, "output");
        let mut messages = json::list(&take(&mut sample, "messages")).to_vec();
        let opening = messages.iter().take_while(|message| message["role"] != "assistant").count();
        // Worked examples in the input have assistant turns of their own.
        let given = messages.iter().rposition(|message| message["source"] == "input").map_or(0, |last| last + 1);
        let reply = messages.split_off(opening.max(given));
        // The totals also hold the tokens of any model that graded.
        let model = sink.part.run.details.text("model").unwrap_or_default();
        let turns = reply.iter().filter(|message| message["role"] == "assistant").count();
        let usage = if turns > 1 { &sample["model_usage"][&model] } else { &output["usage"] };
        let stop_reason = output["choices"][0]["stop_reason"].as_str();
        let mut row = json!({
            "split": "eval",
            "prompt": if messages.is_empty() { input } else { messages.into() },
            "messages": reply,
            "reward": self.reward_choice.reward(&scores, sink)?,
            "components": scores,
            "tokens": usage["output_tokens"],
            "truncated": stop_reason.map(|reason| ["max_tokens", "model_length"].contains(&reason)),
            "logs": (!logs.is_empty()).then_some(logs),
            "metrics": {},
        });
        row["prompt_id"] = take(&mut sample, "id");
        row["reference"] = take(&mut sample, "target");
        let error = take(&mut sample, "error");
        row["error"] = field(&error, "message").unwrap_or(&error).clone();
        for name in ["total_time", "working_time"] {
            row["metrics"][name] = take(&mut sample, name);
        }
        convert::add(row, sample, line, sink)
    }
}

/// A number for each scorer, or for each part of a scorer's value.
fn scores_of(sample: &Value, line: u64, sink: &mut Sink) -> Value {
    let mut scores = json!({});
    for (scorer, score) in json::entries(&sample["scores"]) {
        match &score["value"] {
            Value::Object(parts) => {
                for (name, part) in parts {
                    scores[format!("{scorer}/{name}")] = number(part);
                }
            }
            Value::Array(parts) => {
                for (part, position) in parts.iter().zip(1..) {
                    scores[format!("{scorer}/{position}")] = number(part);
                }
            }
            value => {
                scores[scorer] = number(value);
                if scores[scorer].is_null() && !value.is_null() {
                    let message = format!("Scorer {scorer:?} gave a value that is not a grade or a number.");
                    sink.part.notice(Some(line), message);
                }
            }
        }
    }
    scores
}

/// Inspect's grades are correct, partial, incorrect and no answer.
fn number(value: &Value) -> Value {
    match value.as_str().map(|grade| grade.trim().to_ascii_lowercase()).as_deref() {
        Some("c" | "yes") => json!(1),
        Some("p") => json!(0.5),
        Some("i" | "n" | "no") => json!(0),
        _ => json::number_in(value).into(),
    }
}

/// Puts back the long texts that a log stores once and refers to.
fn resolve_attachments(value: &mut Value, attachments: &Value) {
    match value {
        Value::String(text) => {
            if let Some(attached) = text.strip_prefix("attachment://").and_then(|key| attachments.get(key)) {
                *value = attached.clone();
            }
        }
        Value::Array(items) => {
            for item in items {
                resolve_attachments(item, attachments);
            }
        }
        Value::Object(fields) => {
            for item in fields.values_mut() {
                resolve_attachments(item, attachments);
            }
        }
        _ => {}
    }
}
