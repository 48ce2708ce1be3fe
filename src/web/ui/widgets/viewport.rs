//! What part of a scrolling box is in view, for lists and grids that draw only that part.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, HtmlDivElement, KeyboardEvent, ResizeObserver};

use crate::web::ui::memo::Memo;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Viewport {
    pub top_px: f64,
    pub left_px: f64,
    pub width_px: f64,
    pub height_px: f64,
}

struct Watching {
    element: HtmlDivElement,
    observer: Option<ResizeObserver>,
    measure: Closure<dyn Fn()>,
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.observer.iter().for_each(ResizeObserver::disconnect);
        let _ = self.element.remove_event_listener_with_callback("scroll", self.measure.as_ref().unchecked_ref());
    }
}

pub fn use_viewport(node: NodeRef<Div>) -> Memo<Viewport> {
    let (viewport, watching) = (RwSignal::new(Viewport::default()), StoredValue::new_local(None));
    Effect::new(move |_| {
        let Some(element) = node.get() else { return };
        let measured = element.clone();
        let measure = Closure::<dyn Fn()>::new(move || {
            viewport.try_set(Viewport {
                top_px: measured.scroll_top().into(),
                left_px: measured.scroll_left().into(),
                width_px: measured.client_width().into(),
                height_px: measured.client_height().into(),
            });
        });
        let observer = ResizeObserver::new(measure.as_ref().unchecked_ref()).ok();
        observer.iter().for_each(|observer| observer.observe(&element));
        let _ = element.add_event_listener_with_callback("scroll", measure.as_ref().unchecked_ref());
        watching.set_value(Some(Watching { element, observer, measure }));
    });
    Memo::new(move || viewport.get())
}

/// The items to draw. The range moves in blocks, so that a small scroll asks for nothing new.
pub fn span(offset_px: f64, extent_px: f64, item_px: f64, block: usize) -> Range<usize> {
    let block_at = |px: f64| (px.max(0.0) / item_px) as usize / block;
    block_at(offset_px - item_px * 2.0) * block..(block_at(offset_px + extent_px + item_px * 2.0) + 1) * block
}

/// The least change to a scroll offset that shows `item`, given what sticks to the box's two ends.
pub fn reveal(offset_px: f64, extent_px: f64, item: Range<f64>, (before_px, after_px): (f64, f64)) -> i32 {
    offset_px.max(item.end + after_px - extent_px).min(item.start - before_px).round() as i32
}

/// A number in a `data-` attribute of an event's target, or of what holds it.
pub fn data_of(event: &Event, name: &str) -> Option<usize> {
    let attribute = format!("data-{name}");
    let target: Element = event.target()?.dyn_into().ok()?;
    target.closest(&format!("[{attribute}]")).ok()??.get_attribute(&attribute)?.parse().ok()
}

/// The cell of a grid that the keyboard is on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    pub row: usize,
    pub column: usize,
}

impl Cursor {
    /// Where a key takes it, when that key is one that moves.
    pub fn after(self, event: &KeyboardEvent, rows: usize, columns: usize) -> Option<Self> {
        const PAGE_ROWS: usize = 10;
        let Self { row, column } = self;
        let (row, column) = match event.key().as_str() {
            _ if event.alt_key() || event.meta_key() => return None,
            "ArrowUp" => (row.saturating_sub(1), column),
            "ArrowDown" => (row + 1, column),
            "ArrowLeft" => (row, column.saturating_sub(1)),
            "ArrowRight" => (row, column + 1),
            "PageUp" => (row.saturating_sub(PAGE_ROWS), column),
            "PageDown" => (row + PAGE_ROWS, column),
            "Home" if event.ctrl_key() || columns == 1 => (0, 0),
            "End" if event.ctrl_key() || columns == 1 => (rows, columns),
            "Home" => (row, 0),
            "End" => (row, columns),
            _ => return None,
        };
        event.prevent_default();
        Some(Self { row: row.min(rows.saturating_sub(1)), column: column.min(columns.saturating_sub(1)) })
    }
}

/// Scrolls the viewer's own column, and nothing of the host's, until `element` is in view.
pub fn show_nearest(element: &Element) {
    let Ok(Some(column)) = element.closest(".content") else { return };
    let (frame, area, offset_px) =
        (column.get_bounding_client_rect(), element.get_bounding_client_rect(), f64::from(column.scroll_top()));
    let top_px = area.top() - frame.top() + offset_px;
    column.set_scroll_top(reveal(offset_px, frame.height(), top_px..top_px + area.height(), (8.0, 8.0)));
}

/// Scrolls the viewer's column so that `element` is as high up in the next frame as it is now.
pub fn hold_in_place(element: Element) -> impl Future<Output = ()> {
    let top_px = element.get_bounding_client_rect().top();
    async move {
        crate::web::platform::time::next_frame().await;
        if let Ok(Some(column)) = element.closest(".content") {
            column.set_scroll_top(column.scroll_top() + (element.get_bounding_client_rect().top() - top_px) as i32);
        }
    }
}
