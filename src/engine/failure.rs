//! Why a query has no answer, and what the page can do about it.

use serde::{Deserialize, Serialize};

use crate::import::{Fault, OpenError, Table};
use crate::store::ReadError;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub remedy: Remedy,
}

/// What the page can do about a [`Failure`], beyond showing it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Remedy {
    None,
    /// The file changed on disk.
    Reopen,
    /// The server or the network failed in a way that may pass.
    Retry {
        after_seconds: Option<f64>,
    },
    /// The user must say what this table's columns mean.
    MapColumns(Box<Table>),
    /// The files are a training dataset.
    OpenAsDataset,
    /// The server wants credentials.
    SignIn,
    /// The run was replaced while the query was on its way, and the page is about to hear of the new one.
    AwaitNextRun,
}

impl Failure {
    /// One that trying again may cure.
    pub(super) fn transient(cause: impl ToString) -> Self {
        Self { message: cause.to_string(), remedy: Remedy::Retry { after_seconds: None } }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, remedy: Remedy::None }
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        message.to_string().into()
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        let remedy = if matches!(error, ReadError::Failed(_)) { Remedy::None } else { Remedy::Reopen };
        Self { message: error.to_string(), remedy }
    }
}

impl From<OpenError> for Failure {
    fn from(error: OpenError) -> Self {
        let message = error.to_string();
        let remedy = match error.fault {
            Fault::Read(error) => Self::from(error).remedy,
            Fault::Ambiguous { table, .. } => Remedy::MapColumns(table),
            Fault::Dataset => Remedy::OpenAsDataset,
            _ => Remedy::None,
        };
        Self { message, remedy }
    }
}
