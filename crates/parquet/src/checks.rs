//! The parquet crate trusts the sizes that a file claims, so they are checked before it acts on them.

use std::ops::Range;

use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{self, ParquetError};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};

use crate::Error;

/// As many as a run may have rollouts.
const MAX_ROWS: u64 = 5_000_000;
const MAX_FOOTER_BYTES: u64 = 256 << 20;
/// Of one row group, all of which is held in memory if its pages are very large.
const MAX_PACKED_BYTES: u64 = 1 << 30;
const MAX_UNPACKED_BYTES: u64 = 16 << 30;
/// The reader makes room for as many values as a page claims.
const MAX_VALUES_IN_PAGE: u32 = 1 << 27;

/// Where a footer of this length lies, which ends at `end`.
pub fn footer_range(len_bytes: u64, end: u64) -> Result<Range<u64>, Error> {
    let start = end.checked_sub(len_bytes).filter(|_| len_bytes <= MAX_FOOTER_BYTES).ok_or(Error::Damaged)?;
    Ok(start..end)
}

pub fn footer(metadata: &ParquetMetaData, size_bytes: u64) -> Result<(), Error> {
    let size_bytes = size_bytes as i64;
    let mut rows = 0_u64;
    for group in metadata.row_groups() {
        rows = rows.saturating_add(group.num_rows() as u64);
        if rows > MAX_ROWS {
            return Err(Error::TooManyRows);
        }
        let mut unpacked_bytes = 0_u64;
        for column in group.columns() {
            let start = start_of(column);
            let is_within =
                (0..=size_bytes).contains(&start) && (0..=size_bytes - start).contains(&column.compressed_size());
            if !is_within || column.num_values() < group.num_rows() {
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
        let Range { start, end } = extent(group);
        if end - start > MAX_PACKED_BYTES || unpacked_bytes > MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge);
        }
    }
    Ok(())
}

fn start_of(column: &ColumnChunkMetaData) -> i64 {
    column.dictionary_page_offset().unwrap_or(column.data_page_offset())
}

/// The range of the file that holds a row group's columns, once [`footer`] has passed them.
pub fn extent(group: &RowGroupMetaData) -> Range<u64> {
    let columns = || group.columns().iter().map(column_extent);
    columns().map(|column| column.start).min().unwrap_or(0)..columns().map(|column| column.end).max().unwrap_or(0)
}

pub fn column_extent(column: &ColumnChunkMetaData) -> Range<u64> {
    start_of(column) as u64..(start_of(column) + column.compressed_size()) as u64
}

/// A column's pages, held to what the footer says of them.
pub struct CheckedPages {
    pages: Box<dyn PageReader>,
    /// What the footer leaves for the pages still to come.
    values: i64,
    unpacked_bytes: i64,
}

impl CheckedPages {
    pub fn new(pages: Box<dyn PageReader>, column: &ColumnChunkMetaData) -> Self {
        Self { pages, values: column.num_values(), unpacked_bytes: column.uncompressed_size() }
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> errors::Result<Option<Page>> {
        let page = self.pages.get_next_page()?;
        let is_sound = match &page {
            None => self.values == 0,
            Some(Page::DictionaryPage { buf, num_values, .. }) => *num_values as usize <= buf.len(),
            Some(page) => {
                self.values -= i64::from(page.num_values());
                self.values >= 0 && page.num_values() <= MAX_VALUES_IN_PAGE
            }
        };
        self.unpacked_bytes -= page.as_ref().map_or(0, |page| page.buffer().len() as i64);
        if !is_sound || self.unpacked_bytes < 0 {
            return Err(ParquetError::General("a column is not as the footer describes it".into()));
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> errors::Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> errors::Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = errors::Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
