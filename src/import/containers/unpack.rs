//! Packed chunks as unpacked ones, within the limit on their total size.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::codec::Codec;
use super::streams::Tally;
use crate::base::limits::{Limit, MAX_UNPACKED_BYTES};
use crate::import::Fault;
use crate::store::{Chunks, ReadError};

const CHUNK_BYTES: usize = 256 << 10;

/// What an archive's directory says that an entry unpacks to.
#[derive(Clone, Copy, PartialEq)]
pub struct Declared {
    pub size_bytes: u64,
    pub checksum: u32,
}

pub struct Unpacked {
    /// `None` once it has ended.
    packed: Option<Box<dyn Chunks>>,
    codec: Codec,
    input: Vec<u8>,
    taken: usize,
    declared: Option<Declared>,
    size_bytes: u64,
    checksum: crc32fast::Hasher,
    tally: Rc<Tally>,
}

impl Unpacked {
    pub fn new(packed: Box<dyn Chunks>, codec: Codec, declared: Option<Declared>, tally: &Rc<Tally>) -> Self {
        let (input, checksum, tally) = (Vec::new(), crc32fast::Hasher::new(), tally.clone());
        Self { packed: Some(packed), codec, input, taken: 0, declared, size_bytes: 0, checksum, tally }
    }

    /// Adds a chunk to `out`. At the end of the data, it says whether that was whole.
    async fn fill(&mut self, out: &mut Vec<u8>) -> Result<Option<bool>, ReadError> {
        let enough = out.len() + CHUNK_BYTES;
        while let Some(packed) = self.packed.as_mut().filter(|_| out.len() < enough) {
            let before = out.len();
            let Some(taken) = self.codec.step(&self.input[self.taken..], out) else {
                self.codec.finish(out);
                return Ok(Some(false));
            };
            self.taken += taken;
            if taken == 0 && out.len() == before {
                self.input.drain(..std::mem::take(&mut self.taken));
                if !packed.next_into(&mut self.input).await? {
                    return Ok(Some(self.codec.finish(out) && self.input.is_empty()));
                }
            }
        }
        Ok(None)
    }

    fn trouble(&mut self, fresh: &[u8], ending: Option<bool>) -> Option<Fault> {
        self.size_bytes += fresh.len() as u64;
        self.tally.unpacked_bytes.update(|bytes| bytes + fresh.len() as u64);
        if self.tally.unpacked_bytes.get() > MAX_UNPACKED_BYTES {
            return Some(Limit::UnpackedSize.into());
        }
        let mut is_damaged = ending == Some(false);
        if let Some(declared) = self.declared {
            self.checksum.update(fresh);
            let found = Declared { size_bytes: self.size_bytes, checksum: self.checksum.clone().finalize() };
            is_damaged |= found.size_bytes > declared.size_bytes || (ending.is_some() && found != declared);
        }
        is_damaged.then(|| Fault::Broken(format!("the {} data is cut off or damaged", self.codec.name())))
    }
}

impl Chunks for Unpacked {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            if self.packed.is_none() {
                return Ok(false);
            }
            let before = buffer.len();
            let ending = self.fill(buffer).await?;
            let trouble = self.trouble(&buffer[before..], ending);
            if ending.is_some() || trouble.is_some() {
                self.packed = None;
                // An outer layer's trouble is the cause of this one's.
                self.tally.trouble.set(self.tally.trouble.take().or(trouble));
            }
            let excess = self.declared.map_or(0, |declared| self.size_bytes.saturating_sub(declared.size_bytes));
            buffer.truncate(buffer.len() - excess as usize);
            Ok(buffer.len() > before)
        }
        .boxed_local()
    }
}
