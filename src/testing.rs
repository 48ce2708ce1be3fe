//! Helpers that the unit tests share.

use std::io::Write;
use std::path::Path;
use std::rc::Rc;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::import::{self, Body, Found, Imported, Input, OpenError, Options, pack::Pieces};
use crate::run::Run;
use crate::store::Store;
use crate::store::memory::{Memory, MemoryHost};

/// Property tests run the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| row.to_string() + "\n").collect()
}

/// The files of a test case but its `expected.json`, with paths that begin at the case's name.
pub fn files_in(path: &Path) -> Vec<(String, Vec<u8>)> {
    let name = path.file_name().unwrap().to_string_lossy();
    let Ok(entries) = path.read_dir() else { return vec![(name.into(), std::fs::read(path).unwrap())] };
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let files = paths.iter().filter(|path| !path.ends_with("expected.json")).flat_map(|path| files_in(path));
    files.map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)).collect()
}

pub fn inputs(files: &[(&str, &[u8])], chunk_bytes: usize) -> Vec<Input> {
    let stored = |bytes: &[u8]| Body::Stored(Rc::new(Memory { bytes: bytes.into(), chunk_bytes }));
    files.iter().map(|(path, bytes)| Input { path: (*path).into(), body: stored(bytes) }).collect()
}

pub fn open_inputs(inputs: Vec<Input>) -> Result<(Found, Store), OpenError> {
    let store = Store::new(Rc::new(MemoryHost));
    let found = pollster::block_on(import::open(
        inputs,
        &Options::default(),
        &store,
        &Pieces::without_fetching(),
        &mut |_, _| {},
    ))?;
    Ok((found, store))
}

pub fn import_files(files: &[(&str, &[u8])], chunk_bytes: usize) -> Result<(Vec<Imported>, Store), OpenError> {
    let (found, store) = open_inputs(inputs(files, chunk_bytes))?;
    Ok((found.into_runs()?, store))
}

/// [`import_files`], for a test that does not ask how the runs were read.
pub fn open_files(files: &[(&str, &[u8])], chunk_bytes: usize) -> Result<(Vec<Run>, Store), OpenError> {
    let (imported, store) = import_files(files, chunk_bytes)?;
    Ok((imported.into_iter().map(|imported| imported.run).collect(), store))
}

pub fn run_and_store(rows: impl IntoIterator<Item = Value>) -> (Run, Store) {
    let (mut runs, store) = open_files(&[("run.jsonl", lines(rows).as_bytes())], 4096).unwrap();
    (runs.remove(0), store)
}

pub fn run_of(rows: impl IntoIterator<Item = Value>) -> Run {
    run_and_store(rows).0
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
