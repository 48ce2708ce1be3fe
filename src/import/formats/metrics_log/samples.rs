//! A log of curves with a few rollouts between its rows, which a loop writes for its owner to read.

use serde_json::Value;

use super::columns::{Columns, Steps, is_mean_score};
use super::reader::Log;
use super::values;
use crate::base::json;
use crate::import::formats::table::RolloutTable;
use crate::import::formats::{Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, object};
use crate::import::{Role, names};
use crate::run::Split;

fn is_sample(row: &Value) -> bool {
    let is_text_role =
        |name: &str| [Role::Prompt, Role::Completion].iter().any(|&role| names::rank(role, name).is_some());
    json::entries(row).any(|(name, cell)| is_text_role(name) && cell.is_string())
}

/// The head with only its samples, and with only its other rows.
fn parted<'a>(head: &Head<'a>) -> (Head<'a>, Head<'a>) {
    let (samples, others) = head.rows.iter().cloned().partition(is_sample);
    (head.with_rows(samples), head.with_rows(others))
}

pub fn detect(head: &Head) -> Option<Opened> {
    if !head.is_json() || !head.rows.iter().any(is_sample) {
        return None;
    }
    let (samples, curves) = parted(head);
    let columns = Columns::of(&curves).filter(|columns| matches!(columns.steps, Steps::Column(_)))?;
    let kind = columns.kind.clone()?;
    let is_own_kind = |sample: &Value| curves.cells(&kind).all(|other| other != sample);
    let has_scores = values::names_in(&curves).iter().any(|name| is_mean_score(name));
    let is_mixed = has_scores && curves.rows.len() > 1 && samples.cells(&kind).all(is_own_kind);
    is_mixed.then(|| by_rows(head, Mixed { log: Log::new(columns), table: RolloutTable::guessed(&samples), kind }))
}

#[derive(Clone)]
struct Mixed {
    log: Log,
    table: RolloutTable,
    /// The column that says what each row is.
    kind: String,
}

impl Reader for Mixed {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        self.log.begin(&parted(head).1, sink)
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut row = object(record)?;
        if !is_sample(&row) {
            return self.log.record(record, sink);
        }
        if json::field(&row, "split").is_none() {
            let split = json::plain_text(&row, &self.kind).and_then(|kind| names::split_in(&kind));
            if split.is_none() {
                sink.part
                    .notice(None, "Rollouts between the rows of the log name no split, and are taken as training.");
            }
            row["split"] = split.unwrap_or(Split::Train).key().into();
        }
        self.table.add(row, record.place.line, sink)
    }
}
