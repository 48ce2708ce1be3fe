//! A trainer's records stay in their file where they can, and read the same as those that were spooled.

use std::cell::Cell;

use futures::future::LocalBoxFuture;
use serde_json::{Value, json};

use super::*;
use crate::base::json;
use crate::import::{Body, Input};
use crate::store::{Host, ParquetDecoder, ReadError, Source};
use crate::testing::{lines, open_inputs};

/// Counts what it is given to keep.
#[derive(Default)]
struct Counting(Cell<usize>);

impl Host for Counting {
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
        self.0.update(|kept| kept + bytes.len());
        MemoryHost.keep(bytes)
    }

    fn parquet_decoder(&self, size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>> {
        MemoryHost.parquet_decoder(size_bytes)
    }
}

fn reply(at: usize) -> String {
    format!("{} \"quoted\" café\nreply number {at}.", "Thinking it over. ".repeat(20))
}

/// The run's rows, and how many bytes were spooled for them.
fn rows_and_spooled_bytes(path: &str, text: &str) -> (Vec<Value>, usize) {
    let host = Rc::new(Counting::default());
    let (store, pieces) = (Store::new(host.clone()), Pieces::without_fetching());
    let files = inputs(&[(path, text.as_bytes())], 4096);
    let found = pollster::block_on(import::open(files, &Options::default(), &store, &pieces, &mut |_, _| {}));
    let run = found.unwrap().into_runs().unwrap().remove(0).run;
    let rows = run.rollouts.iter().map(|rollout| json::parse(&pollster::block_on(store.read(rollout.text)).unwrap()));
    (rows.map(Result::unwrap).collect(), host.0.get())
}

#[test]
fn a_verl_dump_and_a_table_are_not_copied() {
    let dump = lines((0..50).map(|at| json!({"input": "Q", "output": reply(at), "score": 1, "step": 1, "acc": 0.5})));
    let table = lines((0..50).map(|at| json!({"question": "Q", "response": reply(at), "grade": 1, "global_step": 1})));
    let csv_row = |at| format!("Q,\"{}\",1,1\r\n", reply(at).replace('"', "\"\""));
    let csv = format!("\u{feff}question,response,grade,global_step\r\n{}", String::from_iter((0..50).map(csv_row)));
    for text in [dump, table, csv] {
        let (rows, spooled_bytes) = rows_and_spooled_bytes("1.jsonl", &text);
        assert_eq!(spooled_bytes, 0);
        assert_eq!([&rows[49]["prompt"], &rows[49]["completion"]], [&json!("Q"), &json!(reply(49))]);
        assert_eq!(rows[49]["reward"].as_f64(), Some(1.0));
    }
}

#[test]
fn rows_below_another_header_are_read_again_by_that_one() {
    let csv = "step,prompt,completion,reward\n1,Why?,First,0\nstep,completion,prompt,reward\n2,Second,Why?,1\n";
    let (rows, _) = rows_and_spooled_bytes("rows.csv", csv);
    assert_eq!([&rows[0]["completion"], &rows[1]["completion"]], ["First", "Second"]);
}

#[test]
fn a_long_prompt_is_the_same_however_its_spaces_are_spelt() {
    let row =
        |space: &str| format!(r#"{{"question": "{}Why{space}not?", "grade": 1, "global_step": 1}}"#, "So. ".repeat(50));
    let (rows, _) = rows_and_spooled_bytes("rows.jsonl", &[" ", "\u{a0}", r"\u00a0", r"\u00A0"].map(row).join("\n"));
    assert_eq!(rows.iter().filter(|row| row["prompt"] == rows[0]["prompt"]).count(), 4);
}

#[test]
fn every_sample_reads_the_same_from_a_stream() {
    for name in fixture_names() {
        let files = fixture(&name);
        let borrowed: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
        let as_stream = |Input { path, body }| {
            let Body::Stored(source) = body else { unreachable!() };
            Input { path, body: Body::Stream { chunks: source.read(0..source.size_bytes()), size_bytes: None } }
        };
        let streamed = open_inputs(inputs(&borrowed, 4096).into_iter().map(as_stream).collect());
        let streamed = streamed.and_then(|(found, store)| Ok((found.into_runs()?, store)));
        assert_eq!(outcome(streamed), outcome(open(&files, 4096)), "{name}");
    }
}
