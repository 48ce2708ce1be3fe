//! Requests to one run's endpoints, and caches of their answers. Every address is below the run's own.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::base::json;
use crate::base::limits::{Limit, MAX_RECORD_BYTES};
use crate::base::task_cache::TaskCache;
use crate::engine::failure::{Failure, Remedy};
use crate::engine::http::{Address, Http};
use crate::engine::platform::Platform;
use crate::engine::remote::download::read_past;
use crate::import::castform::{self, Example};
use crate::run::Point;

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 1000;
const CACHED_TRANSCRIPTS: usize = 256;
/// Everything but the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Service {
    endpoints: Endpoints,
    /// By the path that each came from.
    pub heatmaps: RefCell<BTreeMap<String, Heatmap>>,
    transcripts: TaskCache<String, Rc<Value>, Failure>,
}

/// One prompt's rollouts at every step, without their text.
#[derive(Clone)]
pub struct Heatmap {
    /// The prompt's summary when the cells were fetched.
    pub means: Vec<Point>,
    pub cells: Rc<[Value]>,
    /// No more cells are expected while the means stay as they are.
    pub is_complete: bool,
    pub was_live: bool,
}

#[derive(Clone)]
struct Endpoints {
    http: Rc<Http>,
    run: Address,
}

impl Endpoints {
    async fn get(&self, path: &str) -> Result<Value, Failure> {
        let address = self.run.with_suffix(path);
        let mut response = match self.http.get(&address).await {
            // Among hundreds of requests one may fail, which should not cost the rest. A wait that the server
            // asks for is kept to.
            Err(Failure { remedy: Remedy::Retry { after_seconds: None }, .. }) if !path.is_empty() => {
                self.http.get(&address).await?
            }
            outcome => outcome?,
        };
        let name = address.display_name();
        let body = read_past(&mut *response.body, MAX_RECORD_BYTES).await.map_err(Failure::transient)?;
        if body.len() > MAX_RECORD_BYTES {
            return Err(format!("Cannot read {name:?}: {}.", Limit::RecordSize).into());
        }
        json::parse(&body).map_err(|error| format!("Cannot read {name:?}: {error}. Is it Castform's API?").into())
    }

    async fn transcript(self, id: String) -> Result<Rc<Value>, Failure> {
        let details_path = format!("/rollouts/{id}/details");
        let logs_path = format!("/environment-logs?rolloutId={id}");
        let (details, logs) = futures::future::join(self.get(&details_path), self.get(&logs_path)).await;
        let Value::Object(mut details) = details? else { return Err(format!("Rollout {id} has no details.").into()) };
        let logs = match &logs {
            Ok(logs) => castform::items(logs).unwrap_or_default().iter().map(castform::log_entry).collect(),
            Err(failure) => vec![json!({"level": "WARNING", "message": failure.message})],
        };
        details.entry("logs").or_insert(logs.into());
        Ok(Rc::new(details.into()))
    }
}

impl Service {
    pub fn new(http: Rc<Http>, run: &Address) -> Self {
        Self {
            endpoints: Endpoints { http, run: run.with_suffix("") },
            heatmaps: RefCell::default(),
            transcripts: TaskCache::new(CACHED_TRANSCRIPTS),
        }
    }

    pub fn platform(&self) -> Rc<dyn Platform> {
        self.endpoints.http.platform.clone()
    }

    /// What messages call the run.
    pub fn name(&self) -> &str {
        let url = self.endpoints.run.display_name();
        url.rfind("v1/train/runs/").map_or(url, |start| &url[start..])
    }

    pub async fn get(&self, path: &str) -> Result<Value, Failure> {
        self.endpoints.get(path).await
    }

    pub async fn list(&self, path: &str) -> Result<Vec<Value>, Failure> {
        match castform::items(&self.get(path).await?) {
            Some(items) => Ok(items.to_vec()),
            None => Err(format!("Cannot read \"{}{path}\": it holds no list.", self.name()).into()),
        }
    }

    /// Every prompt of a mode. A server may give fewer a page than were asked for, and may repeat its last page.
    pub async fn summary(&self, mode_query: &str) -> Result<Vec<Example>, Failure> {
        let mut examples = Vec::new();
        let mut seen = BTreeSet::new();
        for page in 1..=MAX_PAGES + 1 {
            let path = format!("/rollouts/summary?{mode_query}&page={page}&limit={PAGE_SIZE}");
            let count_before = examples.len();
            for entry in self.list(&path).await? {
                let unnamed = || format!("Cannot read \"{}{path}\": an entry has no promptMessageId.", self.name());
                let example = Example::from_value(&entry).ok_or_else(unnamed)?;
                if seen.insert(example.id.clone()) {
                    examples.push(example);
                }
            }
            if examples.len() == count_before {
                return Ok(examples);
            }
        }
        Err(format!("Cannot read {:?}: its summary goes on past the limit of 1,000 pages.", self.name()).into())
    }

    /// A rollout's details, with its logs.
    pub async fn transcript(&self, id: &str) -> Result<Rc<Value>, Failure> {
        self.transcripts.get_or_start(id.into(), || self.endpoints.clone().transcript(escaped(id))).await
    }
}

/// A server's id, made safe for a path or a query.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub fn heatmap_path(mode_query: &str, example: &Example) -> String {
    format!("/rollouts/heatmap?{mode_query}&promptMessageId={}", escaped(&example.id))
}
