//! The tab bar, with its buttons for the import summary and the keyboard shortcuts.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::ImportButton;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::widgets::symbol_button;
use crate::web::view::Tab;

const TABS: [(Tab, &str); 7] = [
    (Tab::Runs, "Runs"),
    (Tab::Validation, "Validation"),
    (Tab::Training, "Training"),
    (Tab::Rollouts, "Rollouts"),
    (Tab::Compare, "Compare"),
    (Tab::Dataset, "Dataset"),
    (Tab::Logs, "Logs"),
];

/// Runs comes first, where there are several.
pub fn tabs(app: App) -> &'static [(Tab, &'static str)] {
    if app.has_several_runs() { &TABS } else { &TABS[1..] }
}

pub fn choose_tab(app: App, tab: Tab) {
    let current = untrack(|| app.tab());
    let was_on_sweep = current == Tab::Runs;
    if current != tab {
        app.navigate(|view| {
            // From the Runs tab, the others are of the run that was last on screen.
            if was_on_sweep {
                view.run = app.shown_label();
            }
            view.tab = Some(tab);
            view.close_panels();
        });
    }
}

pub fn tab_id(tab: Tab) -> String {
    format!("tab-{}", tab.key())
}

#[component]
pub fn TabBar(current: Memo<Tab>, has_run: Memo<bool>) -> impl IntoView {
    let app = app();
    let list = NodeRef::<Div>::new();
    let on_key = move |event: KeyboardEvent| {
        let tabs = untrack(|| tabs(app));
        let index = tabs.iter().position(|&(tab, _)| tab == current.get_untracked()).unwrap_or(0);
        let (next, _) = match event.key().as_str() {
            "ArrowRight" => tabs[(index + 1) % tabs.len()],
            "ArrowLeft" => tabs[(index + tabs.len() - 1) % tabs.len()],
            "Home" => tabs[0],
            "End" => tabs[tabs.len() - 1],
            _ => return,
        };
        event.prevent_default();
        choose_tab(app, next);
        if let Some(list) = list.get_untracked()
            && let Ok(Some(button)) = list.query_selector(&format!("#{}", tab_id(next)))
        {
            let _ = button.unchecked_into::<HtmlElement>().focus();
        }
    };
    let shown_tabs = Memo::new(move || tabs(app));
    let tabs =
        move || shown_tabs.get().iter().map(|&(tab, label)| view! { <TabButton tab label current /> }).collect_view();
    // It tells of the files of one run.
    let is_on_one_run = Memo::new(move || has_run.get() && current.get() != Tab::Runs);
    let show_shortcuts = move || app.dialog.set(Some(Dialog::Shortcuts));
    view! {
        <div class="tab-bar">
            <div class="tabs" part="tabs" role="tablist" aria-label="Views" node_ref=list on:keydown=on_key>
                {tabs}
            </div>
            {move || is_on_one_run.get().then(|| view! { <ImportButton rival=None /> })}
            {symbol_button("?", "Keyboard shortcuts", true, Box::new(show_shortcuts))}
        </div>
    }
}

#[component]
fn TabButton(tab: Tab, label: &'static str, current: Memo<Tab>) -> impl IntoView {
    let app = app();
    let is_current = move || current.get() == tab;
    view! {
        <button
            type="button"
            role="tab"
            id=tab_id(tab)
            aria-controls="workspace"
            aria-selected=move || is_current().to_string()
            tabindex=move || if is_current() { "0" } else { "-1" }
            on:click=move |_| choose_tab(app, tab)
        >
            {label}
        </button>
    }
}
