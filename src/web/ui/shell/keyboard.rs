//! The viewer's shortcuts, and keeping the focus inside it so that they are heard.
//!
//! Keys are heard only while the focus is within the viewer, so the host page keeps its own.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::tabs::{choose_tab, tabs};
use crate::web::platform::time;
use crate::web::ui::App;
use crate::web::ui::app::Dialog;
use crate::web::ui::inspector::Navigator;
use crate::web::ui::widgets::{TooltipHandle, focus_in_place};
use crate::web::view::{Tab, ViewState};

#[derive(Clone, Copy)]
pub struct Shortcuts {
    pub app: App,
    pub root: NodeRef<Div>,
    pub navigator: Navigator,
    pub tip: TooltipHandle,
}

impl Shortcuts {
    pub fn on_key(self, event: &KeyboardEvent) {
        if event.default_prevented() || event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        let Self { app, root, navigator, tip } = self;
        let target = event_target::<Element>(event);
        let is_typing = target.matches("input, select, textarea") == Ok(true);
        let has_dialog = app.dialog.read_untracked().is_some();
        match event.key().as_str() {
            "Escape" if has_dialog => app.dialog.set(None),
            _ if is_typing || has_dialog => return,
            "Escape" => {
                tip.point_at(None);
                app.navigate(close_innermost_panel);
                return;
            }
            "?" => app.dialog.set(Some(Dialog::Shortcuts)),
            "/" => {
                if let Some(search) = root.get_untracked().and_then(|root| find(&root, ".search")) {
                    let _ = search.focus();
                }
            }
            // A long transcript must scroll by keyboard.
            "ArrowUp" | "ArrowDown" if is_scrollable_panel(&target) => return,
            key if navigator.handle_key(key) || app.handle_mark_key(key) => {}
            key => match numbered_tab(app, key) {
                Some(tab) if app.presentation.read_untracked().panel.is_none() => choose_tab(app, tab),
                _ => return,
            },
        }
        event.prevent_default();
    }
}

fn close_innermost_panel(view: &mut ViewState) {
    if view.before.is_some() {
        view.before = None;
    } else if view.shows_group {
        view.shows_group = false;
    } else if view.rollout.is_some() {
        view.rollout = None;
    } else {
        view.close_panels();
    }
}

fn is_scrollable_panel(element: &Element) -> bool {
    element.matches(".side-body") == Ok(true) && element.scroll_height() > element.client_height()
}

/// The key 1 is the first tab.
fn numbered_tab(app: App, key: &str) -> Option<Tab> {
    let index = key.parse::<usize>().ok()?.checked_sub(1)?;
    untrack(|| tabs(app)).get(index).map(|&(tab, _)| tab)
}

fn find(root: &Element, selector: &str) -> Option<HtmlElement> {
    Some(root.query_selector(selector).ok()??.unchecked_into())
}

/// When a change of view removes the element that had the focus, gives it to another part of the viewer.
pub fn keep_focus(app: App, root: NodeRef<Div>) {
    let had_focus = StoredValue::new(false);
    // Immediate, so that it sees the page as it was before the change is drawn.
    let note_focus = ImmediateEffect::new(move || {
        app.view.track();
        app.dialog.track();
        let root = root.try_get_untracked().flatten();
        had_focus.set_value(root.is_some_and(|root| root.matches(":focus-within") == Ok(true)));
    });
    // An immediate effect stops when it is dropped, so the owner is given it to hold.
    StoredValue::new(note_focus);
    Effect::new(move |_| {
        app.view.track();
        app.dialog.track();
        if had_focus.get_value() {
            app.spawn(restore_lost_focus(root));
        }
    });
}

async fn restore_lost_focus(root: NodeRef<Div>) {
    // Until the change is drawn.
    time::sleep(0.0).await;
    let is_lost = document().active_element().is_none_or(|focused| focused.tag_name() == "BODY");
    if is_lost && let Some(root) = root.get_untracked() {
        let next = find(&root, ".side-body").or_else(|| find(&root, ".timeline .grid"));
        focus_in_place(&next.unwrap_or(root.into()));
    }
}
