//! Packs and indexes on a static host.

use futures::FutureExt;
use serde_json::json;

use super::page::{Files, Page, Reply, first_attempt, opening, reply_of, rows};
use crate::engine::About;
use crate::engine::queries::open::{LoadRun, Open, Purpose};
use crate::engine::queries::summary::Summarise;
use crate::import::pack::tests::packed;
use crate::run::Split;
use crate::testing::gzip;

const SITE: &str = "https://host.test/site/";
const PACK: &str = "https://host.test/site/run.json";
const INDEX: &str = "https://host.test/site/index.json?signature=1";

fn pack_of(steps: u32) -> Files {
    packed(&[("run.jsonl".into(), rows("a", steps).into())])
}

fn upload(page: &Page, files: Files) {
    page.route(SITE, move |path, headers| {
        assert!(!headers.contains_key("range"));
        let file = files.iter().find(|(name, _)| name == path);
        file.map_or(Reply::status(404), |(_, bytes)| Reply::ok(bytes.clone()))
    });
}

#[test]
fn a_pack_opens_without_its_text_and_fetches_each_piece_once() {
    let (page, files) = (Page::new(), pack_of(3000));
    upload(&page, files.clone());
    page.open(PACK).unwrap();
    assert_eq!(page.report(), Page::showing("run.jsonl", rows("a", 3000)).report_of_numbers());
    let mut urls = page.urls();
    assert!(urls.len() == 4 && files.len() > 7, "{urls:?}");

    assert!(reply_of(&page.transcript(Split::Train, "p", 2999).unwrap()).starts_with("answer 2999."));
    assert_eq!((page.count("answer 12"), page.count("why?")), (111, 3000));
    urls.extend(page.urls());
    // The prompt's text is in a rollout, which leaves the prompts' own piece of text empty and unread.
    assert_eq!(urls.len(), files.len() - 1);
}

#[test]
fn reads_of_a_piece_that_is_on_its_way_share_the_fetch() {
    let (page, files) = (Page::new(), pack_of(10));
    let text_url = format!("{SITE}{}", files.iter().find(|(_, bytes)| bytes.starts_with(b"{\"step\":0")).unwrap().0);
    upload(&page, files);
    page.open(PACK).unwrap();
    page.urls();
    let release = page.hold(&text_url);
    let [mut first, mut second] =
        [3, 4].map(|step| page.begin(About::new(page.shown(), first_attempt(Split::Train, "p", step)), Vec::new()));
    assert!((&mut first).now_or_never().is_none() && (&mut second).now_or_never().is_none());
    drop((first, release));
    assert!(reply_of(&pollster::block_on(second).unwrap()).starts_with("answer 4."));
    assert_eq!(page.urls(), [text_url]);
}

#[test]
fn pieces_may_arrive_compressed_and_a_failed_one_is_tried_again() {
    let compress =
        |(path, bytes): (String, Vec<u8>)| if path.ends_with(".gz") { (path, gzip(&bytes)) } else { (path, bytes) };
    let (page, files) = (Page::new(), pack_of(10).into_iter().map(compress).collect::<Files>());
    upload(&page, files.clone());
    page.open(PACK).unwrap();
    page.serve(SITE, Reply::status(503));
    assert!(page.transcript(Split::Train, "p", 3).unwrap_err().message.contains("HTTP 503"));
    upload(&page, files);
    assert!(reply_of(&page.transcript(Split::Train, "p", 3).unwrap()).starts_with("answer 3."));
}

#[test]
fn a_live_pack_is_followed_by_its_new_pieces_alone() {
    let (page, grown) = (Page::new(), pack_of(20));
    upload(&page, pack_of(10));
    page.open(PACK).unwrap();
    // An upload that has got as far as its `run.json`.
    upload(&page, grown.iter().filter(|(path, _)| path == "run.json").cloned().collect());
    assert!(matches!(page.refresh().unwrap_err().remedy, crate::engine::Remedy::Retry { .. }));
    upload(&page, grown);
    page.urls();
    assert_eq!((page.refresh(), page.summary().train.rollouts), (Ok(true), 20));
    assert_eq!(page.urls().len(), 2);
}

fn redirected(body: impl Into<Vec<u8>>, final_url: &str) -> Reply {
    Reply { redirected_to: Some(final_url.into()), ..Reply::ok(body) }
}

#[test]
fn a_pack_behind_a_redirect_has_its_pieces_beside_the_final_address_or_else_the_given_one() {
    let manifest = pack_of(10).into_iter().find(|(path, _)| path == "run.json").unwrap().1;
    for (given, final_url) in [("https://host.test/latest", PACK), (PACK, "https://blobs.test/1f?signature=1")] {
        let page = Page::new();
        upload(&page, pack_of(10));
        page.serve(given, redirected(manifest.clone(), final_url));
        page.open(given).unwrap();
        page.urls();
        assert!(reply_of(&page.transcript(Split::Train, "p", 3).unwrap()).starts_with("answer 3."));
        assert!(page.urls().iter().all(|url| url.starts_with(SITE)));
    }
}

#[test]
fn an_index_behind_a_redirect_lists_runs_beside_the_final_address_unless_that_is_signed() {
    let index = json!({"format": "rollscope-index", "version": 1, "runs": [{"url": "a.jsonl"}]}).to_string();
    let moved = "https://host.test/site/index.json";
    for (given, final_url) in [("https://host.test/latest", moved), (moved, "https://blobs.test/a.json?signature=1")] {
        let page = Page::new();
        page.serve("https://host.test/site/a.jsonl", Reply::ok(rows("a", 3)));
        page.serve(given, redirected(index.as_str(), final_url));
        page.open(given).unwrap();
        assert_eq!(page.summary().train.rollouts, 3);
    }
}

fn listing() -> Page {
    let page = Page::new();
    let index = json!({"runs": [
        {"name": "first", "url": "a/run.jsonl"},
        {"name": "second", "url": "/b.jsonl", "status": "failed", "latest_reward": 0.5, "last_step": 7},
        {"name": "gone", "url": "gone.jsonl"},
    ], "version": 1, "format": "rollscope-index"});
    page.serve(INDEX, Reply::ok(index.to_string()));
    page.serve("https://host.test/site/a/run.jsonl", Reply::ok(rows("own name", 3)));
    page.serve("https://host.test/b.jsonl", Reply::ok(rows("own name", 8)));
    assert_eq!(page.open(INDEX).unwrap().name, "first");
    page
}

#[test]
fn an_index_lists_every_run_and_fetches_the_first() {
    let page = listing();
    assert_eq!(page.urls(), [INDEX, "https://host.test/site/a/run.jsonl"]);
    let labels: Vec<String> = page.summary().runs.labels.into_iter().map(|run| run.label).collect();
    assert_eq!(labels, ["first", "second", "gone"]);
}

#[test]
fn polling_follows_the_run_that_is_shown_and_a_failed_switch_changes_nothing() {
    let page = listing();
    page.show("second").unwrap();
    assert!(page.show("gone").unwrap_err().message.contains("gone.jsonl"));
    page.serve("https://host.test/b.jsonl", Reply::ok(rows("own name", 9)));
    assert_eq!(page.refresh(), Ok(true));
    let reopened = page.ask(Open { shown: Some(page.shown()), ..opening(INDEX, Purpose::Reload) }).unwrap();
    assert_eq!(reopened.run, page.shown());
    let summary = page.summary();
    assert_eq!((&*summary.line.name, summary.train.rollouts, summary.runs.labels.len()), ("second", 9, 3));
}

#[test]
fn a_run_that_arrives_late_leaves_the_one_on_screen_alone() {
    let page = listing();
    let release = page.hold("https://host.test/b.jsonl");
    let mut slow = page.begin(LoadRun(page.summary().runs.labels[1].id), Vec::new());
    assert!((&mut slow).now_or_never().is_none());
    page.show("first").unwrap();
    drop(release);
    pollster::block_on(slow).unwrap();
    assert_eq!(page.summary().train.rollouts, 3);
}

#[test]
fn switching_frees_the_listed_run_that_was_shown() {
    let page = listing();
    page.show("second").unwrap();
    let is_open: Vec<bool> = page.summary().runs.labels.iter().map(|run| page.ask(Summarise(run.id)).is_ok()).collect();
    assert_eq!(is_open, [false, true, false]);
}

#[test]
fn a_listed_run_is_compared_under_its_listed_name_and_id() {
    let page = listing();
    let listed = page.summary().comparables.remove(0);
    for _twice in 0..2 {
        let opened = page.ask(opening(listed.url_to_open.as_ref().unwrap(), Purpose::Compare)).unwrap();
        assert_eq!((opened.run, opened.name), (listed.id, "second".into()));
    }
    assert_eq!(page.comparable_labels(), ["second", "gone"]);
    assert_eq!(page.summary().comparables[0].url_to_open, None);
    let theirs = page.ask(About::new(listed.id, first_attempt(Split::Train, "p", 7)));
    assert!(reply_of(&theirs.unwrap()).starts_with("answer 7."));
}

#[test]
fn an_index_opens_past_a_missing_run_and_never_follows_another_index() {
    let page = listing();
    let index = |urls: &[&str]| {
        let runs: Vec<_> = urls.iter().map(|url| json!({"url": url})).collect();
        Reply::ok(json!({"format": "rollscope-index", "version": 1, "runs": runs}).to_string())
    };
    page.serve(INDEX, index(&["gone.jsonl", "/b.jsonl"]));
    assert_eq!(page.open(INDEX).unwrap().name, "/b.jsonl");
    page.serve(INDEX, index(&[INDEX]));
    assert!(page.open(INDEX).unwrap_err().message.contains("another index"));
}
