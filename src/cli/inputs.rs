//! Paths on the command line, opened as runs.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::import::{self, Body, Input, Options};
use crate::run::Run;
use crate::store::Store;
use crate::store::disk::{DiskFile, DiskHost};

/// The flags that steer how files are read.
#[derive(clap::Args)]
pub struct ImportFlags {}

/// Every run in `paths`, the fullest first.
pub fn open(paths: &[PathBuf], _flags: &ImportFlags) -> Result<(Vec<Run>, Store), String> {
    let store = Store::new(Rc::new(DiskHost::default()));
    let runs = pollster::block_on(import::open(files(paths)?, &Options::default(), &store, &mut |_, _| {}));
    Ok((runs.map_err(|error| error.to_string())?, store))
}

pub fn files(paths: &[PathBuf]) -> Result<Vec<Input>, String> {
    let mut inputs = Vec::new();
    for path in paths {
        collect(path, &mut inputs).map_err(|error| format!("Cannot open {path:?}: {error}."))?;
    }
    Ok(inputs)
}

fn collect(path: &Path, inputs: &mut Vec<Input>) -> std::io::Result<()> {
    if !path.is_dir() {
        let body = Body::Stored(Rc::new(DiskFile::new(path)?));
        inputs.push(Input { path: path.to_string_lossy().replace('\\', "/"), body });
        return Ok(());
    }
    let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| collect(entry, inputs))
}
