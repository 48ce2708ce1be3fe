//! What files say of a run beside its rollouts and curves: its checkpoints, its metric, and how it ended.

use serde_json::json;

use super::*;
use crate::analysis::metric::Metric;
use crate::run::Details;
use crate::testing::lines;

fn verl_log() -> String {
    let line = |step: u32| {
        let data = json!({"critic/score/mean": 0.1, "val-core/sums/acc/mean@1": f64::from(step) / 100.0});
        json!({"step": step, "data": data})
    };
    lines([0, 10, 20].map(line))
}

/// The checkpoints of `out/exp.jsonl`, given the other files that were opened with it.
fn saved_steps(others: &[&str]) -> Vec<u32> {
    let log = verl_log();
    let mut files = vec![("out/exp.jsonl", log.as_str())];
    files.extend(others.iter().map(|&path| (path, "weights")));
    runs(&texts(&files))[0].checkpoints.iter().map(|checkpoint| checkpoint.step).collect()
}

#[test]
fn a_folder_is_a_checkpoint_only_while_it_holds_a_model() {
    let kept = "out/global_step_20/actor/model.pt";
    assert_eq!(saved_steps(&["out/global_step_10/data.pt", kept, "out/rollouts/step_5/batch.bin"]), [20]);
}

#[test]
fn of_two_experiments_checkpoints_only_those_under_the_runs_name_are_its_own() {
    assert_eq!(saved_steps(&["saved/exp/checkpoint-10/model.bin", "saved/other/checkpoint-20/model.bin"]), [10]);
    assert!(saved_steps(&["out/a/checkpoint-10/model.bin", "out/b/checkpoint-20/model.bin"]).is_empty());
}

#[test]
fn verls_accuracy_is_the_metric_by_either_of_its_names() {
    let run = &runs(&texts(&[("exp.jsonl", &verl_log())]))[0];
    let default = Metric::default_for(run);
    assert_eq!((default.name.as_str(), default.is_declared), ("acc", true));
    assert_eq!(Metric::chosen(run, "val-core/sums/acc/mean@1"), Some(default));
}

#[test]
fn an_inspect_log_that_failed_keeps_its_error() {
    let mut files = fixture("inspect-json");
    files.retain(|(path, _)| path.ends_with("capitals.json"));
    let mut log: serde_json::Value = serde_json::from_slice(&files[0].1).unwrap();
    log["status"] = "error".into();
    log["error"] = json!({"message": "Rate limit", "traceback": "Traceback: solver.py"});
    files[0].1 = log.to_string().into();
    let run = &runs(&files)[0];
    let error = run.last_error().unwrap();
    assert!(run.details.has_failed());
    assert_eq!((error.message.as_str(), error.traceback.as_deref()), ("Rate limit", Some("Traceback: solver.py")));
}

#[test]
fn a_download_that_holds_part_of_its_answers_gets_a_caveat() {
    let answer = json!({"id": "a", "datasource_item": {"messages": []}, "results": [{"name": "grader", "score": 1}]});
    let download = json!({"run_name": "Step 0", "total_items": 50, "items": [answer]}).to_string();
    let run = &runs(&texts(&[("Step_0.json", &download)]))[0];
    assert_eq!(run.details.number(Details::ANSWERS_PER_CHECK), Some(50.0));
    let caveats = crate::report::to_json(run, &[])["verdict"]["caveats"].to_string();
    assert!(caveats.contains("at most 1 of the 50 answers"), "{caveats}");
}
