//! The sizes of the validation timeline.

use crate::web::ui::widgets::px;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub label_px: f64,
    pub column_px: f64,
    pub reading_px: f64,
    pub columns: usize,
    is_narrow: bool,
}

impl Layout {
    pub const ROW_PX: f64 = 29.0;

    /// Spare width goes to the cells up to a point, and then to the questions.
    pub fn new(width_px: f64, columns: usize) -> Self {
        let (least_label_px, reading_px) = ((width_px * 0.4).clamp(120.0, 260.0).floor(), 228.0);
        let spare_px = |taken_px: f64| width_px - reading_px - taken_px;
        // A little tighter is better than scrolling to the last check.
        let fits_if_tight = spare_px(200.0) >= 38.0 * columns as f64;
        let (least_label_px, least_column_px) =
            if fits_if_tight { (least_label_px.min(200.0), 38.0) } else { (least_label_px, 43.0) };
        let column_px = (spare_px(least_label_px + 120.0) / columns.max(1) as f64).clamp(least_column_px, 84.0).floor();
        let label_px = spare_px(column_px * columns as f64).clamp(least_label_px, 440.0);
        Self {
            label_px,
            column_px,
            reading_px: reading_px.max(width_px - label_px - column_px * columns as f64),
            columns,
            is_narrow: width_px < 720.0,
        }
    }

    pub fn for_print(columns: usize) -> Self {
        Self { label_px: 230.0, column_px: 36.0, reading_px: 200.0, columns, is_narrow: true }
    }

    /// What makes it fit across a sheet of A4 or Letter.
    pub fn print_zoom(self) -> f64 {
        (670.0 / self.width_px()).min(1.0)
    }

    /// In a narrow box the readings scroll with the cells, which would otherwise have no room.
    pub fn stuck_reading_px(self) -> f64 {
        if self.is_narrow { 0.0 } else { self.reading_px }
    }

    /// Of the columns before `first_column`, which are not drawn.
    pub fn spacer_width(self, first_column: usize) -> String {
        px(first_column as f64 * self.column_px)
    }

    pub fn width_px(self) -> f64 {
        self.label_px + self.column_px * self.columns as f64 + self.reading_px
    }
}
