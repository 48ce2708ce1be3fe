//! Rollscope's own rows: one rollout a line, and `{"run": {…}}` lines for the run's details.

use serde_json::Value;

use super::{Format, Framer, Head, Reader, Record, Reject, Sink};
use crate::json::field;

pub const FORMAT: Format = Format { name: "Rollscope rows", detect };

fn detect(head: &Head) -> Option<(Framer, Box<dyn Reader>)> {
    let is_row = |row: &Value| {
        let has = |name: &&str| row.as_object().is_some_and(|row| row.keys().any(|key| key.eq_ignore_ascii_case(name)));
        let is_scored = ["reward", "components"].iter().any(has);
        let has_prompt = ["prompt", "prompt_id", "messages"].iter().any(has);
        let is_placed = ["step", "split"].iter().any(has);
        field(row, "run").is_some_and(Value::is_object)
            || [is_scored, has_prompt, is_placed].iter().filter(|&&is| is).count() >= 2
    };
    head.lines.iter().any(is_row).then(|| (Framer::Lines, Box::new(Rows) as _))
}

struct Rows;

impl Reader for Rows {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        sink.own_row(record)
    }
}
