//! The runs that an index lists. Each is fetched when it is shown.

use super::origin::{self, Address, Fetched, Loaded};
use super::{Context, Failure, Remedy};
use crate::import::index::{self, Entry};

/// So many runs are tried before an index is given up on. The first may not have been written yet.
const OPENING_TRIES: usize = 4;

pub struct RunList {
    index: Address,
    /// Never empty, and with their addresses resolved.
    pub entries: Vec<Entry>,
}

impl RunList {
    pub fn new(index: Address, mut entries: Vec<Entry>) -> Self {
        entries.iter_mut().for_each(|entry| entry.url = index::resolve(&index.url, &entry.url));
        Self { index, entries }
    }

    pub fn entry_or_first(&self, name: &str) -> &Entry {
        self.entries.iter().find(|entry| entry.name == name).unwrap_or(&self.entries[0])
    }

    pub fn name_at(&self, url: &str) -> Option<String> {
        self.entries.iter().find(|entry| entry.url == url).map(|entry| entry.name.clone())
    }

    pub async fn fetch(&self, context: &Context, entry: &Entry, previews: bool) -> Result<Loaded, Failure> {
        let address = Address { url: entry.url.clone(), name: Some(entry.name.clone()), ..self.index.clone() };
        match origin::fetch(context, &address, previews).await? {
            Fetched::Runs(loaded) => Ok(loaded),
            Fetched::Index(_) => {
                Err(format!("The index lists {:?}, which is another index, not a run.", entry.name).into())
            }
        }
    }

    /// The run of this name, or else the first that opens.
    pub async fn fetch_first(&self, context: &Context, name: Option<&str>, previews: bool) -> Result<Loaded, Failure> {
        let failure = match self.fetch(context, self.entry_or_first(name.unwrap_or_default()), previews).await {
            Err(failure) if name.is_none() && failure.remedy == Remedy::None => failure,
            outcome => return outcome,
        };
        for entry in self.entries.iter().take(OPENING_TRIES).skip(1) {
            if let Ok(loaded) = self.fetch(context, entry, previews).await {
                return Ok(loaded);
            }
        }
        Err(failure)
    }
}
