//! The formats that Rollscope reads: a module each, and a line each in [`FORMATS`].

mod head;
mod rollscope_document;
mod rollscope_rows;

pub use head::Head;

use super::error::{Fault, Reject};
use super::framing::{Framer, Record};
use super::part::Sink;

/// Turns one file's records into a part of a run.
pub trait Reader {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject>;

    fn finish(&mut self, _sink: &mut Sink) -> Result<(), Fault> {
        Ok(())
    }
}

pub struct Format {
    name: &'static str,
    detect: fn(&Head) -> Option<(Framer, Box<dyn Reader>)>,
}

const FORMATS: [Format; 2] = [rollscope_document::FORMAT, rollscope_rows::FORMAT];

type Detected = (&'static str, Framer, Box<dyn Reader>);

/// The format of the file that begins with `head`; `None` when more of it must be seen.
pub fn detect(head: &Head) -> Result<Option<Detected>, Fault> {
    match head.bytes.trim_ascii_start().first() {
        None if head.is_whole => return Err(Fault::Empty),
        Some(b'<') => return Err(Fault::WebPage),
        _ => {}
    }
    let found =
        FORMATS.iter().find_map(|format| (format.detect)(head).map(|(framer, reader)| (format.name, framer, reader)));
    if found.is_some() || head.is_inside_first_record() {
        return Ok(found);
    }
    Err(Fault::Unrecognised { found: head.describe(), known: FORMATS.map(|format| format.name).join(", ") })
}
