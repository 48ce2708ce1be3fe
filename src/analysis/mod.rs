//! Statistics over a run: plain functions that return their evidence, and no wording.

pub mod curves;
pub mod order;
