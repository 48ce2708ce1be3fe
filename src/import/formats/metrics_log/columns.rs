//! Whether a file is a log of curves, and which of its columns are not curves.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{steps, values};
use crate::base::json;
use crate::import::formats::{Head, table};
use crate::import::{Role, names, paths, series};
use crate::run::{Split, transcript};

/// Columns that say what kind of row each is, such as `train`, `rollout` or `eval`.
const KIND_COLUMNS: [&str; 10] =
    ["split", "type", "event", "kind", "phase", "mode", "stage", "record_type", "event_type", "log_type"];
/// Columns that name the validation set that a check is of.
const SET_COLUMNS: [&str; 6] = ["dataset", "benchmark", "data_source", "eval_set", "env", "set"];
/// Columns that tell apart the runs of a comparison, where one file holds them all.
const VARIANT_COLUMNS: [&str; 7] = ["method", "algorithm", "algo", "variant", "arm", "condition", "seed"];
/// A log that starts over has at least this many rows between two starts; a table sorted by question may have few.
const MIN_ROWS_PER_START: usize = 10;

#[derive(Clone, PartialEq)]
pub enum Steps {
    Column(String),
    /// Rows of training are counted.
    Counted,
    /// The file is the summary of one step, which only its path can give.
    InPath,
}

#[derive(Clone)]
pub struct Columns {
    pub steps: Steps,
    pub validation_step: Option<String>,
    pub kind: Option<String>,
    pub set: Option<String>,
    pub run: Option<String>,
    /// With `run`, their values tell one run from another.
    pub variants: Vec<&'static str>,
    /// It names the curve of the row's `value`.
    pub metric: Option<&'static str>,
}

/// The column that the user gave a role, if this file has it.
pub fn mapped<'h>(head: &'h Head, role: Role) -> Option<&'h String> {
    head.mapping?.iter().filter(|(known, _)| *known == role).find_map(|(_, name)| head.column(name))
}

impl Columns {
    pub fn of(head: &Head) -> Option<Self> {
        let roles = table::guess_roles(head);
        if head.rows.is_empty() || table::is_about_rollouts(head, &roles) || head.cells("run").any(Value::is_object) {
            return None;
        }
        let curves = values::names_in(head);
        let column = |role| {
            let guessed = roles.iter().find(|(known, _)| *known == role).map(|(_, column)| column);
            mapped(head, role).or(guessed).cloned()
        };
        let steps = steps_of(head, &curves)?;
        let metric = ["metric", "tag", "name", "key"].into_iter().find(|name| head.has(name) && head.has("value"));
        let is_text = |name: &&str| Some(*name) != metric && head.cells(name).any(Value::is_string);
        let names_split = |name: &&str| head.cells(name).any(|cell| cell.as_str().and_then(names::split_in).is_some());
        let kinds = || KIND_COLUMNS.into_iter().filter(is_text);
        let kind = column(Role::Split).or_else(|| kinds().find(names_split).or(kinds().next()).map(String::from));
        let is_kind = |name: &&str| kind.as_ref().is_some_and(|kind| kind.eq_ignore_ascii_case(name));
        let set = SET_COLUMNS.into_iter().filter(is_text).find(|name| !is_kind(name)).map(String::from);
        let validation_step = match &steps {
            Steps::Column(main) => steps::validation_column(head, main).cloned(),
            _ => None,
        };
        // A seed may also be drawn afresh at each step.
        let is_variant = |name: &&str| (1..=head.rows.len() / 2).contains(&distinct_count(head, name));
        let variants = VARIANT_COLUMNS.into_iter().filter(is_variant).collect();
        let columns = Self { steps, validation_step, kind, set, run: column(Role::Run), variants, metric };
        columns.is_log(head, &curves, column(Role::Reward).is_some()).then_some(columns)
    }

    /// The name of the run that a row is of.
    pub fn run_of(&self, row: &Value) -> Option<String> {
        let mut words: Vec<String> = self.run.iter().filter_map(|column| json::plain_text(row, column)).collect();
        for column in &self.variants {
            let value = json::plain_text(row, column);
            words.extend(value.map(|value| if *column == "seed" { format!("seed {value}") } else { value }));
        }
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// Whether one step has a row for each of several sets, among rows that are not marked as checks.
    pub fn has_rows_by_set(&self, head: &Head) -> bool {
        let (Steps::Column(step), Some(set)) = (&self.steps, &self.set) else { return false };
        let kind_of = |row| json::plain_text(row, self.kind.as_ref()?);
        let rows =
            head.rows.iter().filter(|row| kind_of(row).and_then(|kind| names::split_in(&kind)) != Some(Split::Eval));
        let mut set_by_place = BTreeMap::new();
        rows.filter_map(|row| Some(((json::plain_text(row, step), self.run_of(row)), json::plain_text(row, set)?)))
            .any(|(place, set)| *set_by_place.entry(place).or_insert_with(|| set.clone()) != set)
    }

    fn is_log(&self, head: &Head, curves: &[String], has_reward_column: bool) -> bool {
        if self.metric.is_some() || !matches!(self.steps, Steps::Column(_)) {
            return true;
        }
        let has_a_row_per_step = self.has_a_row_per_step(head);
        let has_reward = curves.iter().any(|name| series::is_reward(&series::place(name).name));
        let is_namespaced = curves.iter().any(|name| name.contains('/') && !name.contains(" /"));
        if is_namespaced && (has_reward || !has_reward_column || has_a_row_per_step) {
            return true;
        }
        let is_row_field = |name: &String| transcript::ROW_FIELDS.iter().any(|own| own.eq_ignore_ascii_case(name));
        let could_be_own_rows = head.is_json() && head.has("reward") && head.columns.iter().all(is_row_field);
        // Settings mention rewards and losses too, and are one row.
        let is_result = |name: &String| head.rows.len() > 1 && (names::is_score(name) || names::is_about_updates(name));
        let has_results = curves.iter().any(|name| is_mean_score(name) || is_result(name));
        let is_mapped = mapped(head, Role::Reward).is_some();
        has_a_row_per_step && !could_be_own_rows && (has_results || is_mapped)
    }

    /// A restart repeats a few steps, or runs through them again; a table of rollouts repeats each at once.
    fn has_a_row_per_step(&self, head: &Head) -> bool {
        let Steps::Column(step) = &self.steps else { return true };
        let columns = [Some(step), self.validation_step.as_ref(), self.kind.as_ref(), self.set.as_ref()];
        // Several producers may each write a row of their own fields to one step.
        let place_of = |row| {
            let fields: Vec<&String> =
                json::entries(row).filter(|(_, cell)| !cell.is_null()).map(|(name, _)| name).collect();
            (columns.map(|column| json::plain_text(row, column?)), self.run_of(row), fields)
        };
        let places: BTreeSet<_> = head.rows.iter().map(place_of).collect();
        let steps: Vec<_> = head.cells(step).filter_map(|cell| steps::parse(cell).ok()).collect();
        let starts = steps.chunk_by(|a, b| a < b).count();
        // Text that changes with each start may be a question, under a name that is not known.
        let is_text = |column: &str| head.cells(column).any(|cell| cell.is_string() && json::number_in(cell).is_none());
        let marks_starts = |column: &String| is_text(column) && distinct_count(head, column) == starts;
        places.len() * 3 > head.rows.len() * 2
            || (starts * MIN_ROWS_PER_START <= steps.len() && !head.columns.iter().any(marks_starts))
    }
}

fn distinct_count(head: &Head, column: &str) -> usize {
    head.cells(column).map(Value::to_string).collect::<BTreeSet<_>>().len()
}

/// Whether a curve is named as the mean reward, or as an accuracy.
pub fn is_mean_score(logged_name: &str) -> bool {
    let name = series::place(logged_name).name;
    series::is_reward(&name) || names::is_whole_reward(&name) || names::is_accuracy(&name)
}

fn steps_of(head: &Head, curves: &[String]) -> Option<Steps> {
    if let Some(column) = mapped(head, Role::Step).or_else(|| steps::main_column(head)) {
        return Some(Steps::Column(column.clone()));
    }
    if let Some(summary) = head.only_object() {
        let has_rows = json::entries(summary).any(|(_, cell)| cell[0].is_object());
        // A set's name may stand before its score, but settings have objects of weights named like scores.
        let is_of_a_set = |name: &str| {
            let is_weight = |section: &str| names::mentions_reward(section) || names::is_setting(section);
            name.rsplit_once(['.', '/']).is_some_and(|(set, score)| !is_weight(set) && is_mean_score(score))
        };
        let has_score = curves.iter().any(|name| is_mean_score(name) || is_of_a_set(name));
        let is_summary = has_score || mapped(head, Role::Reward).is_some();
        return (is_summary && !has_rows && paths::plainly_unrelated(head.path).is_none()).then_some(Steps::InPath);
    }
    let has_updates = curves.iter().any(|name| names::is_about_updates(name));
    (head.rows.len() > 2 && has_updates && curves.iter().any(|name| is_mean_score(name))).then_some(Steps::Counted)
}

/// The split of all the file's curves and the reason for it, where neither rows nor names give one.
pub fn split_of_file(head: &Head, columns: &Columns) -> Option<(Split, &'static str)> {
    let curves = values::names_in(head);
    let is_split_named = |kind: &String| head.cells(kind).any(|cell| cell.as_str().and_then(names::split_in).is_some());
    let scores = || curves.iter().filter(|name| names::is_score(name));
    let are_scores_placed = scores().next().is_some() && scores().all(|name| series::names_its_split(name));
    let has_validation = curves.iter().any(|name| series::is_validation_score(name));
    if columns.kind.as_ref().is_some_and(is_split_named)
        || columns.metric.is_some()
        || are_scores_placed
        || has_validation
    {
        return None;
    }
    // A check has a loss too, but no gradient or learning rate.
    let is_of_training = |name: &String| names::is_about_updates(name) && !name.to_ascii_lowercase().contains("loss");
    let has_updates = curves.iter().any(|name| names::is_about_updates(name));
    if curves.iter().any(is_of_training) {
        return None;
    }
    // A folder such as `grpo_test` is an experiment, so only one that is named for nothing else counts.
    let folder = paths::file_name(paths::base_folder(head.path));
    let is_plain = |word: &String| paths::is_kind(word) || names::is_wrapper(word);
    let in_folder = names::split_in(folder).filter(|_| folder != "test" && names::words(folder).iter().all(is_plain));
    let in_name = match paths::splits_in_name(paths::stem(head.path))[..] {
        [split] => Some(split),
        _ => None,
    };
    let is_of_rollouts = names::words(paths::stem(head.path)).iter().any(|word| word.starts_with("rollout"));
    let has_only_accuracies =
        scores().any(|name| names::is_accuracy(name)) && !scores().any(|name| names::mentions_reward(name));
    match (in_name.or(in_folder), &columns.steps) {
        (Some(Split::Eval), _) => {
            Some((Split::Eval, "Nothing in the file gives the split, so it is taken from the path."))
        }
        (None, _) if !has_updates && columns.has_rows_by_set(head) => {
            Some((Split::Eval, "Each step has a row for each of several sets, as checks do."))
        }
        (None, _) if !has_updates && has_only_accuracies => {
            Some((Split::Eval, "It has an accuracy, and neither a reward nor a loss."))
        }
        (None, Steps::InPath) if !has_updates && !is_of_rollouts => {
            Some((Split::Eval, "A summary that gives no split is taken as a check."))
        }
        _ => None,
    }
}
