//! The engine as the page drives it: encoded queries in, encoded answers out, over a simulated network.

mod castform;
mod exporting;
mod hosting;
mod page;
mod polling;
mod requests;
mod run_ids;
mod sweeps;
