//! The steps that a path gives, and those that it only seems to.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;
use crate::run::Split;
use crate::testing::lines;

fn answers(questions: std::ops::Range<u32>) -> Vec<u8> {
    lines(questions.map(|number| json!({"question": format!("Add {number}."), "response": "1", "score": 1}))).into()
}

/// The splits and steps of each run.
fn steps(files: Files) -> Vec<Vec<(Split, Step)>> {
    let of_run = |run: &Run| run.rollouts.iter().map(|rollout| (rollout.split, rollout.step)).collect::<BTreeSet<_>>();
    runs(&files).iter().map(|run| of_run(run).into_iter().collect()).collect()
}

#[test]
fn folders_that_differ_by_a_step_are_one_run() {
    let file = |step: u32, questions| (format!("out/grpo_step_{step:06}/samples.jsonl"), answers(questions));
    assert_eq!(steps(vec![file(5, 0..4), file(10, 0..4)]), [[(Split::Eval, 5), (Split::Eval, 10)]]);
    assert_eq!(steps(vec![file(5, 0..4), file(10, 4..8)]), [[(Split::Train, 5), (Split::Train, 10)]]);
    assert_eq!(steps(vec![file(5, 0..4)]), [[(Split::Eval, 0)]]);
}

#[test]
fn runs_named_for_their_length_stay_two() {
    let log = |steps: u32| {
        let rows = (1..=steps).map(|step| json!({"step": step, "train/reward": f64::from(step) / f64::from(steps)}));
        (format!("grpo_steps_{steps}/metrics.jsonl"), lines(rows).into())
    };
    assert_eq!(runs(&vec![log(10), log(20)]).len(), 2);
}

#[test]
fn a_file_for_each_question_is_one_check() {
    let files = (1..6).map(|number| (format!("out/{number}.jsonl"), answers(number..number + 1))).collect();
    assert_eq!(steps(files), [[(Split::Eval, 0)]]);
}

#[test]
fn a_steps_folder_may_have_a_file_for_each_set() {
    let files = |of_math: std::ops::Range<u32>| {
        let in_folder = |step: u32| {
            [("gsm8k", 0..4), ("math", of_math.clone())]
                .map(|(set, questions)| (format!("out/step_{step}/{set}.jsonl"), answers(questions)))
        };
        [10, 20].into_iter().flat_map(in_folder).collect::<Files>()
    };
    let found = runs(&files(4..8));
    let sets: BTreeSet<_> = found[0].prompts.iter().filter_map(|(_, prompt)| prompt.validation_set()).collect();
    assert_eq!((found.len(), sets), (1, ["gsm8k", "math"].into()));
    assert_eq!(runs(&files(1..5)).len(), 2);
}

fn lm_eval(step: u32, day: u32, accuracy: f64, limit: Option<u32>, shots: u32) -> (String, Vec<u8>) {
    let results =
        json!({"results": {"sums": {"acc,none": accuracy}}, "n-shot": {"sums": shots}, "config": {"limit": limit}});
    (format!("evals/step_{step}/results_2030-01-0{day}T10-00-00.json"), results.to_string().into())
}

#[test]
fn the_latest_whole_evaluation_of_a_checkpoint_counts() {
    let of_step_20 = [lm_eval(20, 1, 0.125, None, 0), lm_eval(20, 2, 0.5, None, 0), lm_eval(20, 3, 1.0, Some(2), 0)];
    let found = runs(&[lm_eval(10, 1, 0.25, None, 0)].into_iter().chain(of_step_20).collect());
    assert_eq!((found.len(), logged_rewards(&found[0], "eval")), (1, vec![(10, 0.25), (20, 0.5)]));
    assert!(has_notice(&found[0], "more than once") && !has_notice(&found[0], "num_fewshot"));
}

#[test]
fn a_change_in_the_number_of_examples_is_pointed_out() {
    assert!(has_notice(&runs(&vec![lm_eval(10, 1, 0.25, None, 0), lm_eval(20, 1, 0.5, None, 5)])[0], "num_fewshot"));
}

#[test]
fn the_final_model_is_no_baseline() {
    let files = ["step_10", "step_20", "final"].map(|name| (format!("out/{name}/answers.jsonl"), answers(0..4)));
    assert!(runs(&files.into()).iter().all(|run| run.baselines.is_empty()));
}
