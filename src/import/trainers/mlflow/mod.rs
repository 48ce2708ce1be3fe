//! MLflow's tracking stores: the folder `mlruns`, and the SQLite database `mlflow.db`.

mod database;
mod file_store;

use serde_json::{Value, json};

use crate::base::limits::Limit;
use crate::import::formats::{DatabaseFormat, Evidence, Format};
use crate::import::part::Part;
use crate::import::trainer::{JoinRules, Trainer};
use crate::run::Step;

pub const TRAINER: Trainer = Trainer {
    name: "MLflow",
    formats: &[
        Format::new("MLflow metric", file_store::detect_metric).on(Evidence::Signature),
        Format::new("MLflow run details", file_store::detect_detail).on(Evidence::Signature),
    ],
    database: Some(DatabaseFormat {
        name: "MLflow database",
        required_tables: &["runs", "params", "metrics"],
        tables: &["runs", "params", "tags", "metrics"],
        reader: || Box::new(database::Tables::default()),
    }),
    joining: JoinRules { before_grouping: Some(file_store::gather_runs), ..JoinRules::CURVES },
    ..Trainer::DEFAULT
};

/// The machine's load is sampled by the clock, and its steps count those samples.
fn is_system_metric(key: &str) -> bool {
    key.starts_with("system/")
}

fn log(part: &mut Part, key: &str, step: Step, value: f64) -> Result<(), Limit> {
    // MLflow allows no `@`, so verl writes `mean@4` as `mean_at_4`.
    if key.starts_with("val-")
        && let Some((start, end)) = key.rsplit_once("_at_")
    {
        return part.log(&format!("{start}@{end}"), step, value);
    }
    part.log(key, step, value)
}

/// A run's details, from the fields that both stores have. The file store gives the status as a number.
fn details(id: &Value, name: &Value, status: &str, lifecycle_stage: &Value) -> Value {
    let status = match status {
        _ if lifecycle_stage == "deleted" => Some("deleted"),
        "RUNNING" | "1" => Some("active"),
        "SCHEDULED" | "2" => Some("pending"),
        "FINISHED" | "3" => Some("complete"),
        "FAILED" | "4" => Some("failed"),
        "KILLED" | "5" => Some("cancelled"),
        _ => None,
    };
    json!({"id": id, "name": Some(name).filter(|name| *name != ""), "status": status})
}
