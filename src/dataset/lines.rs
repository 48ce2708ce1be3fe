//! A file's lines, whether it is plain or gzipped, in UTF-8 or UTF-16.

use std::io::Write;

use flate2::write::MultiGzDecoder;

use crate::import::{Body, Fault};
use crate::limits::{Limit, MAX_RECORD_BYTES, MAX_UNPACKED_BYTES};
use crate::run::TextRef;
use crate::store::Store;

const MAGIC_BYTES: usize = 4;

/// Given each line that is not blank, with its number, and its place where it can be read again as it lies.
pub type Visit<'a> = &'a mut dyn FnMut(u64, &[u8], Option<TextRef>) -> Result<(), Fault>;

pub async fn each(body: Body, store: &Store, visit: Visit<'_>) -> Result<(), Fault> {
    let (mut chunks, source) = match body {
        Body::Stored(source) => (source.read(0..source.size_bytes()), Some(store.add(source)?)),
        Body::Stream { chunks, .. } => (chunks, None),
    };
    let mut chunk = Vec::new();
    while chunk.len() < MAGIC_BYTES && chunks.next_into(&mut chunk).await? {}
    let mut gzip = chunk.starts_with(&[0x1f, 0x8b]).then(|| MultiGzDecoder::new(Vec::new()));
    let mut lines = Lines { source: source.filter(|_| gzip.is_none()), ..Lines::default() };
    let damaged = || Fault::Broken("the gzip data is cut off or damaged".into());
    loop {
        match &mut gzip {
            None => lines.push(&chunk, visit)?,
            Some(decoder) => {
                // Each write gives a bounded amount, however well the input compresses.
                let mut rest = &chunk[..];
                while !rest.is_empty() {
                    rest = &rest[decoder.write(rest).ok().filter(|&taken| taken > 0).ok_or_else(damaged)?..];
                    lines.push(&std::mem::take(decoder.get_mut()), visit)?;
                }
            }
        }
        chunk.clear();
        if !chunks.next_into(&mut chunk).await? {
            break;
        }
    }
    if let Some(decoder) = gzip {
        lines.push(&decoder.finish().map_err(|_| damaged())?, visit)?;
    }
    lines.finish(visit)
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

#[derive(Default)]
struct Lines {
    source: Option<u32>,
    encoding: Option<Encoding>,
    undecoded: Vec<u8>,
    /// The line so far, and where it began.
    line: Vec<u8>,
    offset_bytes: u64,
    passed: u64,
}

impl Lines {
    fn push(&mut self, bytes: &[u8], visit: Visit) -> Result<(), Fault> {
        if let Some(Encoding::Utf8) = self.encoding {
            return self.split(bytes, visit);
        }
        self.undecoded.extend_from_slice(bytes);
        if self.encoding.is_none() && self.undecoded.len() < MAGIC_BYTES {
            return Ok(());
        }
        let encoding = *self.encoding.get_or_insert(match self.undecoded[..] {
            [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => Encoding::Utf16(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => Encoding::Utf16(u16::from_be_bytes),
            _ => Encoding::Utf8,
        });
        let Encoding::Utf16(unit) = encoding else {
            let first = std::mem::take(&mut self.undecoded);
            return self.split(&first, visit);
        };
        let mut units: Vec<u16> = self.undecoded.as_chunks().0.iter().map(|pair| unit(*pair)).collect();
        // The first half of a pair waits for its second.
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.undecoded.drain(..2 * units.len());
        self.source = None;
        self.split(String::from_utf16_lossy(&units).as_bytes(), visit)
    }

    fn finish(mut self, visit: Visit) -> Result<(), Fault> {
        self.line.append(&mut self.undecoded);
        self.split(b"\n", visit)
    }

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
