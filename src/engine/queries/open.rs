//! Opening runs, switching between them, and reading them again as they grow.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::opened::Opened;
use crate::engine::origin::{self, Address, Fetched, Loaded};
use crate::engine::reading::{read, refusal};
use crate::engine::run_list::RunList;
use crate::engine::{Context, Failure, Query};
use crate::import::pack::Pieces;
use crate::import::{Body, Input, Options};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Location {
    Url(String),
    /// The paths of the files that come with the query.
    Files(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Show,
    /// The same run once more: no previews, and the run shown and its rivals stay.
    Reload,
    Compare,
    /// The same, without going to the comparison.
    CompareQuietly,
}

/// Answers with the names of the runs found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Open {
    pub location: Location,
    pub purpose: Purpose,
    pub options: Options,
    /// The run will be polled if it is live.
    pub follows: bool,
}

impl Query for Open {
    type Answer = Vec<String>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let Self { location, purpose, options, follows } = self;
        let (previews, is_rival) =
            (purpose == Purpose::Show, matches!(purpose, Purpose::Compare | Purpose::CompareQuietly));
        let (loaded, list) = match location {
            Location::Files(paths) => {
                let bodies = context.files.iter().cloned().map(Body::Stored);
                let inputs = paths.into_iter().zip(bodies).map(|(path, body)| Input { path, body }).collect();
                let (found, store) = read(context, inputs, &options, &Pieces::given_only(), previews).await?;
                let runs = found.into_runs().map_err(refusal)?.into_iter().map(|run| Opened::new(run, store.clone()));
                (Loaded { runs: runs.collect(), origin: None }, None)
            }
            Location::Url(url) => {
                let list = context.engine.state.borrow().list.clone().filter(|_| is_rival);
                let name = list.and_then(|list| list.name_at(&url));
                let address = Address { url, name, options, follows: follows && !is_rival };
                match origin::fetch(context, &address, previews).await? {
                    Fetched::Runs(loaded) => (loaded, None),
                    Fetched::Index(entries) => {
                        let list = RunList::new(address, entries);
                        let shown = context.shown().ok().filter(|_| purpose == Purpose::Reload);
                        let name = shown.map(|opened| opened.run.name());
                        (list.fetch_first(context, name.as_deref(), previews).await?, Some(Rc::new(list)))
                    }
                }
            }
        };
        let names = loaded.runs.iter().map(|opened| opened.run.name()).collect();
        let mut state = context.engine.state.borrow_mut();
        if is_rival {
            state.add_rivals(loaded.runs);
            return Ok(names);
        }
        state.replace(loaded);
        state.list = list;
        if purpose == Purpose::Show {
            (state.shown, state.rivals) = (0, Vec::new());
        }
        Ok(names)
    }
}

/// Polls the address of the run that is shown. Answers whether anything changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refresh;

impl Query for Refresh {
    type Answer = bool;

    async fn answer(self, context: &Context) -> Result<bool, Failure> {
        let Some(origin) = context.engine.state.borrow().origin.clone() else { return Ok(false) };
        let Some(loaded) = origin.poll(context).await? else { return Ok(false) };
        Ok(context.engine.state.borrow_mut().replace_if(loaded, |open| Rc::ptr_eq(open, &origin)))
    }
}

/// Shows the run with this name, among those opened together or listed by an index; or the first, when there is none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShowRun(pub String);

impl Query for ShowRun {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let (list, name, turn) = {
            let mut state = context.engine.state.borrow_mut();
            state.switches += 1;
            let position = |name: &str| state.runs.iter().position(|opened| opened.run.name() == name);
            let name = match &state.list {
                Some(list) if position(&self.0).is_none() => list.entry_or_first(&self.0).name.clone(),
                _ => self.0,
            };
            match (position(&name), state.list.clone()) {
                (None, Some(list)) => (list, name, state.switches),
                (position, _) => {
                    state.shown = position.unwrap_or(0);
                    return Ok(());
                }
            }
        };
        let loaded = list.fetch(context, list.entry_or_first(&name), false).await?;
        let mut state = context.engine.state.borrow_mut();
        if state.switches == turn && state.list.as_ref().is_some_and(|open| Rc::ptr_eq(open, &list)) {
            state.rivals.retain(|rival| rival.run.name() != name);
            state.replace(loaded);
            state.shown = 0;
        }
        Ok(())
    }
}

/// Fetches all training rollouts, for a run that gives them on demand. Answers whether the run changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FetchTraining;

impl Query for FetchTraining {
    type Answer = bool;

    async fn answer(self, context: &Context) -> Result<bool, Failure> {
        let Some(origin) = context.engine.state.borrow().origin.clone() else { return Ok(false) };
        let Some(loaded) = origin.with_training(context).await? else { return Ok(false) };
        // A poll may have come in between, and this outranks it.
        Ok(context.engine.state.borrow_mut().replace_if(loaded, |open| open.is_same_run(&origin)))
    }
}
