//! Finds a file's format from its first bytes, or says why it has none.

use super::{Evidence, Fault, Format, Framer, Head, Opened, Sink, other_files, terminal};
use crate::base::json::scan::{self, ScanError};
use crate::base::limits::{Limit, MAX_COLUMNS, MAX_RECORD_BYTES};
use crate::import::framing::{Dialect, events};
use crate::import::trainer::Trainer;
use crate::import::trainers::{TRAINERS, known_formats};
use crate::import::{Guess, Subject};

struct Detected {
    trainer: &'static Trainer,
    format: &'static Format,
    opened: Opened,
}

/// Starts to read the file that begins with `head`; `None` when more of it must be seen.
pub fn begin(head: &Head, sink: &mut Sink) -> Result<Option<Opened>, Fault> {
    refuse_early(head)?;
    let mut formats = TRAINERS.iter().flat_map(|trainer| trainer.formats);
    if !head.is_whole && head.bytes.len() <= MAX_RECORD_BYTES && formats.any(|format| (format.needs_whole_file)(head)) {
        return Ok(None);
    }

    let mut detected = find_format(head, sink);
    let mut inner_table = None;
    if detected.as_ref().is_none_or(|detected| detected.format.evidence >= Evidence::Generic) {
        inner_table = head.inner_table();
    }
    if let Some(inner) = &inner_table {
        detected = find_format(inner, sink);
    }
    let Some(Detected { trainer, format, mut opened }) = detected else {
        return if head.is_too_short() { Ok(None) } else { Err(why_unrecognised(head)) };
    };

    sink.part.trainer = trainer;
    sink.part.format = format.name;
    if let Framer::Csv(dialect) = &mut opened.framer {
        report_dialect(dialect, sink)?;
        sink.set_dialect(dialect);
    }
    opened.reader.begin(inner_table.as_ref().unwrap_or(head), sink)?;
    Ok(Some(opened))
}

fn refuse_early(head: &Head) -> Result<(), Fault> {
    let text = head.bytes.trim_ascii_start();
    if text.is_empty() && head.is_whole {
        return Err(Fault::Empty);
    }
    let is_markup = matches!(text, [b'<', b'!' | b'?' | b'a'..=b'z' | b'A'..=b'Z', ..]);
    if is_markup && events::length(head.bytes).is_none() && !terminal::has_metrics(head) {
        return Err(Fault::WebPage);
    }
    if let Some(fault) = other_files::refusal(head.bytes).filter(|_| events::length(head.bytes).is_none()) {
        return Err(fault);
    }
    if matches!(&head.framer, Framer::Csv(dialect) if dialect.columns.len() > MAX_COLUMNS) {
        return Err(Limit::Columns.into());
    }
    Ok(())
}

fn find_format(head: &Head, sink: &Sink) -> Option<Detected> {
    use Evidence::{AnyTable, AnyText, CommonFields, Fields, Generic, Signature};
    // Columns that the user has mapped outrank a format's own reading of them.
    let tried: &[Evidence] = if sink.options.mappings.contains_key(&sink.part.path) {
        &[AnyTable]
    } else if sink.options.mapping(&sink.part.path).is_some() {
        &[Signature, Fields, CommonFields, AnyTable, AnyText]
    } else {
        &[Signature, Fields, CommonFields, Generic, AnyTable, AnyText]
    };
    for &evidence in tried {
        for &trainer in TRAINERS {
            for format in trainer.formats.iter().filter(|format| format.evidence == evidence) {
                if let Some(opened) = (format.detect)(head) {
                    return Some(Detected { trainer, format, opened });
                }
            }
        }
    }
    None
}

/// Tells the user what was guessed about a delimited file, and applies their choice of decimal mark.
fn report_dialect(dialect: &mut Dialect, sink: &mut Sink) -> Result<(), Fault> {
    if dialect.title_rows > 0 {
        sink.part.notice(Some(dialect.header_line), "This line is taken as the header, and those above as a title.");
    }
    if let Some(cell) = &dialect.doubtful_number {
        let reason = format!("A number such as {cell} can be read in two ways.");
        let mark = if dialect.decimal_mark == ',' { "comma" } else { "point" };
        let guess = Guess::new(Subject::DecimalMark, &sink.part.path, mark, &reason, &["point", "comma"]);
        dialect.decimal_mark = if sink.part.decide(guess, sink.options)? == "comma" { ',' } else { '.' };
    }
    Ok(())
}

pub(super) fn why_unrecognised(head: &Head) -> Fault {
    let has_no_rows = head.is_whole && head.rows.is_empty();
    if has_no_rows && let Framer::Csv(dialect) = &head.framer {
        return Fault::Unusable(format!("it has a header ({}) and is otherwise empty", dialect.header.join(", ")));
    }
    let is_meant_as_json = has_no_rows && head.bytes.trim_ascii_start().starts_with(b"{");
    match scan::validate_for_building(head.bytes) {
        Err(error) if is_meant_as_json || error == ScanError::TooDeep => {
            Fault::Broken(format!("its format is not recognised: {error}. {}", head.describe().trim_end_matches('.')))
        }
        _ => Fault::Unrecognised { found: head.describe(), known: known_formats() },
    }
}
