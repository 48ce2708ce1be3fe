//! `mlflow.db`, which holds every run.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::json;
use crate::import::formats::{Reader, Record, Reject, Sink, convert, object};

#[derive(Clone, Default)]
pub struct Tables {
    /// The details of each run, until its first metric. A run that has none is not shown.
    details_by_run: HashMap<String, Value>,
}

impl Reader for Tables {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let entry = object(record)?;
        let row = &entry["row"];
        let run = json::plain_text(row, "run_uuid").ok_or_else(|| "this row names no run".to_string())?;
        let key = json::to_text(&row["key"]);
        let table = entry["table"].as_str().unwrap_or_default();
        if table == "metrics" {
            return self.read_metric(&run, &key, row, sink);
        }
        sink.part.hold(record.bytes.len());
        let details = self.details_by_run.entry(run).or_default();
        match table {
            "runs" => {
                let status = json::to_text(&row["status"]);
                *details = super::details(&row["run_uuid"], &row["name"], &status, &row["lifecycle_stage"]);
            }
            "params" => details["config"][&*key] = row["value"].clone(),
            _ if key == "mlflow.runName" => details["name"] = row["value"].clone(),
            _ => details["tags"][&*key] = row["value"].clone(),
        }
        Ok(())
    }
}

impl Tables {
    fn read_metric(&mut self, run: &str, key: &str, row: &Value, sink: &mut Sink) -> Result<(), Reject> {
        if sink.part.label.as_deref() != Some(run) {
            sink.switch_to(run)?;
            sink.part.describe(&self.details_by_run.remove(run).unwrap_or_default());
        }
        if super::is_system_metric(key) {
            sink.part.notice(None, "Curves under system/, which sample the machine by the clock, are left out.");
            return Ok(());
        }
        // SQL has neither NaN nor infinity, so MLflow stores a flag for one and the largest number for the other.
        let value = match json::number_in(&row["value"]) {
            Some(value) if row["is_nan"] != 1 && value.abs() < f64::MAX => value,
            _ => f64::NAN,
        };
        Ok(super::log(sink.part, key, convert::step(row.get("step"))?, value)?)
    }
}
