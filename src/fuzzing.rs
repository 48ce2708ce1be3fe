//! What the fuzzer calls: a function a target, which panics when a promise is broken. See `fuzz/README.md`.

use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::base::json::{self, scan};
use crate::dataset::Dataset;
use crate::export::{self, Transcripts};
use crate::import::pack::{self, Pieces};
use crate::import::{self, Body, Found, Input, OpenError, Options};
use crate::report;
use crate::run::{Run, transcript};
use crate::select::filter::{self, Filter};
use crate::store::{Chunks, Host, ParquetDecoder, ReadError, Source, Store};
use crate::web::view::ViewState;

/// Whatever serde_json accepts has the same value here, and the two ways to find its end agree.
pub fn scanner(bytes: &[u8]) {
    let ours = json::parse(bytes);
    if let Ok(strict) = serde_json::from_slice::<Value>(bytes) {
        assert!(ours.as_ref().is_ok_and(|ours| is_same_json(ours, &strict)), "{ours:?} is not {strict}");
    } else if ours.is_ok() && bytes.iter().all(|byte| !b"\"NI".contains(byte)) {
        // Only strings and Python's bare words are read more leniently.
        assert!(serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok());
    }
    if ours.is_ok() {
        let value = bytes.trim_ascii();
        assert_eq!(scan::loose_end(&[value, b","].concat(), 0), Some(value.len()));
    }
}

/// serde_json reads `-0` as a float.
fn is_same_json(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a == b || (a.as_f64(), b.as_f64()) == (Some(0.0), Some(0.0)),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_json(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_same_json(a, b))
        }
        _ => a == b,
    }
}

/// Files, parted by a form feed, give a refusal or else runs whose text can be read and whose export
/// reopens to the same report. The export is read in small chunks.
pub fn importers(bytes: &[u8]) {
    let is_packed = bytes.iter().any(|&byte| byte < 9);
    let contents = bytes.splitn(if is_packed { 1 } else { 3 }, |&byte| byte == 0x0c);
    let files = ["run/data", "run/val/5.jsonl", "run/rollouts/1.jsonl"].into_iter().zip(contents);
    let Ok((runs, store)) = open(files, usize::MAX) else { return };
    for run in runs.iter().take(3) {
        for rollout in run.rollouts.iter().take(8) {
            let read = |text| json::parse(&pollster::block_on(store.read(text)).expect("kept")).expect("valid");
            let prompt = run.prompt_of(rollout).text.map(|text| text.within(&read(text.record())));
            transcript::conversation(&prompt.unwrap_or_default(), &read(rollout.text));
        }
        let mut document = Vec::new();
        let mut write = |piece: &[u8]| document.extend(piece);
        pollster::block_on(export::write_document(run, &store, Transcripts::All, &mut write)).expect("written");
        let (reopened, _) = open([("run.json", &document[..])], 61).expect("an export opens");
        let after = report::to_json(&reopened[0], &[]);
        for (key, value) in json::entries(&report::to_json(run, &[])) {
            assert_eq!(value, &after[key], "{key}");
        }
    }
}

/// Any link opens, as a view whose own link opens the same view.
pub fn links(bytes: &[u8]) {
    let (view, _) = ViewState::from_link(&String::from_utf8_lossy(bytes));
    assert_eq!(ViewState::from_link(&view.to_link()), (view, false));
}

/// Any text is a filter, plain text or an error that points within it, and can be completed anywhere.
pub fn filters(bytes: &[u8]) {
    thread_local! {
        static RUN: Run = {
            let document = include_bytes!("../tests/compatibility/run-1.json");
            open([("run.json", &document[..])], usize::MAX).expect("it opens").0.remove(0)
        };
    }
    let text = String::from_utf8_lossy(bytes);
    RUN.with(|run| {
        match Filter::read(&text, run) {
            Ok(Some(filter)) => {
                assert!(filter.matching(run, |rollout| rollout.step % 2 == 0).len() <= run.rollouts.len())
            }
            Ok(None) => {}
            Err(error) => assert!(text.get(error.range_bytes).is_some()),
        }
        for cursor_bytes in [text.len() / 2, text.len()] {
            assert!(text.get(filter::complete(&text, cursor_bytes, run).range_bytes).is_some());
        }
    });
}

/// Files, parted by a form feed, give a refusal or else a dataset whose rows can be shown and exported as JSON.
pub fn datasets(bytes: &[u8]) {
    let files = ["train.jsonl", "valid.jsonl"].into_iter().zip(bytes.splitn(2, |&byte| byte == 0x0c));
    let inputs = files.map(|(path, bytes)| input(path, bytes, 61)).collect();
    let store = Store::new(Rc::new(InMemory));
    let Ok(dataset) = pollster::block_on(Dataset::open(inputs, &store)) else { return };
    let rows = dataset.summary.rows();
    assert_eq!(pollster::block_on(dataset.window(0..rows, &store)).expect("kept").len(), rows);
    for file in 0..dataset.summary.files.len() {
        let mut lines = Vec::new();
        let written = pollster::block_on(dataset.export(file, &store, &mut |piece| lines.extend(piece))).expect("kept");
        let parsed = lines.split_inclusive(|&byte| byte == b'\n').map(json::parse);
        assert_eq!(parsed.collect::<Result<Vec<_>, _>>().map(|rows| rows.len()), Ok(written));
    }
}

/// A pack gives a refusal or else runs that can be reported on. Bytes with no form feed are a lone `run.json`.
/// Others are its pieces, and get a `run.json` to match, since a fuzzer cannot guess a hash.
pub fn packs(bytes: &[u8]) {
    let mut inputs = Vec::new();
    let mut run = json!({});
    let pieces = bytes.split(|&byte| byte == 0x0c).filter(|piece| piece.len() < bytes.len());
    for (kind, piece) in ["about", "rollouts", "prompts", "scalars", "logs"].into_iter().zip(pieces) {
        let columns = json::parse(piece).unwrap_or_default();
        let rows = json::entries(&columns).next().map_or(0, |(_, column)| json::list(column).len());
        let path = format!("{}/{:032x}.gz", pack::PIECES_FOLDER, xxh3_128(piece));
        let listed = json!({"path": path, "bytes": piece.len(), "rows": rows});
        run[kind] = if kind == "about" { listed } else { json!([listed]) };
        inputs.push(input(&path, piece, usize::MAX));
    }
    let manifest = json!({"format": "rollscope-pack", "version": 1, "runs": [run]}).to_string();
    inputs.push(input(pack::MANIFEST_FILE, if inputs.is_empty() { bytes } else { manifest.as_bytes() }, usize::MAX));
    let store = Store::new(Rc::new(InMemory));
    match pollster::block_on(import::open(
        inputs,
        &Options::default(),
        &store,
        &Pieces::without_fetching(),
        &mut |_, _| {},
    )) {
        Ok(Found::Runs(runs)) => {
            for imported in runs.iter().take(3) {
                assert!(report::to_json(&imported.run, &[]).is_object());
            }
        }
        Ok(Found::Index(..)) | Err(_) => {}
    }
}

fn open<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    chunk_bytes: usize,
) -> Result<(Vec<Run>, Store), OpenError> {
    let store = Store::new(Rc::new(InMemory));
    let inputs = files.into_iter().map(|(path, bytes)| input(path, bytes, chunk_bytes)).collect();
    let runs = pollster::block_on(import::open(
        inputs,
        &Options::default(),
        &store,
        &Pieces::without_fetching(),
        &mut |_, _| {},
    ))?;
    Ok((runs.into_runs()?.into_iter().map(|imported| imported.run).collect(), store))
}

fn input(path: &str, bytes: &[u8], chunk_bytes: usize) -> Input {
    Input { path: path.into(), body: Body::Stored(Rc::new(Bytes { bytes: bytes.to_vec().into(), chunk_bytes })) }
}

/// A host without Parquet. That crate's panics are caught, but the fuzzer would stop at each.
struct InMemory;

impl Host for InMemory {
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
        Ok(Rc::new(Bytes { bytes: bytes.into(), chunk_bytes: usize::MAX }))
    }

    fn parquet_decoder(&self, _size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>> {
        ready(Err("it is Parquet".into())).boxed_local()
    }
}

struct Bytes {
    bytes: bytes::Bytes,
    chunk_bytes: usize,
}

impl Source for Bytes {
    fn size_bytes(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let within = |offset: u64| offset.min(self.size_bytes()) as usize;
        Box::new(Self { bytes: self.bytes.slice(within(range.start)..within(range.end)), ..*self })
    }
}

impl Chunks for Bytes {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        let chunk = self.bytes.split_to(self.chunk_bytes.min(self.bytes.len()));
        buffer.extend_from_slice(&chunk);
        ready(Ok(!chunk.is_empty())).boxed_local()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::testing::files_in;

    #[test]
    fn seeds_and_inputs_that_once_failed_pass_every_target() {
        for folder in ["fuzz/regressions", "fuzz/seeds", "tests/formats", "tests/cases"] {
            for (name, bytes) in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
                for target in [scanner, importers, links, filters, datasets, packs] {
                    assert!(std::panic::catch_unwind(|| target(&bytes)).is_ok(), "{name}");
                }
            }
        }
    }
}
