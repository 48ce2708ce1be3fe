//! A file on a static host: a run in any format, a pack's `run.json`, or an index of runs.

use std::rc::Rc;

use futures::FutureExt;

use super::download::Download;
use super::source::{Fetched, Outcome, RemoteSource, Snapshot};
use crate::engine::failure::{Failure, Remedy};
use crate::engine::http::{Address, Http};
use crate::engine::loader::Loader;
use crate::import::pack::{self, Pieces};
use crate::import::{Body, FileSummary, Found, Imported, Input, Options, ROWS_FORMAT};
use crate::store::{ReadError, Store};

#[derive(Clone)]
struct HostedFile {
    address: Address,
    options: Options,
    /// It outlives each snapshot of a pack, so that a poll fetches only the new pieces.
    pieces: Rc<Pieces>,
    download: Download,
    /// The file is in a format that is appended to, so a poll asks only for its end.
    only_grows: bool,
    /// The runs of a pack that could not be read.
    runs_lost: usize,
}

pub async fn fetch(
    loader: Loader<'_>,
    address: &Address,
    options: &Options,
    will_poll: bool,
) -> Result<Fetched, Failure> {
    let response = loader.http.get(address).await?;
    let (download, body) = Download::begin(loader.http, response, will_poll);
    let pieces = pieces_beside(loader.http.clone(), address.clone());
    let file = HostedFile {
        address: address.clone(),
        options: options.clone(),
        pieces,
        download,
        only_grows: false,
        runs_lost: 0,
    };
    match file.import(loader, body).await? {
        (Found::Runs(runs), store) => Ok(Fetched::Runs(file.into_snapshot(runs, store))),
        (Found::Index(_, entries), _) => Ok(Fetched::Index(entries)),
    }
}

impl HostedFile {
    async fn import(&self, loader: Loader<'_>, body: Body) -> Result<(Found, Rc<Store>), Failure> {
        let input = Input { path: path_of(&self.address).into(), body };
        loader.import(vec![input], &self.options, &self.pieces).await
    }

    fn into_snapshot(mut self, runs: Vec<Imported>, store: Rc<Store>) -> Snapshot {
        let mut files = runs.iter().flat_map(|run| &run.provenance.files);
        self.only_grows = files.all(|file| file.format.as_deref() == Some(ROWS_FORMAT));
        self.runs_lost = runs_lost_from_pack(&runs).len();
        Snapshot { runs, store, remote: Some(Rc::new(self)) }
    }
}

impl RemoteSource for HostedFile {
    fn poll<'a>(&'a self, loader: Loader<'a>) -> Outcome<'a, Option<Snapshot>> {
        async move {
            let Some((download, body)) = self.download.poll(loader.http, &self.address, self.only_grows).await? else {
                return Ok(None);
            };
            // A file caught while it is being rewritten may be whole at the next poll.
            let (found, store) =
                self.import(loader, body).await.map_err(|failure| Failure::transient(failure.message))?;
            let runs = found.into_runs()?;
            // So may a pack whose new pieces are still being uploaded.
            if let Some(lost) = runs_lost_from_pack(&runs).get(self.runs_lost) {
                return Err(Failure::transient(format!("The pack is not whole: {}", lost.outcome)));
            }
            Ok(Some(Self { download, ..self.clone() }.into_snapshot(runs, store)))
        }
        .boxed_local()
    }
}

/// A pack lists them among the files of its first run.
fn runs_lost_from_pack(runs: &[Imported]) -> &[FileSummary] {
    match runs.first().map(|run| &run.provenance.files[..]) {
        Some([manifest, lost @ ..]) if manifest.format.as_deref() == Some(pack::FORMAT_NAME) => lost,
        _ => &[],
    }
}

/// The address without its scheme and host, which say nothing about a split or a step.
fn path_of(address: &Address) -> &str {
    let name = address.display_name();
    match name.split_once("://").and_then(|(_, rest)| rest.split_once('/')) {
        Some((_host, path)) if !path.is_empty() => path,
        _ => name,
    }
}

fn pieces_beside(http: Rc<Http>, manifest: Address) -> Rc<Pieces> {
    Pieces::new(move |_, path| {
        let http = http.clone();
        let address = http.address_in(&manifest, path);
        let fetching = async move { Ok(http.get(&address?).await?.body) };
        fetching.map(|body| body.map_err(piece_error)).boxed_local()
    })
}

fn piece_error(failure: Failure) -> ReadError {
    let advice = if failure.remedy == Remedy::None { " If the run has been packed again, open it again." } else { "" };
    ReadError::Failed(failure.message + advice)
}
