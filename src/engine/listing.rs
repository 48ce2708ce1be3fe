//! The runs that an index lists: what is needed to fetch each, and what a sweep keeps of it.

use std::rc::Rc;

use super::failure::Failure;
use super::http::{Address, Http};
use super::open_run::OpenRun;
use crate::import::index::Entry;
use crate::import::{Imported, Options};

/// The longest wait, in polls of the index, before a run that failed is tried again.
const MAX_POLLS_SKIPPED: u32 = 32;

/// The index that the main runs are from.
#[derive(Clone, PartialEq)]
pub struct Index {
    pub address: Address,
    pub options: Options,
    pub will_poll: bool,
}

impl Index {
    /// `base` is the address that the entries are relative to.
    pub fn listings(&self, entries: Vec<Entry>, base: &Address, http: &Http) -> Vec<Listing> {
        let listing = |entry: Entry| Listing {
            address: http.address_in(base, &entry.url),
            entry,
            options: self.options.clone(),
            will_poll: self.will_poll,
        };
        entries.into_iter().map(listing).collect()
    }
}

/// A run that an index lists, with what is needed to fetch it.
#[derive(Clone)]
pub struct Listing {
    pub entry: Entry,
    /// An entry whose URL is not valid costs only its own run.
    pub address: Result<Address, Failure>,
    pub options: Options,
    pub will_poll: bool,
}

impl Listing {
    /// Puts the listed run first, under its listed name. That is the file's run of the same name, or else its first.
    pub fn name_its_run(&self, runs: &mut [Imported]) {
        let name = &self.entry.name;
        if let Some(position) = runs.iter().position(|each| each.run.name() == *name) {
            runs[..=position].rotate_right(1);
        } else if let Some(first) = runs.first_mut() {
            first.run.details.set("name", name.as_str());
        }
        // What a run says of itself outranks what an index says of it.
        if let (Some(first), Some(status)) = (runs.first_mut(), &self.entry.status)
            && first.run.details.text("status").is_none()
        {
            first.run.details.set("status", status.as_str());
        }
    }

    /// What a run needs, now that the index says this of it in place of `old`.
    pub fn due_since(&self, old: &Self) -> Due {
        // A signature in the query may be new at every reading.
        let file = |listing: &Self| listing.address.as_ref().ok().map(|address| address.display_name().to_string());
        let (now, before) = (&self.entry, &old.entry);
        if file(self) != file(old) || now.status != before.status {
            Due::Fetch
        } else if now.last_step != before.last_step || now.latest_reward != before.latest_reward {
            Due::Poll
        } else {
            Due::Nothing
        }
    }
}

/// What the sweep has yet to do for a listed run. A later one makes an earlier one needless.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    #[default]
    Nothing,
    /// Ask whether its file has changed.
    Poll,
    Fetch,
}

/// Where a listed run stands with the sweep.
#[derive(Default)]
pub struct Followed {
    /// What is kept of it while it is not open.
    pub outline: Option<Rc<OpenRun>>,
    pub due: Due,
    /// Why its last fetch failed.
    pub failure: Option<String>,
    failures_in_a_row: u32,
    polls_to_skip: u32,
}

impl Followed {
    /// Takes the outcome of a fetch that brought nothing new, and says whether that differs from the last one's.
    pub fn note_fetch(&mut self, failure: Option<String>) -> bool {
        self.due = Due::Nothing;
        // A large file that cannot be read must not be downloaded again at every poll.
        self.polls_to_skip = 2_u32.saturating_pow(self.failures_in_a_row).min(MAX_POLLS_SKIPPED) - 1;
        self.failures_in_a_row = if failure.is_some() { self.failures_in_a_row + 1 } else { 0 };
        std::mem::replace(&mut self.failure, failure) != self.failure
    }

    /// For each poll of the index. `news` is what its entry calls for.
    pub fn note_poll(&mut self, news: Due, is_live: bool) {
        let own = match self.failure {
            Some(_) if self.polls_to_skip == 0 => Due::Fetch,
            None if is_live => Due::Poll,
            _ => Due::Nothing,
        };
        self.polls_to_skip = self.polls_to_skip.saturating_sub(1);
        self.due = self.due.max(news).max(own);
    }
}
