//! What is said of a sweep.

use serde_json::json;

use super::*;
use crate::analysis::sweep::Choices;
use crate::analysis::sweep::tests::{asked, checked, collapsing, seeds, with_sweep};
use crate::run::Run;

fn view_of(runs: &[Run]) -> SweepView {
    with_sweep(runs, Choices::default(), |members, sweep| view(members, &sweep))
}

#[test]
fn the_headline_names_a_winner_a_tie_or_only_an_order() {
    let won = view_of(&seeds(&[("a", &[0.49, 0.51]), ("b", &[0.79, 0.81]), ("c", &[0.39, 0.41])]));
    assert_eq!(won.headline, "b beats the other two");
    assert!(won.advice.starts_with("b scores 0.800 in validation reward at step 10. a is next, with 0.500."));
    let tied = view_of(&seeds(&[("a", &[0.49, 0.5, 0.51]), ("b", &[0.512, 0.522, 0.532])]));
    assert_eq!(tied.headline, "No setting is shown to be best: two are tied");
    assert!(tied.advice.ends_with("not shown to beat a. About five seeds each would tell."), "{}", tied.advice);
    assert_eq!(
        view_of(&seeds(&[("a", &[0.2]), ("b", &[0.9])])).headline,
        "b ranks first, but luck cannot be told from effect"
    );
}

#[test]
fn collapsed_and_failed_runs_are_named_and_every_run_is_in_the_json() {
    let runs = [checked("x_a_s0", &[0.5; 11]), collapsing(checked("x_a_s1", &[]), 60), checked("x_b_s0", &[0.5])];
    let (view, json) = with_sweep(&runs, Choices::default(), |members, sweep| {
        let view = view(members, &sweep);
        (view.clone(), json::of(&sweep, &view))
    });
    let findings: Vec<&str> = view.findings.iter().map(|finding| finding.text.as_str()).collect();
    assert_eq!(
        findings,
        [
            "a_s1: training reward fell from step 30. It has no score, so its setting cannot be named best.",
            "b_s0 ended at step 0, too early to compare.",
        ]
    );
    assert_eq!(view.settings[0].seeds, "1 seed, 1 collapsed");
    assert_eq!(
        (&json["step"], &json["runs"][2]["status"], &json["runs"][2]["score"]),
        (&json!(100), &json!("failed"), &json!(null))
    );
    assert_eq!(json["settings"][0]["runs"], json!(["x_a_s0", "x_a_s1"]));
}

#[test]
fn a_name_stays_text_in_markdown() {
    let text = markdown::of(&view_of(&seeds(&[("a|<b>", &[0.9]), ("[c](d)", &[0.2])])));
    assert!(text.contains("| a\\|\\<b\\> | No. 1 | 0.900 |") && !text.contains("[c]"), "{text}");
}

#[test]
fn a_tie_is_put_down_to_its_true_cause() {
    let level = |name, score| checked(name, &[score; 7]);
    let fallen = collapsing(checked("a_s2", &[0.9, 0.9, 0.9, 0.1, 0.1, 0.1, 0.1]), 60);
    let view = view_of(&[level("a_s0", 0.9), level("a_s1", 0.91), fallen, level("b_s0", 0.5), level("b_s1", 0.51)]);
    assert!(view.advice.contains("It had a collapse, so it is not shown to beat b."), "{}", view.advice);
}

#[test]
fn settings_with_no_question_in_common_are_not_ranked() {
    let view = view_of(&[asked("a_s0", 0..10, 5), asked("a_s1", 0..10, 6), asked("b_s0", 100..110, 0)]);
    assert_eq!(view.headline, "The settings cannot be compared");
    assert_eq!(view.advice, "Only a has a score at step 10. The others were asked other questions.");
}

#[test]
fn a_win_long_before_most_runs_end_says_when() {
    let run = |name, score, checks| checked(name, &vec![score; checks]);
    let runs = [run("a_s0", 0.9, 21), run("a_s1", 0.91, 21), run("b_s0", 0.5, 7)];
    assert_eq!(view_of(&runs).headline, "a beats b early on, at step 60");
}
