//! Simulated output of Castform's command line.

use serde_json::{Value, json};

use crate::run::Run;
use crate::store::Store;

fn open(files: &[(&str, Value)]) -> (Vec<Run>, Store) {
    let files: Vec<_> = files.iter().map(|(path, value)| ((*path).into(), format!("{value:#}").into())).collect();
    let (found, store) = crate::import::pack::tests::open(&files).unwrap();
    (found.into_runs().unwrap().into_iter().map(|imported| imported.run).collect(), store)
}

fn report(files: &[(&str, Value)]) -> Value {
    let (runs, _) = open(files);
    assert_eq!(runs.len(), 1);
    crate::report::to_json(&runs[0], &[])
}

fn status(status: &str) -> Value {
    json!({"latestStep": 5, "modes": ["train", "eval"], "errorCount": 1, "status": status})
}

fn summary() -> Value {
    let example = |id, text, mean| {
        let history = json!([{"step": 5, "meanReward": mean}]);
        json!({"promptMessageId": id, "promptText": text, "rewardHistory": history})
    };
    let examples = [example("qa", "Name a ri…", 0.5), example("qb", "Name a mo…", 0.25)];
    json!({"mode": "eval", "mode_average": 0.375, "examples": examples})
}

fn heatmap(prefix: &str, rewards: [f64; 2]) -> Value {
    (0..2).map(|at| json!({"id": format!("{prefix}{at}"), "step": 5, "totalReward": rewards[at]})).collect()
}

fn rollout() -> Value {
    json!({
        "promptMessages": [{"role": "user", "content": "Name a river"}],
        "messages": [{"role": "assistant", "content": "Nile"}],
        "rewards": [{"name": "right", "value": 0.75}, {"name": "brief", "value": 0.25}],
        "totalReward": 1.0, "step": 5, "gold": "Any river",
    })
}

fn every_shape() -> [(&'static str, Value); 7] {
    [
        ("bot/status.json", status("failed")),
        ("bot/scalars.json", json!({"mode": "train", "scalars": {"reward/mean": [{"step": 1, "value": 0.5}]}})),
        (
            "bot/logs.json",
            json!([{"createdAt": "2026-01-01", "level": "ERROR", "content": "no GPU", "traceback": null}]),
        ),
        ("bot/rollouts.json", summary()),
        ("bot/more/one.json", heatmap("a", [0.0, 1.0])),
        ("bot/more/two.json", heatmap("b", [0.5, 0.0])),
        ("bot/more/rollout.json", rollout()),
    ]
}

#[test]
fn each_shape_opens_alone() {
    let counts = every_shape().map(|file| open(&[file]).0[0].rollouts.len());
    assert_eq!(counts, [0, 0, 0, 0, 2, 2, 1]);
}

#[test]
fn the_shapes_join_into_one_run_with_no_rollout_counted_twice() {
    let report = report(&every_shape());
    assert_eq!(
        (&report["run"], &report["counts"]["rollouts"]),
        (&json!({"name": "bot", "status": "failed"}), &json!(4))
    );
    assert_eq!(report["curves"]["train"][0]["mean_reward"], 0.5);
    assert_eq!(
        ["mean_reward", "max_reward"].map(|name| report["curves"]["eval"][0][name].as_f64()),
        [Some(0.375), Some(0.75)]
    );
    assert_eq!([0, 1].map(|at| report["questions"][at]["id"].as_str()), [Some("qa"), Some("qb")]);

    let (runs, store) = open(&every_shape());
    let record: Value =
        serde_json::from_slice(&pollster::block_on(store.read(runs[0].rollouts[1].text)).unwrap()).unwrap();
    assert_eq!((&record["id"], &record["reference"]), (&json!("a1"), &json!("Any river")));
    assert_eq!(runs[0].logs[0].message, "no GPU");
}

#[test]
fn a_summary_gives_a_mean_and_nothing_that_needs_rollouts() {
    let report = report(&[("rollouts.json", summary())]);
    let figures = ["mean_reward", "max_reward", "solve_rate"].map(|name| report["curves"]["eval"][0][name].as_f64());
    assert_eq!((figures, &report["counts"]["rollouts"]), ([Some(0.375), None, None], &json!(0)));
}

#[test]
fn a_heatmap_that_fits_no_prompt_is_given_to_none_unless_its_name_says() {
    let with_heatmap = |path| report(&[("rollouts.json", summary()), (path, heatmap("x", [1.0, 1.0]))]);
    assert_eq!(with_heatmap("heatmap.json")["questions"], json!([]));
    assert_eq!(with_heatmap("heatmap-qb.json")["questions"][0]["id"], "qb");
}

#[test]
fn two_folders_with_a_status_each_are_two_runs() {
    let (runs, _) = open(&[("a/s.json", status("active")), ("b/s.json", status("failed")), ("b/x/r.json", rollout())]);
    let sizes: Vec<_> = runs.iter().map(|run| (run.name(), run.rollouts.len())).collect();
    assert_eq!(sizes, [("b".into(), 1), ("a".into(), 0)]);
}
