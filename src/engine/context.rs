//! The engine's state, and what a query is given to answer with.

use std::cell::RefCell;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::http::{Address, Http};
use super::loader::{Loader, Observer};
use super::open_run::OpenRun;
use super::platform::Platform;
use super::runs::{RunId, Runs};
use crate::analysis::tokens::Vocabulary;
use crate::dataset::{Dataset, FileChoice};
use crate::import::{Body, FileVersion, Input, Progress};
use crate::store::{Source, Store};

pub struct Engine {
    pub(super) http: Rc<Http>,
    pub(super) runs: RefCell<Runs>,
    pub(super) dataset: RefCell<Option<Rc<OpenDataset>>>,
    /// Of the tokenizer that the user gave.
    pub(super) vocabulary: RefCell<Option<Vocabulary>>,
}

impl Engine {
    pub fn new(platform: Rc<dyn Platform>) -> Self {
        Self {
            http: Rc::new(Http::new(platform)),
            runs: RefCell::default(),
            dataset: RefCell::default(),
            vocabulary: RefCell::default(),
        }
    }
}

/// The training dataset that is open beside the runs.
pub(super) struct OpenDataset {
    /// One more than that of the dataset before it.
    pub number: u32,
    pub files: Vec<DatasetFile>,
    pub dataset: Dataset,
    pub store: Store,
}

/// It is read again whenever the dataset changes, since the checks go across files.
#[derive(Clone)]
pub(super) struct DatasetFile {
    pub path: String,
    pub place: FilePlace,
    pub choice: FileChoice,
}

#[derive(Clone)]
pub(super) enum FilePlace {
    Local(Rc<dyn Source>),
    Remote(Address),
}

/// What a query tells the page before it has its answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum QueryUpdate {
    Progress(Progress),
    /// This much of the run can be shown while the rest is read.
    Preview(RunId),
}

type WriteBytes = Box<dyn Fn(&[u8])>;

/// One query's surroundings.
pub struct Context {
    pub engine: Rc<Engine>,
    /// Files that came with the query.
    pub files: Vec<Rc<dyn Source>>,
    pub update: Box<dyn Fn(QueryUpdate)>,
    /// Takes the next piece of a file that goes back with the answer.
    pub output: WriteBytes,
}

impl Context {
    pub(super) fn run(&self, id: RunId) -> Result<Rc<OpenRun>, Failure> {
        self.engine.runs.borrow().get(id)
    }

    /// One that reports progress, and makes no previews.
    pub(super) fn loader(&self) -> Loader<'_> {
        Loader { http: &self.engine.http, observer: self }
    }

    /// The files that came with the query, under these paths.
    pub(super) fn inputs(&self, paths: Vec<String>) -> Vec<Input> {
        let files = paths.into_iter().zip(&self.files);
        files.map(|(path, file)| Input { path, body: Body::Stored(file.clone()) }).collect()
    }

    /// The same, for files that are followed.
    pub(super) fn file_versions(&self, paths: Vec<String>, modified_ms: &[f64]) -> Vec<FileVersion> {
        let files = paths.into_iter().zip(&self.files).zip(modified_ms);
        files.map(|((path, file), &modified_ms)| FileVersion { path, source: file.clone(), modified_ms }).collect()
    }
}

impl Observer for Context {
    fn progress(&self, progress: Progress) {
        (self.update)(QueryUpdate::Progress(progress));
    }
}

pub trait Query {
    type Answer: Serialize + DeserializeOwned + Send + Sync + 'static;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure>;
}

/// A question about one run. [`About`] names the run.
pub trait RunQuery {
    type Answer: Serialize + DeserializeOwned + Send + Sync + 'static;

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<Self::Answer, Failure>;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct About<Q> {
    pub run: RunId,
    /// What to judge it by. Empty for its default.
    pub metric: String,
    pub query: Q,
}

impl<Q> About<Q> {
    pub fn new(run: RunId, query: Q) -> Self {
        Self { run, metric: String::new(), query }
    }
}

impl<Q: RunQuery> Query for About<Q> {
    type Answer = Q::Answer;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        self.query.answer(&context.run(self.run)?.judged_by(&self.metric), context).await
    }
}
