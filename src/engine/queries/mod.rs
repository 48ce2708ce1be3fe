//! Every question that the page can ask. `protocol` lists them.

pub mod answers;
pub mod attempts;
pub mod breakdown;
mod chart;
mod chart_lines;
pub mod compare;
pub mod dataset;
pub mod difference;
pub mod excerpt;
pub mod export;
pub mod feeds;
pub mod grid;
pub mod heatmap;
pub mod leads;
pub mod listing;
pub mod logs;
pub mod matches;
pub mod open;
pub mod plot;
pub mod refresh;
pub mod run_list;
pub mod summary;
pub mod sweep;
pub mod transcript;
pub mod verdict;

/// The part of `items` that `range` covers.
fn window<'a, T>(items: &'a [T], range: &std::ops::Range<usize>) -> &'a [T] {
    let end = range.end.min(items.len());
    &items[range.start.min(end)..end]
}
