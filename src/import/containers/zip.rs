//! Reads the central directory of a zip archive, and opens its entries.
//!
//! The `zip` crate needs a blocking `Read + Seek`. A browser gives a file or a URL only as asynchronous reads of
//! ranges, and an archive may be too large to hold in memory. The layout is that of PKWARE's APPNOTE, section 4.3.

use std::ops::Range;
use std::rc::Rc;

use super::codec::Codec;
use super::streams::{Counted, ReadStatus};
use super::unpack::{Declared, Unpacked};
use crate::base::json;
use crate::base::limits::{Limit, MAX_RECORD_BYTES};
use crate::import::{Fault, paths};
use crate::store::{Chunks, Source, read_range};

const END_SIGNATURE: &[u8] = b"PK\x05\x06";
const ZIP64_LOCATOR_SIGNATURE: &[u8] = b"PK\x06\x07";
const DIRECTORY_HEADER_SIGNATURE: &[u8] = b"PK\x01\x02";
const LOCAL_HEADER_SIGNATURE: &[u8] = b"PK\x03\x04";

const END_BYTES: usize = 22;
const MAX_COMMENT_BYTES: usize = 0xffff;
const ZIP64_LOCATOR_BYTES: usize = 20;
const ZIP64_END_BYTES: u64 = 56;
const DIRECTORY_HEADER_BYTES: usize = 46;
const LOCAL_HEADER_BYTES: u64 = 30;
/// With the longest name and extra field.
const MAX_LOCAL_HEADER_BYTES: u64 = LOCAL_HEADER_BYTES + 2 * 0xffff;
/// The end record, the longest comment after it, and zip64's locator before it.
const MAX_TAIL_BYTES: u64 = (ZIP64_LOCATOR_BYTES + END_BYTES + MAX_COMMENT_BYTES) as u64;

/// In a 32-bit field: the value is in the zip64 extra field.
const SEE_ZIP64: u64 = 0xffff_ffff;
const ZIP64_EXTRA_ID: u64 = 1;
const ENCRYPTED_FLAG: u64 = 1;

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub size_bytes: u64,
    packed_bytes: u64,
    /// Of its local header.
    offset_bytes: u64,
    /// Where the next entry in the file begins.
    next_offset_bytes: u64,
    method: u16,
    checksum: u32,
    is_encrypted: bool,
}

fn damaged() -> Fault {
    Fault::Broken("the zip archive is cut off or damaged".into())
}

/// A little-endian number of `width` bytes.
fn number_at(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..at + width)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

async fn read(source: &dyn Source, start: u64, len_bytes: u64) -> Result<Vec<u8>, Fault> {
    let end = start.checked_add(len_bytes).filter(|&end| end <= source.size_bytes()).ok_or_else(damaged)?;
    if len_bytes > MAX_RECORD_BYTES as u64 {
        return Err(Limit::RecordSize.into());
    }
    Ok(read_range(source, start..end).await?)
}

/// The archive's files in natural order. Of a name that repeats, the last counts.
pub async fn entries(source: &dyn Source) -> Result<Vec<Entry>, Fault> {
    let directory = read_directory(source).await?;
    let mut entries = Vec::new();
    let mut rest = directory.as_slice();
    while !rest.is_empty() {
        let entry = Entry::take_from(&mut rest).ok_or_else(damaged)?;
        let is_folder = entry.name.ends_with('/');
        if !is_folder {
            entries.push(entry);
        }
    }
    let mut offsets: Vec<u64> = entries.iter().map(|entry| entry.offset_bytes).collect();
    offsets.sort_unstable();
    for entry in &mut entries {
        let next = offsets.partition_point(|&offset| offset <= entry.offset_bytes);
        entry.next_offset_bytes = offsets.get(next).copied().unwrap_or(u64::MAX).min(source.size_bytes());
    }
    // The sort is stable, and `dedup_by` keeps the first of its kind.
    entries.reverse();
    entries.sort_by_cached_key(|entry| (paths::reading_order(&entry.name), entry.name.clone()));
    entries.dedup_by(|later, kept| later.name == kept.name);
    Ok(entries)
}

/// The bytes of the central directory, which the end record or its zip64 counterpart points to.
async fn read_directory(source: &dyn Source) -> Result<Vec<u8>, Fault> {
    let tail_bytes = source.size_bytes().min(MAX_TAIL_BYTES);
    let tail = read(source, source.size_bytes() - tail_bytes, tail_bytes).await?;
    let end_at = memchr::memmem::rfind(&tail, END_SIGNATURE).ok_or_else(damaged)?;
    let field = |record: &[u8], at, width| number_at(record, at, width).ok_or_else(damaged);
    if let Some(locator_at) = end_at.checked_sub(ZIP64_LOCATOR_BYTES)
        && tail[locator_at..].starts_with(ZIP64_LOCATOR_SIGNATURE)
    {
        let zip64_end_at = field(&tail[locator_at..], 8, 8)?;
        let zip64_end = read(source, zip64_end_at, ZIP64_END_BYTES).await?;
        let len_bytes = field(&zip64_end, 40, 8)?;
        let start = field(&zip64_end, 48, 8)?;
        return read(source, start, len_bytes).await;
    }
    let len_bytes = field(&tail[end_at..], 12, 4)?;
    let start = field(&tail[end_at..], 16, 4)?;
    read(source, start, len_bytes).await
}

impl Entry {
    /// Parses the directory header at the start of `rest`, and moves past it.
    fn take_from(rest: &mut &[u8]) -> Option<Self> {
        let header = rest.split_off(..DIRECTORY_HEADER_BYTES)?;
        if !header.starts_with(DIRECTORY_HEADER_SIGNATURE) {
            return None;
        }
        let field = |at, width| number_at(header, at, width);
        let name = rest.split_off(..field(28, 2)? as usize)?;
        let extras = rest.split_off(..field(30, 2)? as usize)?;
        let _comment = rest.split_off(..field(32, 2)? as usize)?;
        let mut entry = Self {
            name: json::utf8(name).replace('\\', "/"),
            is_encrypted: field(8, 2)? & ENCRYPTED_FLAG != 0,
            method: field(10, 2)? as u16,
            checksum: field(16, 4)? as u32,
            packed_bytes: field(20, 4)?,
            size_bytes: field(24, 4)?,
            offset_bytes: field(42, 4)?,
            next_offset_bytes: u64::MAX,
        };
        entry.apply_zip64(extras)?;
        Some(entry)
    }

    /// Fills in the values that did not fit in 32 bits. `None` if the zip64 field is too short for them.
    fn apply_zip64(&mut self, mut extras: &[u8]) -> Option<()> {
        while let Some(header) = extras.split_off(..4)
            && let Some(mut data) = extras.split_off(..number_at(header, 2, 2)? as usize)
        {
            if number_at(header, 0, 2)? != ZIP64_EXTRA_ID {
                continue;
            }
            for value in [&mut self.size_bytes, &mut self.packed_bytes, &mut self.offset_bytes] {
                if *value == SEE_ZIP64 {
                    *value = number_at(data.split_off(..8)?, 0, 8)?;
                }
            }
        }
        Some(())
    }

    /// A range of the archive that holds the entry's header and data, and little else.
    pub fn extent(&self) -> Range<u64> {
        let longest_bytes = self.packed_bytes.saturating_add(MAX_LOCAL_HEADER_BYTES);
        let end = self.offset_bytes.saturating_add(longest_bytes).min(self.next_offset_bytes);
        self.offset_bytes.min(end)..end
    }

    /// `source` holds the archive's bytes from `source_start` on.
    pub async fn open(
        &self,
        source: &dyn Source,
        source_start: u64,
        status: &Rc<ReadStatus>,
    ) -> Result<Box<dyn Chunks>, Fault> {
        if self.is_encrypted {
            return Err(Fault::Broken("it is encrypted. Unpack the archive first".into()));
        }
        let unknown = || Fault::Broken(format!("it is packed with zip method {}, which is not read", self.method));
        let codec = Codec::for_zip_method(self.method).ok_or_else(unknown)?;
        let header_start = self.offset_bytes - source_start;
        let header = read(source, header_start, LOCAL_HEADER_BYTES).await?;
        if !header.starts_with(LOCAL_HEADER_SIGNATURE) {
            return Err(damaged());
        }
        let name_bytes = number_at(&header, 26, 2).ok_or_else(damaged)?;
        let extra_bytes = number_at(&header, 28, 2).ok_or_else(damaged)?;
        let start = header_start + LOCAL_HEADER_BYTES + name_bytes + extra_bytes;
        let end = start.checked_add(self.packed_bytes).filter(|&end| end <= source.size_bytes()).ok_or_else(damaged)?;
        let packed = Box::new(Counted { chunks: source.read(start..end), status: status.clone() });
        let declared = Declared { size_bytes: self.size_bytes, checksum: self.checksum };
        Ok(Box::new(Unpacked::new(packed, codec, Some(declared), status)))
    }
}
