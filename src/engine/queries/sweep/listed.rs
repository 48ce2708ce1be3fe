//! Fetches the runs that an index lists for a sweep, and follows the index as it changes.

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use crate::base::figures::counted;
use crate::engine::context::{Context, Query};
use crate::engine::failure::{Failure, Remedy};
use crate::engine::listing::Due;
use crate::engine::queries::open::fetch_listed;
use crate::engine::remote::{self, Fetched};
use crate::engine::runs::{OriginId, Runs};

const FETCHES_AT_ONCE: usize = 4;

/// Fetches a few of the listed runs that are due, and keeps only their outlines. One that fails costs that run alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FetchListed;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ListedProgress {
    /// All those that are known.
    pub runs: usize,
    pub still_due: usize,
    pub has_changed: bool,
}

impl Query for FetchListed {
    type Answer = ListedProgress;

    async fn answer(self, context: &Context) -> Result<ListedProgress, Failure> {
        let due = || -> Vec<OriginId> {
            context
                .engine
                .runs
                .borrow()
                .origins()
                .iter()
                .filter(|origin| origin.followed.due != Due::Nothing)
                .map(|origin| origin.id)
                .collect()
        };
        let changes = join_all(due().into_iter().take(FETCHES_AT_ONCE).map(|origin| fetch(origin, context))).await;
        let runs = context.engine.runs.borrow().main_runs().count();
        Ok(ListedProgress { runs, still_due: due().len(), has_changed: changes.contains(&true) })
    }
}

/// Says whether the sweep changed.
async fn fetch(id: OriginId, context: &Context) -> bool {
    let known = |runs: &Runs| {
        let origin = runs.origins().iter().find(|origin| origin.id == id)?;
        Some((origin.listing.clone()?, origin.remote.clone().filter(|_| origin.followed.due == Due::Poll)))
    };
    let Some((listing, remote)) = known(&context.engine.runs.borrow()) else { return false };
    let fetched = match remote {
        Some(remote) => remote.poll(context.loader()).await,
        None => fetch_listed(&listing, context.loader()).await.map(Some),
    };
    context.engine.runs.borrow_mut().take_fetched(id, fetched)
}

/// Reads the index again, and marks its new, changed, live and unreadable runs as due. Answers whether its list
/// changed, or `None` when the open runs are not from an index.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PollIndex;

impl Query for PollIndex {
    type Answer = Option<bool>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let Some(index) = context.engine.runs.borrow().index.clone() else { return Ok(None) };
        let loader = context.loader();
        // An index that is caught while it is being rewritten may be whole at the next poll.
        let may_pass = |failure: Failure| {
            if failure.remedy == Remedy::None { Failure::transient(failure.message) } else { failure }
        };
        let fetched = remote::fetch(loader, &index.address, &index.options, false).await.map_err(may_pass)?;
        let Fetched::Index(entries) = fetched else {
            return Err(format!("{:?} is no longer an index of runs.", index.address.display_name()).into());
        };
        let mut runs = context.engine.runs.borrow_mut();
        if runs.index.as_ref() != Some(&index) {
            return Ok(None);
        }
        Ok(Some(runs.relist(index.listings(entries, loader.http))))
    }
}

/// What the sweep lacks of the listed runs.
pub(super) fn caveats(runs: &Runs) -> Vec<String> {
    let mut read_before = runs.origins().iter().filter(|origin| origin.run_or_outline().is_some());
    let failed_update = read_before.find_map(|origin| origin.followed.failure.as_ref());
    let unfetched = runs.origins().iter().filter(|origin| origin.is_unfetched()).count();
    let mut caveats = Vec::from_iter(failed_update.map(|failure| format!("{failure} Its last good data is used.")));
    if unfetched > 0 {
        caveats.push(format!("Left out as not yet fetched: {}.", counted(unfetched, "listed run")));
    }
    caveats
}
