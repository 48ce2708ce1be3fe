//! Holds the open runs by id, and answers typed queries. It runs in a worker, so the page never holds a run.
//!
//! Each part uses only those before it: `http` makes requests, `loader` reads files, `remote` fetches runs that
//! have an address, `local` follows the user's files, `open_run` is one run with its caches, `open_sweep` ranks
//! several, `listing` follows those of an index, `runs` is all of them, `context` hands them to `queries`, and
//! `protocol` carries those to and from the page. A query is cancelled by dropping its future.

mod context;
mod failure;
mod grid_filter;
pub mod http;
mod listing;
mod loader;
mod local;
mod open_run;
mod open_sweep;
mod outline;
mod platform;
mod prompt_table;
pub mod protocol;
pub mod queries;
mod remote;
mod runs;
#[cfg(test)]
mod tests;
mod thinning;
mod timeout;

pub use self::context::{About, Context, Engine, Query, QueryUpdate, RunQuery};
pub use self::failure::{Failure, Remedy};
pub use self::open_run::RolloutKey;
pub use self::platform::{CacheMode, HttpRequest, Platform, ResolvedUrl, Response, Route, SendError};
pub use self::runs::{OriginId, RunId};
