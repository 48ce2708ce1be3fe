//! Where a log's rows give their step.

use serde_json::Value;

use crate::base::json::{self, field};
use crate::import::formats::{Head, Sink, convert};
use crate::import::{Role, names, paths, series};
use crate::run::{Split, Step};

/// W&B counts its log calls under this name.
pub const CALL_COUNTER: &str = "_step";
/// What loops count in place of steps, surest first.
const OTHER_COUNTS: [&str; 8] = ["update", "round", "batch", "batchidx", "episode", "timestep", "timesteps", "it"];
/// With one of these words, a name is a setting, or marks one step among others.
const NOT_AN_AXIS: &str = "best final last max min total num n start end first per each every save resume warmup time";

/// A step as a number, as a label such as `checkpoint-5`, or as progress such as `12/438`.
pub fn parse(cell: &Value) -> Result<Step, String> {
    match cell.as_str() {
        Some(text) if let Some(step) = paths::labelled_step(text) => Ok(step),
        Some(text) if let Some((step, _)) = text.split_once('/') => convert::step(Some(&step.into())),
        _ => convert::step(Some(cell)),
    }
}

/// [`parse`], which also notes how many steps the run was to have.
pub fn read(cell: &Value, sink: &mut Sink) -> Result<Step, String> {
    if let Some((_, total)) = cell.as_str().and_then(|progress| progress.split_once('/')) {
        sink.part.describe(&serde_json::json!({"total_steps": total.trim().parse::<u32>().ok()}));
    }
    parse(cell)
}

/// Whether a name is like `grpo_step` or `eval/global_step`.
fn ends_in_step(name: &str) -> bool {
    let words = names::words(name);
    let is_setting = words.iter().any(|word| NOT_AN_AXIS.split(' ').any(|known| known == word));
    let is_measure = names::is_score(name) || name.starts_with("timing");
    words.len() > 1 && words.last().is_some_and(|word| word == "step") && !is_setting && !is_measure
}

fn is_of_validation(name: &str) -> bool {
    names::split_in(name) == Some(Split::Eval)
}

fn holds_steps(head: &Head, column: &str) -> bool {
    let step_count = head.cells(column).filter(|cell| parse(cell).is_ok()).count();
    step_count * 2 > head.cells(column).count()
}

/// The column that gives the step of most rows.
pub fn main_column<'h>(head: &'h Head) -> Option<&'h String> {
    let is_filled = |column: &&String| head.cells(column).next().is_some();
    let headings: Vec<Vec<String>> = head.columns.iter().map(|column| names::words(column)).collect();
    let spelling = |name: &str| {
        let words = names::words(name);
        let mut columns = head.columns.iter().zip(&headings);
        columns.find(|(column, heading)| **heading == words && *column != CALL_COUNTER).map(|(column, _)| column)
    };
    if let Some(column) = series::step_columns().filter_map(spelling).find(is_filled) {
        return Some(column);
    }
    // Lower is surer. A name such as `optimizer_step` comes after `iteration`, but before `epoch`.
    let rank = |column: &str| match names::rank(Role::Step, column) {
        _ if column == CALL_COUNTER => Some(40),
        Some(_) if names::words(column) == ["epoch"] => Some(30),
        Some(rank) => Some(rank),
        None if ends_in_step(column) => Some(if is_of_validation(column) { 21 } else { 20 }),
        None => OTHER_COUNTS.iter().position(|name| *name == names::words(column).concat()).map(|rank| 50 + rank),
    };
    let ranked = head.columns.iter().filter_map(|column| Some((rank(column)?, column)));
    let mut ranked: Vec<(usize, &String)> = ranked.filter(|(_, column)| holds_steps(head, column)).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    // An epoch may hold many updates, which a column further down counts.
    let is_rising = |column: &str| head.cells(column).filter_map(|cell| parse(cell).ok()).is_sorted_by(|a, b| a < b);
    let rising = ranked.iter().find(|(rank, column)| *rank < 30 || is_rising(column));
    rising.or(ranked.first()).map(|(_, column)| *column)
}

/// A column that gives validation's own step. One that only numbers the checks, beside the true step, is none.
pub fn validation_column<'h>(head: &'h Head, main: &str) -> Option<&'h String> {
    let is_axis = |column: &&String| *column != main && is_of_validation(column) && ends_in_step(column);
    let column = head.columns.iter().filter(is_axis).find(|column| holds_steps(head, column))?;
    let step_in = |row, name| parse(field(row, name)?).ok();
    let checks: Vec<(Step, Option<Step>)> =
        head.rows.iter().filter_map(|row| Some((step_in(row, column)?, step_in(row, main)))).collect();
    let is_count = checks.iter().zip(1..).all(|((own, _), count)| *own <= count);
    let is_behind = checks.iter().any(|(own, main)| main.is_some_and(|main| main > *own));
    (!(is_count && is_behind)).then_some(column)
}

/// In a row that lacks the log's usual step, the field that gives it under another name.
pub fn other_field(row: &Value, main: &str) -> Option<String> {
    let is_axis = |name: &str| {
        let is_of_a_section = name.contains('/') || names::split_in(name).is_some();
        let is_usual = names::rank(Role::Step, name).is_some_and(|rank| rank < 4) && name != CALL_COUNTER;
        name != main && (is_usual || (is_of_a_section && ends_in_step(name)))
    };
    json::entries(row).find(|(name, cell)| parse(cell).is_ok() && is_axis(name)).map(|(name, _)| name.clone())
}
