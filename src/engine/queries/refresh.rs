//! Reading a run again: because it may have grown, or for what was left on the server.

use std::rc::Rc;

use futures::FutureExt;
use serde::{Deserialize, Serialize};

use super::open::fetch_listed;
use crate::engine::context::{Context, Query};
use crate::engine::failure::Failure;
use crate::engine::remote::{RemoteSource, Snapshot};
use crate::engine::runs::{OriginId, RunId};
use crate::engine::timeout::{POLL_TIMEOUT_SECONDS, unless_silent};

/// Polls a run's address. If anything changed, it answers with the run to go on showing: this one, unless the file
/// no longer has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refresh(pub RunId);

impl Query for Refresh {
    type Answer = Option<RunId>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let Some((origin, remote)) = remote_of(self.0, context) else { return Ok(None) };
        // A poll would know nothing of what its index has changed.
        let relisted = context
            .engine
            .runs
            .borrow()
            .origin(origin)
            .and_then(|origin| origin.listing.clone().filter(|_| origin.is_outdated_by_index()));
        let loader = context.loader();
        let polling = match &relisted {
            Some(listing) => async { fetch_listed(listing, loader).await.map(Some) }.boxed_local(),
            None => remote.poll(loader),
        };
        let polled = unless_silent(&*loader.http.platform, POLL_TIMEOUT_SECONDS, "The server", polling).await?;
        // Whatever replaced the run during the poll is at least as new.
        let is_current = remote_of(self.0, context).is_some_and(|(_, current)| Rc::ptr_eq(&current, &remote));
        Ok(polled.filter(|_| is_current).and_then(|snapshot| update(origin, snapshot, self.0, context)))
    }
}

/// [`Refresh`] for local files, which all come with the query as they now stand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RefreshFiles {
    pub run: RunId,
    pub paths: Vec<String>,
    pub modified_ms: Vec<f64>,
}

impl Query for RefreshFiles {
    type Answer = Option<RunId>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let (origin, local) = match context.engine.runs.borrow().origin_of(self.run) {
            Ok(origin) => (origin.id, origin.local.clone().ok_or("This run is not from local files.")?),
            Err(_) => return Ok(None),
        };
        let loader = context.loader();
        let files = context.file_versions(self.paths, &self.modified_ms);
        let reading = async { local.read_on(files, loader).await.map(Some) }.boxed_local();
        let read = unless_silent(&*loader.http.platform, POLL_TIMEOUT_SECONDS, "The disk", reading).await;
        // Files that are caught while they are being written may be whole at the next look.
        let snapshot = read.map_err(|failure| Failure::transient(failure.message))?;
        Ok(snapshot.and_then(|snapshot| update(origin, snapshot, self.run, context)))
    }
}

/// Returns the run that stands for `run` now, or `None` when the origin has been closed.
fn update(origin: OriginId, snapshot: Snapshot, run: RunId, context: &Context) -> Option<RunId> {
    let mut runs = context.engine.runs.borrow_mut();
    let origin = runs.update(origin, snapshot)?;
    if origin.holds(run) { Some(run) } else { origin.runs.first().map(|run| run.id) }
}

/// Fetches all training rollouts, for a run that gives them on demand. Answers whether the run changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FetchTraining(pub RunId);

impl Query for FetchTraining {
    type Answer = bool;

    async fn answer(self, context: &Context) -> Result<bool, Failure> {
        let Some((origin, remote)) = remote_of(self.0, context) else { return Ok(false) };
        let Some(snapshot) = remote.fetch_all_prompts(context.loader()).await? else { return Ok(false) };
        // A poll may have come in between, and this outranks it.
        Ok(context.engine.runs.borrow_mut().update(origin, snapshot).is_some())
    }
}

fn remote_of(run: RunId, context: &Context) -> Option<(OriginId, Rc<dyn RemoteSource>)> {
    let runs = context.engine.runs.borrow();
    let origin = runs.origin_of(run).ok()?;
    Some((origin.id, origin.remote.clone()?))
}
