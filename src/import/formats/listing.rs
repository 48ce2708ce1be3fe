//! The two files that list runs and hold none: a pack's manifest and an index. [`crate::import::open`] follows them.

use memchr::memmem;
use serde_json::Value;

use super::{Evidence, Format, Head, Opened, Reader};
use crate::base::json;
use crate::import::error::Reject;
use crate::import::framing::{Framer, Record};
use crate::import::index;
use crate::import::pack::manifest;
use crate::import::sink::Sink;
use crate::import::trainer::Trainer;

const NAME: &str = "Rollscope pack or index";
/// Rollscope writes `format` as the first key.
const MAX_FORMAT_OFFSET: usize = 40;

pub const TRAINER: Trainer = Trainer {
    name: NAME,
    is_listed: false,
    formats: &[Format::new(NAME, detect).on(Evidence::Signature).needs_whole_file_if(may_be_listing)],
    ..Trainer::DEFAULT
};

#[derive(Clone)]
pub enum Listing {
    Pack(Value),
    Index(Value),
    /// It begins as one of the two, and is not valid JSON for this reason.
    Broken(String),
}

/// Where the name of either format first stands, in quotes.
fn format_offset(head: &Head) -> Option<usize> {
    let find = |format| memmem::find(head.first_bytes(), format!("\"{format}\"").as_bytes());
    [manifest::FORMAT, index::FORMAT].into_iter().find_map(find)
}

fn may_be_listing(head: &Head) -> bool {
    head.is_one_json_value() && format_offset(head).is_some()
}

fn detect(head: &Head) -> Option<Opened> {
    if !may_be_listing(head) {
        return None;
    }
    let before_name = head.bytes[..format_offset(head)?].trim_ascii();
    let begins_as_listing = before_name.len() < MAX_FORMAT_OFFSET && before_name.ends_with(b"\"format\":");
    let listing = match json::parse(head.bytes) {
        Ok(document) if manifest::is_manifest(&document) => Listing::Pack(document),
        Ok(document) if document["format"] == index::FORMAT => Listing::Index(document),
        Err(error) if begins_as_listing => Listing::Broken(error.to_string()),
        _ => return None,
    };
    Some(Opened::new(Framer::Whole, listing))
}

impl Reader for Listing {
    fn record(&mut self, _record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        sink.part.is_companion = true;
        sink.part.notes.set(self.clone());
        Ok(())
    }
}
