//! Reads a block: a piece that holds some rows of a table, as a JSON object with a list for each column.
//!
//! It is stored by column because like values compress well together.

use std::borrow::Cow;

use super::manifest::Piece;
use super::pieces::Folder;
use crate::base::json::{self, scan};
use crate::import::Fault;
use crate::run::{Step, TextRef, step_from};
use crate::store::Store;

/// The key that lists the pieces with the rows' records, and the column with each record's length.
pub const TEXT: &str = "text";
pub const TEXT_BYTES: &str = "text_bytes";

pub const ROLLOUT_COLUMNS: [&str; 11] = [
    "split",
    "step",
    "prompt",
    "group",
    "reward",
    "values",
    "tokens",
    "characters",
    "truncated",
    "errored",
    "superseded",
];
pub const PROMPT_COLUMNS: [&str; 6] = ["id", "label", "text_hash", "question_hash", "tags", "record"];
pub const SCALAR_COLUMNS: [&str; 4] = ["mode", "name", "step", "value"];
pub const LOG_COLUMNS: [&str; 5] = ["time", "level", "message", "traceback", "extra"];

/// `None` for a row that is not valid.
type RowOutcome = Result<Option<()>, Fault>;

pub struct Block<'a> {
    piece: Piece,
    fields: Vec<RawField<'a>>,
}

/// A field of the block's object, still as JSON text.
struct RawField<'a> {
    key: &'a [u8],
    value: &'a [u8],
}

impl<'a> Block<'a> {
    pub fn new(piece: Piece, bytes: &'a [u8]) -> Result<Self, Fault> {
        let mut fields = Vec::new();
        let scanned = scan::fields(bytes, |key, value| fields.push(RawField { key, value }));
        let block = Self { piece, fields };
        scanned.map_err(|error| block.fault(&error.to_string()))?;
        Ok(block)
    }

    pub fn fault(&self, cause: &str) -> Fault {
        Fault::Broken(format!("in its piece {:?}, {cause}", self.piece.path()))
    }

    fn field(&self, name: &str) -> &'a [u8] {
        self.fields.iter().find(|field| field.key == name.as_bytes()).map_or(b"null", |field| field.value)
    }

    fn column(&self, name: &str) -> Result<Vec<Cell<'a>>, Fault> {
        let mut cells = Vec::new();
        let keep = |raw| {
            // One cell too many is enough to show that the column is too long.
            if cells.len() as u64 <= self.piece.rows {
                cells.push(Cell(raw));
            }
        };
        let is_list = scan::items(self.field(name), keep).is_ok();
        if is_list && cells.len() as u64 == self.piece.rows {
            return Ok(cells);
        }
        Err(self.fault(&format!("column {name:?} does not have the {} rows that the pack gives it", self.piece.rows)))
    }

    /// Calls `take` with the cells of each row, in the order of `names`.
    pub fn each_row(&self, names: &[&str], take: &mut dyn FnMut(&[Cell<'a>]) -> RowOutcome) -> Result<(), Fault> {
        let columns: Vec<_> = names.iter().map(|name| self.column(name)).collect::<Result<_, _>>()?;
        let mut cells = Vec::new();
        for row in 0..self.piece.rows as usize {
            cells.clear();
            cells.extend(columns.iter().map(|column| column[row]));
            if take(&cells)?.is_none() {
                return Err(self.fault(&format!("row {} is not valid", row + 1)));
            }
        }
        Ok(())
    }

    /// Where each row's record is, with the pieces of text added to `store` unread.
    pub fn texts(&self, folder: &Folder, store: &Store) -> Result<Vec<TextRef>, Fault> {
        let disagreement = || self.fault("the sizes of the records and of their pieces disagree");
        let mut lengths = self.column(TEXT_BYTES)?.into_iter();
        let mut texts = Vec::new();
        for piece in json::list(&json::parse(self.field(TEXT)).unwrap_or_default()) {
            let piece = Piece::from_value(piece)?;
            let source = store.add(folder.source(piece));
            let mut offset_bytes = 0;
            for _ in 0..piece.rows {
                let len_bytes = lengths.next().and_then(Cell::as_u32).ok_or_else(disagreement)?;
                texts.push(TextRef { source, offset_bytes, len_bytes });
                // A newline ends each record.
                offset_bytes += u64::from(len_bytes) + 1;
            }
            if offset_bytes != piece.size_bytes {
                return Err(disagreement());
            }
        }
        if lengths.next().is_some() {
            return Err(disagreement());
        }
        Ok(texts)
    }
}

/// One value as it lies in the block. Each way of reading it gives `None` for null, or for another type.
#[derive(Clone, Copy)]
pub struct Cell<'a>(&'a [u8]);

impl<'a> Cell<'a> {
    pub fn number(self) -> Option<f64> {
        std::str::from_utf8(self.0).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn as_u32(self) -> Option<Step> {
        step_from(self.number()?).ok()
    }

    pub fn flag(self) -> Option<bool> {
        match self.0 {
            b"true" => Some(true),
            b"false" => Some(false),
            _ => None,
        }
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        if self.0.starts_with(b"\"") { Some(json::text(self.0)) } else { None }
    }

    /// A flat list, two items at a time.
    pub fn pairs(self) -> Option<Vec<(Self, Self)>> {
        let mut pairs = Vec::new();
        let mut first = None;
        let pair_up = |raw| match first.take() {
            Some(first) => pairs.push((first, Self(raw))),
            None => first = Some(Self(raw)),
        };
        scan::items(self.0, pair_up).ok()?;
        first.is_none().then_some(pairs)
    }
}
