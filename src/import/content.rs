//! One file's unpacked bytes: waits until it can tell the format, then feeds that format's reader.

use super::error::{Fault, Reject};
use super::formats::{self, Head, Reader};
use super::framing::{Framer, Place, Record};
use super::part::Part;
use super::sink::Sink;
use crate::base::limits::{Limit, MAX_RECORD_BYTES};

/// How much is looked at first. It doubles while one record fills all of it.
const HEAD_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub struct Content<'a> {
    pub sink: Sink<'a>,
    /// Bytes that no record has taken yet, and where they begin.
    buffer: Vec<u8>,
    place: Place,
    /// The buffer is looked at again at this length, so that a long record is not scanned per chunk.
    wanted_bytes: usize,
    reading: Option<(Framer, Box<dyn Reader>)>,
    is_parquet: bool,
}

impl<'a> Content<'a> {
    /// With `is_parquet`, the bytes are the rows of a Parquet file as JSON lines.
    pub fn new(sink: Sink<'a>, is_parquet: bool) -> Self {
        Self { sink, buffer: Vec::new(), place: Place::START, wanted_bytes: HEAD_BYTES, reading: None, is_parquet }
    }

    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Fault> {
        self.buffer.extend_from_slice(chunk);
        while self.reading.is_none() && self.buffer.len() >= self.wanted_bytes {
            // Exactly this much, so that the guess does not depend on where chunks are cut.
            self.detect(self.wanted_bytes, false)?;
        }
        if self.buffer.len() >= self.wanted_bytes {
            self.frame(false)?;
        }
        Ok(())
    }

    /// `damage` says why the bytes ended early, when they did.
    pub fn finish(mut self, damage: Option<String>) -> Result<Vec<Part>, Fault> {
        if self.reading.is_none() {
            let detected = self.detect(self.buffer.len(), true);
            detected.map_err(|fault| damage.clone().map_or(fault, Fault::Broken))?;
        }
        self.frame(true)?;
        if let Some((_, reader)) = &mut self.reading {
            reader.finish(&mut self.sink)?;
        }
        if let Some(cause) = damage {
            self.sink.part.notice(Some(self.place.line), format!("Reading stopped early: {cause}."));
        }
        self.sink.into_parts()
    }

    fn detect(&mut self, head_bytes: usize, is_whole: bool) -> Result<(), Fault> {
        let mark_bytes = if self.buffer.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let head = Head::new(&self.buffer[mark_bytes..head_bytes], is_whole, self.is_parquet);
        match formats::begin(&head, &mut self.sink)? {
            Some(reading) => {
                self.reading = Some(reading);
                self.buffer.drain(..mark_bytes);
                self.place.offset_bytes += mark_bytes as u64;
                self.wanted_bytes = 0;
            }
            None if head_bytes > MAX_RECORD_BYTES => return Err(Limit::RecordSize.into()),
            None => self.wanted_bytes = (head_bytes * 2).min(MAX_RECORD_BYTES + HEAD_BYTES),
        }
        Ok(())
    }

    fn frame(&mut self, is_last: bool) -> Result<(), Fault> {
        let Some((framer, reader)) = &mut self.reading else { return Ok(()) };
        let sink = &mut self.sink;
        let taken =
            framer.take(&self.buffer, &mut self.place, is_last, &mut |record: Result<Record, (u64, String)>| {
                let (line, outcome) = match record {
                    Ok(record) if record.bytes.len() > MAX_RECORD_BYTES => return Err(Limit::RecordSize.into()),
                    Ok(record) => (record.place.line, reader.record(&record, sink)),
                    Err((line, cause)) => (line, Err(Reject::Record(cause))),
                };
                sink.absorb(line, outcome)
            })?;
        self.buffer.drain(..taken);
        if self.buffer.len() > MAX_RECORD_BYTES + HEAD_BYTES {
            return Err(Limit::RecordSize.into());
        }
        self.wanted_bytes = self.buffer.len() * 2;
        Ok(())
    }
}
