//! What was skipped or guessed while a run was read.

use serde::{Deserialize, Serialize};

use super::excerpt;

/// Past this many, skipped records are counted and no longer listed.
const MAX_SKIPS_LISTED: usize = 200;
/// Of all kinds, so that skipped records leave room for the others.
const MAX_LISTED: usize = 2 * MAX_SKIPS_LISTED;
/// A message may quote a name from the file, which can be of any length.
const MAX_MESSAGE_CHARS: usize = 1000;
/// Begins the message about a file that gave nothing.
const PASSED_OVER: &str = "Passed over: ";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Notice {
    pub file: String,
    pub line: Option<u64>,
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Notices {
    pub listed: Vec<Notice>,
    /// Records that could not be read.
    pub skipped: usize,
    /// Files of the run that are cut off, or could not be read at all.
    pub damaged_files: usize,
}

impl Notices {
    /// Lists a notice, unless the file already has one with this message.
    pub fn add(&mut self, file: &str, line: Option<u64>, message: impl Into<String>) {
        let message = excerpt(&message.into(), MAX_MESSAGE_CHARS);
        let is_repeat = |notice: &Notice| notice.file == file && notice.message == message;
        if self.listed.len() < MAX_LISTED && !self.listed.iter().any(is_repeat) {
            self.listed.push(Notice { file: file.into(), line, message });
        }
    }

    /// Lists a file that gave nothing.
    pub fn pass_over(&mut self, file: &str, cause: &str) {
        self.add(file, None, format!("{PASSED_OVER}{cause}"));
    }

    /// Each file that gave nothing, and why.
    pub fn passed_over(&self) -> impl Iterator<Item = (&str, &str)> {
        self.listed.iter().filter_map(|notice| Some((&*notice.file, notice.message.strip_prefix(PASSED_OVER)?)))
    }

    /// Whether the run is known to have more than was read.
    pub fn has_losses(&self) -> bool {
        self.skipped > 0 || self.damaged_files > 0
    }

    /// Takes over another file's notices.
    pub fn append(&mut self, other: Self) {
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.damaged_files = self.damaged_files.saturating_add(other.damaged_files);
        let room = MAX_LISTED.saturating_sub(self.listed.len());
        self.listed.extend(other.listed.into_iter().take(room));
    }

    /// Counts a record that could not be read, and lists it if it is among the first.
    pub fn skip(&mut self, file: &str, line: Option<u64>, cause: &str) {
        self.skipped = self.skipped.saturating_add(1);
        if self.skipped <= MAX_SKIPS_LISTED {
            let message = format!("Skipped: {}.", excerpt(cause, MAX_MESSAGE_CHARS));
            self.listed.push(Notice { file: file.into(), line, message });
        } else if self.skipped == MAX_SKIPS_LISTED + 1 {
            self.add(file, line, "More records were skipped from here on. They are counted, and not listed.");
        }
    }
}
