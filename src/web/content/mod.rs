//! What components show for a value: its words, its CSS classes, and how much of a long text.

pub mod long_text;
pub mod passages;
pub mod remarks;
pub mod reward;
pub mod score_cell;
pub mod transcript;
pub mod values;
