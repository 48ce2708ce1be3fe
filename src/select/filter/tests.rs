use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::testing::{run_of, seeded};

fn run() -> Run {
    run_of([
        json!({"step": 1, "prompt_id": "a", "tags": {"kind": "lookup", "hops": 1}, "reward": 1, "tokens": 10,
               "components": {"judge": 0.95, "correct": 0.2, "answer quality": 0.600_000_023_8, "length": 7}}),
        json!({"step": 2, "prompt_id": "b", "tags": {"kind": "multi hop", "hops": 3}, "reward": 0.5, "tokens": 80,
               "truncated": true, "components": {"judge": 0.95, "correct": 0.9}, "metrics": {"tools/calls": 2}}),
        json!({"step": 3, "split": "eval", "prompt_id": "c", "reward": null, "error": "timeout", "completion": "four"}),
    ])
}

/// The steps of the rollouts that match, where only the one at step 2 holds any needle.
fn steps(text: &str) -> Vec<u32> {
    let run = run();
    let filter = Filter::read(text, &run).unwrap().unwrap();
    let matching = filter.matching(&run, |rollout| rollout.step == 2).into_iter();
    matching.map(|rollout| rollout.step).collect()
}

#[test]
fn expressions_pick_the_rollouts_they_describe() {
    let cases: [(&str, &[u32]); 20] = [
        ("judge > 0.9 and correct < 0.4", &[1]),
        ("step = 1 or step = 2 and truncated", &[1, 2]),
        ("(step = 1 OR step = 2) && !truncated", &[1]),
        ("reward < 0.9", &[2]),
        ("reward != 1", &[2]),
        ("not reward < 0.9", &[1, 3]),
        ("reward = null", &[3]),
        ("0.2 < reward <= 0.5", &[2]),
        ("judge > correct", &[1, 2]),
        ("answer quality = 0.6 and not `answer quality` > 0.6", &[1]),
        ("tools/calls>=2", &[2]),
        ("length < 11", &[1, 3]),
        ("tokens < 11", &[1]),
        ("components.length = 7", &[1]),
        ("error = true and split = validation", &[3]),
        ("kind = 'multi hop'", &[2]),
        ("kind != LOOKUP", &[2]),
        ("hops > 2 or kind = null", &[2, 3]),
        ("prompt_id = c", &[3]),
        ("not \"because\" and step < 3", &[1]),
    ];
    for (text, expected) in cases {
        assert_eq!(steps(text), expected, "{text}");
    }
}

#[test]
fn arithmetic_is_cut_against_the_runs_own_names() {
    let cases: [(&str, &[u32]); 9] = [
        ("0.6*correct + judge > 1.2", &[2]),
        ("judge-correct>0.5", &[1]),
        ("tools/calls/2 = 1", &[2]),
        ("(judge + correct) / 2 < 0.6 and (step < 3)", &[1]),
        ("reward < judge - 1e-1", &[2]),
        ("0.1 < abs(correct - 1) <= 2*`answer quality`", &[1]),
        ("2 * answer quality > 1.1", &[1]),
        ("reward / (step - 1) > 0", &[2]),
        ("not (reward - (step > 1)) > 0", &[2, 3]),
    ];
    for (text, expected) in cases {
        assert_eq!(steps(text), expected, "{text}");
    }
}

#[test]
fn a_score_is_computed_for_each_rollout_that_has_its_numbers() {
    let run = run();
    let values = |text| {
        let values = Score::read(text, &run).unwrap().values(&run, &Columns::default(), &Readings::default());
        values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect::<Vec<_>>()
    };
    assert_eq!(values("reward - tokens / 40"), [Some(0.75), Some(-1.5), None]);
    assert_eq!(values("-min(step, 2, reward + 1) * (1 - truncated)"), [Some(-1.0), Some(0.0), None]);
    assert_eq!(values("kind = lookup"), [Some(1.0), Some(0.0), Some(0.0)]);
}

#[test]
fn plain_text_is_no_expression() {
    let texts =
        ["", "because", "error", "2 + 2 = 4", "cats and dogs", "x > 3", "total = 12", "<reward>", "I don't (know"];
    for text in texts.into_iter().chain([
        "\"answer\": 5",
        "not sure",
        "step by step",
        "an error and a step",
        "step-by-step proof",
        "the reward (if any)",
    ]) {
        assert_eq!(Filter::read(text, &run()), Ok(None), "{text}");
    }
}

#[test]
fn errors_point_at_the_place() {
    let cases = [
        ("step > 1 and corect < 0.4", 13..19, "Did you mean correct?"),
        ("rewrad = 1", 0..6, "Did you mean reward?"),
        ("banana > 1", 0..6, "no component"),
        ("reward >", 8..8, "value is missing"),
        ("reward > high", 9..13, "not a number"),
        ("(reward > 1", 0..1, "never closed"),
        ("reward > 1 and \"oh", 15..18, "never closed"),
        ("reward > 1 and because", 15..22, "in quotes"),
        ("kind = lokup", 7..12, "Did you mean \"lookup\"?"),
        ("0.6*corect + judge > 1", 4..10, "Did you mean correct?"),
        ("judge + > 1", 8..8, "is missing"),
        ("judge + correct", 15..15, "Compare this"),
        ("2 * kind + step > 1", 4..8, "no number"),
        ("mark = good", 7..11, "right or wrong"),
    ];
    for (text, range, words) in cases {
        let error = Filter::read(text, &run()).unwrap_err();
        assert!(error.range_bytes == range && error.message.contains(words), "{text}: {error:?}");
    }
    assert!(Filter::read(&("(".repeat(100) + "step > 1"), &run()).unwrap_err().message.contains("32 levels"));
}

#[test]
fn a_typo_is_measured_in_characters() {
    let nearest = |typed| fields::nearest(typed, ["qualite", "qualité", "正确答案"].into_iter());
    assert_eq!(["qualiét", "正确答桉", "quantity"].map(nearest), [Some(1), Some(2), None]);
    assert_eq!(nearest("QUALITÉ"), Some(1));
}

#[test]
fn text_combines_with_numbers() {
    let run = run();
    let filter = Filter::read(r#"step = 1 or step = 2 and "\boxed{""#, &run).unwrap().unwrap();
    let outcomes = |has_text| {
        filter.outcomes(&run, &Columns::default(), &Readings { hits: vec![[has_text; 3].into()], columns: Vec::new() })
    };
    assert_eq!([outcomes(false), outcomes(true)], [[true, false, false], [true, true, false]]);
    assert_eq!(filter.needs.needles, [r"\boxed{"]);
}

#[test]
fn names_and_values_complete() {
    let offers = |text: &str| {
        let found = complete(text, text.len(), &run());
        (found.range_bytes, found.items.into_iter().map(|item| item.text).collect::<Vec<_>>().join(", "))
    };
    assert_eq!(offers("step > 1 and ans"), (13..16, "`answer quality`, unanswered = true".into()));
    assert_eq!(offers("len"), (0..3, "length, components.length".into()));
    assert_eq!(offers("kind = "), (7..7, "lookup, \"multi hop\"".into()));
    assert_eq!(offers("cats re").1, "");
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn no_input_panics_and_ranges_can_be_sliced(
        text in r#"(reward|kind|split|error|and|or|not|null|min|abs|0\.5|[-+*/, ()<>=!"'`“”\\é≤]|\PC){0,14}"#,
        cursor in 0_usize..60,
    ) {
        let run = run();
        if let Err(error) = Score::read(&text, &run) {
            prop_assert!(text.get(error.range_bytes).is_some());
        }
        match Filter::read(&text, &run) {
            Err(error) => prop_assert!(text.get(error.range_bytes).is_some()),
            Ok(Some(filter)) => prop_assert!(filter.matching(&run, |_| true).len() <= run.rollouts.len()),
            Ok(None) => {}
        }
        prop_assert!(text.get(complete(&text, cursor, &run).range_bytes).is_some());
    }

    #[test]
    fn what_is_quoted_reads_back(text in r#"[a "'`\\()=1]{1,8}"#) {
        let run = run_of([json!({"step": 1, "prompt_id": "a", "tags": {&text: &text}, "components": {&text: 1}})]);
        let expression = [quote_score(&run, Some(0)) + " = 1", quote_tag(&text, Some(&text)), quote_text(&text)];
        let filter = Filter::read(&expression.join(" and "), &run).unwrap().unwrap();
        prop_assert!(std::ptr::eq(filter.matching(&run, |_| true)[0], &run.rollouts[0]));
        prop_assert_eq!(filter.needs.needles, [text]);
    }
}
