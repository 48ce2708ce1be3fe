//! The settings in which two runs differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json;
use crate::run::Details;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// Nested settings are joined by dots: `weights.correct`.
    pub name: String,
    /// `None` for a run that does not have it.
    pub values: [Option<String>; 2],
}

/// By name.
pub fn differing(ours: &Details, theirs: &Details) -> Vec<Setting> {
    let mut settings: BTreeMap<String, [Option<&Value>; 2]> = BTreeMap::new();
    for (side, details) in [ours, theirs].into_iter().enumerate() {
        let own = ["model", "total_steps", "max_reward"].into_iter();
        let mut pending: Vec<(String, &Value)> =
            own.filter_map(|key| Some((key.into(), details.0.get(key)?))).collect();
        // A run with no config says nothing of its settings, which is not the same as differing in all of them.
        if ours.0.contains_key("config") && theirs.0.contains_key("config") {
            pending.extend(details.0.get("config").map(|config| ("config".into(), config)));
        }
        while let Some((name, value)) = pending.pop() {
            match value {
                Value::Object(fields) => pending.extend(fields.iter().map(|(key, it)| (format!("{name}.{key}"), it))),
                Value::Null => {}
                _ => {
                    settings.entry(name.strip_prefix("config.").unwrap_or(&name).into()).or_default()[side] =
                        Some(value)
                }
            }
        }
    }
    let is_same = |values: &[Option<&Value>; 2]| match values {
        [Some(Value::Number(a)), Some(Value::Number(b))] if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        [a, b] => a == b,
    };
    let text = |value: Option<&Value>| value.map(|value| json::to_text(value).into_owned());
    let differing = settings.into_iter().filter(|(_, values)| !is_same(values));
    differing.map(|(name, values)| Setting { name, values: values.map(text) }).collect()
}
