//! Any other table of rollouts, in CSV, JSON or Parquet. Its columns are guessed, or named by the user.

mod grid;
mod nested;
mod roles;
mod row;
mod spread;

use std::rc::Rc;

pub use roles::{guess_roles, is_dataset, loose_numbers};
use serde_json::Value;

use self::grid::Grid;
use super::{Evidence, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, object};
use crate::base::json;
use crate::import::framing::Framer;
use crate::import::trainer::{FileKind, JoinRules, Trainer};
use crate::import::trainers::known_formats;
use crate::import::{Guess, Mapping, Role, Subject, Table, names, paths};
use crate::run::excerpt;

const NAME: &str = "Table";

pub const TRAINER: Trainer = Trainer {
    name: "tables (CSV, JSON, Parquet) with a reward column",
    formats: &[
        Format::new(NAME, detect_nested_reward).on(Evidence::CommonFields),
        Format::new(NAME, detect).on(Evidence::AnyTable),
    ],
    joining: JoinRules { kind: FileKind::Table, ..JoinRules::DEFAULT },
    ..Trainer::DEFAULT
};

const PREVIEW_ROWS: usize = 5;

fn detect(head: &Head) -> Option<Opened> {
    if head.rows.is_empty() {
        return None;
    }
    Some(match Grid::of(head, &guess_roles(head)) {
        Some(grid) => by_rows(head, grid),
        None => by_rows(head, RolloutTable::default()),
    })
}

/// Rows with Rollscope's own names would be taken for its own, and then a reward in a list or an object is lost.
fn detect_nested_reward(head: &Head) -> Option<Opened> {
    let has_reward =
        |head: &Head| guess_roles(head).iter().any(|(role, _)| matches!(role, Role::Reward | Role::Component));
    let is_own = head.has("components") || head.cells("run").any(Value::is_object);
    let has_plain_reward = head.cells("reward").any(|cell| !cell.is_array() && !cell.is_object());
    if is_own || has_plain_reward || !head.has_any(&["prompt", "prompt_id", "messages"]) || has_reward(head) {
        return None;
    }
    has_reward(&flat_head(head)).then(|| by_rows(head, RolloutTable::default()))
}

/// The head with a row for each rollout, and a column for each field within an object.
fn flat_head<'a>(head: &Head<'a>) -> Head<'a> {
    let mut rollouts = spread::first_rollouts(&head.rows);
    rollouts.iter_mut().for_each(nested::add_dotted_columns);
    head.with_rows(rollouts)
}

/// Whether a row names a prompt or a reply, or holds several rollouts.
pub fn is_about_rollouts(head: &Head, roles: &Mapping) -> bool {
    // A log may count its `prompts` or `completions`.
    let is_count =
        |column: &str| column.ends_with('s') && head.cells(column).all(|cell| json::number_in(cell).is_some());
    let is_sign = |(role, column): &(Role, String)| {
        matches!(role, Role::Prompt | Role::PromptId | Role::Completion | Role::Group) && !is_count(column)
    };
    roles.iter().any(is_sign)
        || head.has_any(&["messages", "components"])
        || head.rows.iter().any(spread::holds_several)
}

/// A rollout a row.
#[derive(Clone, Default)]
pub struct RolloutTable {
    mapping: Mapping,
    /// The table has a column that says what each row is, so some may be no rollouts.
    has_row_types: bool,
}

impl RolloutTable {
    /// For rows that are each given a `split`, and that need have no reward.
    pub fn guessed(head: &Head) -> Self {
        let mut mapping = guess_roles(head);
        mapping.retain(|(role, _)| ![Role::Split, Role::Run].contains(role));
        mapping.push((Role::Split, "split".into()));
        Self { mapping, has_row_types: false }
    }

    fn column(&self, role: Role) -> Option<&str> {
        self.mapping.iter().find(|(known, _)| *known == role).map(|(_, column)| column.as_str())
    }

    /// Lays the user's answer over the guesses.
    fn apply_answer(&mut self, answer: &Mapping, head: &Head) -> Result<(), String> {
        self.mapping.retain(|(role, _)| answer.iter().all(|(answered, _)| answered != role));
        for (role, name) in answer.iter().filter(|(_, name)| !name.trim().is_empty()) {
            let column = head.column(name).ok_or_else(|| format!("It has no column {name:?}."))?;
            self.mapping.retain(|(_, mapped)| mapped != column);
            self.mapping.push((*role, column.clone()));
        }
        Ok(())
    }

    /// What cannot be guessed safely, of the roles that the user has not named.
    fn doubt(&self, head: &Head, answer: &Mapping, path: &str) -> Option<String> {
        let is_open = |role: &Role| answer.iter().all(|(answered, _)| answered != role);
        let has_parts =
            head.has("components") || (!is_open(&Role::Component) && self.column(Role::Component).is_some());
        if self.column(Role::Reward).is_none() && !has_parts && is_open(&Role::Reward) {
            return Some("No column is clearly the reward.".into());
        }
        for role in [Role::Reward, Role::Step, Role::Prompt].into_iter().filter(is_open) {
            if let [first, second, ..] = roles::candidates(head, role).as_slice() {
                return Some(format!("Both {first:?} and {second:?} could be the {}.", role.key()));
            }
        }
        let is_stepless = self.column(Role::Step).is_none() && is_open(&Role::Step) && paths::step_in(path).is_none();
        if is_stepless && let Some(column) = roles::hidden_step(head, &self.mapping) {
            return Some(format!("No column is named as the step, and {column:?} could be it."));
        }
        let names_prompts = self.column(Role::Prompt).or(self.column(Role::PromptId)).is_some() || head.has("messages");
        let has_loose_text = head.columns.iter().any(|column| {
            head.cells(column).any(Value::is_string) && self.mapping.iter().all(|(_, mapped)| mapped != column)
        });
        if !names_prompts && answer.is_empty() && (has_loose_text || is_stepless) {
            return Some("No column is clearly the prompt.".into());
        }
        None
    }

    /// Offers the table's other numbers in place of a reward column that was guessed.
    fn offer_other_rewards(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        let Some(guessed) = self.column(Role::Reward) else { return Ok(()) };
        let components = self.mapping.iter().filter(|(role, _)| *role == Role::Component).map(|(_, column)| column);
        let mut choices = vec![guessed];
        choices.extend(components.chain(loose_numbers(head, &self.mapping)).map(String::as_str));
        if choices.len() == 1 && names::rank(Role::Reward, guessed) == Some(0) {
            return Ok(());
        }
        let reason = "Its name is the nearest to a reward's.";
        let guess = Guess::new(Subject::RewardField, &sink.part.path, guessed, reason, &choices);
        let chosen = sink.part.decide(guess, sink.options)?;
        self.apply_answer(&vec![(Role::Reward, chosen)], head).map_err(Fault::Choice)
    }
}

/// What the column mapper shows.
fn table(head: &Head, path: &str, mapping: &Mapping) -> Table {
    let cell = |cell: &Value| if cell.is_null() { String::new() } else { excerpt(&json::to_text(cell), 120) };
    let preview =
        head.rows.iter().take(PREVIEW_ROWS).map(|row| head.columns.iter().map(|name| cell(&row[name])).collect());
    Table { file: path.into(), columns: head.columns.clone(), preview: preview.collect(), mapping: mapping.clone() }
}

impl Reader for RolloutTable {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        if head.rows.iter().any(spread::holds_several) {
            sink.part.notice(None, "Rows hold lists of replies and scores. Each item is taken as a rollout.");
        }
        for assumption in &head.assumptions {
            sink.part.notice(None, *assumption);
        }
        let is_one_object = head.rows.len() == 1 && head.is_json();
        let found = head.describe();
        let head = &flat_head(head);
        self.has_row_types = head.has_any(&["type", "event"]);
        let path = sink.part.path.clone();
        let unanswered = Mapping::new();
        let answer = sink.options.mapping(&path).unwrap_or(&unanswered);
        if answer.is_empty() && is_dataset(head) {
            return Err(Fault::Dataset);
        }
        self.mapping = guess_roles(head);
        if let Some(doubt) = self.apply_answer(answer, head).err().or_else(|| self.doubt(head, answer, &path)) {
            // A mapper is of no use for a file of settings, or where no column could be a reward.
            let is_settings = is_one_object && self.mapping.len() < 2;
            let has_numbers = self.column(Role::Reward).or(self.column(Role::Component)).is_some()
                || loose_numbers(head, &self.mapping).any(|column| !names::is_known(column));
            if answer.is_empty() && (is_settings || !has_numbers) {
                return Err(Fault::Unrecognised { found, known: known_formats() });
            }
            return Err(Fault::Ambiguous { doubt, table: Box::new(table(head, &path, &self.mapping)) });
        }
        if answer.iter().all(|(role, _)| *role != Role::Reward) {
            self.offer_other_rewards(head, sink)?;
        }
        let prompts = [self.column(Role::Prompt), self.column(Role::PromptId), Some("messages")];
        if prompts.into_iter().flatten().all(|column| head.cells(column).next().is_none()) {
            sink.part.notice(None, "No column gives the prompt, so all rows count as attempts at one prompt.");
        }
        sink.part.provenance.is_mapped = !answer.is_empty();
        sink.part.provenance.tables.push(table(head, &path, &self.mapping));
        let lies_in_file = head.is_json() || matches!(head.framer, Framer::Csv(_));
        if lies_in_file { sink.convert_with(Rc::new(self.clone())) } else { Ok(()) }
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let line = record.place.line;
        let (fields, texts) = self.around_texts(record.bytes)?;
        if spread::is_one_rollout(&fields) {
            let converted = self.convert(fields)?;
            converted.choose_run(sink)?;
            let row = texts.write(&converted.row);
            return if converted.is_respelt { sink.written_row(&row, line) } else { sink.row_of(record, &row) };
        }
        spread::each_rollout(object(record)?, &mut |rollout| {
            let outcome = self.add(rollout, line, sink);
            Ok(sink.skip_if_rejected(line, outcome)?)
        })
    }
}
