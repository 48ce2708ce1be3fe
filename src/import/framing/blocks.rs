//! W&B's transaction log, which has LevelDB's layout: records cut into fragments that fill blocks of 32 KiB.
//!
//! A record's number stands in for a line. Damage costs the rest of one block, since the next begins with a fragment.

use super::{Emit, Fault, Place, Record, Unreadable};
use crate::base::limits::{Limit, MAX_RECORD_BYTES};

/// A version byte follows.
pub const MAGIC: &[u8] = b":W&B\xe1\xbe";

const FILE_HEADER_BYTES: usize = 7;
const BLOCK_BYTES: usize = 32 << 10;
/// A checksum of four bytes, a length of two, and the kind.
const FRAGMENT_HEADER_BYTES: usize = 7;
const WHOLE: u8 = 1;
const FIRST: u8 = 2;
const LAST: u8 = 4;

#[derive(Debug, Clone, Default)]
pub struct Blocks {
    /// The fragments so far of a record that has not ended.
    record: Option<Vec<u8>>,
}

impl Blocks {
    pub fn take(&mut self, bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
        let mut at = 0;
        while let Some(width) = self.step(&bytes[at..], place, emit)? {
            place.offset_bytes += width as u64;
            at += width;
        }
        if is_last && (self.record.is_some() || bytes[at..].iter().any(|&byte| byte != 0)) {
            emit(Err(Unreadable::at(*place, "the last record is cut off")))?;
        }
        Ok(at)
    }

    /// Takes one fragment, or what stands in place of one, and returns its width; `None` when more bytes are needed.
    fn step(&mut self, bytes: &[u8], place: &mut Place, emit: Emit) -> Result<Option<usize>, Fault> {
        let if_present = |width: usize| (bytes.len() >= width).then_some(width);
        if place.offset_bytes == 0 {
            return Ok(if_present(FILE_HEADER_BYTES));
        }
        let left_in_block = BLOCK_BYTES - (place.offset_bytes % BLOCK_BYTES as u64) as usize;
        if left_in_block < FRAGMENT_HEADER_BYTES {
            return Ok(if_present(left_in_block));
        }
        let Some(&[checksum @ .., low, high, kind]) = bytes.first_chunk::<FRAGMENT_HEADER_BYTES>() else {
            return Ok(None);
        };
        let width = FRAGMENT_HEADER_BYTES + usize::from(u16::from_le_bytes([low, high]));
        let Some(fragment) = bytes.get(..width.min(left_in_block)) else { return Ok(None) };
        // The checksum covers the kind and the data.
        let is_sound = crc32fast::hash(&fragment[FRAGMENT_HEADER_BYTES - 1..]).to_le_bytes() == checksum;
        if !is_sound || width > left_in_block {
            let Some(rest_of_block) = bytes.get(..left_in_block) else { return Ok(None) };
            if rest_of_block.iter().any(|&byte| byte != 0) {
                self.record = None;
                emit(Err(Unreadable::at(*place, "this record is damaged, and with it the rest of its block")))?;
            }
            return Ok(Some(left_in_block));
        }

        if kind == WHOLE || kind == FIRST {
            self.record = Some(Vec::new());
        }
        if let Some(record) = &mut self.record {
            record.extend_from_slice(&fragment[FRAGMENT_HEADER_BYTES..]);
            if record.len() > MAX_RECORD_BYTES {
                return Err(Limit::RecordSize.into());
            }
        }
        if let Some(record) = self.record.take_if(|_| kind == WHOLE || kind == LAST) {
            emit(Ok(Record::item(&record, *place)))?;
            place.line += 1;
        }
        Ok(Some(width))
    }
}
