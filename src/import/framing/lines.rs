//! A record a line. Only a line feed ends one: text may hold a raw U+2028.

use super::{Fault, Place};
use crate::import::text::without_byte_order_mark;

/// Calls `visit` with each whole line that is not blank, trimmed, and with the place where its text begins.
/// Moves `place` past those lines, and returns their length.
pub fn split_lines(
    bytes: &[u8],
    place: &mut Place,
    is_last: bool,
    mut visit: impl FnMut(&[u8], Place) -> Result<(), Fault>,
) -> Result<usize, Fault> {
    let mut start = 0;
    while start < bytes.len() {
        let end = match memchr::memchr(b'\n', &bytes[start..]) {
            Some(feed) => start + feed + 1,
            None if is_last => bytes.len(),
            None => break,
        };
        let line = &bytes[start..end];
        // Files joined with `cat` carry their byte-order marks into the middle.
        let text = without_byte_order_mark(line).trim_ascii_start();
        if !text.is_empty() {
            let offset_bytes = place.offset_bytes + (line.len() - text.len()) as u64;
            visit(text.trim_ascii_end(), Place { offset_bytes, line: place.line })?;
        }
        place.offset_bytes += line.len() as u64;
        place.line += 1;
        start = end;
    }
    Ok(start)
}
