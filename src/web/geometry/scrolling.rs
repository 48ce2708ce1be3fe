//! Virtual scrolling: which items of a long list to draw, and how far to scroll to show one.

use std::ops::Range;

/// Items drawn beyond each end of the view.
const OVERSCAN_ITEMS: f64 = 2.0;
const ROWS_PER_FRAME: usize = 10;

/// The part of a scrolling box that is in view.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Viewport {
    pub top_px: f64,
    pub left_px: f64,
    pub width_px: f64,
    pub height_px: f64,
}

/// The items to draw in a view `extent_px` long that is scrolled by `offset_px`. The range moves `block` items at a
/// time, so that a small scroll asks for nothing new. It may go past the end of the list.
pub fn items_in_view(offset_px: f64, extent_px: f64, item_px: f64, block: usize) -> Range<usize> {
    let block_at = |px: f64| (px.max(0.0) / item_px) as usize / block;
    let overscan_px = item_px * OVERSCAN_ITEMS;
    let first_block = block_at(offset_px - overscan_px);
    // The extent is negative in a box that is narrower than its sticky columns.
    let last_block = block_at(offset_px + extent_px + overscan_px).max(first_block);
    first_block * block..(last_block + 1) * block
}

/// The scroll offset nearest to `offset_px` that shows `item`, clear of what sticks to the two ends of the box.
/// Of an item that does not fit, it shows the start.
pub fn scroll_offset_for(offset_px: f64, extent_px: f64, item: Range<f64>, (before_px, after_px): (f64, f64)) -> i32 {
    let least_px = item.end + after_px - extent_px;
    let most_px = item.start - before_px;
    offset_px.max(least_px).min(most_px).round() as i32
}

/// The intersection. When there is none, it is an empty range at the later start.
pub fn overlap(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}

/// The rows to draw in the next frame: those of `drawn` that are still wanted, and a few more on each side.
pub fn grow_towards(wanted: Range<usize>, drawn: Range<usize>) -> Range<usize> {
    let mut kept = overlap(wanted.clone(), drawn);
    if kept.is_empty() {
        kept = wanted.start..wanted.start;
    }
    overlap(wanted, kept.start.saturating_sub(ROWS_PER_FRAME)..kept.end + ROWS_PER_FRAME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_span_covers_the_view_and_moves_in_blocks() {
        assert_eq!(items_in_view(0.0, 100.0, 10.0, 4), 0..16);
        assert_eq!(items_in_view(30.0, 100.0, 10.0, 4), 0..16);
        assert_eq!(items_in_view(1000.0, 100.0, 10.0, 4), 96..116);
        assert_eq!(items_in_view(33_000_000.0, 300.0, 30.0, 2), 1_099_998..1_100_014);
    }

    #[test]
    fn the_span_is_never_empty_or_reversed() {
        assert_eq!(items_in_view(0.0, 0.0, 10.0, 4), 0..4);
        // Safari scrolls past the top.
        assert_eq!(items_in_view(-500.0, 100.0, 10.0, 4), 0..4);
        assert_eq!(items_in_view(1000.0, -230.0, 10.0, 4), 96..100);
    }

    #[test]
    fn revealing_scrolls_as_little_as_it_can() {
        let offset_for = |item| scroll_offset_for(100.0, 200.0, item, (30.0, 10.0));
        assert_eq!(offset_for(150.0..170.0), 100);
        assert_eq!(offset_for(110.0..130.0), 80);
        assert_eq!(offset_for(400.0..420.0), 230);
        assert_eq!(offset_for(400.0..900.0), 370);
    }

    #[test]
    fn ranges_that_do_not_meet_have_an_empty_overlap() {
        assert_eq!(overlap(0..10, 5..20), 5..10);
        assert_eq!(overlap(0..10, 15..20), 15..15);
    }

    #[test]
    fn rows_come_ten_at_a_time() {
        assert_eq!(grow_towards(0..25, 0..0), 0..10);
        assert_eq!(grow_towards(0..25, 0..20), 0..25);
        assert_eq!(grow_towards(0..60, 25..30), 15..40);
        assert_eq!(grow_towards(500..530, 0..25), 500..510);
        assert_eq!(grow_towards(7..7, 0..25), 7..7);
    }
}
