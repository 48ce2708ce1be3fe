//! Why a file could not be opened, in words for the person who holds it.

use crate::base::limits::Limit;
use crate::import::Table;
use crate::run::{excerpt, is_control_code};
use crate::store::ReadError;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("Cannot open {file:?}: {}", printable(fault))]
pub struct OpenError {
    pub file: String,
    pub fault: Fault,
}

/// A fault may quote the file at any length, and a terminal would obey the codes in it.
fn printable(fault: &Fault) -> String {
    excerpt(&fault.to_string(), 2000).replace(is_control_code, "\u{fffd}")
}

/// Why a whole file cannot be read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("it is empty.")]
    Empty,
    #[error("it is a web page (HTML), not a run. Check the address, and that it needs no sign-in.")]
    WebPage,
    #[error("it uses format version {found}, and this viewer reads up to version {newest}. Update the viewer.")]
    TooNew { found: String, newest: u32 },
    #[error("its format is not recognised. {found} Known formats: {known}.")]
    Unrecognised { found: String, known: String },
    /// One JSON object with these fields, none of which is a run's.
    #[error("its format is not recognised: it looks like a file of settings. {0} Open the run's whole folder.")]
    Settings(String),
    /// A table that needs [`super::Options::mappings`]. `doubt` says what is unclear, in a whole sentence.
    #[error("its format is not recognised for certain. {doubt} Fields found: {}.", .table.columns.join(", "))]
    Ambiguous { doubt: String, table: Box<Table> },
    #[error("it is a training dataset (prompts with no replies or rewards), not a run.")]
    Dataset,
    /// What it is instead, such as "model weights".
    #[error("it is not recognised as part of a run: it looks like {0}. Open the trainer's log or rollouts.")]
    Unrelated(&'static str),
    #[error("{0}.")]
    Choice(String),
    /// It is cut off or damaged, so a run may lack what it held.
    #[error("{0}.")]
    Broken(String),
    /// It is whole, and of no use as it is.
    #[error("{0}.")]
    Unusable(String),
    #[error("{0}.")]
    Limit(#[from] Limit),
    #[error("{0}")]
    Read(#[from] ReadError),
}

impl Fault {
    /// How much it says about why nothing opened. A folder is full of files that were never meant to.
    pub(super) fn relevance(&self) -> u8 {
        match self {
            Self::Unrelated(_) => 0,
            Self::Empty => 1,
            Self::WebPage | Self::Settings(_) => 2,
            Self::Unrecognised { .. } => 3,
            Self::Dataset => 4,
            Self::Ambiguous { .. } => 5,
            Self::Broken(_) | Self::Unusable(_) | Self::Read(_) => 6,
            Self::TooNew { .. } | Self::Limit(_) | Self::Choice(_) => 7,
        }
    }

    /// Whether the file counts towards the limit on files. Images and weights beside a run are never opened.
    pub(super) fn counts_as_read(&self) -> bool {
        !matches!(self, Self::Unrelated(_))
    }

    /// Whether the files after this one are not worth reading either.
    pub(super) fn ends_reading(&self) -> bool {
        use Limit::{Files, Memory, Numbers, Rollouts, UnpackedSize};
        matches!(
            self,
            Self::Choice(_)
                | Self::Read(ReadError::NoRoom(_))
                | Self::Limit(Rollouts | Numbers | Memory | Files | UnpackedSize)
        )
    }
}

/// What a reader says of a record that it cannot take.
#[derive(Debug, Clone, PartialEq)]
pub enum Reject {
    /// Only this record is lost.
    Record(String),
    File(Fault),
}

impl<T: Into<Fault>> From<T> for Reject {
    fn from(fault: T) -> Self {
        Self::File(fault.into())
    }
}

impl From<String> for Reject {
    fn from(cause: String) -> Self {
        Self::Record(cause)
    }
}

impl From<crate::base::json::scan::ScanError> for Reject {
    fn from(error: crate::base::json::scan::ScanError) -> Self {
        Self::Record(error.to_string())
    }
}
