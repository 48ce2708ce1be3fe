//! The page's followers and the engine together, against a scripted server and by a scripted clock.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::json;

use super::page::{Page, Reply, START_DATE, opening, rows, verl_log};
use super::server::{Etag, Server};
use crate::engine::Failure;
use crate::engine::queries::open::Purpose;
use crate::engine::queries::refresh::Refresh;
use crate::engine::queries::summary::Summarise;
use crate::engine::queries::sweep::listed::{FetchListed, PollIndex};
use crate::testing::lines;
use crate::web::view::follower::Event;
use crate::web::view::following::{Following, Target};
use crate::web::view::freshness::{Activity, Freshness, feed_of, last_change_ms, retry_notice};

const URL: &str = "https://host.test/run.jsonl";
const OTHER_URL: &str = "https://host.test/other.jsonl";
const INDEX: &str = "https://host.test/index.json";
const REFRESH_SECONDS: f64 = 10.0;

type Answer = (Target, Result<bool, Failure>);

/// Does what `web::ui::live` does in a browser.
struct Viewer {
    page: Page,
    following: Following,
    polls: FuturesUnordered<LocalBoxFuture<'static, Answer>>,
}

impl Viewer {
    fn showing(page: Page, url: &str) -> Self {
        page.open(url).unwrap();
        let mut viewer = Self { page, following: Following::default(), polls: FuturesUnordered::new() };
        viewer.plan();
        viewer
    }

    fn plan(&mut self) {
        self.following.plan(&self.page.summary(), Some(REFRESH_SECONDS), &|_| false, self.page.date_ms());
    }

    fn wait(&mut self, seconds: u32) {
        for _ in 0..seconds {
            self.page.wait(1.0);
            for target in self.following.tick(false, self.page.date_ms()) {
                let poll = match feed_of(&self.page.summary(), target) {
                    Some(feed) => {
                        let refresh = self.page.begin(Refresh(feed.run), Vec::new());
                        refresh.map(|changed| Ok(changed?.is_some())).boxed_local()
                    }
                    None => self.page.begin(PollIndex, Vec::new()).map(|list| Ok(list? == Some(true))).boxed_local(),
                };
                self.polls.push(poll.map(move |outcome| (target, outcome)).boxed_local());
            }
            while let Some(Some((target, outcome))) = self.polls.next().now_or_never() {
                self.following.handle(target, Event::Answered(outcome), self.page.date_ms());
                self.plan();
            }
        }
    }

    fn header(&self) -> String {
        let summary = self.page.summary();
        let feed = summary.feeds.iter().find(|feed| feed.is_shown).unwrap();
        let follower = self.following.get(Target::Runs(feed.origin)).unwrap();
        let freshness =
            Freshness::of(follower, last_change_ms(follower.changed_ms, feed.dated_ms, None), self.page.date_ms());
        format!("{} · {}", freshness.label, freshness.last_change)
    }

    fn banners(&self) -> Vec<String> {
        let summary = self.page.summary();
        let followers = self.following.all().iter();
        followers
            .filter_map(|(target, follower)| Some(retry_notice(follower.trouble.as_ref()?, feed_of(&summary, *target))))
            .collect()
    }

    fn needs_user(&self) -> bool {
        self.following.all().iter().flat_map(|(_, follower)| &follower.trouble).any(|trouble| trouble.needs_user())
    }

    fn rollouts(&self) -> usize {
        self.page.summary().train.rollouts
    }
}

fn following(text: String) -> (Viewer, Rc<RefCell<Server>>) {
    let page = Page::new();
    let server = Server::at(&page, URL, text);
    (Viewer::showing(page, URL), server)
}

fn index_of(status: &str) -> Reply {
    let runs = json!([{"name": "a", "url": "run.jsonl", "status": status}, {"name": "b", "url": "other.jsonl"}]);
    Reply::ok(json!({"format": "rollscope-index", "version": 1, "runs": runs}).to_string())
}

#[test]
fn a_poll_that_is_never_answered_times_out_says_so_and_is_tried_again() {
    let (mut viewer, server) = following(rows("a", 5));
    let _never_released = viewer.page.hold(URL);
    server.borrow_mut().body = rows("a", 6).into();
    viewer.wait(20);
    assert_eq!((viewer.header(), viewer.banners().len()), ("Following · no change seen yet".into(), 0));
    viewer.wait(7);
    let banner = "The server gave no answer for 15 seconds. This is the last good data. Trying again in 20 seconds.";
    assert_eq!((viewer.header(), viewer.banners()), ("Not updating · no change seen yet".into(), vec![banner.into()]));
    viewer.wait(20);
    assert_eq!(
        (viewer.header(), viewer.banners().len(), viewer.rollouts()),
        ("Following · changed just now".into(), 0, 6)
    );
}

#[test]
fn a_body_that_stops_coming_times_out_and_a_slow_one_does_not() {
    let (mut viewer, server) = following(rows("a", 5));
    server.borrow_mut().body = rows("a", 15).into();
    viewer.page.take_seconds_per_chunk(1000.0);
    viewer.wait(32);
    assert!(viewer.banners()[0].starts_with("The server gave no answer"));
    viewer.page.take_seconds_per_chunk(8.0);
    viewer.wait(60);
    assert_eq!(viewer.rollouts(), 5);
    viewer.wait(150);
    assert_eq!((viewer.banners().len(), viewer.rollouts()), (0, 15));
}

#[test]
fn an_index_or_a_listed_run_that_is_never_answered_times_out_too() {
    let page = Page::new();
    page.serve(INDEX, index_of("running"));
    Server::at(&page, URL, rows("a", 5));
    let mut viewer = Viewer::showing(page, INDEX);
    let _never_released = [viewer.page.hold(INDEX), viewer.page.hold(OTHER_URL)];
    let mut fetches = FuturesUnordered::from_iter([viewer.page.begin(FetchListed, Vec::new())]);
    viewer.wait(27);
    assert!(viewer.banners()[0].starts_with("The index's server gave no answer"));
    let fetched = (0..70).find_map(|_| {
        viewer.wait(1);
        fetches.next().now_or_never().flatten()
    });
    assert_eq!(fetched.unwrap().unwrap().still_due, 0);
}

#[test]
fn no_status_code_stops_the_polling() {
    for (status, needs_user) in [(404, false), (410, false), (400, false), (502, false), (0, false), (401, true)] {
        let (mut viewer, server) = following(rows("a", 5));
        server.borrow_mut().script.push_back(Reply::status(status));
        server.borrow_mut().body = rows("a", 6).into();
        viewer.wait(11);
        assert_eq!((viewer.banners().len(), viewer.needs_user(), viewer.rollouts()), (1, needs_user, 5), "{status}");
        viewer.wait(21);
        assert_eq!((viewer.banners().len(), viewer.rollouts()), (0, 6), "{status}");
    }
}

#[test]
fn a_file_that_stays_missing_is_for_the_user_to_see_to_and_is_still_tried() {
    let (mut viewer, server) = following(rows("a", 5));
    server.borrow_mut().script.extend(vec![Reply::status(404); 3]);
    viewer.wait(75);
    assert!(viewer.needs_user());
    viewer.wait(80);
    assert_eq!(viewer.banners(), [""; 0]);
}

#[test]
fn a_listed_run_that_fails_holds_up_neither_its_index_nor_the_next_run() {
    let page = Page::new();
    page.serve(INDEX, index_of("running"));
    Server::at(&page, URL, rows("a", 5));
    let other = Server::at(&page, OTHER_URL, rows("b", 2));
    let mut viewer = Viewer::showing(page, INDEX);
    viewer.page.serve(URL, Reply::status(401));
    viewer.page.urls();
    viewer.wait(55);
    assert_eq!(viewer.page.urls().iter().filter(|url| *url == INDEX).count(), 5);

    viewer.page.show("b").unwrap();
    viewer.plan();
    other.borrow_mut().body = rows("b", 3).into();
    viewer.wait(11);
    assert_eq!((viewer.banners().len(), viewer.rollouts()), (0, 3));
}

#[test]
fn a_run_that_has_its_status_from_its_index_ends_when_the_index_says() {
    let page = Page::new();
    page.serve(INDEX, index_of("running"));
    Server::at(&page, URL, verl_log(5));
    let mut viewer = Viewer::showing(page, INDEX);
    viewer.page.serve(INDEX, index_of("complete"));
    viewer.wait(22);
    assert_eq!(viewer.page.summary().line.status.as_deref(), Some("complete"));
    assert_eq!(viewer.header(), "Not followed · changed just now");
}

#[test]
fn a_trainers_log_is_followed_without_a_status() {
    let (mut viewer, server) = following(verl_log(5));
    assert_eq!(viewer.page.summary().line.status, None);
    server.borrow_mut().body = verl_log(9).into();
    viewer.wait(11);
    assert_eq!(viewer.page.summary().line.last_step, Some(9));
    viewer.wait(180);
    assert_eq!(viewer.header(), "Following · changed 3 minutes ago");
}

#[test]
fn only_a_final_status_ends_the_polling() {
    for (status, is_final) in [("training", false), ("paused", false), ("Complete", true), ("failed", true)] {
        let (mut viewer, server) = following(rows("a", 5));
        server.borrow_mut().body.extend(lines([json!({"run": {"status": status}})]).bytes());
        viewer.wait(11);
        let requests = server.borrow().requests;
        viewer.wait(30);
        assert_eq!(server.borrow().requests == requests, is_final, "{status}");
        assert_eq!(viewer.header().starts_with("Not followed"), is_final, "{status}");
    }
}

#[test]
fn retry_after_is_kept_to_as_seconds_or_as_a_date_by_either_clock() {
    let replies = [
        Reply::status(429).with("retry-after", 890),
        Reply::status(503).with("retry-after", "Tue, 01 Sep 2026 12:15:00 GMT"),
        Reply::status(503)
            .with("retry-after", "Tue, 01 Sep 2026 15:14:50 GMT")
            .with("date", "Tue, 01 Sep 2026 15:00:00 GMT"),
    ];
    for reply in replies {
        let (mut viewer, server) = following(rows("a", 5));
        server.borrow_mut().script.push_back(reply);
        viewer.wait(895);
        assert!(viewer.banners()[0].ends_with("Trying again in 15 minutes."));
        assert_eq!(server.borrow().requests, 2);
        viewer.wait(10);
        assert_eq!((server.borrow().requests, viewer.banners().len()), (3, 0));
    }
}

#[test]
fn a_live_run_to_compare_with_is_followed_though_the_one_on_screen_has_ended() {
    let (mut viewer, _) = following(rows("a", 5) + &lines([json!({"run": {"status": "complete"}})]));
    let other = Server::at(&viewer.page, OTHER_URL, rows("b", 2));
    let compared = viewer.page.ask(opening(OTHER_URL, Purpose::Compare)).unwrap().run;
    viewer.plan();
    other.borrow_mut().script.push_back(Reply::status(500));
    other.borrow_mut().body = rows("b", 4).into();
    viewer.wait(11);
    assert!(viewer.banners()[0].contains("“b” is compared by its last good data."));
    viewer.wait(21);
    assert_eq!((viewer.page.ask(Summarise(compared)).unwrap().train.rollouts, viewer.rollouts()), (4, 5));
    assert_eq!(viewer.header(), "Not followed · read just now");
}

#[test]
fn a_run_is_dated_by_its_server_and_a_live_one_that_never_changes_has_stopped_reporting() {
    let page = Page::new();
    let server = Server::at(&page, URL, rows("a", 5));
    server.borrow_mut().etag = Etag::NewEachTime;
    server.borrow_mut().last_modified = Some(START_DATE.into());
    page.wait(29.0 * 60.0);
    let mut viewer = Viewer::showing(page, URL);
    let warning = |viewer: &Viewer| {
        let summary = viewer.page.summary();
        let (_, follower) = &viewer.following.all()[0];
        Activity::of(&summary, follower, last_change_ms(follower.changed_ms, summary.feeds[0].dated_ms, None)).warning()
    };
    assert_eq!((viewer.header(), warning(&viewer)), ("Following · changed 29 minutes ago".into(), None));
    viewer.wait(80);
    assert_eq!(warning(&viewer).unwrap(), "This run has stopped reporting: nothing new for 30 minutes.");
    server.borrow_mut().body = rows("a", 6).into();
    viewer.wait(11);
    assert_eq!((viewer.header(), warning(&viewer)), ("Following · changed just now".into(), None));
}
