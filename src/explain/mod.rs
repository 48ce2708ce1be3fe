//! Why a curve moved: the ways from a run's numbers to the few answers worth reading.
//!
//! `docs/finding-out-why.md` gives each rule and its limits.

pub mod buckets;
pub mod diff;
pub mod filter;
pub mod leads;
pub mod retrieval;
pub mod sampling;
pub mod slices;
pub mod twenty;
