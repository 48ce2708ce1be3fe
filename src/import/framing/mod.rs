//! Cuts a file's bytes into records.

pub mod blocks;
pub mod csv;
mod dialect;
mod document;
pub mod events;
mod lines;
mod numbers;
mod terminal;
mod values;

pub use dialect::Dialect;
pub use document::Document;
pub use lines::split_lines;
use serde_json::Value;

use super::Fault;
use crate::base::json;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Place {
    pub offset_bytes: u64,
    /// From 1.
    pub line: u64,
}

impl Place {
    pub const START: Self = Self { offset_bytes: 0, line: 1 };

    fn pass(&mut self, bytes: &[u8]) {
        self.offset_bytes += bytes.len() as u64;
        self.line += memchr::memchr_iter(b'\n', bytes).count() as u64;
    }
}

pub struct Record<'a> {
    pub bytes: &'a [u8],
    pub place: Place,
    /// In a document, the top-level key that it is the value of, or an item of. Otherwise empty.
    pub key: &'a str,
    /// Whether it is one item of a list.
    pub is_item: bool,
    /// The length of what it is made from, at `place`. `None` when it could not be made from that alone.
    pub stored_bytes: Option<usize>,
}

impl<'a> Record<'a> {
    /// A record that stands under no key.
    pub fn item(bytes: &'a [u8], place: Place) -> Self {
        Self { bytes, place, key: "", is_item: true, stored_bytes: Some(bytes.len()) }
    }
}

/// A stretch of a file that is no record.
pub struct Unreadable {
    pub line: u64,
    pub cause: String,
}

impl Unreadable {
    fn at(place: Place, cause: impl Into<String>) -> Self {
        Self { line: place.line, cause: cause.into() }
    }
}

/// Takes each record, and each stretch that is none.
pub type Emit<'a> = &'a mut dyn FnMut(Result<Record, Unreadable>) -> Result<(), Fault>;

#[derive(Debug, Clone)]
pub enum Framer {
    /// A record a line.
    Lines,
    /// One JSON object or array. Each top-level value is a record, and so is each item of a top-level list.
    Document(Document),
    /// JSON values one after another, laid out in any way.
    Values,
    /// The items of one top-level list of a document. With `columns`, each is a list of cells, given as an object.
    Listed { document: Document, key: String, columns: Vec<String> },
    /// Each row is given as a JSON object.
    Csv(Dialect),
    /// TensorFlow's length-prefixed records.
    Events { is_broken: bool },
    /// W&B's records, in blocks.
    Blocks(blocks::Blocks),
    /// A line of a terminal's output is a record.
    Terminal,
    /// The whole file is one record.
    Whole,
}

impl Framer {
    pub fn is_text(&self) -> bool {
        !matches!(self, Self::Events { .. } | Self::Blocks(_))
    }

    /// Emits the whole records at the start of `bytes`, moves `place` past them, and returns their length.
    pub fn take(&mut self, bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
        match self {
            Self::Lines => split_lines(bytes, place, is_last, |line, place| emit(Ok(Record::item(line, place)))),
            Self::Document(document) => document.take(bytes, place, is_last, emit),
            Self::Values => values::take(bytes, place, is_last, emit),
            Self::Listed { document, key, columns } => {
                document.take(bytes, place, is_last, &mut |record| match record {
                    Ok(record) if !record.key.eq_ignore_ascii_case(key) || !record.is_item => Ok(()),
                    Ok(record) if !columns.is_empty() => match json::parse(record.bytes) {
                        Ok(Value::Array(cells)) if cells.len() == columns.len() => {
                            let row = Value::from_iter(columns.iter().cloned().zip(cells)).to_string();
                            emit(Ok(Record { bytes: row.as_bytes(), ..record }))
                        }
                        _ => emit(Err(Unreadable::at(record.place, "this row does not have a cell for each column"))),
                    },
                    other => emit(other),
                })
            }
            Self::Csv(dialect) => csv::take(dialect, bytes, place, is_last, emit),
            Self::Events { is_broken } => events::take(is_broken, bytes, place, is_last, emit),
            Self::Blocks(blocks) => blocks.take(bytes, place, is_last, emit),
            Self::Terminal => terminal::take(bytes, place, is_last, emit),
            Self::Whole if is_last && !bytes.is_empty() => {
                emit(Ok(Record::item(bytes, *place)))?;
                Ok(bytes.len())
            }
            Self::Whole => Ok(0),
        }
    }
}
