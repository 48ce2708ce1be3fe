//! What can be wrong with a dataset.

use serde::{Deserialize, Serialize};

use super::Summary;

const MAX_LISTED_PER_KIND: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    BrokenRow,
    NoMessages,
    LastNotUser,
    SystemMessage,
    NoReference,
    Duplicate,
    TooManyRows,
    Leak,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: Kind,
    /// An index into [`Summary::files`].
    pub file: usize,
    pub line: u64,
    /// The first row that the line gives, if it gives any.
    pub row: Option<usize>,
    pub message: String,
}

impl Kind {
    pub fn is_error(self) -> bool {
        matches!(self, Self::BrokenRow | Self::NoMessages | Self::LastNotUser)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::BrokenRow => "Broken rows",
            Self::NoMessages => "Rows with no messages",
            Self::LastNotUser => "Rows that do not end with the user",
            Self::SystemMessage => "Rows with a system message",
            Self::NoReference => "Rows with no reference",
            Self::Duplicate => "Repeated prompts",
            Self::TooManyRows => "Files with too many rows",
            Self::Leak => "Validation prompts that are also in training",
        }
    }
}

impl Summary {
    /// Counts a problem, and lists it if it is among the first of its kind.
    pub(super) fn add_problem(&mut self, problem: Problem) {
        let at = match self.counts.binary_search_by_key(&problem.kind, |(kind, _)| *kind) {
            Ok(at) => at,
            Err(at) => {
                self.counts.insert(at, (problem.kind, 0));
                at
            }
        };
        let (_, count) = &mut self.counts[at];
        *count += 1;
        if *count <= MAX_LISTED_PER_KIND {
            self.problems.push(problem);
        }
    }
}
