//! Makes one of Rollscope's rows of a table's row, by the roles of its columns.

use serde_json::{Value, json};

use super::{RolloutTable, nested, roles};
use crate::base::json::{self, LongTexts, scan, take};
use crate::import::Role;
use crate::import::formats::{Converter, Reject, Sink, convert, object_around};

/// Fields of Rollscope's rows that a table may have as they are.
const PASSED_THROUGH: [&str; 9] =
    ["id", "messages", "components", "metrics", "tags", "logs", "gold_sources", "retrieved_sources", "cited_sources"];

pub(super) struct Converted {
    pub row: Value,
    /// The run that it belongs to, in a table of several.
    run: Option<String>,
    /// Its text is not spelt as in the file, so a search of the file could miss it.
    pub is_respelt: bool,
}

impl Converted {
    pub fn choose_run(&self, sink: &mut Sink) -> Result<(), Reject> {
        Ok(self.run.as_ref().map_or(Ok(()), |run| sink.switch_to(run))?)
    }
}

impl Converter for RolloutTable {
    fn row(&self, record: &[u8]) -> Option<Vec<u8>> {
        let (fields, texts) = self.around_texts(record).ok()?;
        Some(texts.write(&self.convert(fields).ok()?.row))
    }
}

impl RolloutTable {
    /// Whether the table has columns for a prompt or a reply, and a row's are all empty.
    fn lacks_text(&self, cells: &[Value]) -> bool {
        let is_text = |role: &Role| matches!(role, Role::Prompt | Role::PromptId | Role::Completion);
        let mut texts = self.mapping.iter().zip(cells).filter(|((role, _), _)| is_text(role)).peekable();
        texts.peek().is_some() && texts.all(|(_, cell)| cell.is_null())
    }

    /// A record's fields, with stand-ins for a long reply, and for a long prompt that needs no respelling.
    pub(super) fn around_texts<'a>(&self, record: &'a [u8]) -> Result<(Value, LongTexts<'a>), Reject> {
        let prompt = self.column(Role::Prompt).filter(|_| !may_have_no_break_space(record));
        object_around(record, &Vec::from_iter(self.column(Role::Completion).into_iter().chain(prompt)))
    }

    pub fn add(&self, fields: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
        let converted = self.convert(fields)?;
        converted.choose_run(sink)?;
        sink.row(&converted.row, line)
    }

    pub(super) fn convert(&self, mut rest: Value) -> Result<Converted, Reject> {
        let mut row = json!({});
        let mut run = None;
        let mut is_respelt = false;
        let cells: Vec<Value> = self.mapping.iter().map(|(_, column)| nested::take(&mut rest, column)).collect();
        if self.has_row_types && self.lacks_text(&cells) && json::field(&rest, "messages").is_none() {
            return Err("this row has no prompt or reply, so it is no rollout".to_string().into());
        }
        if cells.iter().all(Value::is_null)
            && ["messages", "components"].iter().all(|name| json::field(&rest, name).is_none())
        {
            return Err("this row has no prompt, reply or reward".to_string().into());
        }
        for name in PASSED_THROUGH {
            row[name] = unquoted(take(&mut rest, name));
        }
        for name in ["components", "metrics"] {
            if !row[name].is_object() {
                rest[name] = std::mem::replace(&mut row[name], json!({}));
            }
        }
        for name in ["truncated", "superseded"] {
            row[name] = take(&mut rest, name);
        }
        for ((role, column), cell) in self.mapping.iter().zip(cells) {
            match role {
                Role::Run if cell.is_null() => {}
                Role::Run => run = Some(json::to_text(&cell).into_owned()),
                Role::Component => row["components"][column.trim_start_matches("components.")] = roles::score(&cell),
                Role::Reward => row["reward"] = roles::score(&cell),
                Role::Step => row["step"] = roles::step(&cell).map_or(cell, Value::from),
                // Text pasted from a web page has no-break spaces, and is still the same question.
                Role::Prompt if cell.as_str().is_some_and(|text| text.contains('\u{a0}')) => {
                    row["prompt"] = unquoted_chat(json::to_text(&cell).replace('\u{a0}', " ").into());
                    is_respelt = true;
                }
                Role::Prompt | Role::Completion => row[role.key()] = unquoted_chat(cell),
                Role::Error if says_no_error(&cell) => {}
                _ => row[role.key()] = cell,
            }
        }
        for (name, cell) in json::entries(&rest) {
            if cell.is_number() && !name.starts_with("(unnamed") {
                row["metrics"][name.trim_start_matches("metrics.")] = cell.clone();
            }
        }
        if let Some(fields) = rest.as_object_mut() {
            fields.retain(|_, cell| !cell.is_number());
        }
        Ok(Converted { row: convert::with_rest(row, rest), run, is_respelt })
    }
}

/// Goes by its last byte in UTF-8, and by its escape.
fn may_have_no_break_space(record: &[u8]) -> bool {
    memchr::memchr(0xa0, record).is_some() || scan::find_caseless(record, b"00a0").is_some()
}

/// Words that people type for `false` in a column of errors.
fn says_no_error(cell: &Value) -> bool {
    cell.as_str().is_some_and(|word| ["no", "ok", "-"].iter().any(|known| known.eq_ignore_ascii_case(word.trim())))
}

/// A CSV holds a list or an object as JSON text.
fn unquoted(cell: Value) -> Value {
    let text = cell.as_str().filter(|text| text.starts_with(['[', '{']));
    text.and_then(|text| json::parse(text.as_bytes()).ok()).unwrap_or(cell)
}

/// Only messages: a reply that is JSON stays the text that it was.
fn unquoted_chat(cell: Value) -> Value {
    let text = cell.as_str().filter(|text| text.starts_with('['));
    let chat = text.and_then(|text| json::parse(text.as_bytes()).ok());
    chat.filter(|chat| chat[0]["role"].is_string()).unwrap_or(cell)
}
