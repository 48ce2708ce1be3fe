//! Writes the validation grid as CSV, with a row for each question and a column for each check.

use crate::analysis::grid::Grid;
use crate::base::spreadsheet;
use crate::run::Run;
use crate::select::questions;
use crate::store::{ReadError, Store};

pub async fn grid_csv(run: &Run, store: &Store, grid: &Grid, write: &mut dyn FnMut(&[u8])) -> Result<(), ReadError> {
    let whole = questions::beyond_labels(run, store, grid.questions.iter().map(|question| question.prompt)).await?;
    let steps: String = grid.steps.iter().map(|step| format!(",Step {step}")).collect();
    // The byte-order mark is what tells Excel that the file is UTF-8.
    write(format!("\u{feff}Prompt id,Question{steps}\r\n").as_bytes());
    for question in &grid.questions {
        let prompt = &run.prompts[question.prompt];
        let mut line =
            format!("{},{}", text_cell(&prompt.id), text_cell(whole.get(&question.prompt).unwrap_or(&prompt.label)));
        for check in 0..grid.steps.len() {
            line.push(',');
            if let Some(mean) = question.cell(check).and_then(|cell| cell.mean) {
                line += &mean.to_string();
            }
        }
        write((line + "\r\n").as_bytes());
    }
    Ok(())
}

pub(super) fn text_cell(text: &str) -> String {
    format!("\"{}\"", spreadsheet::escape_formula(text).replace('"', "\"\""))
}
