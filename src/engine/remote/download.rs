//! Downloads a file, and later only what has changed in it. Headers can show that it has not changed; only its bytes
//! can show that it has.

use std::ops::Range;
use std::rc::Rc;

use futures::future::try_join_all;

use super::received::Received;
use super::version::{Evidence, Version};
use crate::engine::failure::Failure;
use crate::engine::http::{Address, Conditions, Http};
use crate::engine::platform::Response;
use crate::import::{Body, sample_ranges};
use crate::store::{Chunks, ReadError, Segments, Source, read_range};

/// This much of the old end is fetched again, to tell a file that grew from one that was rewritten.
const OVERLAP_BYTES: u64 = 256;

const PARTIAL_CONTENT: u16 = 206;
const NOT_MODIFIED: u16 = 304;
const RANGE_NOT_SATISFIABLE: u16 = 416;

/// What is remembered of a download, for the next poll.
#[derive(Clone)]
pub struct Download {
    pub version: Version,
    /// Empty when the bytes were not kept.
    pub copy: Rc<Received>,
    /// False for a file that is never appended to, or once its host has ignored a range.
    pub asks_for_ranges: bool,
    /// Where the file was found, if a redirect led there.
    pub moved_to: Option<Address>,
    /// How many times samples of the copy have been compared.
    samplings: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Change {
    None,
    Grown,
    Rewritten,
}

/// A whole response, for a reader that goes through it once.
pub fn body_of(response: Response, copy: Option<Rc<Received>>) -> Body {
    let size_bytes = match response.header("content-encoding") {
        // The length given is not that of the bytes that arrive.
        Some(_) => None,
        None => response.header("content-length").and_then(|size| size.parse().ok()),
    };
    let chunks = match copy {
        Some(copy) => copy.tee(response.body),
        None => response.body,
    };
    Body::Stream { chunks, size_bytes }
}

impl Download {
    /// Its copy is filled by [`body_of`].
    pub fn begin(http: &Http, response: &Response) -> Self {
        Self {
            version: Version::of_first(response, &*http.platform),
            copy: Received::starting_with(Segments::default(), http.platform.clone()),
            asks_for_ranges: true,
            moved_to: http.redirect_of(response),
            samplings: 0,
        }
    }

    /// The file as it is now. This one stays as it was, in case the new bytes cannot be used.
    pub async fn poll(&self, http: &Http, address: &Address) -> Result<(Self, Change), Failure> {
        let size_bytes = self.copy.size_bytes();
        let overlap = size_bytes.saturating_sub(OVERLAP_BYTES)..size_bytes;
        let from_byte = (self.asks_for_ranges && overlap.start > 0).then_some(overlap.start);
        let asked_ms = http.platform.now_ms();
        let mut response = http.get_if(address, &Conditions { from_byte, ..self.version.conditions() }).await?;
        if response.status == NOT_MODIFIED {
            return Ok((self.clone(), Change::None));
        }
        let version = self.version.next(&response, asked_ms, &*http.platform);
        let evidence = self.version.compared_with(&version);
        let mut next = Self { version, moved_to: http.redirect_of(&response), ..self.clone() };

        if response.status == PARTIAL_CONTENT {
            let change = next.take_end(http, overlap, &mut *response.body).await.map_err(Failure::transient)?;
            let is_settled = match (change, evidence) {
                (Change::None, Evidence::Same) => true,
                // It was written to and is no longer than before, so something earlier may have been rewritten.
                (Change::None, Evidence::Differs) | (Change::Rewritten, _) => false,
                (Change::None, Evidence::None) | (Change::Grown, _) => self.samples_agree(http, address).await?,
            };
            if is_settled {
                next.samplings += 1;
                return Ok((next, change));
            }
        }
        if matches!(response.status, PARTIAL_CONTENT | RANGE_NOT_SATISFIABLE) {
            response = http.get_if(address, &Conditions { bypasses_cache: true, ..Conditions::default() }).await?;
        } else {
            next.asks_for_ranges &= from_byte.is_none();
            if evidence == Evidence::Same {
                return Ok((next, Change::None));
            }
        }
        next.copy = self.copy.clone();
        let change = next.take_whole(http, &mut *response.body).await.map_err(Failure::transient)?;
        Ok((next, change))
    }

    /// Takes the file's end, which should begin with the copy's `overlap`.
    async fn take_end(&mut self, http: &Http, overlap: Range<u64>, body: &mut dyn Chunks) -> Result<Change, ReadError> {
        let old_end = read_range(&*self.copy, overlap).await?;
        let received = read_past(body, old_end.len()).await?;
        match received.strip_prefix(old_end.as_slice()) {
            None => Ok(Change::Rewritten),
            Some([]) => Ok(Change::None),
            Some(new_bytes) => {
                self.copy = Received::starting_with(self.copy.segments()?, http.platform.clone());
                self.copy.append(new_bytes, body).await?;
                Ok(Change::Grown)
            }
        }
    }

    /// Takes the whole file, and keeps only the bytes from the first segment that differs.
    async fn take_whole(&mut self, http: &Http, body: &mut dyn Chunks) -> Result<Change, ReadError> {
        let old = self.copy.segments()?;
        let mut same = Segments::default();
        let mut received = Vec::new();
        for segment in &old.0 {
            let old_bytes = read_range(&**segment, 0..segment.size_bytes()).await?;
            while received.len() < old_bytes.len() && body.next_into(&mut received).await? {}
            if !received.starts_with(&old_bytes) {
                break;
            }
            received.drain(..old_bytes.len());
            same.0.push(segment.clone());
        }
        let is_rewritten = same.0.len() < old.0.len();
        self.copy = Received::starting_with(same, http.platform.clone());
        self.copy.append(&received, body).await?;
        Ok(if is_rewritten {
            Change::Rewritten
        } else if self.copy.size_bytes() > old.size_bytes() {
            Change::Grown
        } else {
            Change::None
        })
    }

    /// Whether some earlier parts of the file are still as the copy has them.
    async fn samples_agree(&self, http: &Http, address: &Address) -> Result<bool, Failure> {
        let agrees = async |range: Range<u64>| -> Result<bool, Failure> {
            let conditions =
                Conditions { from_byte: Some(range.start), last_byte: Some(range.end - 1), ..Conditions::default() };
            let mut response = http.get_if(address, &conditions).await?;
            let old_bytes = read_range(&*self.copy, range).await?;
            let received = read_past(&mut *response.body, old_bytes.len()).await.map_err(Failure::transient)?;
            Ok(received.starts_with(&old_bytes))
        };
        let ranges = sample_ranges(self.copy.size_bytes(), self.samplings);
        Ok(!try_join_all(ranges.into_iter().map(agrees)).await?.contains(&false))
    }
}

/// Reads until there are more than `size_bytes`, or no more.
pub async fn read_past(body: &mut dyn Chunks, size_bytes: usize) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    while bytes.len() <= size_bytes && body.next_into(&mut bytes).await? {}
    Ok(bytes)
}
