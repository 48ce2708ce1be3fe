//! The API's job, event, checkpoint and eval run objects.

use serde_json::{Value, json};

use super::{Reject, Sink, convert, metrics};
use crate::base::json::{self, field};
use crate::import::paths;
use crate::run::{Checkpoint, LogEntry};

pub fn read_job(job: &Value, sink: &mut Sink) -> Result<(), Reject> {
    if job["method"]["type"].as_str().is_some_and(|method| method != "reinforcement") {
        return Err(format!("job {} is not reinforcement fine-tuning", job["id"]).into());
    }
    sink.switch_to(&json::plain_text(job, "id").unwrap_or_default())?;
    let status = match job["status"].as_str() {
        Some("succeeded") => json!("complete"),
        Some("running") => json!("active"),
        Some("queued" | "validating_files") => json!("pending"),
        _ => job["status"].clone(),
    };
    let mut config = job["method"]["reinforcement"]["hyperparameters"].as_object().cloned().unwrap_or_default();
    let settings = [("grader", &job["method"]["reinforcement"]["grader"]), ("seed", &job["seed"])];
    config.extend(
        settings.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.into(), value.clone())),
    );
    let updated_at = timestamp(field(job, "finished_at").unwrap_or(&job["created_at"]));
    sink.part.describe(&json!({
        "id": job["id"], "name": field(job, "user_provided_suffix").or(field(job, "suffix")), "model": job["model"],
        "status": status, "updated_at": updated_at, "config": config, "fine_tuned_model": job["fine_tuned_model"],
        "training_file": job["training_file"], "validation_file": job["validation_file"],
    }));
    if let Some(message) = json::plain_text(&job["error"], "message") {
        sink.part.add_log(LogEntry::from_value(&json!({"time": updated_at, "level": "ERROR", "message": message})));
    }
    Ok(())
}

pub fn read_event(event: &Value, sink: &mut Sink) -> Result<(), Reject> {
    let data = &event["data"];
    if event["type"] == "metrics" && data.is_object() {
        sink.part.describe(&json!({"total_steps": data["total_steps"]}));
        return metrics::log_all("", data, convert::step(field(data, "step"))?, sink);
    }
    let entry = json!({"time": timestamp(&event["created_at"]), "level": event["level"], "message": event["message"], "id": event["id"]});
    sink.part.add_log(LogEntry::from_value(&entry));
    Ok(())
}

pub fn read_checkpoint(saved: &Value, sink: &mut Sink) -> Result<(), Reject> {
    let step = convert::step(field(saved, "step_number"))?;
    let id = json::plain_text(saved, "fine_tuned_model_checkpoint").or_else(|| json::plain_text(saved, "id"));
    sink.part.add_checkpoint(Checkpoint { step, id, ..Checkpoint::default() });
    metrics::log_all("", &saved["metrics"], step, sink)
}

/// An eval run's name, `Step N`, is all that links its answers to a step.
pub fn note_eval_run(run: &Value, id_field: &str, sink: &mut Sink) {
    sink.part.is_companion = true;
    let step = run["name"].as_str().and_then(paths::labelled_step);
    sink.part.hints.eval_steps.extend(json::plain_text(run, id_field).zip(step));
}

/// Unix seconds in ISO 8601.
fn timestamp(seconds: &Value) -> Option<String> {
    let seconds = json::number_in(seconds).map(|seconds| seconds as u64).filter(|&seconds| seconds < 1 << 33)?;
    let (mut days, mut year, mut month) = (seconds / 86_400, 1970, 0);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if days < length {
            let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
            return Some(format!("{year}-{:02}-{:02}T{hour:02}:{minute:02}:{second:02}Z", month + 1, days + 1));
        }
        (days, year, month) = (days - length, year + month / 11, (month + 1) % 12);
    }
}

#[test]
fn seconds_become_a_date() {
    assert_eq!(timestamp(&json!(1_709_210_096)).as_deref(), Some("2024-02-29T12:34:56Z"));
}
