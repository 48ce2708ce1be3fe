//! Reads a log's rows: finds each one's step and split, and logs its numbers there.

use serde_json::{Value, json};

use super::columns::{self, Columns, Steps, is_mean_score};
use super::epochs::Epochs;
use super::{steps, values};
use crate::base::json::{self, field, take};
use crate::import::formats::{Fault, Head, Reader, Record, Reject, Sink, object};
use crate::import::series::{self, Metric};
use crate::import::{Guess, Role, Subject, names, paths};
use crate::run::{Point, Split, Step, excerpt};

/// A line with no step and one of these fields sums up the lines above it.
const SUMMARY_FIELDS: [&str; 2] = ["log_history", "model_parameter_info"];
const TRAINING_KINDS: [&str; 7] = ["train", "training", "rollout", "step", "update", "iteration", "batch"];
/// Beside validation, a test set is a set of this name.
const TEST_SET: &str = "test";

type Values = Vec<(String, f64)>;

#[derive(Clone)]
pub struct Log {
    columns: Columns,
    /// The split of the curves that name none, in rows that name none.
    default_split: Split,
    /// Curves such as `test_reward` that would be written over a `val_reward`.
    test_curves: Vec<String>,
    /// Some rows are checks on another set than the test set.
    has_validation_rows: bool,
    /// Training has a row for each environment, so none of them is the mean of all.
    has_rows_by_set: bool,
    /// The only run of the first rows, which needs no name unless another follows.
    only_run: Option<String>,
    /// A row that begins with a word such as "Total" is one that a spreadsheet added.
    may_have_total_row: bool,
    last_step: Option<Step>,
    epochs: Epochs,
    /// The step and kind of the last row of training that had a reward.
    last_reward: Option<(Step, String)>,
}

fn is_total(row: &Value) -> bool {
    json::entries(row).next().and_then(|(_, cell)| cell.as_str()).is_some_and(names::is_summary_label)
}

fn is_test(name: &str) -> bool {
    names::words(name).iter().any(|word| word == TEST_SET)
}

fn is_validation(name: &str) -> bool {
    names::split_in(name) == Some(Split::Eval) && !is_test(name)
}

impl Log {
    pub fn new(columns: Columns) -> Self {
        Self {
            columns,
            default_split: Split::Train,
            test_curves: Vec::new(),
            has_validation_rows: false,
            has_rows_by_set: false,
            only_run: None,
            may_have_total_row: false,
            last_step: None,
            epochs: Epochs::default(),
            last_reward: None,
        }
    }

    fn say_what_is_assumed(&self, head: &Head, sink: &mut Sink) {
        for assumption in &head.assumptions {
            sink.part.notice(None, *assumption);
        }
        match &self.columns.steps {
            Steps::Column(column) => {
                let is_usual =
                    names::rank(Role::Step, column).is_some() || series::step_columns().any(|name| head.has(name));
                if !is_usual && columns::mapped(head, Role::Step).is_none() {
                    sink.part.notice(None, format!("The column {column:?} is taken as the step."));
                }
            }
            Steps::Counted => sink.part.notice(None, "No column gives the step, so the rows are numbered from 1."),
            Steps::InPath => {}
        }
        for column in head.columns.iter().filter(|column| names::is_whole_reward(column)) {
            if head.cells(column).any(Value::is_array) {
                sink.part.notice(None, format!("The column {column:?} holds lists, which make no curve."));
            }
        }
    }

    /// The reward is looked for later, among the curves of the whole run.
    fn note_mapping(head: &Head, sink: &mut Sink) {
        let is_for_logs = |role: &Role| matches!(role, Role::Step | Role::Split | Role::Run);
        for (role, name) in
            head.mapping.into_iter().flatten().filter(|(role, name)| is_for_logs(role) && !name.is_empty())
        {
            if head.column(name).is_some() {
                sink.part.provenance.is_mapped = true;
            } else {
                sink.part.notice(None, format!("This log has no column {name:?} to take as the {}.", role.key()));
            }
        }
    }

    /// Takes a row's step out of it. `None` when it gives none.
    fn take_step(&mut self, row: &mut Value, sink: &mut Sink) -> Result<Option<Step>, String> {
        let Steps::Column(main) = &self.columns.steps else { return Ok(None) };
        let mut cell = take(row, main);
        if cell.is_null()
            && let Some(other) = steps::other_field(row, main)
        {
            cell = take(row, &other);
        }
        if cell.is_null() {
            return Ok(None);
        }
        let own_step = steps::read(&cell, sink)?;
        let step = self.epochs.running_step(field(row, "epoch").and_then(json::number_in), own_step);
        if step != own_step {
            sink.part.notice(None, "The steps start again with each epoch, so they are counted on from the last.");
        }
        Ok(Some(step))
    }

    fn split_of(&self, kind: Option<&str>) -> Result<Split, String> {
        let Some(kind) = kind else { return Ok(self.default_split) };
        match names::split_in(kind) {
            Some(split) => Ok(split),
            None if self.columns.kind.as_ref().is_some_and(|column| column.eq_ignore_ascii_case("split")) => {
                Err(format!("split {kind:?} is neither train nor eval"))
            }
            None => Ok(self.default_split),
        }
    }

    /// Where a row that gives no step is shown, if anywhere.
    fn assume_step(&self, values: &mut Values, line: u64, sink: &mut Sink) -> Result<Option<Step>, String> {
        let last_step = self.last_step.unwrap_or(0);
        let is_of_training = |name: &str| series::place(name).mode == Split::Train.key();
        let scores = || values.iter().map(|(name, _)| name).filter(|name| is_mean_score(name));
        let has_training_score = scores().any(|name| is_of_training(name));
        let is_logged = |name: &str| {
            let Metric { mode, name } = series::place(name);
            sink.part.logged.get(&mode, &name, last_step).is_some()
        };
        match self.columns.steps {
            Steps::InPath => Ok(Some(0)),
            Steps::Counted => {
                let is_check = scores().next().is_some() && !has_training_score;
                Ok(Some(last_step.saturating_add(u32::from(!is_check))))
            }
            Steps::Column(_) if has_training_score || scores().any(|name| is_logged(name)) => {
                Err("this row has no step".into())
            }
            Steps::Column(_) if self.last_step.is_none() && scores().next().is_none() => Ok(None),
            Steps::Column(_) => {
                values.retain(|(name, _)| !is_logged(name));
                let message = "Rows with no step are shown at the step before them, and change no value that it has.";
                sink.part.notice(Some(line), message);
                Ok(Some(last_step))
            }
        }
    }

    /// A `rollout` row and a `train` row of one step may each have a reward. The first is the step's.
    fn keep_second_reward_apart(&mut self, step: Step, kind: String, values: &mut Values) {
        let is_reward = |name: &str| series::is_reward(&series::place(name).name) && !series::is_validation_score(name);
        if self.last_reward.as_ref().is_some_and(|(last_step, last_kind)| *last_step == step && *last_kind != kind) {
            for (name, _) in values.iter_mut().filter(|(name, _)| is_reward(name)) {
                *name = format!("{name} in {kind} rows");
            }
        } else if values.iter().any(|(name, _)| is_reward(name)) {
            self.last_reward = Some((step, kind));
        }
    }
}

fn log_in_set(set: &str, step: Step, values: Values, sink: &mut Sink) -> Result<(), Reject> {
    for (name, value) in values {
        match series::name_in_set(&name, set) {
            Some(Metric { mode, name }) => sink.part.logged.set(&mode, &name, Point { step, value })?,
            None => sink.part.log(&name, step, value)?,
        }
    }
    Ok(())
}

fn note_unknown_kind(kind: &str, values: &Values, sink: &mut Sink) {
    let is_of_training = |word: &String| TRAINING_KINDS.contains(&word.as_str()) || names::is_wrapper(word);
    let has_own_score = || values.iter().any(|(name, _)| is_mean_score(name) && !series::names_its_split(name));
    if !names::words(kind).iter().any(is_of_training) && has_own_score() {
        sink.part.notice(None, format!("Rows marked {:?} are taken as training.", excerpt(kind, 80)));
    }
}

fn note_second_check(step: Step, values: &Values, sink: &mut Sink) {
    for (name, value) in values.iter().filter(|(name, _)| is_mean_score(name)) {
        let Metric { mode, name } = series::place(name);
        if value.is_finite() && sink.part.logged.get(&mode, &name, step).is_some_and(|earlier| earlier != *value) {
            sink.part.notice(None, format!("Some steps have several checks that differ in {name:?}. The last counts."));
        }
    }
}

impl Reader for Log {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        self.say_what_is_assumed(head, sink);
        Self::note_mapping(head, sink);
        if self.columns.steps == Steps::InPath {
            sink.part.format = "Summary of a step";
            sink.part.logs_lack_step = true;
            sink.part.fault_if_alone = Some(Fault::Settings(head.describe()));
        }
        if let Some((split, reason)) = columns::split_of_file(head, &self.columns) {
            // The files of a folder that are each one step are all decided at once.
            let about = if head.rows.len() == 1 { paths::folder_or_dot(head.path) } else { head.path };
            let guess = Guess::new(Subject::Split, about, split.key(), reason, &["train", "eval"]);
            self.default_split = Split::named(&sink.part.decide(guess, sink.options)?).unwrap_or(split);
        }
        let curves = values::names_in(head);
        let of_validation: Vec<Metric> =
            curves.iter().filter(|name| is_validation(name)).map(|name| series::place(name)).collect();
        self.test_curves =
            curves.into_iter().filter(|name| is_test(name) && of_validation.contains(&series::place(name))).collect();
        let total_count = head.rows.iter().filter(|row| is_total(row)).count();
        self.may_have_total_row = !head.is_json() && self.columns.metric.is_none() && total_count < 2;
        self.has_rows_by_set = self.columns.has_rows_by_set(head);
        let mut runs = head.rows.iter().filter_map(|row| self.columns.run_of(row));
        self.only_run = runs.next().filter(|first| self.columns.run.is_none() && runs.all(|run| run == *first));
        if let Some(kind) = &self.columns.kind {
            self.has_validation_rows = head.cells(kind).filter_map(Value::as_str).any(is_validation);
        }
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut row = object(record)?;
        if self.may_have_total_row && is_total(&row) {
            sink.part.notice(Some(record.place.line), "This row is taken as a summary of the others, and left out.");
            return Ok(());
        }
        let validation_step =
            self.columns.validation_step.as_ref().and_then(|name| steps::parse(field(&row, name)?).ok());
        let step = self.take_step(&mut row, sink)?;
        if step.is_none() && SUMMARY_FIELDS.iter().any(|name| field(&row, name).is_some()) {
            return Ok(());
        }
        if let Some(run) = self.columns.run_of(&row).filter(|run| self.only_run.as_ref() != Some(run)) {
            self.only_run = None;
            sink.switch_to(&run)?;
        }
        if let Some(column) = &self.columns.run {
            take(&mut row, column);
        }
        let text_in = |column: &Option<String>| json::plain_text(&row, column.as_ref()?);
        let (kind, mut set) = (text_in(&self.columns.kind), text_in(&self.columns.set));
        let split = self.split_of(kind.as_deref())?;
        if let Some(name) = self.columns.metric.and_then(|column| json::plain_text(&row, column)) {
            row = Value::from_iter([(name, take(&mut row, "value"))]);
        }
        let mut values = values::of(&row, record, sink);
        if split == Split::Eval {
            for (name, _) in values.iter_mut().filter(|(name, _)| !series::names_its_split(name)) {
                name.insert_str(0, "eval/");
            }
        } else if let Some(set) = set.as_ref().filter(|_| self.has_rows_by_set) {
            for (name, _) in values.iter_mut().filter(|(name, _)| series::place(name).mode == Split::Train.key()) {
                *name = format!("{name} in {set}");
            }
        }
        let step = match step {
            Some(step) => Some(step),
            None => self.assume_step(&mut values, record.place.line, sink)?,
        };
        let Some(step) = step else {
            // Before the first step, a row with no score holds the run's settings.
            sink.part.describe(&json!({"config": row}));
            return Ok(());
        };
        self.last_step = Some(step);

        if let Some(kind) = kind {
            self.has_validation_rows |= is_validation(&kind);
            if split == Split::Train {
                note_unknown_kind(&kind, &values, sink);
                self.keep_second_reward_apart(step, kind, &mut values);
            } else if self.has_validation_rows && is_test(&kind) {
                set = Some(set.map_or(TEST_SET.into(), |set| format!("{set} {TEST_SET}")));
            }
        }
        if !self.test_curves.is_empty() {
            let of_test_set = values.extract_if(.., |(name, _)| self.test_curves.contains(name)).collect();
            log_in_set(TEST_SET, validation_step.unwrap_or(step), of_test_set, sink)?;
        }
        if let Some(own_step) = validation_step.filter(|own_step| *own_step != step) {
            let is_of_check = |(name, _): &mut (String, f64)| series::place(name).mode != Split::Train.key();
            sink.part.log_all(own_step, &values.extract_if(.., is_of_check).collect::<Values>())?;
        }
        if let Some(set) = set {
            return log_in_set(&set, step, values, sink);
        }
        if split == Split::Eval {
            note_second_check(step, &values, sink);
        }
        Ok(sink.part.log_all(step, &values)?)
    }
}
