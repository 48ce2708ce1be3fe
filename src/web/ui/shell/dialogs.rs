//! Dialogs. They cover the viewer alone, never the host's page.

use leptos::html::{Div, Input};
use leptos::prelude::*;
use serde_json::json;
use wasm_bindgen::JsCast;
use web_sys::{HtmlDivElement, HtmlElement, KeyboardEvent, PointerEvent};

use super::Pickers;
use super::column_mapper::ColumnMapper;
use super::import_summary::ImportSummary;
use super::sharing::{LinkGaps, SavePageChoice};
use crate::web::ui::Source;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::widgets::{button, symbol_button};

const SHORTCUTS: [(&str, &str); 13] = [
    ("1 to 7", "Go to a tab"),
    ("/", "Search"),
    ("← → ↑ ↓", "Move in the grid, a list or a chart"),
    ("Enter", "Open the cell, the row, or the step’s rollouts"),
    ("← →", "With a rollout open: the earlier or later step"),
    ("↑ ↓", "With a rollout open: the previous or next attempt"),
    ("J K", "While reading twenty: the next or previous rollout"),
    ("R W", "With a rollout open: mark it right or wrong, or take that back"),
    ("N", "With a rollout open: write a note, and Enter to leave it"),
    ("Shift + click", "On a heatmap: compare that cell with the open one"),
    ("+ −", "On a chart: zoom in, or reset the zoom"),
    ("Esc", "Close the panel or the dialog"),
    ("?", "This sheet"),
];

#[component]
pub fn Dialogs() -> impl IntoView {
    let app = app();
    move || {
        let (title, content) = match app.dialog.get()? {
            Dialog::Import(rival) => ("What was read", view! { <ImportSummary rival /> }.into_any()),
            Dialog::LinkGaps => ("A link cannot carry all of this view", view! { <LinkGaps /> }.into_any()),
            Dialog::Columns => ("What do these columns hold?", view! { <ColumnMapper /> }.into_any()),
            Dialog::Address => ("Open an address", view! { <AddressForm /> }.into_any()),
            Dialog::Token => ("Sign in with a token", view! { <TokenForm /> }.into_any()),
            Dialog::Shortcuts => ("Keyboard shortcuts", view! { <Shortcuts /> }.into_any()),
            Dialog::SavePage => ("Save as one HTML page", view! { <SavePageChoice /> }.into_any()),
            Dialog::Stop => ("Stop this run?", view! { <StopConfirmation /> }.into_any()),
        };
        Some(view! { <DialogFrame title content /> })
    }
}

#[component]
fn DialogFrame(title: &'static str, content: AnyView) -> impl IntoView {
    let app = app();
    let frame = NodeRef::<Div>::new();
    Effect::new(move |_| {
        if let Some(frame) = frame.get() {
            take_focus(frame);
        }
    });
    let close = move || app.dialog.set(None);
    let close_on_backdrop = move |event: PointerEvent| {
        if event.target() == event.current_target() {
            close();
        }
    };
    view! {
        <div class="backdrop" on:pointerdown=close_on_backdrop>
            <div class="card dialog" part="card dialog" role="dialog" aria-label=title tabindex="-1" node_ref=frame>
                <div class="side-head">
                    <h2>{title}</h2>
                    {symbol_button("×", "Close", true, Box::new(close))}
                </div>
                <div class="dialog-body" tabindex="0">
                    {content}
                </div>
            </div>
        </div>
    }
}

/// Only while the user is at the viewer: a dialog that opens by itself must not take the focus from the host's page.
fn take_focus(frame: HtmlDivElement) {
    let Ok(Some(root)) = frame.closest("[data-root]") else { return };
    if root.matches(":focus-within, :hover") != Ok(true) {
        return;
    }
    let target: HtmlElement = match frame.query_selector("[data-first]") {
        Ok(Some(first_field)) => first_field.unchecked_into(),
        _ => frame.into(),
    };
    let _ = target.focus();
}

fn on_enter(action: impl Fn()) -> impl Fn(KeyboardEvent) {
    move |event| {
        if event.key() == "Enter" {
            action();
        }
    }
}

#[component]
fn Shortcuts() -> impl IntoView {
    let row = |(keys, action)| {
        view! {
            <dt>
                <kbd>{keys}</kbd>
            </dt>
            <dd>{action}</dd>
        }
    };
    view! { <dl class="properties">{SHORTCUTS.map(row)}</dl> }
}

#[component]
fn AddressForm() -> impl IntoView {
    const HINT: &str = "A run file, a packed folder’s run.json, or an index of runs. \
        A server other than this one must allow this page to read it (CORS).";
    let app = app();
    let pickers = expect_context::<Pickers>();
    let field = NodeRef::<Input>::new();
    let open = move || {
        let Some(field) = field.get_untracked() else { return };
        let url = field.value().trim().to_string();
        if !url.is_empty() {
            app.dialog.set(None);
            app.start_opening(Source::Url(url), pickers.purpose.get_value());
        }
    };
    view! {
        <p class="hint">{HINT}</p>
        <div class="toolbar">
            <input
                type="url"
                class="field search"
                aria-label="Address"
                placeholder="https://…/run.jsonl"
                data-first
                node_ref=field
                on:keydown=on_enter(open)
            />
            {button("button primary", "Open", open)}
        </div>
    }
}

#[component]
fn TokenForm() -> impl IntoView {
    const HINT: &str = "The token goes to the server of that address and to no other. \
        It stays in this page’s memory: never in a link, in storage or in an export.";
    let app = app();
    let field = NodeRef::<Input>::new();
    let address = move || app.opening.latest_attempt.get_value()?.source.url().map(String::from);
    let sign_in = move || {
        let Some(field) = field.get_untracked() else { return };
        let Some(url) = address() else { return };
        app.client().sign_in(&url, field.value().trim());
        app.dialog.set(None);
        app.retry_latest();
    };
    view! {
        <p class="text">{address()}</p>
        <p class="hint">{HINT}</p>
        <div class="toolbar">
            <input
                type="password"
                class="field search"
                autocomplete="off"
                aria-label="Bearer token"
                placeholder="Bearer token"
                data-first
                node_ref=field
                on:keydown=on_enter(sign_in)
            />
            {button("button primary", "Sign in", sign_in)}
        </div>
    }
}

#[component]
fn StopConfirmation() -> impl IntoView {
    const WARNING: &str = "This asks the service that is training the model to stop. \
        Steps after the last saved checkpoint may be lost.";
    let app = app();
    let live_run = app.of_summary(|summary| summary.is_live.then_some(summary.line.id));
    let asked_about = live_run.get_untracked();
    Effect::new(move |_| {
        if live_run.get() != asked_about {
            app.dialog.set(None);
            app.show_toast("That run is no longer live here, so nothing was sent");
        }
    });
    let request = move || {
        app.dialog.set(None);
        let Some(summary) = app.summary.get_untracked().filter(|summary| summary.is_live) else { return };
        app.emit(
            "rollscope-stop-request",
            &json!({"id": summary.id, "name": summary.line.name, "step": summary.line.last_step}),
        );
        app.show_toast("The request to stop was sent");
    };
    view! {
        <p>{WARNING}</p>
        <div class="actions">
            {button("button danger", "Stop the run", request)}
            {button("button", "Keep training", move || app.dialog.set(None))}
        </div>
    }
}
