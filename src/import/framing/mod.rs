//! Cuts a file's bytes into records.

mod document;
mod lines;

pub use document::Document;

use super::Fault;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Place {
    pub offset_bytes: u64,
    /// From 1.
    pub line: u64,
}

impl Place {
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
}

/// Takes each record, or the line and cause of a stretch that is none.
pub type Emit<'a> = &'a mut dyn FnMut(Result<Record, (u64, String)>) -> Result<(), Fault>;

pub enum Framer {
    /// A record a line.
    Lines,
    /// One JSON object or array. Each top-level value is a record, and so is each item of a top-level list.
    Document(Document),
}

impl Framer {
    /// Emits the whole records at the start of `bytes`, moves `place` past them, and returns their length.
    pub fn take(&mut self, bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
        match self {
            Self::Lines => lines::take(bytes, place, is_last, emit),
            Self::Document(document) => document.take(bytes, place, is_last, emit),
        }
    }
}
