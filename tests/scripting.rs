//! `rollouts`, `prompts`, `scalars` and `export`, run as a script runs them.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

const HACKED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/runs/hacked/rollouts.jsonl.gz");

/// Two questions at two checks, one training rollout, and a logged curve.
fn rows() -> String {
    let check = |step, id, reward: f64| {
        let completion = format!("{id} at {step}\u{1b}[31m\u{9b}");
        json!({"split": "eval", "step": step, "prompt_id": id, "prompt": format!("Why {id}?"), "completion": completion, "reward": reward})
    };
    let rows = [
        check(0, "a", 0.0),
        check(0, "b", 0.5),
        json!({"step": 1, "prompt_id": "t", "prompt": "How?", "completion": "So.", "reward": 0.25}),
        json!({"step": 1, "split": "train", "scalars": {"kl": 0.01}}),
        check(5, "b", 1.0),
        check(5, "a", 0.0),
    ];
    rows.map(|row| format!("{row}\n")).concat()
}

fn run_on(input: &str, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollscope"));
    let piped = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    child.wait_with_output().unwrap()
}

fn printed(arguments: &[&str]) -> String {
    let output = run_on(&rows(), arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn refusal(arguments: &[&str]) -> String {
    let output = run_on(&rows(), arguments);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    String::from_utf8(output.stderr).unwrap()
}

/// These fields of each line.
fn fields(arguments: &[&str], names: &[&str]) -> Value {
    let of_line = |line: &str| {
        let object: Value = serde_json::from_str(line).unwrap();
        Value::from_iter(names.iter().map(|name| object[name].clone()))
    };
    printed(arguments).lines().map(of_line).collect()
}

#[test]
fn rollouts_are_filtered_sorted_and_cut() {
    let listed = |flags: &[&str]| fields(&[&["rollouts", "--json", "-"], flags].concat(), &["step", "prompt_id"]);
    assert_eq!(listed(&[]), json!([[0, "a"], [0, "b"], [1, "t"], [5, "b"], [5, "a"]]));
    assert_eq!(listed(&["--filter", "reward > 0", "--sort", "highest", "--limit", "2"]), json!([[5, "b"], [0, "b"]]));
    assert_eq!(listed(&["--last-check", "--sort", "lowest"]), json!([[5, "a"], [5, "b"]]));
    assert_eq!(listed(&["--filter", "B AT 0"]), json!([[0, "b"]]));
    assert!(refusal(&["rollouts", "-", "--filter", "reward > 0 and rewrd < 1"]).contains("at character 16"));
}

#[test]
fn the_last_check_is_the_last_whole_one() {
    let answers = [(0, 40), (5, 40), (10, 40), (15, 3)].into_iter().flat_map(|(step, count)| {
        (0..count)
            .map(move |id| format!("{}\n", json!({"split": "eval", "step": step, "prompt_id": id, "reward": id % 2})))
    });
    let output = run_on(&answers.collect::<String>(), &["rollouts", "--json", "-", "--last-check"]);
    assert_eq!(String::from_utf8(output.stdout).unwrap().matches("\"step\":10").count(), 40);
    assert!(String::from_utf8(output.stderr).unwrap().contains("step 15 is partial"));
}

#[test]
fn listed_rollouts_are_a_run_again_and_keep_control_codes_from_the_terminal() {
    let (listed, table) = (printed(&["rollouts", "--json", "-"]), printed(&["rollouts", "-"]));
    assert!(!(listed.clone() + &table).contains(['\u{1b}', '\u{9b}']));
    assert!(table.contains("eval   5     1.00    Why b?  b at 5"), "{table}");
    assert_eq!(run_on(&listed, &["rollouts", "--json", "-"]).stdout, listed.as_bytes());
}

#[test]
fn prompts_are_over_the_rollouts_that_match() {
    let names = ["id", "text", "split", "rollouts", "mean_reward", "solve_rate", "class"];
    let expected = json!([
        ["t", "How?", "train", 1, 0.25, 1.0, "always_solved"],
        ["a", "Why a?", "eval", 2, 0.0, 0.0, "never_solved"],
        ["b", "Why b?", "eval", 2, 0.75, 1.0, "always_solved"],
    ]);
    assert_eq!(fields(&["prompts", "--json", "-"], &names), expected);
    let strict = ["prompts", "--json", "-", "--filter", "prompt_id = b", "--solved-above", "0.5"];
    assert_eq!(fields(&strict, &["solve_rate", "class"]), json!([[0.5, "mixed"]]));
}

#[test]
fn prompts_are_sorted_as_in_the_page() {
    let ids = |sort| fields(&["prompts", "--json", "-", "--sort", sort], &["id"]);
    assert_eq!(ids("highest"), json!([["b"], ["t"], ["a"]]));
    assert_eq!(ids("lowest"), json!([["a"], ["t"], ["b"]]));
    assert_eq!(ids("solved"), json!([["t"], ["b"], ["a"]]));
}

#[test]
fn scalars_are_the_logged_curves_and_those_of_the_rollouts() {
    let points = fields(&["scalars", "--json", "-"], &["split", "name", "step", "value"]);
    for point in [
        json!(["train", "kl", 1, 0.01]),
        json!(["eval", "mean_reward", 0, 0.25]),
        json!(["eval", "solve_rate", 5, 0.5]),
    ] {
        assert!(points.as_array().unwrap().contains(&point), "{point} is not in {points}");
    }
}

#[test]
fn what_is_lost_is_said_beside_the_rows() {
    let output = run_on(&(rows() + "{\"step\": 6, \"prom"), &["rollouts", "--json", "-"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("Part of the run is missing: 1 record"));
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 5);
}

#[test]
fn an_export_reopens_to_the_same_report_and_never_replaces_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.json");
    let saved = path.to_str().unwrap();
    for _ in 0..2 {
        printed(&["export", "--to", "json", "-", "-o", saved]);
    }
    let judged = |path| fields(&["report", "--json", path], &["verdict", "curves", "questions", "signals"]);
    assert_eq!(judged(saved), judged("-"));
    assert!(
        refusal(&["export", "--to", "csv", folder.path().to_str().unwrap(), "-o", saved])
            .contains("will not be replaced")
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    let grid = "\u{feff}Prompt id,Question,Step 0,Step 5\r\n\"a\",\"Why a?\",0,0\r\n\"b\",\"Why b?\",0.5,1\r\n";
    assert_eq!(printed(&["export", "--to", "csv", "-", "-o", "-"]), grid);
}

#[test]
fn a_report_has_leads_whose_filters_find_rollouts() {
    let leads = &fields(&["report", "--json", HACKED], &["leads"])[0][0];
    let (title, filter) = (leads[0]["title"].as_str().unwrap(), leads[0]["filter"].as_str().unwrap());
    assert!(printed(&["report", HACKED]).contains(title));
    assert_eq!(printed(&["rollouts", "--json", HACKED, "--filter", filter, "--limit", "3"]).lines().count(), 3);
}

#[cfg(not(feature = "site"))]
#[test]
fn a_program_without_the_viewer_says_how_to_get_one() {
    for arguments in [&["view"][..], &["export", "--to", "html", "-", "-o", "-"]] {
        assert!(refusal(arguments).contains("`make build`"));
    }
}
