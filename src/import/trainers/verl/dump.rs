//! verl's rollout and validation dumps: a file for each step, and a line for each rollout.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::Notes;
use crate::base::json::{self, field, take};
use crate::import::Subject;
use crate::import::formats::{
    Converter, Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object, object_around,
};

const TEXT_FIELDS: [&str; 2] = ["input", "output"];
const BY_TEXT_AND_REFERENCE: &str = "text and reference";
/// Validation repeats the total at 32-bit precision.
const SAME_TOTAL_WITHIN: f64 = 1e-4;

pub fn detect(head: &Head) -> Option<Opened> {
    let is_dump = head.has_all(&["input", "output", "score", "step"]) && head.cells("input").all(Value::is_string);
    (is_dump && head.is_json() && !head.has_any(&["split", "mode", "phase"])).then(|| by_rows(head, Dump::default()))
}

#[derive(Clone, Default)]
struct Dump {
    fields: Fields,
    /// The V1 trainer writes a line for each output of a rollout: by step and rollout, then by the output's index.
    outputs: BTreeMap<String, BTreeMap<u32, Output>>,
}

/// How a line's fields are read.
#[derive(Clone, Default)]
struct Fields {
    reward: String,
    ignores_reference: bool,
}

#[derive(Clone)]
struct Output {
    record: Value,
    line: u64,
}

impl Reader for Dump {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        // Load balancing reorders the rows, and a repeated step writes over its file.
        sink.part.is_unordered = true;
        sink.part.notes.set(Notes::Dump { has_reward_field: head.has("reward") });
        self.fields.reward = reward_field(head, sink)?;
        if head.cells("gts").next().is_some() {
            let choices = [BY_TEXT_AND_REFERENCE, "text"];
            let chosen = sink.guess(Subject::PromptIdentity, choices[0], "verl writes no prompt id.", &choices)?;
            self.fields.ignores_reference = chosen == "text";
        }
        sink.convert_with(Rc::new(self.fields.clone()))
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let line = record.place.line;
        let (fields, texts) = object_around(record.bytes, &TEXT_FIELDS)?;
        let uid = json::plain_text(&fields, "uid").unwrap_or_default();
        if is_padding(&uid) {
            sink.part.notice(None, "Rows that only fill up a batch are left out, as they are of verl's own means.");
            return Ok(());
        }
        let Some((rollout, index)) = rollout_and_output(&uid) else {
            return sink.row_of(record, &texts.write(&self.fields.to_row(fields, json!({}))?));
        };
        let mut record = object(record)?;
        // This puts their names in lower case.
        for name in ["step", "input", "output"] {
            record[name] = take(&mut record, name);
        }
        let key = format!("{} {rollout}", record["step"]);
        self.outputs.entry(key).or_default().insert(index, Output { record, line });
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        for (key, mut outputs) in std::mem::take(&mut self.outputs) {
            let Some((_, Output { record: mut last, line })) = outputs.pop_last() else { continue };
            // The uuid names the group. It is drawn afresh at each step, so it is no prompt id.
            let mut row = json!({"group": key.rsplit_once('_').map(|(group, _)| group)});
            if let Some(first) = outputs.values().next() {
                let records = outputs.values().map(|output| &output.record).chain([&last]);
                row["messages"] =
                    records.map(|record| json!({"role": "assistant", "content": record["output"]})).collect();
                // Later inputs hold the exchange so far; only the first is the prompt.
                last["last_input"] = std::mem::replace(&mut last["input"], first.record["input"].clone());
                take(&mut last, "output");
            }
            let outcome = self.fields.to_row(last, row).and_then(|row| sink.row(&row, line));
            sink.skip_if_rejected(line, outcome)?;
        }
        Ok(())
    }
}

impl Converter for Fields {
    fn row(&self, record: &[u8]) -> Option<Vec<u8>> {
        let (fields, texts) = object_around(record, &TEXT_FIELDS).ok()?;
        Some(texts.write(&self.to_row(fields, json!({})).ok()?))
    }
}

impl Fields {
    fn to_row(&self, mut record: Value, mut row: Value) -> Result<Value, Reject> {
        row["step"] = convert::step(Some(&take(&mut record, "step")))?.into();
        row["prompt"] = take(&mut record, "input");
        row["completion"] = take(&mut record, "output");
        if !self.ignores_reference {
            row["reference"] = take(&mut record, "gts");
        }
        row["reward"] = take(&mut record, &self.reward);
        let other_totals = ["score", "reward"].map(|name| (name, take(&mut record, name)));
        convert::move_numbers(&mut record, &mut row);
        for (name, total) in other_totals {
            if totals_differ(Some(&total), Some(&row["reward"])) {
                record[name] = total;
            }
        }
        Ok(convert::with_rest(row, record))
    }
}

/// The V1 trainer's `uid` is `<uuid>_<attempt>_<output>`.
fn rollout_and_output(uid: &str) -> Option<(&str, u32)> {
    let (rollout, output) = uid.rsplit_once('_')?;
    let (_, attempt) = rollout.rsplit_once('_')?;
    attempt.parse::<u32>().ok()?;
    Some((rollout, output.parse().ok()?))
}

/// The V1 trainer fills a batch up with empty rows, whose `uid` begins with `pad` and 32 hex digits.
fn is_padding(uid: &str) -> bool {
    let digits = uid.strip_prefix("pad").and_then(|rest| rest.split('_').next());
    digits.is_some_and(|digits| digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn totals_differ(a: Option<&Value>, b: Option<&Value>) -> bool {
    match (a.and_then(json::number_in), b.and_then(json::number_in)) {
        (Some(a), Some(b)) => (a - b).abs() > SAME_TOTAL_WITHIN,
        _ => false,
    }
}

fn reward_field(head: &Head, sink: &mut Sink) -> Result<String, Fault> {
    let has_two_totals = head.rows.iter().any(|row| totals_differ(field(row, "score"), field(row, "reward")));
    if !has_two_totals && !sink.options.overrides_any(Subject::RewardField) {
        return Ok("score".into());
    }
    let could_be_reward =
        |name: &&str| *name != "step" && (["reward", "score"].contains(name) || head.cells(name).any(Value::is_number));
    let mut choices: Vec<&str> = head.columns.iter().map(String::as_str).filter(could_be_reward).collect();
    // Training dumps have no `reward`: there the score is all there is.
    if !head.has("reward") {
        choices.push("reward");
    }
    let reason = "The rows' score and reward differ, as when a penalty is applied after scoring.";
    let chosen = sink.guess(Subject::RewardField, "score", reason, &choices)?;
    Ok(if head.has(&chosen) { chosen } else { "score".into() })
}
