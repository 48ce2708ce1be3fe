//! Training datasets: what the model trains on, and what is wrong with the files.
//!
//! A line of a chat file becomes a row for each reply; a line that is ready for reinforcement
//! fine-tuning is one row. Text stays in the store, as a run's does.

mod checks;
mod leaks;
mod lines;
mod open;
mod problems;
mod record;
mod references;
mod rows;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::leaks::{Leak, leaks_in_run};
pub use self::problems::{Kind, Problem};
pub use self::rows::RowView;
use crate::run::{Split, TextRef};

#[derive(Debug, Clone, Default)]
pub struct Dataset {
    pub summary: Summary,
    /// By file, line and reply.
    rows: Vec<Row>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub files: Vec<File>,
    /// Files that came along in a folder, and are no datasets.
    pub passed_over: Vec<String>,
    /// Distinct prompts, over all the files.
    pub prompts: usize,
    /// The fields that a grader could read as the reference, sorted.
    pub reference_fields: Vec<String>,
    /// By file and line. Only the first few hundred of each kind are listed.
    pub problems: Vec<Problem>,
    /// How many there are of each kind that occurs, errors first.
    pub counts: Vec<(Kind, usize)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    pub split: Split,
    /// See [`FileChoice::batch`].
    pub batch: u32,
    /// It holds finished chats, and has to be exported before it can be trained on.
    pub is_chat: bool,
    /// Lines that are not blank.
    pub lines: usize,
    /// Its rows are `first_row..first_row + rows` of the dataset's.
    pub first_row: usize,
    pub rows: usize,
}

/// How a file was given.
#[derive(Debug, Clone, Copy, Default)]
pub struct FileChoice {
    /// `None` goes by its name.
    pub split: Option<Split>,
    /// Files that were added later have a higher one, and their references count over those of earlier files.
    pub batch: u32,
    /// It is then read whatever it is called.
    pub came_alone: bool,
}

#[derive(Debug, Clone, Copy)]
struct Row {
    file: usize,
    line: u64,
    text: TextRef,
    /// For a row cut from a chat, the index of its reply's first message.
    reply: Option<usize>,
    /// As [`crate::run::Prompt`] has them.
    text_hash: Option<u64>,
    question_hash: Option<u64>,
    /// A hash of its reference and its tags.
    label_hash: u64,
    /// Its line has no error, so it is exported.
    is_valid: bool,
}

impl Summary {
    pub fn rows(&self) -> usize {
        self.files.iter().map(|file| file.rows).sum()
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.counts.iter().find(|(own, _)| *own == kind).map_or(0, |(_, count)| *count)
    }

    pub fn errors(&self) -> usize {
        self.counts.iter().filter(|(kind, _)| kind.is_error()).map(|(_, count)| count).sum()
    }

    /// What the user should do next.
    #[cfg(any(target_arch = "wasm32", test))]
    pub fn headline(&self) -> String {
        use crate::base::figures::counted;

        match (self.errors(), self.count(Kind::Leak), self.warnings()) {
            (errors @ 1.., ..) => format!("{} to fix before training", counted(errors, "error")),
            (_, leaks @ 1.., _) => format!("{} to take out of training", counted(leaks, "validation prompt")),
            _ if self.files.iter().any(|file| file.is_chat) => "Chats: export them as rows to train on".into(),
            (.., warnings @ 1..) => format!("Ready to train on, with {}", counted(warnings, "warning")),
            _ => "Ready to train on".into(),
        }
    }

    pub fn warnings(&self) -> usize {
        self.counts.iter().map(|(_, count)| count).sum::<usize>() - self.errors()
    }
}
