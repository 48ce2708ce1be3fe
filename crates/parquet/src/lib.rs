//! Reads a Parquet file as JSON lines, without Arrow.
//!
//! It is a crate of its own so that the page fetches this code only for a Parquet file.

mod checks;
mod group_rows;
mod row_group;
mod values;
mod window;

use std::cell::Cell;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe, UnwindSafe};
use std::sync::Once;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::metadata::{FooterTail, ParquetMetaData, ParquetMetaDataReader};

use self::group_rows::{AHEAD_BYTES, GroupRows, Next};

/// The footer's length and the closing signature.
const TAIL_BYTES: usize = 8;
/// Rows are handed over once they make this much text.
const LINES_BYTES: usize = 1 << 20;

/// Why a file gives no more rows, in words that follow "Cannot open FILE: ".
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
    #[error("one of its row groups is larger than the limit of 1 GiB packed, or 16 GiB unpacked")]
    TooLarge,
}

/// It reads nothing itself, since a browser's reads are asynchronous. Until [`Self::next_lines`] gives `None`,
/// [`Self::push`] it the [`Self::wanted`] bytes and call that again. It holds a few pages of each column at a time.
pub struct Decoder {
    size_bytes: u64,
    ahead_bytes: u64,
    stage: Stage,
    wanted: Range<u64>,
    /// Of `wanted`.
    received: Vec<u8>,
}

enum Stage {
    Tail,
    Footer,
    RowGroup { metadata: Box<ParquetMetaData>, index: usize, rows: Box<GroupRows> },
    End,
}

impl Decoder {
    pub fn new(size_bytes: u64) -> Self {
        Self::reading_ahead(size_bytes, AHEAD_BYTES)
    }

    /// `ahead_bytes` is how much of each column it fetches at once, unless a page turns out larger.
    pub fn reading_ahead(size_bytes: u64, ahead_bytes: u64) -> Self {
        let wanted = size_bytes.saturating_sub(TAIL_BYTES as u64)..size_bytes;
        Self { size_bytes, ahead_bytes: ahead_bytes.max(1), stage: Stage::Tail, wanted, received: Vec::new() }
    }

    /// The range of the file that it needs next, which may be empty.
    pub fn wanted(&self) -> Range<u64> {
        self.wanted.clone()
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.received.is_empty() {
            self.received.reserve_exact((self.wanted.end - self.wanted.start) as usize);
        }
        self.received.extend_from_slice(bytes);
    }

    /// The next rows as JSON lines, of which there may be none yet; `None` at the end.
    pub fn next_lines(&mut self) -> Result<Option<Vec<u8>>, Error> {
        // The parquet crate asserts on some damaged pages. In a browser, that ends only the module it runs in.
        catch_panic_quietly(AssertUnwindSafe(|| self.step())).unwrap_or(Err(Error::Damaged))
    }

    fn step(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let range = std::mem::take(&mut self.wanted);
        let bytes = Bytes::from(std::mem::take(&mut self.received));
        if bytes.len() as u64 != range.end - range.start {
            return Err(Error::Damaged);
        }
        let mut lines = Vec::new();
        match std::mem::replace(&mut self.stage, Stage::End) {
            Stage::Tail => {
                let tail = FooterTail::try_new(bytes.first_chunk::<TAIL_BYTES>().ok_or(Error::Damaged)?)?;
                self.wanted = checks::footer_range(tail.metadata_length() as u64, range.start)?;
                self.stage = Stage::Footer;
            }
            Stage::Footer => {
                let metadata = ParquetMetaDataReader::decode_metadata(&bytes)?;
                checks::footer(&metadata, self.size_bytes)?;
                self.go_to_row_group(Box::new(metadata), 0);
            }
            Stage::RowGroup { metadata, index, mut rows } => {
                let group = metadata.row_group(index);
                rows.extend(range.start, &bytes);
                while lines.len() < LINES_BYTES && self.wanted.is_empty() {
                    match rows.next(group)? {
                        Next::Row(row) => values::write_line(&row, group.schema_descr().root_schema(), &mut lines)?,
                        Next::Wanted(range) => self.wanted = range,
                        Next::End => {
                            self.go_to_row_group(metadata, index + 1);
                            return Ok(Some(lines));
                        }
                    }
                }
                self.stage = Stage::RowGroup { metadata, index, rows };
            }
            Stage::End => return Ok(None),
        }
        Ok(Some(lines))
    }

    fn go_to_row_group(&mut self, metadata: Box<ParquetMetaData>, index: usize) {
        if let Some(group) = metadata.row_groups().get(index) {
            let rows = Box::new(GroupRows::new(group, self.ahead_bytes));
            self.stage = Stage::RowGroup { metadata, index, rows };
        }
    }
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
