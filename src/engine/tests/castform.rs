//! A simulated Castform run, served as its client's source describes.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::{Value, json};

use super::page::{Page, Reply, first_attempt, reply_of};
use crate::engine::queries::heatmap::HeatmapWindow;
use crate::engine::queries::listing::ListWindow;
use crate::engine::queries::refresh::FetchTraining;
use crate::engine::{About, Remedy};
use crate::run::Split;
use crate::select::Selection;

const RUN: &str = "https://api.test/v1/train/runs/r1";
/// Fewer than the engine asks for.
const PAGE_SIZE: usize = 2;

#[derive(Clone, Copy)]
struct Trainer {
    status: &'static str,
    last_step: u32,
    training_prompts: usize,
    attempts: usize,
    repeats_last_page: bool,
    wrapper: Option<&'static str>,
}

const FINISHED: Trainer = Trainer {
    status: "complete",
    last_step: 2,
    training_prompts: 3,
    attempts: 2,
    repeats_last_page: false,
    wrapper: None,
};

impl Trainer {
    /// The first attempt at the first prompt scores 1, and a model outside always scores 0.25.
    fn cells(self, mode: &str, prompt: usize, step: u32) -> Vec<Value> {
        let cell = |attempt| {
            let reward = if mode == "external-eval" { 0.25 } else { f64::from((prompt, attempt) == (0, 0)) };
            json!({"id": format!("{mode}/{prompt}/{step}/{attempt}"), "step": step, "totalReward": reward})
        };
        (0..self.attempts).map(cell).collect()
    }

    fn answer(self, rest: &str) -> Option<Value> {
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let given = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let mode = given("mode").unwrap_or_default();
        let steps = 0..=if mode == "external-eval" { 0 } else { self.last_step };
        let family = if mode == "train" { "t" } else { "q" };
        let wrapped = |list: Vec<Value>| self.wrapper.map_or(json!(list), |name| json!({name: list}));
        Some(match path {
            "" => json!({"id": "r1", "name": "simulated", "status": self.status, "totalSteps": 9}),
            "/details" => json!({"latestStep": self.last_step, "modes": ["train", "eval", "external-eval"]}),
            "/scalars" => {
                json!({"reward_stats/right/reward/mean": [{"step": 0, "value": 0.125}], "kl": [{"step": 0, "value": 2}]})
            }
            "/environment-logs" => {
                json!({"logs": [{"createdAt": "2026-01-01", "level": "error", "content": "grader timed out"}]})
            }
            "/external-eval" => json!({"evals": [{"id": "large"}]}),
            "/rollouts/summary" => {
                let prompts: Vec<usize> = (0..if mode == "train" { self.training_prompts } else { 4 }).collect();
                let page = prompts.chunks(PAGE_SIZE).nth(given("page")?.parse::<usize>().ok()? - 1);
                let page = page.or(prompts.chunks(PAGE_SIZE).last().filter(|_| self.repeats_last_page));
                let entry = |&prompt: &usize| {
                    let total = |step| {
                        self.cells(mode, prompt, step)
                            .iter()
                            .filter_map(|cell| cell["totalReward"].as_f64())
                            .sum::<f64>()
                    };
                    let history = steps
                        .clone()
                        .map(|step| json!({"step": step, "meanReward": total(step) / self.attempts as f64}));
                    json!({"promptMessageId": format!("{family}{prompt}"), "promptText": format!("Question {prompt}…"), "rewardHistory": Value::from_iter(history)})
                };
                wrapped(page.unwrap_or_default().iter().map(entry).collect())
            }
            "/rollouts/heatmap" => {
                let prompt = given("promptMessageId")?[1..].parse().ok()?;
                wrapped(steps.flat_map(|step| self.cells(mode, prompt, step)).collect())
            }
            _ => json!({
                "promptMessages": [{"role": "user", "content": "The whole question"}],
                "messages": [{"role": "assistant", "content": path.strip_prefix("/rollouts/")?.strip_suffix("/details")?}],
                "rewards": [{"name": "right", "value": 1}], "totalReward": 1, "step": 0,
            }),
        })
    }
}

fn serving(trainer: Trainer) -> (Page, Rc<Cell<Trainer>>) {
    let (page, trainer) = (Page::new(), Rc::new(Cell::new(trainer)));
    let served = trainer.clone();
    page.route(RUN, move |rest, _| {
        served.get().answer(rest).map_or(Reply::status(404), |it| Reply::ok(it.to_string()))
    });
    (page, trainer)
}

fn opened(trainer: Trainer) -> (Page, Rc<Cell<Trainer>>) {
    let (page, trainer) = serving(trainer);
    page.open(RUN).unwrap();
    (page, trainer)
}

fn first_point(page: &Page, split: &str) -> [Option<f64>; 3] {
    ["mean_reward", "max_reward", "solve_rate"].map(|name| page.report()["curves"][split][0][name].as_f64())
}

#[test]
fn the_figures_are_those_of_the_rollouts_however_the_lists_are_paged() {
    for trainer in [FINISHED, Trainer { repeats_last_page: true, wrapper: Some("groups"), ..FINISHED }] {
        let (page, _) = opened(trainer);
        let report = page.report();
        assert_eq!(first_point(&page, "eval"), [Some(0.125), Some(0.25), Some(0.25)]);
        assert_eq!(
            (&report["counts"]["rollouts"], &report["questions"][0]["scores"][0]["answers"]),
            (&json!(42), &json!(2))
        );
        assert_eq!(report["components"]["right"]["train"][0]["mean_reward"], 0.125);
        assert_eq!(report["notices"], json!([]));
        let summary = page.summary();
        assert_eq!((summary.total_steps, page.comparable_labels()), (Some(9), vec!["large".into()]));
        assert_eq!(summary.last_error.unwrap().message, "grader timed out");
        assert!(page.urls().iter().all(|url| url.starts_with(RUN) && !url.contains("%2F")));
    }
}

#[test]
fn a_transcript_is_fetched_once_when_it_is_read() {
    let (page, _) = opened(FINISHED);
    page.urls();
    let transcript = page.transcript(Split::Eval, "q1", 0).unwrap();
    assert_eq!((reply_of(&transcript), transcript.outcome.reward), ("eval%2F1%2F0%2F0".into(), Some(0.0)));
    assert_eq!((transcript.conversation.prompt[0].text(), transcript.logs.len()), ("The whole question".into(), 1));
    assert_eq!(page.urls().len(), 2);
    page.transcript(Split::Eval, "q1", 0).unwrap();
    assert_eq!((page.count("question 3"), page.urls().len()), (6, 0));
    let theirs = page.ask(About::new(page.summary().comparables[0].id, first_attempt(Split::Eval, "q1", 0)));
    assert!(reply_of(&theirs.unwrap()).starts_with("external-eval"));
}

#[test]
fn many_training_prompts_give_only_a_mean_until_they_are_asked_for() {
    let (page, _) = opened(Trainer { training_prompts: 250, ..FINISHED });
    assert_eq!(first_point(&page, "train"), [Some(0.002), None, None]);
    assert_eq!((page.summary().train.rollouts, page.summary().unfetched_prompts), (0, 250));
    assert!(page.summary().on_demand.unwrap().contains("250 training prompts"));
    assert_eq!([page.ask(FetchTraining(page.shown())), page.ask(FetchTraining(page.shown()))], [Ok(true), Ok(false)]);
    assert_eq!(first_point(&page, "train"), [Some(0.002), Some(0.004), Some(0.004)]);
    assert_eq!((page.refresh(), page.summary().train.rollouts), (Ok(false), 1500));
}

#[test]
fn one_of_many_training_prompts_is_fetched_alone_and_changes_no_figure() {
    let (page, _) = opened(Trainer { training_prompts: 250, ..FINISHED });
    let (report, _) = (page.report(), page.urls());
    let list = |text: &str, min_reward| {
        let selection = Selection { split: Some(Split::Train), text: text.into(), min_reward, ..Selection::default() };
        let listing = page
            .ask_shown(ListWindow { selection, by_prompt: true, rows: 0..1, locate: None, anchors: Vec::new() })
            .unwrap();
        (listing.total, listing.rows[0].rollout.outcome.reward)
    };
    assert_eq!(
        [list("", None), list("question 24", None), list("", Some(0.1))],
        [(250, Some(0.5)), (11, Some(0.0)), (1, Some(0.5))]
    );
    let heatmap = HeatmapWindow {
        split: Split::Train,
        prompt: "t0".into(),
        selection: Selection::default(),
        columns: 0..9,
        rows: 0..9,
    };
    let heatmap = page.ask_shown(heatmap).unwrap();
    assert_eq!((heatmap.steps, heatmap.attempts, heatmap.cells[0][0].outcome.reward), (vec![0, 1, 2], 2, Some(1.0)));
    assert_eq!(reply_of(&page.transcript(Split::Train, "t0", 2).unwrap()), "train%2F0%2F2%2F0");
    assert_eq!(page.urls().iter().filter(|url| url.contains("heatmap")).count(), 1);
    assert_eq!(page.report(), report);
}

#[test]
fn a_live_run_is_followed_even_where_a_group_grows_and_keeps_its_mean() {
    let live = Trainer { status: "active", ..FINISHED };
    let (page, trainer) = opened(live);
    assert_eq!(page.refresh(), Ok(false));
    trainer.set(Trainer { attempts: 3, ..live });
    assert_eq!((page.refresh(), page.summary().eval.rollouts), (Ok(true), 36));
    trainer.set(Trainer { last_step: 3, ..FINISHED });
    assert_eq!((page.refresh(), page.summary().eval.rollouts, page.summary().is_live), (Ok(true), 32, false));
}

#[test]
fn a_missing_heatmap_fails_the_run_and_missing_logs_do_not() {
    let (page, _) = serving(FINISHED);
    page.serve(&format!("{RUN}/environment-logs"), Reply::status(403));
    page.open(RUN).unwrap();
    assert!(page.summary().notices[0].message.contains("environment-logs"));
    page.serve(
        &format!("{RUN}/rollouts/heatmap?mode=eval&promptMessageId=q2"),
        Reply::status(429).with("retry-after", 3),
    );
    assert_eq!(page.open(RUN).unwrap_err().remedy, Remedy::Retry { after_seconds: Some(3.0) });
    page.serve(RUN, Reply::status(401));
    assert_eq!(page.open(RUN).unwrap_err().remedy, Remedy::SignIn);
}

#[test]
fn pages_without_end_are_refused() {
    let (page, _) = serving(FINISHED);
    let endless = |query: &str, _: &_| Reply::ok(json!([{"promptMessageId": query}]).to_string());
    page.route(&format!("{RUN}/rollouts/summary"), endless);
    assert!(page.open(RUN).unwrap_err().message.contains("limit of 1,000 pages"));
}

#[test]
fn modes_and_external_evaluations_past_their_limits_are_noted() {
    let (page, _) = serving(FINISHED);
    let modes = (0..33).map(|number| format!("mode{number}")).chain(["eval".into()]);
    page.serve(&format!("{RUN}/details"), Reply::ok(json!({"modes": Value::from_iter(modes)}).to_string()));
    let evals = Value::from_iter((0..40).map(|number| json!({"id": format!("model{number}")})));
    page.serve(&format!("{RUN}/external-eval"), Reply::ok(evals.to_string()));
    page.open(RUN).unwrap();
    let summary = page.summary();
    assert_eq!(
        Vec::from_iter(summary.notices.iter().map(|notice| &notice.message)),
        ["Only the first 32 of 34 modes were read.", "Only the first 32 of 40 external evaluations were read."]
    );
    assert_eq!((summary.eval.rollouts, summary.comparables.len()), (24, 32));
}
