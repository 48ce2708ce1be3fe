//! The browser's side of lists and grids that draw only what is in view: measuring, scrolling and events.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, FocusOptions, HtmlDivElement, HtmlElement, KeyboardEvent, ResizeObserver};

use crate::web::geometry::scrolling::{Viewport, scroll_offset_for};
use crate::web::input::cursor::{Cursor, GridSize};
use crate::web::memo::Memo;
use crate::web::platform::time;

/// Left between an element that is scrolled into view and the edge.
const MARGIN_PX: f64 = 8.0;
/// Left below it once a scroll is needed, so that a line which is added above does not push it out again.
const ROOM_BELOW_PX: f64 = 64.0;

/// Measures an element whenever it is scrolled or resized, until this is dropped.
struct Watcher {
    element: HtmlDivElement,
    observer: Option<ResizeObserver>,
    measure: Closure<dyn Fn()>,
}

impl Watcher {
    fn new(element: HtmlDivElement, viewport: RwSignal<Viewport>) -> Self {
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
        if let Some(observer) = &observer {
            observer.observe(&element);
        }
        let _ = element.add_event_listener_with_callback("scroll", measure.as_ref().unchecked_ref());
        Self { element, observer, measure }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some(observer) = &self.observer {
            observer.disconnect();
        }
        let _ = self.element.remove_event_listener_with_callback("scroll", self.measure.as_ref().unchecked_ref());
    }
}

/// All zero until the element is first laid out.
pub fn use_viewport(node: NodeRef<Div>) -> Memo<Viewport> {
    let viewport = RwSignal::new(Viewport::default());
    let watcher = StoredValue::new_local(None);
    Effect::new(move |_| {
        if let Some(element) = node.get() {
            watcher.set_value(Some(Watcher::new(element, viewport)));
        }
    });
    Memo::new(move || viewport.get())
}

/// The number in a `data-` attribute of an event's target, or of its nearest ancestor that has one.
pub fn data_index(event: &Event, name: &str) -> Option<usize> {
    let attribute = format!("data-{name}");
    let target: Element = event.target()?.dyn_into().ok()?;
    let owner = target.closest(&format!("[{attribute}]")).ok()??;
    owner.get_attribute(&attribute)?.parse().ok()
}

impl Cursor {
    /// Where a key press takes it. A key that moves it no longer scrolls the page.
    pub fn after(self, event: &KeyboardEvent, rows: usize, columns: usize) -> Option<Self> {
        if event.alt_key() || event.meta_key() {
            return None;
        }
        let next = self.moved(&event.key(), event.ctrl_key(), GridSize { rows, columns })?;
        event.prevent_default();
        Some(next)
    }
}

/// Lets the effects that are due give their elements a new size, and ends before the next frame. A scroll must wait
/// for this, since effects run in no fixed order and a browser cuts a scroll short at the size that it has.
pub async fn until_drawn() {
    leptos::task::tick().await;
}

/// Scrolls the viewer's own column until `element` is in view. `scrollIntoView` would scroll the host page too.
pub fn show_nearest(element: &Element) {
    let Ok(Some(column)) = element.closest(".content") else { return };
    let frame = column.get_bounding_client_rect();
    let area = element.get_bounding_client_rect();
    let offset_px = f64::from(column.scroll_top());
    let top_px = area.top() - frame.top() + offset_px;
    let offset_leaving =
        |below_px| scroll_offset_for(offset_px, frame.height(), top_px..top_px + area.height(), (MARGIN_PX, below_px));
    if offset_leaving(MARGIN_PX) != column.scroll_top() {
        column.set_scroll_top(offset_leaving(ROOM_BELOW_PX));
    }
}

/// Gives the focus, and leaves every scroll as it is.
pub fn focus_in_place(element: &HtmlElement) {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    let _ = element.focus_with_options(&options);
}

/// Scrolls the viewer's column so that `element` is as high up in the next frame as it is now.
pub fn hold_in_place(element: Element) -> impl Future<Output = ()> {
    let top_px = element.get_bounding_client_rect().top();
    async move {
        time::next_frame().await;
        if let Ok(Some(column)) = element.closest(".content") {
            let moved_px = element.get_bounding_client_rect().top() - top_px;
            column.set_scroll_top(column.scroll_top() + moved_px as i32);
        }
    }
}
