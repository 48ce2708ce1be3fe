//! The config values in which a sweep's runs differ, and which of them tell one setting from another.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Member, names};
use crate::analysis::compare::flat_settings;
use crate::base::json;

/// One key, with its value in each run.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub key: String,
    pub values: Vec<Option<String>>,
}

pub struct Configs {
    /// By key.
    pub columns: Vec<Column>,
    /// A run with no config says nothing of its settings, which is not the same as differing in all of them.
    pub has_config: Vec<bool>,
}

impl Configs {
    pub fn of(members: &[Member]) -> Self {
        let mut values_by_key: BTreeMap<String, Vec<Option<String>>> = BTreeMap::new();
        let mut has_config = Vec::new();
        for (run, member) in members.iter().enumerate() {
            let mut settings = flat_settings(&member.run.details, true);
            // How long a run was meant to be is no setting, since all are compared at one step.
            settings.retain(|key, _| !["total_steps", "max_reward"].contains(&key.as_str()));
            has_config.push(!settings.is_empty());
            for (key, value) in settings {
                values_by_key.entry(key).or_insert_with(|| vec![None; members.len()])[run] = Some(text_of(value));
            }
        }
        Self { columns: values_by_key.into_iter().map(|(key, values)| Column { key, values }).collect(), has_config }
    }

    /// Whether a key has more than one value among some runs.
    pub fn differs(&self, column: &Column, runs: impl Iterator<Item = usize>) -> bool {
        let mut values = runs.filter(|&run| self.has_config[run]).map(|run| &column.values[run]);
        values.next().is_some_and(|first| values.any(|value| value != first))
    }

    /// By its whole name, or by its last parts where only one key ends in them.
    pub fn column(&self, key: &str) -> Option<&Column> {
        let ending = format!(".{key}");
        let mut endings = self.columns.iter().filter(|column| column.key.ends_with(&ending));
        let whole = self.columns.iter().find(|column| column.key == key);
        whole.or_else(|| endings.next().filter(|_| endings.next().is_none()))
    }
}

/// 1 and 1.0 give the same text, as do 1e-5 and "1e-05", which is how YAML 1.1 reads it.
fn text_of(value: &Value) -> String {
    let in_text = value.as_str().filter(|text| text.contains("e-")).and_then(|text| text.parse().ok());
    match value.as_f64().filter(|_| value.is_f64()).or(in_text) {
        Some(number) if number != 0.0 && number.abs() < 1e-3 => format!("{number:e}"),
        Some(number) => number.to_string(),
        None => json::to_text(value).into_owned(),
    }
}

impl Column {
    fn has_word(&self, wanted: &[&str]) -> bool {
        self.key.split(['.', '_', '-', '/']).any(|word| wanted.iter().any(|each| each.eq_ignore_ascii_case(word)))
    }

    fn ends_in(&self, wanted: &[&str]) -> bool {
        let last = self.key.rsplit(['.', '_', '-', '/']).next().unwrap_or_default();
        wanted.iter().any(|each| each.eq_ignore_ascii_case(last))
    }

    pub fn is_seed(&self) -> bool {
        self.ends_in(&["seed"])
    }

    /// Whether it says where or when a run was launched, or what it was called, and not how it was trained.
    pub fn is_bookkeeping(&self, members: &[Member]) -> bool {
        const OF_A_LAUNCH: [&str; 21] = [
            "dir",
            "directory",
            "id",
            "uuid",
            "timestamp",
            "date",
            "at",
            "ms",
            "runtime",
            "host",
            "hostname",
            "port",
            "pid",
            "url",
            "notes",
            "tags",
            "command",
            "commit",
            "sha",
            "flos",
            "created",
        ];
        const OUTPUTS: [&str; 11] =
            ["run", "exp", "experiment", "job", "project", "log", "output", "save", "resume", "start", "end"];
        if self.has_word(&["model", "env", "dataset"]) && !self.has_word(&["hub", "save", "output"]) {
            return false;
        }
        let names_its_run = |(value, member): (&Option<String>, &Member)| {
            value.as_ref().is_none_or(|value| value.contains(member.name) || names::parse(value).seed.is_some())
        };
        self.ends_in(&OF_A_LAUNCH)
            || self.key == "name"
            || self.has_word(&["wandb", "git", "slurm"])
            || (self.ends_in(&["name", "path", "time"]) && self.has_word(&OUTPUTS))
            || (self.is_unique() && self.values.iter().zip(members).all(names_its_run))
    }

    /// Every run has a value of its own.
    pub fn is_unique(&self) -> bool {
        self.values.iter().flatten().collect::<BTreeSet<_>>().len() == self.values.len()
    }
}
