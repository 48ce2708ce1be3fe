//! Fetches the runs that an index lists for a sweep, and follows the index as it changes.

use futures::FutureExt;
use futures::future::join_all;
use serde::{Deserialize, Serialize};

use crate::base::figures::counted;
use crate::engine::context::{Context, Query};
use crate::engine::failure::{Failure, Remedy};
use crate::engine::listing::Due;
use crate::engine::queries::open::fetch_listed;
use crate::engine::remote::{self, Fetched};
use crate::engine::runs::{OriginId, Runs};
use crate::engine::timeout::{POLL_TIMEOUT_SECONDS, unless_silent};

const FETCHES_AT_ONCE: usize = 4;
/// A server may take longer over a whole run than over a poll.
const FETCH_TIMEOUT_SECONDS: u32 = 60;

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
        let origin = runs.origin(id)?;
        Some((origin.listing.clone()?, origin.remote.clone().filter(|_| origin.followed.due == Due::Poll)))
    };
    let Some((listing, remote)) = known(&context.engine.runs.borrow()) else { return false };
    let loader = context.loader();
    let (timeout_seconds, fetching) = match &remote {
        Some(remote) => (POLL_TIMEOUT_SECONDS, remote.poll(loader)),
        None => (FETCH_TIMEOUT_SECONDS, async { fetch_listed(&listing, loader).await.map(Some) }.boxed_local()),
    };
    let subject = format!("The server of {:?}", listing.entry.name);
    let fetched = unless_silent(&*loader.http.platform, timeout_seconds, &subject, fetching).await;
    context.engine.runs.borrow_mut().take_fetched(id, fetched, loader.http.platform.date_ms())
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
        let fetching = remote::fetch(loader, &index.address, &index.options, false).boxed_local();
        let fetched = unless_silent(&*loader.http.platform, POLL_TIMEOUT_SECONDS, "The index's server", fetching).await;
        let Fetched::Index(entries, base) = fetched.map_err(may_pass)? else {
            return Err(format!("{:?} is no longer an index of runs.", index.address.display_name()).into());
        };
        let mut runs = context.engine.runs.borrow_mut();
        if runs.index.as_ref() != Some(&index) {
            return Ok(None);
        }
        Ok(Some(runs.relist(index.listings(entries, &base, loader.http))))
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
