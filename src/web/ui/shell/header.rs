//! The page's header: the run's name, status and progress, and the actions on it.

use std::sync::Arc;

use leptos::prelude::*;

use super::open_menu::{Examples, OpenMenu};
use super::tabs::TabBar;
use crate::base::figures::{count, counted};
use crate::engine::queries::summary::Summary;
use crate::engine::queries::verdict::Judge;
use crate::web::memo::Memo;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::widgets::{Menu, button, pill};
use crate::web::ui::{App, ExportKind};
use crate::web::view::Tab;

/// Past this much training text, saving a page offers to leave it out.
const LARGE_RUN_BYTES: u64 = 30_000_000;

pub fn status_pill(status: &str) -> AnyView {
    match status.trim().to_ascii_lowercase().as_str() {
        "complete" | "succeeded" => pill("good", status),
        "active" | "running" => pill("info live", status),
        "stalled" => pill("warn", status),
        "failed" => pill("bad", status),
        "out_of_credits" => pill("bad", "out of credits"),
        "billing_error" => pill("bad", "billing error"),
        _ => pill("neutral", status),
    }
}

#[component]
pub fn Header(tab: Memo<Tab>) -> impl IntoView {
    let app = app();
    let has_run = app.of_summary(|_| true);
    let is_live = app.of_summary(|summary| summary.is_live);
    let title = move || match app.summary.get() {
        Some(summary) => view! { <RunTitle summary /> }.into_any(),
        None => view! { <h1>"Rollscope"</h1> }.into_any(),
    };
    let stop_button = move || {
        let can_stop = is_live.get() && app.settings.read().is_stoppable;
        can_stop.then(|| button("button danger", "Stop run", move || app.dialog.set(Some(Dialog::Stop))))
    };
    let link_button = move || {
        let can_link = has_run.get() && app.settings.read().is_linkable;
        can_link.then(|| button("button", "Copy link", move || copy_link(app)))
    };
    let export_menu = move || has_run.get().then(|| view! { <ExportMenu /> });
    view! {
        <header>
            <div class="masthead">
                {title} <div class="actions">{stop_button}<Examples /><OpenMenu />{link_button}{export_menu}</div>
            </div>
            <TabBar current=tab />
        </header>
    }
}

fn copy_link(app: App) {
    let has_url =
        app.opening.shown_attempt.read_untracked().as_ref().is_some_and(|current| current.source.url().is_some());
    // The toast goes on to say that it was copied.
    let subject = if has_url {
        "Link"
    } else {
        "This run is a local file, which a link cannot carry; export it as a page to share it. Link"
    };
    app.copy(app.bridge().link(&app.view.read_untracked().to_link()), subject);
}

#[component]
fn RunTitle(summary: Arc<Summary>) -> impl IntoView {
    let line = &summary.line;
    let steps_done = line.last_step.unwrap_or(0) as usize;
    let unreached_total = summary.total_steps.map(|total| total as usize).filter(|&total| total > steps_done);

    let mut facts = Vec::new();
    if let Some(model) = &summary.model
        && !line.name.contains(model)
    {
        facts.push(model.clone());
    }
    if let Some(total) = unreached_total {
        facts.push(format!("step {} of {}", count(steps_done), count(total)));
    } else if steps_done > 0 {
        facts.push(counted(steps_done, "step"));
    }
    if let Some(rollouts @ 1..) = line.rollouts {
        facts.push(counted(rollouts, "rollout"));
    }
    let progress =
        unreached_total.map(|total| view! { <progress aria-label="Steps done" max=total value=steps_done></progress> });
    view! {
        <h1 dir="auto">{line.name.clone()}</h1>
        {line.status.as_deref().map(status_pill)}
        <p class="facts">{facts.join(" · ")}</p>
        {progress}
    }
}

#[component]
fn ExportMenu() -> impl IntoView {
    let app = app();
    let has_grid = app.of_summary(|summary| summary.eval.rollouts > 0);
    let is_large = app.of_summary(|summary| summary.training_text_bytes > LARGE_RUN_BYTES);
    let save_page = move || {
        if is_large.get_untracked() {
            app.dialog.set(Some(Dialog::SavePage));
        } else {
            app.download(ExportKind::Html { has_training_text: true });
        }
    };
    let save_json = move || app.download(ExportKind::Json);
    let save_csv = move || app.download(ExportKind::Csv);
    let copy_verdict = move || {
        app.spawn(async move {
            let set = app.view.read_untracked().validation_set.clone();
            match app.ask(Judge { set }).await {
                Ok(judgement) => app.copy(judgement.markdown, "Verdict"),
                Err(failure) => app.show_toast(failure.message),
            }
        });
    };
    view! {
        <Menu label="Export">
            {button("", "This view as one HTML page", save_page)} {button("", "The run as JSON", save_json)}
            {has_grid.get_untracked().then(|| button("", "The grid as CSV", save_csv))}
            {button("", "Copy the verdict as Markdown", copy_verdict)}
        </Menu>
    }
}
