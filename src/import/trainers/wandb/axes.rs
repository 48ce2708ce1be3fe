//! The step of each value in W&B's history. W&B's own step may only count the calls to `log`.

use std::collections::BTreeMap;

use super::counts_steps;
use super::records::Metric;
use crate::base::limits::MAX_NAMES;
use crate::import::series;
use crate::run::Split;

#[derive(Clone, Default)]
pub struct Axes {
    /// The x axes that the trainer defined, by a metric's name.
    by_name: BTreeMap<String, String>,
    /// The same, by what comes before a glob's star.
    by_prefix: BTreeMap<String, String>,
    /// The latest value of each axis and step column.
    latest: BTreeMap<String, f64>,
    /// The trainer's own step, once it has shown that W&B's is another.
    step_column: Option<String>,
    /// The training reward's. The optimiser's steps may have another, and several to a batch.
    reward_axis: Option<String>,
}

impl Axes {
    pub fn define(&mut self, metric: Metric) {
        if !counts_steps(&metric.x_axis) || self.by_name.len() + self.by_prefix.len() >= MAX_NAMES {
            return;
        }
        self.latest.entry(metric.x_axis.clone()).or_insert(0.0);
        match metric.glob.strip_suffix('*') {
            Some(prefix) => self.by_prefix.insert(prefix.into(), metric.x_axis),
            None => self.by_name.insert(metric.name, metric.x_axis),
        };
    }

    /// Takes the steps out of a row, and returns the rest by their steps.
    pub fn place(&mut self, mut row: Vec<(String, f64)>, own_step: f64) -> Vec<(f64, Vec<(String, f64)>)> {
        let in_row = |wanted: &str| row.iter().find(|(name, _)| name == wanted).map(|&(_, value)| value);
        let mut columns = series::step_columns().chain(["eval/global_step", "train/step"]);
        let given = columns.find_map(|column| Some((column, in_row(column)?)));
        if let Some((column, step)) = given {
            self.latest.insert(column.into(), step);
            if step != own_step {
                self.step_column = Some(column.into());
            }
        }
        row.retain(|(name, value)| self.latest.get_mut(name).map(|latest| *latest = *value).is_none());
        let undefined_step = match (given, &self.step_column) {
            (Some((_, step)), _) => step,
            (None, Some(column)) => self.latest[column],
            (None, None) => own_step,
        };
        if self.by_name.is_empty() && self.by_prefix.is_empty() {
            return vec![(undefined_step, row)];
        }

        let mut by_step: Vec<(f64, Vec<(String, f64)>)> = Vec::new();
        for (name, value) in row {
            let step = self.axis_for(&name).map_or(undefined_step, |axis| self.latest[&axis]);
            match by_step.iter_mut().find(|(known, _)| *known == step) {
                Some((_, values)) => values.push((name, value)),
                None => by_step.push((step, vec![(name, value)])),
            }
        }
        by_step
    }

    fn axis_for(&mut self, name: &str) -> Option<String> {
        let by_glob =
            || self.by_prefix.iter().rev().find(|(prefix, _)| name.starts_with(*prefix)).map(|(_, axis)| axis);
        let defined = self.by_name.get(name).or_else(by_glob)?.clone();
        if self.reward_axis.as_ref() == Some(&defined) {
            return Some(defined);
        }
        let placed = series::place(name);
        if placed.mode != Split::Train.key() {
            return Some(defined);
        }
        if self.reward_axis.is_none() && series::is_reward(&placed.name) {
            self.reward_axis = Some(defined.clone());
        }
        self.reward_axis.clone().or(Some(defined))
    }
}
