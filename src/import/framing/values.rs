//! JSON values one after another, as `jq` prints them or as one indented object stands alone.

use super::{Emit, Fault, Place, Record, Unreadable};
use crate::base::json::scan;

pub fn take(bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
    let mut at = 0;
    loop {
        let between = bytes[at..].iter().take_while(|byte| byte.is_ascii_whitespace() || b",]}".contains(byte)).count();
        place.pass(&bytes[at..at + between]);
        at += between;
        let Some(end) = scan::loose_end(bytes, at) else { break };
        emit(Ok(Record::item(&bytes[at..end], *place)))?;
        place.pass(&bytes[at..end]);
        at = end;
    }
    if is_last && at < bytes.len() {
        emit(Err(Unreadable::at(*place, "the JSON is cut off")))?;
    }
    Ok(at)
}
