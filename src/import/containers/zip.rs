//! The directory of a zip archive, read through ranges so that the archive is never held in memory.

use std::rc::Rc;

use super::codec::Codec;
use super::streams::{Counted, Tally};
use super::unpack::{Declared, Unpacked};
use crate::base::json;
use crate::base::limits::{Limit, MAX_RECORD_BYTES};
use crate::import::{Fault, paths};
use crate::store::{Chunks, Source, read_range};

/// The end record, the longest comment after it, and zip64's locator before it.
const MAX_TAIL_BYTES: u64 = 22 + 0xffff + 20;
/// In a 32-bit field: the value is in the zip64 record.
const SEE_ZIP64: u64 = 0xffff_ffff;

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub size_bytes: u64,
    packed_bytes: u64,
    offset_bytes: u64,
    method: u16,
    checksum: u32,
    is_encrypted: bool,
}

fn damaged() -> Fault {
    Fault::Broken("the zip archive is cut off or damaged".into())
}

/// A little-endian number of `width` bytes.
fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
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
    let tail_bytes = source.size_bytes().min(MAX_TAIL_BYTES);
    let tail = read(source, source.size_bytes() - tail_bytes, tail_bytes).await?;
    let end = memchr::memmem::rfind(&tail, b"PK\x05\x06").ok_or_else(damaged)?;
    let locator = end.checked_sub(20).map(|at| &tail[at..]).filter(|locator| locator.starts_with(b"PK\x06\x07"));
    let extent = match locator.and_then(|locator| number(locator, 8, 8)) {
        Some(offset_bytes) => {
            let record = read(source, offset_bytes, 56).await?;
            number(&record, 48, 8).zip(number(&record, 40, 8))
        }
        None => number(&tail, end + 16, 4).zip(number(&tail, end + 12, 4)),
    };
    let (start, len_bytes) = extent.ok_or_else(damaged)?;
    let directory = read(source, start, len_bytes).await?;
    let (mut entries, mut rest) = (Vec::new(), directory.as_slice());
    while !rest.is_empty() {
        let (entry, after) = Entry::parse(rest).ok_or_else(damaged)?;
        entries.extend((!entry.name.ends_with('/')).then_some(entry));
        rest = after;
    }
    entries.reverse();
    entries.sort_by_cached_key(|entry| (paths::natural_key(&entry.name), entry.name.clone()));
    entries.dedup_by(|later, kept| later.name == kept.name);
    Ok(entries)
}

impl Entry {
    fn parse(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let field = |at, width| number(bytes, at, width);
        let (name, rest) = bytes.strip_prefix(b"PK\x01\x02")?.get(42..)?.split_at_checked(field(28, 2)? as usize)?;
        let (mut extras, rest) = rest.split_at_checked(field(30, 2)? as usize)?;
        let mut sizes = [field(24, 4)?, field(20, 4)?, field(42, 4)?];
        while let Some((id, width)) = number(extras, 0, 2).zip(number(extras, 2, 2)) {
            let Some((data, after)) = extras[4..].split_at_checked(width as usize) else { break };
            for (index, size) in sizes.iter_mut().filter(|size| id == 1 && **size == SEE_ZIP64).enumerate() {
                *size = number(data, index * 8, 8)?;
            }
            extras = after;
        }
        let [size_bytes, packed_bytes, offset_bytes] = sizes;
        let entry = Self {
            name: json::utf8(name).replace('\\', "/"),
            size_bytes,
            packed_bytes,
            offset_bytes,
            method: field(10, 2)? as u16,
            checksum: field(16, 4)? as u32,
            is_encrypted: field(8, 2)? & 1 == 1,
        };
        Some((entry, rest.get(field(32, 2)? as usize..)?))
    }

    pub async fn open(&self, source: &dyn Source, tally: &Rc<Tally>) -> Result<Box<dyn Chunks>, Fault> {
        if self.is_encrypted {
            return Err(Fault::Broken("it is encrypted. Unpack the archive first".into()));
        }
        let unknown = || Fault::Broken(format!("it is packed with zip method {}, which is not read", self.method));
        let codec = Codec::for_zip_method(self.method).ok_or_else(unknown)?;
        let header = read(source, self.offset_bytes, 30).await?;
        let widths = number(&header, 26, 2).zip(number(&header, 28, 2)).filter(|_| header.starts_with(b"PK\x03\x04"));
        let start = widths.map(|(name, extras)| self.offset_bytes + 30 + name + extras).ok_or_else(damaged)?;
        let end = start.checked_add(self.packed_bytes).filter(|&end| end <= source.size_bytes()).ok_or_else(damaged)?;
        let packed = Box::new(Counted { chunks: source.read(start..end), tally: tally.clone() });
        let declared = Declared { size_bytes: self.size_bytes, checksum: self.checksum };
        Ok(Box::new(Unpacked::new(packed, codec, Some(declared), tally)))
    }
}
