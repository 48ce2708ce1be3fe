//! Reading a run again from its address: because it may have grown, or for what was left on the server.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::context::{Context, Query};
use crate::engine::failure::Failure;
use crate::engine::remote::RemoteSource;
use crate::engine::runs::{OriginId, RunId};

/// Polls a run's address. If anything changed, it answers with the run to go on showing: this one, unless the file
/// no longer has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refresh(pub RunId);

impl Query for Refresh {
    type Answer = Option<RunId>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let Some((origin, remote)) = remote_of(self.0, context) else { return Ok(None) };
        let Some(snapshot) = remote.poll(context.loader()).await? else { return Ok(None) };
        // Whatever replaced the run during the poll is at least as new.
        if !remote_of(self.0, context).is_some_and(|(_, current)| Rc::ptr_eq(&current, &remote)) {
            return Ok(None);
        }
        let mut runs = context.engine.runs.borrow_mut();
        let Some(origin) = runs.update(origin, snapshot) else { return Ok(None) };
        Ok(if origin.holds(self.0) { Some(self.0) } else { origin.runs.first().map(|run| run.id) })
    }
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
