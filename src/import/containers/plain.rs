//! One file's bytes without their compression, and in UTF-8, for a reader of its own.

use std::rc::Rc;

use super::codec::Codec;
use super::streams::{ReadStatus, with_magic};
use super::unpack::Unpacked;
use crate::base::limits::{Limit, MAX_CONTAINER_DEPTH};
use crate::import::Fault;
use crate::store::Chunks;

pub struct PlainBytes {
    chunks: Box<dyn Chunks>,
    status: Rc<ReadStatus>,
    /// Offsets in these bytes are offsets in the file.
    pub is_as_stored: bool,
}

impl PlainBytes {
    pub async fn of(mut chunks: Box<dyn Chunks>) -> Result<Self, Fault> {
        let status = Rc::default();
        for depth in 0..=MAX_CONTAINER_DEPTH {
            let (magic, whole) = with_magic(chunks).await?;
            match Codec::for_magic(&magic) {
                Some(codec) => chunks = Box::new(Unpacked::new(whole, codec, None, &status)),
                None => return Ok(Self { chunks: whole, status, is_as_stored: depth == 0 }),
            }
        }
        Err(Limit::ContainerDepth.into())
    }

    /// As [`Chunks::next_into`], but data that is cut off or damaged is a fault.
    pub async fn next_into(&mut self, buffer: &mut Vec<u8>) -> Result<bool, Fault> {
        let has_more = self.chunks.next_into(buffer).await?;
        self.status.fault.take().map_or(Ok(has_more), Err)
    }
}
