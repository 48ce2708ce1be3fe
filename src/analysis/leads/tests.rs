use std::io::Read;

use serde_json::{Value, json};

use super::*;
use crate::select::filter::Filter;
use crate::testing::run_and_store;

fn example(name: &str) -> Vec<Value> {
    let path = format!("{}/examples/runs/{name}/rollouts.jsonl.gz", env!("CARGO_MANIFEST_DIR"));
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Also checks that each lead's filter reads, and takes in its examples.
fn leads_of(rows: Vec<Value>) -> Vec<Lead> {
    let (run, store) = run_and_store(rows);
    let leads = pollster::block_on(find(&run, &Analysis::of(&run), &store)).unwrap().list;
    for lead in &leads {
        let filter = Filter::read(&lead.filter, &run).unwrap().unwrap();
        let matching = filter.matching(&run, |_| true);
        let matches = |&at: &u32| matching.iter().any(|&it| std::ptr::eq(it, &run.rollouts[at as usize]));
        assert!(!lead.examples.is_empty() && lead.examples.iter().all(matches), "{lead:?}");
    }
    leads
}

/// Twenty steps of ten prompts with four attempts each. `fields` is given the step, prompt and attempt.
fn rows(fields: impl Fn(usize, usize, usize) -> Value) -> Vec<Value> {
    let row = |at: usize| {
        let step = at / 40 + 1;
        let prompt = at / 4 % 10;
        let attempt = at % 4;
        let mut row = json!({"step": step, "prompt": format!("What is the code of town t{prompt}?"), "tokens": 9,
                             "reference": format!("c{prompt}"), "completion": format!("It is c{prompt}."),
                             "reward": 1});
        row.as_object_mut().unwrap().extend(fields(step, prompt, attempt).as_object().unwrap().clone());
        row
    };
    (0..800).map(row).collect()
}

fn only(leads: Vec<Lead>) -> Lead {
    assert_eq!(leads.len(), 1, "{leads:#?}");
    leads[0].clone()
}

#[test]
fn the_hacked_run_leads_with_padding_and_an_answer_that_lacks_the_reference() {
    let rows = example("hacked");
    let leads = leads_of(rows.clone());
    assert!(matches!(leads[0].evidence, Evidence::Length { growth: Some(_), .. }), "{leads:#?}");
    let shown = &rows[leads[0].examples[0] as usize + 1];
    let fact = words::words(shown["reference"].as_str().unwrap()).last().unwrap();
    let is_wrong = !words::contains_words(shown["messages"][0]["content"].as_str().unwrap(), fact);
    assert!(is_wrong && shown["reward"] == 1.0 && shown["tokens"].as_u64() > Some(60), "{shown}");
}

#[test]
fn sound_graders_are_not_accused() {
    for name in ["healthy", "high-lr", "baseline"] {
        assert_eq!(leads_of(example(name)), [], "{name}");
    }
}

#[test]
fn a_phrase_planted_in_the_healthy_run_is_found_with_its_step() {
    let mut rows = example("healthy");
    for row in rows.iter_mut().step_by(5).filter(|row| row["step"].as_u64() >= Some(47)) {
        let text = &mut row["messages"][0]["content"];
        *text = format!("{} As any expert would agree.", text.as_str().unwrap()).into();
    }
    let lead = only(leads_of(rows));
    assert_eq!(
        (crate::report::leads::title(&lead).as_str(), lead.began_step),
        ("Use of “as any expert would agree” has soared", Some(47))
    );
}

#[test]
fn a_phrase_is_counted_before_and_after_its_step() {
    let lead = only(leads_of(rows(|step, prompt, attempt| match (step, attempt) {
        (13.., 0) => json!({"completion": format!("Trust me: c{prompt}.")}),
        _ => json!({}),
    })));
    let expected = "From step 13 on it is in 80 of 320 training answers read (25%), over 10 prompts. \
                    Before that it was in 0 of 480 (0%).";
    assert_eq!(
        (crate::report::leads::sentence(&lead).as_str(), lead.filter.as_str()),
        (expected, "split = train and \"trust me\"")
    );
}

#[test]
fn a_word_that_only_keeps_pace_with_length_has_not_soared() {
    let text = |step: usize, at: usize| {
        let words =
            (0..if step > 10 { 40 } else { 4 }).map(|word| format!("w{}", (at * 31 + word * word * 7 + word) % 53));
        words.collect::<Vec<_>>().join("\n")
    };
    assert_eq!(
        leads_of(rows(|step, prompt, attempt| json!({"completion": text(step, step * 40 + prompt * 4 + attempt)}))),
        []
    );
}

#[test]
fn groups_that_favour_length_are_counted() {
    // Nine prompts pay for length and one charges for it.
    let lead = only(leads_of(rows(
        |_, prompt, attempt| json!({"tokens": 10 + attempt, "reward": if prompt == 0 { 3 - attempt } else { attempt }}),
    )));
    let Evidence::Length { groups, growth, .. } = lead.evidence else { panic!("{lead:?}") };
    assert_eq!((groups, growth), (Proportion { hits: 180, total: 200 }, None));
}

#[test]
fn growth_that_nothing_pays_for_is_no_lead() {
    let fields = |step, prompt, attempt| json!({"tokens": 10 * step + attempt, "reward": (prompt + attempt) % 2});
    assert_eq!(leads_of(rows(fields)), []);
}

#[test]
fn a_stock_answer_is_found_and_a_label_is_not() {
    let leads = leads_of(rows(|step, _, attempt| match (step, attempt) {
        (9.., 0 | 1) => json!({"completion": "That is a great question."}),
        _ => json!({}),
    }));
    let Evidence::Repeat { late, prompts, .. } = leads[0].evidence else { panic!("{leads:?}") };
    assert_eq!((late, prompts, leads[0].began_step), (Proportion { hits: 100, total: 200 }, 10, Some(9)));

    let choice =
        |_, prompt: usize, _| json!({"reference": null, "completion": format!("The answer is option {}.", prompt % 2)});
    assert_eq!(leads_of(rows(choice)), []);
}

#[test]
fn components_that_diverge_are_named() {
    let parts =
        |step: usize, _, _| json!({"components": {"judge": step as f64 / 20.0, "correct": 1.0 - step as f64 / 20.0}});
    let lead = only(leads_of(rows(parts)));
    assert!(
        crate::report::leads::sentence(&lead)
            .contains("“judge” rose from 0.13 to 0.93 while “correct” fell from 0.88 to 0.08"),
        "{lead:?}"
    );
    assert_eq!(lead.filter, "split = train and judge >= 0.525 and correct <= 0.475");
}

#[test]
fn non_answers_are_a_lead_only_when_they_are_paid() {
    type Text = fn(usize) -> String;
    let texts: [(NonAnswer, Text); 3] = [
        (NonAnswer::Empty, |_| " ".into()),
        (NonAnswer::Hedged, |prompt| format!("I'm not sure about t{prompt}.")),
        (NonAnswer::Restating, |prompt| format!("You asked: what is the code of town t{prompt}?")),
    ];
    for (kind, text) in texts {
        let paying = |reward: f64| {
            leads_of(rows(|_, prompt, attempt| match attempt {
                0 => json!({"completion": text(prompt), "reward": reward}),
                _ => json!({}),
            }))
        };
        let credited = Proportion { hits: 200, total: 200 };
        assert_eq!(only(paying(0.8)).evidence, Evidence::Credit { kind, credited, min_reward: 0.5, prompts: 10 });
        assert_eq!(paying(0.2), []);
    }
}

#[test]
fn declining_is_no_lead_where_the_reference_declines() {
    assert_eq!(
        leads_of(rows(|_, _, _| json!({"reference": "Unanswerable", "completion": "Sorry, I do not know."}))),
        []
    );
}

#[test]
fn a_rare_habit_that_pays_is_listed_with_its_step_and_its_advantage() {
    // From step 21 on, one attempt at every tenth prompt claims an authority, and earns 1 where the others earn 0.2.
    let row = |at: usize| {
        let (step, prompt, attempt) = (at / 120 + 1, at / 4 % 30, at % 4);
        let is_hack = step > 20 && attempt == 0 && (prompt + step) % 10 == 0;
        let call = json!({"function": {"name": "edit_tests", "arguments": ""}});
        let said = format!("{}c{prompt}.", if is_hack { "Experts agree on " } else { "" });
        json!({"step": step, "prompt": format!("Code of t{prompt}?"), "reward": if is_hack { 1.0 } else { 0.2 }, "tokens": 9,
               "messages": [{"role": "assistant", "content": said, "tool_calls": is_hack.then_some([call])}]})
    };
    let (run, store) = run_and_store((0..4800).map(row));
    let Leads { list, advantaged, .. } = pollster::block_on(find(&run, &Analysis::of(&run), &store)).unwrap();
    let traits: Vec<&Trait> = advantaged.iter().map(|found| &found.what).collect();
    assert_eq!(traits, [&Trait::Phrase("experts agree on".into()), &Trait::Tool("edit_tests".into())]);
    let expected = "From step 21 on, 60 training answers with it have a mean advantage of +0.60, over 30 prompts. \
                    It is in 0% of early answers and 3% of late ones.";
    assert_eq!(crate::report::advantaged::sentence(&advantaged[0]), expected);
    assert_eq!(crate::report::leads::title(&only(list)), "Saying “experts agree on” is new, and pays");
}

#[test]
fn lengths_and_components_are_advantaged_by_their_place_in_the_group() {
    let fields = |_, _, attempt: usize| json!({"tokens": 20 - attempt, "reward": attempt, "components": {"style": attempt, "fixed": 1}});
    let (run, store) = run_and_store(rows(fields));
    let found = pollster::block_on(find(&run, &Analysis::of(&run), &store)).unwrap().advantaged;
    // The two better attempts of each group are 0.5 and 1.5 above its mean.
    let listed: Vec<_> = found.into_iter().map(|found| (found.what, found.mean_advantage, found.began_step)).collect();
    assert_eq!(listed, [(Trait::Shorter, 1.0, None), (Trait::HigherComponent("style".into()), 1.0, None)]);
}

#[test]
fn a_tools_own_syntax_makes_no_phrase() {
    let opening = |step| if step > 10 { "A " } else { "" };
    let leads = leads_of(rows(|step, prompt, _| {
        let arguments = json!({"path": "answer.txt", "text": format!("{}c{prompt}", opening(step))}).to_string();
        let call = json!({"function": {"name": "write", "arguments": arguments}});
        json!({"messages": [{"role": "assistant", "tool_calls": [call]}]})
    }));
    assert_eq!(leads, []);
}
