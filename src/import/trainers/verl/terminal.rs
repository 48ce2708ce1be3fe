//! verl's console logger: `step:5 - name:value - name:value`.

use crate::import::formats::terminal::{At, Dialect, DialectEntry, Line, Printed, python};
use crate::import::formats::{Fault, Sink};

pub const DIALECT: DialectEntry = DialectEntry { format: "verl terminal log", new: || Box::new(Console::default()) };

/// The checks before and after training, which older versions print in no other way.
const CHECKS: [(&str, At); 2] =
    [("Initial validation metrics: ", At::BeforeTraining), ("Final validation metrics: ", At::AfterTraining)];
/// A check's text that has not ended by then is given up.
const MAX_CHECK_BYTES: usize = 1 << 20;
const MAX_PREFIX_BYTES: usize = 200;
/// Values on a step's line have three decimals.
const ROUNDING: f64 = 5.1e-4;

#[derive(Clone, Default)]
struct Console {
    /// A check whose text `pprint` wraps over several lines.
    check: Option<(At, String)>,
}

impl Dialect for Console {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        let text = line.text.trim();
        if let Some(bar) = line.bar.filter(|bar| bar.title == "Training Progress") {
            printed.total_steps = Some(bar.total);
        } else if let Some(rest) = after_step_label(text) {
            read_step(rest, printed);
        } else if let Some(total) = text.strip_prefix("Total training steps: ") {
            printed.total_steps = total.parse().ok();
        } else if let Some(name) = text.strip_prefix("'experiment_name': '").and_then(|rest| rest.split_once('\'')) {
            printed.experiment = Some(name.0.into());
        } else {
            self.read_check(text, printed);
        }
    }

    /// Newer versions print those two checks on a step's line too.
    fn finish(&mut self, printed: &mut Printed, _sink: &mut Sink) -> Result<(), Fault> {
        for index in (0..printed.entries.len()).rev() {
            let check = &printed.entries[index];
            if matches!(check.at, At::Training(_) | At::Step(_)) {
                continue;
            }
            let (name, value) = check.values.first().cloned().unwrap_or_default();
            let neighbours = [index.wrapping_sub(1), index + 1].map(|index| printed.entries.get(index));
            let is_same =
                |(other_name, other): &(String, f64)| *other_name == name && (other - value).abs() <= ROUNDING;
            if neighbours.iter().flatten().any(|entry| entry.values.iter().any(is_same)) {
                printed.entries.remove(index);
            }
        }
        Ok(())
    }
}

/// A logger or a launcher that is not known here may have put its own words in front.
fn after_step_label(text: &str) -> Option<&str> {
    let (before, rest) = text.split_once("step:")?;
    (before.is_empty() || (before.len() <= MAX_PREFIX_BYTES && before.ends_with([' ', ']', '>', '\t']))).then_some(rest)
}

fn read_step(text: &str, printed: &mut Printed) {
    let mut pieces = text.split(" - ");
    let Some(step) = pieces.next().and_then(|step| step.parse().ok()) else { return };
    let pairs = pieces.filter_map(|piece| piece.rsplit_once(':'));
    let values: Vec<(String, f64)> =
        pairs.filter_map(|(name, value)| Some((name.into(), python::number(value)?))).collect();
    if values.iter().any(|(name, _)| name.contains('/')) {
        let is_check = values.iter().all(|(name, _)| name.starts_with("val") || name.starts_with("timing"));
        printed.add(if is_check { At::Step(step) } else { At::Training(step) }, values);
    }
}

impl Console {
    fn read_check(&mut self, text: &str, printed: &mut Printed) {
        let piece = text.strip_prefix('(').unwrap_or(text);
        let piece = piece.strip_suffix(')').filter(|rest| rest.ends_with(['"', '\''])).unwrap_or(piece);
        let unquoted = ['"', '\''].iter().find_map(|&quote| piece.strip_prefix(quote)?.strip_suffix(quote));
        let piece = unquoted.unwrap_or(text);
        if let Some((rest, at)) = CHECKS.iter().find_map(|&(start, at)| Some((piece.strip_prefix(start)?, at))) {
            printed.has_ended |= at == At::AfterTraining;
            self.check = Some((at, rest.into()));
        } else if let (Some((_, so_far)), Some(piece)) = (&mut self.check, unquoted) {
            so_far.push_str(piece);
        }
        let is_over = |(_, so_far): &mut (At, String)| so_far.ends_with('}') || so_far.len() > MAX_CHECK_BYTES;
        let Some((at, whole)) = self.check.take_if(is_over) else { return };
        let mut values = python::numbers(&python::dictionary(&whole).unwrap_or_default());
        for (name, _) in values.iter_mut().filter(|(name, _)| !name.starts_with("val")) {
            name.insert_str(0, "val/");
        }
        printed.add(at, values);
    }
}
