//! What the readers share in turning a trainer's record into one of Rollscope's rows.

use serde_json::{Map, Value};

use super::{Fault, Reject, Sink};
use crate::base::json;
use crate::import::{Subject, names, series};
use crate::run::{Step, excerpt, step_from, transcript};

/// Adds `row`, with the record's remaining fields carried along.
pub fn add(row: Value, rest: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    sink.row(&with_rest(row, rest), line)
}

/// `row`, with the record's remaining fields carried along.
pub fn with_rest(mut row: Value, rest: Value) -> Value {
    let (Some(fields), Value::Object(rest)) = (row.as_object_mut(), rest) else { return row };
    // A null reward says "not scored", where an absent one asks for the sum of the components.
    fields.retain(|name, value| name == "reward" || !(value.is_null() || value.as_object().is_some_and(Map::is_empty)));
    for (name, value) in rest {
        if value.is_null() {
            continue;
        }
        let is_taken = transcript::ROW_FIELDS.iter().chain(&["run"]).any(|own| own.eq_ignore_ascii_case(name.trim()));
        fields.insert(if is_taken { format!("original_{name}") } else { name }, value);
    }
    row
}

/// Moves the record's numbers into the row's components and metrics, going by their names.
pub fn move_numbers(record: &mut Value, row: &mut Value) {
    let Some(fields) = record.as_object_mut() else { return };
    // Beside bare numbers, digits in quotes are text, such as an extracted answer.
    let quotes_numbers = !fields.values().any(Value::is_number) && row.get("reward").is_none_or(Value::is_string);
    fields.retain(|name, value| {
        if quotes_numbers
            && value.is_string()
            && !names::may_be_digits(name)
            && let Some(number) = json::number_in(value)
        {
            *value = number.into();
        }
        let is_number = value.is_number() || value.is_boolean();
        if is_number {
            row[if names::is_counter(name) { "metrics" } else { "components" }][name] = value.take();
        }
        !is_number
    });
}

/// A step that the record has to give.
pub fn step(value: Option<&Value>) -> Result<Step, String> {
    let value = value.filter(|value| !value.is_null()).ok_or("this row has no step")?;
    match json::number_in(value) {
        Some(number) if !value.is_boolean() => step_from(number),
        _ => Err(format!("its step {} is not a number", excerpt(&value.to_string(), 40))),
    }
}

/// Logs every number of `values` at `step`. A trainer logs only what it measured, so a null was not a number.
pub fn log_numbers(values: &Value, step: Step, sink: &mut Sink) -> Result<(), Reject> {
    let mut numbers = Vec::new();
    for (name, value) in json::entries(values).filter(|(_, value)| !value.is_boolean()) {
        if let Some(number) = json::number_in(value) {
            numbers.push((name.clone(), number));
        } else if value.is_null() {
            if series::is_validation_score(name) {
                sink.part.notice(None, format!("{name} is not a number at step {step}, so that check is left out."));
            }
            numbers.push((name.clone(), f64::NAN));
        }
    }
    Ok(sink.part.log_all(step, &numbers)?)
}

/// Picks the reward among graders or scorers that have no total, and keeps to that choice.
#[derive(Clone, Default)]
pub struct RewardChoice {
    chosen: Option<String>,
}

impl RewardChoice {
    pub fn reward(&mut self, scores: &Value, sink: &mut Sink) -> Result<Value, Fault> {
        if self.chosen.is_none() {
            let names: Vec<&str> = json::entries(scores).map(|(name, _)| name.as_str()).collect();
            self.chosen = match names.as_slice() {
                [] => None,
                [only] => Some((*only).into()),
                [first, ..] => {
                    let reason = "There are several scores and no total, so the first is the reward.";
                    Some(sink.guess(Subject::RewardField, first, reason, &names)?)
                }
            };
        }
        Ok(self.chosen.as_ref().map(|name| scores[name].clone()).unwrap_or_default())
    }
}

/// A cell that has to be a number, or else say that it has none.
pub fn number(name: &str, cell: &Value) -> Result<Option<f64>, String> {
    json::number(json::to_text(cell).as_bytes()).map_err(|cause| format!("its {name} {cause}"))
}
