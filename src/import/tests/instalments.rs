//! An import that goes on gives what one that reads everything at once gives.

use std::rc::Rc;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use super::*;
use crate::import::Options;
use crate::import::incremental::Import;
use crate::store::memory::MemoryHost;
use crate::testing::{inputs, lines, seeded};

struct Follower {
    import: Import,
    store: Store,
}

impl Follower {
    fn new() -> Self {
        Self { import: Import::new(Options::default()), store: Store::new(Rc::new(MemoryHost)) }
    }

    /// Gives it files as they now stand, and returns how many chunks it read.
    fn poll(&mut self, files: &[(&str, &[u8])]) -> usize {
        let mut chunks = 0;
        let mut count = |_: &_, _: &dyn Fn() -> _| chunks += 1;
        pollster::block_on(self.import.read(inputs(files, 4096), false, &self.store, &mut count)).unwrap();
        chunks
    }

    fn so_far(&self) -> Result<Vec<String>, OpenError> {
        Ok(everything_in(&self.import.runs(&self.store)?, &self.store))
    }
}

/// Longer than the bytes that are gathered to tell a format, with a restart and with ids that the splits share.
fn long_rows(steps: impl Iterator<Item = u32>) -> Vec<u8> {
    let rows = steps.flat_map(|step| {
        ["train", "eval"].map(|split| {
            let prompt = format!("{split} {} {}", step % 7, "é😀 ".repeat(40));
            json!({"split": split, "step": step, "prompt_id": step % 7, "prompt": prompt, "reward": step % 3})
        })
    });
    lines(rows).into()
}

fn long_files() -> Vec<Files> {
    let padding = "é😀 ".repeat(80);
    let table: String = (0..200).map(|step| format!("{step},\"{padding}\n\",0.5\r\n")).collect();
    let outputs = (0..200).map(|at| {
        json!({"input": padding, "output": "a", "score": 1, "step": 1, "uid": format!("u{}_0_{}", at / 2, at % 2)})
    });
    vec![
        vec![("run.jsonl".into(), long_rows((0..100).chain(90..120)))],
        vec![("table.csv".into(), format!("step,prompt,score\r\n{table}").into())],
        vec![("rollouts/1.jsonl".into(), lines(outputs).into())],
    ]
}

proptest! {
    #![proptest_config(seeded(4))]

    /// Each instalment lets one file appear or grow, to a length that may end within a record or a character.
    #[test]
    fn a_run_read_in_instalments_equals_the_run_read_at_once(
        instalments in prop::collection::vec((any::<Index>(), any::<Index>()), 2..6),
    ) {
        for files in all_fixtures().into_iter().chain(long_files()) {
            let mut follower = Follower::new();
            let mut written = Files::new();
            let partly = instalments.iter().map(|(file, length)| {
                let (path, bytes) = file.get(&files);
                (path, bytes, length.index(bytes.len()))
            });
            let wholly = files.iter().rev().map(|(path, bytes)| (path, bytes, bytes.len()));
            let mut writes: Vec<_> = partly.collect();
            writes.sort_by_key(|&(.., length)| length);
            for (path, bytes, length) in writes.into_iter().chain(wholly) {
                written.retain(|(known, _)| known != path);
                written.push((path.clone(), bytes[..length].into()));
                follower.poll(&[(path, &bytes[..length])]);
                prop_assert_eq!(follower.so_far(), outcome(open(&written, usize::MAX)), "{} at {}", path, length);
            }
            let Follower { import, store } = follower;
            prop_assert_eq!(outcome(import.into_runs(&store).map(|runs| (runs, store))), outcome(open(&files, 4096)));
        }
    }
}

#[test]
fn a_file_that_has_grown_costs_only_its_new_bytes() {
    let mut follower = Follower::new();
    assert!(follower.poll(&[("run.jsonl", &long_rows(0..200))]) > 30);
    assert_eq!(follower.poll(&[("run.jsonl", &long_rows(0..202))]), 1);
    assert_eq!(follower.import.runs(&follower.store).unwrap()[0].run.rollouts.len(), 404);
}

#[test]
fn a_file_that_was_written_anew_is_read_again() {
    let mut follower = Follower::new();
    for bytes in [long_rows(0..20), long_rows(5..30), long_rows(1..3)] {
        follower.poll(&[("run.jsonl", &bytes)]);
        assert_eq!(follower.so_far(), outcome(open(&vec![("run.jsonl".into(), bytes)], 4096)));
    }
}
