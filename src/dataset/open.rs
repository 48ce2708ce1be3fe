//! Files to a dataset, in one pass that keeps a few numbers for each line.

use std::collections::BTreeSet;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::record::{self, role};
use super::{Dataset, File, FileChoice, Kind, Row, checks, lines};
use crate::base::json;
use crate::base::limits::MAX_NAMES;
use crate::import::{Body, Fault, Input, OpenError, is_clutter, splits_in_name};
use crate::run::transcript::{self, Turn};
use crate::run::{Prompt, Split, TextRef, excerpt};
use crate::store::Store;

/// Twenty times what a provider takes.
const MAX_ROWS: usize = 1_000_000;
/// Each row of a chat holds all that came before it, so the work grows with the square of this.
const MAX_REPLIES: usize = 1000;
const ROLES: [&str; 6] = ["system", "developer", "user", "assistant", "tool", "function"];

/// A line, read both ways: only the whole file shows whether it is a chat.
#[derive(Default)]
pub struct Line {
    pub number: u64,
    /// Why it can be no row for training.
    pub fault: Option<(Kind, String)>,
    pub as_row: Option<Row>,
    /// A row for each reply, and whether that reply says anything.
    pub as_chat: Vec<(Row, bool)>,
    pub last_role: String,
    pub has_system_message: bool,
    /// It has a field with a usual name for the reference, and that field is not blank.
    pub has_named_reference: bool,
    pub has_any_reference: bool,
    /// That field is `label`, which a chat may well have too.
    pub has_only_label: bool,
}

impl Dataset {
    /// `inputs` are JSONL files, plain or gzipped. Others that come along with them are passed over.
    #[cfg(not(target_arch = "wasm32"))]
    pub async fn open(inputs: Vec<Input>, store: &Store) -> Result<Self, OpenError> {
        let choice = FileChoice { came_alone: inputs.len() == 1, ..FileChoice::default() };
        Self::open_chosen(inputs.into_iter().map(|input| (input, choice)).collect(), store).await
    }

    pub async fn open_chosen(mut inputs: Vec<(Input, FileChoice)>, store: &Store) -> Result<Self, OpenError> {
        let split = |input: &Input, choice: &FileChoice| choice.split.unwrap_or_else(|| split_of(&input.path));
        inputs.retain(|(input, choice)| choice.came_alone || !input.path.split('/').any(is_clutter));
        inputs.sort_by_key(|(input, choice)| (split(input, choice), input.path.clone()));
        let mut dataset = Self::default();
        let mut fields = BTreeSet::new();
        let mut refusal = None;
        for (input, choice) in inputs {
            let path = input.path.clone();
            let lower = path.to_lowercase();
            let is_named_as_dataset = choice.came_alone || lower.contains(".jsonl") || lower.contains(".ndjson");
            let file =
                File { path: path.clone(), split: split(&input, &choice), batch: choice.batch, ..File::default() };
            match dataset.read(input.body, file, is_named_as_dataset, store, &mut fields).await {
                Ok(()) => {}
                Err(fault) if is_named_as_dataset => return Err(OpenError { file: path, fault }),
                Err(fault) => {
                    dataset.summary.passed_over.push(path.clone());
                    refusal.get_or_insert(OpenError { file: path, fault });
                }
            }
        }
        if dataset.summary.files.is_empty() {
            return Err(refusal.unwrap_or(OpenError { file: "the folder".into(), fault: Fault::Empty }));
        }
        dataset.summary.reference_fields = fields.into_iter().collect();
        checks::across_files(&mut dataset);
        Ok(dataset)
    }

    async fn read(
        &mut self,
        body: Body,
        described: File,
        is_named_as_dataset: bool,
        store: &Store,
        fields: &mut BTreeSet<String>,
    ) -> Result<(), Fault> {
        let file = self.summary.files.len();
        let mut all = Vec::new();
        let mut rows = self.rows.len();
        let mut has_objects = false;
        let mut visit = |number: u64, bytes: &[u8], place: Option<TextRef>| {
            let parsed = json::parse(bytes);
            if all.is_empty() {
                check_first_line(number, bytes, parsed.as_ref().ok(), is_named_as_dataset)?;
            }
            has_objects |= bytes.starts_with(b"{");
            let line = match parsed {
                Ok(record @ Value::Object(_)) => {
                    let text = place.map_or_else(|| store.spool(bytes), Ok)?;
                    let room = MAX_NAMES.saturating_sub(fields.len());
                    fields.extend(record::grader_fields(&record).take(room).map(|(key, _)| excerpt(key, 100)));
                    let blank = Row {
                        file,
                        line: number,
                        text,
                        reply: None,
                        text_hash: None,
                        question_hash: None,
                        label_hash: 0,
                        is_valid: true,
                    };
                    Line::of(&record, bytes, blank)
                }
                Ok(_) => Line::broken(number, "This is not a JSON object.".into()),
                Err(error) => Line::broken(number, format!("This row cannot be read: {error}.")),
            };
            rows += line.as_chat.len().max(1);
            if rows > MAX_ROWS {
                return Err(Fault::Broken("it holds more than the limit of 1 million rows".into()));
            }
            all.push(line);
            Ok(())
        };
        lines::each(body, store, &mut visit).await?;
        if !has_objects {
            return Err(if all.is_empty() { Fault::Empty } else { not_jsonl("not JSONL") });
        }
        checks::add_file(self, File { lines: all.len(), ..described }, all);
        Ok(())
    }
}

fn not_jsonl(what: &str) -> Fault {
    Fault::Broken(format!("it is {what}. A dataset has one JSON object on each line"))
}

/// Refuses a file whose first line shows it to be something else. `parsed` is that line, if it is valid JSON.
fn check_first_line(number: u64, bytes: &[u8], parsed: Option<&Value>, is_named_as_dataset: bool) -> Result<(), Fault> {
    // A bare list of messages is one broken row, where a list of rows is the wrong kind of file.
    let is_list_of_rows = parsed.is_none_or(|list| number == 1 && role(&list[0]).is_empty());
    match bytes {
        b"[" | [b'[', b'{', ..] if is_list_of_rows => Err(not_jsonl("one JSON list")),
        b"{" => Err(not_jsonl("JSON spread over several lines")),
        [b'P', b'K', 3, 4, ..] | [b'P', b'A', b'R', b'1', ..] => Err(not_jsonl("a zip or Parquet file")),
        _ if !is_named_as_dataset && parsed.and_then(record::prompt).is_none() => Err(not_jsonl("not a dataset")),
        _ => Ok(()),
    }
}

impl Line {
    fn broken(number: u64, message: String) -> Self {
        Self { number, fault: Some((Kind::BrokenRow, message)), ..Self::default() }
    }

    fn of(record: &Value, bytes: &[u8], blank: Row) -> Self {
        let messages = record::messages(record);
        let turns = record::prompt(record).map(transcript::prompt_turns).unwrap_or_default();
        let (reference, keys) = record::reference(record);
        let tags = record::tags(record, &keys);
        let row = |turns: &[Turn], reply, reference: Option<&Value>| {
            let mut prompt = Prompt::default();
            prompt.describe(turns);
            let label = format!("{}\0{tags:?}", reference.map(json::to_text).unwrap_or_default());
            Row {
                reply,
                text_hash: prompt.text_hash,
                question_hash: prompt.question_hash,
                label_hash: xxh3_64(label.as_bytes()),
                ..blank
            }
        };
        let replies = record::replies(messages);
        let fault = fault(record, bytes, replies.len());
        let mut as_chat = Vec::new();
        if fault.is_none() {
            for reply in replies {
                let reference = record::reply_reference(&messages[reply.clone()]);
                let before_reply = turns.get(..reply.start).unwrap_or_default();
                as_chat.push((row(before_reply, Some(reply.start), Some(&reference)), !record::is_blank(&reference)));
            }
        }
        Self {
            number: blank.line,
            as_row: if turns.is_empty() { None } else { Some(row(&turns, None, reference.as_ref())) },
            as_chat,
            fault,
            last_role: excerpt(messages.last().map_or("", role), 40),
            has_system_message: messages.iter().any(|message| role(message) == "system"),
            has_named_reference: keys.iter().any(|key| record::is_named_as_reference(key)),
            has_only_label: matches!(keys[..], [key] if key.eq_ignore_ascii_case("label")),
            has_any_reference: reference.is_some() || !record::is_blank(&record["metadata"]),
        }
    }
}

fn fault(record: &Value, bytes: &[u8], replies: usize) -> Option<(Kind, String)> {
    let messages = record::messages(record);
    // Rollscope's own reader repairs these, and a provider's does not.
    let is_strict = || str::from_utf8(bytes).is_ok() && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok();
    Some(if !is_strict() {
        (Kind::BrokenRow, "This is not strict JSON in UTF-8. Look for NaN, a bad escape or another encoding.".into())
    } else if messages.is_empty() {
        (Kind::NoMessages, "This row has no messages. It needs a \"messages\" list with at least one.".into())
    } else if let Some(at) = messages.iter().position(|message| role(message).is_empty()) {
        (Kind::BrokenRow, format!("Message {} has no role.", at + 1))
    } else if let Some(at) = messages.iter().position(|message| !ROLES.contains(&role(message))) {
        let found = excerpt(role(&messages[at]), 40);
        let known = ROLES.join(", ");
        (Kind::BrokenRow, format!("Message {} has the role “{found}”. It must be exactly one of {known}.", at + 1))
    } else if replies > MAX_REPLIES {
        (Kind::BrokenRow, "This chat has more than the limit of 1,000 replies.".into())
    } else {
        return None;
    })
}

/// The last word for a split in the file's name; else its folder's name; else training.
fn split_of(path: &str) -> Split {
    let mut pieces = path.rsplit('/');
    let is_held_out = |name: &str| {
        ["holdout", "heldout"].iter().any(|word| name.to_lowercase().replace(['-', '_'], "").contains(word))
    };
    let in_file_name =
        pieces.next().and_then(|name| splits_in_name(name).pop().or(is_held_out(name).then_some(Split::Eval)));
    in_file_name.or_else(|| pieces.next().and_then(Split::named)).unwrap_or_default()
}
