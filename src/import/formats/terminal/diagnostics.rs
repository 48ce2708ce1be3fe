//! The warnings and tracebacks in a terminal's output, and whether one of them ended the run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use serde_json::json;

use super::line::{Bar, Line};
use crate::base::figures::counted;
use crate::import::part::Part;
use crate::run::{LogEntry, Step, excerpt};

const TRACEBACK_START: &str = "Traceback (most recent call last):";
const MAX_MESSAGES: usize = 500;
/// Errors are kept past that limit, up to this many.
const MAX_ERRORS: usize = 200;
const MAX_FRAME_LINES: usize = 200;
const MAX_LINE_CHARS: usize = 2000;
/// A logger's level stands this near the start of its line.
const LEVEL_WITHIN_BYTES: usize = 80;
/// Exceptions that only say that another process failed.
const WRAPPERS: [&str; 5] = ["ChildFailedError", "CalledProcessError", "ActorDiedError", "JobException", "SystemExit"];
/// What a scheduler, a shell or a launcher prints when it has ended the job, and the status that follows.
const LAST_WORDS: [(&str, &str); 6] = [
    ("DUE TO TIME LIMIT", "cancelled"),
    (" CANCELLED AT ", "cancelled"),
    ("oom-kill event", "failed"),
    ("oom_kill event", "failed"),
    ("Segmentation fault (core dumped)", "failed"),
    ("Job entrypoint command failed", "failed"),
];

#[derive(Clone, Default)]
pub struct Diagnostics {
    messages: Vec<Message>,
    /// Positions in `messages`, by their words without the numbers.
    by_words: BTreeMap<String, usize>,
    unlisted: usize,
    open: Option<OpenTraceback>,
    /// Python says so before a traceback that ends nothing.
    is_next_ignored: bool,
    /// How far the last bar of training had come, and its length.
    progress: Option<(Step, Step)>,
    /// The line at which that bar last advanced.
    last_advance: u64,
}

#[derive(Clone)]
struct Message {
    entry: LogEntry,
    times: usize,
    /// The lines of its first and its last time.
    lines: Range<u64>,
    /// The run's status if this was the last that it did.
    status: Option<&'static str>,
}

#[derive(Clone)]
struct OpenTraceback {
    source: String,
    time: Option<String>,
    frames: VecDeque<String>,
    may_end_run: bool,
}

/// Whether only a log would have such a line.
pub(super) fn is_marked(text: &str) -> bool {
    starts_traceback(text) || level(text).is_some() || has_level(text, "INFO")
}

/// Rich draws a box around the words, and IPython puts the exception's type before them.
fn starts_traceback(text: &str) -> bool {
    let words = TRACEBACK_START.trim_end_matches(':');
    text.starts_with(TRACEBACK_START)
        || (text.starts_with('╭') && text.contains(words))
        || text.strip_suffix(words).is_some_and(|name| exception_type(name.trim_end()).is_some())
}

fn has_level(text: &str, level: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(LEVEL_WITHIN_BYTES)];
    start.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').any(|word| word == level.as_bytes())
}

fn level(text: &str) -> Option<&'static str> {
    // As in `train.py:12: UserWarning: …`.
    let is_pythons_warning = text.split_once("Warning: ").is_some_and(|(before, _)| before.contains(".py:"));
    if ["ERROR", "CRITICAL", "FATAL"].iter().any(|word| has_level(text, word)) {
        Some("ERROR")
    } else {
        (is_pythons_warning || ["WARNING", "WARN"].iter().any(|word| has_level(text, word))).then_some("WARNING")
    }
}

/// `torch.OutOfMemoryError` in `torch.OutOfMemoryError: CUDA out of memory`.
fn exception_type(message: &str) -> Option<&str> {
    let name = message.split(':').next().unwrap_or(message);
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._()".contains(&byte));
    (is_name && name.contains(char::is_uppercase)).then_some(name)
}

impl Diagnostics {
    pub fn read(&mut self, line: &Line, position: u64) {
        if let Some(bar) = line.bar.filter(Bar::may_be_of_training) {
            if self.progress.is_some_and(|(done, total)| total == bar.total && done < bar.done) {
                self.last_advance = position;
            }
            self.progress = Some((bar.done, bar.total));
        }
        let text = line.text;
        if text.trim().is_empty() || self.goes_on_traceback(line, position) {
            return;
        }
        let time = line.time.map(String::from);
        if starts_traceback(text) {
            // What ends a Ray job is printed by its driver. An actor prints what it has caught.
            let may_end_run = !self.is_next_ignored && !line.is_from_ray_actor();
            self.open = Some(OpenTraceback { source: line.source.into(), time, frames: VecDeque::new(), may_end_run });
            return;
        }
        self.is_next_ignored = text.starts_with("Exception ignored") || text.starts_with("--- Logging error");
        let last_words = LAST_WORDS.iter().find(|(words, _)| !line.is_from_ray_actor() && text.contains(words));
        if let Some(level) = last_words.map(|_| "ERROR").or_else(|| level(text)) {
            let message = excerpt(text.trim(), MAX_LINE_CHARS);
            let entry = LogEntry { time, level: level.into(), message, ..LogEntry::default() };
            self.add(entry, position, last_words.map(|&(_, status)| status));
        }
    }

    fn goes_on_traceback(&mut self, line: &Line, position: u64) -> bool {
        let Some(open) = self.open.as_mut().filter(|open| open.source == line.source) else { return false };
        let text = excerpt(line.text, MAX_LINE_CHARS);
        // Ray's own exception is followed by the frames and the exception of the task that failed.
        if text.starts_with([' ', '\t', '│', '╰']) || text.starts_with("ray.exceptions.RayTaskError") {
            if open.frames.len() == MAX_FRAME_LINES {
                open.frames.pop_front();
            }
            open.frames.push_back(text);
            return true;
        }
        if exception_type(&text).is_none() {
            return false;
        }
        self.close_traceback(text, position);
        true
    }

    fn close_traceback(&mut self, message: String, position: u64) {
        let Some(OpenTraceback { time, frames, may_end_run, .. }) = self.open.take() else { return };
        let traceback = format!("{TRACEBACK_START}\n{}\n{message}", Vec::from(frames).join("\n"));
        let status = if message.starts_with("KeyboardInterrupt") { "cancelled" } else { "failed" };
        let entry = LogEntry { time, level: "ERROR".into(), message, traceback: Some(traceback), extra: None };
        self.add(entry, position, may_end_run.then_some(status));
    }

    fn add(&mut self, entry: LogEntry, position: u64, status: Option<&'static str>) {
        let words = entry.message.replace(|letter: char| letter.is_ascii_digit(), "");
        if let Some(&index) = self.by_words.get(&words) {
            let message = &mut self.messages[index];
            message.times += 1;
            message.lines.end = position;
            message.status = status.or(message.status);
        } else if self.messages.len() < MAX_MESSAGES + if status.is_some() { MAX_ERRORS } else { 0 } {
            self.by_words.insert(words, self.messages.len());
            self.messages.push(Message { entry, times: 1, lines: position..position, status });
        } else {
            self.unlisted += 1;
        }
    }

    /// `quiet_lines` are those after the run's last metrics. An error among them ended it, unless it had lived
    /// through errors of that type, or its progress bar went on.
    pub fn write_logs_and_status(&mut self, mut quiet_lines: Range<u64>, part: &mut Part) {
        if quiet_lines.contains(&self.last_advance) {
            quiet_lines.start = self.last_advance;
        }
        if self.open.as_ref().is_some_and(|open| !open.frames.is_empty()) {
            self.close_traceback("The log ends within a traceback.".into(), quiet_lines.start.saturating_add(1));
        }
        let type_of = |message: &Message| exception_type(&message.entry.message).map(String::from);
        let earlier = self.messages.iter().filter(|message| message.lines.start < quiet_lines.start);
        let lived_through: BTreeSet<String> =
            earlier.filter(|message| !is_fatal_type(&message.entry.message)).filter_map(type_of).collect();
        let may_be_cause = |message: &Message| {
            message.status.is_some()
                && (quiet_lines.contains(&message.lines.start) || quiet_lines.contains(&message.lines.end))
                && (is_fatal_type(&message.entry.message)
                    || type_of(message).is_none_or(|name| !lived_through.contains(&name)))
        };
        let says_little = |message: &Message| {
            message.entry.traceback.is_none() || WRAPPERS.iter().any(|name| message.entry.message.contains(name))
        };
        let causes = (0..self.messages.len()).filter(|&index| may_be_cause(&self.messages[index]));
        if let Some(index) = causes.min_by_key(|&index| says_little(&self.messages[index])) {
            // The page leads with the last error.
            let cause = self.messages.remove(index);
            part.describe(&json!({"status": cause.status}));
            self.messages.push(cause);
        }
        self.write_logs(part);
    }

    pub fn write_logs(&mut self, part: &mut Part) {
        for Message { entry, times, .. } in self.messages.drain(..) {
            part.add_log(LogEntry { extra: (times > 1).then(|| json!({"times": times}).to_string()), ..entry });
        }
        if self.unlisted > 0 {
            part.notice(None, format!("The logs leave out {}.", counted(self.unlisted, "more warning")));
        }
    }
}

/// A run that meets one of these twice was started again in between.
fn is_fatal_type(message: &str) -> bool {
    ["OutOfMemoryError", "out of memory", "CUDA", "NCCL", "KeyboardInterrupt"]
        .iter()
        .chain(&WRAPPERS)
        .any(|name| message.contains(name))
}
