//! Reads a Parquet file as JSON lines, without Arrow.
//!
//! It is a crate of its own so that the page fetches this code only for a Parquet file.

use std::cell::Cell;
use std::panic::{self, UnwindSafe};
use std::sync::Once;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::Page;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use serde_json::Value;

/// A file is decoded in memory, so this bounds its size both packed and unpacked.
pub const MAX_BYTES: usize = 1 << 30;
/// As many as a run may have rollouts.
pub const MAX_ROWS: usize = 5_000_000;

/// Why a file gives no rows, in words that follow "Cannot open FILE: ".
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the Parquet data is cut off or damaged")]
    Damaged,
    #[error("the Parquet data is cut off or damaged ({})", .0.to_string().trim_end_matches('.'))]
    Decoder(#[from] ParquetError),
    #[error("it is Parquet compressed with {0}, which is not read. Save it with Snappy or gzip")]
    Compression(String),
    #[error("it holds more than the limit of 5 million rollouts")]
    TooManyRows,
    #[error("it is larger, packed or unpacked, than the limit of 1 GiB for one Parquet file")]
    TooLarge,
}

/// A Parquet file's rows as JSON lines.
pub fn json_lines(file: Vec<u8>) -> Result<Vec<u8>, Error> {
    // The parquet crate asserts on some damaged pages. In a browser, that ends only the module it runs in.
    catch_panic_quietly(|| decode(file)).unwrap_or(Err(Error::Damaged))
}

/// `None` when `work` panics, which is then not printed either. Any other panic still is.
fn catch_panic_quietly<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |details| {
            if !IS_EXPECTED.get() {
                print(details);
            }
        }));
    });
    IS_EXPECTED.set(true);
    let outcome = panic::catch_unwind(work);
    IS_EXPECTED.set(false);
    outcome.ok()
}

fn decode(file: Vec<u8>) -> Result<Vec<u8>, Error> {
    let size_bytes = file.len() as i64;
    let reader = SerializedFileReader::new(Bytes::from(file))?;
    check_footer(&reader, size_bytes)?;
    check_pages(&reader)?;
    let mut lines = Vec::new();
    for row in reader.get_row_iter(None)? {
        lines.extend_from_slice(row_to_json(&row?).to_string().as_bytes());
        lines.push(b'\n');
        if lines.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
    }
    Ok(lines)
}

/// The reader trusts the footer's sizes, so they are checked before it acts on them.
fn check_footer(reader: &dyn FileReader, size_bytes: i64) -> Result<(), Error> {
    let mut rows = 0_u64;
    let mut unpacked_bytes = 0_u64;
    for group in reader.metadata().row_groups() {
        rows = rows.saturating_add(group.num_rows() as u64);
        for column in group.columns() {
            let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
            if !(0..=size_bytes).contains(&start) || !(0..=size_bytes - start).contains(&column.compressed_size()) {
                return Err(Error::Damaged);
            }
            if !matches!(column.compression(), Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::GZIP(_)) {
                let codec = column.compression().to_string();
                let codec = codec.split('(').next().unwrap_or_default();
                return Err(Error::Compression(codec.into()));
            }
            unpacked_bytes = unpacked_bytes.saturating_add(column.uncompressed_size() as u64);
        }
    }
    if rows > MAX_ROWS as u64 {
        return Err(Error::TooManyRows);
    }
    if unpacked_bytes > MAX_BYTES as u64 {
        return Err(Error::TooLarge);
    }
    Ok(())
}

/// The reader also makes room for as many values as a page claims, and assumes a dictionary where one is used.
fn check_pages(reader: &dyn FileReader) -> Result<(), Error> {
    for index in 0..reader.num_row_groups() {
        let group = reader.get_row_group(index)?;
        for (index, column) in group.metadata().columns().iter().enumerate() {
            let mut values = 0;
            let mut unpacked_bytes = 0;
            for page in group.get_column_page_reader(index)? {
                let page = page?;
                unpacked_bytes += page.buffer().len() as i64;
                if let Page::DictionaryPage { buf, num_values, .. } = &page {
                    if *num_values as usize > buf.len() {
                        return Err(Error::Damaged);
                    }
                } else {
                    values += i64::from(page.num_values());
                }
                if unpacked_bytes > column.uncompressed_size() {
                    return Err(Error::Damaged);
                }
            }
            if values != column.num_values() || values < group.metadata().num_rows() {
                return Err(Error::Damaged);
            }
            if values > MAX_BYTES as i64 / 8 {
                return Err(Error::TooLarge);
            }
        }
    }
    Ok(())
}

fn row_to_json(row: &Row) -> Value {
    row.get_column_iter().map(|(name, field)| (name.clone(), field_to_json(field))).collect()
}

fn field_to_json(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => Value::from(*flag),
        Field::Byte(number) => Value::from(*number),
        Field::Short(number) => Value::from(*number),
        Field::Int(number) | Field::Date(number) | Field::TimeMillis(number) => Value::from(*number),
        Field::Long(number)
        | Field::TimeMicros(number)
        | Field::TimestampMillis(number)
        | Field::TimestampMicros(number) => Value::from(*number),
        Field::UByte(number) => Value::from(*number),
        Field::UShort(number) => Value::from(*number),
        Field::UInt(number) => Value::from(*number),
        Field::ULong(number) => Value::from(*number),
        Field::Float16(number) => Value::from(number.to_f64()),
        Field::Float(number) => Value::from(f64::from(*number)),
        Field::Double(number) => Value::from(*number),
        Field::Decimal(decimal) => {
            // The unscaled value is a big-endian two's-complement integer.
            let sign = if decimal.data().first().is_some_and(|byte| *byte >= 0x80) { -1 } else { 0 };
            let unscaled = decimal.data().iter().fold(sign, |number: i128, &byte| number << 8 | i128::from(byte));
            Value::from(unscaled as f64 / 10_f64.powi(decimal.scale()))
        }
        Field::Str(text) => Value::from(text.as_str()),
        Field::Bytes(bytes) => match std::str::from_utf8(bytes.data()) {
            Ok(text) => Value::from(text),
            Err(_) => Value::from(format!("({} bytes)", bytes.len())),
        },
        Field::Group(row) => row_to_json(row),
        Field::ListInternal(list) => list.elements().iter().map(field_to_json).collect(),
        Field::MapInternal(map) => {
            map.entries().iter().map(|(key, item)| (key_text(key), field_to_json(item))).collect()
        }
    }
}

/// A map's key may be of any type, and a JSON object's only text.
fn key_text(key: &Field) -> String {
    match field_to_json(key) {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
