//! TensorBoard: the scalars of an event file, and the CSV download of one chart.

use serde_json::Value;

use super::{Family, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object};
use crate::base::json::{self, field};
use crate::import::framing::events;
use crate::import::{paths, series};
use crate::run::{Split, step_from};

pub const EVENTS: Format = Format { name: "TensorBoard events", family: Family::Curves, detect: detect_events };
pub const DOWNLOAD: Format = Format { name: "TensorBoard CSV", family: Family::Curves, detect: detect_download };

/// TensorBoard thins a longer series to this many points.
const SAMPLED_POINTS: usize = 1000;

fn detect_events(head: &Head) -> Option<Opened> {
    events::length(head.bytes).map(|_| super::framed(Framer::Events { is_broken: false }, Events))
}

struct Events;

/// A field of a protocol buffer message.
#[derive(Clone, Copy)]
enum Field<'a> {
    Whole(u64),
    Bytes(&'a [u8]),
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let width = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    Some(bytes.split_off(..width)?.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

fn fields(mut message: &[u8]) -> impl Iterator<Item = (u64, Field<'_>)> {
    std::iter::from_fn(move || {
        let tag = varint(&mut message)?;
        let width = match tag & 7 {
            0 => return Some((tag >> 3, Field::Whole(varint(&mut message)?))),
            1 => 8,
            2 => usize::try_from(varint(&mut message)?).ok()?,
            5 => 4,
            _ => return None,
        };
        Some((tag >> 3, Field::Bytes(message.split_off(..width)?)))
    })
}

fn all_bytes(message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    fields(message).filter_map(move |field| match field {
        (found, Field::Bytes(bytes)) if found == number => Some(bytes),
        _ => None,
    })
}

fn whole(message: &[u8], number: u64) -> Option<u64> {
    fields(message).find_map(|field| match field {
        (found, Field::Whole(whole)) if found == number => Some(whole),
        _ => None,
    })
}

/// A summary value's number: `simple_value`, or a tensor of one float or double, as TensorFlow 2 writes it.
fn scalar(value: &[u8]) -> Option<f64> {
    let single = |bytes: &[u8]| Some(f64::from(f32::from_le_bytes(bytes.try_into().ok()?)));
    let Some(tensor) = all_bytes(value, 8).next() else { return single(all_bytes(value, 2).next()?) };
    let content = [4, 5, 6].iter().find_map(|&number| all_bytes(tensor, number).next())?;
    match whole(tensor, 1)? {
        1 => single(content),
        2 => Some(f64::from_le_bytes(content.try_into().ok()?)),
        _ => None,
    }
}

/// Keras and others write the same tags to a `train` and a `validation` folder.
fn in_folders_split(tag: &str, folder: &str) -> String {
    let is_unplaced = series::place(tag).1 == tag;
    if is_unplaced && Split::named(folder) == Some(Split::Eval) { format!("eval/{tag}") } else { tag.into() }
}

impl Reader for Events {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        for value in all_bytes(record.bytes, 5).flat_map(|summary| all_bytes(summary, 1)) {
            if let Some((tag, number)) = all_bytes(value, 1).next().zip(scalar(value)) {
                // A step of 0 is left out, as every default is.
                let step = step_from(whole(record.bytes, 2).unwrap_or(0) as i64 as f64)?;
                let tag = in_folders_split(&json::utf8(tag), paths::file_name(paths::folder(&sink.part.path)));
                sink.part.log(&tag, step, number)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let is_empty = sink.part.logged.is_empty() && sink.part.run.notices.skipped == 0;
        if is_empty { Err(Fault::Unrelated("an event file with no scalars")) } else { Ok(()) }
    }
}

fn detect_download(head: &Head) -> Option<Opened> {
    head.has_all(&["wall time", "step", "value"]).then(|| by_rows(head, Download::default()))
}

#[derive(Default)]
struct Download {
    tag: String,
    points: usize,
}

impl Reader for Download {
    /// The run and the metric are only in the file's name: `run-<run>-tag-<tag>.csv`.
    fn begin(&mut self, _head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        let stem = paths::stem(&sink.part.path);
        // A browser numbers a second download of the same name.
        let stem = stem.rsplit_once(" (").filter(|_| stem.ends_with(')')).map_or(stem, |(name, _)| name);
        let (run, tag) = stem.strip_prefix("run-").and_then(|rest| rest.split_once("-tag-")).unwrap_or((".", stem));
        self.tag = in_folders_split(&series::with_slashes(tag), run);
        sink.part.label = (run != "." && Split::named(run).is_none()).then(|| run.into());
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let row = object(record)?;
        let step = convert::step(field(&row, "step"))?;
        self.points += 1;
        match convert::number("value", field(&row, "value").unwrap_or(&Value::Null))? {
            Some(value) => Ok(sink.part.log(&self.tag, step, value)?),
            None => Ok(()),
        }
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        if self.points == SAMPLED_POINTS {
            sink.part.notice(None, "TensorBoard thins a download to 1,000 points. The event file has every step.");
        }
        Ok(())
    }
}
