//! A record a line. Only a line feed ends one: text may hold a raw U+2028.

use super::{Emit, Fault, Place, Record};

pub fn take(bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
    let unterminated = (is_last && bytes.last().is_some_and(|&byte| byte != b'\n')).then_some(bytes.len());
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes).map(|feed| feed + 1).chain(unterminated) {
        let line = &bytes[start..end];
        // Files joined with `cat` carry their byte-order marks into the middle.
        let from_text = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii_start();
        if !from_text.is_empty() {
            let offset_bytes = place.offset_bytes + (line.len() - from_text.len()) as u64;
            let place = Place { offset_bytes, line: place.line };
            emit(Ok(Record { bytes: from_text.trim_ascii_end(), place, key: "", is_item: true }))?;
        }
        place.offset_bytes += line.len() as u64;
        place.line += 1;
        start = end;
    }
    Ok(start)
}
