//! Fetches many small entries of a zip archive in one pass over the file.
//!
//! Entries are read in the order of their names, which is seldom the order in which they were written. A browser
//! takes as long to begin a read as to read a hundred kilobytes, and an evaluation log has an entry for each sample.

use std::ops::Range;
use std::rc::Rc;

use bytes::Bytes;

use super::streams::ReadStatus;
use super::zip::Entry;
use crate::import::Fault;
use crate::store::{Chunks, InMemory, ReadError, Source, read_range};

/// Of the packed entries that are in memory at once.
const BATCH_BYTES: u64 = 48 << 20;
/// A larger entry is streamed from the file.
const MAX_SMALL_BYTES: u64 = 1 << 20;
/// A read takes in gaps up to this size, and ends once it is this long.
const MAX_GAP_BYTES: u64 = 128 << 10;
const READ_BYTES: u64 = 2 << 20;

/// An archive's entries, to be opened in the order given.
pub struct InOrder<'a> {
    source: &'a dyn Source,
    entries: &'a [Entry],
    /// The positions in `entries` that are fetched, and the bytes of those that are small.
    batch: Range<usize>,
    fetched: Vec<Option<Bytes>>,
}

impl<'a> InOrder<'a> {
    pub fn new(source: &'a dyn Source, entries: &'a [Entry]) -> Self {
        Self { source, entries, batch: 0..0, fetched: Vec::new() }
    }

    pub async fn open(&mut self, position: usize, status: &Rc<ReadStatus>) -> Result<Box<dyn Chunks>, Fault> {
        if !self.batch.contains(&position) {
            self.fetch_from(position).await?;
        }
        let entry = &self.entries[position];
        match self.fetched[position - self.batch.start].take() {
            Some(bytes) => entry.open(&InMemory(bytes), entry.extent().start, status).await,
            None => entry.open(self.source, 0, status).await,
        }
    }

    async fn fetch_from(&mut self, first: usize) -> Result<(), ReadError> {
        // Each small entry's start and end in the file, and its position in the batch.
        let mut small: Vec<(u64, u64, usize)> = Vec::new();
        let mut batch_bytes = 0;
        let mut count = 0;
        while batch_bytes < BATCH_BYTES
            && let Some(entry) = self.entries.get(first + count)
        {
            let Range { start, end } = entry.extent();
            if (1..=MAX_SMALL_BYTES).contains(&(end - start)) {
                small.push((start, end, count));
                batch_bytes += end - start;
            }
            count += 1;
        }
        small.sort_unstable();
        self.batch = first..first + count;
        self.fetched = vec![None; count];

        let mut rest = small.as_slice();
        while let Some(&(read_start, mut read_end, _)) = rest.first() {
            let mut taken = 0;
            while let Some(&(start, end, _)) = rest.get(taken)
                && start <= read_end + MAX_GAP_BYTES
                && start < read_start + READ_BYTES
            {
                read_end = read_end.max(end);
                taken += 1;
            }
            let bytes = read_range(self.source, read_start..read_end).await?;
            for &(start, end, position) in &rest[..taken] {
                let within = (start - read_start) as usize..(end - read_start) as usize;
                self.fetched[position] = Some(Bytes::copy_from_slice(&bytes[within]));
            }
            rest = &rest[taken..];
        }
        Ok(())
    }
}
