//! Runs from the user's own files, which the page hands over again whenever they have changed.

use std::cell::Cell;
use std::rc::Rc;

use super::failure::Failure;
use super::loader::Loader;
use super::remote::Snapshot;
use crate::import::pack::Pieces;
use crate::import::{FileVersion, GrowingFiles, Input, Options};

pub struct LocalFiles {
    options: Options,
    /// `None` when the files are not followed. It is taken out while it reads, so that a reading which is cancelled
    /// leaves nothing half done.
    growing: Cell<Option<GrowingFiles>>,
}

impl LocalFiles {
    pub fn new(options: Options) -> Rc<Self> {
        Rc::new(Self { options, growing: Cell::default() })
    }

    /// For files that are not expected to change. It keeps nothing to go on from.
    pub async fn read_once(self: Rc<Self>, inputs: Vec<Input>, loader: Loader<'_>) -> Result<Snapshot, Failure> {
        let (found, store) = loader.import(inputs, &self.options, &Pieces::without_fetching()).await?;
        Ok(Snapshot { runs: found.into_runs()?, store, remote: None, local: Some(self) })
    }

    /// Reads what is new in the files since they were last given.
    pub async fn read_on(self: Rc<Self>, files: Vec<FileVersion>, loader: Loader<'_>) -> Result<Snapshot, Failure> {
        let mut growing = self.growing.take().unwrap_or_else(|| loader.growing_files(&self.options));
        let found = growing.read(files, &Pieces::without_fetching(), &mut loader.watcher(growing.store())).await;
        let store = growing.store();
        self.growing.set(Some(growing));
        let snapshot = Snapshot { runs: found?.into_runs()?, store, remote: None, local: Some(self.clone()) };
        if snapshot.has_ended() {
            self.growing.take();
        }
        Ok(snapshot)
    }
}
