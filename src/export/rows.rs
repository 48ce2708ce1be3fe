//! Rollouts as rows: each record as it was read, with the run's own numbers put in.

use std::ops::ControlFlow;

use serde_json::{Map, Value, json};

use crate::base::json::{self, scan};
use crate::run::{Length, Rollout, Run, Split, TextRef, ValueKind};
use crate::store::{ReadError, Store};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transcripts {
    All,
    ValidationOnly,
}

/// Calls `write` with each row, in the order of `positions`. `added` gives fields for the row at a position, if it lacks them.
pub async fn write_rows(
    run: &Run,
    store: &Store,
    positions: &[u32],
    transcripts: Transcripts,
    added: &dyn Fn(u32) -> Map<String, Value>,
    write: &mut dyn FnMut(&[u8]),
) -> Result<(), ReadError> {
    let rollout = |at: usize| &run.rollouts[positions[at] as usize];
    let texts: Vec<TextRef> = (0..positions.len()).map(|at| rollout(at).text).collect();
    let mut row = Vec::new();
    let mut visit = |at: usize, record: &[u8]| {
        let keeps_text = transcripts == Transcripts::All || rollout(at).split == Split::Eval;
        row.clear();
        rewrite(run, rollout(at), if keeps_text { record } else { b"{}" }, added(positions[at]), &mut row);
        write(&row);
        ControlFlow::Continue(())
    };
    store.scan(&texts, &mut visit).await
}

/// Writes `record` to `row`, with the run's numbers in place of its own and the `added` fields that it lacks.
fn rewrite(run: &Run, rollout: &Rollout, record: &[u8], mut added: Map<String, Value>, row: &mut Vec<u8>) {
    let mut numbers = numbers(run, rollout);
    let mut kept = Vec::new();
    let _was_valid_on_import = scan::fields(record, |raw_key, raw| {
        let key = json::key(raw_key).trim().to_ascii_lowercase();
        match (key.as_str(), numbers.get_mut(&key)) {
            // A component with no score and a metric that is text are in the record alone.
            ("components" | "metrics", known) => {
                let Ok(Value::Object(mut rest)) = json::parse(raw) else { return };
                rest.retain(|_, value| json::number_in(value).is_none());
                if let Some(Value::Object(known)) = known {
                    for (name, value) in rest {
                        known.entry(name).or_insert(value);
                    }
                } else {
                    numbers.insert(key, Value::Object(rest));
                }
            }
            ("group" | "error" | "characters", Some(known)) => {
                // The run holds only a hash, a flag or a count of these.
                if let Ok(value) = json::parse(raw)
                    && !value.is_null()
                {
                    *known = value;
                }
            }
            ("run" | "superseded", _) | (_, Some(_)) => {}
            // A null is as good as absent.
            _ if json::is_null(raw) && added.contains_key(&key) => {}
            _ => {
                added.shift_remove(&key);
                kept.push((raw_key, raw));
            }
        }
    });
    numbers.extend(added);
    row.extend_from_slice(Value::Object(numbers).to_string().as_bytes());
    // The closing brace.
    row.pop();
    for (key, raw) in kept {
        // Through a value, since the record may hold what only a lenient reader accepts.
        let value =
            json::parse_literal(raw).map_or_else(|_too_large| json::utf8(raw), |value| json::strict(&value).into());
        let field = format!(",{}:{value}", json!(json::key(key)));
        row.extend_from_slice(field.as_bytes());
    }
    row.push(b'}');
}

fn numbers(run: &Run, rollout: &Rollout) -> Map<String, Value> {
    let named = |kind| Some(Value::from_iter(run.values.named(rollout, kind))).filter(|all| *all != json!({}));
    let fields = [
        ("split", Some(json!(rollout.split.key()))),
        ("step", Some(json!(rollout.step))),
        ("prompt_id", Some(json!(run.prompt_of(rollout).id))),
        ("group", (rollout.group != 0).then(|| json!(rollout.group))),
        ("reward", Some(json!(rollout.reward))),
        ("components", named(ValueKind::Component)),
        ("metrics", named(ValueKind::Metric)),
        match rollout.length {
            Length::Tokens(tokens) if tokens.fract() == 0.0 => ("tokens", Some(json!(tokens as u64))),
            Length::Tokens(tokens) => ("tokens", Some(json!(tokens))),
            Length::Characters(characters) => ("characters", Some(json!(characters))),
            Length::Unknown => ("tokens", None),
        },
        ("truncated", rollout.truncated.map(Value::from)),
        ("error", rollout.errored.then_some(json!(true))),
        ("superseded", rollout.superseded.then_some(json!(true))),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}
