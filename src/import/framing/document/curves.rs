//! Curves that a document keeps a name at a time: lists beside a list of steps, pairs of a step and a value, or
//! values keyed by step.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::json;
use crate::import::{Role, names, paths};
use crate::run::{Split, Step, excerpt, step_from};

const POSITIONS_ARE_STEPS: &str = "The document gives no steps, so the values of each list are numbered from 1.";

pub struct Curves {
    /// A row for each step.
    pub rows: Vec<Value>,
    pub left_out: Vec<String>,
    pub assumption: Option<&'static str>,
    /// Whether the object has a list of steps.
    pub has_steps: bool,
}

struct List<'a> {
    name: &'a str,
    values: Vec<&'a Value>,
}

struct Axis {
    split: Option<Split>,
    steps: Vec<Step>,
    /// 0 is the surest name.
    rank: usize,
}

fn step_in(value: &Value) -> Option<Step> {
    step_from(json::number_in(value)?).ok()
}

fn is_number(value: &Value) -> bool {
    value.is_null() || value.is_number() || value.as_str().is_some_and(|text| json::number(text.as_bytes()).is_ok())
}

impl Axis {
    fn of(list: &List) -> Option<Self> {
        let mut words = names::words(list.name);
        words.retain(|word| Split::named(word).is_none());
        let name = words.concat();
        let singular = name.strip_suffix('s').unwrap_or(&name);
        let rank =
            names::rank(Role::Step, singular).or(["episode", "update"].contains(&singular).then_some(usize::MAX))?;
        let steps: Vec<Step> = list.values.iter().map(|value| step_in(value)).collect::<Option<_>>()?;
        // A list of how many steps each episode took goes up and down.
        let falls = steps.windows(2).filter(|pair| pair[0] >= pair[1]).count();
        (falls * 10 < steps.len()).then(|| Self { split: names::split_in(list.name), steps, rank })
    }
}

/// `None` for an object with no curves, or whose lists have an item for each rollout.
pub fn in_object(object: &Value, is_beside_steps: bool) -> Option<Curves> {
    let is_text_list = |(name, cell): (&String, &Value)| {
        let roles = [Role::Prompt, Role::PromptId, Role::Completion];
        cell.as_array().is_some_and(|items| !items.is_empty() && !items[0].is_object())
            && roles.iter().any(|&role| names::rank(role, name).is_some())
    };
    if json::entries(object).any(is_text_list) {
        return None;
    }
    // pandas keys each column, the step's too, by the row's number.
    let is_by_row =
        json::entries(object).any(|(name, cell)| cell.is_object() && names::rank(Role::Step, name).is_some());
    let mut lists = Vec::new();
    let mut axes = Vec::new();
    for (name, cell) in json::entries(object) {
        let values: Vec<&Value> = match cell {
            Value::Object(cells) if is_by_row => cells.values().collect(),
            _ => json::list(cell).iter().collect(),
        };
        if !values.is_empty() && values.iter().all(|value| is_number(value)) {
            let list = List { name, values };
            match Axis::of(&list) {
                Some(axis) => axes.push(axis),
                None => lists.push(list),
            }
        }
    }
    axes.sort_by_key(|axis| axis.rank);

    let has_steps = !axes.is_empty();
    let mut curves = Curves { rows: Vec::new(), left_out: Vec::new(), assumption: None, has_steps };
    if !has_steps && let Some(length) = length_of_history(&lists) {
        axes.push(Axis { split: None, steps: (1..).take(length).collect(), rank: 0 });
        curves.assumption = Some(POSITIONS_ARE_STEPS);
    }
    let mut rows: BTreeMap<Step, Value> = BTreeMap::new();
    let mut set = |name: &str, step: Step, value: &Value| {
        rows.entry(step).or_insert_with(|| json!({"step": step}))[name] = value.clone();
    };
    for list in &lists {
        let split = names::split_in(list.name);
        let fitting = || axes.iter().filter(|axis| axis.steps.len() == list.values.len());
        let Some(axis) = fitting().find(|axis| axis.split == split).or_else(|| fitting().next()) else {
            // Settings and intervals are short lists too.
            if names::is_score(list.name) || list.values.len() > 3 {
                let name = excerpt(list.name, 80);
                curves.left_out.push(format!("the list {name:?}, since no list of steps has its length"));
            }
            continue;
        };
        let prefix = if split.is_none() && axis.split == Some(Split::Eval) { "eval/" } else { "" };
        for (step, value) in axis.steps.iter().zip(&list.values) {
            set(&format!("{prefix}{}", list.name), *step, value);
        }
    }
    for (name, cell) in json::entries(object).filter(|_| !is_by_row) {
        for (step, value) in points(name, cell, has_steps || is_beside_steps).unwrap_or_default() {
            set(name, step, value);
        }
    }
    curves.rows = rows.into_values().collect();
    (!curves.rows.is_empty()).then_some(curves)
}

/// The number of steps in lists that give none. A list of scores alone may as well have one for each question.
fn length_of_history(lists: &[List]) -> Option<usize> {
    let is_history = |list: &&List| {
        let is_mean = names::words(list.name).iter().any(|word| ["mean", "avg", "history"].contains(&word.as_str()));
        names::is_about_updates(list.name) || (is_mean && names::is_whole_reward(list.name))
    };
    let length = lists.iter().filter(is_history).map(|list| list.values.len()).max()?;
    (length > 2 && lists.iter().any(|list| names::is_score(list.name))).then_some(length)
}

/// A curve that gives its own steps. Bare numbers as keys may as well be a histogram's, or the k of pass@k.
fn points<'a>(name: &str, cell: &'a Value, takes_bare_numbers: bool) -> Option<Vec<(Step, &'a Value)>> {
    let words = names::words(name);
    if words.iter().any(|word| ["by", "per", "k", "distribution", "histogram", "counts"].contains(&word.as_str())) {
        return None;
    }
    let points: Vec<(Step, &Value)> = match cell {
        Value::Object(values) => {
            let step =
                |key: &String| paths::labelled_step(key).or_else(|| key.parse().ok().filter(|_| takes_bare_numbers));
            values.iter().map(|(key, value)| Some((step(key)?, value))).collect::<Option<_>>()?
        }
        _ => {
            let point = |pair: &'a Value| match json::list(pair) {
                [step, value] => Some((step_in(step)?, value)),
                _ => None,
            };
            let points: Vec<(Step, &Value)> = json::list(cell).iter().map(point).collect::<Option<_>>()?;
            Some(points).filter(|points| points.len() > 1 && points.is_sorted_by(|a, b| a.0 < b.0))?
        }
    };
    points.iter().all(|(_, value)| is_number(value)).then_some(points)
}
