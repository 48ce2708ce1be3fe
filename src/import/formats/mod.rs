//! The formats that Rollscope reads: a module each, and a line each in [`FORMATS`].

mod convert;
mod head;
mod hosted;
pub mod inspect;
mod metrics_log;
mod rollscope_document;
mod rollscope_rows;
mod swift;
mod table;
mod tensorboard;
mod tinker;
mod trl;
mod verifiers;
mod verl;
mod wandb;

pub use head::Head;
pub use rollscope_rows::NAME as ROWS_FORMAT;
use serde_json::Value;

use super::error::{Fault, Reject};
use super::framing::{Document, Framer, Record};
use super::part::Family;
use super::sink::Sink;
use crate::base::json;
use crate::base::limits::{Limit, MAX_COLUMNS};
use crate::import::{Guess, Subject};

/// Turns one file's records into a part of a run.
pub trait Reader {
    fn begin(&mut self, _head: &Head, _sink: &mut Sink) -> Result<(), Fault> {
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject>;

    fn finish(&mut self, _sink: &mut Sink) -> Result<(), Fault> {
        Ok(())
    }
}

type Opened = (Framer, Box<dyn Reader>);

pub struct Format {
    name: &'static str,
    family: Family,
    detect: fn(&Head) -> Option<Opened>,
}

/// The most particular first.
const FORMATS: [Format; 22] = [
    tensorboard::EVENTS,
    trl::STATE,
    inspect::LOG,
    hosted::DOWNLOAD,
    hosted::OBJECTS,
    rollscope_document::FORMAT,
    hosted::EXPORT,
    hosted::RESULTS,
    verl::DUMP,
    verl::LOG,
    verl::TABLE,
    swift::COMPLETIONS,
    trl::COMPLETIONS,
    verifiers::RESULTS,
    verifiers::METADATA,
    tinker::SUMMARIES,
    tinker::CHECKPOINTS,
    tensorboard::DOWNLOAD,
    wandb::CHART,
    metrics_log::FORMAT,
    rollscope_rows::FORMAT,
    table::FORMAT,
];
const KNOWN: &str = "Rollscope run documents and rows, verl, TRL, ms-swift, OpenAI and Azure fine-tuning, verifiers, \
    Tinker, Inspect, TensorBoard, W&B, and tables (CSV, JSON, Parquet) with a reward column";

/// Starts to read the file that begins with `head`; `None` when more of it must be seen.
pub fn begin(head: &Head<'_>, sink: &mut Sink<'_>) -> Result<Option<(Framer, Box<dyn Reader>)>, Fault> {
    let text = head.bytes.trim_ascii_start();
    let is_markup = matches!(text, [b'<', b'!' | b'?' | b'a'..=b'z' | b'A'..=b'Z', ..]);
    match text {
        [] if head.is_whole => return Err(Fault::Empty),
        _ if is_markup && crate::import::framing::events::length(head.bytes).is_none() => return Err(Fault::WebPage),
        _ => {}
    }
    if matches!(&head.framer, Framer::Csv(dialect) if dialect.columns.len() > MAX_COLUMNS) {
        return Err(Limit::Columns.into());
    }
    let find = |head: &Head| {
        // Columns that the user has named outrank any format's own reading of them.
        let is_mapped = sink.options.mappings.contains_key(&sink.part.path);
        let is_loose = |format: &Format| [metrics_log::FORMAT.name, rollscope_rows::FORMAT.name].contains(&format.name);
        let is_tried = |format: &&Format| match sink.options.mapping(&sink.part.path) {
            Some(_) if is_mapped => format.family == Family::Table,
            Some(_) => !is_loose(format),
            None => true,
        };
        FORMATS.iter().filter(is_tried).find_map(|format| Some((format.name, format.family, (format.detect)(head)?)))
    };
    let mut found = find(head).map(|found| (head, found));
    let inner =
        head.inner_table().filter(|_| found.as_ref().is_none_or(|(_, (_, family, _))| *family == Family::Table));
    if let Some(inner) = &inner {
        found = find(inner).map(|found| (inner, found));
    }
    let Some((head, (name, family, (mut framer, mut reader)))) = found else {
        return match &head.framer {
            _ if head.is_too_short() => Ok(None),
            Framer::Csv(dialect) if head.is_whole && head.rows.is_empty() => {
                Err(Fault::Broken(format!("it has a header ({}) and is otherwise empty", dialect.header.join(", "))))
            }
            _ => Err(broken_json(head).unwrap_or(Fault::Unrecognised { found: head.describe(), known: KNOWN.into() })),
        };
    };
    (sink.part.format, sink.part.family) = (name, family);
    if let Framer::Csv(dialect) = &mut framer {
        if dialect.title_rows > 0 {
            sink.part
                .notice(Some(dialect.header_line), "This line is taken as the header, and those above as a title.");
        }
        if let Some(cell) = &dialect.doubtful_number {
            let reason = format!("A number such as {cell} can be read in two ways.");
            let mark = if dialect.decimal_mark == ',' { "comma" } else { "point" };
            let guess = Guess::new(Subject::DecimalMark, &sink.part.path, mark, &reason, &["point", "comma"]);
            dialect.decimal_mark = if sink.part.decide(guess, sink.options)? == "comma" { ',' } else { '.' };
        }
    }
    reader.begin(head, sink)?;
    Ok(Some((framer, reader)))
}

/// Why a file that begins as JSON shows no rows.
fn broken_json(head: &Head) -> Option<Fault> {
    let is_json = head.is_whole && head.rows.is_empty() && head.bytes.trim_ascii_start().starts_with(b"{");
    let error = json::scan::validate_for_building(head.bytes).err();
    let error = error.filter(|error| is_json || *error == json::scan::ScanError::TooDeep)?;
    Some(Fault::Broken(format!("its format is not recognised: {error}. {}", head.describe().trim_end_matches('.'))))
}

fn by_rows(head: &Head, reader: impl Reader + 'static) -> Opened {
    framed(head.framer.clone(), reader)
}

fn by_keys(reader: impl Reader + 'static) -> Opened {
    framed(Framer::Document(Document::default()), reader)
}

fn framed(framer: Framer, reader: impl Reader + 'static) -> Opened {
    (framer, Box::new(reader))
}

/// A record that has to be an object.
fn object(record: &Record) -> Result<Value, Reject> {
    Some(json::parse(record.bytes)?)
        .filter(Value::is_object)
        .ok_or_else(|| "this is not a JSON object".to_string().into())
}

/// A reader that needs no memory of earlier rows. The function gets each row and its line.
struct EachRow<F>(F);

impl<F: Fn(Value, u64, &mut Sink) -> Result<(), Reject>> Reader for EachRow<F> {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        self.0(object(record)?, record.place.line, sink)
    }
}
