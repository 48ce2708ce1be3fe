//! Requests to one run's endpoints, and what is remembered of their answers.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use serde_json::Value;

use crate::base::json;
use crate::base::limits::{Limit, MAX_RECORD_BYTES};
use crate::engine::download::{self, interrupted};
use crate::engine::{Failure, Platform, Remedy};
use crate::import::castform::{self, Example};
use crate::run::Point;

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 1000;
const KEPT_TRANSCRIPTS: usize = 256;

type Transcript = Shared<LocalBoxFuture<'static, Result<Rc<Value>, Failure>>>;

pub struct Service {
    endpoints: Endpoints,
    /// By the path that each came from.
    pub(super) heatmaps: RefCell<BTreeMap<String, Heatmap>>,
    /// Finished or not, the oldest first.
    transcripts: RefCell<Vec<(String, Transcript)>>,
}

#[derive(Clone)]
pub(super) struct Heatmap {
    /// The prompt's summary when the cells were fetched.
    pub means: Vec<Point>,
    pub cells: Rc<[Value]>,
    /// No more cells are expected while the means stay as they are.
    pub is_settled: bool,
    pub was_live: bool,
}

#[derive(Clone)]
struct Endpoints {
    platform: Rc<dyn Platform>,
    run_url: Rc<str>,
}

impl Endpoints {
    async fn get(&self, path: &str) -> Result<Value, Failure> {
        let url = format!("{}{path}", self.run_url);
        // Among hundreds of requests one may fail, which should not cost the rest. A wait that is asked for is kept to.
        let mut response = match download::get(&*self.platform, &url, &[]).await {
            Err(Failure { remedy: Remedy::Retry { after_seconds: None }, .. }) if !path.is_empty() => {
                download::get(&*self.platform, &url, &[]).await?
            }
            outcome => outcome?,
        };
        let (name, mut body) = (download::display_name(&url), Vec::new());
        while response.body.next_into(&mut body).await.map_err(interrupted)? {
            if body.len() > MAX_RECORD_BYTES {
                return Err(format!("Cannot read {name:?}: {}.", Limit::RecordSize).into());
            }
        }
        json::parse(&body).map_err(|error| format!("Cannot read {name:?}: {error}. Is it Castform's API?").into())
    }
}

impl Service {
    /// The service behind an address whose path ends in `/v1/train/runs/{id}`.
    pub fn at(platform: &Rc<dyn Platform>, url: &str) -> Option<Rc<Self>> {
        let run_url = download::display_name(url).trim_end_matches('/');
        run_url.rsplit_once('/')?.0.ends_with("/v1/train/runs").then(|| {
            let endpoints = Endpoints { platform: platform.clone(), run_url: run_url.into() };
            Rc::new(Self { endpoints, heatmaps: RefCell::default(), transcripts: RefCell::default() })
        })
    }

    pub(super) fn name(&self) -> &str {
        let url = &self.endpoints.run_url;
        url.rfind("v1/train/runs/").map_or(url, |start| &url[start..])
    }

    pub(super) async fn get(&self, path: &str) -> Result<Value, Failure> {
        self.endpoints.get(path).await
    }

    pub(super) async fn list(&self, path: &str) -> Result<Vec<Value>, Failure> {
        let items = castform::items(&self.get(path).await?).map(<[Value]>::to_vec);
        items.ok_or_else(|| format!("Cannot read \"{}{path}\": it holds no list.", self.name()).into())
    }

    /// Every prompt of a mode. A server may give fewer a page than were asked for, and may repeat its last page.
    pub(super) async fn summary(&self, mode_query: &str) -> Result<Vec<Example>, Failure> {
        let (mut examples, mut seen) = (Vec::new(), BTreeSet::new());
        for page in 1..=MAX_PAGES + 1 {
            let path = format!("/rollouts/summary?{mode_query}&page={page}&limit={PAGE_SIZE}");
            let count_before = examples.len();
            for entry in self.list(&path).await? {
                let unnamed = || format!("Cannot read \"{}{path}\": an entry has no promptMessageId.", self.name());
                let example = Example::from_value(&entry).ok_or_else(unnamed)?;
                examples.extend(seen.insert(example.id.clone()).then_some(example));
            }
            if examples.len() == count_before {
                return Ok(examples);
            }
        }
        Err(format!("Cannot read {:?}: its summary goes on past the limit of 1,000 pages.", self.name()).into())
    }

    /// A rollout's details, with its logs.
    pub(super) fn transcript(&self, id: &str) -> Transcript {
        let mut kept = self.transcripts.borrow_mut();
        kept.retain(|(_, transcript)| transcript.peek().is_none_or(Result::is_ok));
        if let Some((_, transcript)) = kept.iter().find(|(known, _)| known == id) {
            return transcript.clone();
        }
        let transcript = fetch_transcript(self.endpoints.clone(), escaped(id)).boxed_local().shared();
        if kept.len() >= KEPT_TRANSCRIPTS {
            drop(kept.remove(0));
        }
        kept.push((id.into(), transcript.clone()));
        transcript
    }
}

async fn fetch_transcript(endpoints: Endpoints, id: String) -> Result<Rc<Value>, Failure> {
    let (details_path, logs_path) = (format!("/rollouts/{id}/details"), format!("/environment-logs?rolloutId={id}"));
    let (details, logs) = futures::future::join(endpoints.get(&details_path), endpoints.get(&logs_path)).await;
    let Value::Object(mut details) = details? else { return Err(format!("Rollout {id} has no details.").into()) };
    let logs = match &logs {
        Ok(logs) => castform::items(logs).unwrap_or_default().iter().map(castform::log_entry).collect(),
        Err(failure) => vec![serde_json::json!({"level": "WARNING", "message": failure.message})],
    };
    details.entry("logs").or_insert(logs.into());
    Ok(Rc::new(details.into()))
}

/// A server's id, made safe for a path or a query.
pub(super) fn escaped(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

pub(super) fn heatmap_path(mode_query: &str, example: &Example) -> String {
    format!("/rollouts/heatmap?{mode_query}&promptMessageId={}", escaped(&example.id))
}
