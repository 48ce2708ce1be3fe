//! Delimited text, a row at a time.
//!
//! Typed files put spaces before a quote and leave quotes unpaired. A strict parser would run such a
//! row into the next ones, so a quote counts only where it closes at the end of a cell. The `csv` crate
//! cannot do that: it takes an opening quote on trust, and never goes back.

use std::rc::Rc;

use serde_json::Value;

use super::{Dialect, Emit, Fault, Place, Record, Unreadable, numbers};
use crate::base::figures::counted;
use crate::base::json;
use crate::base::limits::MAX_COLUMNS;
use crate::store::Converter;

/// Short rows on the first lines get a null for every column, since the columns are learnt from them.
const PADDED_LINES: u64 = 50;
/// Later ones get at most this many, so that a short row under a wide header stays cheap.
const LATER_PADDING: usize = 64;

pub fn take(dialect: &mut Dialect, bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
    let mut at = 0;
    while let Some((cells, width)) = row(&bytes[at..], dialect.delimiter, is_last) {
        let raw = &bytes[at..at + width];
        let is_blank = cells.iter().all(|cell| cell.trim().is_empty());
        if place.line > dialect.header_line && !is_blank && !dialect.takes_as_header(&cells) {
            let padding = if place.line <= dialect.header_line + PADDED_LINES { usize::MAX } else { LATER_PADDING };
            let stored_bytes = (!dialect.has_new_header).then_some(width);
            match object(dialect, cells, padding, is_ended(raw)) {
                Ok(row) => emit(Ok(Record { stored_bytes, ..Record::item(&row, *place) }))?,
                Err(cause) => emit(Err(Unreadable::at(*place, cause)))?,
            }
        }
        place.offset_bytes += width as u64;
        place.line += lines_in(raw);
        at += width;
    }
    Ok(at)
}

/// Reads a row again where it lies, for a converter that takes the JSON object which [`take`] made of it.
pub struct RowConverter {
    pub dialect: Rc<Dialect>,
    pub of_object: Rc<dyn Converter>,
}

impl Converter for RowConverter {
    fn row(&self, record: &[u8]) -> Option<Vec<u8>> {
        let (cells, _) = row(record, self.dialect.delimiter, true)?;
        self.of_object.row(&object(&self.dialect, cells, LATER_PADDING, is_ended(record)).ok()?)
    }
}

fn is_ended(row: &[u8]) -> bool {
    row.ends_with(b"\n") || row.ends_with(b"\r")
}

pub fn lines_in(row: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', row).count().max(1) as u64
}

fn object(dialect: &Dialect, cells: Vec<String>, padding: usize, is_ended: bool) -> Result<Vec<u8>, String> {
    let width = dialect.columns.len();
    let is_too_long = cells.iter().skip(width).any(|cell| !cell.trim().is_empty());
    if is_too_long || (cells.len() < width && (cells.len() == 1 || !is_ended)) {
        return Err(format!("this row has {}, and the header has {width}", counted(cells.len(), "cell")));
    }
    let ends_in_number = dialect.columns.last().is_some_and(|column| !column.is_text);
    if !is_ended && ends_in_number && cells.last().is_some_and(|cell| is_cut_number(cell)) {
        return Err("this row is cut off within a number".into());
    }
    let mut object = Vec::with_capacity(cells.iter().map(|cell| cell.len() * 9 / 8 + 32).sum());
    let cells = cells.into_iter().chain(std::iter::repeat_n(String::new(), padding.min(width)));
    let value =
        |cell: String, is_text: bool| match (!is_text).then(|| numbers::read(&cell, dialect.decimal_mark)).flatten() {
            Some(number) if number.fract() != 0.0 => Value::from(number),
            // A longer run of digits is an id, which a float would round.
            Some(number) if number.abs() < 1e15 => Value::from(number as i64),
            _ if cell.trim().is_empty() => Value::Null,
            _ => Value::from(cell),
        };
    object.push(b'{');
    for (position, (column, cell)) in dialect.columns.iter().zip(cells).enumerate() {
        if position > 0 {
            object.push(b',');
        }
        json::write_quoted(&column.name, &mut object);
        object.push(b':');
        match value(cell, column.is_text) {
            Value::String(text) => json::write_quoted(&text, &mut object),
            other => object.extend_from_slice(other.to_string().as_bytes()),
        }
    }
    object.push(b'}');
    Ok(object)
}

/// As `0.` and `1e-` are.
fn is_cut_number(cell: &str) -> bool {
    [".", "e", "e-"].iter().filter_map(|end| cell.strip_suffix(end)).any(|digits| digits.parse::<f64>().is_ok())
}

/// The cells and width of the row that `bytes` begin with; `None` when more bytes are needed.
pub fn row(bytes: &[u8], delimiter: u8, is_last: bool) -> Option<(Vec<String>, usize)> {
    if bytes.is_empty() {
        return None;
    }
    let mut cells: Vec<String> = Vec::new();
    let mut at = 0;
    loop {
        let (text, width) = cell(&bytes[at..], delimiter, is_last)?;
        // One cell past the limit is enough to show that a row is too long.
        match cells.get_mut(MAX_COLUMNS) {
            None => cells.push(text),
            Some(last) if !text.is_empty() => *last = text,
            Some(_) => {}
        }
        at += width;
        match bytes[at..] {
            [] => return Some((cells, at)),
            [b'\r'] if !is_last => return None,
            [b'\r', b'\n', ..] => return Some((cells, at + 2)),
            [b'\r' | b'\n', ..] => return Some((cells, at + 1)),
            _ => at += 1,
        }
    }
}

fn cell(bytes: &[u8], delimiter: u8, is_last: bool) -> Option<(String, usize)> {
    let past_spaces = |at: usize| at + bytes[at..].iter().take_while(|&&byte| byte == b' ').count();
    let start = past_spaces(0);
    let mut at = start + 1;
    while bytes.get(start) == Some(&b'"') {
        let Some(quote) = memchr::memchr(b'"', &bytes[at..]).map(|found| at + found) else {
            if is_last { break } else { return None }
        };
        if bytes.get(quote + 1) == Some(&b'"') {
            at = quote + 2;
            continue;
        }
        let end = past_spaces(quote + 1);
        match bytes.get(end) {
            None if !is_last => return None,
            Some(next) if ![delimiter, b'\r', b'\n'].contains(next) => break,
            _ => return Some((unquote(&bytes[start + 1..quote]), end)),
        }
    }
    let end = match memchr::memchr3(delimiter, b'\r', b'\n', bytes) {
        Some(end) => end,
        None if is_last => bytes.len(),
        None => return None,
    };
    Some((json::utf8(&bytes[..end]).trim().into(), end))
}

/// The text of a quoted cell, in which each quote is doubled.
fn unquote(inner: &[u8]) -> String {
    let doubled = json::utf8(inner);
    let mut text = String::with_capacity(doubled.len());
    let mut start = 0;
    for quote in memchr::memchr_iter(b'"', doubled.as_bytes()).step_by(2) {
        text.push_str(&doubled[start..=quote]);
        start = quote + 2;
    }
    text + &doubled[start..]
}
