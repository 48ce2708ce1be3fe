use std::rc::Rc;

use pollster::block_on;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::leaks::Leak;
use super::references::Reference;
use super::*;
use crate::import::OpenError;
use crate::store::Store;
use crate::store::memory::MemoryHost;
use crate::testing::{gzip, inputs, lines, run_and_store, seeded};

fn open(files: &[(&str, &[u8])]) -> Result<(Dataset, Store), OpenError> {
    let store = Store::new(Rc::new(MemoryHost));
    Ok((block_on(Dataset::open(inputs(files, 7), &store))?, store))
}

fn say(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn asking(question: &str, reference: &str) -> Value {
    json!({"messages": [say("user", question)], "reference": reference})
}

fn exported(dataset: &Dataset, store: &Store) -> String {
    let mut bytes = Vec::new();
    block_on(dataset.export(0, store, &mut |line| bytes.extend_from_slice(line))).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn problems(dataset: &Dataset) -> Vec<(usize, u64, Kind)> {
    dataset.summary.problems.iter().map(|problem| (problem.file, problem.line, problem.kind)).collect()
}

#[test]
fn a_chat_with_three_replies_becomes_three_rows_that_pass_the_check() {
    let call =
        json!({"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "add", "arguments": "{}"}}]});
    let result = json!({"role": "tool", "tool_call_id": "c", "content": "4"});
    let sum = say("assistant", "Four.");
    let mut chat = vec![say("system", "Be brief."), say("user", "Hi"), say("assistant", "Hello"), say("user", "2+2?")];
    chat.extend([call.clone(), result.clone(), sum.clone(), say("user", "Thanks"), say("assistant", "Bye")]);
    let (dataset, store) =
        open(&[("chats.jsonl", lines([json!({"messages": chat, "topic": "sums"})]).as_bytes())]).unwrap();
    chat[0]["role"] = "developer".into();
    let expected = lines([
        json!({"messages": chat[..2], "topic": "sums", "reference": "Hello"}),
        json!({"messages": chat[..4], "topic": "sums", "reference": "Four.",
               "reference_messages": [call, result, sum]}),
        json!({"messages": chat[..8], "topic": "sums", "reference": "Bye"}),
    ]);
    assert_eq!((exported(&dataset, &store), problems(&dataset)), (expected.clone(), vec![]));

    let window = block_on(dataset.window(2..99, &store)).unwrap();
    assert_eq!((window.len(), window[0].prompt.len(), window[0].reference.as_deref()), (1, 8, Some("Bye")));
    let again = open(&[("rows.jsonl", expected.as_bytes())]).unwrap().0;
    assert_eq!((again.summary.files[0].is_chat, again.summary.rows(), problems(&again)), (false, 3, vec![]));
}

#[test]
fn each_problem_has_its_line() {
    let training = lines([
        asking("a  b", "1"),
        json!({"messages": [], "reference": "1"}),
        json!({"messages": [say("user", "c"), say("assistant", "d")], "reference": "1"}),
        json!({"messages": [say("system", "e"), say("user", "Go on.")], "reference": "1"}),
        json!({"messages": [say("user", "f")], "reference": " ", "topic": "x"}),
        asking("a\nb", "2"),
    ]) + "\n{\"messages\": [\n{\"messages\": [{\"role\": \"user\"}], \"reference\": NaN}";
    let other_context = json!({"messages": [say("developer", "g"), say("user", "Go on.")], "reference": 0});
    let validation = lines([other_context, asking(" a b", "1")]);
    let files =
        [("d/a_valid.jsonl", validation.as_bytes()), ("d/notes.txt", b"Hello"), ("d/b.jsonl", training.as_bytes())];
    let (dataset, store) = open(&files).unwrap();
    let expected = [
        (0, 2, Kind::NoMessages),
        (0, 3, Kind::LastNotUser),
        (0, 4, Kind::SystemMessage),
        (0, 5, Kind::NoReference),
        (0, 6, Kind::Duplicate),
        (0, 8, Kind::BrokenRow),
        (0, 9, Kind::BrokenRow),
        (1, 2, Kind::Leak),
    ];
    assert_eq!(problems(&dataset), expected);
    assert_eq!((dataset.summary.errors(), dataset.summary.warnings()), (4, 4));
    assert_eq!(
        (exported(&dataset, &store).lines().count(), &dataset.summary.passed_over[..]),
        (4, &["d/notes.txt".into()][..])
    );
}

#[test]
fn the_row_limit_depends_on_the_split() {
    let rows = lines((0..1001).map(|at| asking(&at.to_string(), "x")));
    assert_eq!(problems(&open(&[("val.jsonl", rows.as_bytes())]).unwrap().0), [(0, 1001, Kind::TooManyRows)]);
    assert_eq!(problems(&open(&[("test-task_train.jsonl", rows.as_bytes())]).unwrap().0), []);
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let plain = lines([asking("né 😀", "1"), asking("b", "2")]);
    let windows = format!("\u{feff}{}", plain.trim_end().replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let gzipped = gzip(&utf16(u16::to_le_bytes));
    for bytes in [windows.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes), &gzipped] {
        let (dataset, store) = open(&[("rows", bytes)]).unwrap();
        assert_eq!(exported(&dataset, &store), plain);
    }
    for (bytes, words) in
        [(&gzipped[..30], "cut off"), (b"", "empty"), (b"[\n{}\n]", "one JSON list"), (b"a,b\n1,2", "not JSONL")]
    {
        assert!(open(&[("rows", bytes)]).err().unwrap().to_string().contains(words), "{words}");
    }
}

#[test]
fn references_join_by_exact_text_or_not_at_all() {
    let prompts = [
        json!("What  is\n2+2?"),
        json!([say("system", "Be brief."), say("user", "Why?")]),
        json!("what is 2+2?"),
        json!("Twice"),
        json!([say("system", "Story one"), say("user", "Go on.")]),
        json!([say("system", "Story two"), say("user", "Go on.")]),
    ];
    let (run, _) = run_and_store(prompts.map(|prompt| json!({"step": 1, "prompt": prompt, "reward": 1})));
    let rows = lines([
        json!({"id": 7, "messages": [say("user", "What is 2+2?")], "target": 4, "kind": "sum", "tags": {"level": 1}}),
        json!({"question": "Why?", "ground_truth": "Because."}),
        asking("Twice", "a"),
        asking("Twice", "b"),
        asking("Go on.", "The end."),
    ]);
    let (dataset, store) = open(&[("rows.jsonl", rows.as_bytes())]).unwrap();
    let joined = block_on(dataset.join(&run, &store)).unwrap();
    let tags = vec![("level".into(), "1".into()), ("kind".into(), "sum".into())];
    let expected = [
        Reference { prompt: 0, text: Some("4".into()), tags },
        Reference { prompt: 1, text: Some("Because.".into()), tags: vec![] },
    ];
    assert_eq!(joined.references, expected);
    assert_eq!(joined.sentence(), "Matched 2 of 6 prompts. Left out 3 whose text has more than one match.");
}

#[test]
fn a_run_leaks_by_text_and_not_by_id_or_last_message() {
    let story = |name| json!([say("system", name), say("user", "Go on.")]);
    let rows = [
        ("train", "0", json!("Only trained")),
        ("eval", "0", json!("Only asked")),
        ("train", "1", json!("Both")),
        ("eval", "1", json!("Both")),
        ("eval", "2", json!(" Only\ntrained")),
        ("train", "3", story("one")),
        ("eval", "4", story("two")),
    ];
    let (run, store) =
        run_and_store(rows.map(
            |(split, id, prompt)| json!({"split": split, "step": 1, "prompt_id": id, "prompt": prompt, "reward": 1}),
        ));
    let leaks = [Leak { question: 2, training_prompt: 2 }, Leak { question: 3, training_prompt: 0 }];
    assert_eq!(block_on(leaks_in_run(&run, &store)).unwrap(), leaks);
}

/// Short chats, well formed or not, among stray characters.
const FILE_PATTERN: &str = concat!(
    r#"(\{"messages":\["#,
    r#"((\{"role":"(user|assistant|system|tool)"(,"content":(1|"a"|null))?\}|7),){0,4}"#,
    r#"\{"role":"(user|assistant)"\}\]\}\n"#,
    r#"|[\[\]{}"\n\x00é]){0,6}"#,
);

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_file_panics(text in FILE_PATTERN) {
        if let Ok((dataset, store)) = open(&[("rows.jsonl", text.as_bytes())]) {
            prop_assert_eq!(block_on(dataset.window(0..usize::MAX, &store)).unwrap().len(), dataset.summary.rows());
        }
    }
}

#[test]
fn a_misspelt_role_is_an_error_and_not_a_reply_lost_in_silence() {
    let chat =
        |role| json!({"messages": [say("user", "A?"), say("assistant", "B"), say(role, "C?"), say("assistant", "D")]});
    let (dataset, _) = open(&[("train.jsonl", lines([chat("user"), chat("User")]).as_bytes())]).unwrap();
    let [problem] = &dataset.summary.problems[..] else { panic!("{:?}", dataset.summary.problems) };
    assert_eq!((problem.kind, problem.line), (Kind::BrokenRow, 2));
    assert!(problem.message.starts_with("Message 3 has the role “User”."));
}

#[test]
fn a_reply_of_no_weight_gets_no_row_and_one_after_an_instruction_does() {
    let unweighted = json!({"role": "assistant", "content": "Bad", "weight": 0});
    let corrected = [say("user", "A?"), unweighted, say("user", "No"), say("assistant", "Good")];
    let reminded = [say("user", "B?"), say("system", "Be brief."), say("assistant", "C")];
    let chats = lines([json!({"messages": corrected}), json!({"messages": reminded})]);
    let (dataset, store) = open(&[("train.jsonl", chats.as_bytes())]).unwrap();
    let expected = lines([
        json!({"messages": corrected[..3], "reference": "Good"}),
        json!({"messages": [say("developer", "Be brief."), say("user", "B?")], "reference": "C"}),
    ]);
    assert_eq!(exported(&dataset, &store), expected);
}

#[test]
fn a_labelled_chat_is_a_chat_and_its_numbers_are_exported_as_written() {
    let chat = r#"{"messages":[{"role":"user","content":"A?"},{"role":"assistant","content":"B"}],"label":"support","#;
    let numbers = r#""id":12345678901234567890123,"price":1.10"#;
    let (dataset, store) = open(&[("train.jsonl", format!("{chat}{numbers}}}").as_bytes())]).unwrap();
    assert!(exported(&dataset, &store).ends_with(&format!("{numbers},\"reference\":\"B\"}}\n")));
}

#[test]
fn the_headline_tells_of_a_leak_into_a_holdout_file() {
    let rows = lines([asking("A?", "B")]);
    let headline =
        |name| open(&[("train.jsonl", rows.as_bytes()), (name, rows.as_bytes())]).unwrap().0.summary.headline();
    assert_eq!(
        ["holdout.jsonl", "more.jsonl"].map(headline),
        ["1 validation prompt to take out of training", "Ready to train on"]
    );
}
