//! Logs of curves as people's own loops write them, and the choice of a curve as the reward.

use std::rc::Rc;

use serde_json::{Value, json};

use super::*;
use crate::import::{self, Options, Role, Subject};
use crate::run::{Details, Step, logged};
use crate::store::memory::MemoryHost;
use crate::testing::{inputs, lines};

pub fn open_with(files: &[(&str, &str)], options: &Options) -> Result<Vec<Imported>, OpenError> {
    let files: Vec<(&str, &[u8])> = files.iter().map(|(path, text)| (*path, text.as_bytes())).collect();
    let store = Store::new(Rc::new(MemoryHost));
    let pieces = import::pack::Pieces::without_fetching();
    pollster::block_on(import::open(inputs(&files, 4096), options, &store, &pieces, &mut |_, _| {}))?.into_runs()
}

pub fn mapping(roles: &[(Role, &str)]) -> Options {
    let mapping = roles.iter().map(|&(role, name)| (role, name.into())).collect();
    Options { mappings: [(String::new(), mapping)].into(), ..Options::default() }
}

fn assuming(key: &str, choice: &str) -> Options {
    Options { overrides: [(key.into(), choice.into())].into(), ..Options::default() }
}

pub fn only_run(files: &[(&str, &str)]) -> Run {
    let mut runs = runs(&texts(files));
    assert_eq!(runs.len(), 1);
    runs.remove(0)
}

pub fn rewards(run: &Run, mode: &str) -> Vec<(Step, f64)> {
    run.scalars.series(mode, logged::MEAN_REWARD).map(|point| (point.step, point.value)).collect()
}

pub fn says(run: &Run, words: &str) -> bool {
    run.notices.listed.iter().any(|notice| notice.message.contains(words))
}

fn log_of(rows: Value) -> Run {
    only_run(&[("metrics.jsonl", &lines(rows.as_array().unwrap().clone()))])
}

#[test]
fn a_type_column_gives_the_split_and_the_first_reward_of_a_step_counts() {
    let run = log_of(json!([
        {"type": "config", "args": {"lr": 0.001}},
        {"type": "eval", "rl_step": 0, "reward": 0.125},
        {"type": "rollout", "rl_step": 1, "reward": 0.25},
        {"type": "train", "rl_step": 1, "optimizer_step": 1, "train_reward": 1.0},
        {"type": "train", "rl_step": 1, "optimizer_step": 2, "train_reward": 0.0},
        {"type": "final_eval", "rl_step": 1, "reward": 0.5},
        {"type": "test", "rl_step": 1, "reward": 0.75},
    ]));
    assert_eq!(rewards(&run, "train"), [(1, 0.25)]);
    assert_eq!(rewards(&run, "eval"), [(0, 0.125), (1, 0.5)]);
    assert_eq!(rewards(&run, "eval/test"), [(1, 0.75)]);
    assert_eq!((run.notices.skipped, run.restarts.len()), (0, 0));
    assert_eq!(run.details.0["config"]["args"]["lr"], 0.001);
}

#[test]
fn a_test_score_is_not_written_over_validations() {
    let run = only_run(&[("log.csv", "step,val_reward,test_reward\n0,0.25,0.5\n5,0.75,1\n")]);
    assert_eq!(rewards(&run, "eval"), [(0, 0.25), (5, 0.75)]);
    assert_eq!(rewards(&run, "eval/test"), [(0, 0.5), (5, 1.0)]);
}

#[test]
fn validation_goes_by_its_own_step_column_unless_that_only_counts_the_checks() {
    let side_by_side = "train_step,train_reward,eval_step,eval_reward\n1,0.1,0,0.25\n2,0.2,10,0.5\n3,0.3,,\n";
    assert_eq!(rewards(&only_run(&[("log.csv", side_by_side)]), "eval"), [(0, 0.25), (10, 0.5)]);
    let counted = "train_step,train_reward,eval_step,eval_reward\n5,0.1,0,0.25\n10,0.2,1,0.5\n";
    assert_eq!(rewards(&only_run(&[("log.csv", counted)]), "eval"), [(5, 0.25), (10, 0.5)]);

    let training = (1..=60).map(|step| json!({"_step": step * 2, "train/global_step": step, "train/reward": 0.5}));
    let late_check = json!({"_step": 121, "eval/global_step": 60, "eval/reward": 0.75});
    assert_eq!(rewards(&log_of(training.chain([late_check]).collect()), "eval"), [(60, 0.75)]);
}

#[test]
fn rows_with_no_step_change_no_reward() {
    let run = log_of(json!([
        {"step": 1.0, "reward": 0.25},
        {"step": 1.0, "grad_norm": 2.0},
        {"step": null, "queue": 3, "grad_norm": 9.0},
        {"step": 2.0, "reward": 0.5},
        {"eval_reward": 0.75},
        {"reward": 0.375},
    ]));
    assert_eq!(rewards(&run, "train"), [(1, 0.25), (2, 0.5)]);
    assert_eq!(rewards(&run, "eval"), [(2, 0.75)]);
    assert_eq!(["queue", "grad_norm"].map(|name| run.scalars.get("train", name, 1)), [Some(3.0), Some(2.0)]);
    assert!(run.notices.skipped == 1 && says(&run, "shown at the step before them"));
}

#[test]
fn a_step_under_another_name_or_none_is_announced() {
    let run = only_run(&[("log.csv", "epoch,update,avg_rewards\n1,1,0.25\n1,2,0.5\n2,3,0.75\n")]);
    assert_eq!(rewards(&run, "train"), [(1, 0.25), (2, 0.5), (3, 0.75)]);
    assert!(says(&run, "\"update\" is taken as the step") && says(&run, "\"avg_rewards\" is taken as the training"));

    let run = log_of(json!([
        {"epoch": 0.1, "loss": 1, "reward": 0.25},
        {"epoch": 0.1, "eval_reward": 0.5},
        {"epoch": 0.2, "loss": 1, "reward": 0.75},
    ]));
    assert_eq!((rewards(&run, "train"), rewards(&run, "eval")), (vec![(1, 0.25), (2, 0.75)], vec![(1, 0.5)]));
    assert!(says(&run, "numbered from 1"));
}

#[test]
fn a_spreadsheets_headings_and_total_row_change_nothing() {
    let csv = "Note,Step,Train Global Step,Train Reward\n,7,1,0.25\n,9,2,0.5\nTotal,16,3,0.75\n";
    assert_eq!(rewards(&only_run(&[("log.csv", csv)]), "train"), [(1, 0.25), (2, 0.5)]);
}

#[test]
fn nested_values_get_dotted_names() {
    let row = |step: u32| {
        json!({"step": step, "metrics": {"train/reward": 0.25, "optim": {"beta": 3}},
            "eval_results": {"sums": {"accuracy": 0.5}, "words": {"accuracy": 1.0}}})
    };
    let run = log_of(json!([row(1), row(2)]));
    assert_eq!(rewards(&run, "train"), [(1, 0.25), (2, 0.25)]);
    assert_eq!(run.scalars.get("train", "optim.beta", 2), Some(3.0));
    assert_eq!((rewards(&run, "eval/sums")[0], rewards(&run, "eval/words")[0]), ((1, 0.5), (1, 1.0)));
}

#[test]
fn a_log_that_is_named_for_validation_is_validation() {
    let files = [("eval_log.csv", "step,mean_reward\n0,0.25\n5,0.5\n")];
    assert_eq!(rewards(&only_run(&files), "eval"), [(0, 0.25), (5, 0.5)]);
    assert_eq!(rewards(&open_with(&files, &assuming("split", "train")).unwrap()[0].run, "train").len(), 2);
    assert_eq!(rewards(&only_run(&[("r.csv", "checkpoint,accuracy\n0,0.25\n5,0.5\n")]), "eval").len(), 2);
    let experiment = only_run(&[("grpo_test.csv", "step,mean_reward,grad_norm\n1,0.25,1\n2,0.5,1\n")]);
    assert_eq!(rewards(&experiment, "train").len(), 2);
}

#[test]
fn a_row_for_each_set_or_run_is_kept_apart() {
    let run = only_run(&[("scores.csv", "step,dataset,accuracy\n0,a,0.25\n0,b,0.5\n9,a,0.75\n9,b,1\n")]);
    assert_eq!(rewards(&run, "eval/a"), [(0, 0.25), (9, 0.75)]);
    assert_eq!(rewards(&run, "eval/b"), [(0, 0.5), (9, 1.0)]);

    let by_environment = only_run(&[("log.csv", "step,env,reward,loss\n1,a,0.25,1\n1,b,0.5,1\n2,a,1,1\n2,b,0,1\n")]);
    assert_eq!(rewards(&by_environment, "train"), []);
    assert_eq!(by_environment.scalars.get("train", "reward in b", 1), Some(0.5));

    let seeds = runs(&texts(&[("all.csv", "seed,step,mean_reward\n1,1,0.25\n1,2,0.5\n2,1,0.75\n2,2,1\n")]));
    let curves: Vec<_> = seeds.iter().map(|run| rewards(run, "train")).collect();
    assert_eq!(curves, [[(1, 0.25), (2, 0.5)], [(1, 0.75), (2, 1.0)]]);
}

#[test]
fn sets_are_lifted_out_of_names_but_parts_of_the_reward_are_not() {
    let run = log_of(json!([{"step": 5, "val/text/test_score": 2.0, "val/success_rate": 0.25}]));
    assert_eq!((rewards(&run, "eval"), run.scalars.get("eval", "success_rate", 5)), (vec![(5, 2.0)], Some(0.25)));
    let run = log_of(json!([{"step": 5, "eval/a/score": 0.25, "eval/a/num_errors": 1, "eval/b/c/score": 0.5}]));
    assert_eq!((rewards(&run, "eval/a"), rewards(&run, "eval/b/c")), (vec![(5, 0.25)], vec![(5, 0.5)]));
    let run = log_of(json!([{"step": 5, "train/format/score": 1, "eval/format/score": 1, "train/reward": 1}]));
    assert_eq!(run.scalars.modes().collect::<Vec<_>>(), ["eval", "train"]);
    assert_eq!(rewards(&run, "eval"), []);
}

#[test]
fn a_summary_needs_a_step_from_its_path() {
    let summary = r#"{"num_examples": 8, "accuracy": 0.5, "temperature": 1.0}"#;
    assert_eq!(rewards(&only_run(&[("checkpoint-40/results.json", summary)]), "eval"), [(40, 0.5)]);
    assert!(matches!(fault(&texts(&[("results.json", summary)])), Fault::Settings(_)));
    let settings = r#"{"lr": 0.1, "reward_weights": {"accuracy": 1}, "loss_weights": [1, 2, 3], "final_step": 9}"#;
    assert!(open(&texts(&[("checkpoint-40/run.json", settings)]), 4096).is_err());
}

#[test]
fn curves_are_found_in_any_shape_of_document() {
    for document in [
        json!({"steps": [1, 2, 3], "reward": [0.25, 0.5, 0.75], "eval_steps": [1, 3], "eval_reward": [0, 1]}),
        json!({"step": [1, 2, 3], "reward": [0.25, 0.5, 0.75], "val_reward": [0, "n/a", 1]}),
        json!({"steps": [1, 2, 3], "reward": [0.25, 0.5, 0.75], "val_reward": {"1": 0, "3": 1}}),
        json!({"reward": [[1, 0.25], [2, 0.5], [3, 0.75]], "val_reward": [[1, 0], [3, 1]]}),
        json!({"1": {"reward": 0.25, "val_reward": 0}, "2": {"reward": 0.5}, "3": {"reward": 0.75, "val_reward": 1}}),
        json!({"step": {"0": 1, "1": 2, "2": 3}, "reward": {"0": 0.25, "1": 0.5, "2": 0.75},
            "val_reward": {"0": 0, "1": null, "2": 1}}),
        json!({"config": {"betas": [0.9, 0.99]}, "history": {
            "train": {"step": [1, 2, 3], "reward": [0.25, 0.5, 0.75]},
            "eval": [{"step": 1, "reward": 0}, {"step": 3, "reward": 1}]}}),
    ] {
        let run = only_run(&[("history.json", &format!("{document:#}"))]);
        assert_eq!(rewards(&run, "train"), [(1, 0.25), (2, 0.5), (3, 0.75)], "{document}");
        assert_eq!(rewards(&run, "eval"), [(1, 0.0), (3, 1.0)], "{document}");
    }
}

#[test]
fn a_list_that_has_no_steps_is_reported_and_not_placed() {
    let run = only_run(&[("h.json", r#"{"loss": [3, 2, 1], "reward": [0.25, 0.5, 0.75], "val_reward": [0, 1]}"#)]);
    assert_eq!((rewards(&run, "train").len(), rewards(&run, "eval").len()), (3, 0));
    assert!(says(&run, "numbered from 1") && says(&run, "\"val_reward\", since no list of steps"));
    for no_curve in [r#"{"rewards": [1, 0, 1, 1]}"#, r#"{"accuracy_by_level": {"1": 0.9, "2": 0.5}}"#] {
        assert!(open(&texts(&[("h.json", no_curve)]), 4096).is_err(), "{no_curve}");
    }
}

#[test]
fn two_histories_in_one_document_are_two_runs() {
    let document = json!({"grpo": [{"step": 1, "reward": 0.25}], "ppo": [{"step": 1, "reward": 0.5}]});
    let runs = runs(&texts(&[("h.json", &document.to_string())]));
    assert_eq!(runs.iter().map(|run| rewards(run, "train")).collect::<Vec<_>>(), [[(1, 0.25)], [(1, 0.5)]]);
}

const LOG: [(&str, &str); 1] = [("log.csv", "step,reward,f1,heldout,val/reward,val/f1\n1,1,2,3,4,5\n2,1,2,3,4,5\n")];

#[test]
fn any_curve_can_be_named_as_either_reward() {
    for (options, train, eval) in [
        (Options::default(), Some(1.0), Some(4.0)),
        (assuming("train_reward", "f1"), Some(2.0), Some(4.0)),
        (assuming("eval_reward", "f1"), Some(1.0), Some(5.0)),
        (assuming("eval_reward", "val/f1"), Some(1.0), Some(5.0)),
        (assuming("eval_reward", "heldout"), Some(1.0), Some(3.0)),
        (assuming("eval_reward", "train/f1"), Some(1.0), Some(2.0)),
        (assuming("eval_reward", "none"), Some(1.0), None),
        (mapping(&[(Role::Reward, "f1")]), Some(2.0), Some(5.0)),
        (mapping(&[(Role::Reward, "val/f1")]), Some(1.0), Some(5.0)),
    ] {
        let run = &open_with(&LOG, &options).unwrap()[0].run;
        let found = ["train", "eval"].map(|mode| run.scalars.get(mode, logged::MEAN_REWARD, 1));
        assert_eq!(found, [train, eval], "{options:?}");
    }
}

#[test]
fn each_choice_on_offer_can_be_taken_and_no_other() {
    let Imported { run, provenance } = open_with(&LOG, &Options::default()).unwrap().remove(0);
    assert!(run.notices.listed.is_empty());
    let subjects: Vec<Subject> = provenance.guesses.iter().map(|guess| guess.subject).collect();
    assert_eq!(subjects, [Subject::TrainingReward, Subject::ValidationReward]);
    for guess in provenance.guesses {
        for choice in &guess.choices {
            let again = open_with(&LOG, &assuming(&guess.key, choice)).unwrap().remove(0).provenance.guesses;
            assert!(again.iter().any(|made| made.key == guess.key && made.chosen == *choice), "{choice}");
        }
    }
    for options in [assuming("eval_reward", "bleu"), mapping(&[(Role::Reward, "bleu")])] {
        assert!(matches!(open_with(&LOG, &options).unwrap_err().fault, Fault::Choice(_)));
    }
}

#[test]
fn a_named_curve_outranks_the_metric_that_the_trainer_declares() {
    let log = r#"{"step": 0, "data": {"val-core/a/acc/mean@1": 0.25, "val-aux/a/f1/mean@1": 0.5}}"#;
    let run = &open_with(&[("log.jsonl", log)], &assuming("eval_reward", "val-aux/a/f1/mean@1")).unwrap()[0].run;
    assert_eq!((rewards(run, "eval"), run.details.text(Details::VALIDATION_METRIC)), (vec![(0, 0.5)], None));
}

#[test]
fn the_reward_subject_still_names_a_curve() {
    let files = [("log.csv", "step,train/a,train/accuracy\n1,1,2\n2,1,2\n")];
    assert_eq!(rewards(&open_with(&files, &assuming("reward", "a")).unwrap()[0].run, "train"), [(1, 1.0), (2, 1.0)]);
}

#[test]
fn samples_between_a_logs_rows_leave_its_curves_whole() {
    let run = log_of(json!([
        {"type": "train", "step": 1, "mean_reward": 0.25},
        {"type": "eval", "step": 1, "val_reward": 0.5},
        {"type": "sample_rollout", "step": 1, "problem": "1+1", "ground_truth": "2", "response": "2"},
        {"type": "train", "step": 2, "mean_reward": 0.75},
    ]));
    assert_eq!((rewards(&run, "train"), rewards(&run, "eval")), (vec![(1, 0.25), (2, 0.75)], vec![(1, 0.5)]));
    assert_eq!(run.rollouts.len(), 1);
}

#[test]
fn steps_that_start_again_with_each_epoch_are_counted_on() {
    for first in [0, 1] {
        let row = |count: u32| json!({"epoch": count / 12, "step": first + count % 12, "train/reward": count});
        let run = log_of((0..36).map(row).collect());
        let expected: Vec<(Step, f64)> = (0..36).map(|count| (first + count, count.into())).collect();
        assert_eq!((rewards(&run, "train"), run.restarts), (expected, Vec::new()));
    }
}

#[test]
fn rows_follow_a_second_header_and_a_cut_number_is_not_read() {
    let run = only_run(&[("log.csv", "step,loss,reward\n1,9,0.25\n2,9,0.5\nstep,reward,loss\n3,0.75,9\n4,1,0.")]);
    assert_eq!(rewards(&run, "train"), [(1, 0.25), (2, 0.5), (3, 0.75)]);
    assert!(says(&run, "cut off"));
}
