//! The validation grid as CSV: a question a row, a check a column.

use crate::analysis::grid::Grid;
use crate::run::Run;

pub fn grid_csv(run: &Run, grid: &Grid, write: &mut dyn FnMut(&[u8])) {
    // The byte-order mark is what tells Excel that the file is UTF-8.
    let steps: String = grid.steps.iter().map(|step| format!(",Step {step}")).collect();
    write(format!("\u{feff}Prompt id,Question{steps}\r\n").as_bytes());
    for question in &grid.questions {
        let prompt = &run.prompts[question.prompt];
        let mut line = format!("{},{}", text_cell(&prompt.id), text_cell(prompt.title()));
        for check in 0..grid.steps.len() {
            line.push(',');
            line.extend(question.cell(check).and_then(|cell| cell.mean).map(|mean| mean.to_string()));
        }
        write((line + "\r\n").as_bytes());
    }
}

/// Quoted, and with an apostrophe before anything that a spreadsheet would run as a formula.
fn text_cell(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with(['\t', '\r']);
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}
