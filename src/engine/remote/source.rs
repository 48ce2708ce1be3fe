//! What the engine asks of a place that serves runs.

use std::future::ready;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::Value;

use crate::engine::failure::Failure;
use crate::engine::http::Address;
use crate::engine::loader::Loader;
use crate::engine::local::LocalFiles;
use crate::import::Imported;
use crate::import::index::Entry;
use crate::run::Point;
use crate::store::Store;

pub type Outcome<'a, T> = LocalBoxFuture<'a, Result<T, Failure>>;

/// Runs as they were when they were read.
pub struct Snapshot {
    pub runs: Vec<Imported>,
    pub store: Rc<Store>,
    /// `None` for local files.
    pub remote: Option<Rc<dyn RemoteSource>>,
    /// `None` for an address.
    pub local: Option<Rc<LocalFiles>>,
}

impl Snapshot {
    pub fn has_ended(&self) -> bool {
        self.runs.iter().all(|each| each.run.details.has_ended())
    }
}

/// What an address holds.
pub enum Fetched {
    Runs(Snapshot),
    /// With the address that its entries are relative to.
    Index(Vec<Entry>, Address),
}

/// A training prompt that is known only by its mean reward at each step.
#[derive(Debug, Clone)]
pub struct PromptMeans {
    pub id: String,
    pub text: Option<String>,
    pub means: Vec<Point>,
}

/// The place that one [`Snapshot`] came from. A source that gives whole runs needs only [`Self::poll`].
pub trait RemoteSource {
    /// The runs as they are now, or `None` when they have not changed.
    fn poll<'a>(&'a self, loader: Loader<'a>) -> Outcome<'a, Option<Snapshot>>;

    /// The date that the server gives the runs.
    fn last_modified(&self) -> Option<String> {
        None
    }

    /// Frees whatever memory is held only to make the next poll fast.
    fn free_memory(&self) {}

    /// Whether the records hold only scores, so that each transcript takes a request.
    fn fetches_transcripts(&self) -> bool {
        false
    }

    /// Adds to a rollout's record whatever was left on the server.
    fn complete_record<'a>(&'a self, _record: &'a mut Value) -> Outcome<'a, ()> {
        ready(Ok(())).boxed_local()
    }

    /// The training prompts whose rollouts were left on the server.
    fn unfetched_prompts(&self) -> &[PromptMeans] {
        &[]
    }

    /// The rollouts of one of [`Self::unfetched_prompts`], as a run of their own.
    fn fetch_prompt(&self, _id: &str) -> Outcome<'static, Snapshot> {
        ready(Err("This run has no such prompt.".into())).boxed_local()
    }

    /// The runs with the rollouts of every prompt, or `None` when they have them already.
    fn fetch_all_prompts<'a>(&'a self, _loader: Loader<'a>) -> Outcome<'a, Option<Snapshot>> {
        ready(Ok(None)).boxed_local()
    }
}
