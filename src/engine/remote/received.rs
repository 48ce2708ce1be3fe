//! The bytes of a download, kept with the host as they arrive.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};

use crate::store::{Chunks, Host, ReadError, Segments, Source};

const SEGMENT_BYTES: usize = 4 << 20;

pub struct Received {
    host: Rc<dyn Host>,
    kept: RefCell<Segments>,
    /// The bytes after those, which the host does not have yet.
    pending: RefCell<Vec<u8>>,
}

impl Received {
    pub fn starting_with(kept: Segments, host: Rc<dyn Host>) -> Rc<Self> {
        Rc::new(Self { host, kept: kept.into(), pending: RefCell::default() })
    }

    pub fn segments(&self) -> Result<Segments, ReadError> {
        self.flush()?;
        Ok(self.kept.borrow().clone())
    }

    /// Adds `first_bytes`, and then all that is left of `body`.
    pub async fn append(&self, first_bytes: &[u8], body: &mut dyn Chunks) -> Result<(), ReadError> {
        self.push(first_bytes)?;
        let mut chunk = Vec::new();
        while body.next_into(&mut chunk).await? {
            self.push(&chunk)?;
            chunk.clear();
        }
        self.flush()
    }

    /// Passes `body` on, and keeps what passes.
    pub fn tee(self: Rc<Self>, body: Box<dyn Chunks>) -> Box<dyn Chunks> {
        Box::new(Tee { body, copy: self })
    }

    fn push(&self, bytes: &[u8]) -> Result<(), ReadError> {
        self.pending.borrow_mut().extend_from_slice(bytes);
        if self.pending.borrow().len() >= SEGMENT_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&self) -> Result<(), ReadError> {
        let pending = self.pending.take();
        if !pending.is_empty() {
            self.kept.borrow_mut().0.push(self.host.keep(pending)?);
        }
        Ok(())
    }
}

impl Source for Received {
    fn size_bytes(&self) -> u64 {
        self.kept.borrow().size_bytes() + self.pending.borrow().len() as u64
    }

    /// A preview reads its rollouts while the rest is still arriving.
    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        match self.flush() {
            Ok(()) => self.kept.borrow().read(range),
            Err(error) => Box::new(Failing(error)),
        }
    }
}

struct Failing(ReadError);

impl Chunks for Failing {
    fn next_into<'a>(&'a mut self, _buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        ready(Err(self.0.clone())).boxed_local()
    }
}

struct Tee {
    body: Box<dyn Chunks>,
    copy: Rc<Received>,
}

impl Chunks for Tee {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let start = buffer.len();
            let has_more = self.body.next_into(buffer).await?;
            self.copy.push(&buffer[start..])?;
            if !has_more {
                self.copy.flush()?;
            }
            Ok(has_more)
        }
        .boxed_local()
    }
}
