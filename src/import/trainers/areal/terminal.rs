//! What AReaL prints: `Train step 3/50 done.`, then a table with several names and values in each row.

use crate::import::formats::terminal::{At, Dialect, DialectEntry, Line, Printed, python};
use crate::run::Step;

pub const DIALECT: DialectEntry = DialectEntry { format: "AReaL terminal log", new: || Box::new(Stdout::default()) };

#[derive(Clone, Default)]
struct Stdout {
    step: Option<Step>,
    has_rows: bool,
}

impl Dialect for Stdout {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        let text = line.text.trim();
        if let Some(progress) = text.strip_suffix(" done.").and_then(|text| text.rsplit_once("Train step "))
            && let Some((step, total)) = progress.1.split_once('/')
        {
            *self = Self { step: step.parse().ok(), has_rows: false };
            printed.total_steps = total.parse().ok();
        } else if let (Some(step), Some(row)) = (self.step, text.strip_prefix('│')) {
            // A cell counts once its right border is there.
            let cells: Vec<&str> = row.rsplit_once('│').unwrap_or_default().0.split('│').map(str::trim).collect();
            let pairs: Vec<(&str, &str)> = cells.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
            let mut values = python::numbers(&pairs);
            values.retain(|(name, _)| name.contains('/'));
            if !values.is_empty() {
                printed.add(if self.has_rows { At::Step(step) } else { At::Training(step) }, values);
                self.has_rows = true;
            }
        }
    }
}
