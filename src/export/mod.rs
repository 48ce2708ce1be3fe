//! A run, written out again.

mod csv;
mod document;
mod rows;
#[cfg(test)]
mod tests;

pub use csv::grid_csv;
pub use document::{LEFT_OUT_KEY, declared_prompts, inline, write_document};
pub use rows::{Transcripts, write_rows};
