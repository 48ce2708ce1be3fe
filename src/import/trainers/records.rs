//! Small steps that many readers take on the way from a trainer's record to a row.

use serde_json::{Value, json};

use crate::base::json::{self, take};
use crate::import::paths;

/// The items of a list; none for any other value.
pub fn into_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

/// Removes a field of the object under `outer`, and leaves the rest of that object where it is.
pub fn take_within(record: &mut Value, outer: &str, name: &str) -> Value {
    record.get_mut(outer).map(|inner| take(inner, name)).unwrap_or_default()
}

/// Sets a field, if `object` is an object.
pub fn put(object: &mut Value, name: &str, value: Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.insert(name.into(), value);
    }
}

pub fn message(role: &str, content: Value) -> Value {
    json!({"role": role, "content": content})
}

/// A list for a row's field, where an empty one would claim that nothing was said.
pub fn list_or_null(items: Vec<Value>) -> Value {
    if items.is_empty() { Value::Null } else { items.into() }
}

/// `None` when there are no numbers.
pub fn mean(numbers: &[f64]) -> Option<f64> {
    (!numbers.is_empty()).then(|| numbers.iter().sum::<f64>() / numbers.len() as f64)
}

/// The sum of a list of numbers. `None` when it is empty or one is missing, since the rest would pass for the whole.
pub fn sum(list: &Value) -> Option<f64> {
    let items = json::list(list);
    if items.is_empty() { None } else { items.iter().map(json::number_in).sum() }
}

/// A value that is stored as JSON in a string, or else the value itself.
pub fn decoded(value: Value) -> Value {
    value.as_str().and_then(|text| json::parse(text.as_bytes()).ok()).unwrap_or(value)
}

/// The folder of a file or of another folder, as [`crate::import::part::Part::place_in`] takes it.
pub fn parent(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    &path[..path.len() - paths::file_name(path).len()]
}
