//! Where things go on the page, as plain arithmetic. Lengths are CSS pixels.

pub mod axes;
pub mod drawing;
#[cfg(test)]
pub mod fixtures;
pub mod intervals;
pub mod mark;
pub mod mosaic;
pub mod overlay;
pub mod points;
pub mod scrolling;
pub mod timeline;
pub mod token_plot;
pub mod tooltip;
