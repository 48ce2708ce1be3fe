//! How a run was read: from which files, on which guesses, and by which columns.

use serde::{Deserialize, Serialize};

use super::{Guess, Table};
use crate::run::Run;

/// A run, and how it was read.
#[derive(Debug, Clone, Default)]
pub struct Imported {
    pub run: Run,
    pub provenance: Provenance,
}

impl From<Run> for Imported {
    fn from(run: Run) -> Self {
        Self { run, provenance: Provenance::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Provenance {
    pub files: Vec<FileSummary>,
    /// Each is among the run's notices too.
    pub guesses: Vec<Guess>,
    /// The files that were read by their columns.
    pub tables: Vec<Table>,
}

impl Provenance {
    pub(super) fn append(&mut self, other: Self) {
        self.files.extend(other.files);
        self.guesses.extend(other.guesses);
        self.tables.extend(other.tables);
    }
}

/// One line of the import summary.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FileSummary {
    pub path: String,
    /// The format's name, or `None` for a file that was passed over.
    pub format: Option<String>,
    /// What it gave, or why it was passed over.
    pub outcome: String,
}
