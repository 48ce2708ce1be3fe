//! The list's scroll position as signals, and the rows that it brings into view.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;

use crate::web::memo::Memo;
use crate::web::ui::widgets::{items_in_view, scroll_offset_for, until_drawn, use_viewport};
use crate::web::view::list_layout::{Gap, ListLayout, ROW_PX};

/// Rows are asked for before the list has been measured.
const MIN_VIEWPORT_PX: f64 = 300.0;
const ROWS_PER_BLOCK: usize = 6;

#[derive(Clone, Copy)]
pub struct ListScroll {
    pub element: NodeRef<Div>,
    pub row_count: RwSignal<usize>,
    /// The row of the prompt whose heatmap is open.
    pub heatmap_row: RwSignal<Option<usize>>,
    pub heatmap_height_px: RwSignal<f64>,
    /// The rows to draw. It may reach past the last.
    pub rows_in_view: Memo<Range<usize>>,
    layout: Memo<ListLayout>,
    scroll_top_px: Memo<f64>,
    viewport_height_px: Memo<f64>,
    offset_px: Memo<f64>,
    /// How far rows are drawn above their offsets. It is 0 unless the list is stretched.
    shift_px: Memo<f64>,
}

impl ListScroll {
    pub fn new(element: NodeRef<Div>) -> Self {
        let viewport = use_viewport(element);
        let scroll_top_px = Memo::new(move || viewport.get().top_px);
        let viewport_height_px = Memo::new(move || viewport.get().height_px);
        let row_count = RwSignal::new(0);
        let heatmap_row = RwSignal::new(None);
        let heatmap_height_px = RwSignal::new(0.0);
        let layout = Memo::new(move || ListLayout {
            row_count: row_count.get(),
            gap: heatmap_row.get().map(|under_row| Gap { under_row, height_px: heatmap_height_px.get() }),
        });
        let offset_px = Memo::new(move || scroll_top_px.get() * layout.get().stretch(viewport_height_px.get()));
        let shift_px = Memo::new(move || offset_px.get() - scroll_top_px.get());
        let rows_in_view = Memo::new(move || {
            let top_px = layout.get().offset_without_gap_px(offset_px.get());
            items_in_view(top_px, viewport_height_px.get().max(MIN_VIEWPORT_PX), ROW_PX, ROWS_PER_BLOCK)
        });
        Self {
            element,
            row_count,
            heatmap_row,
            heatmap_height_px,
            rows_in_view,
            layout,
            scroll_top_px,
            viewport_height_px,
            offset_px,
            shift_px,
        }
    }

    pub fn element_height_px(self) -> f64 {
        self.layout.get().element_height_px()
    }

    pub fn row_top_px(self, row: usize) -> f64 {
        self.layout.get().row_offset_px(row) - self.shift_px.get()
    }

    pub fn is_scrolled(self) -> bool {
        self.scroll_top_px.get_untracked() > 0.0
    }

    pub fn is_in_sight(self, row: usize) -> bool {
        let top_px = self.layout.get_untracked().row_offset_px(row) - self.offset_px.get_untracked();
        top_px >= 0.0 && top_px + ROW_PX <= self.viewport_height_px.get_untracked()
    }

    /// Call it before the list is given its new length.
    pub fn scroll_with_rows(self, shift_rows: isize) -> impl Future<Output = ()> {
        let stretch = move || self.layout.get_untracked().stretch(self.viewport_height_px.get_untracked());
        let stretch_before = stretch();
        async move {
            until_drawn().await;
            let Some(element) = self.element.try_get_untracked().flatten() else { return };
            let offset_px = f64::from(element.scroll_top()) * stretch_before + shift_rows as f64 * ROW_PX;
            element.set_scroll_top((offset_px / stretch()).round() as i32);
        }
    }

    pub fn scroll_to_top(self) {
        if let Some(element) = self.element.get_untracked()
            && self.is_scrolled()
        {
            element.set_scroll_top(0);
        }
    }

    pub fn reveal_row(self, row: usize) {
        self.reveal_from(row, ROW_PX);
    }

    pub fn reveal_row_and_heatmap(self, row: usize) {
        let heatmap_px = self.layout.get_untracked().gap.map_or(0.0, |gap| gap.height_px);
        self.reveal_from(row, ROW_PX + heatmap_px);
    }

    fn reveal_from(self, row: usize, height_px: f64) {
        let Some(element) = self.element.get_untracked() else { return };
        let layout = self.layout.get_untracked();
        let viewport_height_px = self.viewport_height_px.get_untracked();
        let top_px = layout.row_offset_px(row);
        let offset_px = scroll_offset_for(
            self.offset_px.get_untracked(),
            viewport_height_px,
            top_px..top_px + height_px,
            (0.0, 0.0),
        );
        element.set_scroll_top((f64::from(offset_px) / layout.stretch(viewport_height_px)).round() as i32);
    }
}
