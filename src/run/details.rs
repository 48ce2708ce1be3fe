//! What a run says about itself: its details, checkpoints and logs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Step, step_from};
use crate::base::json;

/// The `run` object, kept whole so that unknown fields are shown and exported.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Details(pub Map<String, Value>);

impl Details {
    /// The key of a sentence that says why the run has no training rollouts, where the trainer is the cause.
    pub const NO_TRAINING_ROLLOUTS: &str = "no_training_rollouts";

    /// The key of the name of the component that the trainer itself goes by in validation.
    pub const VALIDATION_METRIC: &str = "validation_metric";
    /// The key of the name of the run's only logged validation set, whose curves are under `eval`.
    pub const VALIDATION_SET: &str = "validation_set";
    /// The key of the number of answers that each check is said to have.
    pub const ANSWERS_PER_CHECK: &str = "answers_per_check";

    const KNOWN: [&str; 9] =
        ["id", "name", "model", "status", "total_steps", "max_reward", "cost_per_hour", "updated_at", "config"];

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.replace(key, value.into());
    }

    /// Sets a detail, and returns what it was.
    pub fn replace(&mut self, key: &str, value: Value) -> Option<Value> {
        // A known key is stored in lower case, however the file spells it.
        let known = Self::KNOWN.into_iter().find(|known| known.eq_ignore_ascii_case(key));
        self.0.insert(known.unwrap_or(key).into(), value)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        let value = self.0.get(key).filter(|value| !value.is_null())?;
        Some(json::to_text(value).into_owned()).filter(|text| !text.is_empty())
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        json::number_in(self.0.get(key)?)
    }

    pub fn total_steps(&self) -> Option<Step> {
        step_from(self.number("total_steps")?).ok()
    }

    pub fn status_is(&self, status: &str) -> bool {
        self.text("status").is_some_and(|text| text.trim().eq_ignore_ascii_case(status))
    }

    pub fn has_failed(&self) -> bool {
        ["failed", "failure", "error", "errored", "crashed"].iter().any(|status| self.status_is(status))
    }

    /// An `error` that is text, with any `traceback` beside it, or an object that holds both.
    pub(super) fn error(&self) -> Option<LogEntry> {
        let detail = |key: &str| self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value);
        let text = |value: &Value| value.as_str().filter(|text| !text.trim().is_empty()).map(String::from);
        let error = detail("error").unwrap_or(&Value::Null);
        let message = text(error).or_else(|| json::plain_text(error, "message"));
        let traceback = json::plain_text(error, "traceback").or_else(|| text(detail("traceback")?));
        if message.is_none() && traceback.is_none() {
            return None;
        }
        Some(LogEntry { level: "ERROR".into(), message: message.unwrap_or_default(), traceback, ..LogEntry::default() })
    }

    /// Whether its status is final. With no status, or one that is not known, it may yet grow.
    #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "only the page follows a run"))]
    pub fn has_ended(&self) -> bool {
        let finished = ["complete", "completed", "succeeded", "success", "finished", "done"];
        let stopped = ["cancelled", "canceled", "killed", "stopped", "out_of_credits", "billing_error"];
        self.has_failed() || finished.iter().chain(&stopped).any(|status| self.status_is(status))
    }

    /// Whether more steps may still come.
    pub fn is_live(&self) -> bool {
        ["pending", "active", "stalled", "running", "queued", "paused"].iter().any(|status| self.status_is(status))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checkpoint {
    pub step: Step,
    pub id: Option<String>,
    pub elapsed_seconds: Option<f64>,
    /// Fields that Rollscope does not know.
    pub extra: Map<String, Value>,
}

impl Checkpoint {
    pub fn from_value(value: &Value) -> Result<Self, String> {
        let number = |name| json::field(value, name).and_then(json::number_in);
        Ok(Self {
            step: step_from(number("step").ok_or("this checkpoint has no step")?)?,
            id: json::plain_text(value, "id"),
            elapsed_seconds: number("elapsed_seconds"),
            extra: fields_except(value, &["step", "id", "elapsed_seconds"]),
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    pub time: Option<String>,
    /// In capitals.
    pub level: String,
    pub message: String,
    pub traceback: Option<String>,
    /// Fields that Rollscope does not know, as a JSON object.
    pub extra: Option<String>,
}

impl LogEntry {
    pub fn from_value(value: &Value) -> Self {
        let extra = fields_except(value, &["time", "level", "message", "traceback"]);
        let level = json::plain_text(value, "level").map_or("INFO".into(), |level| level.trim().to_ascii_uppercase());
        let bare_line = || if value.is_object() { String::new() } else { json::to_text(value).into_owned() };
        Self {
            time: json::plain_text(value, "time"),
            level: if level == "WARN" { "WARNING".into() } else { level },
            message: json::plain_text(value, "message").unwrap_or_else(bare_line),
            traceback: json::plain_text(value, "traceback"),
            extra: if extra.is_empty() { None } else { Some(json::to_text(&Value::Object(extra)).into_owned()) },
        }
    }

    /// The `logs` of a row.
    pub fn all_in(row: &Value) -> Vec<Self> {
        match json::field(row, "logs") {
            Some(Value::Array(entries)) => entries.iter().map(Self::from_value).collect(),
            entry => entry.into_iter().map(Self::from_value).collect(),
        }
    }

    pub fn is_error(&self) -> bool {
        matches!(self.level.as_str(), "ERROR" | "CRITICAL" | "FATAL")
    }
}

/// The fields of an object other than the `known` ones.
pub(super) fn fields_except(object: &Value, known: &[&str]) -> Map<String, Value> {
    let is_known = |key: &str| known.iter().any(|name| name.eq_ignore_ascii_case(key.trim()));
    let fields = object.as_object().into_iter().flatten();
    fields.filter(|(key, _)| !is_known(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
}
