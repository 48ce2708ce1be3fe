//! What a file format is, how a file's format is found, and the formats that belong to no trainer.

pub mod convert;
mod detect;
mod head;
pub mod listing;
pub mod metrics_log;
mod other_files;
pub mod rollscope_document;
pub mod rollscope_rows;
pub mod table;
pub mod terminal;

pub use detect::begin;
pub use head::Head;
use serde_json::Value;

// A trainer's module gets all that a reader needs from here.
pub use super::error::{Fault, Reject};
use super::framing::Document;
pub use super::framing::{Framer, Record};
pub use super::sink::Sink;
use crate::base::json::{self, LongTexts};
pub use crate::store::Converter;

pub struct Format {
    /// As the import summary shows it.
    pub name: &'static str,
    detect: fn(&Head) -> Option<Opened>,
    evidence: Evidence,
    needs_whole_file: fn(&Head) -> bool,
}

/// What a format is recognised by. Formats are tried in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Magic bytes, or a key that no other format has.
    Signature,
    /// A set of fields that is the trainer's own. This is the default.
    Fields,
    /// Fields that another trainer's format has too, among others.
    CommonFields,
    /// Names that anyone might use. Columns that the user has mapped outrank it.
    Generic,
    /// Any table at all.
    AnyTable,
    /// Any text at all.
    AnyText,
}

impl Format {
    /// `detect` gives a reader for a file that begins with its argument, when the file has this format.
    pub const fn new(name: &'static str, detect: fn(&Head) -> Option<Opened>) -> Self {
        Self { name, detect, evidence: Evidence::Fields, needs_whole_file: |_| false }
    }

    pub const fn on(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    /// A file for which `is_likely` holds is gathered whole, up to the limit on a record, before any format is tried.
    pub const fn needs_whole_file_if(self, is_likely: fn(&Head) -> bool) -> Self {
        Self { needs_whole_file: is_likely, ..self }
    }
}

/// A zip archive that is one log, where each entry is a record.
pub struct ArchiveFormat {
    pub name: &'static str,
    /// Given the names of an archive's entries, the positions of those to read; `None` for any other archive.
    pub select_entries: fn(&[&str]) -> Option<Vec<usize>>,
    pub reader: fn() -> Box<dyn Reader>,
}

/// A SQLite database that is one log. Each row is a record, as `{"table": name, "row": {column: value}}`.
pub struct DatabaseFormat {
    pub name: &'static str,
    /// It is recognised by having all of these.
    pub required_tables: &'static [&'static str],
    /// Those of these that it has are read, in this order.
    pub tables: &'static [&'static str],
    pub reader: fn() -> Box<dyn Reader>,
}

/// Turns one file's records into a part of a run. It must derive `Clone`, so that a file can be shown while it grows.
pub trait Reader: CloneReader {
    fn begin(&mut self, _head: &Head, _sink: &mut Sink) -> Result<(), Fault> {
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject>;

    fn finish(&mut self, _sink: &mut Sink) -> Result<(), Fault> {
        Ok(())
    }
}

pub trait CloneReader {
    fn clone_reader(&self) -> Box<dyn Reader>;
}

impl<T: Reader + Clone + 'static> CloneReader for T {
    fn clone_reader(&self) -> Box<dyn Reader> {
        Box::new(self.clone())
    }
}

/// How to cut a file into records, and who reads them.
pub struct Opened {
    pub framer: Framer,
    pub reader: Box<dyn Reader>,
}

impl Opened {
    pub fn new(framer: Framer, reader: impl Reader + 'static) -> Self {
        Self { framer, reader: Box::new(reader) }
    }
}

impl Clone for Opened {
    fn clone(&self) -> Self {
        Self { framer: self.framer.clone(), reader: self.reader.clone_reader() }
    }
}

/// The reader gets each row as a JSON object, whether the file is JSON lines, a list, CSV or Parquet.
pub fn by_rows(head: &Head, reader: impl Reader + 'static) -> Opened {
    Opened::new(head.framer.clone(), reader)
}

/// The reader gets each top-level value of one JSON document, and a list's items one at a time.
pub fn by_keys(reader: impl Reader + 'static) -> Opened {
    Opened::new(Framer::Document(Document::default()), reader)
}

/// A record that has to be an object.
pub fn object(record: &Record) -> Result<Value, Reject> {
    object_around(record.bytes, &[]).map(|(object, _)| object)
}

/// [`object`], with [stand-ins](json::parse_around) for the long texts of these fields. The reader may only move them.
pub fn object_around<'a>(record: &'a [u8], names: &[&str]) -> Result<(Value, LongTexts<'a>), Reject> {
    match json::parse_around(record, names)? {
        (object @ Value::Object(_), texts) => Ok((object, texts)),
        _ => Err(Reject::Record("this is not a JSON object".into())),
    }
}

/// A reader that needs no memory of earlier rows. The function gets each row and its line.
#[derive(Clone)]
pub struct EachRow(pub fn(Value, u64, &mut Sink) -> Result<(), Reject>);

impl Reader for EachRow {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        self.0(object(record)?, record.place.line, sink)
    }
}
