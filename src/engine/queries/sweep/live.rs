//! What the page needs to tell whether the live runs of a sweep still report.

use serde::{Deserialize, Serialize};

use super::members;
use crate::engine::platform::Platform;
use crate::engine::queries::feeds::dated_ms;
use crate::engine::runs::{OriginId, Runs};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LiveRun {
    pub name: String,
    pub origin: OriginId,
    pub dated_ms: Option<f64>,
    /// Of its files, where they are local. Only the page knows when those were written.
    pub local_paths: Vec<String>,
    pub has_failed_poll: bool,
}

pub(super) fn of(runs: &Runs, platform: &dyn Platform) -> Vec<LiveRun> {
    let mut live = Vec::new();
    for (origin, known, name) in members(runs) {
        let open = known.open.as_ref().or(origin.followed.outline.as_ref());
        let Some(open) = open.filter(|open| open.run.details.is_live()) else { continue };
        let local_files = open.provenance.files.iter().filter(|_| origin.local.is_some());
        live.push(LiveRun {
            name,
            origin: origin.id,
            dated_ms: dated_ms(origin, open, platform),
            local_paths: local_files.map(|file| file.path.clone()).collect(),
            has_failed_poll: origin.followed.failure.is_some(),
        });
    }
    live
}
