//! The settings in which two runs differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json;
use crate::run::Details;

/// The details of a run, outside its `config`, that are settings too.
const TOP_LEVEL_SETTINGS: [&str; 3] = ["model", "total_steps", "max_reward"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Setting {
    /// Nested settings are joined by dots: `weights.correct`.
    pub name: String,
    /// `None` for a run that does not have it.
    pub values: [Option<String>; 2],
}

/// In order of name.
pub fn differing(ours: &Details, theirs: &Details) -> Vec<Setting> {
    // A run with no config says nothing of its settings, which is not the same as differing in all of them.
    let with_config = ours.0.contains_key("config") && theirs.0.contains_key("config");
    let ours = flat_settings(ours, with_config);
    let theirs = flat_settings(theirs, with_config);
    let names: BTreeSet<&String> = ours.keys().chain(theirs.keys()).collect();
    let text = |value: Option<&Value>| value.map(|value| json::to_text(value).into_owned());
    let mut settings = Vec::new();
    for name in names {
        let our_value = ours.get(name).copied();
        let their_value = theirs.get(name).copied();
        if !is_same(our_value, their_value) {
            settings.push(Setting { name: name.clone(), values: [text(our_value), text(their_value)] });
        }
    }
    settings
}

/// Each setting that is not null, by its dotted name.
pub fn flat_settings(details: &Details, with_config: bool) -> BTreeMap<String, &Value> {
    let mut pending: Vec<(String, &Value)> = Vec::new();
    for key in TOP_LEVEL_SETTINGS {
        if let Some(value) = details.0.get(key) {
            pending.push((key.into(), value));
        }
    }
    if with_config && let Some(config) = details.0.get("config") {
        pending.push(("config".into(), config));
    }
    let mut settings = BTreeMap::new();
    while let Some((name, value)) = pending.pop() {
        if let Value::Object(fields) = value {
            pending.extend(fields.iter().map(|(key, field)| (format!("{name}.{key}"), field)));
        } else if !value.is_null() {
            settings.insert(name.strip_prefix("config.").unwrap_or(&name).to_string(), value);
        }
    }
    settings
}

/// 1 and 1.0 are the same setting.
fn is_same(ours: Option<&Value>, theirs: Option<&Value>) -> bool {
    match (ours, theirs) {
        (Some(Value::Number(a)), Some(Value::Number(b))) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => ours == theirs,
    }
}
