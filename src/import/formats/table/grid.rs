//! The validation grid as people type it: a question a row, a step a column.

use serde_json::{Value, json};

use super::roles;
use crate::base::json::{self, take};
use crate::base::spreadsheet;
use crate::import::formats::{Fault, Head, Reader, Record, Reject, Sink, convert, object};
use crate::import::{Mapping, Role, names};
use crate::run::{Split, Step};

#[derive(Clone)]
pub struct Grid {
    /// Each column that stands for a step.
    steps: Vec<(String, Step)>,
    /// The columns that describe a row's question, each with its field in a row of Rollscope's.
    fields: Vec<(&'static str, String)>,
}

impl Grid {
    pub fn of(head: &Head, guessed: &Mapping) -> Option<Self> {
        let is_short = |name: &&String| names::words(name).len() <= 3;
        let step = |name: &String| Some((name.clone(), roles::step(&Value::from(name.as_str()))?));
        let steps: Vec<(String, Step)> = head.columns.iter().filter(is_short).filter_map(step).collect();
        let is_enough = steps.len() > 1 || steps.iter().any(|(name, _)| name.parse::<f64>().is_err());
        if !is_enough || guessed.iter().any(|(role, _)| *role == Role::Step) {
            return None;
        }
        let kept = [Role::Prompt, Role::PromptId, Role::Reference, Role::Split];
        let mut fields: Vec<_> = guessed
            .iter()
            .filter(|(role, _)| kept.contains(role))
            .map(|(role, column)| (role.key(), column.clone()))
            .collect();
        if !fields.iter().any(|(field, _)| field.starts_with("prompt")) {
            let is_text = |name: &&String| head.cells(name).any(Value::is_string);
            let mut others = head.columns.iter().filter(|name| steps.iter().all(|(step, _)| step != *name));
            fields.push(("prompt", others.clone().find(is_text).or(others.next())?.clone()));
        }
        Some(Self { steps, fields })
    }
}

impl Reader for Grid {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        let is_used = |name: &String| {
            self.steps.iter().any(|(step, _)| step == name) || self.fields.iter().any(|(_, column)| column == name)
        };
        for name in head.columns.iter().filter(|name| !is_used(name) && head.cells(name).any(Value::is_number)) {
            sink.part
                .notice(None, format!("The column {name:?} names no step, so its numbers are not taken as scores."));
        }
        sink.part.format = "Grid of questions and steps";
        sink.part.default_split = Some(Split::Eval);
        sink.part.is_unordered = true;
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut wide = object(record)?;
        let line = record.place.line;
        let unescape_formula =
            |cell: Value| cell.as_str().map(spreadsheet::unescape_formula).map(Value::from).unwrap_or(cell);
        let question: Value =
            self.fields.iter().map(|(field, column)| (*field, unescape_formula(take(&mut wide, column)))).collect();
        let labels = || ["prompt", "prompt_id"].into_iter().filter_map(|field| json::plain_text(&question, field));
        let label = labels().next().ok_or_else(|| "this row names no question".to_string())?;
        if labels().all(|label| names::is_summary_label(&label)) {
            sink.part
                .notice(Some(line), format!("The row {label:?} is taken as a summary of the others, and left out."));
            return Ok(());
        }
        let cells: Vec<(Step, Value)> =
            self.steps.iter().map(|(name, step)| (*step, roles::score(&take(&mut wide, name)))).collect();
        for (step, reward) in cells.into_iter().filter(|(_, reward)| !reward.is_null()) {
            let mut row = question.clone();
            row["step"] = json!(step);
            row["reward"] = reward;
            let outcome = convert::add(row, wide.clone(), line, sink);
            sink.skip_if_rejected(line, outcome)?;
        }
        Ok(())
    }
}
