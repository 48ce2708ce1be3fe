//! A sample's events. They tell its messages over again at many times their size, so only their token counts are read.

use std::collections::HashSet;

use crate::base::json::{self, scan};

/// The fields of an event that say where it lies and what it cost.
#[derive(Default)]
struct Event<'a> {
    kind: &'a [u8],
    id: &'a [u8],
    span_type: &'a [u8],
    span_id: &'a [u8],
    parent_id: &'a [u8],
    action: &'a [u8],
    output: &'a [u8],
}

/// The tokens that were written in solving, and not in grading, where the same model often does both.
/// `None` when no event counts any.
pub fn solving_tokens(events: &[u8]) -> Option<f64> {
    let mut grading_spans: HashSet<&[u8]> = HashSet::new();
    // Logs from before there were spans mark a scorer's start with a step.
    let mut has_grading_begun = false;
    let mut tokens = None;
    let scanned = scan::items(events, |raw| {
        let event = Event::of(raw);
        let is_of_scorer = event.span_type.starts_with(b"\"scorer");
        match event.kind {
            b"\"span_begin\"" if is_of_scorer || grading_spans.contains(event.parent_id) => {
                grading_spans.insert(event.id);
            }
            b"\"step\"" if is_of_scorer => has_grading_begun = event.action == b"\"begin\"",
            b"\"model\"" if !has_grading_begun && !grading_spans.contains(event.span_id) => {
                let output = json::parse(event.output).unwrap_or_default();
                if let Some(count) = json::number_in(&output["usage"]["output_tokens"]) {
                    *tokens.get_or_insert(0.0) += count;
                }
            }
            _ => {}
        }
    });
    scanned.ok().and(tokens)
}

impl<'a> Event<'a> {
    fn of(raw: &'a [u8]) -> Self {
        let mut event = Self::default();
        let _anything_else_is_no_event = scan::fields(raw, |name, value| match name {
            b"event" => event.kind = value,
            b"id" => event.id = value,
            b"type" => event.span_type = value,
            b"span_id" => event.span_id = value,
            b"parent_id" => event.parent_id = value,
            b"action" => event.action = value,
            b"output" => event.output = value,
            _ => {}
        });
        event
    }
}
