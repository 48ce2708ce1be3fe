//! `rollscope check`, run as a user runs it.

use std::process::Command;

use serde_json::{Value, json};

const ROW: &str = r#"{"messages": [{"role": "user", "content": "2+2?"}], "target": 4}"#;

/// The exit status, and what was printed to either stream.
fn check(files: &[(&str, &str)], arguments: &[&str]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollscope"));
    let output = command.current_dir(&folder).arg("check").args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_leak_is_a_warning_and_does_not_fail() {
    let (status, printed) = check(&[("train.jsonl", ROW), ("valid.jsonl", ROW)], &["--json", "."]);
    let result: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((status, &result["rows"]), (0, &json!({"train.jsonl": 1, "valid.jsonl": 1})));
    assert_eq!(result["over_all_files"], json!({"rows": 2, "prompts": 1, "errors": 0, "warnings": 1}));
    assert_eq!((&result["reference_fields"], &result["problems"][0]["kind"]), (&json!(["target"]), &json!("leak")));
}

#[test]
fn an_error_fails_with_its_line_and_without_escape_codes() {
    let rows = format!("{ROW}\n{}\n", ROW.replace("user", r"\u001b[31mred\u0007"));
    let (status, printed) = check(&[("rows.jsonl", &rows)], &["rows.jsonl"]);
    assert_eq!(status, 1);
    assert!(printed.contains("rows.jsonl:2: error: Message 1 has the role “red”."), "{printed:?}");
}

#[test]
fn what_cannot_be_read_exits_with_two() {
    assert_eq!(check(&[], &["missing.jsonl"]).0, 2);
    let (status, printed) = check(&[("rows.json", &format!("[{ROW}]"))], &["rows.json"]);
    assert!(status == 2 && printed.contains("one JSON object on each line"), "{printed}");
}
