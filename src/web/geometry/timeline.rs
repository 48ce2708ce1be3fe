//! The layout of the validation timeline: a label column, a column for each check, and a column of readings.

use std::ops::Range;

use super::scrolling::{Viewport, items_in_view, scroll_offset_for};

pub const ROW_PX: f64 = 29.0;

const READING_PX: f64 = 228.0;
const MAX_LABEL_PX: f64 = 440.0;
/// What labels gain before columns start to grow.
const LABEL_GROWTH_PX: f64 = 120.0;
const MIN_COLUMN_PX: f64 = 43.0;
const MAX_COLUMN_PX: f64 = 84.0;
const TIGHT_LABEL_PX: f64 = 200.0;
const TIGHT_COLUMN_PX: f64 = 38.0;
const NARROW_BELOW_PX: f64 = 720.0;
/// Within the margins of both A4 and Letter.
const SHEET_PX: f64 = 670.0;

/// Rows are drawn for at least this height, since a box that is still empty has none.
const MIN_HEIGHT_PX: f64 = 300.0;
/// Fetched beyond the view, so that a scroll finds them there.
const PREFETCHED_ROWS: usize = 8;
const PRINTED_ROWS: usize = 100;
const PRINTED_COLUMNS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub label_px: f64,
    pub column_px: f64,
    pub reading_px: f64,
    pub checks: usize,
    is_narrow: bool,
}

impl Layout {
    /// Spare width goes to the cells up to a point, then to the labels, and then to the readings.
    pub fn new(width_px: f64, checks: usize) -> Self {
        let available_px = width_px - READING_PX;
        let mut min_label_px = (width_px * 0.4).clamp(120.0, 260.0).floor();
        let mut min_column_px = MIN_COLUMN_PX;
        // A little tighter is better than scrolling to the last check.
        if available_px - TIGHT_LABEL_PX >= TIGHT_COLUMN_PX * checks as f64 {
            min_label_px = min_label_px.min(TIGHT_LABEL_PX);
            min_column_px = TIGHT_COLUMN_PX;
        }
        let even_share_px = (available_px - min_label_px - LABEL_GROWTH_PX) / checks.max(1) as f64;
        let column_px = even_share_px.clamp(min_column_px, MAX_COLUMN_PX).floor();
        let cells_px = column_px * checks as f64;
        let label_px = (available_px - cells_px).clamp(min_label_px, MAX_LABEL_PX);
        Self {
            label_px,
            column_px,
            reading_px: READING_PX.max(width_px - label_px - cells_px),
            checks,
            is_narrow: width_px < NARROW_BELOW_PX,
        }
    }

    pub fn for_print(checks: usize) -> Self {
        Self { label_px: 230.0, column_px: 36.0, reading_px: 200.0, checks, is_narrow: true }
    }

    pub fn width_px(self) -> f64 {
        self.label_px + self.column_px * self.checks as f64 + self.reading_px
    }

    /// The scale at which it fits across a sheet of paper.
    pub fn print_zoom(self) -> f64 {
        (SHEET_PX / self.width_px()).min(1.0)
    }

    /// In a narrow box the readings scroll with the cells, which would otherwise have no room.
    pub fn has_sticky_readings(self) -> bool {
        !self.is_narrow
    }

    fn sticky_reading_px(self) -> f64 {
        if self.has_sticky_readings() { self.reading_px } else { 0.0 }
    }

    /// The width that stands in for the checks before `first_check`, which are not drawn.
    pub fn spacer_px(self, first_check: usize) -> f64 {
        first_check as f64 * self.column_px
    }

    /// Column 0 holds the labels, and the checks follow it.
    pub fn reading_column(self) -> usize {
        self.checks + 1
    }

    pub fn checks_in_view(self, viewport: Viewport) -> Range<usize> {
        items_in_view(viewport.left_px, viewport.width_px - self.label_px - self.sticky_reading_px(), self.column_px, 2)
    }

    /// The horizontal scroll offset that shows a column.
    pub fn scroll_left_for(self, column: usize, viewport: Viewport) -> i32 {
        let left_px = self.label_px + (column as f64 - 1.0) * self.column_px;
        let width_px = if column == self.reading_column() { self.reading_px } else { self.column_px };
        let sticky_px = (self.label_px, self.sticky_reading_px());
        scroll_offset_for(viewport.left_px, viewport.width_px, left_px..left_px + width_px, sticky_px)
    }
}

/// The vertical scroll offset that shows a question's row, below the sticky header rows.
pub fn scroll_top_for(row: usize, header_rows: usize, viewport: Viewport) -> i32 {
    let header_px = header_rows as f64 * ROW_PX;
    let top_px = header_px + row as f64 * ROW_PX;
    scroll_offset_for(viewport.top_px, viewport.height_px, top_px..top_px + ROW_PX, (header_px, 0.0))
}

pub fn rows_in_view(viewport: Viewport) -> Range<usize> {
    items_in_view(viewport.top_px, viewport.height_px.max(MIN_HEIGHT_PX), ROW_PX, 2)
}

/// Printing cannot wait for the engine, so near the top all the rows that it needs are fetched.
pub fn rows_to_fetch(in_view: Range<usize>) -> Range<usize> {
    if in_view.start < PRINTED_ROWS {
        0..in_view.end.max(PRINTED_ROWS)
    } else {
        in_view.start - PREFETCHED_ROWS..in_view.end + PREFETCHED_ROWS
    }
}

/// All of them when they are few enough to print.
pub fn checks_to_fetch(checks: usize, in_view: Range<usize>) -> Range<usize> {
    if checks <= PRINTED_COLUMNS { 0..PRINTED_COLUMNS } else { in_view }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of the labels, a check and the readings.
    fn widths(width_px: f64, checks: usize) -> [f64; 3] {
        let layout = Layout::new(width_px, checks);
        [layout.label_px, layout.column_px, layout.reading_px]
    }

    #[test]
    fn spare_width_goes_to_cells_then_labels_then_readings() {
        assert_eq!(widths(1200.0, 10), [322.0, 65.0, 228.0]);
        assert_eq!(widths(1200.0, 7), [384.0, 84.0, 228.0]);
        assert_eq!(widths(1200.0, 1), [440.0, 84.0, 676.0]);
        assert_eq!(widths(1200.0, 0), [440.0, 84.0, 760.0]);
    }

    #[test]
    fn columns_tighten_only_when_that_saves_scrolling() {
        assert_eq!(widths(1200.0, 20), [212.0, 38.0, 228.0]);
        assert_eq!(widths(1200.0, 21), [260.0, 43.0, 228.0]);
    }

    #[test]
    fn a_box_with_no_width_gets_the_least_sizes() {
        assert_eq!(widths(0.0, 5), [120.0, 43.0, 228.0]);
        assert!(!Layout::new(0.0, 5).has_sticky_readings());
        assert_eq!(Layout::new(0.0, 5).checks_in_view(Viewport::default()), 0..2);
    }

    #[test]
    fn printing_shrinks_a_wide_grid_and_never_enlarges_one() {
        assert_eq!(Layout::for_print(2).print_zoom(), 1.0);
        assert_eq!(Layout::for_print(20).print_zoom(), 670.0 / 1150.0);
    }

    #[test]
    fn scrolling_keeps_a_cell_clear_of_what_is_sticky() {
        let viewport = Viewport { top_px: 290.0, left_px: 430.0, width_px: 1200.0, height_px: 400.0 };
        let layout = Layout::new(1200.0, 100);
        assert_eq!(layout.checks_in_view(viewport), 8..30);
        assert_eq!([1, 15, 40].map(|column| layout.scroll_left_for(column, viewport)), [0, 430, 1008]);
        assert_eq!([0, 12, 30].map(|row| scroll_top_for(row, 2, viewport)), [0, 290, 557]);
    }

    #[test]
    fn what_printing_needs_is_fetched_ahead() {
        assert_eq!(rows_in_view(Viewport::default()), 0..14);
        assert_eq!([0..14, 90..110, 200..220].map(rows_to_fetch), [0..100, 0..110, 192..228]);
        assert_eq!([40, 41].map(|checks| checks_to_fetch(checks, 8..30)), [0..40, 8..30]);
    }
}
