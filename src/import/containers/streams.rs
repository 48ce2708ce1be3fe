//! Small adapters between sources and chunks.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use crate::import::Fault;
use crate::limits::{Limit, MAX_UNPACKED_BYTES};
use crate::store::{Chunks, Host, ReadError, Source};

const SEGMENT_BYTES: usize = 8 << 20;

/// What the layers around a file's bytes report to the one who reads them.
#[derive(Default)]
pub struct Tally {
    pub read_bytes: Cell<u64>,
    pub unpacked_bytes: Cell<u64>,
    /// Why unpacking stopped. It ends the chunks without an error, so that what came before is kept.
    pub trouble: Cell<Option<Fault>>,
}

pub struct Counted {
    pub chunks: Box<dyn Chunks>,
    pub tally: Rc<Tally>,
}

impl Chunks for Counted {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let before = buffer.len();
            let has_more = self.chunks.next_into(buffer).await?;
            self.tally.read_bytes.update(|bytes| bytes + (buffer.len() - before) as u64);
            Ok(has_more)
        }
        .boxed_local()
    }
}

/// Bytes that were already looked at, and then the rest.
pub struct Resumed {
    pub first: Vec<u8>,
    pub rest: Option<Box<dyn Chunks>>,
}

impl Chunks for Resumed {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        match &mut self.rest {
            Some(rest) if self.first.is_empty() => rest.next_into(buffer),
            _ => {
                let (first, before) = (std::mem::take(&mut self.first), buffer.len());
                if before == 0 {
                    *buffer = first
                } else {
                    buffer.extend(first)
                }
                futures::future::ready(Ok(buffer.len() > before)).boxed_local()
            }
        }
    }
}

/// All of the bytes; `None` when there are more than `max_bytes`.
pub async fn collect(chunks: &mut dyn Chunks, max_bytes: usize) -> Result<Option<Vec<u8>>, ReadError> {
    let mut bytes = Vec::new();
    while bytes.len() <= max_bytes && chunks.next_into(&mut bytes).await? {}
    Ok((bytes.len() <= max_bytes).then_some(bytes))
}

/// Hands a stream to the host, so that it can be read from anywhere.
pub async fn keep_all(chunks: &mut dyn Chunks, host: &dyn Host) -> Result<Rc<dyn Source>, Fault> {
    let (mut segments, mut has_more) = (Segments(Vec::new()), true);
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

struct Segments(Vec<Rc<dyn Source>>);

impl Source for Segments {
    fn size_bytes(&self) -> u64 {
        self.0.iter().map(|segment| segment.size_bytes()).sum()
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let (mut pieces, mut start) = (VecDeque::new(), 0);
        for segment in &self.0 {
            let within = |offset: u64| offset.saturating_sub(start).min(segment.size_bytes());
            if within(range.start) < within(range.end) {
                pieces.push_back(segment.read(within(range.start)..within(range.end)));
            }
            start += segment.size_bytes();
        }
        Box::new(Chain(pieces))
    }
}

struct Chain(VecDeque<Box<dyn Chunks>>);

impl Chunks for Chain {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            while let Some(piece) = self.0.front_mut() {
                if piece.next_into(buffer).await? {
                    return Ok(true);
                }
                self.0.pop_front();
            }
            Ok(false)
        }
        .boxed_local()
    }
}
