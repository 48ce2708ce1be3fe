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

enum Slot {
    Kept(Rc<dyn Source>),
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

    /// A screenful of records. Each read has a fixed cost, so close neighbours share one, and the rest overlap.
    pub async fn read_each(&self, texts: &[TextRef]) -> Result<Vec<Vec<u8>>, ReadError> {
        let read = async |stretch: &[TextRef]| {
            let mut records = Vec::new();
            let mut keep = |_, record: &[u8]| {
                records.push(record.to_vec());
                ControlFlow::Continue(())
            };
            self.scan(stretch, &mut keep).await.map(|()| records)
        };
        let stretches = texts.chunk_by(|a, b| follows(a, b, MAX_GAP_BYTES / 8));
        Ok(try_join_all(stretches.map(&read)).await?.into_iter().flatten().collect())
    }

    /// Visits many records in the order given, streaming each stretch of neighbours in one read.
    /// `visit` gets the record's position in `texts`.
    pub async fn scan(
        &self,
        texts: &[TextRef],
        visit: &mut dyn FnMut(usize, &[u8]) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        let (mut position, mut buffer) = (0, Vec::new());
        for stretch in texts.chunk_by(|a, b| follows(a, b, MAX_GAP_BYTES)) {
            let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
            let mut chunks = self.source(first.source)?.read(first.offset_bytes..last.range().end);
            let mut buffer_offset = first.offset_bytes;
            buffer.clear();
            for text in stretch {
                let Range { start, end } = text.range();
                while buffer_offset + (buffer.len() as u64) < end {
                    let passed = (start - buffer_offset).min(buffer.len() as u64);
                    buffer.drain(..passed as usize);
                    buffer_offset += passed;
                    if !chunks.next_into(&mut buffer).await? {
                        return Err(ReadError::Short);
                    }
                }
                if visit(position, &buffer[(start - buffer_offset) as usize..(end - buffer_offset) as usize]).is_break()
                {
                    return Ok(());
                }
                position += 1;
            }
        }
        Ok(())
    }
}

fn follows(a: &TextRef, b: &TextRef, max_gap_bytes: u64) -> bool {
    a.source == b.source && b.offset_bytes.checked_sub(a.range().end).is_some_and(|gap| gap <= max_gap_bytes)
}
