//! A file that is being read or may still grow, and where to go on reading it.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::content::Content;
use super::error::Reject;
use super::footprint::Footprint;
use super::part::Part;
use super::samples::{BlockHashes, sample_ranges};
use super::sink::FileOutput;
use super::{Context, Fault};
use crate::store::{Chunks, Source, Store, read_range};

/// This much of a file's end is remembered, to tell a file that has grown from one that was written anew.
const TAIL_BYTES: usize = 256;
/// Past this, a third copy of a file's numbers would cost more in memory than it saves in time.
const MAX_CACHED_ROLLOUTS: usize = 20_000;

pub struct OpenFile {
    content: Content,
    /// `None` for a file that cannot be read from the middle: a stream, or one that is packed.
    bookmark: Option<Bookmark>,
    /// Every byte that the file has so far was read.
    pub is_at_end: bool,
    /// What the file gives if it ends here. It is kept, so that a file which has not grown is not converted again.
    parts_if_ended: OnceCell<Result<Vec<Part>, Fault>>,
}

/// How far a plain, stored file has been read.
struct Bookmark {
    source: Rc<LatestSource>,
    read_bytes: u64,
    /// The last bytes that were read.
    tail: Vec<u8>,
    /// Only of a file that may grow.
    hashes: Option<Box<BlockHashes>>,
    times_resumed: u32,
}

impl OpenFile {
    pub fn new(content: Content) -> Self {
        Self { content, bookmark: None, is_at_end: false, parts_if_ended: OnceCell::new() }
    }

    /// A file whose records can be read again where they lie.
    pub fn stored(path: &str, source: Rc<dyn Source>, may_grow: bool, store: &Store) -> Self {
        let source = Rc::new(LatestSource(RefCell::new(source)));
        let output = FileOutput::new(Part::new(path), Some(store.add(source.clone())));
        let hashes = may_grow.then(Box::default);
        let bookmark = Bookmark { source, read_bytes: 0, tail: Vec::new(), hashes, times_resumed: 0 };
        Self { bookmark: Some(bookmark), ..Self::new(Content::new(output, false)) }
    }

    pub fn path(&self) -> &str {
        &self.content.output.part.path
    }

    pub fn footprint(&self) -> Footprint {
        self.content.output.footprint()
    }

    /// False for a file that is still short, or whose format shows only at its end.
    pub fn has_format(&self) -> bool {
        !self.content.output.part.format.is_empty()
    }

    /// A file that is still short may yet turn out to be compressed, so it is better read again.
    pub fn can_resume(&self) -> bool {
        self.bookmark.as_ref().is_some_and(|bookmark| bookmark.tail.len() == TAIL_BYTES)
    }

    /// Moves to `source` if that goes on from what was read, and returns the range of its new bytes.
    pub async fn resume(&mut self, source: &Rc<dyn Source>) -> Option<Range<u64>> {
        let bookmark = self.bookmark.as_mut()?;
        if source.size_bytes() < bookmark.read_bytes {
            return None;
        }
        let tail_start = bookmark.read_bytes - bookmark.tail.len() as u64;
        // A read that fails here fails again when the file is read anew, and is reported then.
        if read_range(&**source, tail_start..bookmark.read_bytes).await.ok()? != bookmark.tail {
            return None;
        }
        for range in sample_ranges(bookmark.read_bytes, bookmark.times_resumed) {
            if !bookmark.hashes.as_ref()?.had(range.start, &read_range(&**source, range).await.ok()?) {
                return None;
            }
        }
        bookmark.times_resumed += 1;
        bookmark.source.0.replace(source.clone());
        self.is_at_end = false;
        Some(bookmark.read_bytes..source.size_bytes())
    }

    pub fn push(&mut self, chunk: &[u8], context: Context) -> Result<(), Fault> {
        self.parts_if_ended.take();
        if let Some(Bookmark { read_bytes, tail, hashes, .. }) = &mut self.bookmark {
            if let Some(hashes) = hashes {
                hashes.push(chunk);
            }
            *read_bytes += chunk.len() as u64;
            tail.extend_from_slice(&chunk[chunk.len().saturating_sub(TAIL_BYTES)..]);
            tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
        }
        self.content.push(chunk, context)
    }

    pub fn push_entry(&mut self, name: &str, entry: Result<Vec<u8>, Reject>, context: Context) -> Result<(), Fault> {
        self.content.push_entry(name, entry, context)
    }

    pub fn parts_so_far(&self, context: Context) -> Result<Vec<Part>, Fault> {
        if self.is_at_end {
            let finish_copy = || self.content.clone().finish(None, context);
            if self.footprint().rollouts > MAX_CACHED_ROLLOUTS {
                return finish_copy();
            }
            return self.parts_if_ended.get_or_init(finish_copy).clone();
        }
        // The record that a chunk ends in is not cut off, and a file with no record yet is not empty.
        Ok(self.content.output.clone().into_parts(context.options).unwrap_or_default())
    }

    pub fn finish(self, damage: Option<String>, context: Context) -> Result<Vec<Part>, Fault> {
        self.content.finish(damage, context)
    }
}

/// The newest version of a growing file. Earlier rollouts are read from it too, since a browser refuses to read
/// a file that has changed since it was picked.
struct LatestSource(RefCell<Rc<dyn Source>>);

impl Source for LatestSource {
    fn size_bytes(&self) -> u64 {
        self.0.borrow().size_bytes()
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        self.0.borrow().read(range)
    }
}
