//! Fetches a run, and later only what has changed in it.

use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::{Failure, Platform, Remedy, Response};
use crate::import::Body;
use crate::store::{Chunks, ReadError, Segments, Source, read_range};

const SEGMENT_BYTES: usize = 4 << 20;
/// This much of the old end is fetched again, to tell a file that grew from one that was rewritten.
const OVERLAP_BYTES: u64 = 256;

/// What is remembered of a download, for the next poll.
#[derive(Clone, Default)]
pub struct Download {
    etag: Option<String>,
    last_modified: Option<String>,
    /// The bytes received, when they are kept.
    copy: Rc<RefCell<Segments>>,
}

/// The address without its query and fragment, which may hold a signature.
pub fn display_name(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

pub async fn get(platform: &dyn Platform, url: &str, headers: &[(&str, String)]) -> Result<Response, Failure> {
    let name = display_name(url);
    let response = platform.fetch(url, headers).await.map_err(|cause| Failure {
        message: format!("Cannot fetch {name:?}: {cause}"),
        remedy: Remedy::Retry { after_seconds: None },
    })?;
    let retry =
        Remedy::Retry { after_seconds: response.header("retry-after").and_then(|seconds| seconds.parse().ok()) };
    let (cause, remedy) = match response.status {
        200..300 | 304 => return Ok(response),
        416 if !headers.is_empty() => return Ok(response),
        404 | 410 => ("there is nothing at that address", Remedy::None),
        401 | 403 => ("the server wants credentials that this page does not have", Remedy::SignIn),
        408 | 429 => ("the server is busy", retry),
        500.. => ("the server failed", retry),
        _ => ("the server refused the request", Remedy::None),
    };
    Err(Failure { message: format!("Cannot fetch {name:?}: {cause} (HTTP {}).", response.status), remedy })
}

impl Download {
    /// Starts on a whole response. With `keeps_copy`, a later poll can ask for new bytes alone.
    pub fn begin(platform: &Rc<dyn Platform>, response: Response, keeps_copy: bool) -> (Self, Body) {
        let download = Self::described_by(&response, Segments::default());
        // With a content coding, the length given is not that of the bytes that arrive.
        let is_coded = response.header("content-encoding").is_some();
        let size_bytes = response.header("content-length").and_then(|size| size.parse().ok()).filter(|_| !is_coded);
        let chunks = if keeps_copy { Box::new(download.tee(platform, response.body)) } else { response.body };
        (download, Body::Stream { chunks, size_bytes })
    }

    /// The file as it is now, or `None` when it has not changed.
    pub async fn poll(
        &self,
        platform: &Rc<dyn Platform>,
        url: &str,
        only_grows: bool,
    ) -> Result<Option<(Self, Body)>, Failure> {
        let mut headers = Vec::new();
        // A date has whole seconds only, so it is the second choice.
        headers.extend(match (&self.etag, &self.last_modified) {
            (Some(etag), _) => Some(("If-None-Match", etag.clone())),
            (None, date) => date.clone().map(|date| ("If-Modified-Since", date)),
        });
        let old = self.copy.borrow().clone();
        let overlap = old.size_bytes().saturating_sub(OVERLAP_BYTES)..old.size_bytes();
        if only_grows && !overlap.is_empty() {
            headers.push(("Range", format!("bytes={}-", overlap.start)));
        }
        let mut response = get(&**platform, url, &headers).await?;
        let has_validator = self.etag.is_some() || self.last_modified.is_some();
        if response.status == 304 || (self.etag.is_some() && response.header("etag") == self.etag.as_deref()) {
            return Ok(None);
        }
        if response.status == 206 {
            let (old_end, mut received) = (read_range(&old, overlap).await?, Vec::new());
            while received.len() <= old_end.len()
                && response.body.next_into(&mut received).await.map_err(interrupted)?
            {}
            match received.strip_prefix(old_end.as_slice()) {
                Some([]) if !has_validator => return Ok(None),
                Some(new_bytes @ [_, ..]) => {
                    let grown = Self::described_by(&response, old);
                    let mut tee = Tee { pending: new_bytes.into(), ..grown.tee(platform, response.body) };
                    while tee.next_into(&mut Vec::new()).await.map_err(interrupted)? {}
                    let whole = Body::Stored(Rc::new(grown.copy.borrow().clone()));
                    return Ok(Some((grown, whole)));
                }
                _ => {}
            }
        }
        if matches!(response.status, 206 | 416) {
            response = get(&**platform, url, &[]).await?;
        }
        Ok(Some(Self::begin(platform, response, only_grows)))
    }

    fn described_by(response: &Response, copy: Segments) -> Self {
        let header = |name| response.header(name).map(String::from);
        Self { etag: header("etag"), last_modified: header("last-modified"), copy: Rc::new(RefCell::new(copy)) }
    }

    fn tee(&self, platform: &Rc<dyn Platform>, body: Box<dyn Chunks>) -> Tee {
        Tee { platform: platform.clone(), body, pending: Vec::new(), copy: self.copy.clone() }
    }
}

pub fn interrupted(error: ReadError) -> Failure {
    Failure { message: error.to_string(), remedy: Remedy::Retry { after_seconds: None } }
}

/// Passes a download on, and keeps a copy of it with the host.
struct Tee {
    platform: Rc<dyn Platform>,
    body: Box<dyn Chunks>,
    pending: Vec<u8>,
    copy: Rc<RefCell<Segments>>,
}

impl Chunks for Tee {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let start = buffer.len();
            let has_more = self.body.next_into(buffer).await?;
            self.pending.extend_from_slice(&buffer[start..]);
            if self.pending.len() >= if has_more { SEGMENT_BYTES } else { 1 } {
                self.copy.borrow_mut().0.push(self.platform.keep(std::mem::take(&mut self.pending))?);
            }
            Ok(has_more)
        }
        .boxed_local()
    }
}
