//! The run's name, status and progress; the actions; the tabs.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::open_menu::{Examples, OpenMenu};
use crate::base::figures::{count, counted};
use crate::engine::queries::summary::Summary;
use crate::engine::queries::verdict::Judge;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{Menu, button, pill, symbol_button};
use crate::web::ui::{App, ExportKind};
use crate::web::view::Tab;

pub const TABS: [(Tab, &str); 6] = [
    (Tab::Validation, "Validation"),
    (Tab::Training, "Training"),
    (Tab::Rollouts, "Rollouts"),
    (Tab::Compare, "Compare"),
    (Tab::Dataset, "Dataset"),
    (Tab::Logs, "Logs"),
];
/// Past this much training text, saving a page offers to leave it out.
const LARGE_RUN_BYTES: u64 = 30_000_000;

pub fn choose_tab(app: App, tab: Tab) {
    if untrack(|| app.tab()) != tab {
        app.navigate(|view| {
            view.tab = Some(tab);
            view.close_panels();
        });
    }
}

pub fn status_pill(status: &str) -> AnyView {
    let (tone, words) = match status.trim().to_ascii_lowercase().as_str() {
        "complete" | "succeeded" => ("good", status),
        "active" | "running" => ("info live", status),
        "stalled" => ("warn", status),
        "failed" => ("bad", status),
        "out_of_credits" => ("bad", "out of credits"),
        "billing_error" => ("bad", "billing error"),
        _ => ("neutral", status),
    };
    pill(tone, words)
}

#[component]
pub fn Header(tab: Memo<Tab>) -> impl IntoView {
    let app = app();
    let has_run = app.of_summary(|_| true);
    let is_live = app.of_summary(|summary| summary.is_live);
    let copy_link = move || {
        let is_local =
            app.opening.current.read_untracked().as_ref().is_none_or(|current| current.source.url().is_none());
        let what = if is_local {
            "This run is a local file, which a link cannot carry; export it as a page to share it. Link"
        } else {
            "Link"
        };
        app.copy(app.bridge().link(&app.view.read_untracked().to_link()), what);
    };
    view! {
        <header>
            <div class="masthead">
                {move || app.summary.get().map_or_else(|| view! { <h1>"Rollscope"</h1> }.into_any(), |summary| identity(&summary))}
                <div class="actions">
                    {move || (is_live.get() && app.settings.read().is_stoppable).then(|| button("button danger", "Stop run", move || app.dialog.set(Some(Dialog::Stop))))}
                    <Examples />
                    <OpenMenu />
                    {move || (has_run.get() && app.settings.read().is_linkable).then(|| button("button", "Copy link", copy_link))}
                    {move || has_run.get().then(|| view! { <ExportMenu /> })}
                </div>
            </div>
            <Tabs tab />
        </header>
    }
}

fn identity(summary: &Summary) -> AnyView {
    let last_step = summary.line.last_step.map(|step| step as usize);
    let unfinished_total =
        summary.total_steps.map(|total| total as usize).filter(|&total| Some(total) > last_step && total > 0);
    let steps = match unfinished_total {
        Some(total) => Some(format!("step {} of {}", count(last_step.unwrap_or(0)), count(total))),
        None => last_step.filter(|&step| step > 0).map(|step| counted(step, "step")),
    };
    let rollouts = summary.line.rollouts.filter(|&rollouts| rollouts > 0).map(|rollouts| counted(rollouts, "rollout"));
    let facts: Vec<String> =
        [summary.model.clone().filter(|model| !summary.line.name.contains(model)), steps, rollouts]
            .into_iter()
            .flatten()
            .collect();
    view! {
        <h1 dir="auto">{summary.line.name.clone()}</h1>
        {summary.line.status.as_deref().map(status_pill)}
        <p class="facts">{facts.join(" · ")}</p>
        {unfinished_total.map(|total| view! { <progress aria-label="Steps done" max=total value=last_step.unwrap_or(0)></progress> })}
    }
    .into_any()
}

#[component]
fn ExportMenu() -> impl IntoView {
    let app = app();
    let (has_grid, is_large) = (
        app.of_summary(|summary| summary.eval.rollouts > 0),
        app.of_summary(|summary| summary.training_text_bytes > LARGE_RUN_BYTES),
    );
    let save_page = move || {
        if is_large.get_untracked() {
            app.dialog.set(Some(Dialog::SavePage))
        } else {
            app.download(ExportKind::Html { has_training_text: true })
        }
    };
    let copy_verdict = move || {
        app.spawn(async move {
            match app.ask(Judge).await {
                Ok(judgement) => app.copy(judgement.markdown, "Verdict"),
                Err(failure) => app.show_toast(failure.message),
            }
        });
    };
    view! {
        <Menu label="Export">
            {button("", "This view as one HTML page", save_page)}
            {button("", "The run as JSON", move || app.download(ExportKind::Json))}
            {has_grid.get_untracked().then(|| button("", "The grid as CSV", move || app.download(ExportKind::Csv)))}
            {button("", "Copy the verdict as Markdown", copy_verdict)}
        </Menu>
    }
}

#[component]
fn Tabs(tab: Memo<Tab>) -> impl IntoView {
    let (app, list) = (app(), NodeRef::<Div>::new());
    let on_key = move |event: KeyboardEvent| {
        let at = TABS.iter().position(|&(each, _)| each == tab.get_untracked()).unwrap_or(0);
        let next = match event.key().as_str() {
            "ArrowRight" => (at + 1) % TABS.len(),
            "ArrowLeft" => (at + TABS.len() - 1) % TABS.len(),
            "Home" => 0,
            "End" => TABS.len() - 1,
            _ => return,
        };
        event.prevent_default();
        choose_tab(app, TABS[next].0);
        let button =
            list.get_untracked().and_then(|list| list.query_selector(&format!("#tab-{}", TABS[next].0.key())).ok()?);
        button.map(|button| button.unchecked_into::<HtmlElement>().focus());
    };
    let each = move |(each, label): (Tab, &'static str)| {
        view! {
            <button type="button" role="tab" id=format!("tab-{}", each.key()) aria-controls="workspace" aria-selected=move || (tab.get() == each).to_string()
                tabindex=move || if tab.get() == each { "0" } else { "-1" } on:click=move |_| choose_tab(app, each)>{label}</button>
        }
    };
    let import = app.of_summary(|summary| {
        let read = summary.files.iter().filter(|file| file.format.is_some()).count();
        let others = summary.notices.len().saturating_sub(summary.guesses.len());
        let remark = match (summary.skipped, summary.guesses.len()) {
            (0, 0) if others == 0 => String::new(),
            (0, 0) => format!(" · {}", counted(others, "notice")),
            (0, guesses) => format!(" · {guesses} {}", if guesses == 1 { "guess" } else { "guesses" }),
            (skipped, _) => format!(" · {} skipped", counted(skipped, "record")),
        };
        (format!("{} read{remark}", counted(read, "file")), summary.skipped > 0, remark.is_empty())
    });
    view! {
        <div class="tab-bar">
            <div class="tabs" role="tablist" aria-label="Views" node_ref=list on:keydown=on_key>{TABS.map(each)}</div>
            {move || {
                let (label, has_skipped, is_plain) = import.get();
                let class = if has_skipped { "pill warn" } else if is_plain { "link muted" } else { "pill info" };
                (!label.is_empty()).then(|| button(class, label, move || app.dialog.set(Some(Dialog::Import))))
            }}
            {symbol_button("?", "Keyboard shortcuts", true, Box::new(move || app.dialog.set(Some(Dialog::Shortcuts))))}
        </div>
    }
}
