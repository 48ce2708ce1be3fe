//! Where a run's text lives: ranges of the original files, and a spool for the rest.
//!
//! Whatever a run was imported from, each [`TextRef`] leads to one JSON record in Rollscope's own
//! row format, so transcripts, search and export know a single shape.

#[cfg(not(target_arch = "wasm32"))]
pub mod disk;
pub mod sampling;
mod segments;
mod source;

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use futures::future::try_join_all;
pub use segments::Segments;
#[cfg(test)]
pub use source::memory;
pub use source::{Chunks, Host, ReadError, Source, read_range};

use crate::run::TextRef;

/// Spooled records go to the host in segments of about this size.
const SEGMENT_BYTES: usize = 1 << 20;
/// Records this close together are fetched in one read.
const MAX_GAP_BYTES: u64 = 1 << 20;
/// The same for [`Store::read_each`], whose separate reads overlap and so cost less.
const MAX_CONCURRENT_GAP_BYTES: u64 = MAX_GAP_BYTES / 8;

/// What a [`TextRef::source`] indexes.
enum Slot {
    Kept(Rc<dyn Source>),
    /// Spooled records that are still in memory. Only the last slot can be one.
    Filling(Vec<u8>),
}

pub struct Store {
    pub host: Rc<dyn Host>,
    slots: RefCell<Vec<Slot>>,
}

impl Store {
    pub fn new(host: Rc<dyn Host>) -> Self {
        Self { host, slots: RefCell::default() }
    }

    /// Registers bytes that can be read again later, and returns their [`TextRef::source`].
    pub fn add(&self, source: Rc<dyn Source>) -> Result<u32, ReadError> {
        self.flush()?;
        let mut slots = self.slots.borrow_mut();
        slots.push(Slot::Kept(source));
        Ok(slots.len() as u32 - 1)
    }

    /// Keeps a copy of a record that cannot be read again where it came from.
    pub fn spool(&self, record: &[u8]) -> Result<TextRef, ReadError> {
        let mut slots = self.slots.borrow_mut();
        let mut segment = match slots.pop_if(|slot| matches!(slot, Slot::Filling(_))) {
            Some(Slot::Filling(segment)) => segment,
            _ => Vec::new(),
        };
        let text =
            TextRef { source: slots.len() as u32, offset_bytes: segment.len() as u64, len_bytes: record.len() as u32 };
        segment.extend_from_slice(record);
        segment.push(b'\n');
        let is_full = segment.len() >= SEGMENT_BYTES;
        slots.push(if is_full { Slot::Kept(self.host.keep(segment)?) } else { Slot::Filling(segment) });
        Ok(text)
    }

    /// Hands the last, part-filled segment to the host.
    pub fn flush(&self) -> Result<(), ReadError> {
        if let Some(slot) = self.slots.borrow_mut().last_mut()
            && let Slot::Filling(segment) = slot
        {
            *slot = Slot::Kept(self.host.keep(std::mem::take(segment))?);
        }
        Ok(())
    }

    fn source(&self, index: u32) -> Result<Rc<dyn Source>, ReadError> {
        if matches!(self.slots.borrow().get(index as usize), Some(Slot::Filling(_))) {
            self.flush()?;
        }
        match self.slots.borrow().get(index as usize) {
            Some(Slot::Kept(source)) => Ok(source.clone()),
            _ => Err(ReadError::Failed("The text of this rollout is not part of the run's files.".into())),
        }
    }

    pub async fn read(&self, text: TextRef) -> Result<Vec<u8>, ReadError> {
        read_range(&*self.source(text.source)?, text.range()).await
    }

    /// Reads a screenful of records. Each read has a fixed cost, so neighbours share one, and all run concurrently.
    pub async fn read_each(&self, texts: &[TextRef]) -> Result<Vec<Vec<u8>>, ReadError> {
        let batches = texts.chunk_by(|a, b| can_share_read(a, b, MAX_CONCURRENT_GAP_BYTES));
        let records = try_join_all(batches.map(|batch| self.read_batch(batch))).await?;
        Ok(records.into_iter().flatten().collect())
    }

    async fn read_batch(&self, texts: &[TextRef]) -> Result<Vec<Vec<u8>>, ReadError> {
        let mut records = Vec::new();
        let mut keep = |_, record: &[u8]| {
            records.push(record.to_vec());
            ControlFlow::Continue(())
        };
        self.scan(texts, &mut keep).await?;
        Ok(records)
    }

    /// Visits many records in the order given, streaming each batch of neighbours in one read.
    /// `visit` gets the record's position in `texts`.
    pub async fn scan(
        &self,
        texts: &[TextRef],
        visit: &mut dyn FnMut(usize, &[u8]) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        let mut position = 0;
        let mut buffer = Vec::new();
        for batch in texts.chunk_by(|a, b| can_share_read(a, b, MAX_GAP_BYTES)) {
            let first = batch[0];
            let last = batch[batch.len() - 1];
            let mut chunks = self.source(first.source)?.read(first.offset_bytes..last.range().end);
            // Where in the source `buffer` begins.
            let mut buffer_offset = first.offset_bytes;
            buffer.clear();
            for text in batch {
                let Range { start, end } = text.range();
                while buffer_offset + (buffer.len() as u64) < end {
                    // What lies before this record is dropped only here, so that bytes move once for each chunk.
                    let consumed = (start - buffer_offset).min(buffer.len() as u64);
                    buffer.drain(..consumed as usize);
                    buffer_offset += consumed;
                    if !chunks.next_into(&mut buffer).await? {
                        return Err(ReadError::Short);
                    }
                }
                let record = &buffer[(start - buffer_offset) as usize..(end - buffer_offset) as usize];
                if visit(position, record).is_break() {
                    return Ok(());
                }
                position += 1;
            }
        }
        Ok(())
    }
}

/// Whether `b` comes after `a` in the same source, with at most `max_gap_bytes` between them.
fn can_share_read(a: &TextRef, b: &TextRef, max_gap_bytes: u64) -> bool {
    a.source == b.source && b.offset_bytes.checked_sub(a.range().end).is_some_and(|gap| gap <= max_gap_bytes)
}
