//! The rows of one row group, read through a window on each column.
//!
//! The parquet crate cannot wait for bytes. So each window is filled ahead before every row; and should a page be
//! larger than that, the group is begun again with wider windows, passing over the rows that were given.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::metadata::RowGroupMetaData;
use parquet::record::Row;
use parquet::record::reader::ReaderIter;

use crate::checks;
use crate::row_group::RowGroup;
use crate::window::Window;

/// pyarrow closes a page at the first multiple of 1,024 rows past 1 MiB, which for transcripts is a few MiB.
pub const AHEAD_BYTES: u64 = 8 << 20;
const WIDENING: u64 = 6;

pub enum Next {
    Row(Row),
    /// These bytes of the file must be given to [`GroupRows::extend`] first.
    Wanted(Range<u64>),
    End,
}

pub struct GroupRows {
    ahead_bytes: u64,
    windows: Vec<Arc<Window>>,
    ran_dry: Arc<AtomicBool>,
    /// `None` until the windows have been filled.
    rows: Option<ReaderIter>,
    /// How many have come from `rows`, and how many have been given in all.
    read: usize,
    given: usize,
}

impl GroupRows {
    pub fn new(group: &RowGroupMetaData, ahead_bytes: u64) -> Self {
        let ran_dry = Arc::new(AtomicBool::new(false));
        let window = |column| Arc::new(Window::new(checks::column_extent(column), ran_dry.clone()));
        let windows = group.columns().iter().map(window).collect();
        Self { ahead_bytes, windows, ran_dry, rows: None, read: 0, given: 0 }
    }

    /// `bytes` are the file's, from `start` on.
    pub fn extend(&self, start: u64, bytes: &Bytes) {
        self.windows.iter().for_each(|window| window.extend(start, bytes));
    }

    pub fn next(&mut self, group: &RowGroupMetaData) -> Result<Next> {
        loop {
            if let Some(range) = self.windows.iter().find_map(|window| window.wanted(self.ahead_bytes)) {
                // A small group takes one read, and not one for each column.
                let whole = checks::extent(group);
                return Ok(Next::Wanted(if whole.end - whole.start <= self.ahead_bytes { whole } else { range }));
            }
            let Some(rows) = &mut self.rows else {
                match RowGroup::new(&self.windows, group).and_then(|group| group.rows()) {
                    _ if self.ran_dry.load(Ordering::Relaxed) => self.begin_again(group),
                    rows => self.rows = Some(rows?),
                }
                continue;
            };
            let row = rows.next();
            if self.ran_dry.load(Ordering::Relaxed) {
                self.begin_again(group);
                continue;
            }
            let Some(row) = row.transpose()? else { return Ok(Next::End) };
            self.read += 1;
            if self.read > self.given {
                self.given = self.read;
                return Ok(Next::Row(row));
            }
        }
    }

    /// It ends, since a window that holds all of its column never runs dry.
    fn begin_again(&mut self, group: &RowGroupMetaData) {
        *self = Self { given: self.given, ..Self::new(group, self.ahead_bytes * WIDENING) };
    }
}
