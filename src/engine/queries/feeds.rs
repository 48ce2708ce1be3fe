//! The addresses and sets of files that the page has on show, and may follow.

use serde::{Deserialize, Serialize};

use crate::engine::open_run::OpenRun;
use crate::engine::platform::Platform;
use crate::engine::runs::{Origin, OriginId, RunId, Runs};

/// Where the run on screen comes from, or one that was opened to compare with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Feed {
    pub origin: OriginId,
    /// The run on screen, or else its first.
    pub run: RunId,
    pub name: String,
    pub is_shown: bool,
    pub is_local: bool,
    /// Every run in it has a final status, and its index has not taken that back.
    pub has_ended: bool,
    pub dated_ms: Option<f64>,
}

pub(super) fn of(runs: &Runs, shown: RunId, platform: &dyn Platform) -> Vec<Feed> {
    let feed = |origin: &Origin| {
        let is_shown = origin.holds(shown);
        if !is_shown && origin.compared_order.is_none() {
            return None;
        }
        let run = origin.runs.iter().find(|run| run.id == shown).or(origin.runs.first())?;
        Some(Feed {
            origin: origin.id,
            run: run.id,
            name: run.name.clone(),
            is_shown,
            is_local: origin.local.is_some(),
            has_ended: !origin.is_outdated_by_index()
                && origin.runs.iter().flat_map(|run| &run.open).all(|open| open.run.details.has_ended()),
            dated_ms: dated_ms(origin, run.open.as_ref()?, platform),
        })
    };
    runs.origins().iter().filter_map(feed).collect()
}

/// When a run last changed: by its own `updated_at` or else by its server, unless the sweep has seen it change since.
pub(super) fn dated_ms(origin: &Origin, open: &OpenRun, platform: &dyn Platform) -> Option<f64> {
    let dates = [open.run.details.text("updated_at"), origin.remote.as_ref().and_then(|remote| remote.last_modified())];
    let given_ms = dates.iter().flatten().find_map(|date| platform.parse_date(date));
    given_ms.into_iter().chain(origin.changed_ms).reduce(f64::max)
}
