//! What the start of a file shows of its format.

use serde_json::Value;

use crate::base::json::{self, scan};
use crate::import::framing::{Dialect, Document, Framer, Place, Record};
use crate::import::{Mapping, Role, names};
use crate::run::{collapse_space, excerpt};

const MAX_ROWS: usize = 50;
/// No further row is built once this much has been.
const MAX_ROWS_BYTES: usize = 8 << 20;
/// Under these keys, a document may keep its table.
const LIST_KEYS: [&str; 8] = ["data", "rows", "results", "records", "items", "samples", "examples", "evaluations"];
/// A document is waited for up to this size, to see all that it holds. Of a larger one, one list is read.
const MAX_UNFOLDED_BYTES: usize = 16 << 20;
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
    /// What was assumed in finding those rows, in whole sentences.
    pub assumptions: Vec<&'static str>,
}

/// The rows' keys, in the order first met.
fn columns_of(rows: &[Value]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    rows.iter().flat_map(json::entries).map(|(name, _)| name).filter(|name| seen.insert(*name)).cloned().collect()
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
            assumptions: Vec::new(),
        };
        for framer in head.likely_framers() {
            head.rows = head.rows_by(framer.clone());
            if !head.rows.is_empty() || matches!(framer, Framer::Csv(_)) {
                head.framer = framer;
                break;
            }
        }
        head.columns = columns_of(&head.rows);
        head
    }

    /// The same file, with other first rows.
    pub fn with_rows(&self, rows: Vec<Value>) -> Self {
        let (framer, assumptions) = (self.framer.clone(), self.assumptions.clone());
        Self { keys: Vec::new(), columns: columns_of(&rows), rows, framer, assumptions, ..*self }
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

    /// The file's one JSON object, when all of it is seen.
    pub fn only_object(&self) -> Option<&Value> {
        match &self.rows[..] {
            [object] if !self.keys.is_empty() && matches!(self.framer, Framer::Lines | Framer::Values) => {
                Some(object).filter(|_| self.is_whole && self.is_one_json_value())
            }
            _ => None,
        }
    }

    /// The same file as the table that it holds, when it is one document that holds one.
    pub fn inner_table(&self) -> Option<Self> {
        if let Some(unfolded) = self.only_object().and_then(Document::unfold) {
            if let Some(key) = unfolded.only_key() {
                return self.table_under(key);
            }
            let framer = Framer::Document(Document::unfolding());
            let head = self.with_rows(unfolded.first_rows(MAX_ROWS));
            return Some(Self { framer, assumptions: unfolded.assumptions, ..head });
        }
        let is_a_row = ["step", "reward", "score", "prompt", "question"].iter().any(|key| self.has_key(key));
        let is_awaited = !self.is_whole && self.rows.is_empty() && self.bytes.len() < MAX_UNFOLDED_BYTES;
        if self.rows.len() > 1 || is_a_row || is_awaited {
            return None;
        }
        let is_list_key = |key: &&String| LIST_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key));
        let is_unfinished = self.rows.is_empty() && self.is_one_json_value();
        let mut table = match self.keys.iter().find(is_list_key) {
            Some(key) => self.table_under(key)?,
            // A document that is cut off, or too large to be seen whole, has got as far as its last key.
            None if is_unfinished => self.table_under(self.keys.last()?).filter(Self::could_be_run)?,
            None => {
                let (key, _) = json::entries(self.only_object()?).find(|(_, list)| list[1].is_object())?;
                self.table_under(key).filter(Self::could_be_run)?
            }
        };
        if is_unfinished && !self.is_whole {
            table.assumptions.push("The document is too large to be seen whole, so only one of its lists is read.");
        }
        Some(table)
    }

    fn could_be_run(&self) -> bool {
        self.columns.iter().any(|column| names::is_score(column) || names::rank(Role::Prompt, column).is_some())
    }

    fn table_under(&self, key: &str) -> Option<Self> {
        let framer = Framer::Listed { document: Document::default(), key: key.into(), columns: Vec::new() };
        let rows = self.rows_by(framer.clone());
        (!rows.is_empty()).then(|| Self { framer, ..self.with_rows(rows) })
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

    /// The file's own spelling of a column's name.
    pub fn column(&self, name: &str) -> Option<&String> {
        self.columns.iter().find(|column| column.trim().eq_ignore_ascii_case(name.trim()))
    }

    /// Whether each row lies in the file as a JSON object.
    pub fn is_json(&self) -> bool {
        match &self.framer {
            Framer::Csv(_) => false,
            Framer::Document(document) => !document.is_unfolding(),
            Framer::Listed { columns, .. } => columns.is_empty(),
            _ => !self.is_parquet,
        }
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
        let lines = self.bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        let text_lines = lines.take(MAX_ROWS).filter(|line| !line.trim_ascii_start().starts_with(b"{")).count();
        match names.as_slice() {
            [_, ..]
                if matches!(self.framer, Framer::Lines) && !self.rows.is_empty() && text_lines > self.rows.len() =>
            {
                "It is text, with a few lines of JSON in it.".into()
            }
            [] if self.bytes.starts_with(b"```") || self.bytes.starts_with(b"//") => {
                "It begins with a code fence or a comment.".into()
            }
            [] => "It holds neither JSON objects nor a table.".into(),
            names => format!("Fields found: {}.", excerpt(&collapse_space(&names.join(", ")), 400)),
        }
    }
}
