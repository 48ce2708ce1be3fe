//! Rollscope's own rows and documents.

use serde_json::json;

use crate::run::Run;
use crate::testing::{lines, open_files, run_of};

fn train(steps_and_prompts: &[(u32, &str)]) -> Run {
    run_of(steps_and_prompts.iter().map(|(step, prompt)| json!({"step": step, "prompt": prompt, "reward": 1})))
}

fn superseded(run: &Run) -> Vec<usize> {
    (0..run.rollouts.len()).filter(|&at| run.rollouts[at].superseded).collect()
}

#[test]
fn a_resumed_run_may_draw_other_prompts() {
    let run = train(&[(1, "a"), (2, "b"), (3, "c"), (4, "d"), (3, "e"), (4, "f"), (5, "g")]);
    assert_eq!((superseded(&run), run.restarts), (vec![2, 3], vec![3]));
}

#[test]
fn a_second_shard_is_not_a_restart() {
    let run = train(&[(1, "a"), (2, "b"), (3, "c"), (1, "a"), (2, "b"), (3, "c")]);
    assert_eq!((superseded(&run), run.restarts), (vec![], vec![]));
    assert!(run.notices.listed[0].message.contains("Every rollout counts"));
}

#[test]
fn a_straggler_is_not_a_restart() {
    let run = train(&[(1, "a"), (1, "a"), (2, "b"), (2, "b"), (3, "c"), (2, "b"), (3, "c"), (4, "d"), (4, "d")]);
    assert!(superseded(&run).is_empty());
}

#[test]
fn a_check_inside_the_redone_steps_is_superseded_with_them() {
    let row = |split, step| json!({"split": split, "step": step, "prompt": split, "reward": 1});
    let rows =
        [("eval", 0), ("train", 1), ("train", 2), ("train", 3), ("eval", 3), ("train", 2), ("train", 3), ("eval", 3)];
    let run = run_of(rows.map(|(split, step)| row(split, step)));
    assert_eq!((superseded(&run), run.restarts), (vec![2, 3, 4], vec![2]));
}

#[test]
fn a_row_with_no_step_among_stepped_rows_is_not_put_at_the_baseline() {
    let run = run_of([json!({"step": 4, "prompt": "a", "reward": 1}), json!({"prompt": "a", "reward": 0})]);
    assert_eq!((run.rollouts.len(), run.notices.skipped, run.notices.listed[0].line), (1, 1, Some(2)));
}

#[test]
fn a_total_is_not_summed_from_components_when_one_is_unscored() {
    let run = run_of([json!({"step": 1, "prompt": "a", "components": {"x": 0.5, "y": null}})]);
    assert_eq!(run.rollouts[0].reward, None);
}

#[test]
fn a_document_keeps_what_came_before_its_cut_and_takes_keys_in_any_order() {
    let text = r#"{"rollouts": [{"step": 1, "prompt_id": "q", "reward": 1}, {"step": oops}],
        "note": [1, 2], "prompts": [{"id": "q", "messages": [{"role": "user", "content": "Why?"}]}], "logs": [{"mess"#;
    let (runs, _) = open_files(&[("run.json", text.as_bytes())], 7).unwrap();
    let run = &runs[0];
    assert_eq!((run.rollouts.len(), run.prompts[0].label.as_str(), run.notices.skipped), (1, "Why?", 2));
    assert_eq!(run.extra["note"], json!([1, 2]));
}

#[test]
fn text_references_lead_back_to_their_rows() {
    let rows = [json!({"step": 1, "prompt": "a", "reward": 1}), json!({"step": 2, "prompt": "b", "reward": 0})];
    let text = format!("\u{feff}{}", lines(rows.clone()).replace('\n', "\r\n\r\n  "));
    let (runs, store) = open_files(&[("run.jsonl", text.as_bytes())], 5).unwrap();
    let record = pollster::block_on(store.read(runs[0].rollouts[1].text)).unwrap();
    assert_eq!(record, rows[1].to_string().as_bytes());
}

#[test]
fn a_broken_first_line_costs_only_itself() {
    let text = "{ \"step\": 1, \"rew\n{ \"step\": 1, \"prompt\": \"a\", \"reward\": 1}\n";
    let (runs, _) = open_files(&[("run.jsonl", text.as_bytes())], 9).unwrap();
    assert_eq!((runs[0].rollouts.len(), runs[0].notices.skipped), (1, 1));
}

#[test]
fn within_a_launch_steps_keep_no_order_and_between_launches_they_are_redone() {
    let launch = || [serde_json::json!({"run": {"name": "a"}, "launch": true})];
    let rows = |steps: &[u32]| -> Vec<_> {
        steps.iter().map(|step| serde_json::json!({"step": step, "prompt": "Why?", "reward": 1})).collect()
    };
    let two_writers = [&launch()[..], &rows(&[1, 2, 1, 2, 3, 4, 5, 6, 3, 4, 5, 6])].concat();
    let run = crate::testing::run_of(two_writers.clone());
    assert_eq!((run.counted().count(), run.restarts.len(), run.notices.listed.len()), (12, 0, 0));

    let resumed = crate::testing::run_of([&two_writers[..], &launch(), &rows(&[6, 5, 5, 6, 7])].concat());
    assert_eq!((resumed.counted().count(), &resumed.restarts[..]), (13, &[5][..]));
    let reopened = crate::testing::run_of([&two_writers[..], &launch(), &rows(&[6, 6, 7])].concat());
    assert_eq!((reopened.counted().count(), reopened.restarts.len()), (15, 0));
}

#[test]
fn a_reply_in_messages_is_as_long_as_all_that_the_model_wrote() {
    use serde_json::json;

    let said = json!({"role": "assistant", "content": "é\n😀"});
    let replies =
        [json!([said]), json!([said, said]), json!([{"role": "assistant", "content": "a", "reasoning": "b"}])];
    let run =
        crate::testing::run_of(replies.map(|messages| json!({"prompt": "Why?", "messages": messages, "reward": 1})));
    let lengths: Vec<_> = run.rollouts.iter().map(|rollout| rollout.length).collect();
    assert_eq!(lengths, [3, 6, 2].map(crate::run::Length::Characters));
}
