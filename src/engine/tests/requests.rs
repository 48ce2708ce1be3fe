//! Request policy: what is sent to whom.

use serde_json::json;

use super::page::{Page, Reply, headers_of, rows};
use crate::engine::{CacheMode, Remedy, Route};

const HERE: &str = "https://host.test";
const ELSEWHERE: &str = "https://elsewhere.test";

/// An index on the page's own origin, whose second run is on another.
fn two_origins() -> Page {
    let page = Page::new();
    let runs =
        json!([{"name": "here", "url": "a.jsonl"}, {"name": "elsewhere", "url": format!("{ELSEWHERE}/b.jsonl")}]);
    let index = json!({"format": "rollscope-index", "version": 1, "runs": runs});
    for origin in [HERE, ELSEWHERE] {
        page.serve(origin, Reply::ok(rows("run", 2)).with("etag", "\"1\""));
    }
    page.serve(&format!("{HERE}/app/runs/index.json"), Reply::ok(index.to_string()));
    page
}

fn open_both(page: &Page) {
    page.open("runs/index.json").unwrap();
    page.show("elsewhere").unwrap();
}

#[test]
fn the_hosts_fetcher_serves_only_the_origins_that_it_named() {
    let page = two_origins();
    page.access.borrow_mut().trusted_origins.insert(HERE.into());
    let routes = || page.requests().into_iter().map(|request| request.route).collect::<Vec<_>>();
    open_both(&page);
    assert_eq!(routes(), [Route::Direct; 3]);
    page.access.borrow_mut().has_fetcher = true;
    open_both(&page);
    assert_eq!(routes(), [Route::HostFetcher, Route::HostFetcher, Route::Direct]);
}

#[test]
fn a_token_goes_to_its_own_origin_alone() {
    let page = two_origins();
    page.access.borrow_mut().tokens.insert(HERE.into(), "secret".into());
    open_both(&page);
    let sent: Vec<_> = page.requests().iter().map(|request| headers_of(request).remove("authorization")).collect();
    assert_eq!(sent, [Some("Bearer secret".into()), Some("Bearer secret".into()), None]);
}

#[test]
fn a_token_that_no_header_can_carry_is_asked_for_again() {
    let page = two_origins();
    page.access.borrow_mut().tokens.insert(HERE.into(), "secret…".into());
    let failure = page.open("runs/index.json").unwrap_err();
    assert_eq!((failure.remedy, page.requests().len()), (Remedy::SignIn, 0));
    assert!(!failure.message.contains("secret"));
}

#[test]
fn a_condition_is_sent_only_where_it_needs_no_preflight() {
    let page = two_origins();
    for (origin, has_condition) in [(HERE, true), (ELSEWHERE, false)] {
        page.open(&format!("{origin}/run.jsonl")).unwrap();
        assert_eq!(page.refresh(), Ok(false));
        let [first, poll] = &page.requests()[..] else { panic!("one request each") };
        assert_eq!((first.cache, poll.cache), (CacheMode::Revalidate, CacheMode::Bypass));
        assert_eq!(headers_of(poll).contains_key("if-none-match"), has_condition);
    }
}

#[test]
fn no_answer_from_another_origin_points_at_cors() {
    let page = Page::new();
    for (origin, mentions_cors) in [(HERE, false), (ELSEWHERE, true)] {
        page.serve(origin, Reply::status(0));
        let failure = page.open(&format!("{origin}/run.jsonl")).unwrap_err();
        assert_eq!(failure.message.contains("Access-Control-Allow-Origin for https://host.test,"), mentions_cors);
        assert_eq!(failure.remedy, Remedy::Retry { after_seconds: None });
    }
}

#[test]
fn a_listed_address_stays_relative_where_its_index_was() {
    let page = two_origins();
    open_both(&page);
    assert_eq!(page.summary().comparables[0].url_to_open.as_deref(), Some("runs/a.jsonl"));
}

#[test]
fn a_run_is_polled_where_it_was_opened_though_the_host_navigates() {
    let page = two_origins();
    page.open("run.jsonl").unwrap();
    page.access.borrow_mut().base_url = format!("{HERE}/other/page.html");
    page.refresh().unwrap();
    assert_eq!(page.urls(), ["https://host.test/app/run.jsonl"; 2]);
}

#[test]
fn an_address_that_is_no_url_is_refused_by_name() {
    let failure = Page::new().open("https://[/run.jsonl?signature=secret").unwrap_err();
    assert_eq!(failure.message, "Cannot fetch \"https://[/run.jsonl\": it is not a valid address.");
}
