//! A terminal's output, a line at a time. A progress bar ends its line with a carriage return alone.

use super::{Emit, Fault, Place, Record};
use crate::import::text::without_byte_order_mark;

/// Lines keep the space at their start, which is what marks the frames of a traceback. A last line with
/// no ending is not an item, since it may be cut off.
pub fn take(bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
    let mut start = 0;
    while start < bytes.len() {
        let end = match memchr::memchr2(b'\n', b'\r', &bytes[start..]) {
            Some(ending) => start + ending + 1,
            None if is_last => bytes.len(),
            None => break,
        };
        let line = without_byte_order_mark(&bytes[start..end]).trim_ascii_end();
        if !line.is_empty() {
            let has_ending = matches!(bytes[end - 1], b'\n' | b'\r');
            emit(Ok(Record { is_item: has_ending, ..Record::item(line, *place) }))?;
        }
        place.pass(&bytes[start..end]);
        start = end;
    }
    Ok(start)
}
