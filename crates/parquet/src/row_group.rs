//! A row group that can be read where the parquet crate's own cannot.
//!
//! That crate needs a C compiler for zstd, which wasm lacks, so those pages are unpacked here with `ruzstd`. It also
//! panics on a value of the INTERVAL type, so it is shown a schema in which those are plain bytes.

use std::io::Read;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, ConvertedType};
use parquet::bloom_filter::Sbbf;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::{RowGroupReader, SerializedPageReader};
use parquet::record::reader::{ReaderIter, RowIter, TreeBuilder};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};
use ruzstd::decoding::StreamingDecoder;

use crate::checks::CheckedPages;
use crate::window::Window;

/// Rows that are decoded at once. Each keeps its page in memory, and one may hold megabytes of text.
const BATCH_ROWS: usize = 128;
/// A page is unpacked whole.
const MAX_PAGE_BYTES: u64 = 1 << 30;

pub struct RowGroup<'a> {
    /// On each column.
    windows: &'a [Arc<Window>],
    /// As the file has it.
    stored: &'a RowGroupMetaData,
    /// The same columns, without the INTERVAL type.
    shown: RowGroupMetaData,
}

impl<'a> RowGroup<'a> {
    pub fn new(windows: &'a [Arc<Window>], stored: &'a RowGroupMetaData) -> Result<Self> {
        let schema = Arc::new(SchemaDescriptor::new(without_intervals(&stored.schema_descr().root_schema_ptr())?));
        let columns = schema.columns().iter().map(|column| ColumnChunkMetaData::builder(column.clone()).build());
        let columns = columns.collect::<Result<_>>()?;
        let shown =
            RowGroupMetaData::builder(schema).set_num_rows(stored.num_rows()).set_column_metadata(columns).build()?;
        Ok(Self { windows, stored, shown })
    }

    pub fn rows(&self) -> Result<ReaderIter> {
        TreeBuilder::new().with_batch_size(BATCH_ROWS).as_iter(self.shown.schema_descr_ptr(), self)
    }
}

fn without_intervals(schema: &TypePtr) -> Result<TypePtr> {
    let info = schema.get_basic_info();
    Ok(match &**schema {
        Type::GroupType { fields, .. } => {
            let fields = fields.iter().map(without_intervals).collect::<Result<_>>()?;
            Arc::new(Type::GroupType { basic_info: info.clone(), fields })
        }
        Type::PrimitiveType { physical_type, type_length, .. } if info.converted_type() == ConvertedType::INTERVAL => {
            let plain = Type::primitive_type_builder(info.name(), *physical_type);
            Arc::new(plain.with_repetition(info.repetition()).with_length(*type_length).build()?)
        }
        Type::PrimitiveType { .. } => schema.clone(),
    })
}

impl RowGroupReader for RowGroup<'_> {
    fn metadata(&self) -> &RowGroupMetaData {
        &self.shown
    }

    fn num_columns(&self) -> usize {
        self.shown.num_columns()
    }

    fn get_column_page_reader(&self, index: usize) -> Result<Box<dyn PageReader>> {
        let column = self.stored.column(index);
        let pages = |column| {
            SerializedPageReader::new(self.windows[index].clone(), column, self.stored.num_rows() as usize, None)
        };
        if !matches!(column.compression(), Compression::ZSTD(_)) {
            return Ok(Box::new(CheckedPages::new(Box::new(pages(column)?), column)));
        }
        let as_stored = column.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
        let max_bytes = MAX_PAGE_BYTES.min(column.uncompressed_size() as u64);
        Ok(Box::new(CheckedPages::new(Box::new(ZstdPages { packed: pages(&as_stored)?, max_bytes }), column)))
    }

    fn get_column_bloom_filter(&self, _index: usize) -> Option<&Sbbf> {
        None
    }

    fn get_row_iter(&self, projection: Option<Type>) -> Result<RowIter<'_>> {
        RowIter::from_row_group(projection, self)
    }
}

struct ZstdPages {
    packed: SerializedPageReader<Window>,
    /// No page unpacks to more.
    max_bytes: u64,
}

impl ZstdPages {
    /// The first `plain_bytes` are not compressed.
    fn unpack(&self, page: &[u8], plain_bytes: usize) -> Result<Bytes> {
        let damaged = || ParquetError::General("a zstd page is damaged".into());
        let (plain, mut packed) = page.split_at_checked(plain_bytes).ok_or_else(damaged)?;
        let mut unpacked = plain.to_vec();
        while !packed.is_empty() && unpacked.len() as u64 <= self.max_bytes {
            let frame = StreamingDecoder::new(&mut packed).map_err(|_| damaged())?;
            frame.take(self.max_bytes + 1).read_to_end(&mut unpacked).map_err(|_| damaged())?;
        }
        Ok(unpacked.into())
    }
}

impl PageReader for ZstdPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.packed.get_next_page()? else { return Ok(None) };
        match &mut page {
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => *buf = self.unpack(buf, 0)?,
            Page::DataPageV2 { is_compressed: false, .. } => {}
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                *buf = self.unpack(buf, def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize)?;
            }
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.packed.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.packed.skip_next_page()
    }
}

impl Iterator for ZstdPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
