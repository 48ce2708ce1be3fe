//! Looks at the start of a file, and leaves it readable for the importers.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use memchr::memmem;
use serde_json::Value;

use super::index;
use super::pack::manifest;
use crate::base::json::{self, scan};
use crate::base::limits::{Limit, MAX_RECORD_BYTES};
use crate::import::castform::saved;
use crate::import::{Body, Fault, Input};
use crate::store::{Chunks, ReadError};

const HEAD_BYTES: usize = 64 << 10;

/// The whole file, when its start suggests a pack, an index or one of Castform's; else null.
pub async fn whole_document(input: &mut Input) -> Result<Value, Fault> {
    let mut bytes = Vec::new();
    let mut chunks = match &mut input.body {
        Body::Stored(source) => source.read(0..source.size_bytes()),
        Body::Stream { chunks, .. } => std::mem::replace(chunks, Box::new(Resumed::default())),
    };
    let mut outcome = fill(&mut *chunks, &mut bytes, HEAD_BYTES).await;
    let head = without_mark(&bytes[..bytes.len().min(HEAD_BYTES)]).trim_ascii_start();
    let is_one_value = matches!(head, [b'{' | b'[', ..])
        && scan::loose_end(head, 0).is_none_or(|end| head[end..].trim_ascii().is_empty());
    let names = |format| memmem::find(head, format!("\"{format}\"").as_bytes());
    let named_at = names(manifest::FORMAT).or_else(|| names(index::FORMAT)).filter(|_| is_one_value);
    let is_likely = named_at.is_some() || (is_one_value && saved::may_begin(head));
    let is_certain = named_at.is_some_and(|at| head[..at].trim_ascii_end().ends_with(b"\"format\":") && at < 40);
    if is_likely && outcome == Ok(true) {
        outcome = fill(&mut *chunks, &mut bytes, MAX_RECORD_BYTES + 1).await;
    }
    let document = match is_likely.then(|| json::parse(without_mark(&bytes))) {
        _ if is_certain && bytes.len() > MAX_RECORD_BYTES => return Err(Limit::RecordSize.into()),
        Some(Err(error)) if is_certain => {
            return Err(outcome.map_or_else(Fault::Read, |_| Fault::Broken(error.to_string())));
        }
        parsed => parsed.and_then(Result::ok).unwrap_or_default(),
    };
    if let Body::Stream { chunks: slot, .. } = &mut input.body {
        *slot =
            Box::new(Resumed { first: bytes, rest: outcome.map(|has_more| has_more.then_some(chunks)).transpose() });
    }
    Ok(document)
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

/// Says whether there may be more.
async fn fill(chunks: &mut dyn Chunks, bytes: &mut Vec<u8>, wanted_bytes: usize) -> Result<bool, ReadError> {
    while bytes.len() < wanted_bytes {
        if !chunks.next_into(bytes).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A stream with the bytes that were looked at put back, and any failure that followed them.
#[derive(Default)]
struct Resumed {
    first: Vec<u8>,
    rest: Option<Result<Box<dyn Chunks>, ReadError>>,
}

impl Chunks for Resumed {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        let outcome = match &mut self.rest {
            _ if !self.first.is_empty() => {
                buffer.append(&mut std::mem::take(&mut self.first));
                Ok(true)
            }
            Some(Ok(rest)) => return rest.next_into(buffer),
            Some(Err(error)) => Err(error.clone()),
            None => Ok(false),
        };
        std::future::ready(outcome).boxed_local()
    }
}
