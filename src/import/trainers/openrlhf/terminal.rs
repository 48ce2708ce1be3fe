//! What OpenRLHF prints: `Global step 5: {…}`, and `global_step 5, eval_metrics: {…}` for a check.

use crate::import::formats::terminal::{At, Dialect, DialectEntry, Line, Printed, python};

pub const DIALECT: DialectEntry = DialectEntry { format: "OpenRLHF terminal log", new: || Box::new(Stdout) };

#[derive(Clone)]
struct Stdout;

impl Dialect for Stdout {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        let Some(start) = line.text.find(": {'") else { return };
        let (before, dictionary) = (&line.text[..start], &line.text[start + 2..]);
        let check = before.strip_suffix(", eval_metrics").and_then(|before| before.rsplit_once("global_step "));
        let (at, prefix) = if let Some(Ok(step)) = check.map(|(_, step)| step.parse()) {
            (At::Step(step), "eval/")
        } else if let Some(Ok(step)) = before.rsplit_once("Global step ").map(|(_, step)| step.parse()) {
            (At::Training(step), "train/")
        } else {
            return;
        };
        let values = python::numbers(&python::dictionary(dictionary).unwrap_or_default());
        printed.add(at, values.into_iter().map(|(name, value)| (format!("{prefix}{name}"), value)).collect());
    }
}
