//! The layout of the validation timeline: a label column, a column for each check, and a column of readings.

use std::ops::Range;

use super::scrolling::{Viewport, items_in_view, scroll_offset_for};

pub const ROW_PX: f64 = 29.0;

const READING_PX: f64 = 228.0;
/// Room for a reading's sign, without its words.
const SIGN_PX: f64 = 32.0;
/// Below this width the readings give up their words for the cells' sake.
const WORDS_FROM_PX: f64 = 900.0;
/// At a single check, that column only counts the answers.
const COUNT_PX: f64 = 96.0;
const MIN_LABEL_PX: f64 = 100.0;
const TIGHT_LABEL_PX: f64 = 200.0;
const MAX_LABEL_PX: f64 = 440.0;
/// What labels gain before columns start to grow.
const LABEL_GROWTH_PX: f64 = 180.0;
const ROOMY_COLUMN_PX: f64 = 43.0;
const MAX_COLUMN_PX: f64 = 84.0;
const NUMBERS_FROM_PX: f64 = 35.0;
const CELLS_FROM_PX: f64 = 14.0;
/// Browsers lay out in steps of this, so that columns of any other width would drift from their headings.
const LAYOUT_UNIT_PX: f64 = 1.0 / 64.0;
const DIGIT_PX: f64 = 7.5;
/// Within the margins of both A4 and Letter.
const SHEET_PX: f64 = 670.0;

/// Rows are drawn for at least this height, since a box that is still empty has none.
const MIN_HEIGHT_PX: f64 = 300.0;
/// Fetched beyond the view, so that a scroll finds them there.
const PREFETCHED_ROWS: usize = 8;
const PRINTED_ROWS: usize = 100;
const PRINTED_COLUMNS: usize = 40;

/// How much of a score its column has room for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Numbers,
    Colours,
    /// Too many for an element each, so a row is drawn as one picture.
    Strip,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub label_px: f64,
    pub column_px: f64,
    pub reading_px: f64,
    pub checks: usize,
}

impl Layout {
    /// Every check within the width. Spare width goes to the cells up to a point, then to the labels, and then to
    /// the readings.
    pub fn fitted(width_px: f64, checks: usize) -> Self {
        let columns = checks.max(1) as f64;
        let min_label_px = (width_px * 0.3).clamp(MIN_LABEL_PX, TIGHT_LABEL_PX).floor();
        let has_room_for_words = width_px - min_label_px - READING_PX >= NUMBERS_FROM_PX * columns;
        let reading_px = match checks {
            1 => COUNT_PX,
            _ if has_room_for_words || width_px >= WORDS_FROM_PX => READING_PX,
            _ => SIGN_PX,
        };
        let available_px = width_px - reading_px - min_label_px;
        let roomy_px = ((available_px - LABEL_GROWTH_PX) / columns).clamp(ROOMY_COLUMN_PX, MAX_COLUMN_PX);
        let column_px = roomy_px.min(available_px / columns);
        let unit_px = if column_px >= CELLS_FROM_PX { 1.0 } else { LAYOUT_UNIT_PX };
        let column_px = (column_px / unit_px).floor().max(1.0) * unit_px;

        let cells_px = column_px * checks as f64;
        let max_label_px = if checks == 1 { f64::MAX } else { MAX_LABEL_PX };
        let label_px = (width_px - reading_px - cells_px).clamp(min_label_px, max_label_px).floor();
        Self { label_px, column_px, reading_px: reading_px.max((width_px - label_px - cells_px).floor()), checks }
    }

    /// With room for numbers, however far that makes it scroll.
    pub fn zoomed(width_px: f64, checks: usize) -> Self {
        let fitted = Self::fitted(width_px, checks);
        if fitted.detail() == Detail::Numbers { fitted } else { Self { column_px: ROOMY_COLUMN_PX, ..fitted } }
    }

    pub fn for_print(checks: usize) -> Self {
        let column_px = 36.0 * (PRINTED_COLUMNS as f64 / checks.max(PRINTED_COLUMNS) as f64);
        Self { label_px: 230.0, column_px, reading_px: 200.0, checks }
    }

    pub fn detail(self) -> Detail {
        match self.column_px {
            NUMBERS_FROM_PX.. => Detail::Numbers,
            CELLS_FROM_PX.. => Detail::Colours,
            _ => Detail::Strip,
        }
    }

    pub fn has_only_signs(self) -> bool {
        self.reading_px < COUNT_PX
    }

    pub fn cells_px(self) -> f64 {
        self.column_px * self.checks as f64
    }

    pub fn width_px(self) -> f64 {
        self.label_px + self.cells_px() + self.reading_px
    }

    /// The scale at which it fits across a sheet of paper.
    pub fn print_zoom(self) -> f64 {
        (SHEET_PX / self.width_px()).min(1.0)
    }

    /// Whether a check's heading has room for its step. `kept` is the check with the star, which always has.
    pub fn shows_step(self, check: usize, kept: Option<usize>, step_digits: usize) -> bool {
        let columns_each = ((step_digits + 1) as f64 * DIGIT_PX / self.column_px).ceil().max(1.0) as usize;
        match kept.map(|kept| kept.abs_diff(check)) {
            Some(distance) if distance < columns_each => distance == 0,
            _ => check.is_multiple_of(columns_each),
        }
    }

    /// The column at a distance from the first check's left edge.
    pub fn column_at(self, offset_px: f64) -> usize {
        ((offset_px / self.column_px) as usize + 1).min(self.checks)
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
        items_in_view(viewport.left_px, viewport.width_px - self.label_px - self.reading_px, self.column_px, 2)
    }

    /// Whether any of a cell is within the view. The labels always are, since they stick to its edge.
    pub fn shows(self, row: usize, column: usize, viewport: Viewport) -> bool {
        let is_within = |start_px: f64, size_px: f64, offset_px: f64, extent_px: f64| {
            start_px + size_px > offset_px && start_px < offset_px + extent_px
        };
        let room_px = viewport.width_px - self.label_px - self.reading_px;
        let shows_check = |check: usize| is_within(self.spacer_px(check), self.column_px, viewport.left_px, room_px);
        is_within(row as f64 * ROW_PX, ROW_PX, viewport.top_px, viewport.height_px)
            && column.checked_sub(1).is_none_or(shows_check)
    }

    /// The horizontal scroll offset that shows a column.
    pub fn scroll_left_for(self, column: usize, viewport: Viewport) -> i32 {
        let left_px = self.label_px + (column as f64 - 1.0) * self.column_px;
        let width_px = if column == self.reading_column() { self.reading_px } else { self.column_px };
        let sticky_px = (self.label_px, self.reading_px);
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
        let layout = Layout::fitted(width_px, checks);
        [layout.label_px, layout.column_px, layout.reading_px]
    }

    #[test]
    fn spare_width_goes_to_cells_then_labels_then_readings() {
        assert_eq!(widths(1200.0, 10), [382.0, 59.0, 228.0]);
        assert_eq!(widths(1200.0, 2), [440.0, 84.0, 592.0]);
        assert_eq!(widths(1200.0, 0), [440.0, 84.0, 760.0]);
    }

    #[test]
    fn a_single_check_is_a_list_of_questions() {
        assert_eq!(widths(1200.0, 1), [1020.0, 84.0, 96.0]);
    }

    #[test]
    fn every_check_fits_and_is_in_view_at_any_width() {
        for width_px in [320.0, 346.0, 750.0, 899.0, 900.0, 1194.0, 2400.0] {
            for checks in [1, 2, 5, 19, 21, 40, 61, 200, 1000, 5000] {
                let layout = Layout::fitted(width_px, checks);
                assert!(layout.width_px() <= width_px, "{checks} checks in {width_px}");
                assert!(layout.checks_in_view(Viewport { width_px, ..Viewport::default() }).end >= checks);
            }
        }
    }

    #[test]
    fn numbers_give_way_to_colours_and_those_to_a_strip() {
        let details = [21, 23, 54, 56].map(|checks| Layout::fitted(1194.0, checks).detail());
        assert_eq!(details, [Detail::Numbers, Detail::Colours, Detail::Colours, Detail::Strip]);
        assert_eq!([8, 9].map(|checks| Layout::fitted(740.0, checks).has_only_signs()), [false, true]);
        assert_eq!(Layout::zoomed(346.0, 200).detail(), Detail::Numbers);
    }

    #[test]
    fn steps_are_named_where_they_have_room_and_the_kept_one_always() {
        let layout = Layout { label_px: 0.0, column_px: 10.0, reading_px: 0.0, checks: 16 };
        let named: Vec<usize> = (0..16).filter(|&check| layout.shows_step(check, Some(7), 3)).collect();
        assert_eq!(named, [0, 3, 7, 12, 15]);
        assert_eq!([-5.0, 9.9, 10.0, 900.0].map(|offset_px| layout.column_at(offset_px)), [1, 1, 2, 16]);
    }

    #[test]
    fn a_box_with_no_width_gets_the_least_sizes() {
        assert_eq!(widths(0.0, 5), [100.0, LAYOUT_UNIT_PX, 32.0]);
    }

    #[test]
    fn printing_shrinks_a_wide_grid_and_never_enlarges_one() {
        assert_eq!(Layout::for_print(2).print_zoom(), 1.0);
        assert_eq!(Layout::for_print(20).print_zoom(), 670.0 / 1150.0);
    }

    #[test]
    fn scrolling_keeps_a_cell_clear_of_what_is_sticky() {
        let viewport = Viewport { top_px: 290.0, left_px: 430.0, width_px: 1200.0, height_px: 400.0 };
        let layout = Layout { label_px: 260.0, ..Layout::zoomed(1200.0, 100) };
        assert_eq!(layout.checks_in_view(viewport), 8..30);
        assert_eq!([1, 15, 40].map(|column| layout.scroll_left_for(column, viewport)), [0, 430, 1008]);
        assert_eq!([0, 12, 30].map(|row| scroll_top_for(row, 2, viewport)), [0, 290, 557]);
    }

    #[test]
    fn a_cell_is_shown_while_any_of_it_is_in_view() {
        let layout = Layout { label_px: 200.0, column_px: 40.0, reading_px: 100.0, checks: 100 };
        let viewport = Viewport { top_px: 10.0 * ROW_PX, left_px: 400.0, width_px: 700.0, height_px: 5.0 * ROW_PX };
        assert_eq!([9, 10, 14, 15].map(|row| layout.shows(row, 0, viewport)), [false, true, true, false]);
        assert_eq!([10, 11, 20, 21].map(|column| layout.shows(12, column, viewport)), [false, true, true, false]);
    }

    #[test]
    fn what_printing_needs_is_fetched_ahead() {
        assert_eq!(rows_in_view(Viewport::default()), 0..14);
        assert_eq!([0..14, 90..110, 200..220].map(rows_to_fetch), [0..100, 0..110, 192..228]);
        assert_eq!([40, 41].map(|checks| checks_to_fetch(checks, 8..30)), [0..40, 8..30]);
    }
}
