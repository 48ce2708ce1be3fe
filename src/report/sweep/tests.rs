//! What is said of a sweep.

use serde_json::json;

use super::*;
use crate::analysis::sweep::Choices;
use crate::analysis::sweep::tests::{checked, collapsing, seeds, with_sweep};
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
            "b_s0 ended at step 0, and does not set the step.",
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
