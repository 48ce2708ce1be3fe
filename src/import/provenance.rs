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
    /// Each that [is worth it](Guess::is_worth_a_notice) is among the run's notices too.
    pub guesses: Vec<Guess>,
    /// The files that were read by their columns.
    pub tables: Vec<Table>,
    /// The user's mapping named a column or a curve of these files.
    pub is_mapped: bool,
}

impl Provenance {
    pub(super) fn append(&mut self, other: Self) {
        self.files.extend(other.files);
        self.guesses.extend(other.guesses);
        self.tables.extend(other.tables);
        self.is_mapped |= other.is_mapped;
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
