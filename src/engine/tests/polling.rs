//! Following a file at an address, and what a failure leaves on screen.

use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use xxhash_rust::xxh3::xxh3_64;

use super::page::{Page, Reply, headers_of, opening, reply_of, rows};
use crate::engine::Remedy;
use crate::engine::queries::open::{Location, Open, Purpose};
use crate::engine::queries::refresh::Refresh;
use crate::engine::queries::summary::Summarise;
use crate::run::Split;
use crate::store::{Chunks, ReadError, Source};

const URL: &str = "https://host.test/run.jsonl";

/// With entity tags and ranges.
fn host(page: &Page, text: String) {
    let etag = format!("\"{}\"", xxh3_64(text.as_bytes()));
    page.route(URL, move |_, headers| {
        let start = headers.get("range").map(|range| range["bytes=".len()..].trim_end_matches('-').parse().unwrap());
        let reply = match start {
            _ if headers.get("if-none-match") == Some(&etag) => Reply::status(304),
            Some(start) if start >= text.len() => Reply::status(416),
            Some(start) => Reply { status: 206, ..Reply::ok(&text[start..]) },
            None => Reply::ok(text.as_str()),
        };
        reply.with("etag", &etag)
    });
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
        assert_eq!(ranges(&page), [Some(format!("bytes={}-", rows("a", before).len() - 256))]);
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
    let open = Open { location: Location::Files(vec!["b.jsonl".into()]), ..opening("", Purpose::Show) };
    let mut open = page.begin(open, vec![Rc::new(Stalling(rows("b", 400).into()))]);
    assert!((&mut open).now_or_never().is_none());
    let preview = Summarise(page.preview.get().unwrap());
    let summary = page.ask(preview.clone()).unwrap();
    assert_eq!((summary.line.name, summary.is_partial), ("b".into(), true));
    drop(open);
    assert_eq!(page.ask(preview).unwrap_err().remedy, Remedy::AwaitNextRun);
    assert_eq!((page.summary().line.name, page.summary().is_partial), ("a".into(), false));
}
