//! Where a run's text lives: ranges of the original files, and a spool for the rest.
//!
//! Whatever a run was imported from, each [`TextRef`] leads to one JSON record in Rollscope's own row format, so
//! transcripts, search and export know a single shape. A trainer's record may be converted only as it is read.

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
pub use source::{Chunks, Host, InMemory, ParquetDecoder, ReadError, Source, Unreadable, read_range};

use crate::run::TextRef;

/// Spooled records go to the host in segments of at most this size, unless one record is larger.
const SEGMENT_BYTES: usize = 1 << 20;
/// Records this close together are fetched in one read.
const MAX_GAP_BYTES: u64 = 1 << 20;
/// The same for [`Store::read_each`], whose separate reads overlap and so cost less.
const MAX_CONCURRENT_GAP_BYTES: u64 = MAX_GAP_BYTES / 8;

/// Makes one of Rollscope's rows of a record as its trainer wrote it. Text is only moved, so that whatever words
/// the row's prompt and reply have, the record has too.
pub trait Converter {
    /// `None` for a record that gives no row.
    fn row(&self, record: &[u8]) -> Option<Vec<u8>>;
}

/// What a [`TextRef::source`] indexes.
#[derive(Clone)]
struct Slot {
    source: Rc<dyn Source>,
    /// `None` where the records are rows already.
    converter: Option<Rc<dyn Converter>>,
}

/// Spooled records that are still in memory. Their slot is empty until the host has them.
struct Filling {
    slot: u32,
    bytes: Vec<u8>,
}

pub struct Store {
    pub host: Rc<dyn Host>,
    slots: RefCell<Vec<Option<Slot>>>,
    filling: RefCell<Option<Filling>>,
}

impl Store {
    pub fn new(host: Rc<dyn Host>) -> Self {
        Self { host, slots: RefCell::default(), filling: RefCell::default() }
    }

    /// Registers bytes that can be read again later, and returns their [`TextRef::source`].
    pub fn add(&self, source: Rc<dyn Source>) -> u32 {
        self.add_slot(Some(Slot { source, converter: None }))
    }

    /// Registers the bytes of `source` a second time, for records that are converted whenever they are read.
    pub fn add_converted(&self, source: u32, converter: Rc<dyn Converter>) -> Result<u32, ReadError> {
        let source = self.slot(source)?.source;
        Ok(self.add_slot(Some(Slot { source, converter: Some(converter) })))
    }

    fn add_slot(&self, slot: Option<Slot>) -> u32 {
        let mut slots = self.slots.borrow_mut();
        slots.push(slot);
        slots.len() as u32 - 1
    }

    /// Keeps a copy of a record that cannot be read again where it came from.
    pub fn spool(&self, record: &[u8]) -> Result<TextRef, ReadError> {
        if self.filling.borrow().as_ref().is_some_and(|filling| filling.bytes.len() + record.len() >= SEGMENT_BYTES) {
            self.flush()?;
        }
        let mut filling = self.filling.borrow_mut();
        let Filling { slot, bytes } =
            filling.get_or_insert_with(|| Filling { slot: self.add_slot(None), bytes: Vec::new() });
        let text = TextRef { source: *slot, offset_bytes: bytes.len() as u64, len_bytes: record.len() as u32 };
        bytes.extend_from_slice(record);
        bytes.push(b'\n');
        Ok(text)
    }

    /// Hands the segment that is being filled to the host.
    fn flush(&self) -> Result<(), ReadError> {
        let Some(Filling { slot, bytes }) = self.filling.take() else { return Ok(()) };
        // If the host has no room, every later read of these records says so too.
        let kept = self.host.keep(bytes);
        let source = kept.clone().unwrap_or_else(|error| Rc::new(Unreadable(error)));
        self.slots.borrow_mut()[slot as usize] = Some(Slot { source, converter: None });
        kept.map(drop)
    }

    fn slot(&self, index: u32) -> Result<Slot, ReadError> {
        if self.filling.borrow().as_ref().is_some_and(|filling| filling.slot == index) {
            self.flush()?;
        }
        let slot = self.slots.borrow().get(index as usize).cloned().flatten();
        slot.ok_or_else(|| ReadError::Failed("The text of this rollout is not part of the run's files.".into()))
    }

    pub async fn read(&self, text: TextRef) -> Result<Vec<u8>, ReadError> {
        let Slot { source, converter } = self.slot(text.source)?;
        let record = read_range(&*source, text.range()).await?;
        match converter {
            Some(converter) => converter.row(&record).ok_or(ReadError::Rewritten),
            None => Ok(record),
        }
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
        self.scan_if(texts, &|_| true, visit).await
    }

    /// [`Self::scan`], passing over the records whose bytes fail `is_worth_a_look` before they are converted.
    pub async fn scan_if(
        &self,
        texts: &[TextRef],
        is_worth_a_look: &dyn Fn(&[u8]) -> bool,
        visit: &mut dyn FnMut(usize, &[u8]) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        let mut position = 0;
        let mut buffer = Vec::new();
        for batch in texts.chunk_by(|a, b| can_share_read(a, b, MAX_GAP_BYTES)) {
            let first = batch[0];
            let last = batch[batch.len() - 1];
            let Slot { source, converter } = self.slot(first.source)?;
            let mut chunks = source.read(first.offset_bytes..last.range().end);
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
                let flow = match &converter {
                    _ if !is_worth_a_look(record) => ControlFlow::Continue(()),
                    Some(converter) => visit(position, &converter.row(record).ok_or(ReadError::Rewritten)?),
                    None => visit(position, record),
                };
                if flow.is_break() {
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
