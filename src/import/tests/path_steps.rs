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
