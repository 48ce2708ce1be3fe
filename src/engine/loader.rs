//! Imports files for the engine, reporting progress and offering previews of a slow run at a steady pace.

use std::rc::Rc;

use super::failure::Failure;
use super::http::Http;
use crate::import::pack::Pieces;
use crate::import::{self, Found, GrowingFiles, Input, Options, Progress};
use crate::run::Run;
use crate::store::Store;

const PROGRESS_EVERY_MS: f64 = 200.0;
/// A read that takes longer than this shows the run so far.
const FIRST_PREVIEW_MS: f64 = 700.0;
/// Drawing one takes the page far longer than making it takes the engine, and on two cores that slows the read.
const MIN_PREVIEW_GAP_MS: f64 = 3000.0;
/// Previews are spaced so that they take at most about a tenth of the engine's time.
const PREVIEW_SPACING: f64 = 10.0;

/// Whoever waits for a run to be read.
pub trait Observer {
    fn progress(&self, progress: Progress);

    /// `runs_so_far` copies all that has been read, so it is called only if a preview is wanted.
    fn preview(&self, _runs_so_far: &dyn Fn() -> Vec<Run>, _store: &Rc<Store>) {}
}

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub http: &'a Rc<Http>,
    pub observer: &'a dyn Observer,
}

impl Loader<'_> {
    pub async fn import(
        self,
        inputs: Vec<Input>,
        options: &Options,
        pieces: &Rc<Pieces>,
    ) -> Result<(Found, Rc<Store>), Failure> {
        let store = Rc::new(Store::new(self.http.platform.clone()));
        let found = import::open(inputs, options, &store, pieces, &mut self.watcher(store.clone())).await?;
        Ok((found, store))
    }

    pub fn growing_files(self, options: &Options) -> GrowingFiles {
        GrowingFiles::new(options.clone(), self.http.platform.clone())
    }

    /// An [`import::Watcher`] for runs whose text goes to `store`.
    pub fn watcher(self, store: Rc<Store>) -> impl FnMut(&Progress, &dyn Fn() -> Vec<Run>) {
        let platform = &self.http.platform;
        let mut progress_due_ms = 0.0;
        let mut preview_due_ms = platform.now_ms() + FIRST_PREVIEW_MS;
        move |progress: &Progress, runs_so_far: &dyn Fn() -> Vec<Run>| {
            let now_ms = platform.now_ms();
            if now_ms >= progress_due_ms {
                progress_due_ms = now_ms + PROGRESS_EVERY_MS;
                self.observer.progress(progress.clone());
            }
            if now_ms >= preview_due_ms && progress.rollouts > 0 {
                self.observer.preview(runs_so_far, &store);
                let done_ms = platform.now_ms();
                preview_due_ms = done_ms + MIN_PREVIEW_GAP_MS.max((done_ms - now_ms) * PREVIEW_SPACING);
            }
        }
    }
}
