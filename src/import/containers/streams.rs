//! Small adapters between sources and chunks.

use std::cell::Cell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use crate::base::limits::{Limit, MAX_UNPACKED_BYTES};
use crate::import::Fault;
use crate::store::{Chunks, Host, ReadError, Segments, Source};

/// Enough to see the signature of a tar archive, which lies furthest in.
const MAGIC_BYTES: usize = 262;
const SEGMENT_BYTES: usize = 8 << 20;

/// What the layers around a file's bytes report to the one who reads them.
#[derive(Default)]
pub struct ReadStatus {
    pub read_bytes: Cell<u64>,
    pub unpacked_bytes: Cell<u64>,
    /// Why unpacking stopped. It ends the chunks without an error, so that what came before is kept.
    pub fault: Cell<Option<Fault>>,
}

pub struct Counted {
    pub chunks: Box<dyn Chunks>,
    pub status: Rc<ReadStatus>,
}

impl Chunks for Counted {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let before = buffer.len();
            let has_more = self.chunks.next_into(buffer).await?;
            self.status.read_bytes.update(|bytes| bytes + (buffer.len() - before) as u64);
            Ok(has_more)
        }
        .boxed_local()
    }
}

/// Bytes that were already looked at, and then the rest.
struct Resumed {
    first: Vec<u8>,
    rest: Box<dyn Chunks>,
}

impl Chunks for Resumed {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        if self.first.is_empty() {
            return self.rest.next_into(buffer);
        }
        let first = std::mem::take(&mut self.first);
        if buffer.is_empty() {
            *buffer = first;
        } else {
            buffer.extend(first);
        }
        futures::future::ready(Ok(true)).boxed_local()
    }
}

/// The first bytes, and all of the bytes still to be read.
pub async fn with_magic(mut chunks: Box<dyn Chunks>) -> Result<(Vec<u8>, Box<dyn Chunks>), ReadError> {
    let mut first = Vec::new();
    while first.len() < MAGIC_BYTES && chunks.next_into(&mut first).await? {}
    Ok((first[..first.len().min(MAGIC_BYTES)].to_vec(), Box::new(Resumed { first, rest: chunks })))
}

/// All of the bytes; `None` when there are more than `max_bytes`.
pub async fn collect(chunks: &mut dyn Chunks, max_bytes: usize) -> Result<Option<Vec<u8>>, ReadError> {
    let mut bytes = Vec::new();
    while bytes.len() <= max_bytes && chunks.next_into(&mut bytes).await? {}
    Ok((bytes.len() <= max_bytes).then_some(bytes))
}

/// Hands a stream to the host, so that it can be read from anywhere.
pub async fn keep_all(chunks: &mut dyn Chunks, host: &dyn Host) -> Result<Rc<dyn Source>, Fault> {
    let mut segments = Segments(Vec::new());
    let mut has_more = true;
    while has_more {
        let mut segment = Vec::new();
        while has_more && segment.len() < SEGMENT_BYTES {
            has_more = chunks.next_into(&mut segment).await?;
        }
        segments.0.push(host.keep(segment)?);
        if segments.size_bytes() > MAX_UNPACKED_BYTES {
            return Err(Limit::UnpackedSize.into());
        }
    }
    Ok(Rc::new(segments))
}
