//! Reads a Parquet file as JSON lines, without Arrow.
//!
//! It is a crate of its own so that the page fetches this code only for a Parquet file.

mod row_group;
mod values;

use std::cell::Cell;
use std::panic::{self, UnwindSafe};
use std::sync::Once;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::Page;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};

use self::row_group::RowGroup;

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
    #[error("it is Parquet compressed with {0}, which is not read. Save it with Snappy, zstd or gzip")]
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
    let file = Bytes::from(file);
    let reader = SerializedFileReader::new(file.clone())?;
    check_footer(&reader, file.len() as i64)?;
    let mut lines = Vec::new();
    for metadata in reader.metadata().row_groups() {
        let group = RowGroup::new(file.clone(), metadata)?;
        check_pages(&group)?;
        for row in group.get_row_iter(None)? {
            let row = values::row_to_json(&row?, Some(metadata.schema_descr().root_schema()));
            lines.extend_from_slice(row.to_string().as_bytes());
            lines.push(b'\n');
            if lines.len() > MAX_BYTES {
                return Err(Error::TooLarge);
            }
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
            use Compression::{GZIP, SNAPPY, UNCOMPRESSED, ZSTD};
            if !matches!(column.compression(), UNCOMPRESSED | SNAPPY | GZIP(_) | ZSTD(_)) {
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
fn check_pages(group: &RowGroup) -> Result<(), Error> {
    for (index, column) in group.stored.columns().iter().enumerate() {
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
        if values != column.num_values() || values < group.stored.num_rows() {
            return Err(Error::Damaged);
        }
        if values > MAX_BYTES as i64 / 8 {
            return Err(Error::TooLarge);
        }
    }
    Ok(())
}
