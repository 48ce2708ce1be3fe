//! Every question that the page can ask. `protocol` lists them.

pub mod answers;
pub mod attempts;
pub mod breakdown;
mod chart;
mod chart_lines;
pub mod comparables;
pub mod compare;
pub mod dataset;
pub mod difference;
pub mod excerpt;
pub mod export;
pub mod feeds;
pub mod grid;
pub mod group;
pub mod heatmap;
pub mod leads;
pub mod listing;
pub mod logs;
pub mod marks;
pub mod matches;
pub mod open;
pub mod plot;
pub mod prompt_table;
pub mod refresh;
pub mod run_list;
pub mod summary;
pub mod sweep;
pub mod tokens;
pub mod transcript;
pub mod verdict;
pub mod what_if;

/// The part of `items` that `range` covers.
fn window<'a, T>(items: &'a [T], range: &std::ops::Range<usize>) -> &'a [T] {
    let end = range.end.min(items.len());
    &items[range.start.min(end)..end]
}
