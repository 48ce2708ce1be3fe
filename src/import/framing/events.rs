//! TensorFlow's record files: a length and its checksum, then the data and its checksum.
//!
//! A record's number stands in for a line.

use super::{Emit, Fault, Place, Record};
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
            emit(Err((place.line, "everything from this event on, where the file is damaged".into())))?;
            *is_broken = true;
            break;
        };
        if length > MAX_RECORD_BYTES as u64 {
            return Err(Limit::RecordSize.into());
        }
        let Some((data, after)) = rest[HEADER_BYTES..].split_at_checked(length as usize) else { break };
        let Some((sum, after)) = after.split_first_chunk() else { break };
        emit(if checksum(data) == *sum {
            Ok(Record { bytes: data, place: *place, key: "", is_item: true })
        } else {
            Err((place.line, "this event is damaged".into()))
        })?;
        place.line += 1;
        rest = after;
    }
    if is_last && !*is_broken && !rest.is_empty() {
        emit(Err((place.line, "the last event is cut off".into())))?;
    }
    Ok(if *is_broken { bytes.len() } else { bytes.len() - rest.len() })
}

/// CRC-32C, masked as TensorFlow stores it.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    const TABLE: [u32; 256] = {
        let (mut table, mut turn) = ([0; 256], 0);
        while turn < 256 * 8 {
            let sum = if turn % 8 == 0 { turn as u32 / 8 } else { table[turn / 8] };
            table[turn / 8] = (sum >> 1) ^ ((sum & 1) * 0x82f6_3b78);
            turn += 1;
        }
        table
    };
    let sum = !bytes.iter().fold(!0, |sum: u32, &byte| TABLE[usize::from(sum as u8 ^ byte)] ^ (sum >> 8));
    sum.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}
