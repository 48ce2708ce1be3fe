//! Every run that the engine knows, by id: those that were opened together or that an index lists, and those that
//! were opened to compare with. Which of them is on screen is the page's business.

use std::collections::HashMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::failure::{Failure, Remedy};
use super::http::Address;
use super::listing::{Due, Followed, Index, Listing};
use super::local::LocalFiles;
use super::open_run::OpenRun;
use super::open_sweep::OpenSweep;
use super::remote::{RemoteSource, Snapshot};

/// Names a run for as long as it is open, through polls and reloads. It is never given to another run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunId {
    number: u32,
    /// For one of that run's baselines, its position among them.
    baseline: Option<usize>,
}

impl RunId {
    pub fn of_baseline(self, position: usize) -> Self {
        Self { baseline: Some(position), ..self }
    }
}

/// Names an [`Origin`] for as long as it is open. A reload makes a new one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OriginId(u32);

/// One set of local files or one address, and the runs that it gave.
pub struct Origin {
    pub id: OriginId,
    pub address: Option<Address>,
    /// With one, the first run is the listed one.
    pub listing: Option<Listing>,
    pub remote: Option<Rc<dyn RemoteSource>>,
    pub local: Option<Rc<LocalFiles>>,
    pub runs: Vec<KnownRun>,
    /// False when it was opened only to compare with.
    pub is_main: bool,
    /// Grows with each origin that is opened to compare with.
    pub compared_order: Option<u32>,
    /// Only for one with a listing.
    pub followed: Followed,
    /// When a poll for the sweep last found it changed.
    pub changed_ms: Option<f64>,
}

pub struct KnownRun {
    pub id: RunId,
    pub name: String,
    /// `None` for a listed run that has not been fetched.
    pub open: Option<Rc<OpenRun>>,
}

#[derive(Default)]
pub struct Runs {
    origins: Vec<Origin>,
    /// A run that is still being read. A failure or a cancellation leaves the others as they were.
    preview: Option<(RunId, Rc<OpenRun>)>,
    last_number: u32,
    pub index: Option<Index>,
    /// Whatever changes a main run drops it.
    pub sweep: Option<Rc<OpenSweep>>,
}

impl Runs {
    fn next_number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    pub fn new_id(&mut self) -> RunId {
        RunId { number: self.next_number(), baseline: None }
    }

    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// The runs that were opened together or that an index lists, in order.
    pub fn main_runs(&self) -> impl Iterator<Item = (&Origin, &KnownRun)> {
        let origins = self.origins.iter().filter(|origin| origin.is_main);
        origins.flat_map(|origin| origin.runs.iter().map(move |run| (origin, run)))
    }

    pub fn origin(&self, id: OriginId) -> Option<&Origin> {
        self.origins.iter().find(|origin| origin.id == id)
    }

    pub fn origin_of(&self, id: RunId) -> Result<&Origin, Failure> {
        self.origins.iter().find(|origin| origin.holds(id)).ok_or_else(closed)
    }

    pub fn get(&self, id: RunId) -> Result<Rc<OpenRun>, Failure> {
        let run = match &self.preview {
            Some((preview, run)) if preview.number == id.number => run,
            _ => {
                let known = self.origin_of(id)?.runs.iter().find(|run| run.id.number == id.number);
                known.and_then(|run| run.open.as_ref()).ok_or_else(closed)?
            }
        };
        match id.baseline {
            Some(position) => run.baselines().get(position).cloned().ok_or_else(closed),
            None => Ok(run.clone()),
        }
    }

    pub fn is_preview(&self, id: RunId) -> bool {
        self.preview.as_ref().is_some_and(|(preview, _)| *preview == id)
    }

    pub fn set_preview(&mut self, id: RunId, run: Rc<OpenRun>) {
        self.preview = Some((id, run));
    }

    pub fn remove_preview(&mut self, id: RunId) {
        self.preview.take_if(|(preview, _)| *preview == id);
    }

    /// An origin that is not yet among the open ones.
    pub fn new_origin(&mut self, address: Option<Address>, listing: Option<Listing>) -> Origin {
        let mut runs = Vec::new();
        if let Some(listing) = &listing {
            runs.push(KnownRun { id: self.new_id(), name: listing.entry.name.clone(), open: None });
        }
        let id = OriginId(self.next_number());
        let mut followed = Followed::default();
        if listing.is_some() {
            followed.due = Due::Fetch;
        }
        Origin {
            id,
            address,
            listing,
            remote: None,
            local: None,
            runs,
            is_main: true,
            compared_order: None,
            followed,
            changed_ms: None,
        }
    }

    /// Gives an origin its runs. Those that it had before keep their ids.
    pub fn fill(&mut self, origin: &mut Origin, snapshot: Snapshot) {
        let Snapshot { runs: mut imported, store, remote, local } = snapshot;
        if let Some(listing) = &origin.listing {
            listing.name_its_run(&mut imported);
        }
        let mut runs = Vec::new();
        for each in imported {
            let name = each.run.name();
            runs.push(KnownRun {
                id: self.new_id(),
                name,
                open: Some(OpenRun::new(each, store.clone(), remote.clone())),
            });
        }
        pass_ids_on(origin.runs.iter().collect(), runs.iter_mut().collect());
        origin.runs = runs;
        origin.remote = remote;
        origin.local = local;
        origin.followed = Followed::default();
        self.sweep = None;
    }

    /// [`Self::fill`], for an origin that is open. `None` when it no longer is.
    pub fn update(&mut self, id: OriginId, snapshot: Snapshot) -> Option<&Origin> {
        let position = self.origins.iter().position(|origin| origin.id == id)?;
        let mut origin = self.origins.remove(position);
        self.fill(&mut origin, snapshot);
        self.origins.insert(position, origin);
        self.origins.get(position)
    }

    /// Takes what the sweep fetched of a listed run: `None` if that has not changed. Says whether the sweep has.
    pub fn take_fetched(&mut self, id: OriginId, fetched: Result<Option<Snapshot>, Failure>, now_ms: f64) -> bool {
        let Some(position) = self.origins.iter().position(|origin| origin.id == id) else { return false };
        let failure = match fetched {
            Ok(Some(snapshot)) => {
                let was_loaded = self.origins[position].is_loaded();
                let was_polled = self.origins[position].followed.due == Due::Poll;
                self.update(id, snapshot);
                if was_polled {
                    self.origins[position].changed_ms = Some(now_ms);
                }
                if !was_loaded {
                    self.origins[position].unload();
                }
                return true;
            }
            Ok(None) => None,
            Err(failure) => Some(failure.message),
        };
        let has_changed = self.origins[position].followed.note_fetch(failure);
        self.sweep.take_if(|_| has_changed);
        has_changed
    }

    /// Takes a new reading of the index, and says whether its list has changed, or an open run is outdated by it. A run
    /// that is open stays, listed or not.
    pub fn relist(&mut self, listings: Vec<Listing>) -> bool {
        let ids_before: Vec<OriginId> = self.origins.iter().map(|origin| origin.id).collect();
        let mut old: Vec<Option<Origin>> = self.origins.drain(..).map(Some).collect();
        let listed = old.iter().flatten().enumerate();
        let positions: HashMap<String, usize> =
            listed.filter_map(|(at, origin)| Some((origin.listing.as_ref()?.entry.name.clone(), at))).collect();
        for listing in listings {
            let origin = match positions.get(&listing.entry.name).and_then(|&at| old[at].take()) {
                Some(origin) => origin.relisted(listing),
                None => self.new_origin(listing.address.clone().ok(), Some(listing)),
            };
            self.origins.push(origin);
        }
        self.origins.extend(old.into_iter().flatten().filter(Origin::is_loaded));
        let has_changed = !self.origins.iter().map(|origin| origin.id).eq(ids_before);
        self.sweep.take_if(|_| has_changed);
        has_changed || self.origins.iter().any(|origin| origin.is_loaded() && origin.is_outdated_by_index())
    }

    /// Closes every run, and opens these.
    pub fn replace_all(&mut self, origins: Vec<Origin>) {
        self.origins = origins;
    }

    /// Takes a new reading of the main runs. They keep their ids, and the runs that are compared with stay.
    pub fn reload(&mut self, mut origins: Vec<Origin>) {
        let old = self.main_runs().map(|(_, run)| run).collect();
        pass_ids_on(old, origins.iter_mut().flat_map(|origin| &mut origin.runs).collect());
        origins.extend(self.origins.drain(..).filter(|origin| !origin.is_main));
        self.origins = origins;
    }

    /// Opens runs to compare with, and returns the first. They take the place of `replaced`, or of any from the same
    /// address.
    pub fn add_compared(
        &mut self,
        address: Option<Address>,
        replaced: Option<OriginId>,
        snapshot: Snapshot,
    ) -> Option<RunId> {
        let is_same = |origin: &Origin| {
            let has_same_address = matches!((&origin.address, &address), (Some(a), Some(b)) if a.is_same_as(b));
            // A run that is compared with itself gets a second copy, since it may be the one on screen.
            has_same_address && (origin.compared_order.is_some() || !origin.is_loaded())
        };
        let id = match self.origins.iter().find(|origin| Some(origin.id) == replaced || is_same(origin)) {
            Some(origin) => origin.id,
            None => {
                let origin = Origin { is_main: false, ..self.new_origin(address, None) };
                let id = origin.id;
                self.origins.push(origin);
                id
            }
        };
        self.update(id, snapshot);
        let order = self.next_number();
        let origin = self.origins.iter_mut().find(|origin| origin.id == id)?;
        origin.compared_order = Some(order);
        Some(origin.runs.first()?.id)
    }

    /// Puts a changed copy in place of an open run, unless that has been replaced already.
    pub fn replace_run(&mut self, old: &Rc<OpenRun>, new: &Rc<OpenRun>) {
        for run in self.origins.iter_mut().flat_map(|origin| &mut origin.runs) {
            if run.open.as_ref().is_some_and(|open| Rc::ptr_eq(open, old)) {
                run.open = Some(new.clone());
                self.sweep = None;
            }
        }
    }

    /// Frees the listed runs, which can be fetched again, apart from `kept` and those in its file. Says whether
    /// there were any.
    pub fn unload_listed(&mut self, kept: RunId) -> bool {
        let mut has_unloaded = false;
        for origin in &mut self.origins {
            if origin.listing.is_some() && origin.is_loaded() && !origin.holds(kept) {
                origin.unload();
                self.sweep = None;
                has_unloaded = true;
            }
        }
        has_unloaded
    }
}

impl Origin {
    /// Leaves only the outline of a listed run, and what polls it if it is live.
    fn unload(&mut self) {
        self.runs.truncate(1);
        self.followed.outline = self.runs.first_mut().and_then(|run| run.open.take()).map(|open| open.outline());
        if !self.is_live() {
            self.remote = None;
        } else if let Some(remote) = &self.remote {
            remote.free_memory();
        }
        self.compared_order = None;
    }

    /// Its first run, or what is kept of that.
    pub fn run_or_outline(&self) -> Option<&Rc<OpenRun>> {
        self.runs.first()?.open.as_ref().or(self.followed.outline.as_ref())
    }

    fn is_live(&self) -> bool {
        self.run_or_outline().is_some_and(|open| open.run.details.is_live())
    }

    /// A listed run that no fetch has been tried for.
    pub fn is_unfetched(&self) -> bool {
        self.run_or_outline().is_none() && self.followed.failure.is_none()
    }

    /// Its index gives it another file or another status, as when a failed run is resumed.
    pub fn is_outdated_by_index(&self) -> bool {
        self.listing.is_some() && self.followed.due == Due::Fetch
    }

    fn relisted(mut self, listing: Listing) -> Self {
        let news = self.listing.as_ref().map_or(Due::Fetch, |old| listing.due_since(old));
        // A run that is open is polled by its own follower.
        self.followed.note_poll(news, self.is_live() && !self.is_loaded());
        Self { address: listing.address.clone().ok(), listing: Some(listing), ..self }
    }

    pub fn holds(&self, id: RunId) -> bool {
        self.runs.iter().any(|run| run.id.number == id.number)
    }

    pub fn is_loaded(&self) -> bool {
        self.runs.first().is_some_and(|run| run.open.is_some())
    }
}

/// Gives each run of a new reading the id that it had in the old one. Files give no other evidence than names,
/// which are unique within one reading; but a lone run stays itself, whatever it has come to be called.
fn pass_ids_on(old: Vec<&KnownRun>, mut new: Vec<&mut KnownRun>) {
    if let ([old], [new]) = (old.as_slice(), new.as_mut_slice()) {
        new.id = old.id;
        return;
    }
    let mut ids: HashMap<&str, RunId> = old.iter().rev().map(|run| (run.name.as_str(), run.id)).collect();
    for run in new {
        if let Some(id) = ids.remove(run.name.as_str()) {
            run.id = id;
        }
    }
}

fn closed() -> Failure {
    Failure { message: "This run is no longer open.".into(), remedy: Remedy::AwaitNextRun }
}
