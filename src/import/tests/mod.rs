mod formats;
mod joining;
mod own;
mod robustness;

use std::path::Path;

use crate::import::{Fault, Imported, OpenError};
use crate::run::Run;
use crate::store::Store;
use crate::testing::{files_in, import_files};

type Files = Vec<(String, Vec<u8>)>;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");

/// The files of a folder in `tests/formats`, with paths that begin at its name.
fn fixture(name: &str) -> Files {
    files_in(&Path::new(FIXTURES).join(name))
}

fn open(files: &Files, chunk_bytes: usize) -> Result<(Vec<Imported>, Store), OpenError> {
    import_files(&files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect::<Vec<_>>(), chunk_bytes)
}

fn texts(files: &[(&str, &str)]) -> Files {
    files.iter().map(|(path, text)| ((*path).into(), text.as_bytes().into())).collect()
}

fn runs(files: &Files) -> Vec<Run> {
    open(files, 4096).unwrap().0.into_iter().map(|imported| imported.run).collect()
}

fn fault(files: &Files) -> Fault {
    open(files, 4096).map(|(runs, _)| runs).unwrap_err().fault
}
