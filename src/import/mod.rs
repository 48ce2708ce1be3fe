//! Bytes to runs: containers, then framing, then a module per format, then joining.
//!
//! Everything below [`open`] takes pushed chunks and does no I/O, and gives the same result
//! wherever the chunks are cut.

mod content;
mod error;
mod formats;
mod framing;
mod join;
mod options;
mod part;
mod restarts;
mod row;
#[cfg(test)]
mod tests;
mod unpack;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use self::content::Content;
pub use self::error::{Fault, OpenError};
pub use self::options::Options;
use self::part::Part;
use self::unpack::Unpacker;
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
pub async fn open(
    inputs: Vec<Input>,
    _options: &Options,
    store: &Store,
    watch: Watcher<'_>,
) -> Result<Vec<Run>, OpenError> {
    let mut progress = Progress { total_bytes: inputs.iter().map(Input::size_bytes).sum(), ..Progress::default() };
    let (mut parts, mut refusals) = (Vec::new(), Vec::new());
    for input in inputs {
        progress.file.clone_from(&input.path);
        match read_file(input, store, &parts, &mut progress, watch).await {
            Ok(part) => parts.push(part),
            Err(fault) => refusals.push(OpenError { file: progress.file.clone(), fault }),
        }
    }
    if parts.is_empty() {
        return Err(refusals.into_iter().next().unwrap_or(OpenError { file: progress.file, fault: Fault::Empty }));
    }
    Ok(join::runs(parts, &refusals))
}

async fn read_file(
    input: Input,
    store: &Store,
    earlier: &[Part],
    progress: &mut Progress,
    watch: Watcher<'_>,
) -> Result<Part, Fault> {
    let (mut chunks, source) = match input.body {
        Body::Stored(source) => (source.read(0..source.size_bytes()), Some(source)),
        Body::Stream { chunks, .. } => (chunks, None),
    };
    let mut chunk = Vec::new();
    while chunk.len() < unpack::MAGIC_BYTES && chunks.next_into(&mut chunk).await? {}
    let mut unpacker = Unpacker::for_magic(&chunk);
    let in_place = source.filter(|_| unpacker.is_plain()).map(|source| store.add(source)).transpose()?;
    let mut content = Content::new(Part::new(&input.path), store, in_place);
    let rollouts_before = progress.rollouts;
    loop {
        unpacker.push(&chunk, &mut content)?;
        progress.read_bytes += chunk.len() as u64;
        progress.rollouts = rollouts_before + content.part().run.rollouts.len();
        watch(progress, &|| join::runs(earlier.iter().chain([content.part()]).cloned().collect(), &[]));
        chunk.clear();
        if !chunks.next_into(&mut chunk).await? {
            unpacker.finish(&mut content)?;
            return content.finish();
        }
    }
}
