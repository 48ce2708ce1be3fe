//! Scans the tables of a SQLite file, with the pages that its write-ahead log has committed.
//!
//! SQLite itself needs a C compiler for wasm, and the readers in Rust are prototypes or whole database engines. A scan
//! needs only the table b-trees. The layout is that of <https://www.sqlite.org/fileformat2.html>.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::base::json;
use crate::base::limits::MAX_RECORD_BYTES;

pub const MAGIC: &[u8] = b"SQLite format 3\0";
/// The last byte says in which byte order the log's checksums are.
pub const LOG_MAGIC: &[u8] = &[0x37, 0x7f, 0x06];

const FILE_HEADER_BYTES: usize = 100;
const LOG_HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
const INTERIOR_PAGE: u8 = 5;
const LEAF_PAGE: u8 = 13;
const UTF_8: u64 = 1;
const DAMAGED: &str = "the SQLite data is cut off or damaged";

pub struct Database<'a> {
    file: &'a [u8],
    logged_pages: HashMap<u64, &'a [u8]>,
    page_bytes: usize,
    /// Without the space that extensions reserve at each page's end.
    usable_bytes: usize,
    /// How much more the records that are read may hold. In a damaged file, many can share their pages.
    unread_bytes: Cell<usize>,
}

pub struct Table {
    pub name: String,
    pub root_page: u64,
    columns: Vec<String>,
}

pub struct Page<'a> {
    bytes: &'a [u8],
    /// Where its header begins. On the first page, that is after the file's.
    start: usize,
}

impl<'a> Database<'a> {
    pub fn open(file: &'a [u8], log: &'a [u8]) -> Result<Self, String> {
        let page_bytes = match big_endian(file, 16, 2).ok_or(DAMAGED)? {
            1 => 1 << 16,
            size if size >= 512 && size.is_power_of_two() => size as usize,
            _ => return Err(DAMAGED.into()),
        };
        if big_endian(file, 56, 4).ok_or(DAMAGED)? > UTF_8 {
            return Err("it is a SQLite database in UTF-16, which is not read. Export its table as CSV".into());
        }
        let usable_bytes = page_bytes - usize::from(file[20]);
        let unread_bytes = Cell::new(file.len() + log.len());
        Ok(Self { file, logged_pages: committed_pages(log, page_bytes), page_bytes, usable_bytes, unread_bytes })
    }

    pub fn tables(&self) -> Result<Vec<Table>, String> {
        let columns = ["type", "name", "table", "root_page", "sql"].map(String::from).into();
        let schema = Table { name: String::new(), root_page: 1, columns };
        let mut tables = Vec::new();
        for page in self.leaves(schema.root_page) {
            for row in self.rows(&page?, &schema)?.iter().filter(|row| row["type"] == "table") {
                tables.push(Table {
                    name: json::to_text(&row["name"]).into(),
                    root_page: row["root_page"].as_u64().ok_or(DAMAGED)?,
                    columns: column_names(&json::to_text(&row["sql"])),
                });
            }
        }
        Ok(tables)
    }

    /// The pages that hold a table's rows, in the order of their row ids.
    pub fn leaves(&self, root_page: u64) -> impl Iterator<Item = Result<Page<'a>, String>> {
        let mut to_visit = vec![root_page];
        let mut visited = HashSet::new();
        std::iter::from_fn(move || {
            loop {
                let number = to_visit.pop()?;
                let Some(page) = self.page(number).filter(|_| visited.insert(number)) else {
                    return Some(Err(DAMAGED.into()));
                };
                if page.bytes[page.start] == LEAF_PAGE {
                    return Some(Ok(page));
                }
                let Some(children) = page.children() else { return Some(Err(DAMAGED.into())) };
                to_visit.extend(children.into_iter().rev());
            }
        })
    }

    /// The rows of a leaf, each as an object.
    pub fn rows(&self, page: &Page, table: &Table) -> Result<Vec<Value>, String> {
        let mut room_bytes = MAX_RECORD_BYTES;
        let mut rows = Vec::new();
        for cell in page.cells(8).ok_or(DAMAGED)? {
            let record = self.payload(cell, room_bytes).ok_or(DAMAGED)?;
            room_bytes -= record.len();
            let values = values(&record, table.columns.len()).ok_or(DAMAGED)?;
            rows.push(table.columns.iter().cloned().zip(values).collect());
        }
        Ok(rows)
    }

    fn page(&self, number: u64) -> Option<Page<'a>> {
        let start = usize::try_from(number.checked_sub(1)?).ok()?.checked_mul(self.page_bytes)?;
        let bytes = self.logged_pages.get(&number).copied().or_else(|| self.file.get(start..))?;
        Some(Page { bytes: bytes.get(..self.usable_bytes)?, start: if number == 1 { FILE_HEADER_BYTES } else { 0 } })
    }

    /// A cell's record. What does not fit into the leaf lies in a chain of overflow pages.
    fn payload(&self, mut cell: &[u8], max_bytes: usize) -> Option<Vec<u8>> {
        let size_bytes = usize::try_from(varint(&mut cell)?).ok().filter(|&size| size <= max_bytes)?;
        self.unread_bytes.set(self.unread_bytes.get().checked_sub(size_bytes)?);
        let _row_id = varint(&mut cell)?;
        let most_in_leaf = self.usable_bytes - 35;
        if size_bytes <= most_in_leaf {
            return Some(cell.get(..size_bytes)?.to_vec());
        }
        let least_in_leaf = (self.usable_bytes - 12) * 32 / 255 - 23;
        let remainder = least_in_leaf + (size_bytes - least_in_leaf) % (self.usable_bytes - 4);
        let in_leaf = if remainder <= most_in_leaf { remainder } else { least_in_leaf };
        let mut record = cell.get(..in_leaf)?.to_vec();
        let mut next_page = big_endian(cell, in_leaf, 4)?;
        while record.len() < size_bytes {
            let overflow = self.page(next_page)?.bytes;
            next_page = big_endian(overflow, 0, 4)?;
            record.extend_from_slice(&overflow[4..]);
        }
        record.truncate(size_bytes);
        Some(record)
    }
}

impl<'a> Page<'a> {
    /// The bytes from the start of each cell on.
    fn cells(&self, header_bytes: usize) -> Option<Vec<&'a [u8]>> {
        let count = big_endian(self.bytes, self.start + 3, 2)? as usize;
        let offset = |index: usize| big_endian(self.bytes, self.start + header_bytes + 2 * index, 2);
        (0..count).map(|index| self.bytes.get(offset(index)? as usize..)).collect()
    }

    fn children(&self) -> Option<Vec<u64>> {
        if self.bytes[self.start] != INTERIOR_PAGE {
            return None;
        }
        let rightmost = big_endian(self.bytes, self.start + 8, 4);
        self.cells(12)?.into_iter().map(|cell| big_endian(cell, 0, 4)).chain([rightmost]).collect()
    }
}

/// The latest version of each page, up to the last whole transaction.
fn committed_pages(log: &[u8], page_bytes: usize) -> HashMap<u64, &[u8]> {
    let mut committed = HashMap::new();
    let Some((header, frames)) = log.split_at_checked(LOG_HEADER_BYTES) else { return committed };
    let is_big_endian = header[3] & 1 == 1;
    let mut checksum = add_to_checksum([0, 0], &header[..24], is_big_endian);
    let mut pending = Vec::new();
    for frame in frames.chunks_exact(FRAME_HEADER_BYTES + page_bytes) {
        // A log is written over from its start, with a new salt. What has the old one is in the database already.
        let is_current = frame[8..16] == header[16..24];
        // The checksum runs on through the frames, so it also ends the log at one that was only half written.
        checksum = add_to_checksum(checksum, &frame[..8], is_big_endian);
        checksum = add_to_checksum(checksum, &frame[FRAME_HEADER_BYTES..], is_big_endian);
        if !is_current || frame[16..24] != *checksum.map(u32::to_be_bytes).as_flattened() {
            break;
        }
        pending.extend(big_endian(frame, 0, 4).map(|number| (number, &frame[FRAME_HEADER_BYTES..])));
        let ends_transaction = frame[4..8] != [0; 4];
        if ends_transaction {
            committed.extend(pending.drain(..));
        }
    }
    committed
}

fn add_to_checksum([mut first, mut second]: [u32; 2], bytes: &[u8], is_big_endian: bool) -> [u32; 2] {
    let word = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    for [one, other] in bytes.as_chunks().0.as_chunks().0 {
        first = first.wrapping_add(word(*one)).wrapping_add(second);
        second = second.wrapping_add(word(*other)).wrapping_add(first);
    }
    [first, second]
}

/// The first `count` values of a record: a header of their types, and then their bytes.
fn values(record: &[u8], count: usize) -> Option<Vec<Value>> {
    let mut after_size = record;
    let header_bytes = usize::try_from(varint(&mut after_size)?).ok()?;
    let mut types = record.get(record.len() - after_size.len()..header_bytes)?;
    let mut body = &record[header_bytes..];
    let mut values = Vec::new();
    while !types.is_empty() && values.len() < count {
        let serial_type = varint(&mut types)?;
        let width = match serial_type {
            0..=4 => serial_type,
            5 => 6,
            6 | 7 => 8,
            8..=11 => 0,
            _ => (serial_type - 12) / 2,
        };
        let bytes = body.split_off(..usize::try_from(width).ok()?)?;
        values.push(match serial_type {
            1..=6 => {
                let sign = if bytes[0] >= 0x80 { -1 } else { 0 };
                bytes.iter().fold(sign, |number: i64, &byte| number << 8 | i64::from(byte)).into()
            }
            7 => f64::from_be_bytes(bytes.try_into().ok()?).into(),
            8 | 9 => (serial_type - 8).into(),
            // Trackers keep JSON in blobs as well as in text.
            12.. => json::utf8(bytes).into(),
            _ => Value::Null,
        });
    }
    Some(values)
}

/// The first word of each definition in `CREATE TABLE name (…)`. Constraints come last, where no value meets them.
fn column_names(sql: &str) -> Vec<String> {
    let mut depth = 0;
    let is_separator = |letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    };
    let definitions = sql.split_once('(').map_or("", |(_, definitions)| definitions).split(is_separator);
    let names = definitions.filter_map(|definition| definition.split_whitespace().next());
    names.map(|name| name.trim_matches(['"', '`', '[', ']', ')']).into()).collect()
}

fn big_endian(bytes: &[u8], start: usize, width: usize) -> Option<u64> {
    Some(bytes.get(start..start + width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// Seven bits a byte, the highest first. A ninth byte gives all eight.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        number = number << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
    Some(number << 8 | u64::from(*bytes.split_off_first()?))
}
