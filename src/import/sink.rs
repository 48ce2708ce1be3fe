//! Where a format's reader puts what it reads: rollouts, prompts, guesses and skipped records.

use std::rc::Rc;

use serde_json::Value;

use super::error::{Fault, Reject};
use super::footprint::Footprint;
use super::framing::{Dialect, Record, csv};
use super::part::Part;
use super::row::Row;
use super::trainer::FileKind;
use super::{Context, Guess, Options, Subject, paths, scalar_line};
use crate::base::json;
use crate::base::limits::{Limit, MAX_RECORD_BYTES, MAX_RUNS_IN_FILE, MAX_SKIPPED_IN_FILE, MAX_UNPACKED_BYTES};
use crate::run::TextRef;
use crate::store::{Converter, Store};

/// What one file has given so far: a part for each run in it.
#[derive(Clone)]
pub struct FileOutput {
    /// The run that records go to now.
    pub part: Part,
    file: FileState,
}

#[derive(Clone, Default)]
struct FileState {
    /// The file's other runs, when it holds several.
    other_parts: Vec<Part>,
    /// The file's [`TextRef::source`], when its records can be read again where they lie.
    source: Option<u32>,
    /// The same, for records that are converted as they are read.
    converted_source: Option<u32>,
    /// Of a delimited file, whose rows reach their reader as JSON.
    dialect: Option<Rc<Dialect>>,
    skipped_records: usize,
    /// The size of the rows that the reader has made. A grid repeats its question in each, so they can dwarf the file.
    converted_bytes: u64,
}

impl FileOutput {
    pub fn new(part: Part, source: Option<u32>) -> Self {
        Self { part, file: FileState { source, ..FileState::default() } }
    }

    pub fn sink<'a>(&'a mut self, context: Context<'a>) -> Sink<'a> {
        Sink { part: &mut self.part, store: context.store, options: context.options, file: &mut self.file }
    }

    pub fn footprint(&self) -> Footprint {
        self.file.other_parts.iter().chain([&self.part]).map(Part::footprint).sum()
    }

    /// Closes the file, or says why it gave nothing.
    pub fn into_parts(self, options: &Options) -> Result<Vec<Part>, Fault> {
        let mut parts = self.file.other_parts;
        parts.push(self.part);
        parts.sort_by_cached_key(|part| part.label.as_deref().map(paths::natural_key));
        if parts.iter().all(Part::holds_nothing) {
            for notice in parts.iter().flat_map(|part| &part.run.notices.listed) {
                if let (Some(line), Some(cause)) = (notice.line, notice.message.strip_prefix("Skipped: ")) {
                    let cause = cause.trim_end_matches('.');
                    let message = format!("no record could be read. On line {line}, {cause}");
                    // A summary may have a key such as `rollouts`, and be no damaged run.
                    let is_unreadable = cause.contains("JSON") || cause.contains("cut off");
                    let is_other_shape = parts[0].kind() == FileKind::WholeRun && !is_unreadable;
                    return Err(if is_other_shape { Fault::Unusable(message) } else { Fault::Broken(message) });
                }
            }
            if !parts.iter().any(|part| part.is_companion || part.kind() == FileKind::WholeRun) {
                return Err(Fault::Empty);
            }
        }
        for part in &mut parts {
            part.close(options)?;
        }
        Ok(parts)
    }
}

/// A [`FileOutput`], with the store and the options that a reader needs to add to it.
pub struct Sink<'a> {
    pub part: &'a mut Part,
    pub store: &'a Store,
    pub options: &'a Options,
    file: &'a mut FileState,
}

impl Sink<'_> {
    /// Sends what follows to the run of this name.
    pub fn switch_to(&mut self, label: &str) -> Result<(), Limit> {
        let has_label = |part: &Part| part.label.as_deref() == Some(label);
        let others = &mut self.file.other_parts;
        if self.part.label.is_none() && self.part.run.rollouts.is_empty() && self.part.logged.is_empty() {
            self.part.label = Some(label.into());
        } else if let Some(other) = others.iter_mut().find(|other| has_label(other)) {
            std::mem::swap(other, self.part);
        } else if !has_label(self.part) {
            if others.len() + 1 >= MAX_RUNS_IN_FILE {
                return Err(Limit::Runs);
            }
            let sibling = self.part.sibling(label);
            others.push(std::mem::replace(self.part, sibling));
        }
        Ok(())
    }

    /// Records a guess about this file's folder, and returns what stands: the guess or the user's choice.
    pub fn guess(&mut self, subject: Subject, chosen: &str, reason: &str, choices: &[&str]) -> Result<String, Fault> {
        let guess = Guess::new(subject, paths::folder_or_dot(&self.part.path), chosen, reason, choices);
        self.part.decide(guess, self.options)
    }

    /// Counts a record that was rejected, and passes on what costs the whole file.
    pub fn skip_if_rejected(&mut self, line: u64, outcome: Result<(), Reject>) -> Result<(), Fault> {
        match outcome {
            Ok(()) => {}
            Err(Reject::Record(cause)) => {
                if self.file.skipped_records >= MAX_SKIPPED_IN_FILE {
                    return Err(Limit::Skipped.into());
                }
                self.file.skipped_records += 1;
                self.part.skip(line, &cause);
            }
            Err(Reject::File(fault)) => return Err(fault),
        }
        Ok(self.part.footprint().check()?)
    }

    /// Takes a record that is already one of Rollscope's rows.
    pub fn own_row(&mut self, record: &Record) -> Result<(), Reject> {
        let row = Row::scan(record.bytes)?;
        if let Some(details) = row.details() {
            self.part.update_details(&json::parse(details)?);
        }
        if row.is_rollout()? {
            let text = self.keep(record)?;
            row.add_to(self.part, text, record.place.line)?;
            return Ok(());
        }
        let fields = json::parse(record.bytes)?;
        for entry in json::field(&fields, "logs").map(json::list).unwrap_or_default() {
            self.part.add_log(crate::run::LogEntry::from_value(entry));
        }
        if json::field(&fields, "launch") == Some(&Value::Bool(true)) {
            self.part.hold(size_of::<usize>());
            self.part.launches.push(self.part.run.rollouts.len());
        }
        scalar_line::read(&fields, self.part, record.place.line)
    }

    /// Takes a row that a reader has made from a trainer's record, and spools its text.
    pub fn row(&mut self, row: &Value, line: u64) -> Result<(), Reject> {
        self.written_row(row.to_string().as_bytes(), line)
    }

    /// [`Self::row`], for one that is JSON already.
    pub fn written_row(&mut self, row: &[u8], line: u64) -> Result<(), Reject> {
        if row.len() > MAX_RECORD_BYTES {
            return Err(Limit::RecordSize.into());
        }
        self.file.converted_bytes += row.len() as u64;
        if self.file.converted_bytes > MAX_UNPACKED_BYTES {
            return Err(Limit::UnpackedSize.into());
        }
        Row::scan(row)?.add_to(self.part, self.store.spool(row)?, line)
    }

    pub fn set_dialect(&mut self, dialect: &Dialect) {
        self.file.dialect = Some(Rc::new(dialect.clone()));
    }

    /// Names what can make each row of [`Self::row_of`] again. The file's records must lie in it as JSON or as CSV.
    pub fn convert_with(&mut self, mut converter: Rc<dyn Converter>) -> Result<(), Fault> {
        if let Some(dialect) = self.file.dialect.clone() {
            converter = Rc::new(csv::RowConverter { dialect, of_object: converter });
        }
        if let Some(source) = self.file.source {
            self.file.converted_source = Some(self.store.add_converted(source, converter)?);
        }
        Ok(())
    }

    /// Takes the row that was made of this one record. No copy is kept where it can be made again from the file.
    pub fn row_of(&mut self, record: &Record, row: &[u8]) -> Result<(), Reject> {
        match in_place(self.file.converted_source, record) {
            Some(text) => Row::scan(row)?.add_to(self.part, text, record.place.line),
            None => self.written_row(row, record.place.line),
        }
    }

    /// Takes an entry of a run document's `prompts`.
    pub fn own_prompt(&mut self, record: &Record) -> Result<(), Reject> {
        let declared = json::parse(record.bytes)?;
        let id = json::plain_text(&declared, "id").ok_or_else(|| "this prompt has no id".to_string())?;
        let text = self.keep(record)?;
        self.part.declare_prompt(id, &declared, text);
        Ok(())
    }

    /// Where the record can be read again: in its file, or else in the spool.
    fn keep(&self, record: &Record) -> Result<TextRef, Fault> {
        match in_place(self.file.source, record) {
            Some(text) => Ok(text),
            None => Ok(self.store.spool(record.bytes)?),
        }
    }
}

fn in_place(source: Option<u32>, record: &Record) -> Option<TextRef> {
    Some(TextRef { source: source?, offset_bytes: record.place.offset_bytes, len_bytes: record.stored_bytes? as u32 })
}
