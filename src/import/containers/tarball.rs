//! A tar archive, read as the folder it holds.
//!
//! The `tar` crate reads each header. Its own walk needs a blocking `Read`, which a browser does not have.

use std::ops::Range;
use std::rc::Rc;

use tar::{EntryType, Header, PaxExtensions};

use super::Reading;
use crate::base::json;
use crate::base::limits::{Limit, MAX_FILES};
use crate::import::{Fault, OpenError, paths};
use crate::store::{Source, read_range};

const BLOCK_BYTES: u64 = 512;
/// Of the headers that hold the next entry's long name.
const MAX_EXTENSION_BYTES: u64 = 1 << 20;
/// Far more than may be read, since images and weights are only listed.
const MAX_LISTED: usize = 10 * MAX_FILES;

struct Entry {
    name: String,
    range: Range<u64>,
}

#[derive(Default)]
struct Listing {
    entries: Vec<Entry>,
    /// It ends with the empty block that closes an archive.
    is_whole: bool,
}

impl Reading<'_, '_> {
    pub(super) async fn read_tar(&mut self, path: &str, source: Rc<dyn Source>, depth: usize) -> Result<(), Fault> {
        // Where its compression is cut off, the listing is too.
        self.take_damage()?;
        let Listing { mut entries, is_whole } = list(&*source).await?;
        if !is_whole {
            let cause = match entries.last() {
                Some(last) => format!("whatever follows {:?}, where the archive is cut off or damaged", last.name),
                None => "the tar archive is cut off or damaged".into(),
            };
            self.refuse(OpenError { file: path.into(), fault: Fault::Broken(cause) });
        } else if entries.is_empty() {
            return Err(Fault::Empty);
        }
        entries.sort_by_cached_key(|entry| paths::reading_order(&entry.name));
        for Entry { name, range } in entries {
            let file = format!("{path}/{name}");
            if self.is_worth_reading(&file) {
                self.read_file(&file, source.read(range), None, depth + 1).await.map_err(|error| error.fault)?;
            }
        }
        Ok(())
    }
}

async fn list(source: &dyn Source) -> Result<Listing, Fault> {
    let mut listing = Listing::default();
    let mut long_name = None;
    let mut start = 0_u64;
    while start.saturating_add(BLOCK_BYTES) <= source.size_bytes() {
        let block = read_range(source, start..start + BLOCK_BYTES).await?;
        if block.iter().all(|&byte| byte == 0) {
            listing.is_whole = true;
            break;
        }
        let header = Header::from_byte_slice(&block);
        let Some(size_bytes) = header.entry_size().ok().filter(|_| has_right_checksum(header)) else { break };
        start += BLOCK_BYTES;
        let range = start..start.saturating_add(size_bytes).min(source.size_bytes());
        match header.entry_type() {
            EntryType::GNULongName | EntryType::XHeader if size_bytes > MAX_EXTENSION_BYTES => break,
            EntryType::GNULongName => {
                long_name = Some(json::utf8(&read_range(source, range).await?).trim_end_matches('\0').to_string());
            }
            EntryType::XHeader => {
                let fields = read_range(source, range).await?;
                let path = PaxExtensions::new(&fields).map_while(Result::ok).find(|field| field.key() == Ok("path"));
                long_name = path.map(|field| json::utf8(field.value_bytes()).into_owned());
            }
            EntryType::Regular => {
                let name = long_name.take().unwrap_or_else(|| json::utf8(&header.path_bytes()).into_owned());
                listing.entries.push(Entry { name: name.trim_start_matches("./").into(), range });
            }
            _ => long_name = None,
        }
        if listing.entries.len() > MAX_LISTED {
            return Err(Limit::Files.into());
        }
        start = start.saturating_add(size_bytes.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES));
    }
    Ok(listing)
}

fn has_right_checksum(header: &Header) -> bool {
    let mut summed = header.clone();
    summed.set_cksum();
    header.cksum().is_ok_and(|given| summed.cksum().is_ok_and(|sum| sum == given))
}
