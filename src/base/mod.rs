//! What every other folder needs: lenient JSON, limits, and how numbers are worked out and written.

pub mod figures;
pub mod json;
pub mod limits;
pub mod numbers;
pub mod spreadsheet;
pub mod task_cache;
