//! One of Inspect's samples as a rollout.

use serde_json::{Value, json};

use super::events;
use super::headline::Headline;
use crate::base::json::{self, LongTexts, field, take};
use crate::import::formats::{Reject, Sink, convert};
use crate::import::trainers::records::{into_list, put};

/// Where a sample has its prose. It is only moved, or joined to other text.
const TEXT_FIELDS: [&str; 5] = ["input", "content", "text", "reasoning", "completion"];

/// A record's bytes without its events, and those as they lie in the file.
pub fn apart_from_events(bytes: &[u8]) -> Result<(Vec<u8>, &[u8]), Reject> {
    let mut events = &[][..];
    let mut rest = vec![b'{'];
    json::scan::fields(bytes, |name, raw| {
        if name == b"events" {
            events = raw;
        } else if !name.starts_with(b"events") {
            let separator: &[u8] = if rest.len() > 1 { b",\"" } else { b"\"" };
            for piece in [separator, name, b"\":", raw] {
                rest.extend_from_slice(piece);
            }
        }
    })?;
    rest.push(b'}');
    Ok((rest, events))
}

/// `record` has no events. `None` for an archive's header, unless it `is_listed_as_sample`.
pub fn parse(record: &[u8], is_listed_as_sample: bool) -> Result<Option<(Value, LongTexts<'_>)>, Reject> {
    let (value, texts) = json::parse_around(record, &TEXT_FIELDS)?;
    Ok((is_listed_as_sample || field(&value, "epoch").is_some()).then_some((value, texts)))
}

pub fn add(
    mut sample: Value,
    texts: &LongTexts,
    events: &[u8],
    headline: &mut Headline,
    line: u64,
    sink: &mut Sink,
) -> Result<(), Reject> {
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
    let mut messages = into_list(take(&mut sample, "messages"));
    messages.iter_mut().for_each(show_what_was_said);
    let opening = messages.iter().take_while(|message| message["role"] != "assistant").count();
    // Worked examples in the input have assistant turns of their own.
    let given = messages.iter().rposition(|message| message["source"] == "input").map_or(0, |last| last + 1);
    let reply = messages.split_off(opening.max(given));
    // Without events there are only totals, which also hold the tokens of any model that graded.
    let model = sink.part.run.details.text("model").unwrap_or_default();
    let turns = reply.iter().filter(|message| message["role"] == "assistant").count();
    let usage = if turns > 1 { &sample["model_usage"][&model] } else { &output["usage"] };
    let stop_reason = output["choices"][0]["stop_reason"].as_str();
    let mut row = json!({
        "split": "eval",
        "prompt": if messages.is_empty() { input } else { messages.into() },
        "messages": reply,
        "reward": headline.reward(&scores, sink)?,
        "components": scores,
        "tokens": events::solving_tokens(events).or_else(|| json::number_in(&usage["output_tokens"])),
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
    sink.written_row(&texts.write(&convert::with_rest(row, sample)), line)
}

/// A failed tool call has its words in `error`, and redacted reasoning has them in `summary`, beside ciphertext.
fn show_what_was_said(message: &mut Value) {
    if let Some(error) = json::plain_text(&message["error"], "message") {
        let output = message["content"].as_str().map(|text| format!("{text}\nError: {error}"));
        match message.get_mut("content") {
            Some(Value::Array(parts)) => parts.push(json!({"type": "text", "text": format!("Error: {error}")})),
            _ => put(message, "content", output.unwrap_or(error).trim_start().into()),
        }
    }
    let parts = message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    for part in parts.filter(|part| part["type"] == "reasoning" && part["redacted"] == true) {
        let ciphertext = take(part, "reasoning");
        put(part, "reasoning", json::plain_text(part, "summary").unwrap_or_else(|| "(redacted)".into()).into());
        put(part, "encrypted_reasoning", ciphertext);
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
