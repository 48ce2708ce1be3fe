//! Several runs as a sweep: from a folder, a pack or an index; and two of them compared as agents.

use serde_json::{Value, json};

use super::page::{Files, Page, Reply};
use crate::analysis::sweep::Choices;
use crate::engine::Remedy;
use crate::engine::queries::compare::CompareAgents;
use crate::engine::queries::open::Purpose;
use crate::engine::queries::summary::Summarise;
use crate::engine::queries::sweep::JudgeSweep;
use crate::engine::queries::sweep::export::ExportSweep;
use crate::engine::queries::sweep::listed::{FetchListed, PollIndex};
use crate::engine::queries::sweep::overlay::OverlayCurves;
use crate::engine::queries::sweep::questions::QuestionsBySettings;
use crate::import::pack::tests::packed;
use crate::report::sweep::SweepView;
use crate::testing::lines;

const SITE: &str = "https://host.test/site/";
const INDEX: &str = "https://host.test/site/index.json";
const SCORES: [(&str, f64); 4] = [("a_seed0", 0.3), ("a_seed1", 0.32), ("b_seed0", 0.8), ("b_seed1", 0.82)];

/// Ten steps of training, between two checks of two questions with twenty answers each.
fn run(name: &str, score: f64) -> String {
    let mut rows = vec![json!({"run": {"name": name}})];
    for (step, reward) in [(0, 0.1), (10, score)] {
        for prompt in ["Why?", "How?"] {
            rows.extend(vec![json!({"split": "eval", "step": step, "prompt": prompt, "reward": reward}); 20]);
        }
    }
    rows.extend(
        (1..=10)
            .map(|step| json!({"step": step, "prompt": "Train", "completion": "So", "reward": score, "tokens": step})),
    );
    lines(rows)
}

fn files() -> Files {
    SCORES.map(|(name, score)| (format!("sweep/{name}/run.jsonl"), run(name, score).into())).into()
}

fn in_folder(files: &Files) -> Page {
    let page = Page::new();
    page.open_files(files).unwrap();
    page
}

fn list(page: &Page, entries: Vec<Value>) {
    page.serve(INDEX, Reply::ok(json!({"format": "rollscope-index", "version": 1, "runs": entries}).to_string()));
}

fn entries(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| json!({"name": name, "url": format!("{name}.jsonl")})).collect()
}

fn host(page: &Page, name: &str, text: String) {
    page.serve(&format!("{SITE}{name}.jsonl"), Reply::ok(text));
}

/// Hosts all the runs of [`SCORES`], and opens an index of `names`.
fn listing(names: &[&str]) -> Page {
    let page = Page::new();
    for (name, score) in SCORES {
        host(&page, name, run(name, score));
    }
    list(&page, entries(names));
    page.open(INDEX).unwrap();
    page
}

fn fetch_all(page: &Page) {
    while page.ask(FetchListed).unwrap().still_due > 0 {}
}

/// The names of the files that a poll of the index leads to, apart from the index.
fn poll(page: &Page) -> Vec<String> {
    page.ask(PollIndex).unwrap();
    page.urls();
    fetch_all(page);
    page.urls().iter().map(|url| url.replace(SITE, "")).collect()
}

fn judged(page: &Page) -> SweepView {
    page.ask(JudgeSweep(Choices::default())).unwrap().view
}

/// What does not depend on the order in which the runs were opened.
fn outcome(page: &Page) -> (String, Vec<(String, Option<f64>)>) {
    let view = judged(page);
    (view.advice, view.runs.into_iter().map(|run| (run.name, run.score)).collect())
}

#[test]
fn a_folder_a_pack_and_an_index_give_one_ranking() {
    let folder = in_folder(&files());
    assert_eq!(judged(&folder).headline, "b beats a");
    assert_eq!(outcome(&in_folder(&packed(&files()))), outcome(&folder));

    let index = listing(&SCORES.map(|(name, _)| name));
    assert_eq!(index.summary().runs.unfetched.len(), 3);
    fetch_all(&index);
    assert_eq!(judged(&index), judged(&folder));
}

#[test]
fn listed_runs_keep_their_curves_and_questions_but_not_their_rollouts() {
    let (index, folder) = (listing(&SCORES.map(|(name, _)| name)), in_folder(&files()));
    fetch_all(&index);
    let is_open: Vec<bool> =
        index.summary().runs.labels.iter().map(|run| index.ask(Summarise(run.id)).is_ok()).collect();
    assert_eq!(is_open, [true, false, false, false]);
    for curve in ["score", "train/mean_reward", "train/response_length"] {
        let query = OverlayCurves { choices: Choices::default(), curve: curve.into(), is_by_run: true, is_raw: true };
        let overlay = index.ask(query.clone()).unwrap();
        assert_eq!((overlay.traces.len(), &overlay), (4, &folder.ask(query).unwrap()), "{curve}");
    }
    let query = QuestionsBySettings { choices: Choices::default(), limit: 9 };
    let grid = index.ask(query.clone()).unwrap();
    assert_eq!((grid.question_count, &grid), (2, &folder.ask(query).unwrap()));
}

#[test]
fn an_unreadable_run_costs_only_itself_and_is_tried_ever_less_often() {
    let page = listing(&["a_seed0", "a_seed1", "b_seed0", "b_seed1", "b_seed2"]);
    fetch_all(&page);
    let view = judged(&page);
    assert_eq!((&*view.headline, &*view.settings[0].seeds), ("b beats a", "2 seeds, 1 unreadable"));
    assert_eq!([(); 7].map(|()| poll(&page).len()), [1, 0, 1, 0, 0, 0, 1]);

    host(&page, "b_seed2", run("b_seed2", 0.81));
    assert!((0..8).any(|_| !poll(&page).is_empty()));
    assert_eq!(judged(&page).settings[0].seeds, "3 seeds");
}

#[test]
fn a_poll_fetches_only_runs_that_are_new_changed_or_live() {
    let page = listing(&["a_seed0", "a_seed1"]);
    fetch_all(&page);
    let mut listed = entries(&["a_seed0", "a_seed1", "b_seed0"]);
    listed[1]["url"] = "a_seed1.jsonl?signature=2".into();
    listed[2]["status"] = "running".into();
    list(&page, listed.clone());
    assert_eq!(poll(&page), ["b_seed0.jsonl"]);

    host(&page, "b_seed0", run("b_seed0", 0.9) + &lines([json!({"step": 11, "prompt": "Train", "reward": 1})]));
    assert!(poll(&page).iter().all(|file| file == "b_seed0.jsonl"));
    assert_eq!(judged(&page).runs[0].last_step, Some(11));

    listed[2]["status"] = "complete".into();
    listed.remove(1);
    list(&page, listed);
    assert_eq!((poll(&page).len(), poll(&page).len()), (1, 0));
    let statuses: Vec<_> = judged(&page).runs.into_iter().map(|run| run.name + " " + &run.status).collect();
    assert_eq!(statuses, ["b_seed0 complete", "a_seed0 "]);
}

#[test]
fn an_index_opens_past_any_missing_runs_and_a_server_error() {
    let page = listing(&["a_seed0"]);
    page.serve(&format!("{SITE}busy.jsonl"), Reply::status(503));
    list(&page, entries(&["busy", "u", "v", "w", "x", "y", "b_seed0"]));
    assert_eq!(page.open(INDEX).unwrap().name, "b_seed0");
}

#[test]
fn a_lost_piece_costs_a_pack_one_run_but_a_poll_waits_for_it() {
    let page = Page::new();
    let upload = |lost: &str| {
        for (path, bytes) in packed(&files()) {
            let is_lost = String::from_utf8_lossy(&bytes).contains(lost);
            page.serve(&format!("{SITE}{path}"), if is_lost { Reply::status(404) } else { Reply::ok(bytes) });
        }
    };
    upload("b_seed1");
    page.open(&format!("{SITE}run.json")).unwrap();
    let view = judged(&page);
    assert_eq!((view.runs.len(), &*view.findings[0].title), (3, "Not read"));
    upload("nothing");
    assert_eq!((page.refresh(), judged(&page).runs.len()), (Ok(true), 4));

    let mut grown = files();
    grown.push(("sweep/c/run.jsonl".into(), run("c_seed0", 0.5).into()));
    let manifest = packed(&grown).into_iter().find(|(path, _)| path == "run.json").unwrap().1;
    page.serve(&format!("{SITE}run.json"), Reply::ok(manifest));
    assert!(matches!(page.refresh().unwrap_err().remedy, Remedy::Retry { .. }));
}

#[test]
fn an_index_that_is_caught_half_written_is_tried_again() {
    let page = listing(&["a_seed0", "a_seed1"]);
    page.serve(INDEX, Reply::ok(r#"{"format": "rollscope-index", "version": 1, "runs": [{"na"#));
    assert!(matches!(page.ask(PollIndex).unwrap_err().remedy, Remedy::Retry { .. }));
    assert_eq!(page.summary().runs.labels.len(), 2);
}

#[test]
fn an_exported_sweep_reopens_to_its_ranking_and_tells_of_the_run_that_it_lacks() {
    let page = listing(&["a_seed0", "a_seed1", "gone", "b_seed0", "b_seed1"]);
    let sizes = page.ask(ExportSweep { has_training_text: false, marks: Vec::new() }).unwrap();
    let mut rest = page.output();
    let document = |(at, size): (usize, u64)| (format!("run-{at}.json"), rest.drain(..size as usize).collect());
    let reopened = in_folder(&sizes.into_iter().enumerate().map(document).collect());
    assert_eq!(outcome(&reopened), outcome(&in_folder(&files())));
    let finding = &judged(&reopened).findings[0];
    assert!(finding.title == "Not read" && finding.text.starts_with("gone: "), "{finding:?}");
}

#[test]
fn losses_at_the_turn_limit_are_counted_but_not_a_task_that_always_ends_in_a_tool() {
    let search =
        [json!({"role": "assistant", "tool_calls": [{"name": "search"}]}), json!({"role": "tool", "content": "x"})];
    let episode = |question: usize, searches: usize, answers: bool, reward: u8| {
        let mut messages: Vec<Value> = search.iter().cycle().take(2 * searches).cloned().collect();
        messages.extend(answers.then(|| json!({"role": "assistant", "content": "Lima"})));
        json!({"split": "eval", "step": 0, "prompt": format!("Q{question}"), "messages": messages, "reward": reward})
    };
    // It loses the first four of ten questions, and three of those after five searches.
    let compared = |otherwise_answers: bool| {
        let ours =
            (0..10).map(|at| episode(at, if at < 3 { 5 } else { 1 }, at >= 3 && otherwise_answers, u8::from(at > 3)));
        let page = Page::showing("ours.jsonl", lines(ours));
        let theirs = vec![("theirs.jsonl".into(), lines((0..10).map(|at| episode(at, 1, true, 1))).into())];
        let against = page.open_files_for(Purpose::Compare, &theirs).unwrap().run;
        page.ask_shown(CompareAgents { against, steps: [None; 2] }).unwrap().unwrap()
    };
    let agents = compared(true);
    let finding = &agents.findings[0].text;
    assert!(
        finding.starts_with("3 of ours.jsonl’s 4 losses end without an answer. All stop after 5 turns"),
        "{finding}"
    );
    let figures: Vec<String> = agents.rows.iter().map(|row| row.figures.join(" ")).collect();
    assert_eq!(figures, ["2.90 2.00", "2.20 1.00", "0.00 0.00", "30% 0%"]);
    assert_eq!(compared(false).findings, []);
}
