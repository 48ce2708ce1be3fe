//! `rollscope pack`, run as a user runs it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;

use serde_json::{Value, json};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn rollscope(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_rollscope")).current_dir(folder).args(arguments).output().unwrap()
}

fn printed(folder: &Path, arguments: &[&str]) -> String {
    let output = rollscope(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn refusal(folder: &Path, arguments: &[&str]) -> String {
    let output = rollscope(folder, arguments);
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

fn report(folder: &Path, path: &str) -> Value {
    serde_json::from_str(&printed(folder, &["report", "--json", path])).unwrap()
}

fn write_run(path: &Path, steps: u32) {
    let row =
        |step| json!({"step": step, "prompt": "Q", "completion": format!("{step} ").repeat(2000), "reward": step % 2});
    fs::write(path, (0..steps).map(|step| row(step).to_string() + "\n").collect::<String>()).unwrap();
}

fn pieces(pack: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let entries = pack.join("pieces").read_dir().unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.path(), entry.metadata().unwrap().modified().unwrap())).collect()
}

#[test]
fn a_real_run_gives_the_same_report_from_under_two_percent_of_its_bytes() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    let compressed = fs::File::open(format!("{ROOT}/examples/runs/healthy/rollouts.jsonl.gz")).unwrap();
    let mut original = Vec::new();
    flate2::read::GzDecoder::new(compressed).read_to_end(&mut original).unwrap();
    fs::write(here.join("run.jsonl"), &original).unwrap();
    printed(here, &["pack", "run.jsonl", "-o", "site"]);

    let manifest = fs::read_to_string(here.join("site/run.json")).unwrap();
    // The pieces that the manifest does not name hold text, which a report needs only for its leads.
    for path in pieces(&here.join("site")).into_keys() {
        if !manifest.contains(path.file_name().unwrap().to_str().unwrap()) {
            fs::remove_file(path).unwrap();
        }
    }
    let needed_bytes: u64 = pieces(&here.join("site")).keys().map(|path| path.metadata().unwrap().len()).sum();
    assert!((needed_bytes as usize + manifest.len()) * 50 < original.len(), "{needed_bytes}");
    let mut expected = report(here, "run.jsonl");
    (expected["leads"], expected["advantaged"]) = (Value::Null, Value::Null);
    assert!(report(here, "site") == expected && report(here, "site/run.json") == expected);
}

#[test]
fn packing_again_rewrites_only_the_end_and_removes_only_its_own_stale_pieces() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    let site = here.join("site");
    write_run(&here.join("run.jsonl"), 400);
    printed(here, &["pack", "run.jsonl", "-o", "site"]);
    let before = pieces(&site);
    assert!(printed(here, &["pack", "run.jsonl", "-o", "site"]).contains("(0 written, 0 removed)"));

    let other_files =
        ["index.html", "pieces/notes.txt", "pieces/0123456789abcdef0123456789abcdef.gz"].map(|name| site.join(name));
    for path in &other_files {
        fs::write(path, "not ours").unwrap();
    }
    write_run(&here.join("run.jsonl"), 410);
    assert!(printed(here, &["pack", "run.jsonl", "-o", "site"]).contains(" 2 removed)"));
    let after = pieces(&site);
    assert_eq!(before.iter().filter(|&(path, time)| after.get(path) == Some(time)).count(), before.len() - 2);
    assert!(before.len() > 6 && other_files.iter().all(|path| path.exists()));
    assert_eq!(report(here, "site"), report(here, "run.jsonl"));
}

#[test]
fn a_pack_that_fails_part_way_leaves_the_previous_one_whole() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    write_run(&here.join("old.jsonl"), 10);
    write_run(&here.join("new.jsonl"), 200);
    printed(here, &["pack", "old.jsonl", "-o", "site"]);
    printed(here, &["pack", "new.jsonl", "-o", "trial"]);
    // A folder in the place of the block, which is written after the text.
    let manifest: Value = serde_json::from_slice(&fs::read(here.join("trial/run.json")).unwrap()).unwrap();
    fs::create_dir(here.join("site").join(manifest["runs"][0]["rollouts"][0]["path"].as_str().unwrap())).unwrap();
    assert!(refusal(here, &["pack", "new.jsonl", "-o", "site"]).contains("Cannot write"));
    // Packing it reads every piece, text included.
    printed(here, &["pack", "site/run.json", "-o", "copy"]);
    assert_eq!(report(here, "copy"), report(here, "old.jsonl"));
}

#[test]
fn a_damaged_piece_is_named_and_packing_again_mends_it() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    write_run(&here.join("run.jsonl"), 3);
    printed(here, &["pack", "run.jsonl", "-o", "site"]);
    for path in pieces(&here.join("site")).keys() {
        fs::write(path, &fs::read(path).unwrap()[..20]).unwrap();
    }
    assert!(refusal(here, &["report", "site"]).contains(".gz\" is damaged"));
    printed(here, &["pack", "run.jsonl", "-o", "site"]);
    assert_eq!(report(here, "site")["counts"]["rollouts"], 3);
}

#[test]
fn an_output_inside_the_input_is_not_read_back() {
    for output in ["run/site", "run"] {
        let scratch = tempfile::tempdir().unwrap();
        let here = scratch.path();
        fs::create_dir(here.join("run")).unwrap();
        write_run(&here.join("run/rows.jsonl"), 3);
        printed(here, &["pack", "run", "-o", output]);
        let again = printed(here, &["pack", "run", "-o", output]);
        assert!(again.starts_with("Packed 3 rollouts") && again.contains("(0 written"), "{again}");
    }
}

#[test]
fn a_run_file_in_the_way_is_not_replaced() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    let original = fs::read(format!("{ROOT}/examples/runs/four-questions/run.json")).unwrap();
    fs::write(here.join("run.json"), &original).unwrap();
    assert!(refusal(here, &["pack", "run.json", "-o", "."]).contains("is not a pack"));
    assert_eq!(fs::read(here.join("run.json")).unwrap(), original);
}

#[test]
fn a_pack_of_version_1_still_opens() {
    let scratch = tempfile::tempdir().unwrap();
    let frozen = format!("{ROOT}/tests/compatibility/pack-1");
    let report = report(scratch.path(), &frozen);
    assert_eq!(report["run"], json!({"name": "frozen (simulated)", "status": "complete"}));
    assert_eq!(
        report["counts"],
        json!({"prompts": 3, "rollouts": 6, "unscored": 1, "errors": 1, "skipped": 0, "damaged_files": 0})
    );
    let means = |split: &str| {
        Value::from_iter(report["curves"][split].as_array().unwrap().iter().map(|it| it["mean_reward"].clone()))
    };
    assert_eq!(means("train"), json!([0.5, 0.75]));
    assert_eq!(means("eval"), json!([0.25, 0.875]));
    assert_eq!(report["components"]["right"]["train"][0]["mean_reward"], 0.375);
    assert_eq!(report["questions"][0]["text"], "Name a river.");
    assert_eq!(report["questions"][1]["text"], "Où est Lyon ?");
    assert_eq!(report["comparisons"].as_array().unwrap().len(), 1);
    assert!(printed(scratch.path(), &["pack", &frozen, "-o", "copy"]).starts_with("Packed 9 rollouts"));
}

#[test]
fn a_pack_that_fails_or_is_killed_leaves_nothing_that_reads_as_a_run() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    write_run(&here.join("run.jsonl"), 200);
    printed(here, &["pack", "run.jsonl", "-o", "killed"]);
    let manifest: Value = serde_json::from_slice(&fs::read(here.join("killed/run.json")).unwrap()).unwrap();
    fs::remove_file(here.join("killed/run.json")).unwrap();
    assert!(refusal(here, &["report", "killed"]).contains("pieces of a pack, without the run.json"));

    let obstacle = here.join("failed").join(manifest["runs"][0]["rollouts"][0]["path"].as_str().unwrap());
    fs::create_dir_all(&obstacle).unwrap();
    assert!(refusal(here, &["pack", "run.jsonl", "-o", "failed"]).contains("Cannot write"));
    assert_eq!(pieces(&here.join("failed")).into_keys().collect::<Vec<_>>(), [obstacle]);
}

#[test]
fn a_pack_of_a_run_that_is_cut_off_keeps_the_caveat() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    let whole = fs::read(format!("{ROOT}/examples/runs/healthy/rollouts.jsonl.gz")).unwrap();
    fs::write(here.join("run.jsonl.gz"), &whole[..whole.len() / 4]).unwrap();
    printed(here, &["pack", "run.jsonl.gz", "-o", "site"]);
    for flags in [&[][..], &["--markdown"], &["--json"]] {
        let shown = printed(here, &[&["report", "site"], flags].concat());
        assert!(shown.split_whitespace().collect::<Vec<_>>().join(" ").contains("1 file is cut off"), "{shown}");
    }
}
