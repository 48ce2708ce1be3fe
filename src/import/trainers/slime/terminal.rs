//! What slime and Miles print: `rollout 3: {…}`, and the same for `perf`, `eval` and the optimiser's `step`.

use crate::import::formats::terminal::{At, Dialect, DialectEntry, Line, Printed, python};
use crate::run::Step;

pub const DIALECT: DialectEntry =
    DialectEntry { format: "slime or Miles terminal log", new: || Box::new(Stdout::default()) };

#[derive(Clone, Default)]
struct Stdout {
    /// The optimiser may take several steps on one batch, so its numbers are shown at the batch's.
    batch: Option<Step>,
}

impl Dialect for Stdout {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        let Some(start) = line.text.find(": {'") else { return };
        let mut words = line.text[..start].rsplit(' ');
        let (Some(Ok(number)), Some(kind)) = (words.next().map(str::parse), words.next()) else { return };
        let (at, prefixes): (At, &[&str]) = match kind {
            "rollout" => (At::Training(number), &["rollout/"]),
            "perf" | "passrate" | "multi_turn" => (At::Step(number), &["perf/", "rollout/", kind]),
            "eval" => (At::Step(number), &["eval/"]),
            "step" => (At::Step(self.batch.unwrap_or(number)), &["train/"]),
            _ => return,
        };
        let mut values = python::numbers(&python::dictionary(&line.text[start + 2..]).unwrap_or_default());
        values.retain(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with("/step"));
        if kind == "rollout" && !values.is_empty() {
            self.batch = Some(number);
        }
        printed.add(at, values);
    }
}
