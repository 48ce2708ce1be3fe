//! A scripted host for one file that changes.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use xxhash_rust::xxh3::xxh3_64;

use super::page::{Headers, Page, Reply};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Etag {
    Strong,
    /// Whole responses are compressed and tagged as such, and ranges are not.
    ByEncoding,
    NewEachTime,
    Hidden,
}

pub struct Server {
    pub body: Vec<u8>,
    pub etag: Etag,
    pub has_ranges: bool,
    pub last_modified: Option<String>,
    /// Replies that are given first, one to a request.
    pub script: VecDeque<Reply>,
    pub requests: usize,
    pub sent_bytes: usize,
}

impl Server {
    /// With entity tags and ranges.
    pub fn at(page: &Page, url: &str, body: impl Into<Vec<u8>>) -> Rc<RefCell<Self>> {
        let server = Rc::new(RefCell::new(Self {
            body: body.into(),
            etag: Etag::Strong,
            has_ranges: true,
            last_modified: None,
            script: VecDeque::new(),
            requests: 0,
            sent_bytes: 0,
        }));
        let answering = server.clone();
        page.route(url, move |_, headers| answering.borrow_mut().answer(headers));
        server
    }

    fn answer(&mut self, headers: &Headers) -> Reply {
        self.requests += 1;
        if let Some(reply) = self.script.pop_front() {
            return reply;
        }
        let range = headers.get("range").filter(|_| self.has_ranges).map(|range| {
            let (first, last) = range["bytes=".len()..].split_once('-').unwrap();
            first.parse().unwrap()..last.parse().map_or(usize::MAX, |last: usize| last + 1).min(self.body.len())
        });
        let hash = xxh3_64(&self.body);
        let etag = match self.etag {
            Etag::ByEncoding if range.is_none() => Some(format!("\"{hash}-gzip\"")),
            Etag::Strong | Etag::ByEncoding => Some(format!("\"{hash}\"")),
            Etag::NewEachTime => Some(format!("\"{}\"", self.requests)),
            Etag::Hidden => None,
        };
        let meets = |name, value: &Option<String>| value.is_some() && headers.get(name) == value.as_ref();
        let mut reply = match range {
            _ if meets("if-none-match", &etag) || meets("if-modified-since", &self.last_modified) => Reply::status(304),
            Some(range) if range.is_empty() => Reply::status(416),
            Some(range) => Reply { status: 206, ..Reply::ok(&self.body[range]) },
            None => Reply::ok(self.body.clone()),
        };
        self.sent_bytes += reply.body.len();
        reply.headers.extend(etag.map(|etag| ("etag", etag)));
        reply.headers.extend(self.last_modified.clone().map(|date| ("last-modified", date)));
        reply
    }
}
