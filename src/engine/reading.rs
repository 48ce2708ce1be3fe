//! Reads files into runs, telling the page how far it is and showing a slow one as it comes.

use std::rc::Rc;

use super::opened::Opened;
use super::{Context, Failure, News, Remedy};
use crate::import::{self, Found, pack::Pieces};
use crate::import::{Fault, Input, OpenError, Options, Progress};
use crate::run::Run;
use crate::store::Store;

const PROGRESS_EVERY_MS: f64 = 80.0;
/// A read that takes longer than this shows the run so far.
const FIRST_PREVIEW_MS: f64 = 700.0;
/// Previews are spaced so that they take about a tenth of the time.
const PREVIEW_SPACING: f64 = 10.0;

/// Takes a preview down however the read ends, cancellation included.
struct PreviewGuard<'a>(&'a Context, Rc<Store>);

impl Drop for PreviewGuard<'_> {
    fn drop(&mut self) {
        self.0.engine.state.borrow_mut().preview.take_if(|preview| Rc::ptr_eq(&preview.store, &self.1));
    }
}

pub async fn read(
    context: &Context,
    inputs: Vec<Input>,
    options: &Options,
    pieces: &Rc<Pieces>,
    previews: bool,
) -> Result<(Found, Rc<Store>), Failure> {
    let platform = &context.engine.platform;
    let store = Rc::new(Store::new(platform.clone()));
    let _guard = PreviewGuard(context, store.clone());
    let (mut progress_due_ms, mut preview_due_ms) = (0.0, platform.now_ms() + FIRST_PREVIEW_MS);
    let mut watch = |progress: &Progress, runs_so_far: &dyn Fn() -> Vec<Run>| {
        let now_ms = platform.now_ms();
        if now_ms >= progress_due_ms {
            progress_due_ms = now_ms + PROGRESS_EVERY_MS;
            (context.update)(News::Progress(progress.clone()));
        }
        if previews && now_ms >= preview_due_ms && progress.rollouts > 0 {
            // The old one goes first, so that two copies never sit beside the run being read.
            context.engine.state.borrow_mut().preview = None;
            let preview = runs_so_far().into_iter().next().map(|run| Opened::new(run, store.clone()));
            preview.as_deref().map(Opened::analysis);
            context.engine.state.borrow_mut().preview = preview;
            (context.update)(News::Preview);
            let done_ms = platform.now_ms();
            preview_due_ms = done_ms + FIRST_PREVIEW_MS.max((done_ms - now_ms) * PREVIEW_SPACING);
        }
    };
    let found = import::open(inputs, options, &store, pieces, &mut watch).await.map_err(refusal)?;
    Ok((found, store))
}

pub fn refusal(error: OpenError) -> Failure {
    let message = error.to_string();
    match error.fault {
        Fault::Read(error) => Failure { message, ..error.into() },
        Fault::Ambiguous { table, .. } => Failure { message, remedy: Remedy::MapColumns(table) },
        Fault::Dataset => Failure { message, remedy: Remedy::OpenAsDataset },
        _ => message.into(),
    }
}
