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
    children: Children,
) -> impl IntoView {
    let body = NodeRef::<Div>::new();
    Effect::new(move |_| {
        let Some(body) = body.get() else { return };
        // The focus comes here only when it is within the viewer and what had it is gone or covered.
        let Ok(root) = body.get_root_node().dyn_into::<ShadowRoot>() else { return };
        if root.active_element().is_some_and(|focused| has_lost_its_place(&focused)) {
            let _ = body.focus();
        }
    });
    view! {
        <aside class="card side" aria-label=title>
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

/// The focus falls to the viewer's root when its element is removed, and a hidden element has no offset parent.
fn has_lost_its_place(focused: &Element) -> bool {
    focused.has_attribute("data-root")
        || focused.dyn_ref::<HtmlElement>().is_some_and(|focused| focused.offset_parent().is_none())
}
