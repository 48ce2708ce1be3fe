//! The page: Leptos components, a folder per tab. A click changes the view state, and data follows from it.

mod app;
mod chart;
mod compare;
mod dataset;
mod exporting;
mod inspector;
mod live;
mod logs;
mod marks;
mod opening;
mod problems;
mod query_result;
mod rollouts;
mod shell;
mod source;
mod sweep;
mod training;
mod validation;
mod why;
mod widgets;

pub use app::{App, Example, Panel};
pub use exporting::ExportKind;
pub use shell::Root;
pub use source::Source;
