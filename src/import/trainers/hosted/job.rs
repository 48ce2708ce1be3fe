//! The API's job, event, checkpoint and eval run objects.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Notes, Reject, Sink, convert, metrics};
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
    for (name, value) in [("grader", &job["method"]["reinforcement"]["grader"]), ("seed", &job["seed"])] {
        if !value.is_null() {
            config.insert(name.into(), value.clone());
        }
    }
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
    let time = timestamp(&event["created_at"]);
    let entry = json!({"time": time, "level": event["level"], "message": event["message"], "id": event["id"]});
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
    if let (Some(id), Some(step)) = (json::plain_text(run, id_field), step) {
        sink.part.notes.edit(|notes: &mut Notes| notes.steps_by_eval_run.extend([(id, step)]));
    }
}

/// Unix seconds in ISO 8601.
fn timestamp(seconds: &Value) -> Option<String> {
    // A larger number is not in seconds.
    let seconds = json::number_in(seconds).filter(|&seconds| seconds < 2_f64.powi(33))?;
    Some(Timestamp::from_second(seconds.max(0.0) as i64).ok()?.to_string())
}

#[test]
fn seconds_become_a_date() {
    assert_eq!(timestamp(&json!(1_709_210_096)).as_deref(), Some("2024-02-29T12:34:56Z"));
}
