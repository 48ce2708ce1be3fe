//! The named numbers of a log's row. Those within objects get dotted names.

use std::collections::HashSet;

use serde_json::Value;

use crate::base::json;
use crate::import::formats::{Head, Record, Sink, convert};
use crate::import::names;

const MAX_DEPTH: usize = 4;

/// Calls `visit` with each cell that could be a number, and its name.
fn each_cell(prefix: &str, object: &Value, depth: usize, visit: &mut dyn FnMut(String, &Value)) {
    for (name, cell) in json::entries(object) {
        match cell {
            // W&B writes a histogram or an image as an object with a `_type`.
            Value::Object(fields)
                if depth < MAX_DEPTH && !fields.contains_key("_type") && !is_keyed_by_number(cell) =>
            {
                let prefix =
                    names::section(name).map_or_else(|| prefix.into(), |section| format!("{prefix}{section}."));
                each_cell(&prefix, cell, depth + 1, visit);
            }
            Value::Object(_) | Value::Array(_) | Value::Bool(_) => {}
            _ => visit([prefix, name].concat(), cell),
        }
    }
}

/// Such keys are the ids of questions or tokens, and would make curves without end.
fn is_keyed_by_number(object: &Value) -> bool {
    const MAX_NUMBERED_KEYS: usize = 20;
    json::entries(object).filter(|(key, _)| key.parse::<f64>().is_ok()).count() > MAX_NUMBERED_KEYS
}

/// The names of the numbers in a file's first rows.
pub fn names_in(head: &Head) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut names = Vec::new();
    for row in &head.rows {
        each_cell("", row, 1, &mut |name, cell| {
            if json::number_in(cell).is_some() && !seen.contains(&name) {
                seen.insert(name.clone());
                names.push(name);
            }
        });
    }
    names
}

pub fn of(row: &Value, record: &Record, sink: &mut Sink) -> Vec<(String, f64)> {
    let mut values = Vec::new();
    each_cell("", row, 1, &mut |name, cell| match cell
        .as_f64()
        .map_or_else(|| convert::number(&name, cell), |number| Ok(Some(number)))
    {
        Ok(Some(value)) => values.push((name, value)),
        Ok(None) if is_not_finite(cell, record) => values.push((name, f64::NAN)),
        Err(cause) if names::mentions_reward(&name) && !name.contains('.') => sink.part.skip(record.place.line, &cause),
        _ => {}
    });
    values
}

/// Python writes a bare `NaN` or `Infinity`, which is parsed as null. A true null here is a value that was not logged.
fn is_not_finite(cell: &Value, record: &Record) -> bool {
    match cell {
        Value::String(text) => text.trim().parse::<f64>().is_ok_and(|number| !number.is_finite()),
        _ => ["NaN", "Infinity"].iter().any(|word| memchr::memmem::find(record.bytes, word.as_bytes()).is_some()),
    }
}
