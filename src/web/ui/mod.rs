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
mod named_run;
mod opening;
mod presentation;
mod problems;
mod query_result;
mod rollouts;
mod saved_page;
mod shell;
mod source;
mod sweep;
mod training;
mod validation;
mod why;
mod widgets;

pub use app::{App, Example};
pub use exporting::ExportKind;
pub use inspector::Navigator;
pub use presentation::Panel;
pub use shell::{Root, keep_run_current};
pub use source::Source;
