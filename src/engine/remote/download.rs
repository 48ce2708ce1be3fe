//! Downloads a file, and later only what has changed in it.

use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use crate::engine::failure::Failure;
use crate::engine::http::{Address, Conditions, Http};
use crate::engine::platform::{Platform, Response};
use crate::import::Body;
use crate::store::{Chunks, ReadError, Segments, Source, read_range};

const SEGMENT_BYTES: usize = 4 << 20;
/// This much of the old end is fetched again, to tell a file that grew from one that was rewritten.
const OVERLAP_BYTES: u64 = 256;

const PARTIAL_CONTENT: u16 = 206;
const NOT_MODIFIED: u16 = 304;
const RANGE_NOT_SATISFIABLE: u16 = 416;

/// What is remembered of a download, for the next poll.
#[derive(Clone, Default)]
pub struct Download {
    etag: Option<String>,
    last_modified: Option<String>,
    /// The bytes received, when they are kept.
    copy: Rc<RefCell<Segments>>,
}

impl Download {
    /// Starts on a whole response. With `keeps_copy`, a later poll can ask for new bytes alone.
    pub fn begin(http: &Http, response: Response, keeps_copy: bool) -> (Self, Body) {
        let download = Self::described_by(&response, Segments::default());
        let size_bytes = match response.header("content-encoding") {
            // The length given is not that of the bytes that arrive.
            Some(_) => None,
            None => response.header("content-length").and_then(|size| size.parse().ok()),
        };
        let chunks = if keeps_copy { Box::new(download.tee(http, response.body)) } else { response.body };
        (download, Body::Stream { chunks, size_bytes })
    }

    /// The file as it is now, or `None` when it has not changed.
    pub async fn poll(
        &self,
        http: &Http,
        address: &Address,
        only_grows: bool,
    ) -> Result<Option<(Self, Body)>, Failure> {
        let old = self.copy.borrow().clone();
        let overlap = old.size_bytes().saturating_sub(OVERLAP_BYTES)..old.size_bytes();
        let conditions = Conditions {
            etag: self.etag.clone(),
            last_modified: self.last_modified.clone(),
            from_byte: (only_grows && !overlap.is_empty()).then_some(overlap.start),
        };
        let mut response = http.get_if(address, &conditions).await?;
        let has_same_etag = self.etag.is_some() && response.header("etag") == self.etag.as_deref();
        if response.status == NOT_MODIFIED || has_same_etag {
            return Ok(None);
        }

        if response.status == PARTIAL_CONTENT {
            let old_end = read_range(&old, overlap).await?;
            let received = read_past(&mut *response.body, old_end.len()).await.map_err(Failure::transient)?;
            // A validator that changed while the end did not means that something earlier was rewritten.
            let has_validator = self.etag.is_some() || self.last_modified.is_some();
            match received.strip_prefix(old_end.as_slice()) {
                Some([]) if !has_validator => return Ok(None),
                Some([]) | None => {}
                Some(new_bytes) => return Self::append(http, old, new_bytes, response).await.map(Some),
            }
        }
        if matches!(response.status, PARTIAL_CONTENT | RANGE_NOT_SATISFIABLE) {
            response = http.get(address).await?;
        }
        Ok(Some(Self::begin(http, response, only_grows)))
    }

    /// The `old` bytes, then `received`, then the rest of the response.
    async fn append(http: &Http, old: Segments, received: &[u8], response: Response) -> Result<(Self, Body), Failure> {
        let grown = Self::described_by(&response, old);
        let mut tee = Tee { pending: received.into(), ..grown.tee(http, response.body) };
        while tee.next_into(&mut Vec::new()).await.map_err(Failure::transient)? {}
        let whole = Body::Stored(Rc::new(grown.copy.borrow().clone()));
        Ok((grown, whole))
    }

    fn described_by(response: &Response, copy: Segments) -> Self {
        let header = |name| response.header(name).map(String::from);
        Self { etag: header("etag"), last_modified: header("last-modified"), copy: Rc::new(RefCell::new(copy)) }
    }

    fn tee(&self, http: &Http, body: Box<dyn Chunks>) -> Tee {
        Tee { platform: http.platform.clone(), body, pending: Vec::new(), copy: self.copy.clone() }
    }
}

/// Reads until there are more than `size_bytes`, or no more.
pub async fn read_past(body: &mut dyn Chunks, size_bytes: usize) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    while bytes.len() <= size_bytes && body.next_into(&mut bytes).await? {}
    Ok(bytes)
}

/// Passes a download on, and keeps a copy of it with the host.
struct Tee {
    platform: Rc<dyn Platform>,
    body: Box<dyn Chunks>,
    /// Bytes that are not yet in `copy`.
    pending: Vec<u8>,
    copy: Rc<RefCell<Segments>>,
}

impl Chunks for Tee {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let start = buffer.len();
            let has_more = self.body.next_into(buffer).await?;
            self.pending.extend_from_slice(&buffer[start..]);
            let is_last_segment = !has_more && !self.pending.is_empty();
            if self.pending.len() >= SEGMENT_BYTES || is_last_segment {
                let segment = self.platform.keep(std::mem::take(&mut self.pending))?;
                self.copy.borrow_mut().0.push(segment);
            }
            Ok(has_more)
        }
        .boxed_local()
    }
}
