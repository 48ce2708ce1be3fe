//! Hosted reinforcement fine-tuning at OpenAI and Azure, from saved files.

mod answers;
mod job;
mod metrics;
mod trace;

use serde_json::Value;

use self::answers::Answers;
use super::{Family, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_keys, by_rows, convert};
use crate::base::json::{self, take};
use crate::import::{names, paths};

pub const DOWNLOAD: Format =
    Format { name: "Hosted validation answers", family: Family::Hosted, detect: detect_download };
pub const OBJECTS: Format = Format { name: "Hosted API objects", family: Family::Hosted, detect: detect_objects };
pub const EXPORT: Format = Format { name: "Hosted validation export", family: Family::Hosted, detect: detect_export };
pub const RESULTS: Format = Format { name: "Hosted results CSV", family: Family::Hosted, detect: detect_results };

/// `Step_N.json` and `download_summary.json`, as Microsoft's sample downloader saves them.
fn detect_download(head: &Head) -> Option<Opened> {
    let has_answers = head.has_key("items") && (head.has_key("run_name") || head.has_key("run_id"));
    (has_answers || head.has_key("runs_summary")).then(|| by_keys(Download::default()))
}

#[derive(Default)]
struct Download {
    answers: Answers,
    name: Option<String>,
}

impl Reader for Download {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        match (record.key.to_ascii_lowercase().as_str(), record.is_item) {
            ("run_id", _) => sink.part.hints.eval_run = Some(json::text(record.bytes).into()),
            ("run_name", _) => self.name = Some(json::text(record.bytes).into()),
            ("items", true) => self.answers.read(object(record)?, record.place.line, sink)?,
            ("runs_summary", true) => job::note_eval_run(&object(record)?, "run_id", sink),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        if let Some(step) = self.name.as_deref().and_then(paths::labelled_step) {
            let id = sink.part.hints.eval_run.get_or_insert_with(|| format!("Step {step}")).clone();
            sink.part.hints.eval_steps.insert(id, step);
        }
        Ok(())
    }
}

/// No key at the top of these services' objects is the user's, so their case carries nothing.
fn object(record: &Record) -> Result<Value, Reject> {
    Ok(json::with_lower_keys(super::object(record)?))
}

fn is_api_object(value: &Value) -> bool {
    let kind = json::plain_text(value, "object").unwrap_or_default();
    kind.starts_with("fine_tuning.job")
        || kind.starts_with("eval.run")
        || json::field(value, "datasource_item").is_some_and(Value::is_object)
}

/// Objects alone, in a list, in a page of the API, or in pages one after another.
fn detect_objects(head: &Head) -> Option<Opened> {
    let is_listed =
        |row: &Value| is_api_object(row) || json::field(row, "data").is_some_and(|data| is_api_object(&data[0]));
    if head.rows.iter().any(is_listed) {
        return Some(by_rows(head, Objects::default()));
    }
    // A page too large to be seen whole: pages after it are found as the values of a sequence.
    let is_long_page =
        head.rows.is_empty() && head.has_key("data") && head.values_under("data", 1).iter().any(is_api_object);
    is_long_page.then(|| super::framed(super::Framer::Values, Objects::default()))
}

fn detect_export(head: &Head) -> Option<Opened> {
    head.has_all(&["item", "sample", "grades"]).then(|| by_rows(head, Objects::default()))
}

#[derive(Default)]
struct Objects {
    answers: Answers,
}

impl Reader for Objects {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let (mut value, line) = (object(record)?, record.place.line);
        let is_page = value["data"].is_array();
        let has_more_pages = value["has_more"] == true;
        let objects = match if is_page { take(&mut value, "data") } else { value } {
            Value::Array(objects) => objects,
            single => vec![single],
        };
        for value in objects {
            let outcome = match value["object"].as_str().unwrap_or_default() {
                "fine_tuning.job" => job::read_job(&value, sink),
                "fine_tuning.job.event" => job::read_event(&value, sink),
                "fine_tuning.job.checkpoint" => job::read_checkpoint(&value, sink),
                "eval.run" => {
                    job::note_eval_run(&value, "id", sink);
                    Ok(())
                }
                _ => self.answers.read(value, line, sink),
            };
            sink.absorb(line, outcome)?;
        }
        sink.part.hints.has_more_pages = has_more_pages;
        Ok(())
    }
}

fn detect_results(head: &Head) -> Option<Opened> {
    let is_results = head.has("step")
        && head
            .columns
            .iter()
            .any(|name| names::words(name).concat() == "fullvalidmeanreward" || name == "train_mean_reward");
    is_results.then(|| by_rows(head, super::EachRow(read_results_row)))
}

fn read_results_row(mut row: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let step = convert::step(Some(&take(&mut row, "step")))?;
    let is_instant = row["eval_duration"].as_f64().is_some_and(|seconds| seconds < 1.0);
    if step == 1 && is_instant && row["full_valid_mean_reward"].is_number() {
        sink.part
            .notice(Some(line), "The check at step 1 took no time, so it was probably made before training began.");
    }
    for name in ["train_mean_reward", "full_valid_mean_reward"] {
        if let Err(cause) = convert::number(name, json::field(&row, name).unwrap_or(&Value::Null)) {
            sink.part.skip(line, &cause);
        }
    }
    metrics::log_all("", &row, step, sink)
}
