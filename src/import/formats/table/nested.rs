//! Fields within a row's objects, named by dotted paths such as `scores.total`.

use serde_json::Value;

use crate::base::json;
use crate::import::formats::Head;

const MAX_DEPTH: usize = 4;
/// An object with more fields than this is a look-up table, and not a record.
const MAX_FIELDS: usize = 200;
/// A row gets no further column once it has got this many.
const MAX_ADDED: usize = 1000;

/// Gives the row a column for each field within its objects, beside the objects themselves.
pub fn add_dotted_columns(row: &mut Value) {
    let mut added = Vec::new();
    for (name, cell) in json::entries(row).filter(|(name, _)| !name.eq_ignore_ascii_case("components")) {
        collect(name, cell, 1, &mut added);
    }
    if let Some(fields) = row.as_object_mut() {
        for (path, cell) in added {
            fields.entry(path).or_insert(cell);
        }
    }
}

fn collect(path: &str, cell: &Value, depth: usize, added: &mut Vec<(String, Value)>) {
    match only_item(cell) {
        _ if added.len() >= MAX_ADDED => {}
        Value::Object(fields) if depth < MAX_DEPTH && fields.len() <= MAX_FIELDS && !fields.contains_key("role") => {
            for (name, inner) in fields {
                collect(&format!("{path}.{name}"), inner, depth + 1, added);
            }
        }
        inner if depth > 1 => added.push((path.into(), inner.clone())),
        _ => {}
    }
}

/// A list of one stands for its item, unless that is a message.
fn only_item(cell: &Value) -> &Value {
    match json::list(cell) {
        [only] if only.get("role").is_none() => only,
        _ => cell,
    }
}

/// The column whose objects hold a dotted column; `None` for a column of the file's own.
pub fn object_of<'c>(head: &Head, column: &'c str) -> Option<&'c str> {
    let mut starts = column.match_indices('.').map(|(at, _)| &column[..at]);
    starts.find(|start| head.cells(start).any(|cell| only_item(cell).is_object()))
}

/// Removes a column and returns its cell. A field within an object is copied, so that the object stays whole.
pub fn take(row: &mut Value, column: &str) -> Value {
    match json::take(row, column) {
        Value::Null => within(row, column).cloned().unwrap_or_default(),
        cell => cell,
    }
}

/// A key may hold dots of its own, so each dot is tried.
fn within<'a>(object: &'a Value, path: &str) -> Option<&'a Value> {
    path.match_indices('.').find_map(|(at, _)| {
        let inner = only_item(json::field(object, &path[..at])?);
        let rest = &path[at + 1..];
        json::field(inner, rest).map(only_item).or_else(|| within(inner, rest))
    })
}
