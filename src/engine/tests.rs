//! The engine as the page drives it: encoded queries in, encoded answers out, over a simulated network.

mod castform;
mod exporting;
mod following;
mod hosting;
mod local_files;
mod page;
mod polling;
mod requests;
mod run_ids;
mod server;
mod sweeps;
