//! Inspect's evaluation logs: one JSON document, or a zip archive (`.eval`) of a header and samples.

use serde_json::{Value, json};

use super::convert::{self, Headline};
use super::{Family, Format, Head, Opened, Reader, Record, Reject, Sink, by_keys};
use crate::base::json::{self, field, take};

pub const LOG: Format = Format { name: "Inspect log", family: Family::Inspect, detect };

fn detect(head: &Head) -> Option<Opened> {
    let is_log = head.has_key("eval") && head.has_key("version") && !head.has_key("format");
    (is_log && head.values_under("eval", 1).iter().any(|eval| eval["task"].is_string()))
        .then(|| by_keys(Log::default()))
}

/// Takes an archive's header and samples, each as one record with no key.
pub fn archive_reader(sink: &mut Sink) -> Box<dyn Reader> {
    (sink.part.format, sink.part.family) = (LOG.name, LOG.family);
    Box::new(Log::default())
}

#[derive(Default)]
struct Log {
    headline: Headline,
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
                ["eval", "status"].iter().for_each(|key| describe(key, take(&mut value, key), sink));
                Ok(())
            }
            "eval" | "status" => {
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
    json::scan::fields(bytes, |name, raw| fields.extend((!name.starts_with(b"events")).then_some((name, raw))))?;
    fields.into_iter().map(|(name, raw)| Ok((json::key(name).into_owned(), json::parse(raw)?))).collect()
}

fn describe(key: &str, value: Value, sink: &mut Sink) {
    let details = match (key, value.as_str()) {
        ("status", Some("success")) => json!({"status": "complete"}),
        ("status", Some("error")) => json!({"status": "failed"}),
        ("status", Some("started")) => json!({"status": "active"}),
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
        attach(&mut sample, &attachments);
        let (mut scores, mut logs) = (json!({}), Vec::new());
        for (scorer, score) in json::entries(&sample["scores"]) {
            match &score["value"] {
                Value::Object(parts) => {
                    parts.iter().for_each(|(name, part)| scores[format!("{scorer}/{name}")] = number(part))
                }
                Value::Array(parts) => {
                    parts.iter().zip(1..).for_each(|(part, at)| scores[format!("{scorer}/{at}")] = number(part))
                }
                value if number(value).is_null() && !value.is_null() => {
                    sink.part
                        .notice(Some(line), format!("Scorer {scorer:?} gave a value that is not a grade or a number."));
                    scores[scorer] = Value::Null;
                }
                value => scores[scorer] = number(value),
            }
            logs.extend(
                json::plain_text(score, "explanation").map(|why| json!({"message": format!("{scorer}: {why}")})),
            );
        }
        let (input, output) = (take(&mut sample, "input"), take(&mut sample, "output"));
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
            "reward": self.headline.reward(&scores, sink)?,
            "components": scores,
            "tokens": usage["output_tokens"],
            "truncated": stop_reason.map(|reason| ["max_tokens", "model_length"].contains(&reason)),
            "logs": (!logs.is_empty()).then_some(logs),
            "metrics": {},
        });
        row["prompt_id"] = take(&mut sample, "id");
        row["reference"] = take(&mut sample, "target");
        row["error"] =
            Some(take(&mut sample, "error")).map(|error| field(&error, "message").unwrap_or(&error).clone()).into();
        for name in ["total_time", "working_time"] {
            row["metrics"][name] = take(&mut sample, name);
        }
        convert::add(row, sample, line, sink)
    }
}

fn number(value: &Value) -> Value {
    match value.as_str().map(|grade| grade.trim().to_ascii_lowercase()).as_deref() {
        Some("c" | "yes") => json!(1),
        Some("p") => json!(0.5),
        Some("i" | "n" | "no") => json!(0),
        _ => json::number_in(value).into(),
    }
}

/// Puts back the long texts that a log stores once and refers to.
fn attach(value: &mut Value, attachments: &Value) {
    match value {
        Value::String(text) => {
            if let Some(attached) = text.strip_prefix("attachment://").and_then(|key| attachments.get(key)) {
                *value = attached.clone();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| attach(item, attachments)),
        Value::Object(fields) => fields.values_mut().for_each(|item| attach(item, attachments)),
        _ => {}
    }
}
