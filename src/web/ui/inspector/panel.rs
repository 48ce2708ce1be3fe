//! The column beside a tab. In a narrow viewer it covers the tab.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, ShadowRoot};

use crate::web::ui::widgets::symbol_button;

#[component]
pub fn SidePanel(
    #[prop(into)] title: Signal<String>,
    controls: AnyView,
    #[prop(into)] close: Callback<()>,
    /// The part that scrolls.
    #[prop(optional)]
    body: NodeRef<Div>,
    children: Children,
) -> impl IntoView {
    Effect::new(move |_| {
        let Some(body) = body.get() else { return };
        // The focus comes here only when it is within the viewer and what had it is gone or covered.
        let Ok(root) = body.get_root_node().dyn_into::<ShadowRoot>() else { return };
        if root.active_element().is_some_and(|focused| has_lost_its_place(&focused)) {
            let _ = body.focus();
        }
    });
    view! {
        <aside class="card side" part="card inspector" aria-label=title>
            <div class="side-head">
                <h2 aria-live="polite">{title}</h2>
                {controls}
                {symbol_button("×", "Close", true, Box::new(move || close.run(())))}
            </div>
            <div class="side-body" node_ref=body tabindex="0">
                {children()}
            </div>
        </aside>
    }
}

/// Scrolls a panel's body, and not the host's page, until the first match of `selector` is near its top.
pub fn scroll_to(body: &Element, selector: &str) {
    const MARGIN_PX: f64 = 40.0;

    let Ok(Some(target)) = body.query_selector(selector) else { return };
    let pinned = body.query_selector(".outline").ok().flatten();
    let covered_px = pinned.map_or(0.0, |pinned| pinned.get_bounding_client_rect().height());
    let (frame, area) = (body.get_bounding_client_rect(), target.get_bounding_client_rect());
    if area.top() < frame.top() + covered_px || area.top() + MARGIN_PX > frame.bottom() {
        body.set_scroll_top(body.scroll_top() + (area.top() - frame.top() - covered_px - MARGIN_PX) as i32);
    }
}

/// The focus falls to the viewer's root when its element is removed, and a hidden element has no offset parent.
fn has_lost_its_place(focused: &Element) -> bool {
    focused.has_attribute("data-root")
        || focused.dyn_ref::<HtmlElement>().is_some_and(|focused| focused.offset_parent().is_none())
}
