//! Trackio's `PROJECT.db`, which holds every run of a project: curves, settings, alerts, tables and traces.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::records::decoded;
use super::trl;
use crate::base::json::{self, field, take};
use crate::import::formats::{DatabaseFormat, Fault, Reader, Record, Reject, Sink, convert, object};
use crate::import::part::Part;
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{Options, Role, names, paths};
use crate::run::{LogEntry, Split, Step};

pub const TRAINER: Trainer = Trainer {
    name: "Trackio",
    database: Some(DatabaseFormat {
        name: "Trackio database",
        required_tables: &["metrics"],
        tables: &["configs", "metrics", "traces", "alerts"],
        reader: || Box::new(Tables::default()),
    }),
    joining: JoinRules { before_merging: Some(find_trls_checks), ..JoinRules::OWN_NAMES },
    ..Trainer::DEFAULT
};

/// Unless a trainer gives Trackio its step, that counts logging calls, and the trainer's is among the values.
const TRAINERS_STEPS: [&str; 3] = ["train/global_step", "training/global_step", "global_step"];

#[derive(Clone, Default)]
struct Tables {
    /// Until the run logs something. One that never does is not shown.
    configs_by_run: HashMap<String, Value>,
    /// For each run, the trainer's step from each of Trackio's on.
    steps_by_run: HashMap<String, BTreeMap<Step, Step>>,
}

impl Reader for Tables {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut entry = object(record)?;
        let mut row = take(&mut entry, "row");
        let unknown = || "this row has no run_name, so the database is not Trackio's".to_string();
        let name = json::plain_text(&row, "run_name").ok_or_else(unknown)?;
        // Older files have only names.
        let run = json::plain_text(&row, "run_id").unwrap_or_else(|| name.clone());
        if entry["table"] == "configs" {
            sink.part.hold(record.bytes.len());
            self.configs_by_run.insert(run, decoded(take(&mut row, "config")));
            return Ok(());
        }
        if sink.part.label.as_ref() != Some(&run) {
            sink.switch_to(&run)?;
            sink.part.describe(&json!({"id": run, "name": name, "config": self.configs_by_run.remove(&run)}));
            // Tables are read before traces, so steps fall back between them.
            sink.part.is_unordered = true;
        }
        if entry["table"] == "alerts" {
            let words: Vec<String> = ["title", "text"].iter().filter_map(|name| json::plain_text(&row, name)).collect();
            let alert = json!({"time": row["timestamp"], "level": row["level"], "message": words.join(": ")});
            sink.part.add_log(LogEntry::from_value(&alert));
            return Ok(());
        }

        let own_step = convert::step(row.get("step"))?;
        let mut values = decoded(take(&mut row, "metrics"));
        let steps = self.steps_by_run.entry(run).or_default();
        if let Some(step) = TRAINERS_STEPS.iter().map(|name| take(&mut values, name)).find(|step| !step.is_null()) {
            let step = convert::step(Some(&step))?;
            // While the two agree, a call that lacks the trainer's step is at Trackio's.
            if step != own_step || !steps.is_empty() {
                sink.part.hold(32);
                steps.insert(own_step, step);
            }
        }
        let step = steps.range(..=own_step).next_back().map_or(own_step, |(_, &step)| step);
        if entry["table"] == "traces" {
            let trace: Value = ["messages", "metadata", "spans"]
                .into_iter()
                .map(|name| (name, decoded(take(&mut row, name))))
                .collect();
            return add_trace(trace, &json::to_text(&row["key"]), step, record.place.line, sink);
        }
        read_values(values, step, record.place.line, sink)
    }
}

fn read_values(values: Value, step: Step, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    if !values.is_object() {
        return Err("its metrics are not a JSON object".to_string().into());
    }
    let mut numbers = Vec::new();
    for (key, value) in json::entries(&values) {
        match value {
            // JSON has no NaN or infinity, so Trackio writes them as text.
            Value::Number(_) | Value::String(_) => {
                numbers.extend(json::to_text(value).parse::<f64>().ok().map(|number| (key.clone(), number)));
            }
            _ if value["_type"] == "trackio.table" => {
                for row in json::list(&value["_value"]) {
                    let outcome = add_table_row(row.clone(), key, step, line, sink);
                    sink.skip_if_rejected(line, outcome)?;
                }
            }
            _ => {}
        }
    }
    Ok(sink.part.log_all(step, &numbers)?)
}

fn split_of(key: &str) -> Split {
    paths::splits_in_name(key).first().copied().unwrap_or(Split::Train)
}

/// Removes the field that has the surest name for a role.
fn take_role(record: &mut Value, role: Role) -> Value {
    let ranked = json::entries(record).filter_map(|(name, _)| Some((names::rank(role, name)?, name.clone())));
    ranked.min().map(|(_, name)| take(record, &name)).unwrap_or_default()
}

fn add_trace(mut trace: Value, key: &str, step: Step, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let row = json!({
        "split": split_of(key).key(), "step": step,
        "messages": take(&mut trace, "messages"),
        "reward": take_role(&mut trace["metadata"], Role::Reward),
        "reference": take_role(&mut trace["metadata"], Role::Reference),
    });
    convert::add(row, trace, line, sink)
}

fn add_table_row(mut record: Value, key: &str, step: Step, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    if ["step", "prompt", "completion", "advantage"].iter().all(|name| field(&record, name).is_some()) {
        sink.part.lacks_total = true;
        return trl::Completions::default().add(record, json!({}), line, sink);
    }
    let mut row = json!({"split": split_of(key).key(), "step": step});
    for (name, role) in [("prompt", Role::Prompt), ("completion", Role::Completion), ("reward", Role::Reward)] {
        row[name] = take_role(&mut record, role);
    }
    if row["prompt"].is_null() || row["completion"].is_null() {
        sink.part.notice(None, format!("The table {key:?} is left out: it has no columns for a prompt and a reply."));
        return Ok(());
    }
    row["reference"] = take_role(&mut record, Role::Reference);
    convert::add(row, record, line, sink)
}

/// TRL's tables name no split here either.
fn find_trls_checks(parts: &mut [Part], options: &Options) -> Result<(), Fault> {
    match trl::TRAINER.joining.before_merging {
        Some(guess_splits) if parts.iter().any(|part| part.lacks_total) => guess_splits(parts, options),
        _ => Ok(()),
    }
}
