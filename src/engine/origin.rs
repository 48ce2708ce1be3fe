//! Runs that have an address: fetching them, and asking later whether they have changed.

use std::rc::Rc;

use futures::FutureExt;

use super::castform::{Served, Service};
use super::download::{self, Download};
use super::opened::Opened;
use super::reading::{read, refusal};
use super::{Context, Failure, Platform, Remedy};
use crate::import::Imported as Run;
use crate::import::{Body, Input, Options, ROWS_FORMAT};
use crate::import::{
    Found,
    index::{self, Entry},
    pack::Pieces,
};
use crate::store::{ReadError, Store};

#[derive(Clone)]
pub struct Address {
    pub url: String,
    /// What an index calls the run, which then goes by that name.
    pub name: Option<String>,
    pub options: Options,
    /// The run will be polled if it is live.
    pub follows: bool,
}

/// Where the shown runs were fetched from.
pub struct Origin {
    address: Address,
    via: Via,
}

enum Via {
    /// `pieces` outlives each reading of a pack, so that a poll fetches only the new ones.
    File {
        download: Download,
        pieces: Rc<Pieces>,
        only_grows: bool,
    },
    Service(Served),
}

pub struct Loaded {
    pub runs: Vec<Rc<Opened>>,
    pub origin: Option<Origin>,
}

pub enum Fetched {
    Runs(Loaded),
    Index(Vec<Entry>),
}

pub async fn fetch(context: &Context, address: &Address, previews: bool) -> Result<Fetched, Failure> {
    let platform = &context.engine.platform;
    if let Some(service) = Service::at(platform, &address.url) {
        let read = service.read(context, false, None).await?;
        return read.map(|read| Fetched::Runs(address.served(read))).ok_or_else(|| "The run is empty.".into());
    }
    let response = download::get(&**platform, &address.url, &[]).await?;
    let (download, body) = Download::begin(platform, response, address.follows);
    let pieces = pieces_beside(platform.clone(), address.url.clone());
    match read(context, vec![input(&address.url, body)], &address.options, &pieces, previews).await? {
        (Found::Runs(runs), store) => Ok(Fetched::Runs(address.downloaded(runs, &store, download, pieces))),
        (Found::Index(_, entries), _) => Ok(Fetched::Index(entries)),
    }
}

impl Origin {
    /// The runs as they are now, or `None` when they have not changed.
    pub async fn poll(&self, context: &Context) -> Result<Option<Loaded>, Failure> {
        let (download, pieces, only_grows) = match &self.via {
            Via::File { download, pieces, only_grows } => (download, pieces, *only_grows),
            Via::Service(served) => return Ok(served.read_again(context).await?.map(|read| self.address.served(read))),
        };
        let Address { url, options, .. } = &self.address;
        let Some((download, body)) = download.poll(&context.engine.platform, url, only_grows).await? else {
            return Ok(None);
        };
        // A file caught while it is being rewritten may be whole at the next poll.
        let passing = |failure| Failure { remedy: Remedy::Retry { after_seconds: None }, ..failure };
        let (found, store) = read(context, vec![input(url, body)], options, pieces, false).await.map_err(passing)?;
        Ok(Some(self.address.downloaded(found.into_runs().map_err(refusal)?, &store, download, pieces.clone())))
    }

    /// The run with its training rollouts, or `None` when it has them already.
    pub async fn with_training(&self, context: &Context) -> Result<Option<Loaded>, Failure> {
        match &self.via {
            Via::Service(served) if !served.unfetched.examples.is_empty() => {
                Ok(served.service.read(context, true, None).await?.map(|read| self.address.served(read)))
            }
            _ => Ok(None),
        }
    }

    /// Whether both come from one opening of a run behind a service.
    pub fn is_same_run(&self, other: &Self) -> bool {
        matches!((&self.via, &other.via), (Via::Service(a), Via::Service(b)) if Rc::ptr_eq(&a.service, &b.service))
    }
}

impl Address {
    fn downloaded(&self, runs: Vec<Run>, store: &Rc<Store>, download: Download, pieces: Rc<Pieces>) -> Loaded {
        let mut files = runs.iter().flat_map(|run| &run.provenance.files);
        let only_grows = files.all(|file| file.format.as_deref() == Some(ROWS_FORMAT));
        self.loaded(runs, store, Via::File { download, pieces, only_grows })
    }

    fn served(&self, (run, store, served): (Run, Rc<Store>, Served)) -> Loaded {
        self.loaded(vec![run], &store, Via::Service(served))
    }

    fn loaded(&self, mut runs: Vec<Run>, store: &Rc<Store>, via: Via) -> Loaded {
        if let Some(name) = &self.name.as_ref().filter(|_| !runs.is_empty()) {
            // An entry stands for the file's run of the same name, or else for its first.
            let own = runs.iter().position(|run| run.run.name() == **name).unwrap_or(0);
            runs[..=own].rotate_right(1);
            runs[0].run.details.set("name", name.as_str());
        }
        let served = if let Via::Service(served) = &via { Some(served) } else { None };
        let runs = runs.into_iter().map(|run| Opened::served_by(run, store.clone(), served.cloned())).collect();
        Loaded { runs, origin: Some(Origin { address: self.clone(), via }) }
    }
}

fn input(url: &str, body: Body) -> Input {
    let name = download::display_name(url);
    let path = name.split_once("://").and_then(|(_, rest)| rest.split_once('/')).map_or(name, |(_, path)| path);
    Input { path: if path.is_empty() { name } else { path }.into(), body }
}

fn pieces_beside(platform: Rc<dyn Platform>, manifest_url: String) -> Rc<Pieces> {
    Pieces::new(move |_, path| {
        let (platform, url) = (platform.clone(), index::resolve(&manifest_url, path));
        let failed = |Failure { message, remedy }| {
            let advice = if remedy == Remedy::None { " If the run has been packed again, open it again." } else { "" };
            ReadError::Failed(message + advice)
        };
        async move { download::get(&*platform, &url, &[]).await.map(|response| response.body).map_err(failed) }
            .boxed_local()
    })
}
