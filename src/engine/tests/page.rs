//! Stands in for the page and for the servers behind it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use serde_json::{Value, json};

use crate::engine::http::Access;
use crate::engine::protocol::{self, Request};
use crate::engine::queries::export::{Export, Report};
use crate::engine::queries::matches::CountMatches;
use crate::engine::queries::open::{LoadRun, Location, Open, Opened, Purpose, UnloadOthers};
use crate::engine::queries::refresh::Refresh;
use crate::engine::queries::summary::{Summarise, Summary};
use crate::engine::queries::transcript::{ReadTranscript, Transcript};
use crate::engine::{
    About, Context, Engine, Failure, HttpRequest, Platform, Query, QueryUpdate, ResolvedUrl, Response, RolloutKey,
    RunId, RunQuery, SendError,
};
use crate::import::Options;
use crate::run::{Split, Step};
use crate::select::Selection;
use crate::store::Chunks;
use crate::store::memory::{Memory, MemoryHost};
use crate::store::{Host, ParquetDecoder, ReadError, Source};
use crate::testing::lines;

pub const START_DATE: &str = "Tue, 01 Sep 2026 12:00:00 GMT";

pub type Headers = BTreeMap<String, String>;
pub type Files = Vec<(String, Vec<u8>)>;

#[derive(Clone, Default)]
pub struct Reply {
    /// 0 stands for no answer at all.
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub redirected_to: Option<String>,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, body: body.into(), ..Self::default() }
    }

    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}

type Route = Box<dyn Fn(&str, &Headers) -> Reply>;

#[derive(Default)]
pub struct Network {
    /// The last whose prefix fits answers.
    routes: RefCell<Vec<(String, Route)>>,
    requests: RefCell<Vec<HttpRequest>>,
    held: RefCell<BTreeMap<String, oneshot::Receiver<()>>>,
    clock: Rc<Clock>,
    ms_per_chunk: Cell<f64>,
    read_bytes: Rc<Cell<u64>>,
}

#[derive(Default)]
struct Clock {
    now_ms: Cell<f64>,
    /// Each with the time at which it is due.
    timers: RefCell<Vec<(f64, oneshot::Sender<()>)>>,
}

impl Clock {
    fn sleep(&self, duration_ms: f64) -> LocalBoxFuture<'static, ()> {
        let (timer, rung) = oneshot::channel();
        self.timers.borrow_mut().push((self.now_ms.get() + duration_ms, timer));
        rung.map(drop).boxed_local()
    }
}

struct SlowBody {
    body: Box<dyn Chunks>,
    clock: Rc<Clock>,
    ms_per_chunk: f64,
}

impl Chunks for SlowBody {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            if self.ms_per_chunk > 0.0 {
                self.clock.sleep(self.ms_per_chunk).await;
            }
            self.body.next_into(buffer).await
        }
        .boxed_local()
    }
}

/// Counts the bytes that are asked of a source.
pub struct Metered {
    source: Rc<dyn Source>,
    read_bytes: Rc<Cell<u64>>,
}

impl Metered {
    pub fn over(source: Rc<dyn Source>, read_bytes: &Rc<Cell<u64>>) -> Rc<dyn Source> {
        Rc::new(Self { source, read_bytes: read_bytes.clone() })
    }
}

impl Source for Metered {
    fn size_bytes(&self) -> u64 {
        self.source.size_bytes()
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        self.read_bytes.update(|bytes| bytes + range.end.min(self.size_bytes()).saturating_sub(range.start));
        self.source.read(range)
    }
}

impl Host for Network {
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
        Ok(Metered::over(MemoryHost.keep(bytes)?, &self.read_bytes))
    }

    fn parquet_decoder(&self, size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>> {
        MemoryHost.parquet_decoder(size_bytes)
    }
}

impl Platform for Network {
    fn resolve_url(&self, url: &str, base: &str) -> Option<ResolvedUrl> {
        let url = url::Url::parse(base).ok()?.join(url).ok()?;
        Some(ResolvedUrl { origin: url.origin().ascii_serialization(), href: url.into() })
    }

    fn send(&self, request: HttpRequest) -> LocalBoxFuture<'static, Result<Response, SendError>> {
        let url = &request.url;
        let headers = headers_of(&request);
        let routes = self.routes.borrow();
        let route = routes.iter().rfind(|(prefix, _)| url.starts_with(prefix));
        let reply = route.map_or(Reply::status(404), |(prefix, route)| route(&url[prefix.len()..], &headers));
        self.requests.borrow_mut().push(request.clone());
        let held = self.held.borrow_mut().remove(url);
        let (clock, ms_per_chunk) = (self.clock.clone(), self.ms_per_chunk.get());
        async move {
            if let Some(held) = held {
                held.await.ok();
            }
            if reply.status == 0 {
                return Err(SendError::Unreachable);
            }
            let headers = reply.headers.into_iter().map(|(name, value)| (name.into(), value)).collect();
            let body = Memory { bytes: reply.body.into(), chunk_bytes: 1000 }.read(0..u64::MAX);
            let body = Box::new(SlowBody { body, clock, ms_per_chunk });
            Ok(Response { status: reply.status, redirected_to: reply.redirected_to, headers, body })
        }
        .boxed_local()
    }

    /// Time passes quickly enough for a few hundred kilobytes to be previewed.
    fn now_ms(&self) -> f64 {
        self.clock.now_ms.replace(self.clock.now_ms.get() + 5.0)
    }

    fn date_ms(&self) -> f64 {
        self.parse_date(START_DATE).unwrap() + self.clock.now_ms.get()
    }

    fn parse_date(&self, text: &str) -> Option<f64> {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).or_else(|_| text.parse());
        Some(time.ok()?.as_millisecond() as f64)
    }

    fn sleep(&self, duration_ms: f64) -> LocalBoxFuture<'static, ()> {
        self.clock.sleep(duration_ms)
    }
}

pub fn headers_of(request: &HttpRequest) -> Headers {
    request.headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone())).collect()
}

pub struct Page {
    pub access: RefCell<Access>,
    /// The latest that an opening offered.
    pub preview: Rc<Cell<Option<RunId>>>,
    /// Asked of what the engine keeps with its host, and of any other [`Metered`] source that is given this.
    pub read_bytes: Rc<Cell<u64>>,
    shown: Cell<Option<RunId>>,
    network: Rc<Network>,
    engine: Rc<Engine>,
    output: Rc<RefCell<Vec<u8>>>,
}

impl Page {
    pub fn new() -> Self {
        let network = Rc::new(Network::default());
        let access = Access {
            base_url: "https://host.test/app/page.html".into(),
            page_origin: "https://host.test".into(),
            ..Access::default()
        };
        Self {
            access: access.into(),
            preview: Rc::default(),
            read_bytes: network.read_bytes.clone(),
            shown: Cell::default(),
            engine: Rc::new(Engine::new(network.clone())),
            network,
            output: Rc::default(),
        }
    }

    /// `route` gets what follows the prefix.
    pub fn route(&self, prefix: &str, route: impl Fn(&str, &Headers) -> Reply + 'static) {
        self.network.routes.borrow_mut().push((prefix.into(), Box::new(route)));
    }

    pub fn serve(&self, url: &str, reply: Reply) {
        self.route(url, move |_, _| reply.clone());
    }

    /// The next request for `url` waits until the answer is dropped.
    pub fn hold(&self, url: &str) -> oneshot::Sender<()> {
        let (release, held) = oneshot::channel();
        self.network.held.borrow_mut().insert(url.into(), held);
        release
    }

    pub fn date_ms(&self) -> f64 {
        self.network.date_ms()
    }

    /// Moves the clock on, and rings the timers that come due.
    pub fn wait(&self, seconds: f64) {
        let Clock { now_ms, timers } = &*self.network.clock;
        now_ms.update(|now_ms| now_ms + seconds * 1000.0);
        timers.borrow_mut().retain(|(due_ms, _)| *due_ms > now_ms.get());
    }

    /// For the bodies of later responses.
    pub fn take_seconds_per_chunk(&self, seconds: f64) {
        self.network.ms_per_chunk.set(seconds * 1000.0);
    }

    /// Those made since this was last asked.
    pub fn requests(&self) -> Vec<HttpRequest> {
        self.network.requests.take()
    }

    pub fn urls(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.url).collect()
    }

    pub fn begin<Q: Query + Into<Request> + 'static>(
        &self,
        query: Q,
        files: Vec<Rc<dyn Source>>,
    ) -> LocalBoxFuture<'static, Result<Q::Answer, Failure>> {
        let output = self.output.clone();
        let output = Box::new(move |bytes: &[u8]| output.borrow_mut().extend_from_slice(bytes));
        let preview = self.preview.clone();
        let update = Box::new(move |update| {
            if let QueryUpdate::Preview(run) = update {
                preview.set(Some(run));
            }
        });
        let context = Context { engine: self.engine.clone(), files, update, output };
        let message = protocol::encode_request(&self.access.borrow(), &query.into());
        async move { protocol::decode_answer::<Q>(&protocol::serve(&message, &context).await) }.boxed_local()
    }

    pub fn ask<Q: Query + Into<Request> + 'static>(&self, query: Q) -> Result<Q::Answer, Failure> {
        pollster::block_on(self.begin(query, Vec::new()))
    }

    pub fn shown(&self) -> RunId {
        self.shown.get().unwrap()
    }

    /// Asks about the run on screen.
    pub fn ask_shown<Q: RunQuery + 'static>(&self, query: Q) -> Result<Q::Answer, Failure>
    where
        About<Q>: Into<Request>,
    {
        self.ask(About::new(self.shown(), query))
    }

    pub fn open(&self, url: &str) -> Result<Opened, Failure> {
        self.ask(opening(url, Purpose::Show)).inspect(|opened| self.shown.set(Some(opened.run)))
    }

    pub fn open_files(&self, files: &Files) -> Result<Opened, Failure> {
        self.open_files_for(Purpose::Show, files).inspect(|opened| self.shown.set(Some(opened.run)))
    }

    pub fn open_files_for(&self, purpose: Purpose, files: &Files) -> Result<Opened, Failure> {
        let location = Location::Files(files.iter().map(|(path, _)| path.clone()).collect());
        let sources = files.iter().map(|(_, bytes)| MemoryHost.keep(bytes.clone()).unwrap()).collect();
        let open = Open { location, shown: self.shown.get(), will_poll: false, ..opening("", purpose) };
        pollster::block_on(self.begin(open, sources))
    }

    pub fn set_shown(&self, run: RunId) {
        self.shown.set(Some(run));
    }

    /// Switches to the run that the list of runs has under this name.
    pub fn show(&self, label: &str) -> Result<(), Failure> {
        let summary = self.summary();
        let run = summary.runs.labels.iter().find(|run| run.label == label).map_or(summary.line.id, |run| run.id);
        self.ask(LoadRun(run))?;
        self.shown.set(Some(run));
        self.ask(UnloadOthers(run)).map(drop)
    }

    /// Says whether the run changed.
    pub fn refresh(&self) -> Result<bool, Failure> {
        let changed = self.ask(Refresh(self.shown()))?;
        self.shown.set(changed.or(self.shown.get()));
        Ok(changed.is_some())
    }

    pub fn comparable_labels(&self) -> Vec<String> {
        self.summary().comparables.into_iter().map(|run| run.label).collect()
    }

    pub fn showing(file_name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let page = Self::new();
        page.open_files(&vec![(file_name.into(), bytes.into())]).unwrap();
        page
    }

    pub fn summary(&self) -> Summary {
        self.ask(Summarise(self.shown())).unwrap()
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.ask(Report { run: self.shown(), metric: String::new() }).unwrap()).unwrap()
    }

    /// Without the keys that come from the run's text, which a pack's report leaves unfetched.
    pub fn report_of_numbers(&self) -> Value {
        let mut report = self.report();
        (report["leads"], report["advantaged"]) = (Value::Null, Value::Null);
        report
    }

    pub fn count(&self, text: &str) -> usize {
        self.ask_shown(CountMatches(Selection { text: text.into(), is_literal: true, ..Selection::default() }))
            .unwrap()
            .count
    }

    pub fn export(&self, export: Export) -> Result<Vec<u8>, Failure> {
        self.ask_shown(export).map(|()| self.output.take())
    }

    /// What the queries since the last call have written.
    pub fn output(&self) -> Vec<u8> {
        self.output.take()
    }

    pub fn transcript(&self, split: Split, prompt: &str, step: Step) -> Result<Transcript, Failure> {
        self.ask_shown(first_attempt(split, prompt, step))
    }
}

pub fn opening(url: &str, purpose: Purpose) -> Open {
    Open {
        location: Location::Url(url.into()),
        purpose,
        options: Options::default(),
        will_poll: true,
        modified_ms: Vec::new(),
        shown: None,
        replaces: None,
    }
}

pub fn first_attempt(split: Split, prompt: &str, step: Step) -> ReadTranscript {
    ReadTranscript { key: RolloutKey { split, prompt: prompt.into(), step, attempt: 0 }, is_raw: false }
}

pub fn reply_of(transcript: &Transcript) -> String {
    transcript.conversation.reply.iter().map(|turn| turn.text()).collect()
}

/// A live run with one training rollout of about a kilobyte at each step.
pub fn rows(name: &str, steps: Step) -> String {
    let row = |step: Step| {
        let completion = format!("answer {step}. {}", "filler ".repeat(140));
        json!({"step": step, "prompt_id": "p", "prompt": "Why?", "completion": completion, "reward": f64::from(step % 4) / 4.0})
    };
    lines([json!({"run": {"name": name, "status": "active"}})].into_iter().chain((0..steps).map(row)))
}

/// What verl's file logger writes, which has no status.
pub fn verl_log(steps: Step) -> String {
    let data = |step: Step| json!({"critic/score/mean": f64::from(step % 9) / 10.0, "actor/entropy": 0.5, "training/global_step": step});
    lines((1..=steps).map(|step| json!({"step": step, "data": data(step)})))
}
