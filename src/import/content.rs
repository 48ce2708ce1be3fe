//! Reads one file's unpacked bytes: waits until it can tell the format, then feeds that format's reader.

use super::Context;
use super::error::{Fault, Reject};
use super::formats::{self, Head, Opened, Reader};
use super::framing::{Framer, Place, Record, Unreadable};
use super::part::Part;
use super::sink::FileOutput;
use super::text::{self, Utf8Check};
use super::trainer::Trainer;
use crate::base::limits::{Limit, MAX_RECORD_BYTES};

/// How much is looked at first. It doubles while the format needs more to show itself.
const HEAD_BYTES: usize = 64 << 10;
const NOT_UTF8: &str = "This is the first line with bytes that are not valid text. Each is shown as \u{fffd}, \
    and numbers are kept. Prompts that differ only in such bytes, and have no ids, count as one. Save the file as \
    UTF-8.";

/// All the state of a file that is being read. A clone can be finished while the original goes on.
#[derive(Clone)]
pub struct Content {
    pub output: FileOutput,
    /// Bytes that no record has taken yet.
    buffer: Vec<u8>,
    /// Where the buffer begins in the file.
    place: Place,
    /// The buffer is looked at again at this length, so that a long record is not scanned for every chunk.
    wanted_bytes: usize,
    /// `None` until the format is known.
    opened: Option<Opened>,
    utf8: Utf8Check,
    is_parquet: bool,
}

impl Content {
    /// With `is_parquet`, the bytes are the rows of a Parquet file as JSON lines.
    pub fn new(output: FileOutput, is_parquet: bool) -> Self {
        Self {
            output,
            buffer: Vec::new(),
            place: Place::START,
            wanted_bytes: HEAD_BYTES,
            opened: None,
            utf8: Utf8Check::default(),
            is_parquet,
        }
    }

    /// For an archive or a database that is one log. It is fed with [`Self::push_entry`].
    pub fn of_entries(path: &str, trainer: &'static Trainer, format: &'static str, reader: Box<dyn Reader>) -> Self {
        let part = Part { trainer, format, ..Part::new(path) };
        let opened = Opened { framer: Framer::Whole, reader };
        Self { opened: Some(opened), ..Self::new(FileOutput::new(part, None), false) }
    }

    pub fn push(&mut self, chunk: &[u8], context: Context) -> Result<(), Fault> {
        self.buffer.extend_from_slice(chunk);
        while self.opened.is_none() && self.buffer.len() >= self.wanted_bytes {
            // Exactly this much, so that the guess does not depend on where chunks are cut.
            self.detect_format(self.wanted_bytes, false, context)?;
        }
        if self.buffer.len() >= self.wanted_bytes {
            self.read_records(false, context)?;
        }
        Ok(())
    }

    /// Takes an archive's entry, or why it could not be unpacked, as one record. Its number stands in for a line.
    pub fn push_entry(&mut self, name: &str, entry: Result<Vec<u8>, Reject>, context: Context) -> Result<(), Fault> {
        let Some(Opened { reader, .. }) = &mut self.opened else { return Ok(()) };
        let place = self.place;
        self.place.line += 1;
        let mut sink = self.output.sink(context);
        let outcome = match entry.and_then(|bytes| reader.record(&Record::item(&bytes, place), &mut sink)) {
            Err(Reject::Record(cause)) => Err(Reject::Record(format!("in {name}, {cause}"))),
            outcome => outcome,
        };
        sink.skip_if_rejected(place.line, outcome)
    }

    /// `damage` says why the bytes ended early, when they did.
    pub fn finish(mut self, damage: Option<String>, context: Context) -> Result<Vec<Part>, Fault> {
        if self.opened.is_none()
            && let Err(fault) = self.detect_format(self.buffer.len(), true, context)
        {
            return Err(damage.map_or(fault, Fault::Broken));
        }
        self.read_records(true, context)?;
        let mut sink = self.output.sink(context);
        if let Some(Opened { reader, .. }) = &mut self.opened {
            reader.finish(&mut sink)?;
        }
        if let Some(cause) = damage {
            sink.part.note_cut(self.place.line, format!("Reading stopped early: {cause}."));
        }
        let mut parts = self.output.into_parts(context.options)?;
        if let Some(line) = self.utf8.first_invalid_line {
            for part in &mut parts {
                part.notice(Some(line), NOT_UTF8);
            }
        }
        Ok(parts)
    }

    fn detect_format(&mut self, head_bytes: usize, is_whole: bool, context: Context) -> Result<(), Fault> {
        let head = text::without_byte_order_mark(&self.buffer[..head_bytes]);
        let mark_bytes = head_bytes - head.len();
        let path = self.output.part.path.clone();
        let head = Head::new(&path, head, is_whole, self.is_parquet, context.options.mapping(&path));
        match formats::begin(&head, &mut self.output.sink(context))? {
            Some(opened) => {
                self.opened = Some(opened);
                self.buffer.drain(..mark_bytes);
                self.place.offset_bytes += mark_bytes as u64;
                self.wanted_bytes = 0;
            }
            None if head_bytes > MAX_RECORD_BYTES => return Err(Limit::RecordSize.into()),
            None => self.wanted_bytes = (head_bytes * 2).min(MAX_RECORD_BYTES + HEAD_BYTES),
        }
        Ok(())
    }

    fn read_records(&mut self, is_last: bool, context: Context) -> Result<(), Fault> {
        let Some(Opened { framer, reader }) = &mut self.opened else { return Ok(()) };
        if framer.is_text() {
            self.utf8.check(&self.buffer, self.place.line, is_last);
        }
        let mut sink = self.output.sink(context);
        let mut read = |record: Result<Record, Unreadable>| match record {
            Ok(record) if record.bytes.len() > MAX_RECORD_BYTES => Err(Limit::RecordSize.into()),
            Ok(record) => {
                let outcome = reader.record(&record, &mut sink);
                sink.skip_if_rejected(record.place.line, outcome)
            }
            Err(Unreadable { line, cause }) => sink.skip_if_rejected(line, Err(Reject::Record(cause))),
        };
        let taken_bytes = framer.take(&self.buffer, &mut self.place, is_last, &mut read)?;
        if framer.is_text() {
            self.utf8.drain(&mut self.buffer, taken_bytes);
        } else {
            self.buffer.drain(..taken_bytes);
        }
        if self.buffer.len() > MAX_RECORD_BYTES + HEAD_BYTES {
            return Err(Limit::RecordSize.into());
        }
        self.wanted_bytes = self.buffer.len() * 2;
        Ok(())
    }
}
