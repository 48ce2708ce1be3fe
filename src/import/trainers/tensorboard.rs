//! TensorBoard: the scalars of an event file, and the CSV download of one chart.

use prost::Message;
use serde_json::Value;

use crate::base::json::{self, field};
use crate::import::formats::{
    Evidence, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object,
};
use crate::import::framing::events;
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{paths, restarts, series};
use crate::run::{Split, step_from};

pub const TRAINER: Trainer = Trainer {
    name: "TensorBoard",
    formats: &[
        Format::new("TensorBoard events", detect_events).on(Evidence::Signature),
        Format::new("TensorBoard CSV", detect_download),
    ],
    joining: JoinRules {
        is_restarted_log: |part| paths::file_name(&part.path).contains("tfevents"),
        names_files_itself: true,
        ..JoinRules::CURVES
    },
    ..Trainer::DEFAULT
};

/// TensorBoard thins a longer series to this many points.
const SAMPLED_POINTS: usize = 1000;
/// Values of TensorFlow's `DataType`.
const DT_FLOAT: i32 = 1;
const DT_DOUBLE: i32 = 2;
/// The status with which a writer says that it resumes at its event's step.
const SESSION_START: i32 = 1;

/// The fields of TensorFlow's `event.proto`, and below of `summary.proto` and `tensor.proto`, that lead to a scalar.
#[derive(Message)]
struct Event {
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct SessionLog {
    #[prost(int32, tag = "1")]
    status: i32,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<SummaryValue>,
}

#[derive(Message)]
struct SummaryValue {
    /// Bytes, so that a tag that is not UTF-8 does not cost its number.
    #[prost(bytes = "vec", tag = "1")]
    tag: Vec<u8>,
    #[prost(float, optional, tag = "2")]
    simple_value: Option<f32>,
    #[prost(message, optional, tag = "8")]
    tensor: Option<Tensor>,
}

#[derive(Message)]
struct Tensor {
    #[prost(int32, tag = "1")]
    dtype: i32,
    #[prost(bytes = "vec", tag = "4")]
    content: Vec<u8>,
    #[prost(float, repeated, tag = "5")]
    floats: Vec<f32>,
    #[prost(double, repeated, tag = "6")]
    doubles: Vec<f64>,
}

impl SummaryValue {
    /// `simple_value`, or a tensor of one float or double, as TensorFlow 2 writes it.
    fn scalar(&self) -> Option<f64> {
        let Some(tensor) = &self.tensor else { return self.simple_value.map(f64::from) };
        let content = tensor.content.as_slice();
        match (tensor.dtype, tensor.floats.as_slice(), tensor.doubles.as_slice()) {
            (DT_FLOAT, &[number], _) => Some(number.into()),
            (DT_FLOAT, ..) => Some(f32::from_le_bytes(content.try_into().ok()?).into()),
            (DT_DOUBLE, _, &[number]) => Some(number),
            (DT_DOUBLE, ..) => Some(f64::from_le_bytes(content.try_into().ok()?)),
            _ => None,
        }
    }
}

fn detect_events(head: &Head) -> Option<Opened> {
    events::length(head.bytes).map(|_| Opened::new(Framer::Events { is_broken: false }, Events))
}

/// Keras and others write the same tags to a `train` and a `validation` folder.
fn in_folders_split(tag: &str, folder: &str) -> String {
    let names_no_split = series::place(tag).name == tag;
    if names_no_split && Split::named(folder) == Some(Split::Eval) { format!("eval/{tag}") } else { tag.into() }
}

#[derive(Clone)]
struct Events;

impl Reader for Events {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let event = Event::decode(record.bytes).map_err(|_| "this event is damaged".to_string())?;
        if event.session_log.is_some_and(|log| log.status == SESSION_START) {
            let step = step_from(event.step as f64)?;
            if sink.part.logged.is_empty() {
                sink.part.purge_step = Some(step);
            } else if sink.part.logged.remove_from(step) {
                sink.part.run.restarts.push(step);
                sink.part.notice(None, restarts::message(step));
            }
        }
        for value in event.summary.iter().flat_map(|summary| &summary.values) {
            if let Some(number) = value.scalar()
                && !value.tag.is_empty()
            {
                let folder = paths::file_name(paths::folder(&sink.part.path));
                let tag = in_folders_split(&json::utf8(&value.tag), folder);
                sink.part.log(&tag, step_from(event.step as f64)?, number)?;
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

#[derive(Clone, Default)]
struct Download {
    tag: String,
    points: usize,
}

impl Reader for Download {
    /// The run and the metric are only in the file's name: `run-<run>-tag-<tag>.csv`.
    fn begin(&mut self, _head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        let mut stem = paths::stem(&sink.part.path);
        // A browser numbers a second download of the same name.
        if let Some((name, _number)) = stem.strip_suffix(')').and_then(|stem| stem.rsplit_once(" (")) {
            stem = name;
        }
        let (run, tag) = stem.strip_prefix("run-").and_then(|rest| rest.split_once("-tag-")).unwrap_or((".", stem));
        self.tag = in_folders_split(&series::with_slashes(tag), run);
        if run != "." && Split::named(run).is_none() {
            sink.part.label = Some(run.into());
        }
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
