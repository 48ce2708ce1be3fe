//! Runs a stream of chunks through a [`Codec`], and checks the result against its declared size and checksum, and
//! against the limit on unpacked bytes.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::codec::Codec;
use super::streams::ReadStatus;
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

/// Where the packed data stands after a chunk was decoded.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Continues,
    Complete,
    Damaged,
}

pub struct Unpacked {
    /// `None` once it has ended.
    packed: Option<Box<dyn Chunks>>,
    codec: Codec,
    input: Vec<u8>,
    /// How much of `input` the codec has taken.
    consumed_bytes: usize,
    declared: Option<Declared>,
    /// Of the output so far, as is `checksum`.
    size_bytes: u64,
    checksum: crc32fast::Hasher,
    status: Rc<ReadStatus>,
}

impl Unpacked {
    pub fn new(packed: Box<dyn Chunks>, codec: Codec, declared: Option<Declared>, status: &Rc<ReadStatus>) -> Self {
        Self {
            packed: Some(packed),
            codec,
            input: Vec::new(),
            consumed_bytes: 0,
            declared,
            size_bytes: 0,
            checksum: crc32fast::Hasher::new(),
            status: status.clone(),
        }
    }

    /// Appends about a chunk to `out`.
    async fn decode_chunk(&mut self, out: &mut Vec<u8>) -> Result<Status, ReadError> {
        let Some(packed) = &mut self.packed else { return Ok(Status::Complete) };
        let enough = out.len() + CHUNK_BYTES;
        while out.len() < enough {
            let before = out.len();
            let Some(taken) = self.codec.step(&self.input[self.consumed_bytes..], out) else {
                self.codec.finish(out);
                return Ok(Status::Damaged);
            };
            self.consumed_bytes += taken;
            let needs_input = taken == 0 && out.len() == before;
            if needs_input {
                self.input.drain(..self.consumed_bytes);
                self.consumed_bytes = 0;
                if !packed.next_into(&mut self.input).await? {
                    let is_complete = self.codec.finish(out) && self.input.is_empty();
                    return Ok(if is_complete { Status::Complete } else { Status::Damaged });
                }
            }
        }
        Ok(Status::Continues)
    }

    /// Counts a decoded chunk, and fails if the data is damaged or too large.
    fn verify(&mut self, chunk: &[u8], status: Status) -> Result<(), Fault> {
        self.size_bytes += chunk.len() as u64;
        self.status.unpacked_bytes.update(|bytes| bytes + chunk.len() as u64);
        if self.status.unpacked_bytes.get() > MAX_UNPACKED_BYTES {
            return Err(Limit::UnpackedSize.into());
        }
        let mut is_damaged = status == Status::Damaged;
        if let Some(declared) = self.declared {
            self.checksum.update(chunk);
            let found = Declared { size_bytes: self.size_bytes, checksum: self.checksum.clone().finalize() };
            is_damaged |= found.size_bytes > declared.size_bytes || (status == Status::Complete && found != declared);
        }
        if is_damaged {
            return Err(Fault::Broken(format!("the {} data is cut off or damaged", self.codec.name())));
        }
        Ok(())
    }
}

impl Chunks for Unpacked {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            if self.packed.is_none() {
                return Ok(false);
            }
            let before = buffer.len();
            let status = self.decode_chunk(buffer).await?;
            let fault = self.verify(&buffer[before..], status).err();
            if status != Status::Continues || fault.is_some() {
                self.packed = None;
                // An outer layer's fault is the cause of this one's, so it is the one that is kept.
                self.status.fault.set(self.status.fault.take().or(fault));
            }
            if let Some(declared) = self.declared {
                let excess_bytes = self.size_bytes.saturating_sub(declared.size_bytes);
                buffer.truncate(buffer.len() - excess_bytes as usize);
            }
            Ok(buffer.len() > before)
        }
        .boxed_local()
    }
}
