//! Holds the open runs and answers typed queries. It runs in a worker, so the page never holds a run.
//!
//! A query is cancelled by dropping its future.

mod castform;
mod download;
mod explained;
mod opened;
mod origin;
mod platform;
pub mod queries;
mod reading;
mod run_list;
mod search;
pub mod selection;
#[cfg(test)]
mod tests;
mod thinning;

use std::cell::RefCell;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::opened::Opened;
pub use self::opened::RolloutKey;
use self::origin::{Loaded, Origin};
pub use self::platform::{Platform, Response};
use self::run_list::RunList;
use crate::import::Progress;
use crate::store::{ReadError, Source};

pub struct Engine {
    platform: Rc<dyn Platform>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// The runs that were opened together, and which of them is shown.
    runs: Vec<Rc<Opened>>,
    shown: usize,
    origin: Option<Rc<Origin>>,
    /// The index that the runs were picked from.
    list: Option<Rc<RunList>>,
    /// Counts requests to show another run, so that the last one stands whichever is answered first.
    switches: u64,
    /// A run that is still being read. It is shown in place of the others, which a failure leaves as they were.
    preview: Option<Rc<Opened>>,
    /// Runs that were opened only to compare with.
    rivals: Vec<Rc<Opened>>,
    datasets: Rc<explained::Datasets>,
}

impl State {
    /// Goes on showing the run of the same name, where there is one.
    fn replace(&mut self, loaded: Loaded) {
        let shown_name = self.runs.get(self.shown).map(|opened| opened.run.name());
        self.shown = loaded.runs.iter().position(|opened| Some(opened.run.name()) == shown_name).unwrap_or(0);
        (self.runs, self.origin) = (loaded.runs, loaded.origin.map(Rc::new));
    }

    /// Takes a new reading of a run, unless another has been opened since it began. Says whether it did.
    fn replace_if(&mut self, loaded: Loaded, is_its_origin: impl FnOnce(&Rc<Origin>) -> bool) -> bool {
        let is_still_open = self.origin.as_ref().is_some_and(is_its_origin);
        if is_still_open {
            self.replace(loaded);
        }
        is_still_open
    }

    fn add_rivals(&mut self, runs: Vec<Rc<Opened>>) {
        self.rivals.retain(|old| runs.iter().all(|new| new.run.name() != old.run.name()));
        self.rivals.splice(..0, runs);
    }
}

/// Why a query has no answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub remedy: Remedy,
}

/// What the page can do about a [`Failure`], beyond showing it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Remedy {
    None,
    /// The file changed on disk.
    Reopen,
    /// The server or the network failed in a way that may pass.
    Retry {
        after_seconds: Option<f64>,
    },
    /// The user must say what this table's columns mean.
    MapColumns(Box<crate::import::Table>),
    /// The files are a training dataset.
    OpenAsDataset,
    /// The server wants credentials.
    SignIn,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, remedy: Remedy::None }
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        message.to_string().into()
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        let remedy = if matches!(error, ReadError::Failed(_)) { Remedy::None } else { Remedy::Reopen };
        Self { message: error.to_string(), remedy }
    }
}

/// What a query tells the page before it has its answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum News {
    Progress(Progress),
    /// More of the run can be shown.
    Preview,
}

type Output = Box<dyn Fn(&[u8])>;

/// One query's surroundings.
pub struct Context {
    pub engine: Rc<Engine>,
    /// Files that came with the query.
    pub files: Vec<Rc<dyn Source>>,
    pub update: Box<dyn Fn(News)>,
    /// Takes the next piece of a file that goes back with the answer.
    pub output: Output,
}

pub trait Query: Into<queries::Request> {
    type Answer: Serialize + DeserializeOwned + Send + Sync + 'static;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure>;
}

impl Engine {
    pub fn new(platform: Rc<dyn Platform>) -> Self {
        Self { platform, state: RefCell::default() }
    }
}

impl Context {
    /// The run on screen.
    fn shown(&self) -> Result<Rc<Opened>, Failure> {
        let state = self.engine.state.borrow();
        state.preview.as_ref().or(state.runs.get(state.shown)).cloned().ok_or_else(|| "No run is open.".into())
    }

    /// Everything that the run on screen can be compared with.
    fn rivals(&self) -> Vec<Rc<Opened>> {
        let Ok(shown) = self.shown() else { return Vec::new() };
        let state = self.engine.state.borrow();
        let others = state.rivals.iter().chain(shown.baselines()).chain(&state.runs);
        others.filter(|other| !Rc::ptr_eq(other, &shown)).cloned().collect()
    }

    /// The run on screen, or the rival with this name.
    fn side(&self, rival: Option<&str>) -> Result<Rc<Opened>, Failure> {
        let Some(name) = rival else { return self.shown() };
        let found = self.rivals().into_iter().find(|rival| rival.run.name() == name);
        found.ok_or_else(|| format!("{name:?} is not open. Open it to compare with it.").into())
    }
}
