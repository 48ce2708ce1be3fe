use serde_json::json;

use super::*;
use crate::analysis::fixtures::{assert_near, grid_rows, questions_around};
use crate::analysis::sweep::tests::{checked, log};
use crate::testing::run_of;

fn against(ours: &Run, theirs: &Run, step: Option<Step>) -> Comparison {
    let analyses = [ours, theirs].map(Analysis::of);
    compare(Side { run: ours, analysis: &analyses[0], step }, Side { run: theirs, analysis: &analyses[1], step: None })
}

fn check(questions: &[(&str, &str, f64)]) -> Run {
    let row =
        |(id, text, reward): &_| json!({"split": "eval", "step": 0, "prompt_id": id, "prompt": text, "reward": reward});
    run_of(questions.iter().map(row))
}

fn pairs(comparison: &Comparison) -> Vec<[u32; 2]> {
    let mut pairs: Vec<_> = comparison.rows.iter().map(|row| row.prompts).collect();
    pairs.sort_unstable();
    pairs
}

#[test]
fn only_matched_questions_count() {
    let ours = check(&[("a", "A", 1.0), ("b", "B  two", 0.5), ("c", "C", 0.25), ("d", "D", 1.0)]);
    let comparison = against(&ours, &check(&[("a", "A", 0.0), ("x", " B\ntwo", 0.5), ("c", "C", 0.5)]), None);
    assert_eq!((comparison.wins, comparison.ties, comparison.losses, comparison.unmatched), (1, 1, 1, [1, 0]));
    assert_near(comparison.means.unwrap()[0], 1.75 / 3.0);
    assert_near(comparison.difference.unwrap().value, 0.25);
    assert_eq!(comparison.outcome, Outcome::NoGain);
}

#[test]
fn row_numbers_do_not_pair_different_texts() {
    let ours = check(&[("0", "A", 1.0), ("1", "B", 1.0), ("q2", "C", 1.0), ("capital", "Of Peru?", 1.0)]);
    let theirs = check(&[("0", "B", 1.0), ("1", "A", 1.0), ("q2", "D", 1.0), ("capital", "Q: Of Peru?", 1.0)]);
    let comparison = against(&ours, &theirs, None);
    assert_eq!(pairs(&comparison), [[0, 1], [1, 0], [3, 3]]);
    assert_eq!((comparison.id_conflicts, comparison.differing_prompts), (3, 1));
}

#[test]
fn a_text_that_two_questions_share_matches_neither() {
    let comparison = against(&check(&[("a", "A", 1.0), ("b", "A", 0.0)]), &check(&[("x", "A", 1.0)]), None);
    assert_eq!((comparison.unmatched, comparison.outcome), ([2, 1], Outcome::Undecided));
}

#[test]
fn training_rollouts_are_never_compared() {
    let theirs = run_of(["a", "b"].map(|id| json!({"step": 0, "prompt_id": id, "reward": 0})));
    assert_eq!(against(&check(&[("a", "A", 1.0), ("b", "B", 1.0)]), &theirs, None).steps, [Some(0), None]);
}

#[test]
fn a_best_check_that_wins_alone_is_pointed_out() {
    let [ours, theirs] = [&[0.3, 0.8, 0.5][..], &[0.5]].map(|means| run_of(grid_rows(&questions_around(means))));
    let best_only = against(&ours, &theirs, None).best_only.unwrap();
    assert_eq!((best_only.best_step, best_only.final_step), (5, 10));
    assert_eq!(against(&ours, &theirs, Some(0)).outcome, Outcome::Worse);
}

#[test]
fn settings_are_compared_by_value() {
    let [ours, theirs] = [json!({"lr": 1, "w": {"a": 2}, "seed": 3}), json!({"lr": 1.0, "w": {"a": 5}})]
        .map(|config| crate::run::Details([("config".to_string(), config)].into_iter().collect()));
    let found: Vec<_> = settings::differing(&ours, &theirs).into_iter().map(|it| (it.name, it.values)).collect();
    let text = |text: &str| Some(text.to_string());
    assert_eq!(found, [("seed".into(), [text("3"), None]), ("w.a".into(), [text("2"), text("5")])]);
}

/// A check every ten steps that wavers by 0.01 around `level`.
fn logged_around(level: f64, checks: usize) -> Run {
    checked("run", &Vec::from_iter((0..checks).map(|check| level + 0.01 * [1.0, -1.0][check % 2])))
}

#[test]
fn logged_curves_are_compared_at_their_latest_shared_step_against_their_own_scatter() {
    let comparison = against(&logged_around(0.6, 31), &logged_around(0.5, 21), None);
    assert_eq!((comparison.steps, comparison.outcome), ([Some(200); 2], Outcome::Gain));
    assert_near(comparison.difference.unwrap().value, 0.1);
    // Two checks that each waver by 0.01 differ by about 0.014.
    assert!((0.013..0.017).contains(&comparison.difference.unwrap().standard_error));
    assert_eq!(against(&logged_around(0.52, 31), &logged_around(0.5, 31), None).outcome, Outcome::NoGain);
    assert_eq!(against(&logged_around(0.6, 31), &logged_around(0.5, 21), Some(50)).steps, [Some(50); 2]);
}

#[test]
fn a_lone_evaluation_meets_the_last_logged_check_and_two_lone_checks_have_no_interval() {
    let comparison = against(&logged_around(0.6, 31), &logged_around(0.5, 1), None);
    assert_eq!((comparison.steps, comparison.outcome), ([Some(300), Some(0)], Outcome::Gain));
    let lone = against(&logged_around(0.9, 1), &logged_around(0.1, 1), None);
    assert_eq!((lone.outcome, lone.means.is_some()), (Outcome::Undecided, true));
}

#[test]
fn logged_curves_are_compared_only_on_the_sets_that_both_have() {
    let on_sets = |sets: &[(&str, f64)]| {
        let mut run = Run::default();
        for &(set, score) in sets {
            log(&mut run, &format!("eval/{set}"), "mean_reward", [(0, 0.0), (10, score)]);
        }
        run
    };
    let ours = on_sets(&[("x", 0.2), ("y", 0.4), ("easy", 1.0)]);
    assert_near(against(&ours, &on_sets(&[("x", 0.3), ("y", 0.5)]), None).difference.unwrap().value, -0.1);
    let apart = against(&ours, &on_sets(&[("u", 0.3), ("v", 0.5)]), None);
    assert_eq!((apart.logged, apart.means), (Some(Err(Mismatch::Sets)), None));
}
