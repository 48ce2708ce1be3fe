//! Hosted reinforcement fine-tuning at OpenAI and Azure, from saved files.

mod answers;
mod eval_runs;
mod job;
mod metrics;
mod trace;

use serde_json::Value;

use self::answers::Answers;
use self::eval_runs::Notes;
use crate::base::json::{self, take};
use crate::import::formats::{
    self, EachRow, Evidence, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink, by_keys, by_rows,
    convert,
};
use crate::import::part::Part;
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{names, paths};
use crate::run::Details;

pub const TRAINER: Trainer = Trainer {
    name: "OpenAI and Azure fine-tuning",
    formats: &[
        Format::new("Hosted validation answers", detect_download).on(Evidence::Signature),
        Format::new("Hosted API objects", detect_objects).on(Evidence::Signature),
        Format::new("Hosted validation export", detect_export),
        Format::new("Hosted results CSV", detect_results),
    ],
    joining: JoinRules {
        uses_sibling_folders: true,
        // Answers have ids, which say exactly what is repeated.
        removes_repeats_itself: true,
        may_share_steps: eval_runs::are_of_one_eval_run,
        before_grouping: Some(eval_runs::place_answers),
        after_merging: Some(after_merging),
        ..JoinRules::OWN_NAMES
    },
    ..Trainer::DEFAULT
};

fn after_merging(part: &mut Part) {
    let why =
        "Hosted fine-tuning services do not hand out training rollouts, only validation answers and logged curves.";
    part.run.details.set(Details::NO_TRAINING_ROLLOUTS, why);
    // Events come newest first, and pages of them overlap.
    part.run.logs.sort_by(|a, b| (&a.time, &a.extra).cmp(&(&b.time, &b.extra)));
    part.run.logs.dedup();
}

/// `Step_N.json` and `download_summary.json`, as Microsoft's sample downloader saves them.
fn detect_download(head: &Head) -> Option<Opened> {
    let has_answers = head.has_key("items") && (head.has_key("run_name") || head.has_key("run_id"));
    (has_answers || head.has_key("runs_summary")).then(|| by_keys(Download::default()))
}

#[derive(Clone, Default)]
struct Download {
    answers: Answers,
    name: Option<String>,
}

impl Reader for Download {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        match (record.key.to_ascii_lowercase().as_str(), record.is_item) {
            ("run_id", _) => {
                sink.part.notes.edit(|notes: &mut Notes| notes.eval_run = Some(json::text(record.bytes).into()))
            }
            ("run_name", _) => self.name = Some(json::text(record.bytes).into()),
            ("total_items", _) => {
                sink.part.describe(&serde_json::json!({Details::ANSWERS_PER_CHECK: json::parse(record.bytes)?}));
            }
            ("items", true) => self.answers.read(object(record)?, record.place.line, sink)?,
            ("runs_summary", true) => job::note_eval_run(&object(record)?, "run_id", sink),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        if let Some(step) = self.name.as_deref().and_then(paths::labelled_step) {
            sink.part.notes.edit(|notes: &mut Notes| {
                let id = notes.eval_run.get_or_insert_with(|| format!("Step {step}"));
                notes.steps_by_eval_run.insert(id.clone(), step);
            });
        }
        Ok(())
    }
}

/// No key at the top of these services' objects is the user's, so their case carries nothing.
fn object(record: &Record) -> Result<Value, Reject> {
    Ok(json::with_lower_keys(formats::object(record)?))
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
    is_long_page.then(|| Opened::new(Framer::Values, Objects::default()))
}

fn detect_export(head: &Head) -> Option<Opened> {
    head.has_all(&["item", "sample", "grades"]).then(|| by_rows(head, Objects::default()))
}

#[derive(Clone, Default)]
struct Objects {
    answers: Answers,
}

impl Reader for Objects {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut value = object(record)?;
        let line = record.place.line;
        let has_more_pages = value["has_more"] == true;
        let objects = match value.get_mut("data") {
            Some(Value::Array(page)) => std::mem::take(page),
            _ => vec![value],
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
            sink.skip_if_rejected(line, outcome)?;
        }
        sink.part.notes.edit(|notes: &mut Notes| notes.has_more_pages = has_more_pages);
        Ok(())
    }
}

fn detect_results(head: &Head) -> Option<Opened> {
    let is_mean = |name: &String| {
        names::words(name).concat() == "fullvalidmeanreward" || name.trim().eq_ignore_ascii_case("train_mean_reward")
    };
    (head.has("step") && head.columns.iter().any(is_mean)).then(|| by_rows(head, EachRow(read_results_row)))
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
