//! Dialogs. They cover the viewer alone, never the host's page.

use leptos::html::{Div, Input};
use leptos::prelude::*;
use serde_json::json;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::Pickers;
use super::column_mapper::ColumnMapper;
use super::import_summary::ImportSummary;
use crate::base::figures::size;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::widgets::{button, symbol_button};
use crate::web::ui::{App, ExportKind, Source};

const SHORTCUTS: [(&str, &str); 11] = [
    ("1 to 6", "Go to a tab"),
    ("/", "Search"),
    ("← → ↑ ↓", "Move in the grid, a list or a chart"),
    ("Enter", "Open the cell, the row, or the step’s rollouts"),
    ("← →", "With a rollout open: the earlier or later step"),
    ("↑ ↓", "With a rollout open: the previous or next attempt"),
    ("J K", "While reading twenty: the next or previous rollout"),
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
            Dialog::Import => ("What was read", view! { <ImportSummary /> }.into_any()),
            Dialog::Columns => ("What do these columns hold?", view! { <ColumnMapper /> }.into_any()),
            Dialog::Address => ("Open an address", view! { <Address /> }.into_any()),
            Dialog::Token => ("Sign in with a token", token(app)),
            Dialog::Shortcuts => ("Keyboard shortcuts", shortcuts()),
            Dialog::SavePage => ("Save as one HTML page", save_page(app)),
            Dialog::Stop => ("Stop this run?", stop(app)),
        };
        let (frame, close) = (NodeRef::<Div>::new(), move || app.dialog.set(None));
        Effect::new(move |_| {
            let Some(frame) = frame.get() else { return };
            // A dialog that opens by itself must not take the focus from the host's page.
            if frame
                .closest("[data-root]")
                .ok()
                .flatten()
                .is_some_and(|root| root.matches(":focus-within, :hover") == Ok(true))
            {
                let first = frame.query_selector("[data-first]").ok().flatten();
                let _ = first.map_or(frame.into(), JsCast::unchecked_into::<HtmlElement>).focus();
            }
        });
        Some(view! {
            <div class="backdrop" on:pointerdown=move |event| if event.target() == event.current_target() { close() }>
                <div class="card dialog" role="dialog" aria-label=title tabindex="-1" node_ref=frame>
                    <div class="side-head"><h2>{title}</h2>{symbol_button("×", "Close", true, Box::new(close))}</div>
                    <div class="dialog-body" tabindex="0">{content}</div>
                </div>
            </div>
        })
    }
}

fn shortcuts() -> AnyView {
    let row = |(keys, action)| view! { <dt><kbd>{keys}</kbd></dt><dd>{action}</dd> };
    view! { <dl class="properties">{SHORTCUTS.map(row)}</dl> }.into_any()
}

#[component]
fn Address() -> impl IntoView {
    let (app, pickers, field) = (app(), expect_context::<Pickers>(), NodeRef::<Input>::new());
    let open = move || {
        if let Some(url) =
            field.get_untracked().map(|field| field.value().trim().to_string()).filter(|url| !url.is_empty())
        {
            app.dialog.set(None);
            app.start_opening(Source::Url(url), pickers.purpose.get_value());
        }
    };
    view! {
        <p class="hint">"A run file, a packed folder’s run.json, or an index of runs. A server other than this one must allow this page to read it (CORS)."</p>
        <div class="toolbar">
            <input type="url" class="field search" aria-label="Address" placeholder="https://…/run.jsonl" data-first node_ref=field
                on:keydown=move |event| if event.key() == "Enter" { open() } />
            {button("button primary", "Open", open)}
        </div>
    }
}

fn token(app: App) -> AnyView {
    let (field, attempt) = (NodeRef::<Input>::new(), app.opening.latest);
    let address = move || attempt.read_value().as_ref().and_then(|attempt| attempt.source.url().map(String::from));
    let sign_in = move || {
        if let Some((field, url)) = field.get_untracked().zip(address()) {
            app.client().sign_in(&url, field.value().trim());
            app.dialog.set(None);
            attempt.get_value().into_iter().for_each(|attempt| app.retry(attempt));
        }
    };
    view! {
        <p class="text">{address()}</p>
        <p class="hint">"The token goes to the server of that address and to no other. It stays in this page’s memory: never in a link, in storage or in an export."</p>
        <div class="toolbar">
            <input type="password" class="field search" autocomplete="off" aria-label="Bearer token" placeholder="Bearer token" data-first node_ref=field
                on:keydown=move |event| if event.key() == "Enter" { sign_in() } />
            {button("button primary", "Sign in", sign_in)}
        </div>
    }
    .into_any()
}

fn save_page(app: App) -> AnyView {
    let text_bytes = app.summary.read_untracked().as_ref().map_or(0, |summary| summary.training_text_bytes);
    let save = move |has_training_text| {
        app.dialog.set(None);
        app.download(ExportKind::Html { has_training_text });
    };
    view! {
        <p>{format!("This run’s training transcripts take {}. Without them the page is far smaller, and still has every number and every validation answer.", size(text_bytes))}</p>
        <div class="actions">
            {button("button primary", "Leave them out", move || save(false))}
            {button("button", "Keep everything", move || save(true))}
        </div>
    }
    .into_any()
}

fn stop(app: App) -> AnyView {
    let request = move || {
        app.dialog.set(None);
        let Some(summary) = app.summary.get_untracked() else { return };
        app.emit(
            "rollscope-stop-request",
            &json!({"id": summary.id, "name": summary.line.name, "step": summary.line.last_step}),
        );
        app.show_toast("The request to stop was sent");
    };
    view! {
        <p>"This asks the service that is training the model to stop. Steps after the last saved checkpoint may be lost."</p>
        <div class="actions">
            {button("button danger", "Stop the run", request)}
            {button("button", "Keep training", move || app.dialog.set(None))}
        </div>
    }
    .into_any()
}
