//! A run, written out again.

mod csv;
mod document;
#[cfg(not(target_arch = "wasm32"))]
pub mod pack;
mod prompts;
mod rows;
#[cfg(test)]
mod tests;

pub use csv::grid_csv;
pub use document::{
    LEFT_OUT_KEY, SweepMember, declared_prompts, write_document, write_rows_with_prompts, write_sweep_member,
};
pub use prompts::{PromptsForm, write_prompts};
pub use rows::Transcripts;
