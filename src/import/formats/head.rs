//! What the start of a file shows of its format.

use serde_json::Value;

use crate::base::json::{self, scan};
use crate::import::Mapping;
use crate::import::framing::{Dialect, Document, Framer, Place, Record};
use crate::run::{collapse_space, excerpt};

const MAX_ROWS: usize = 50;
/// No further row is built once this much has been.
const MAX_ROWS_BYTES: usize = 8 << 20;
/// Under these keys, a document may keep its table.
const LIST_KEYS: [&str; 8] = ["data", "rows", "results", "records", "items", "samples", "examples", "evaluations"];
/// A delimited file's first rows are waited for up to this size.
const MAX_TEXT_HEAD_BYTES: usize = 4 << 20;

/// [`Head::first_bytes`] gives this much.
const FIRST_BYTES: usize = 64 << 10;

pub struct Head<'a> {
    pub path: &'a str,
    /// The user's own reading of this file's columns.
    pub mapping: Option<&'a Mapping>,
    pub bytes: &'a [u8],
    /// Whether `bytes` is all of the file.
    pub is_whole: bool,
    pub is_parquet: bool,
    /// The top-level keys of the first JSON object, as far as it is seen.
    pub keys: Vec<String>,
    /// The first rows, each an object, whether they came as JSON, as a list or as CSV.
    pub rows: Vec<Value>,
    /// Their keys, in the order first met.
    pub columns: Vec<String>,
    /// What cuts the file into those rows.
    pub framer: Framer,
}

impl<'a> Head<'a> {
    pub fn new(path: &'a str, bytes: &'a [u8], is_whole: bool, is_parquet: bool, mapping: Option<&'a Mapping>) -> Self {
        let keys = Document::keys_in(bytes);
        let mut head = Self {
            path,
            mapping,
            bytes,
            is_whole,
            is_parquet,
            keys,
            rows: Vec::new(),
            columns: Vec::new(),
            framer: Framer::Lines,
        };
        for framer in head.likely_framers() {
            head.rows = head.rows_by(framer.clone());
            if !head.rows.is_empty() || matches!(framer, Framer::Csv(_)) {
                head.framer = framer;
                break;
            }
        }
        let mut seen = std::collections::HashSet::new();
        let names = head.rows.iter().flat_map(json::entries).map(|(name, _)| name);
        head.columns = names.filter(|name| seen.insert(*name)).cloned().collect();
        head
    }

    fn likely_framers(&self) -> Vec<Framer> {
        let start = scan::skip_space(self.bytes, 0);
        let first_value = scan::loose_end(self.bytes, start).map(|end| self.bytes.split_at(end));
        match (self.bytes.get(start), first_value) {
            (Some(b'['), _) => vec![Framer::Document(Document::default()), Framer::Lines],
            (Some(b'{'), _) if self.has_key("columns") && self.has_key("data") => {
                let names = self.values_under("columns", usize::MAX);
                let columns = names.iter().map(|name| json::to_text(name).into()).collect();
                vec![Framer::Listed { document: Document::default(), key: "data".into(), columns }]
            }
            (Some(b'{'), Some((first, rest))) if scan::validate(first).is_ok() => {
                let gap = &rest[..scan::skip_space(rest, 0)];
                let is_a_line = !first[start..].contains(&b'\n') && (gap.contains(&b'\n') || gap.len() == rest.len());
                vec![if is_a_line { Framer::Lines } else { Framer::Values }]
            }
            // An indented document, whose inner lines must not pass for rows.
            (Some(b'{'), _) if matches!(self.bytes.get(start + 1), Some(b'\r' | b'\n')) => Vec::new(),
            (Some(b'{'), _) => vec![Framer::Lines],
            _ if self.looks_binary() => Vec::new(),
            // JSON lines below a few lines of something else.
            _ if self.bytes.split(|&byte| byte == b'\n').take(5).any(|line| line.starts_with(b"{\"")) => {
                vec![Framer::Lines]
            }
            _ => Dialect::sniff(self.bytes, self.is_whole).map(Framer::Csv).into_iter().collect(),
        }
    }

    fn looks_binary(&self) -> bool {
        self.bytes.iter().take(256).filter(|&&byte| byte < b'\t').count() > 4
    }

    /// Calls `visit` with each whole record. What cannot be read is reported later, when the file itself is.
    fn each_record(&self, mut framer: Framer, is_last: bool, mut visit: impl FnMut(Record)) {
        let mut place = Place::START;
        let _only_a_reader_fails = framer.take(self.bytes, &mut place, is_last, &mut |record| {
            if let Ok(record) = record {
                visit(record);
            }
            Ok(())
        });
    }

    fn rows_by(&self, framer: Framer) -> Vec<Value> {
        let mut rows = Vec::new();
        let mut rows_bytes = 0;
        self.each_record(framer, self.is_whole, |record| {
            let has_room = rows.len() < MAX_ROWS && rows_bytes < MAX_ROWS_BYTES;
            if has_room
                && record.bytes.starts_with(b"{")
                && let Ok(row) = json::parse(record.bytes)
            {
                rows.push(row);
                rows_bytes += record.bytes.len();
            }
        });
        rows
    }

    /// The start of the file, which is the same however much more of it has been gathered.
    pub fn first_bytes(&self) -> &[u8] {
        &self.bytes[..self.bytes.len().min(FIRST_BYTES)]
    }

    /// Whether the file is one JSON object or list, as far as it is seen.
    pub fn is_one_json_value(&self) -> bool {
        let text = self.bytes.trim_ascii();
        !self.is_parquet
            && matches!(text, [b'{' | b'[', ..])
            && scan::loose_end(text, 0).is_none_or(|end| end == text.len())
    }

    /// The value of a top-level key of the first object, or the first items of its list.
    pub fn values_under(&self, key: &str, max_items: usize) -> Vec<Value> {
        let mut values = Vec::new();
        self.each_record(Framer::Document(Document::default()), false, |record| {
            if values.len() < max_items && record.key.eq_ignore_ascii_case(key) {
                values.extend(json::parse(record.bytes).ok());
            }
        });
        values
    }

    /// The same file as the table that it keeps under one key, when it is one document that does.
    pub fn inner_table(&self) -> Option<Self> {
        let is_list_key = |key: &&String| LIST_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key));
        let is_a_row = ["step", "reward", "score", "prompt", "question"].iter().any(|key| self.has_key(key));
        if self.rows.len() > 1 || is_a_row {
            return None;
        }
        let key = self.keys.iter().find(is_list_key)?;
        let framer = Framer::Listed { document: Document::default(), key: key.clone(), columns: Vec::new() };
        let rows = self.rows_by(framer.clone());
        let columns = json::entries(rows.first()?).map(|(name, _)| name.clone()).collect();
        Some(Self { keys: Vec::new(), rows, columns, framer, ..*self })
    }

    pub fn has_key(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key.eq_ignore_ascii_case(name))
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name.trim().eq_ignore_ascii_case(column))
    }

    pub fn has_all(&self, columns: &[&str]) -> bool {
        columns.iter().all(|column| self.has(column))
    }

    pub fn has_any(&self, columns: &[&str]) -> bool {
        columns.iter().any(|column| self.has(column))
    }

    /// A column's values in the first rows, nulls left out.
    pub fn cells<'s>(&'s self, column: &'s str) -> impl Iterator<Item = &'s Value> {
        self.rows.iter().filter_map(move |row| json::field(row, column))
    }

    pub fn is_json(&self) -> bool {
        !self.is_parquet && !matches!(self.framer, Framer::Csv(_))
    }

    /// Whether more of the file could still show its format.
    pub fn is_too_short(&self) -> bool {
        let start = scan::skip_space(self.bytes, 0);
        let is_waiting = match self.bytes.get(start) {
            None => true,
            Some(b'{') => scan::loose_end(self.bytes, start).is_none(),
            Some(b'[') => self.bytes.get(scan::skip_space(self.bytes, start + 1)) == Some(&b'{'),
            _ => self.bytes.len() < MAX_TEXT_HEAD_BYTES && !self.bytes.contains(&0),
        };
        !self.is_whole && self.rows.is_empty() && is_waiting
    }

    /// What was found, in a sentence for a file that is not recognised.
    pub fn describe(&self) -> String {
        let names = if self.columns.is_empty() { &self.keys } else { &self.columns };
        match names.as_slice() {
            [] if self.bytes.starts_with(b"```") || self.bytes.starts_with(b"//") => {
                "It begins with a code fence or a comment.".into()
            }
            [] => "It holds neither JSON objects nor a table.".into(),
            names => format!("Fields found: {}.", excerpt(&collapse_space(&names.join(", ")), 400)),
        }
    }
}
