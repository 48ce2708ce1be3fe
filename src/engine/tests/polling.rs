//! Following a file at an address, and what a failure leaves on screen.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::json;

use super::page::{Page, Reply, START_DATE, headers_of, opening, reply_of, rows, verl_log};
use super::server::{Etag, Server};
use crate::engine::queries::listing::{Anchor, ListWindow};
use crate::engine::queries::open::{Location, Open, Purpose};
use crate::engine::queries::refresh::Refresh;
use crate::engine::queries::summary::Summarise;
use crate::engine::{CacheMode, Remedy};
use crate::run::Split;
use crate::select::{Selection, Sort};
use crate::store::{Chunks, ReadError, Source};
use crate::testing::lines;

const URL: &str = "https://host.test/run.jsonl";

fn host(page: &Page, text: String) {
    Server::at(page, URL, text);
}

fn following(text: String) -> Page {
    let page = Page::new();
    host(&page, text);
    page.open(URL).unwrap();
    page.requests();
    page
}

fn ranges(page: &Page) -> Vec<Option<String>> {
    page.requests().into_iter().map(|request| headers_of(&request).remove("range")).collect()
}

#[test]
fn an_unchanged_file_costs_one_conditional_request() {
    let page = following(rows("a", 5));
    assert_eq!(page.refresh(), Ok(false));
    let requests = page.requests();
    assert!(requests.len() == 1 && headers_of(&requests[0]).contains_key("if-none-match"), "{requests:?}");
}

#[test]
fn a_file_that_grows_is_read_from_near_its_old_end() {
    let page = following(rows("a", 5));
    for (before, after) in [(5, 8), (8, 100)] {
        host(&page, rows("a", after));
        assert_eq!(page.refresh(), Ok(true));
        let old_bytes = rows("a", before).len();
        let (end, sample) = (format!("bytes={}-", old_bytes - 256), format!("bytes=0-{}", old_bytes - 1));
        assert_eq!(ranges(&page), [Some(end), Some(sample)]);
        assert_eq!(page.report(), Page::showing("run.jsonl", rows("a", after)).report());
    }
    assert!(reply_of(&page.transcript(Split::Train, "p", 6).unwrap()).starts_with("answer 6."));
}

#[test]
fn a_line_that_was_half_written_is_whole_at_the_next_poll() {
    let whole = rows("a", 5);
    let page = following(whole[..whole.len() - 300].into());
    assert_eq!(page.summary().train.rollouts, 4);
    host(&page, whole);
    assert_eq!(page.refresh(), Ok(true));
    assert_eq!((page.summary().train.rollouts, page.summary().skipped), (5, 0));
}

#[test]
fn a_rewritten_file_is_fetched_whole_whether_longer_or_shorter() {
    for rewritten in [rows("another name", 9), rows("b", 2)] {
        let page = following(rows("a", 5));
        host(&page, rewritten.clone());
        assert_eq!(page.refresh(), Ok(true));
        assert!(matches!(ranges(&page).as_slice(), [Some(_), None]));
        assert_eq!(page.report(), Page::showing("run.jsonl", rewritten).report());
    }
}

#[test]
fn an_update_costs_its_new_bytes_and_a_sample_in_any_format_that_is_appended_to() {
    let table = |steps: u32| {
        let rows = (0..steps).map(|step| format!("{step},Why?,{},0.5\n", "So. ".repeat(250)));
        String::from("step,prompt,completion,reward\n") + &rows.collect::<String>()
    };
    let dump = |steps: u32| {
        lines((0..steps).map(|step| json!({"input": "Why?", "output": "So. ".repeat(250), "score": 1, "step": step})))
    };
    let formats: [&dyn Fn(u32) -> String; 4] =
        [&|steps| rows("a", steps), &table, &dump, &|steps| verl_log(steps * 10)];
    for text in formats {
        let page = Page::new();
        let server = Server::at(&page, URL, text(3000));
        page.open(URL).unwrap();
        for steps in [3005, 3010] {
            server.borrow_mut().body = text(steps).into();
            server.borrow_mut().sent_bytes = 0;
            page.read_bytes.set(0);
            assert_eq!(page.refresh(), Ok(true));
            let (sent_bytes, read_bytes) = (server.borrow().sent_bytes, page.read_bytes.get());
            assert!(sent_bytes < 140_000 && read_bytes < 280_000, "{sent_bytes} sent, {read_bytes} read");
        }
        let fresh = Page::showing("run.jsonl", text(3010));
        assert_eq!((page.report(), page.count("why")), (fresh.report(), fresh.count("why")));
    }
}

/// Every way that a host may or may not tell of a change, on the page's own origin and on another.
fn on_every_host(text: &str, check: impl Fn(&Page, &RefCell<Server>)) {
    for url in [URL, "https://elsewhere.test/run.jsonl"] {
        for etag in [Etag::Strong, Etag::ByEncoding, Etag::NewEachTime, Etag::Hidden] {
            for (has_ranges, has_date) in [(true, true), (true, false), (false, true), (false, false)] {
                println!("{url} {etag:?}, ranges: {has_ranges}, date: {has_date}");
                let page = Page::new();
                let server = Server::at(&page, url, text);
                server.borrow_mut().etag = etag;
                server.borrow_mut().has_ranges = has_ranges;
                server.borrow_mut().last_modified = has_date.then(|| START_DATE.into());
                page.open(url).unwrap();
                check(&page, &server);
            }
        }
    }
}

/// The date never changes here, as it does not for writes within one second.
#[test]
fn a_change_is_judged_by_the_bytes_whatever_the_headers_say() {
    on_every_host(&rows("a", 5), |page, server| {
        assert_eq!([page.refresh(), page.refresh()], [Ok(false), Ok(false)]);
        server.borrow_mut().body = rows("a", 6).into();
        assert_eq!([page.refresh(), page.refresh()], [Ok(true), Ok(false)]);
        assert_eq!(page.summary().train.rollouts, 6);
    });
}

#[test]
fn a_tag_that_changes_with_the_encoding_costs_no_download() {
    let page = Page::new();
    let server = Server::at(&page, URL, rows("a", 5));
    server.borrow_mut().etag = Etag::ByEncoding;
    page.open(URL).unwrap();
    server.borrow_mut().sent_bytes = 0;
    assert_eq!([page.refresh(), page.refresh()], [Ok(false), Ok(false)]);
    assert_eq!(server.borrow().sent_bytes, 256);
}

#[test]
fn a_date_is_relied_on_only_once_its_second_has_passed() {
    let page = Page::new();
    let server = Server::at(&page, URL, rows("a", 5));
    server.borrow_mut().etag = Etag::Hidden;
    server.borrow_mut().has_ranges = false;
    server.borrow_mut().last_modified = Some(START_DATE.into());
    page.open(URL).unwrap();
    assert_eq!(page.refresh(), Ok(false));
    server.borrow_mut().body = rows("a", 6).into();
    page.wait(15.0);
    page.requests();
    assert_eq!([page.refresh(), page.refresh()], [Ok(true), Ok(false)]);
    let [first, second] = &page.requests()[..] else { panic!("one request each") };
    assert_eq!((first.cache, headers_of(first).len()), (CacheMode::Bypass, 0));
    assert_eq!(headers_of(second)["if-modified-since"], START_DATE);
}

#[test]
fn a_file_rewritten_at_the_same_length_and_then_grown_is_read_again() {
    let regraded = |steps| rows("a", steps).replacen("\"reward\":0.25", "\"reward\":0.75", 1);
    let expected = Page::showing("run.jsonl", regraded(8)).report();
    for is_polled_between in [false, true] {
        on_every_host(&rows("a", 6), |page, server| {
            if is_polled_between {
                server.borrow_mut().body = regraded(6).into();
                assert_eq!(page.refresh(), Ok(true));
            }
            server.borrow_mut().body = regraded(8).into();
            assert_eq!((page.refresh(), &page.report()), (Ok(true), &expected));
        });
    }
}

#[test]
fn one_row_rewritten_deep_in_a_large_file_is_found_as_the_file_goes_on_growing() {
    let page = following(rows("a", 600));
    let is_found = (601..620).any(|steps| {
        host(&page, rows("a", steps).replace("answer 400.", "ANSWER 400."));
        assert_eq!(page.refresh(), Ok(true));
        reply_of(&page.transcript(Split::Train, "p", 400).unwrap()).starts_with("ANSWER")
    });
    assert!(is_found);
}

#[test]
fn a_list_says_how_far_new_steps_have_moved_the_rows_in_view() {
    let page = following(rows("a", 50));
    let selection = Selection { sort: Sort::Latest, ..Selection::default() };
    let window = ListWindow { selection, by_prompt: false, rows: 20..26, locate: None, anchors: Vec::new() };
    let before = page.ask_shown(window.clone()).unwrap();
    let anchors = before.rows.iter().zip(20..).map(|(listed, row)| Anchor { key: listed.rollout.key.clone(), row });
    let window = ListWindow { anchors: anchors.collect(), ..window };
    assert_eq!(page.ask_shown(window.clone()).unwrap(), before);
    host(&page, rows("a", 57));
    page.refresh().unwrap();
    let after = page.ask_shown(window).unwrap();
    assert_eq!((after.shift_rows, after.first_row, after.rows), (7, 27, before.rows));
}

#[test]
fn a_failing_server_is_retried_when_it_says_and_the_run_stays() {
    let page = following(rows("a", 5));
    page.serve(URL, Reply::status(502).with("retry-after", 7));
    assert_eq!(page.refresh().unwrap_err().remedy, Remedy::Retry { after_seconds: Some(7.0) });
    assert_eq!(page.summary().train.rollouts, 5);
    host(&page, rows("a", 6));
    assert_eq!((page.refresh(), page.summary().train.rollouts), (Ok(true), 6));
}

#[test]
fn a_poll_that_ends_after_another_run_was_opened_is_dropped() {
    let page = following(rows("a", 5));
    host(&page, rows("a", 6));
    let (release, mut poll) = (page.hold(URL), page.begin(Refresh(page.shown()), Vec::new()));
    assert!((&mut poll).now_or_never().is_none());
    page.open_files(&vec![("b.jsonl".into(), rows("b", 1).into())]).unwrap();
    drop(release);
    assert_eq!((pollster::block_on(poll), page.summary().line.name), (Ok(None), "b".into()));
}

#[test]
fn a_failed_open_leaves_the_shown_run_and_its_polling() {
    let page = following(rows("a", 5));
    page.serve("https://host.test/page", Reply::ok("<!doctype html><html></html>"));
    for url in ["https://host.test/missing?signature=secret", "https://host.test/page"] {
        assert!(!page.open(url).unwrap_err().message.contains("secret"));
        assert_eq!(page.summary().line.name, "a");
    }
    host(&page, rows("a", 6));
    assert_eq!(page.refresh(), Ok(true));
}

/// A file whose bytes stop coming without ending.
#[derive(Clone)]
struct Stalling(Vec<u8>);

impl Source for Stalling {
    fn size_bytes(&self) -> u64 {
        2 * self.0.len() as u64
    }

    fn read(&self, _range: Range<u64>) -> Box<dyn Chunks> {
        Box::new(self.clone())
    }
}

impl Chunks for Stalling {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        if self.0.is_empty() {
            return std::future::pending().boxed_local();
        }
        buffer.extend(self.0.drain(..self.0.len().min(1000)));
        std::future::ready(Ok(true)).boxed_local()
    }
}

#[test]
fn a_cancelled_open_takes_its_preview_with_it() {
    let page = following(rows("a", 5));
    let open = Open {
        location: Location::Files(vec!["b.jsonl".into()]),
        modified_ms: vec![0.0],
        ..opening("", Purpose::Show)
    };
    let mut open = page.begin(open, vec![Rc::new(Stalling(rows("b", 400).into()))]);
    assert!((&mut open).now_or_never().is_none());
    let preview = Summarise(page.preview.get().unwrap());
    let summary = page.ask(preview.clone()).unwrap();
    assert_eq!((summary.line.name, summary.is_partial), ("b".into(), true));
    drop(open);
    assert_eq!(page.ask(preview).unwrap_err().remedy, Remedy::AwaitNextRun);
    assert_eq!((page.summary().line.name, page.summary().is_partial), ("a".into(), false));
}
