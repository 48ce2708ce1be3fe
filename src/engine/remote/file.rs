//! A file on a static host: a run in any format, a pack's `run.json`, or an index of runs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::FutureExt;

use super::download::{Change, Download, body_of};
use super::pack_folder::PackFolder;
use super::source::{Fetched, Outcome, RemoteSource, Snapshot};
use crate::engine::failure::Failure;
use crate::engine::http::Address;
use crate::engine::loader::Loader;
use crate::import::pack::{self, Pieces};
use crate::import::{FileSummary, FileVersion, Found, GrowingFiles, Imported, Input, Options};
use crate::store::{Source, Store};

/// What stays the same from poll to poll.
struct Location {
    address: Address,
    options: Options,
    pack_folder: Rc<PackFolder>,
    /// They outlive each snapshot of a pack, so that a poll fetches only the new ones.
    pieces: Rc<Pieces>,
}

/// The file as one snapshot has it.
struct HostedFile {
    location: Rc<Location>,
    download: RefCell<Download>,
    /// The import of those bytes. The poll that finds more takes it, and hands it to the next snapshot.
    growing: Cell<Option<GrowingFiles>>,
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
    let download = Download::begin(loader.http, &response);
    let pack_folder = PackFolder::new(address.clone());
    pack_folder.set_redirect(download.moved_to.clone());
    let pieces = pack_folder.clone().pieces(loader.http.clone());
    let body = body_of(response, will_poll.then(|| download.copy.clone()));
    let input = Input { path: path_of(address).into(), body };

    let mut growing = will_poll.then(|| loader.growing_files(options));
    let (found, store) = match &mut growing {
        Some(growing) => {
            let mut watch = loader.watcher(growing.store());
            (growing.read_stream(input, download.copy.clone(), &pieces, &mut watch).await?, growing.store())
        }
        None => loader.import(vec![input], options, &pieces).await?,
    };
    match found {
        Found::Runs(runs) => {
            let location = Location { address: address.clone(), options: options.clone(), pack_folder, pieces };
            Ok(Fetched::Runs(snapshot_of(Rc::new(location), download, growing, runs, store)))
        }
        Found::Index(_, entries) => {
            // A redirect to a signed address, or to a nameless blob, leads to that one file and not to its folder.
            let is_in_folder = |moved: &Address| !moved.has_query() && moved.display_name().ends_with(".json");
            Ok(Fetched::Index(entries, download.moved_to.filter(is_in_folder).unwrap_or_else(|| address.clone())))
        }
    }
}

fn snapshot_of(
    location: Rc<Location>,
    mut download: Download,
    growing: Option<GrowingFiles>,
    runs: Vec<Imported>,
    store: Rc<Store>,
) -> Snapshot {
    let mut files = runs.iter().flat_map(|run| &run.provenance.files);
    download.asks_for_ranges &= !files.any(|file| file.format.as_deref() == Some(pack::FORMAT_NAME));
    let runs_lost = runs_lost_from_pack(&runs).len();
    let mut snapshot = Snapshot { runs, store, remote: None, local: None };
    let growing = Cell::new(growing.filter(|_| !snapshot.has_ended()));
    snapshot.remote = Some(Rc::new(HostedFile { location, download: download.into(), growing, runs_lost }));
    snapshot
}

impl RemoteSource for HostedFile {
    fn poll<'a>(&'a self, loader: Loader<'a>) -> Outcome<'a, Option<Snapshot>> {
        async move {
            let Location { address, options, pack_folder, pieces } = &*self.location;
            let before = self.download.borrow().clone();
            let (download, change) = before.poll(loader.http, address).await?;
            pack_folder.set_redirect(download.moved_to.clone());
            if change == Change::None {
                self.download.replace(download.clone());
                // The pieces that a pack lacked may have been uploaded since.
                if self.runs_lost == 0 || download.copy.size_bytes() == 0 {
                    return Ok(None);
                }
            }

            let growing = self.growing.take().filter(|_| change == Change::Grown);
            let mut growing = growing.unwrap_or_else(|| loader.growing_files(options));
            let file = FileVersion { path: path_of(address).into(), source: download.copy.clone(), modified_ms: 0.0 };
            let found = growing.read(vec![file], pieces, &mut loader.watcher(growing.store())).await;
            // A file caught while it is being rewritten may be whole at the next poll.
            let runs = found.map_err(Failure::transient)?.into_runs()?;
            // So may a pack whose new pieces are still being uploaded.
            let lost = runs_lost_from_pack(&runs);
            if let Some(lost) = lost.get(self.runs_lost) {
                return Err(Failure::transient(format!("The pack is not whole: {}", lost.outcome)));
            }
            if change == Change::None && lost.len() == self.runs_lost {
                return Ok(None);
            }
            let store = growing.store();
            Ok(Some(snapshot_of(self.location.clone(), download, Some(growing), runs, store)))
        }
        .boxed_local()
    }

    fn last_modified(&self) -> Option<String> {
        self.download.borrow().version.last_modified.clone()
    }

    fn free_memory(&self) {
        self.growing.take();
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
