//! What a trainer printed to a terminal: its metrics, between progress bars, warnings and the model's own text.
//!
//! A log may show whose it is only after megabytes, so every trainer's [`Dialect`] reads every line. The one that
//! finds most counts.

mod diagnostics;
mod line;
mod prefixes;
mod printed;
pub mod python;

use serde_json::json;

pub use self::diagnostics::Diagnostics;
pub use self::line::{Bar, Line, each_line};
pub use self::printed::{At, Entry, Printed};
use super::detect::why_unrecognised;
use super::{Evidence, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink};
use crate::base::json;
use crate::import::part::Part;
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::trainers::TRAINERS;
use crate::import::{Context, names, paths};
use crate::run::excerpt;

const NAME: &str = "Terminal log";
/// So many lines of the start must look like a log's.
const MIN_MARKED_LINES: usize = 3;

pub const TRAINER: Trainer = Trainer {
    name: "terminal logs",
    formats: &[
        Format::new(NAME, detect_metrics).on(Evidence::Signature),
        Format::new(NAME, detect_marks).on(Evidence::CommonFields),
        Format::new(NAME, detect_any_text).on(Evidence::AnyText),
    ],
    joining: JoinRules { is_restarted_log: |_| true, before_grouping: Some(label_error_streams), ..JoinRules::CURVES },
    ..Trainer::DEFAULT
};

/// How a trainer's module offers its [`Dialect`].
pub struct DialectEntry {
    /// As the import summary shows it.
    pub format: &'static str,
    pub new: fn() -> Box<dyn Dialect>,
}

/// Finds one trainer's metrics among the lines. It must derive `Clone`.
pub trait Dialect: CloneDialect {
    fn read(&mut self, line: &Line, printed: &mut Printed);

    /// Gives entries the steps that only the whole log shows.
    fn finish(&mut self, _printed: &mut Printed, _sink: &mut Sink) -> Result<(), Fault> {
        Ok(())
    }
}

pub trait CloneDialect {
    fn clone_dialect(&self) -> Box<dyn Dialect>;
}

impl<T: Dialect + Clone + 'static> CloneDialect for T {
    fn clone_dialect(&self) -> Box<dyn Dialect> {
        Box::new(self.clone())
    }
}

struct Listener {
    format: &'static str,
    dialect: Box<dyn Dialect>,
    printed: Printed,
}

impl Clone for Listener {
    fn clone(&self) -> Self {
        Self { format: self.format, dialect: self.dialect.clone_dialect(), printed: self.printed.clone() }
    }
}

fn listeners() -> Vec<Listener> {
    let entries = TRAINERS.iter().filter_map(|trainer| trainer.terminal.as_ref());
    entries
        .map(|entry| Listener { format: entry.format, dialect: (entry.new)(), printed: Printed::default() })
        .collect()
}

fn is_text(head: &Head) -> bool {
    !head.is_parquet && !head.first_bytes().iter().take(256).any(|&byte| byte == 0) && !head.is_one_json_value()
}

/// The first lines, but for those of JSON, whose strings may quote a log.
fn each_first_line(head: &Head, mut visit: impl FnMut(&Line)) {
    let lines = head.first_bytes().split(|byte| matches!(byte, b'\n' | b'\r'));
    for bytes in lines.filter(|line| !line.trim_ascii_start().starts_with(b"{\"")) {
        each_line(&json::utf8(bytes), &mut visit);
    }
}

pub(super) fn has_metrics(head: &Head) -> bool {
    let mut listeners = listeners();
    each_first_line(head, |line| {
        for Listener { dialect, printed, .. } in &mut listeners {
            dialect.read(line, printed);
        }
    });
    listeners.iter().any(|listener| !listener.printed.entries.is_empty())
}

fn open(refusal: Fault) -> Opened {
    let log = Log { listeners: listeners(), diagnostics: Diagnostics::default(), lines: 0, refusal };
    Opened::new(Framer::Terminal, log)
}

fn no_metrics() -> Fault {
    Fault::Unrelated("a terminal log with no metrics of a trainer that is known here")
}

fn detect_metrics(head: &Head) -> Option<Opened> {
    (is_text(head) && has_metrics(head)).then(|| open(no_metrics()))
}

/// A table's cells may hold a log's lines too.
fn detect_marks(head: &Head) -> Option<Opened> {
    if !is_text(head) || head.columns.iter().any(|name| names::is_known(name)) {
        return None;
    }
    let mut marked = 0;
    each_first_line(head, |line| marked += usize::from(line.is_marked() || diagnostics::is_marked(line.text)));
    (marked >= MIN_MARKED_LINES).then(|| open(no_metrics()))
}

fn detect_any_text(head: &Head) -> Option<Opened> {
    let is_json = head.is_json() && !head.rows.is_empty();
    (is_text(head) && !is_json && !head.is_too_short()).then(|| open(why_unrecognised(head)))
}

#[derive(Clone)]
struct Log {
    listeners: Vec<Listener>,
    diagnostics: Diagnostics,
    lines: u64,
    /// What to say if no dialect finds anything.
    refusal: Fault,
}

impl Reader for Log {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        self.lines += 1;
        each_line(&json::utf8(record.bytes), |line| {
            self.diagnostics.read(line, self.lines);
            for Listener { dialect, printed, .. } in &mut self.listeners {
                let known = printed.entries.len();
                printed.position = self.lines;
                dialect.read(line, printed);
                sink.part.hold(printed.entries[known..].iter().map(Entry::held_bytes).sum());
                if record.is_item {
                    printed.note_ending(line.text, known);
                } else if printed.ends_in_cut_line(line.text, known) {
                    sink.part.note_cut(record.place.line, "The last line is cut off. What came before is kept.");
                }
            }
        });
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let found = self.listeners.iter_mut().filter(|listener| !listener.printed.entries.is_empty());
        let Some(Listener { format, dialect, printed }) =
            found.rev().max_by_key(|listener| listener.printed.entries.len())
        else {
            return self.finish_without_metrics(sink.part);
        };
        sink.part.format = format;
        sink.part.is_rounded = true;
        sink.part.label = printed.experiment.take();
        dialect.finish(printed, sink)?;
        let shown = printed.log_to(sink)?;
        sink.part.describe(&json!({"total_steps": printed.total_steps, "experiment": sink.part.label}));
        let has_all_steps = printed.total_steps.is_some_and(|total| shown.last_step >= total);
        if printed.has_ended || has_all_steps {
            sink.part.describe(&json!({"status": "complete"}));
        }
        if printed.has_ended || (has_all_steps && !printed.would_announce_end) {
            self.diagnostics.write_logs(sink.part);
        } else {
            self.diagnostics.write_logs_and_status(shown.quiet_lines, sink.part);
        }
        Ok(())
    }
}

impl Log {
    /// Such a log still tells of the run whose other stream has the metrics.
    fn finish_without_metrics(&mut self, part: &mut Part) -> Result<(), Fault> {
        self.diagnostics.write_logs_and_status(0..u64::MAX, part);
        if part.run.logs.is_empty() {
            return Err(self.refusal.clone());
        }
        part.is_rounded = true;
        part.fault_if_alone = Some(match part.run.last_error().filter(|_| part.run.details.has_failed()) {
            Some(error) => Fault::Unusable(format!(
                "it is a terminal log with no metrics, and ends with an error: {}",
                excerpt(&error.message, 300).trim_end_matches('.')
            )),
            None => self.refusal.clone(),
        });
        Ok(())
    }
}

/// `job.err` belongs to `job.out`, and takes its label. A run that completed did not crash, whatever came after.
#[allow(clippy::ptr_arg, reason = "the hook's type is fixed")]
fn label_error_streams(parts: &mut Vec<Part>, _context: Context) -> Result<(), Fault> {
    let name = |part: &Part| paths::without_extensions(&part.path).to_string();
    let with_metrics: std::collections::BTreeMap<String, (Option<String>, bool)> = (parts.iter())
        .filter(|part| !part.only_describes())
        .map(|part| (name(part), (part.label.clone(), part.run.details.status_is("complete"))))
        .collect();
    for part in parts.iter_mut().filter(|part| part.only_describes()) {
        let Some((label, is_complete)) = with_metrics.get(&name(part)) else { continue };
        part.label.clone_from(label);
        if *is_complete {
            part.run.details.0.clear();
        }
    }
    Ok(())
}
