//! The door through which a reader adds to what its file gives.

use serde_json::Value;

use super::error::{Fault, Reject};
use super::framing::Record;
use super::part::{Family, Part};
use super::row::Row;
use super::{Options, paths};
use crate::base::json;
use crate::base::limits::{Limit, MAX_RECORD_BYTES, MAX_RUNS_IN_FILE, MAX_SKIPPED_IN_FILE, MAX_UNPACKED_BYTES};
use crate::import::{Guess, Subject};
use crate::run::{PromptText, TextRef, transcript};
use crate::store::Store;

pub struct Sink<'a> {
    pub part: Part,
    pub store: &'a Store,
    pub options: &'a Options,
    /// The file's other runs, when it holds several.
    pub others: Vec<Part>,
    in_place: Option<u32>,
    skipped: usize,
    /// The rows that readers have made. A grid repeats its question in each cell's, so they can dwarf the file.
    made_bytes: u64,
}

impl<'a> Sink<'a> {
    pub fn new(part: Part, store: &'a Store, options: &'a Options, in_place: Option<u32>) -> Self {
        Self { part, store, options, others: Vec::new(), in_place, skipped: 0, made_bytes: 0 }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.others.iter().chain([&self.part])
    }

    /// Sends what follows to the run of this name.
    pub fn switch_to(&mut self, label: &str) -> Result<(), Limit> {
        let is_it = |part: &Part| part.label.as_deref() == Some(label);
        if self.part.label.is_none() && self.part.run.rollouts.is_empty() && self.part.logged.is_empty() {
            self.part.label = Some(label.into());
        } else if let Some(other) = self.others.iter_mut().find(|other| is_it(other)) {
            std::mem::swap(other, &mut self.part);
        } else if !is_it(&self.part) {
            if self.others.len() + 1 >= MAX_RUNS_IN_FILE {
                return Err(Limit::Runs);
            }
            let sibling = self.part.sibling(label);
            self.others.push(std::mem::replace(&mut self.part, sibling));
        }
        Ok(())
    }

    /// Records a guess about this file's folder, and returns what stands: the guess or the user's choice.
    pub fn guess(&mut self, subject: Subject, chosen: &str, reason: &str, choices: &[&str]) -> Result<String, Fault> {
        let guess = Guess::new(subject, paths::folder_or_file(&self.part.path), chosen, reason, choices);
        self.part.decide(guess, self.options)
    }

    /// Counts a record that was rejected, and passes on what costs the whole file.
    pub fn absorb(&mut self, line: u64, outcome: Result<(), Reject>) -> Result<(), Fault> {
        match outcome {
            Ok(()) => {}
            Err(Reject::Record(_)) if self.skipped >= MAX_SKIPPED_IN_FILE => return Err(Limit::Skipped.into()),
            Err(Reject::Record(cause)) => {
                self.skipped += 1;
                self.part.skip(line, &cause);
            }
            Err(Reject::File(fault)) => return Err(fault),
        }
        Ok(self.part.footprint().check()?)
    }

    /// Closes a file that has been read to its end.
    pub fn into_parts(self) -> Result<Vec<Part>, Fault> {
        let mut parts = self.others;
        parts.push(self.part);
        parts.sort_by_cached_key(|part| part.label.as_deref().map(paths::natural_key));
        if parts.iter().all(Part::holds_nothing) {
            let skipped = parts.iter().flat_map(|part| &part.run.notices.listed);
            let first =
                skipped.filter_map(|notice| Some((notice.line?, notice.message.strip_prefix("Skipped: ")?))).next();
            if let Some((line, cause)) = first {
                let cause = cause.trim_end_matches('.');
                return Err(Fault::Broken(format!("no record could be read. On line {line}, {cause}")));
            }
        }
        if parts.iter().all(|part| part.holds_nothing() && !part.is_companion && part.family != Family::Document) {
            return Err(Fault::Empty);
        }
        parts.iter_mut().try_for_each(|part| part.close(self.options))?;
        Ok(parts)
    }

    /// Takes a record that is already one of Rollscope's rows.
    pub fn own_row(&mut self, record: &Record) -> Result<(), Reject> {
        let row = Row::scan(record.bytes)?;
        if let Some(details) = row.details() {
            self.part.update_details(&json::parse(details)?);
        }
        if row.is_rollout()? {
            let text = self.keep(record)?;
            row.add_to(&mut self.part, text, record.place.line)?;
        }
        Ok(())
    }

    /// Takes a row that a reader has made from a trainer's record, and spools its text.
    pub fn row(&mut self, row: &Value, line: u64) -> Result<(), Reject> {
        let bytes = row.to_string().into_bytes();
        if bytes.len() > MAX_RECORD_BYTES {
            return Err(Limit::RecordSize.into());
        }
        self.made_bytes += bytes.len() as u64;
        if self.made_bytes > MAX_UNPACKED_BYTES {
            return Err(Limit::UnpackedSize.into());
        }
        Row::scan(&bytes)?.add_to(&mut self.part, self.store.spool(&bytes)?, line)
    }

    /// Takes an entry of a run document's `prompts`.
    pub fn own_prompt(&mut self, record: &Record) -> Result<(), Reject> {
        let declared = json::parse(record.bytes)?;
        let id = json::plain_text(&declared, "id").ok_or_else(|| "this prompt has no id".to_string())?;
        let text = PromptText::Declared(self.keep(record)?);
        let (index, turns) = (self.part.run.prompts.intern(&id), transcript::prompt_turns(&text.within(&declared)));
        self.part.edit_prompt(index, |prompt| {
            if !turns.is_empty() || prompt.text.is_none() {
                prompt.describe(&turns);
                prompt.text = Some(text);
            }
            prompt.add_tags(json::field(&declared, "tags").unwrap_or(&Value::Null));
        });
        Ok(())
    }

    fn keep(&self, record: &Record) -> Result<TextRef, Fault> {
        let (offset_bytes, len_bytes) = (record.place.offset_bytes, record.bytes.len() as u32);
        Ok(match self.in_place {
            Some(source) => TextRef { source, offset_bytes, len_bytes },
            None => self.store.spool(record.bytes)?,
        })
    }
}
