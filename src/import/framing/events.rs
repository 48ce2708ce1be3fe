//! TensorFlow's record files: a length and its checksum, then the data and its checksum.
//!
//! A record's number stands in for a line.

use crc::{CRC_32_ISCSI, Crc};

use super::{Emit, Fault, Place, Record, Unreadable};
use crate::base::limits::{Limit, MAX_RECORD_BYTES};

const HEADER_BYTES: usize = 12;

/// The length of the record that `bytes` begin with, when its checksum holds.
pub fn length(bytes: &[u8]) -> Option<u64> {
    let (length, rest) = bytes.split_first_chunk::<8>()?;
    (checksum(length) == *rest.first_chunk()?).then(|| u64::from_le_bytes(*length))
}

pub fn take(is_broken: &mut bool, bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
    let mut rest = bytes;
    while !*is_broken && rest.len() >= HEADER_BYTES {
        let Some(length) = length(rest) else {
            emit(Err(Unreadable::at(*place, "everything from this event on, where the file is damaged")))?;
            *is_broken = true;
            break;
        };
        if length > MAX_RECORD_BYTES as u64 {
            return Err(Limit::RecordSize.into());
        }
        let Some((data, after)) = rest[HEADER_BYTES..].split_at_checked(length as usize) else { break };
        let Some((sum, after)) = after.split_first_chunk() else { break };
        emit(if checksum(data) == *sum {
            Ok(Record::item(data, *place))
        } else {
            Err(Unreadable::at(*place, "this event is damaged"))
        })?;
        place.line += 1;
        rest = after;
    }
    if is_last && !*is_broken && !rest.is_empty() {
        emit(Err(Unreadable::at(*place, "the last event is cut off")))?;
    }
    Ok(if *is_broken { bytes.len() } else { bytes.len() - rest.len() })
}

/// CRC-32C, masked as TensorFlow stores it.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    static CRC_32C: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);
    CRC_32C.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}
