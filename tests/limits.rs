//! Input at and past each limit, read by the command line under a cap on memory and processor time.
//!
//! The four largest need an optimised build, so they are ignored by default. `make limits` runs them.

#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::{Command, Output};

use flate2::write::GzEncoder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// All that a browser gives WebAssembly.
const MEMORY_KIB: u64 = 4 << 20;
/// Far more than any case needs. It turns a hang into a failure.
const PROCESSOR_SECONDS: u32 = 150;
const MIB: usize = 1 << 20;
const ROW: &str = "{\"step\":1,\"prompt_id\":\"a\",\"reward\":1}\n";

fn run(name: &str, bytes: &[u8], flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let capped = format!("ulimit -v {MEMORY_KIB} && ulimit -t {PROCESSOR_SECONDS} && exec \"$@\"");
    let mut command = Command::new("sh");
    command.current_dir(&folder).args(["-c", &capped, "sh", env!("CARGO_BIN_EXE_rollscope"), "report"]);
    command.args(flags).arg(name).output().unwrap()
}

#[track_caller]
fn opened_as<Report: DeserializeOwned>(bytes: impl AsRef<[u8]>) -> Report {
    let output = run("input", bytes.as_ref(), &["--json"]);
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn opened(bytes: impl AsRef<[u8]>) -> Value {
    opened_as(bytes)
}

/// Builds none of the rest of the report, which for a large run takes seconds.
#[track_caller]
fn counts(bytes: impl AsRef<[u8]>) -> Value {
    #[derive(Deserialize)]
    struct Report {
        counts: Value,
    }
    opened_as::<Report>(bytes).counts
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, words: &str) {
    let output = run("input", bytes.as_ref(), &[]);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{}: {message}", output.status);
    assert!(message.starts_with("rollscope: Cannot open \"input") && message.contains(words), "{message}");
}

/// Between two good rows, `row` is all that is lost.
#[track_caller]
fn assert_skipped(row: &str, words: &str) {
    let report = opened(format!("{ROW}{row}\n{ROW}"));
    let notice = &report["notices"][0];
    assert_eq!([&report["counts"]["rollouts"], &report["counts"]["skipped"], &notice["line"]], [2, 1, 2]);
    assert!(notice["message"].as_str().unwrap().contains(words), "{notice}");
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A small gzip file that unpacks to `start`, and then `piece` over and over.
fn bomb(start: &str, piece: &str, times: usize) -> Vec<u8> {
    [gzip(start), gzip(piece).repeat(times)].concat()
}

fn joined(count: usize, separator: &str, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect::<Vec<_>>().join(separator)
}

fn row_at(step: impl std::fmt::Display) -> String {
    format!("{{\"step\":{step},\"prompt_id\":\"a\",\"reward\":1}}")
}

fn row_with(field: &str, value: &str) -> String {
    format!("{{\"step\":1,\"prompt_id\":\"b\",\"reward\":1,\"{field}\":{value}}}")
}

fn document_with(field: &str, value: &str) -> String {
    format!("{{\"format\":\"rollscope\",\"version\":1,\"rollouts\":[{ROW}],\"{field}\":{value}}}")
}

/// A zip archive of stored entries that all point at `content`, and claim `size_bytes`.
fn zip(names: &[String], content: &str, size_bytes: u32) -> Vec<u8> {
    let numbers =
        [crc32fast::hash(content.as_bytes()), content.len() as u32, size_bytes].map(u32::to_le_bytes).concat();
    let entry = [b"PK\x03\x04", &[0; 10][..], &numbers, &[0; 4], content.as_bytes()].concat();
    let listed = |name: &String| {
        [b"PK\x01\x02", &[0; 12][..], &numbers, &(name.len() as u16).to_le_bytes(), &[0; 16], name.as_bytes()].concat()
    };
    let directory: Vec<u8> = names.iter().flat_map(listed).collect();
    let extent = [directory.len() as u32, entry.len() as u32].map(u32::to_le_bytes).concat();
    [&entry[..], &directory, b"PK\x05\x06", &[0; 8], &extent, &[0; 2]].concat()
}

/// A Parquet file with one column and no data, whose footer claims these sizes.
fn parquet(rows: u64, unpacked_bytes: u64, packed_bytes: u64) -> Vec<u8> {
    // Thrift's compact form: the next field is a 64-bit number, doubled and written seven bits at a time.
    let number = |value: u64| {
        let mut bytes = vec![0x16];
        for group in 0..8 {
            let more_follows = if group < 7 { 0x80 } else { 0 };
            bytes.push(((value * 2) >> (7 * group)) as u8 | more_follows);
        }
        bytes
    };
    let footer = [
        &b"\x15\x02\x19\x2c\x48\x01m\x15\x02\x00\x15\x0a\x25\x00\x18\x06reward\x00"[..],
        &number(rows),
        b"\x19\x1c\x19\x1c\x26\x08\x1c\x15\x0a\x19\x15\x00\x19\x18\x06reward\x15\x00",
        &number(rows),
        &number(unpacked_bytes),
        &number(packed_bytes),
        b"\x26\x08\x00\x00",
        &number(unpacked_bytes),
        &number(rows),
        b"\x00\x00",
    ]
    .concat();
    [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}

#[test]
fn nesting() {
    let nested = |levels: usize| row_with("prompt", &("[".repeat(levels - 1) + &"]".repeat(levels - 1)));
    assert_eq!(opened(nested(128))["counts"]["rollouts"], 1);
    assert_skipped(&nested(129), "limit of 128 levels");
    assert_refused(nested(1_000_000), "limit of 128 levels");
    assert_refused("[".repeat(1_000_000), "limit of 128 levels");
}

#[test]
fn one_huge_line() {
    let of_size =
        |bytes: usize| row_with("note", &format!("\"{}\"", "x".repeat(bytes - row_with("note", "\"\"").len())));
    assert_eq!(opened(format!("{ROW}{}\n", of_size(64 * MIB)))["counts"]["rollouts"], 2);
    assert_refused(format!("{ROW}{}\n", of_size(64 * MIB + 1)), "limit of 64 MiB");
    assert_refused(bomb("{\"prompt\":\"", &"x".repeat(MIB), 20_000), "limit of 64 MiB");
}

#[test]
fn a_record_of_tiny_values() {
    assert_skipped(&row_with("messages", &format!("[{}0]", "0,".repeat(4_000_000))), "limit of 4 million values");
}

#[test]
fn absurd_steps() {
    for step in ["4294967296", "1e300", "-1", "0.5"] {
        assert_skipped(&row_at(step), "limit of 4,294,967,295");
    }
    let steps = ["0", "1", "2", "4294967293", "4294967294", "4294967295"].map(row_at).join("\n");
    let report = opened(format!("{steps}\n{}", steps.replace("{", "{\"split\":\"eval\",")));
    assert_eq!([&report["curves"]["train"][5]["step"], &report["curves"]["eval"][5]["step"]], [u32::MAX; 2]);
}

#[test]
fn too_many_names() {
    let named = |count, value: &str| format!("{{{}}}", joined(count, ",", |name| format!("\"n{name}\":{value}")));
    let scalars =
        |count| document_with("scalars", &format!("{{\"train\":{}}}", named(count, "[{\"step\":1,\"value\":1}]")));
    for fitting in [row_with("metrics", &named(10_000, "1")), scalars(10_000)] {
        assert_eq!(opened(fitting)["counts"]["rollouts"], 1);
    }
    assert_refused(row_with("components", &named(10_001, "1")), "limit of 10,000 distinct");
    assert_refused(scalars(10_001), "limit of 10,000 distinct");
}

#[test]
fn too_many_columns_runs_and_baselines() {
    assert_refused(format!("step,reward{}\n1,1\n", ",x".repeat(20_000)), "limit of 20,000 columns");
    let runs = |count| format!("run,step,prompt,reward\n{}", joined(count, "\n", |run| format!("r{run},1,a,1")));
    assert_eq!(opened(runs(1000))["other_runs"].as_array().unwrap().len(), 999);
    assert_refused(runs(1001), "limit of 1,000 runs");
    assert_refused(document_with("baselines", &format!("[{}{{}}]", "{},".repeat(1000))), "limit of 1,000 runs");
}

#[test]
fn archives_within_archives() {
    let packed = |levels| (0..levels).fold(ROW.as_bytes().to_vec(), |bytes, _| gzip(bytes));
    assert_eq!(opened(packed(4))["counts"]["rollouts"], 1);
    assert_refused(packed(5), "limit of 4 levels");
}

#[test]
fn a_zip_that_lies_about_sizes() {
    let names = |count| Vec::from_iter((0..count).map(|index| format!("{index}.jsonl")));
    assert_eq!(opened(zip(&names(1), ROW, ROW.len() as u32))["counts"]["rollouts"], 1);
    assert_refused(zip(&names(5), ROW, u32::MAX - 1), "limit of 16 GiB");
    assert_refused(zip(&names(1), ROW, 5), "cut off or damaged");
}

#[test]
fn a_parquet_footer_that_lies_about_sizes() {
    assert_refused(parquet(1 << 40, 8, 0), "limit of 5 million rollouts");
    assert_refused(parquet(1, 1 << 40, 0), "16 GiB unpacked");
    assert_refused(parquet(1, 8, 1 << 40), "cut off or damaged");
    assert_refused(parquet(4_000_000, 8, 0), "cut off or damaged");
}

#[test]
fn a_parquet_page_that_trips_the_decoder_shows_no_panic() {
    let mut file = include_bytes!("formats/trl-folder/completions/completions_00001.parquet").to_vec();
    // With these, a column's pages use a dictionary that the decoder was never given.
    file[244] = 2;
    file[1313] = 125;
    assert_refused(file, "cut off or damaged");
}

#[test]
fn text_that_would_fill_the_memory() {
    let line = format!("\"{}\",", "x".repeat(MIB));
    assert_refused(bomb("{\"format\":\"rollscope\",\"logs\":[", &line, 8000), "limit of 1 GiB of memory");
}

#[test]
fn many_checkpoints_in_reverse_order() {
    let checkpoints = joined(100_000, ",", |index| format!("{{\"step\":{}}}", 100_000 - index));
    assert_eq!(opened(document_with("checkpoints", &format!("[{checkpoints}]")))["counts"]["skipped"], 0);
}

// The next three inputs are sized so that quadratic work would run past the cap on processor time.

#[test]
fn steps_that_fall_back_thousands_of_times() {
    let rows = joined(200_000, "\n", |index| row_at(index / 10 * 8 + index % 10));
    assert_eq!(counts(rows)["rollouts"], 200_000);
}

#[test]
fn a_new_component_at_every_step() {
    let row = |step| format!("{{\"step\":{step},\"prompt_id\":\"a\",\"components\":{{\"{step}\":1}}}}");
    assert_eq!(opened(joined(10_000, "\n", row))["components"]["9999"]["train"][0]["step"], 9999);
}

/// Padding every row would make 40 million cells. Of the shapes with so many, this one is about the quickest to read.
#[test]
fn short_rows_under_a_wide_header() {
    let header = format!("step,prompt,reward{}\n", joined(4000, "", |name| format!(",c{name}")));
    assert_eq!(counts(header + &"1,a,1\n".repeat(10_000))["rollouts"], 10_000);
}

#[test]
fn a_flood_of_bad_records_is_counted_and_not_listed() {
    let report = opened(format!("{ROW}{}", "x\n\n".repeat(100_000)));
    assert_eq!(report["counts"]["skipped"], 100_000);
    assert!(report["notices"].as_array().unwrap().len() < 300);
}

#[test]
#[ignore = "unpacks 16 GiB; run it with `make limits`"]
fn an_archive_that_unpacks_without_end() {
    let blank_line = " ".repeat(16 * MIB - 1) + "\n";
    assert_eq!(opened(bomb(ROW, &blank_line, 1023))["counts"]["rollouts"], 1);
    assert_refused(bomb(ROW, &blank_line, 2000), "limit of 16 GiB");
}

#[test]
#[ignore = "reads 5 million rollouts; run it with `make limits`"]
fn too_many_rollouts() {
    assert_eq!(opened(bomb("", &ROW.repeat(10_000), 500))["counts"]["rollouts"], 5_000_000);
    assert_refused(bomb(ROW, &ROW.repeat(10_000), 500), "limit of 5 million rollouts");
}

#[test]
#[ignore = "reads millions of records; run it with `make limits`"]
fn tiny_records_without_end() {
    for (key, item) in [("logs", "0,"), ("unknown", "[0],"), ("checkpoints", "{\"step\":1},")] {
        let start = format!("{{\"format\":\"rollscope\",\"{key}\":[");
        assert_refused(bomb(&start, &item.repeat(MIB), 1000), "limit of 1 GiB of memory");
    }
    assert_refused(bomb(ROW, &"x\n".repeat(MIB), 1000), "limit of 5 million of its records");
    let metrics = format!("{{{}}}", joined(1000, ",", |name| format!("\"{name}\":0")));
    assert_refused(bomb("", &(row_with("metrics", &metrics) + "\n").repeat(100), 2000), "limit of 100 million");
    let tags = format!("[{}]", joined(256, ",", |tag| tag.to_string()));
    let tagged = joined(50_000, "\n", |id| format!("{{\"step\":1,\"prompt_id\":{id},\"reward\":1,\"tags\":{tags}}}"));
    assert_refused(tagged, "limit of 1 GiB of memory");
}

#[test]
#[ignore = "reads 100,000 files; run it with `make limits`"]
fn too_many_files() {
    let names = Vec::from_iter((0..100_001).map(|index| format!("{index}.jsonl")));
    assert_refused(zip(&names, ROW, ROW.len() as u32), "limit of 100,000 files");
    let names = Vec::from_iter((0..5001).map(|index| format!("run{index}a/rows.jsonl")));
    assert_refused(zip(&names, ROW, ROW.len() as u32), "limit of 5,000 separate runs");
}

#[test]
fn escape_codes_never_reach_the_terminal() {
    const CODES: &str = "\x1b[31m\x1b]0;title\x07\u{9b}2J\r\x08\x7f\u{202e}";
    let text = |field: &str| format!("{field}{CODES}.");
    let answers = |name: &str| {
        let mut rollouts = Vec::new();
        for step in 0..8 {
            for question in 0..4 {
                rollouts.push(json!({
                    "split": "eval", "step": step, "prompt_id": text(&format!("id{question}")), "error": text("error"),
                    "prompt": text(&format!("{name}{question}")),
                    "tags": {"validation_set": text(&format!("set{}", question % 2))},
                    "components": {text("component"): f64::from(step) / 10.0, text("flat"): 0.0},
                }));
            }
        }
        rollouts
    };
    let mut document = json!({
        "format": "rollscope", "version": 1, "rollouts": answers("question"),
        "run": {"name": text("name"), "status": text("status"), "model": text("model"), "config": {text("key"): CODES}},
        "checkpoints": Value::from_iter((0..8).map(|step| json!({"step": step, "id": text("checkpoint")}))),
        "baselines": [{"name": text("baseline"), "rollouts": answers("question")}],
        "logs": [{"level": "ERROR", "message": text("log"), "traceback": text("traceback")}],
        "imported": {"notices": [{"file": text("file"), "message": text("notice")}]},
    });
    document["rollouts"].as_array_mut().unwrap().push(json!({"split": text("split"), "reward": 1}));
    let inputs = [
        (document.to_string(), "name"),
        (json!({"format": "rollscope", "version": text("future")}).to_string(), "future"),
        (json!({text("stranger"): 1}).to_string(), "stranger"),
        (format!("prompt,\"{}\",b\nq,0.5,0.25\nr,0.5,0.75\n", text("column")), "column"),
        (format!("step,reward,\"{}\"\n", text("header")), "header"),
        (format!("run,step,prompt,reward\n\"{}\",1,a,1\n\"{}\",1,a,1\n", text("sweep1"), text("sweep2")), "sweep1"),
    ];
    for (input, quoted) in inputs {
        for flags in [&[][..], &["--json"], &["--markdown"], &["--run", "absent"]] {
            let output = run(&text("path"), input.as_bytes(), flags);
            let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(shown.contains(quoted), "{flags:?}: {shown:?}");
            assert!(!shown.contains(|it: char| (it.is_control() && it != '\n') || it == '\u{202e}'), "{shown:?}");
        }
    }
}
