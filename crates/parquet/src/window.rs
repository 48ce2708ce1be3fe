//! The part of one column's bytes that is in memory: from where its reader has got to, and some way ahead.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

pub struct Window {
    /// Of the column, in the file.
    end: u64,
    held: Mutex<Held>,
    /// A read went past what was held, and so failed although the column may be sound.
    ran_dry: Arc<AtomicBool>,
}

struct Held {
    start: u64,
    bytes: Bytes,
}

impl Held {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn from(&self, start: u64) -> Result<Bytes> {
        let offset = start.checked_sub(self.start).ok_or_else(outside_column)?;
        Ok(self.bytes.slice(offset.min(self.bytes.len() as u64) as usize..))
    }
}

fn outside_column() -> ParquetError {
    ParquetError::General("a page is outside its column".into())
}

impl Window {
    pub fn new(column: Range<u64>, ran_dry: Arc<AtomicBool>) -> Self {
        Self { end: column.end, held: Mutex::new(Held { start: column.start, bytes: Bytes::new() }), ran_dry }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What it takes to be `ahead_bytes` ahead of the reader again, once it is not.
    pub fn wanted(&self, ahead_bytes: u64) -> Option<Range<u64>> {
        let held = self.held();
        let range = held.end()..self.end.min(held.end() + ahead_bytes);
        ((held.bytes.len() as u64) < ahead_bytes && !range.is_empty()).then_some(range)
    }

    /// Of the file's `bytes` from `start` on, takes any that continue what it holds.
    pub fn extend(&self, start: u64, bytes: &Bytes) {
        let mut held = self.held();
        let end = self.end.min(start + bytes.len() as u64);
        if (start..end).contains(&held.end()) {
            let more = bytes.slice((held.end() - start) as usize..(end - start) as usize);
            held.bytes = if held.bytes.is_empty() { more } else { [&held.bytes[..], &more].concat().into() };
        }
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.end
    }
}

impl ChunkReader for Window {
    type T = HeaderReader;

    fn get_read(&self, start: u64) -> Result<HeaderReader> {
        let held = self.held();
        let ran_dry = (held.end() < self.end).then(|| self.ran_dry.clone());
        Ok(HeaderReader { bytes: io::Cursor::new(held.from(start)?), ran_dry })
    }

    /// Pages are read in order, so all before this one is let go of.
    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let mut held = self.held();
        let end = start.saturating_add(length as u64);
        if end > held.end() {
            self.ran_dry.fetch_or(end <= self.end, Ordering::Relaxed);
            return Err(outside_column());
        }
        let mut bytes = held.from(start)?;
        let page = bytes.split_to(length);
        *held = Held { start: end, bytes };
        Ok(page)
    }
}

/// A page's header does not say how long it is.
pub struct HeaderReader {
    bytes: io::Cursor<Bytes>,
    /// `None` where the bytes end with the column.
    ran_dry: Option<Arc<AtomicBool>>,
}

impl Read for HeaderReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        if read == 0
            && !buffer.is_empty()
            && let Some(ran_dry) = &self.ran_dry
        {
            ran_dry.store(true, Ordering::Relaxed);
        }
        Ok(read)
    }
}
