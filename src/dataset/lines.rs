//! A file's lines, whatever its compression and encoding.

use crate::base::limits::{Limit, MAX_RECORD_BYTES, MAX_UNPACKED_BYTES};
use crate::import::{Body, Fault, PlainBytes};
use crate::run::TextRef;
use crate::store::Store;

/// Given each line that is not blank, with its number, and its place where it can be read again as it lies.
pub type Visit<'a> = &'a mut dyn FnMut(u64, &[u8], Option<TextRef>) -> Result<(), Fault>;

pub async fn each(body: Body, store: &Store, visit: Visit<'_>) -> Result<(), Fault> {
    let (chunks, source) = match body {
        Body::Stored(source) => (source.read(0..source.size_bytes()), Some(store.add(source)?)),
        Body::Stream { chunks, .. } => (chunks, None),
    };
    let (mut bytes, mut chunk) = (PlainBytes::of(chunks).await?, Vec::new());
    let mut lines = Lines { source: source.filter(|_| bytes.is_as_stored), ..Lines::default() };
    while bytes.next_into(&mut chunk).await? {
        lines.split(&chunk, visit)?;
        chunk.clear();
    }
    lines.split(b"\n", visit)
}

#[derive(Default)]
struct Lines {
    source: Option<u32>,
    /// The line so far, and where it began.
    line: Vec<u8>,
    offset_bytes: u64,
    passed: u64,
}

impl Lines {
    fn split(&mut self, mut bytes: &[u8], visit: Visit) -> Result<(), Fault> {
        while !bytes.is_empty() {
            let end = memchr::memchr(b'\n', bytes).map(|feed| feed + 1);
            let (piece, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
            self.line.extend_from_slice(piece);
            if self.line.len() > MAX_RECORD_BYTES {
                return Err(Limit::RecordSize.into());
            }
            if self.offset_bytes > MAX_UNPACKED_BYTES {
                return Err(Limit::UnpackedSize.into());
            }
            if end.is_some() {
                self.emit(visit)?;
            }
            bytes = rest;
        }
        Ok(())
    }

    fn emit(&mut self, visit: Visit) -> Result<(), Fault> {
        self.passed += 1;
        let from_text = self.line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.line).trim_ascii_start();
        let (text, offset_bytes) =
            (from_text.trim_ascii_end(), self.offset_bytes + (self.line.len() - from_text.len()) as u64);
        if !text.is_empty() {
            visit(
                self.passed,
                text,
                self.source.map(|source| TextRef { source, offset_bytes, len_bytes: text.len() as u32 }),
            )?;
        }
        self.offset_bytes += self.line.len() as u64;
        self.line.clear();
        Ok(())
    }
}
