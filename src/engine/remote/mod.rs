//! Runs that have an address. Each kind of place is one [`RemoteSource`], and one line of [`fetch`].

mod castform;
pub mod download;
mod file;
mod pack_folder;
mod received;
mod source;
mod version;

pub use self::source::{Fetched, PromptMeans, RemoteSource, Snapshot};
use super::failure::Failure;
use super::http::Address;
use super::loader::Loader;
use crate::import::Options;

/// With `will_poll`, enough is kept that a later poll can fetch only what is new.
pub async fn fetch(
    loader: Loader<'_>,
    address: &Address,
    options: &Options,
    will_poll: bool,
) -> Result<Fetched, Failure> {
    if castform::serves(address) {
        return castform::fetch(loader, address).await.map(Fetched::Runs);
    }
    file::fetch(loader, address, options, will_poll).await
}
