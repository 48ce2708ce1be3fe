//! Opening runs, from files or from an address, and fetching those that an index lists.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::run_list::{RunLabel, main_labels};
use crate::engine::context::{Context, Query, QueryUpdate};
use crate::engine::failure::{Failure, Remedy};
use crate::engine::http::Address;
use crate::engine::listing::{Index, Listing};
use crate::engine::loader::{Loader, Observer};
use crate::engine::local::LocalFiles;
use crate::engine::open_run::OpenRun;
use crate::engine::remote::{self, Fetched, Snapshot};
use crate::engine::runs::{Origin, OriginId, RunId};
use crate::import::{Options, Progress};
use crate::run::Run;
use crate::store::Store;

/// A server that fails for so many listed runs is taken to be down. Runs that are only missing do not count.
const MAX_SERVER_FAILURES: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Location {
    Url(String),
    /// The paths of the files that come with the query.
    Files(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// In place of every open run.
    Show,
    /// The same runs once more. They keep their ids, and the runs that are compared with stay.
    Reload,
    Compare,
    /// The same, without going to the comparison.
    CompareQuietly,
}

impl Purpose {
    pub fn is_comparing(self) -> bool {
        matches!(self, Self::Compare | Self::CompareQuietly)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Open {
    pub location: Location,
    pub purpose: Purpose,
    pub options: Options,
    /// The run will be polled unless its status is final.
    pub will_poll: bool,
    /// When each of the files was last written. Only with `will_poll`.
    pub modified_ms: Vec<f64>,
    /// For a reload, the run that the page wants to go on showing.
    pub shown: Option<RunId>,
    /// For runs to compare with, an earlier reading of the same files.
    pub replaces: Option<OriginId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    /// The run to show, or to compare with.
    pub run: RunId,
    pub origin: OriginId,
    pub name: String,
    /// The runs that can be shown now, for a link to choose from.
    pub choices: Vec<RunLabel>,
}

impl Query for Open {
    type Answer = Opened;

    async fn answer(self, context: &Context) -> Result<Opened, Failure> {
        let previews = Previews { context, id: context.engine.runs.borrow_mut().new_id() };
        let observer: &dyn Observer = if self.purpose == Purpose::Show { &previews } else { context };
        let loader = Loader { observer, ..context.loader() };
        let (address, contents) = match &self.location {
            Location::Files(paths) => (None, self.read_files(paths, loader, context).await?),
            Location::Url(url) => {
                let address = context.engine.http.address(url)?;
                let contents = self.fetch(&address, loader, context).await?;
                (Some(address), contents)
            }
        };
        let Contents { snapshot, index, listings, fetched } = contents;

        let mut runs = context.engine.runs.borrow_mut();
        let run = if self.purpose.is_comparing() {
            let address = listings.get(fetched).map_or(address, |listing| listing.address.clone().ok());
            runs.add_compared(address, self.replaces, snapshot)
        } else {
            let mut origins: Vec<Origin> = Vec::new();
            for listing in listings {
                origins.push(runs.new_origin(listing.address.clone().ok(), Some(listing)));
            }
            if origins.is_empty() {
                origins.push(runs.new_origin(address, None));
            }
            runs.fill(&mut origins[fetched], snapshot);
            runs.index = index;
            if self.purpose == Purpose::Reload {
                runs.reload(origins);
            } else {
                runs.replace_all(origins);
            }
            let still_open = self.shown.filter(|&shown| runs.get(shown).is_ok());
            still_open.or_else(|| Some(runs.origins()[fetched].runs.first()?.id))
        };
        let run = run.ok_or("The files hold no run.")?;
        Ok(Opened {
            run,
            origin: runs.origin_of(run)?.id,
            name: runs.get(run)?.run.name(),
            choices: main_labels(&runs),
        })
    }
}

/// What a location holds.
struct Contents {
    snapshot: Snapshot,
    index: Option<Index>,
    /// Empty unless it is an index.
    listings: Vec<Listing>,
    /// The position of the listing that `snapshot` is of, or else 0.
    fetched: usize,
}

impl From<Snapshot> for Contents {
    fn from(snapshot: Snapshot) -> Self {
        Self { snapshot, index: None, listings: Vec::new(), fetched: 0 }
    }
}

impl Open {
    async fn read_files(&self, paths: &[String], loader: Loader<'_>, context: &Context) -> Result<Contents, Failure> {
        let local = LocalFiles::new(self.options.clone());
        let snapshot = if self.will_poll {
            local.read_on(context.file_versions(paths.into(), &self.modified_ms), loader).await?
        } else {
            local.read_once(context.inputs(paths.into()), loader).await?
        };
        Ok(snapshot.into())
    }

    async fn fetch(&self, address: &Address, loader: Loader<'_>, context: &Context) -> Result<Contents, Failure> {
        let will_poll = self.will_poll;
        let (entries, base) = match remote::fetch(loader, address, &self.options, will_poll).await? {
            Fetched::Runs(snapshot) => return Ok(snapshot.into()),
            Fetched::Index(entries, base) => (entries, base),
        };
        let index = Index { address: address.clone(), options: self.options.clone(), will_poll };
        let listings = index.listings(entries, &base, loader.http);
        let (fetched, mut snapshot) = match self.shown_listing(&listings, context) {
            Some(position) => (position, fetch_listed(&listings[position], loader).await?),
            None => fetch_first_listed(&listings, loader).await?,
        };
        if self.purpose.is_comparing() {
            listings[fetched].name_its_run(&mut snapshot.runs);
        }
        Ok(Contents { snapshot, index: Some(index), listings, fetched })
    }

    /// Where the run on screen stands in a new reading of its index.
    fn shown_listing(&self, listings: &[Listing], context: &Context) -> Option<usize> {
        let runs = context.engine.runs.borrow();
        let name = &runs.origin_of(self.shown?).ok()?.listing.as_ref()?.entry.name;
        listings.iter().position(|listing| listing.entry.name == *name)
    }
}

pub(super) async fn fetch_listed(listing: &Listing, loader: Loader<'_>) -> Result<Snapshot, Failure> {
    match remote::fetch(loader, &listing.address.clone()?, &listing.options, listing.will_poll).await? {
        Fetched::Runs(snapshot) => Ok(snapshot),
        Fetched::Index(..) => {
            Err(format!("The index lists {:?}, which is another index, not a run.", listing.entry.name).into())
        }
    }
}

/// The first listed run that opens, and its position.
async fn fetch_first_listed(listings: &[Listing], loader: Loader<'_>) -> Result<(usize, Snapshot), Failure> {
    let mut first_failure = None;
    let mut server_failures = 0;
    for (position, listing) in listings.iter().enumerate() {
        let failure = match fetch_listed(listing, loader).await {
            Ok(snapshot) => return Ok((position, snapshot)),
            Err(failure) => failure,
        };
        match failure.remedy {
            // The user can do something about it, and the other runs would most likely fail alike.
            Remedy::SignIn | Remedy::MapColumns(_) => return Err(failure),
            Remedy::Retry { .. } => server_failures += 1,
            _ => {}
        }
        first_failure.get_or_insert(failure);
        if server_failures == MAX_SERVER_FAILURES {
            break;
        }
    }
    Err(first_failure.unwrap_or_else(|| "The index lists no runs.".into()))
}

/// Shows a run while it is read, and takes the preview down however the read ends, cancellation included.
struct Previews<'a> {
    context: &'a Context,
    id: RunId,
}

impl Observer for Previews<'_> {
    fn progress(&self, progress: Progress) {
        self.context.progress(progress);
    }

    fn preview(&self, runs_so_far: &dyn Fn() -> Vec<Run>, store: &Rc<Store>) {
        let runs = &self.context.engine.runs;
        // The old one goes first, so that two copies never sit beside the run being read.
        runs.borrow_mut().remove_preview(self.id);
        let Some(run) = runs_so_far().into_iter().next() else { return };
        let preview = OpenRun::new(run.into(), store.clone(), None);
        // Analysed now, so that the time it takes counts towards the spacing of previews.
        preview.analysis();
        runs.borrow_mut().set_preview(self.id, preview);
        (self.context.update)(QueryUpdate::Preview(self.id));
    }
}

impl Drop for Previews<'_> {
    fn drop(&mut self) {
        self.context.engine.runs.borrow_mut().remove_preview(self.id);
    }
}

/// Fetches a run that an index lists, unless it is open already.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoadRun(pub RunId);

impl Query for LoadRun {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let (origin, listing) = match context.engine.runs.borrow().origin_of(self.0)? {
            origin @ Origin { listing: Some(listing), .. } if !origin.is_loaded() => (origin.id, listing.clone()),
            _ => return Ok(()),
        };
        let snapshot = fetch_listed(&listing, context.loader()).await?;
        context.engine.runs.borrow_mut().update(origin, snapshot);
        Ok(())
    }
}

/// Frees the runs of an index other than this one, so that going through a long list does not fill memory. Answers
/// whether there were any.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnloadOthers(pub RunId);

impl Query for UnloadOthers {
    type Answer = bool;

    async fn answer(self, context: &Context) -> Result<bool, Failure> {
        Ok(context.engine.runs.borrow_mut().unload_listed(self.0))
    }
}
