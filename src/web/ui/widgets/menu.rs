//! A button that opens a list of buttons.

use leptos::html::{Button, Div};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, FocusEvent, HtmlElement, KeyboardEvent, MouseEvent, Node};

#[component]
pub fn Menu(
    label: &'static str,
    /// What a screen reader says, where the label is a symbol.
    #[prop(optional, into)]
    name: Option<String>,
    children: ChildrenFn,
) -> impl IntoView {
    let is_open = RwSignal::new(false);
    let root = NodeRef::<Div>::new();
    let opener = NodeRef::<Button>::new();
    let close = move || {
        if let Some(opener) = opener.get_untracked() {
            let _ = opener.focus();
        }
        is_open.try_set(false);
    };
    let on_focus_out = move |event: FocusEvent| {
        let next = event.related_target().and_then(|target| target.dyn_into::<Node>().ok());
        if let Some(root) = root.try_get_untracked().flatten()
            && !root.contains(next.as_ref())
        {
            is_open.set(false);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let Some(root) = root.get_untracked() else { return };
        if !is_open.get_untracked() {
            return;
        }
        let focused = event_target::<Element>(&event);
        let is_on_opener = focused.has_attribute("aria-expanded");
        let next = match event.key().as_str() {
            "Escape" => None,
            "ArrowDown" if is_on_opener => root.query_selector(".menu-list button").ok().flatten(),
            "ArrowDown" => Some(focused.next_element_sibling().unwrap_or(focused)),
            "ArrowUp" => Some(focused.previous_element_sibling().unwrap_or(focused)),
            _ => return,
        };
        event.prevent_default();
        if let Some(next) = next {
            let _ = next.unchecked_into::<HtmlElement>().focus();
        } else {
            close();
        }
    };
    // Safari gives no focus to a button that is pressed, so the menu would lose it and close before the click.
    let keep_focus = |event: MouseEvent| event.prevent_default();
    let list = move || {
        is_open.get().then(|| {
            view! {
                <div class="menu-list" on:mousedown=keep_focus on:click=move |_| close()>
                    {children()}
                </div>
            }
        })
    };
    let expanded = move || is_open.get().to_string();
    let toggle = move |_| is_open.update(|open| *open = !*open);
    view! {
        <div class="menu" node_ref=root on:focusout=on_focus_out on:keydown=on_key>
            <button type="button" class="button" node_ref=opener aria-label=name aria-expanded=expanded on:click=toggle>
                {label}
            </button>
            {list}
        </div>
    }
}
