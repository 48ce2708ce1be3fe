//! Opening runs, and reading them again as they grow.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::download::{self, Download};
use crate::engine::opened::Opened;
use crate::engine::{Context, Failure, News, Query, Remedy};
use crate::import::{self, Body, Fault, Input, OpenError, Options, Progress};
use crate::run::Run;
use crate::store::Store;

const PROGRESS_EVERY_MS: f64 = 80.0;
/// A read that takes longer than this shows the run so far.
const FIRST_PREVIEW_MS: f64 = 700.0;
/// Previews are spaced so that they take about a tenth of the time.
const PREVIEW_SPACING: f64 = 10.0;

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

/// Where the shown runs were fetched from.
pub struct Origin {
    url: String,
    options: Options,
    download: Download,
}

impl Query for Open {
    type Answer = Vec<String>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let platform = &context.engine.platform;
        let (inputs, origin) = match self.location {
            Location::Files(paths) => {
                let bodies = context.files.iter().cloned().map(Body::Stored);
                (paths.into_iter().zip(bodies).map(|(path, body)| Input { path, body }).collect(), None)
            }
            Location::Url(url) => {
                let response = download::get(&**platform, &url, &[]).await?;
                let (download, body) = Download::begin(platform, response, self.follows);
                (vec![url_input(&url, body)], Some(Origin { url, options: self.options.clone(), download }))
            }
        };
        let runs = read(context, inputs, &self.options, self.purpose == Purpose::Show).await?;
        let names = runs.iter().map(|opened| opened.run.name()).collect();
        install(context, runs, origin, self.purpose);
        Ok(names)
    }
}

/// Polls the run's address. Answers whether anything changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refresh;

impl Query for Refresh {
    type Answer = bool;

    async fn answer(self, context: &Context) -> Result<bool, Failure> {
        let Some(origin) = context.engine.state.borrow().origin.clone() else { return Ok(false) };
        let only_grows = context.shown()?.run.files.iter().all(|file| file.format.as_deref() == Some("Rollscope rows"));
        let polled = origin.download.poll(&context.engine.platform, &origin.url, only_grows).await?;
        let Some((download, body)) = polled else { return Ok(false) };
        // A file caught while it is being rewritten may be whole at the next poll.
        let passing = |failure| Failure { remedy: Remedy::Retry { after_seconds: None }, ..failure };
        let runs = read(context, vec![url_input(&origin.url, body)], &origin.options, false).await.map_err(passing)?;
        let is_still_open = context.engine.state.borrow().origin.as_ref().is_some_and(|open| Rc::ptr_eq(open, &origin));
        if is_still_open {
            let origin = Origin { url: origin.url.clone(), options: origin.options.clone(), download };
            install(context, runs, Some(origin), Purpose::Reload);
        }
        Ok(is_still_open)
    }
}

/// Shows the run with this name, among those opened together; or the first, when there is none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShowRun(pub String);

impl Query for ShowRun {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let mut state = context.engine.state.borrow_mut();
        state.shown = state.runs.iter().position(|opened| opened.run.name() == self.0).unwrap_or(0);
        Ok(())
    }
}

/// Fetches a prompt's rollouts, for a run that gives them on demand. Answers whether the run changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expand {
    pub split: crate::run::Split,
    pub prompt: String,
}

impl Query for Expand {
    type Answer = bool;

    async fn answer(self, _context: &Context) -> Result<bool, Failure> {
        Ok(false)
    }
}

fn url_input(url: &str, body: Body) -> Input {
    let name = download::display_name(url);
    let path = name.split_once("://").and_then(|(_, rest)| rest.split_once('/')).map_or(name, |(_, path)| path);
    Input { path: if path.is_empty() { name } else { path }.into(), body }
}

fn install(context: &Context, runs: Vec<Rc<Opened>>, origin: Option<Origin>, purpose: Purpose) {
    let shown_name = context.shown().map(|opened| opened.run.name()).ok();
    let mut state = context.engine.state.borrow_mut();
    match purpose {
        Purpose::Compare | Purpose::CompareQuietly => {
            state.rivals.retain(|old| runs.iter().all(|new| new.run.name() != old.run.name()));
            state.rivals.splice(..0, runs);
            return;
        }
        Purpose::Reload => {
            state.shown = runs.iter().position(|opened| Some(opened.run.name()) == shown_name).unwrap_or(0)
        }
        Purpose::Show => (state.shown, state.rivals) = (0, Vec::new()),
    }
    (state.runs, state.origin) = (runs, origin.map(Rc::new));
}

/// Takes a preview down however the read ends, cancellation included.
struct PreviewGuard<'a>(&'a Context, Rc<Store>);

impl Drop for PreviewGuard<'_> {
    fn drop(&mut self) {
        self.0.engine.state.borrow_mut().preview.take_if(|preview| Rc::ptr_eq(&preview.store, &self.1));
    }
}

async fn read(
    context: &Context,
    inputs: Vec<Input>,
    options: &Options,
    previews: bool,
) -> Result<Vec<Rc<Opened>>, Failure> {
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
    let runs = import::open(inputs, options, &store, &mut watch).await.map_err(refusal)?;
    Ok(runs.into_iter().map(|run| Opened::new(run, store.clone())).collect())
}

fn refusal(error: OpenError) -> Failure {
    let message = error.to_string();
    match error.fault {
        Fault::Read(error) => Failure { message, ..error.into() },
        Fault::Ambiguous { table, .. } => Failure { message, remedy: Remedy::MapColumns(table) },
        Fault::Dataset => Failure { message, remedy: Remedy::OpenAsDataset },
        _ => message.into(),
    }
}
