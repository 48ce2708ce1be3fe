//! Bytes to runs: containers, then framing, then a module per format, then joining.
//!
//! Everything below [`containers`] takes pushed chunks and reads nothing itself, and gives the same result
//! wherever the chunks are cut.

pub mod castform;
mod closing;
mod columns;
mod containers;
mod content;
mod error;
mod footprint;
mod formats;
mod framing;
mod front;
mod guesses;
pub mod index;
mod join;
mod names;
mod options;
pub mod pack;
mod part;
mod paths;
mod peek;
mod provenance;
mod restarts;
mod row;
mod series;
mod sink;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use self::columns::{Mapping, Role, Table};
pub use self::containers::PlainBytes;
use self::containers::Reading;
pub use self::error::{Fault, OpenError};
pub use self::formats::ROWS_FORMAT;
pub use self::front::{Found, open};
pub use self::guesses::{Guess, Subject};
pub use self::options::Options;
pub use self::paths::is_clutter;
pub use self::provenance::{FileSummary, Imported, Provenance};
use crate::run::Run;
use crate::store::{Chunks, Source, Store};

/// One file to read. `path` has forward slashes, and begins at what the user dropped or named.
pub struct Input {
    pub path: String,
    pub body: Body,
}

pub enum Body {
    /// It can be read again, so its text stays where it is.
    Stored(Rc<dyn Source>),
    /// It passes once, so its text is spooled.
    Stream { chunks: Box<dyn Chunks>, size_bytes: Option<u64> },
}

impl Input {
    fn size_bytes(&self) -> Option<u64> {
        match &self.body {
            Body::Stored(source) => Some(source.size_bytes()),
            Body::Stream { size_bytes, .. } => *size_bytes,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub file: String,
    pub read_bytes: u64,
    pub total_bytes: Option<u64>,
    pub rollouts: usize,
}

/// Called after each chunk. Its second argument builds the runs as read so far, at some cost.
pub type Watcher<'a> = &'a mut dyn FnMut(&Progress, &dyn Fn() -> Vec<Run>);

/// Reads a set of files into one run or more, the fullest first. Dropping the future cancels it.
async fn read_files(
    mut inputs: Vec<Input>,
    options: &Options,
    store: &Store,
    watch: Watcher<'_>,
) -> Result<Vec<Imported>, OpenError> {
    // Browsers hand over a folder's files in no fixed order.
    inputs.sort_by_cached_key(|input| paths::natural_key(&input.path));
    let total_bytes = inputs.iter().map(Input::size_bytes).sum();
    let mut reading = Reading::new(options, store, watch, total_bytes);
    // What the user asked for by name is read, wherever it lies.
    let is_alone = inputs.len() == 1 || inputs.iter().all(|input| input.path.split('/').any(is_clutter));
    for input in inputs {
        reading.read(input, is_alone).await?;
    }
    join::runs(reading.parts, reading.refusals, options)
}
