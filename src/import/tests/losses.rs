//! Whatever of a run is lost is an error or a caveat, and what was never the run's is neither.

use futures::future::LocalBoxFuture;
use serde_json::json;

use super::*;
use crate::analysis::Analysis;
use crate::store::{Host, ParquetDecoder, ReadError, Source};
use crate::testing::{gzip, lines};

fn dump(step: u32) -> String {
    lines(["a", "b"].map(|input| json!({"input": input, "output": "x", "score": 1, "step": step})))
}

/// The caveat about losses of a folder of two dumps and these files.
fn caveat_beside(others: &[(&str, &[u8])]) -> Option<String> {
    let mut files = texts(&[("run/1.jsonl", &dump(1)), ("run/2.jsonl", &dump(2))]);
    files.extend(others.iter().map(|(path, bytes)| (path.to_string(), bytes.to_vec())));
    let run = runs(&files).remove(0);
    let caveats = crate::report::summary(&run, &Analysis::of(&run)).verdict.caveats;
    caveats.into_iter().next().filter(|first| first.starts_with("Part of the run is missing"))
}

#[test]
fn the_first_caveat_counts_what_was_skipped_or_cut_off() {
    let cut = dump(3) + "{\"input\": \"c";
    let expected = "Part of the run is missing: 1 record could not be read, and 2 files are cut off or unreadable. \
                    The figures are of the rest.";
    let caveat = caveat_beside(&[("run/3.jsonl", cut.as_bytes()), ("run/4.jsonl", b""), ("run/5.jsonl", &[0; 99])]);
    assert_eq!(caveat.as_deref(), Some(expected));
    assert!(caveat_beside(&[("run/log.jsonl.gz", b"\x1f\x8b\x08\0\0")]).unwrap().contains("1 file is cut off"));
}

#[test]
fn files_that_were_never_the_runs_are_no_loss() {
    let others: [(&str, &[u8]); 4] = [
        ("run/notes.txt", b"Hello"),
        ("run/empty.log", b""),
        ("run/1.png", b"\x89PNG"),
        ("run/t.csv", b"step,reward\n"),
    ];
    assert_eq!(caveat_beside(&others), None);
}

#[test]
fn images_do_not_count_towards_the_limit_on_files() {
    let mut files = texts(&[("run/z/1.jsonl", &dump(1))]);
    files.extend((0..=crate::base::limits::MAX_FILES).map(|at| (format!("run/{at}.png"), Vec::new())));
    assert_eq!(runs(&files)[0].rollouts.len(), 2);
}

struct Full;

impl Host for Full {
    fn keep(&self, _bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
        Err(ReadError::NoRoom("the disk is full.".into()))
    }

    fn parquet_decoder(&self, size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>> {
        MemoryHost.parquet_decoder(size_bytes)
    }
}

#[test]
fn a_host_with_no_room_ends_the_import_and_says_so() {
    let table = |step| format!("step,prompt,completion,reward\n{step},a,{},1\n", "x".repeat(700_000));
    let [first, second] = [1, 2].map(|step| gzip(table(step).as_bytes()));
    let files = inputs(&[("run/1.csv.gz", &first), ("run/2.csv.gz", &second)], 1 << 16);
    let (store, pieces) = (Store::new(Rc::new(Full)), Pieces::without_fetching());
    let found = pollster::block_on(import::open(files, &Options::default(), &store, &pieces, &mut |_, _| {}));
    assert_eq!(found.err().unwrap().to_string(), "Cannot open \"run/2.csv.gz\": the disk is full.");
}

#[test]
fn limits_count_what_is_read() {
    let dump = |step: u32, score: f64| {
        format!("{}\n", serde_json::json!({"input": "Why?", "output": "So.", "score": score, "step": step}))
    };
    let images = (0..100_001).map(|number| (format!("run/images/{number}.png"), Vec::new()));
    let beside_images: Files = images.chain([("run/rollouts/1.jsonl".into(), dump(1, 1.0).into())]).collect();
    assert_eq!(runs(&beside_images)[0].rollouts.len(), 1);

    let mut sweep = Files::new();
    for run in 0..2000 {
        let score = f64::from(run) / 2000.0;
        let logged = serde_json::json!({"step": 1, "data": {"critic/score/mean": score}});
        sweep.push((format!("sweep/run{run}/rollouts/1.jsonl"), dump(1, score).into()));
        sweep.push((format!("sweep/run{run}/validation/0.jsonl"), dump(0, score).into()));
        sweep.push((format!("sweep/run{run}/logs/metrics.jsonl"), format!("{logged}\n").into()));
    }
    assert_eq!(runs(&sweep).len(), 2000);
}

#[test]
fn a_summary_with_a_key_of_the_run_file_is_no_loss() {
    let rows = "{\"step\": 1, \"prompt\": \"Why?\", \"reward\": 1}\n";
    let damaged_files =
        |other: &str| runs(&texts(&[("a/run.jsonl", rows), ("a/other.json", other)]))[0].notices.damaged_files;
    assert_eq!(damaged_files("{\n\"note\": \"x\",\n\"rollouts\": 320\n}"), 0);
    assert_eq!(damaged_files("{\n\"rollouts\": [\n{\"step\": 1, \"rew"), 1);
}
