//! What ms-swift prints: TRL's dictionaries, with the step as `'12/438'`.

use crate::import::formats::terminal::{At, Dialect, DialectEntry, Line, Printed, python};

pub const DIALECT: DialectEntry = DialectEntry { format: "ms-swift terminal log", new: || Box::new(Stdout) };

/// The second is Megatron's.
const STEP_KEYS: [&str; 2] = ["global_step/max_steps", "iteration"];

#[derive(Clone)]
struct Stdout;

impl Dialect for Stdout {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        let Some(entries) = line.text.find("{'").and_then(|start| python::dictionary(&line.text[start..])) else {
            return;
        };
        let Some((_, progress)) = entries.iter().find(|(name, _)| STEP_KEYS.contains(name)) else { return };
        let Some((step, total)) = progress.trim_matches('\'').split_once('/') else { return };
        let Ok(step) = step.parse() else { return };
        printed.total_steps = total.parse().ok();
        if entries.iter().any(|(name, _)| *name == "train_runtime") {
            printed.has_ended = true;
            return;
        }
        let is_check = entries.iter().any(|(name, _)| name.starts_with("eval_"));
        printed.add(if is_check { At::Step(step) } else { At::Training(step) }, python::numbers(&entries));
    }
}
