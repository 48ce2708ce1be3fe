//! Where the rows of the rollout list are, and how its scroll position maps onto them.
//!
//! An *offset* is measured in the list at its full height. A *scroll top* is the browser's own position, which
//! differs from the offset only when the list is taller than an element can be.

pub const ROW_PX: f64 = 36.0;
/// Browsers cap an element's height, Firefox at about 17 million pixels. Past this, a pixel of scroll covers more.
const MAX_HEIGHT_PX: f64 = 8e6;

/// The room that an open heatmap takes under its prompt's row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gap {
    pub under_row: usize,
    pub height_px: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ListLayout {
    pub row_count: usize,
    pub gap: Option<Gap>,
}

impl ListLayout {
    pub fn row_offset_px(self, row: usize) -> f64 {
        let gap_above_px = match self.gap {
            Some(gap) if gap.under_row < row => gap.height_px,
            _ => 0.0,
        };
        row as f64 * ROW_PX + gap_above_px
    }

    fn full_height_px(self) -> f64 {
        self.row_offset_px(self.row_count)
    }

    pub fn element_height_px(self) -> f64 {
        self.full_height_px().min(MAX_HEIGHT_PX)
    }

    /// Pixels of offset for each pixel of scroll top, such that the end of the scroll bar is the end of the list.
    pub fn stretch(self, viewport_height_px: f64) -> f64 {
        ((self.full_height_px() - viewport_height_px) / (MAX_HEIGHT_PX - viewport_height_px)).max(1.0)
    }

    /// The offset among rows of equal height, to find which are in view. It stands still while the gap scrolls past.
    pub fn offset_without_gap_px(self, offset_px: f64) -> f64 {
        let Some(gap) = self.gap else { return offset_px };
        offset_px - (offset_px - gap.under_row as f64 * ROW_PX).clamp(0.0, gap.height_px)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WITH_GAP: ListLayout = ListLayout { row_count: 10, gap: Some(Gap { under_row: 2, height_px: 100.0 }) };

    #[test]
    fn a_gap_moves_only_the_rows_below_it() {
        assert_eq!([0, 2, 3].map(|row| WITH_GAP.row_offset_px(row)), [0.0, 72.0, 208.0]);
        assert_eq!(WITH_GAP.element_height_px(), 460.0);
    }

    #[test]
    fn the_row_with_the_gap_stays_drawn_while_the_gap_scrolls_past() {
        let offsets_px = [50.0, 72.0, 120.0, 172.0, 208.0];
        assert_eq!(offsets_px.map(|px| WITH_GAP.offset_without_gap_px(px)), [50.0, 72.0, 72.0, 72.0, 108.0]);
    }

    #[test]
    fn a_list_that_fits_an_element_is_not_stretched() {
        assert_eq!(WITH_GAP.stretch(300.0), 1.0);
        assert_eq!(ListLayout { row_count: 0, gap: None }.stretch(300.0), 1.0);
    }

    #[test]
    fn the_end_of_the_scroll_bar_reaches_the_last_of_a_million_rows() {
        let layout = ListLayout { row_count: 1_000_000, gap: None };
        assert_eq!(layout.element_height_px(), 8_000_000.0);
        let last_scroll_top_px = 8_000_000.0 - 600.0;
        assert_eq!((last_scroll_top_px * layout.stretch(600.0)).round(), 36_000_000.0 - 600.0);
    }
}
