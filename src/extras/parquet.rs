//! Parquet, without Arrow.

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

use crate::json;
use crate::limits::{Limit, MAX_PARQUET_BYTES, MAX_ROLLOUTS};

const DAMAGED: &str = "the Parquet data is cut off or damaged";

/// A Parquet file's rows as JSON lines.
pub fn parquet_rows(file: Vec<u8>) -> Result<Vec<u8>, String> {
    // The parquet crate asserts on some damaged pages. In a browser, that ends only the module it runs in.
    caught(|| rows(file)).unwrap_or_else(|| Err(DAMAGED.into()))
}

/// `None` when `work` panics, which is then not printed either. Any other panic still is.
fn caught<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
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

fn damaged(error: ParquetError) -> String {
    format!("{DAMAGED} ({})", error.to_string().trim_end_matches('.'))
}

fn rows(file: Vec<u8>) -> Result<Vec<u8>, String> {
    let size_bytes = file.len() as i64;
    let reader = SerializedFileReader::new(Bytes::from(file)).map_err(damaged)?;
    check_footer(&reader, size_bytes)?;
    check_pages(&reader)?;
    let mut lines = Vec::new();
    for row in reader.get_row_iter(None).map_err(damaged)? {
        lines.extend_from_slice(object(&row.map_err(damaged)?).to_string().as_bytes());
        lines.push(b'\n');
        if lines.len() > MAX_PARQUET_BYTES {
            return Err(Limit::ParquetSize.to_string());
        }
    }
    Ok(lines)
}

/// The reader trusts the footer's sizes, so they are checked before it acts on them.
fn check_footer(reader: &dyn FileReader, size_bytes: i64) -> Result<(), String> {
    let (mut rows, mut unpacked_bytes) = (0_u64, 0_u64);
    for group in reader.metadata().row_groups() {
        rows = rows.saturating_add(group.num_rows() as u64);
        for column in group.columns() {
            let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
            if !(0..=size_bytes).contains(&start) || !(0..=size_bytes - start).contains(&column.compressed_size()) {
                return Err(DAMAGED.into());
            }
            if !matches!(column.compression(), Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::GZIP(_)) {
                let codec = column.compression().to_string();
                let codec = codec.split('(').next().unwrap_or_default();
                return Err(format!(
                    "it is Parquet compressed with {codec}, which is not read. Save it with Snappy or gzip"
                ));
            }
            unpacked_bytes = unpacked_bytes.saturating_add(column.uncompressed_size() as u64);
        }
    }
    match (rows > MAX_ROLLOUTS as u64, unpacked_bytes > MAX_PARQUET_BYTES as u64) {
        (true, _) => Err(Limit::Rollouts.to_string()),
        (_, true) => Err(Limit::ParquetSize.to_string()),
        _ => Ok(()),
    }
}

/// The reader also makes room for as many values as a page claims, and assumes a dictionary where one is used.
fn check_pages(reader: &dyn FileReader) -> Result<(), String> {
    for index in 0..reader.num_row_groups() {
        let group = reader.get_row_group(index).map_err(damaged)?;
        for (index, column) in group.metadata().columns().iter().enumerate() {
            let (mut values, mut unpacked_bytes) = (0, 0);
            for page in group.get_column_page_reader(index).map_err(damaged)? {
                let page = page.map_err(damaged)?;
                unpacked_bytes += page.buffer().len() as i64;
                let is_possible = match &page {
                    Page::DictionaryPage { buf, num_values, .. } => *num_values as usize <= buf.len(),
                    _ => {
                        values += i64::from(page.num_values());
                        true
                    }
                };
                if !is_possible || unpacked_bytes > column.uncompressed_size() {
                    return Err(DAMAGED.into());
                }
            }
            if values != column.num_values() || values < group.metadata().num_rows() {
                return Err(DAMAGED.into());
            }
            if values > MAX_PARQUET_BYTES as i64 / 8 {
                return Err(Limit::ParquetSize.to_string());
            }
        }
    }
    Ok(())
}

fn object(row: &Row) -> Value {
    row.get_column_iter().map(|(name, field)| (name.clone(), value(field))).collect()
}

fn value(field: &Field) -> Value {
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
            let sign = if decimal.data().first().is_some_and(|byte| *byte >= 0x80) { -1 } else { 0 };
            let unscaled = decimal.data().iter().fold(sign, |number: i128, &byte| number << 8 | i128::from(byte));
            Value::from(unscaled as f64 / 10_f64.powi(decimal.scale()))
        }
        Field::Str(text) => Value::from(text.as_str()),
        Field::Bytes(bytes) => match std::str::from_utf8(bytes.data()) {
            Ok(text) => Value::from(text),
            Err(_) => Value::from(format!("({} bytes)", bytes.len())),
        },
        Field::Group(row) => object(row),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        Field::MapInternal(map) => {
            map.entries().iter().map(|(key, item)| (json::to_text(&value(key)).into_owned(), value(item))).collect()
        }
    }
}
