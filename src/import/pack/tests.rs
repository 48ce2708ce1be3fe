use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::manifest::Piece;
use super::{Folder, Pieces};
use crate::export::pack::{PieceWriter, write};
use crate::import::Found;
use crate::import::OpenError;
use crate::store::{ReadError, Store};
use crate::testing::{inputs, lines, open_inputs, seeded};

type Files = Vec<(String, Vec<u8>)>;

impl PieceWriter for Files {
    fn put(&mut self, path: &str, bytes: &[u8]) -> Result<(), String> {
        self.retain(|(known, _)| known != path);
        self.push((path.into(), bytes.into()));
        Ok(())
    }
}

pub fn open(files: &[(String, Vec<u8>)]) -> Result<(Found, Store), OpenError> {
    let files: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
    open_inputs(inputs(&files, 4096))
}

/// The pieces, left uncompressed, and then `run.json`.
pub fn packed(files: &[(String, Vec<u8>)]) -> Files {
    let (found, store) = open(files).unwrap();
    let mut writer = Files::new();
    let manifest = pollster::block_on(write(&found.into_runs().unwrap(), &store, &mut writer)).unwrap();
    writer.push(("run.json".into(), manifest.to_string().into()));
    writer
}

fn small_pack() -> (Files, Value) {
    let row = |step| json!({"step": step, "prompt": "Q", "completion": "A", "components": {"right": 1}});
    let mut files = packed(&[("run.jsonl".into(), lines([row(1), row(2)]).into())]);
    let manifest = serde_json::from_slice(&files.pop().unwrap().1).unwrap();
    (files, manifest)
}

fn refusal(mut files: Files, manifest: &Value) -> Option<String> {
    files.push(("run.json".into(), manifest.to_string().into()));
    let opened = open(&files).and_then(|(found, _)| found.into_runs());
    opened.map(|runs| crate::report::to_json(&runs[0].run, &[])).err().map(|error| error.to_string())
}

#[test]
fn a_manifest_that_lies_is_refused_with_the_reason() {
    let outside = "not a piece inside its own folder";
    let lies = [
        ("/version", json!(2), "format version 2, and this viewer reads up to version 1"),
        ("/runs", json!([]), "lists no runs"),
        ("/runs/0/about/path", json!("../secret.gz"), outside),
        ("/runs/0/about/path", json!("pieces/../../00000000000000000000000000000000.gz"), outside),
        ("/runs/0/about/path", json!("https://other.test/pieces/00000000000000000000000000000000.gz"), outside),
        ("/runs/0/about/path", json!("pieces/00000000000000000000000000000000.gz"), "is missing"),
        ("/runs/0/rollouts/0/rows", json!(1e30), "limit of 5 million rollouts"),
        ("/runs/0/rollouts/0/rows", json!(3), "does not have the 3 rows"),
        ("/runs/0/prompts/0/rows", json!(u64::MAX), "limit of 1 GiB of memory"),
        ("/runs/0/prompts", json!([]), "names a prompt that the pack does not list"),
        ("/runs/0/rollouts/0/bytes", json!(1e15), "limit of 16 GiB"),
        ("/runs/0/rollouts/0/bytes", json!(1e9), "limit of 64 MiB"),
        ("/runs/0/rollouts/0/bytes", json!(10), "does not have the size"),
        ("/runs/0/rollouts/0/bytes", json!(-1), "gives no bytes"),
    ];
    for (place, lie, reason) in lies {
        let (files, mut manifest) = small_pack();
        *manifest.pointer_mut(place).unwrap() = lie;
        let message = refusal(files, &manifest).unwrap();
        assert!(message.contains(reason) && message.contains("run.json"), "{place}: {message}");
    }
}

#[test]
fn the_cache_evicts_the_least_recently_used_piece_and_forgets_failures() {
    let fetched = Rc::new(RefCell::new(Vec::new()));
    let log = fetched.clone();
    let pieces = Pieces::new(move |_, path| {
        log.borrow_mut().push(path.to_string());
        async { Err(ReadError::Short) }.boxed_local()
    });
    let folder = Folder { pieces, manifest_path: "run.json".into() };
    // Two fit in the cache, beside the one that is asked for.
    let [a, b, c, d] = [1, 2, 3, 4].map(|hash| Piece { hash, size_bytes: 16 << 20, rows: 1 });
    let _pending = [a, b, c, a, d, a, b].map(|piece| folder.load(piece));
    assert_eq!(fetched.take(), [a, b, c, d, b].map(Piece::path));

    for _ in 0..2 {
        assert_eq!(pollster::block_on(folder.load(b)), Err(ReadError::Short));
    }
    assert_eq!(fetched.take(), [b.path()]);
}

#[test]
fn a_piece_with_one_digit_changed_is_refused() {
    let (mut files, manifest) = small_pack();
    for (_, bytes) in &mut files {
        *bytes = String::from_utf8_lossy(bytes).replace("\"step\":[1,2]", "\"step\":[1,3]").into();
    }
    assert!(refusal(files, &manifest).unwrap().contains("is damaged"));
}

proptest! {
    #![proptest_config(seeded(400))]

    /// The block is given a fitting name, so that the change gets past the hash.
    #[test]
    fn a_block_with_any_cell_changed_opens_or_is_refused_by_name(
        table in prop::sample::select(&["rollouts", "prompts"][..]),
        column in any::<prop::sample::Index>(),
        cell in prop::sample::select(&["null", "-1", "7", "4294967295", "1e300", "\"x\"", "[9,1]", "[0]", "{}"][..]),
    ) {
        let (mut files, mut manifest) = small_pack();
        let entry = &mut manifest["runs"][0][table][0];
        let (_, bytes) = files.iter().find(|(path, _)| entry["path"] == **path).unwrap();
        let mut block: Value = serde_json::from_slice(bytes).unwrap();
        let columns = block.as_object_mut().unwrap();
        let at = column.index(columns.len());
        columns.values_mut().nth(at).unwrap()[0] = serde_json::from_str(cell).unwrap();
        let piece = Piece::of(block.to_string().as_bytes(), entry["rows"].as_u64().unwrap());
        files.push((piece.path(), block.to_string().into()));
        *entry = piece.to_value();
        prop_assert!(refusal(files, &manifest).is_none_or(|message| message.starts_with("Cannot open \"run.json\"")));
    }
}

#[test]
fn rows_put_in_early_leave_most_later_pieces_as_they_were() {
    let row =
        |at: u32| json!({"step": at / 10, "prompt": "Q", "completion": format!("{at} ").repeat(800), "reward": 1});
    let pack = |first| packed(&[("run.jsonl".into(), lines((first..2000).map(row)).into())]);
    let (before, after) = (pack(20), pack(0));
    let kept = after.iter().filter(|file| before.contains(file)).count();
    assert!(after.len() > 12 && after.len() - kept <= 5, "{kept} of {}", after.len());
}

#[test]
fn a_row_that_only_mentions_the_format_is_a_row() {
    let row = json!({"step": 1, "prompt": "rollscope-pack", "reward": 1});
    let (found, _) = open(&[("run.json".into(), row.to_string().into())]).unwrap();
    assert_eq!(found.into_runs().unwrap()[0].run.rollouts.len(), 1);
}

#[test]
fn an_index_takes_only_web_addresses_and_known_versions() {
    let index = |version, url| json!({"format": "rollscope-index", "version": version, "runs": [{"url": url}]});
    for url in ["javascript:alert(1)", " data:,x", "java\nscript:x", "file:///run.json", ""] {
        assert!(refusal(Vec::new(), &index(1, url)).unwrap().contains("run 1 has the url"), "{url:?}");
    }
    assert!(refusal(Vec::new(), &index(2, "a.json")).unwrap().contains("format version 2"));
}
