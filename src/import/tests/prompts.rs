//! Which rows are of one prompt, and that every export says the same.

use serde_json::{Value, json};

use super::*;
use crate::base::json;
use crate::export::{self, Transcripts};
use crate::import::pack::tests::packed;
use crate::run::{Rollout, Split, transcript};
use crate::testing::lines;

fn row(split: &str, id: &str, text: Option<&str>) -> Value {
    json!({"split": split, "step": 1, "prompt_id": id, "prompt": text, "reward": 1})
}

fn in_set(set: &str, mut row: Value) -> Value {
    row["tags"] = json!({"data_source": set});
    row
}

fn file(path: &str, rows: impl IntoIterator<Item = Value>) -> (String, Vec<u8>) {
    (path.into(), lines(rows).into())
}

/// Each rollout as `split id: text`, with the text read from the prompt's record.
fn shown(run: &Run, store: &Store) -> Vec<String> {
    let show = |rollout: &Rollout| {
        let prompt = run.prompt_of(rollout);
        assert_eq!(run.prompts.find_in(rollout.split, &prompt.id), Some(rollout.prompt), "{}", prompt.id);
        let messages = prompt.text.map(|text| {
            let record = pollster::block_on(store.read(text.record())).unwrap();
            text.within(&json::parse(&record).unwrap())
        });
        let turns = transcript::prompt_turns(&messages.unwrap_or_default());
        let text = turns.last().map(transcript::Turn::text).unwrap_or_default();
        assert_eq!(text, prompt.label);
        format!("{} {}: {text}", rollout.split.key(), prompt.id)
    };
    run.rollouts.iter().map(show).collect()
}

fn document(run: &Run, store: &Store, transcripts: Transcripts) -> Files {
    let mut bytes = Vec::new();
    pollster::block_on(export::write_document(run, store, transcripts, &mut |piece| bytes.extend(piece))).unwrap();
    vec![("run.json".into(), bytes)]
}

fn rows(run: &Run, store: &Store) -> Files {
    let positions: Vec<u32> = (0..run.rollouts.len() as u32).collect();
    let mut bytes = Vec::new();
    let mut write = |row: &[u8]| bytes.extend([row, b"\n"].concat());
    pollster::block_on(export::write_rows_with_prompts(run, store, &positions, &mut write)).unwrap();
    vec![("run.jsonl".into(), bytes)]
}

/// The files' one run and its rollouts as [`shown`], once each kind of export has reopened to the same.
fn opened(files: &[(String, Vec<u8>)]) -> (Run, Vec<String>) {
    let (mut runs, store) = open(&files.to_vec(), 64).unwrap();
    assert_eq!(runs.len(), 1);
    let run = runs.remove(0).run;
    let expected = shown(&run, &store);
    for (kind, export) in [
        ("document", document(&run, &store, Transcripts::All)),
        ("document without training text", document(&run, &store, Transcripts::ValidationOnly)),
        ("rows", rows(&run, &store)),
        ("pack", packed(files)),
    ] {
        let (reopened, store) = open(&export, 4096).unwrap();
        assert_eq!(shown(&reopened[0].run, &store), expected, "{kind}");
        assert_eq!(reopened[0].run.prompts.len(), run.prompts.len(), "{kind}");
    }
    (run, expected)
}

fn has_notice(run: &Run) -> bool {
    run.notices.listed.iter().any(|notice| notice.message.contains("more than one text"))
}

#[test]
fn each_split_may_number_its_prompts_from_zero() {
    let (run, shown) = opened(&[file("run.jsonl", [row("eval", "0", Some("River")), row("train", "0", Some("Sun"))])]);
    assert_eq!(shown, ["eval 0: River", "train 0: Sun"]);
    assert!(!has_notice(&run));
}

#[test]
fn a_prompt_in_the_messages_counts_too() {
    let chat = |split, text, reply| {
        let messages = json!([{"role": "user", "content": text}, {"content": reply, "role": "assistant"}]);
        json!({"split": split, "step": 1, "prompt_id": 0, "messages": messages, "reward": 1})
    };
    let rows = [chat("train", "Sun", "a"), chat("train", "Sun", "b"), chat("eval", "River", "a")];
    assert_eq!(opened(&[file("run.jsonl", rows)]).1, ["train 0: Sun", "train 0: Sun", "eval 0: River"]);
}

#[test]
fn within_a_split_an_id_and_its_question_are_one_prompt_whatever_the_system_message() {
    let on_day = |split, day: u32| {
        let prompt = json!([{"role": "system", "content": format!("Day {day}")}, {"role": "user", "content": "Go on"}]);
        json!({"split": split, "step": day, "prompt_id": 0, "prompt": prompt, "reward": 1})
    };
    let (run, _) = opened(&[file("run.jsonl", [on_day("eval", 1), on_day("eval", 2), on_day("train", 3)])]);
    assert_eq!(run.rollouts.iter().map(|rollout| rollout.prompt).collect::<Vec<_>>(), [0, 0, 1]);
    assert!(!has_notice(&run));
}

#[test]
fn a_split_may_come_from_the_path() {
    let table = |text: &str| format!("step,prompt_id,prompt,reward\n1,0,{text},1\n");
    let files = texts(&[("out/train.csv", &table("Sun")), ("out/val.csv", &table("River"))]);
    let (run, shown) = opened(&files);
    assert_eq!(shown, ["train 0: Sun", "eval 0: River"]);
    assert!(!has_notice(&run));
}

#[test]
fn one_text_in_both_splits_is_one_prompt() {
    let (run, _) = opened(&[file("run.jsonl", [row("train", "0", Some("Sun")), row("eval", "0", Some("Sun"))])]);
    assert_eq!(run.prompts.len(), 1);
}

#[test]
fn a_row_that_only_names_an_id_takes_its_own_splits_text_or_else_the_others() {
    let files = [
        file("out/a.jsonl", [row("train", "0", Some("Sun")), row("train", "1", Some("Moon")), row("train", "0", None)]),
        file("out/b.jsonl", [row("eval", "0", None), row("eval", "1", None), row("eval", "0", Some("River"))]),
    ];
    let (run, shown) = opened(&files);
    assert_eq!(shown[2..], ["train 0: Sun", "eval 0: River", "eval 1: Moon", "eval 0: River"]);
    assert_eq!(run.prompts.len(), 3);
}

#[test]
fn each_validation_set_may_number_its_prompts_from_zero() {
    let rows = [
        in_set("maths", row("eval", "0", Some("Sum"))),
        in_set("places", row("eval", "0", Some("River"))),
        in_set("places", row("eval", "0", None)),
        row("train", "0", Some("Sun")),
    ];
    let (run, shown) = opened(&[file("run.jsonl", rows)]);
    assert_eq!(shown, ["eval 0: Sum", "eval 0@places: River", "eval 0@places: River", "train 0: Sun"]);
    assert!(!has_notice(&run));
}

#[test]
fn two_texts_in_one_split_are_two_prompts_whose_ids_last_as_the_run_grows() {
    let rows = ["Sun", "Moon", "Sun", "Mars"].map(|text| row("train", "0", Some(text)));
    let (run, shown) = opened(&[file("run.jsonl", rows.clone())]);
    assert_eq!(run.prompts.len(), 3);
    assert_eq!(shown[0], "train 0: Sun");
    assert!(has_notice(&run));
    assert_eq!(opened(&[file("run.jsonl", rows[..2].to_vec())]).1, shown[..2]);
}

#[test]
fn a_declared_prompt_serves_both_splits_unless_a_row_has_another_text() {
    let document = json!({
        "format": "rollscope", "version": 1,
        "rollouts": [
            row("train", "0", None), row("eval", "0", Some("River")), row("train", "1", Some("Moon")),
            row("eval", "1", None),
        ],
        "baselines": [{"name": "large", "rollouts": [{"prompt_id": "0", "reward": 1}]}],
        "prompts": [{"id": "0", "messages": "Sun"}, {"id": "1", "messages": "Moon"}],
    });
    let (run, shown) = opened(&[file("run.json", [document])]);
    assert_eq!(shown, ["train 0: Sun", "eval 0: River", "train 1: Moon", "eval 1: Moon"]);
    assert_eq!(run.prompts.len(), 3);
    assert_eq!(run.baselines[0].prompts[0].label, "River");
}

#[test]
fn a_declared_prompt_may_name_its_split() {
    let document = json!({
        "format": "rollscope", "version": 1,
        "prompts": [
            {"id": "0", "split": "eval", "messages": "River"}, {"id": "0", "split": "train", "messages": "Sun"},
        ],
        "rollouts": [row("train", "0", None), row("eval", "0", None)],
    });
    let (run, shown) = opened(&[file("run.json", [document])]);
    assert_eq!(shown, ["train 0: Sun", "eval 0: River"]);
    assert_eq!(run.prompts.find_in(Split::Train, "0"), Some(1));
}

#[test]
fn a_question_without_its_system_message_or_cut_short_is_the_same_prompt() {
    let mut whole = row("eval", "0", None);
    whole["prompt"] = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Name a river"}]);
    let rows = [whole, row("eval", "0", Some("Name a river")), row("eval", "0", Some("Name a ri…"))];
    assert_eq!(opened(&[file("run.jsonl", rows)]).0.prompts.len(), 1);
}
