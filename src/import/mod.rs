//! Reads files into runs. [`open`] is the way in.
//!
//! Each file passes through these stages:
//!
//! 1. [`containers`] unpacks it (zip, gzip, zstd, Parquet, UTF-16).
//! 2. [`content`] looks at its start, and asks each of the [`trainers`] whether it has one of its [`formats`].
//! 3. [`framing`] cuts it into records, which that format's reader turns into a [`part::Part`] of a run.
//! 4. [`join`] makes runs of the parts of all files.
//!
//! Only the first stage reads anything. The others take pushed chunks, and give the same result wherever the
//! chunks are cut. That is what lets an [`incremental::Import`] go on when a file has grown, and
//! [`GrowingFiles`] follow a set of files.

mod attempts;
mod closing;
mod columns;
mod containers;
mod content;
mod error;
mod footprint;
mod formats;
mod framing;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "only the page follows files"))]
mod growing;
mod guesses;
mod incremental;
pub mod index;
mod join;
mod names;
mod open;
mod open_file;
mod options;
pub mod pack;
mod part;
mod paths;
mod provenance;
mod restarts;
mod row;
mod row_prompts;
mod samples;
mod scalar_line;
mod series;
mod sink;
#[cfg(test)]
mod tests;
mod text;
mod trainer;
mod trainers;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use self::columns::{Mapping, Role, Table};
pub use self::containers::PlainBytes;
#[cfg(not(target_arch = "wasm32"))]
pub use self::containers::streams::keep_all;
pub use self::error::{Fault, OpenError};
pub use self::framing::{Place, split_lines};
#[cfg_attr(not(target_arch = "wasm32"), allow(unused_imports, reason = "only the page follows files"))]
pub use self::growing::{FileVersion, GrowingFiles};
pub use self::guesses::{Guess, Subject};
pub use self::open::{Found, open};
pub use self::options::Options;
pub use self::paths::{is_clutter, splits_in_name};
pub use self::provenance::{FileSummary, Imported, Provenance};
pub use self::samples::sample_ranges;
pub use self::series::{pass_at_k, signal_names, validation_curve_name};
#[cfg_attr(not(target_arch = "wasm32"), allow(unused_imports, reason = "only the page's engine calls Castform"))]
pub use self::trainers::castform;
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

/// What every stage is lent for the length of a call. No reader keeps it, so a reader can outlive the call.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    store: &'a Store,
    options: &'a Options,
}
