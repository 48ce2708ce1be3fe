//! Searching a run's text, and selecting by what only its records hold.

use std::rc::Rc;

use serde_json::json;

use super::search::Search;
use super::{Selection, Selector, Sort};
use crate::testing::{lines, open_files};

fn selector_of(text: String) -> Selector {
    let (mut runs, store) = open_files(&[("run.jsonl", text.as_bytes())], 4096).unwrap();
    Selector::new(Rc::new(runs.remove(0)), Rc::new(store))
}

fn count(selector: &Selector, text: &str) -> usize {
    let selection = Selection { text: text.into(), is_literal: true, ..Selection::default() };
    pollster::block_on(selector.select(selection)).unwrap().positions.len()
}

/// One rollout for each completion, which is given as it lies in the file.
fn completions(raw: &[&str]) -> Selector {
    let row = |text: &&str| format!(r#"{{"step": 1, "prompt": "Q", "reward": 1, "completion": "{text}"}}"#) + "\n";
    selector_of(raw.iter().map(row).collect::<String>())
}

#[test]
fn letter_case_is_ignored_beyond_ascii_too() {
    let selector = completions(&["Paris", "PARIS", "École", "éCOLE", "ecole", "Привет", "東京"]);
    assert_eq!(["paris", "ÉCOLE", "привет", "東京", "京都"].map(|text| count(&selector, text)), [2, 2, 1, 1, 0]);
}

#[test]
fn text_is_found_however_it_was_escaped() {
    let selector =
        completions(&[r"caf\u00e9", "café", r#"say \"hi\""#, r"a\/b", r"\u0050aris", r"\ud83d\ude00", r"C:\\new"]);
    assert_eq!(
        ["café", "\"hi\"", "a/b", "paris", "😀", r"C:\new"].map(|text| count(&selector, text)),
        [2, 1, 1, 1, 1, 1]
    );
}

#[test]
fn an_escape_is_not_the_letters_that_spell_it() {
    let selector = completions(&[r"one\ntwo", r"caf\u00e9"]);
    assert_eq!(["ntwo", "u00e9", r"\n", "one\ntwo"].map(|text| count(&selector, text)), [0, 0, 0, 1]);
}

#[test]
fn keys_and_roles_are_not_text() {
    let reply = |text| json!([{"role": "assistant", "content": [{"type": "text", "text": text}]}]);
    let row = |text| json!({"step": 1, "prompt": "Q", "reward": 1, "messages": reply(text)});
    let selector = selector_of(lines([row("a leading role"), row("nothing")]));
    assert_eq!(["role", "assistant", "content", "text", "reward"].map(|text| count(&selector, text)), [1, 0, 0, 0, 0]);
}

#[test]
fn a_prompt_belongs_to_every_rollout_that_names_it() {
    let naming = |id| json!({"step": 1, "prompt_id": id, "reward": 1, "completion": "yes"});
    let carrying = json!({"step": 1, "prompt_id": "b", "prompt": "Name a river", "reward": 1});
    let document = json!({
        "format": "rollscope", "version": 1,
        "prompts": [{"id": "a", "messages": [{"role": "user", "content": "Name a mountain"}]}],
        "rollouts": [naming("a"), naming("a"), naming("a"), carrying, naming("b")],
    });
    let selector = selector_of(document.to_string());
    assert_eq!(["mountain", "river", "name a", "user"].map(|text| count(&selector, text)), [3, 2, 5, 0]);
}

#[test]
fn a_search_of_a_table_finds_prompts_and_replies_and_not_its_other_fields() {
    use serde_json::json;

    let reply = |at: usize| format!("{} \"quoted\" café\nreply number {at}.", "Thinking it over. ".repeat(20));
    let record = |question: &str, at| json!({"question": question, "response": reply(at), "grade": 1, "note": "aside"});
    let table = crate::testing::lines([record("What\u{a0}is 1?", 1), record("What\u{a0}is 2?", 2), record("Why?", 3)]);
    let (found, store) =
        crate::testing::open_inputs(crate::testing::inputs(&[("t.jsonl", table.as_bytes())], 4096)).unwrap();
    let run = found.into_runs().unwrap().remove(0).run;
    let hits = |text| {
        pollster::block_on(super::search::search(&run, &store, &Search { text: String::from(text), has_logs: true }))
            .unwrap()
            .to_vec()
    };
    assert_eq!(hits("what is 2"), [false, true, false]);
    assert_eq!(hits("CAFÉ\nreply number 3"), [false, false, true]);
    assert_eq!(hits("aside"), [false; 3]);
}

fn positions(selector: &Selector, selection: Selection) -> Vec<u32> {
    pollster::block_on(selector.select(selection)).unwrap().positions.clone()
}

fn typed(text: &str) -> Selection {
    Selection { text: text.into(), ..Selection::default() }
}

#[test]
fn words_are_found_across_a_line_break() {
    let selector = completions(&[r"Step one:\nadd them.\n\nAnswer:  42", "step one:add", r"aaa\tb"]);
    assert_eq!(["one: add", "them. answer: 42", "aa b", " 42"].map(|text| count(&selector, text)), [1; 4]);
    assert_eq!(super::match_ranges("One:\n add", &["one: add".into()]), std::slice::from_ref(&(0..9)));
}

#[test]
fn the_search_box_looks_in_logs_and_errors_too() {
    let selector = selector_of(lines([
        json!({"step": 1, "prompt": "Q", "reward": 1, "logs": [{"level": "INFO", "message": "raised to 1"}]}),
        json!({"step": 1, "prompt": "Q", "reward": 0, "error": "it raised too"}),
    ]));
    assert_eq!(positions(&selector, typed("raised to")), [0, 1]);
    assert_eq!((count(&selector, "raised to"), positions(&selector, typed("info")).len()), (0, 0));
}

#[test]
fn an_episode_and_its_sources_are_fields() {
    let call = json!({"role": "assistant", "tool_calls": [{"function": {"name": "search"}}]});
    let said = |role, text| json!({"role": role, "content": text});
    let row = |reward, messages, found| {
        json!({"step": 1, "prompt": "Q", "reward": reward, "messages": messages,
               "gold_sources": ["a", "b"], "retrieved_sources": found})
    };
    let selector = selector_of(lines([
        row(1, json!([call, said("tool", "Error: no"), call, said("tool", "a"), said("assistant", "A")]), json!(["a"])),
        row(0, json!([call]), json!(["a", "b"])),
    ]));
    let cases: [(&str, &[u32]); 7] = [
        ("turns > group_mean(turns) and group_mean(turns) = 2", &[0]),
        ("turns = 3 and tool_calls = 2 and tool_errors = 1", &[0]),
        ("unanswered = true", &[1]),
        ("not unanswered", &[0]),
        ("tool_errors / tool_calls = 0.5", &[0]),
        ("advantage = -0.5", &[1]),
        ("gold_never_retrieved > 0", &[0]),
    ];
    for (text, expected) in cases {
        assert_eq!(positions(&selector, typed(text)), expected, "{text}");
    }
}

#[test]
fn a_reward_bound_has_the_tolerance_of_a_filter_and_a_flag_any_letter_case() {
    let selector = selector_of(lines([
        json!({"step": 1, "prompt": "a", "components": {"a": 0.7, "b": 0.2, "c": 0.1}}),
        json!({"step": 1, "prompt": "b", "reward": 0.999}),
        json!({"step": 1, "prompt": "c", "reward": 1, "superseded": true}),
    ]));
    assert_eq!(positions(&selector, Selection { min_reward: Some(1.0), ..Selection::default() }), [0]);
    assert_eq!(positions(&selector, typed("Superseded = true")), [2]);
}

#[test]
fn prompts_are_sorted_by_their_mean_and_not_by_their_last_rollout() {
    let row = |(step, prompt, reward): (u32, &str, f64)| json!({"step": step, "prompt": prompt, "reward": reward});
    let selector = selector_of(lines([(1, "a", 0.0), (1, "b", 1.0), (2, "a", 0.6), (2, "b", 0.5)].map(row)));
    let selected =
        pollster::block_on(selector.select(Selection { sort: Sort::Highest, ..Selection::default() })).unwrap();
    assert_eq!(selector.latest_by_prompt(&selected), [3, 2]);
    assert_eq!(selector.prompt_mean(&selected, 3), Some(0.75));
}
