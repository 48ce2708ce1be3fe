//! A file's lines, whatever its compression and encoding.

use crate::base::limits::{Limit, MAX_RECORD_BYTES, MAX_UNPACKED_BYTES};
use crate::import::{Body, Fault, Place, PlainBytes, split_lines};
use crate::run::TextRef;
use crate::store::Store;

/// Given each line that is not blank, with its number, and its place where it can be read again as it lies.
pub type Visit<'a> = &'a mut dyn FnMut(u64, &[u8], Option<TextRef>) -> Result<(), Fault>;

pub async fn each(body: Body, store: &Store, visit: Visit<'_>) -> Result<(), Fault> {
    let (chunks, source) = match body {
        Body::Stored(source) => (source.read(0..source.size_bytes()), Some(store.add(source))),
        Body::Stream { chunks, .. } => (chunks, None),
    };
    let mut bytes = PlainBytes::of(chunks).await?;
    let source = if bytes.is_as_stored { source } else { None };
    let mut visit_line = |text: &[u8], Place { offset_bytes, line }| {
        if text.len() > MAX_RECORD_BYTES {
            return Err(Limit::RecordSize.into());
        }
        visit(line, text, source.map(|source| TextRef { source, offset_bytes, len_bytes: text.len() as u32 }))
    };
    let mut buffer = Vec::new();
    let mut place = Place::START;
    let mut unended_bytes = 0;
    while bytes.next_into(&mut buffer).await? {
        // A long line is not searched again for every chunk.
        if buffer[unended_bytes..].contains(&b'\n') {
            let taken_bytes = split_lines(&buffer, &mut place, false, &mut visit_line)?;
            buffer.drain(..taken_bytes);
        }
        unended_bytes = buffer.len();
        if unended_bytes > MAX_RECORD_BYTES {
            return Err(Limit::RecordSize.into());
        }
        if place.offset_bytes > MAX_UNPACKED_BYTES {
            return Err(Limit::UnpackedSize.into());
        }
    }
    split_lines(&buffer, &mut place, true, &mut visit_line)?;
    Ok(())
}
