//! Picking rollouts out of a run, for the page and the command line alike.

pub mod filter;
pub mod twenty;
