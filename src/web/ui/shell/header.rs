//! The page's header: the run's name, status and progress, and the actions on it.

use std::sync::Arc;

use leptos::prelude::*;

use super::open_menu::{Examples, OpenMenu};
use super::placeholder::Placeholder;
use super::sharing::{copy_link, save_page};
use super::tabs::TabBar;
use crate::base::figures::{count, counted};
use crate::engine::queries::summary::Summary;
use crate::engine::queries::sweep::JudgeSweep;
use crate::report;
use crate::web::memo::Memo;
use crate::web::ui::ExportKind;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::exporting::CSV_WARNING;
use crate::web::ui::live::{FollowStatus, is_status_stale};
use crate::web::ui::widgets::{Menu, button, pill};
use crate::web::view::Tab;
use crate::web::view::following::Target;

const MAX_WHOLE_NAME_CHARS: usize = 30;

/// `is_stale` when a live status may no longer be true.
pub fn status_pill(status: &str, is_stale: bool) -> AnyView {
    match status.trim().to_ascii_lowercase().as_str() {
        "complete" | "succeeded" => pill("good", status),
        "active" | "running" if is_stale => pill("warn", format!("was {}", status.to_lowercase())),
        "active" | "running" => pill("info live", status),
        "stalled" | "unreadable" => pill("warn", status),
        "failed" | "collapsed" => pill("bad", status),
        "out_of_credits" => pill("bad", "out of credits"),
        "billing_error" => pill("bad", "billing error"),
        _ => pill("neutral", status),
    }
}

#[component]
pub fn Header(tab: Memo<Tab>, placeholder: Memo<Option<Placeholder>>) -> impl IntoView {
    let app = app();
    // The run that is open is not spoken of while the view names another.
    let summary = Memo::new(move || app.summary.get().filter(|_| placeholder.read().is_none()));
    let has_run = Memo::new(move || summary.read().is_some());
    let is_live = Memo::new(move || summary.get().is_some_and(|summary| summary.is_live));
    let is_on_sweep = Memo::new(move || tab.get() == Tab::Runs);
    let followed = Memo::new(move || {
        let summary = summary.get()?;
        if summary.runs.is_listed && is_on_sweep.get() {
            return Some(Target::Index);
        }
        summary.feeds.iter().find(|feed| feed.is_shown).map(|feed| Target::Runs(feed.origin))
    });
    let is_stale = Memo::new(move || followed.get().is_some_and(|target| is_status_stale(app, target)));
    let title = move || match summary.get() {
        Some(summary) if tab.get() == Tab::Runs => view! { <SweepTitle summary /> }.into_any(),
        Some(summary) => view! { <RunTitle summary is_stale /> }.into_any(),
        None => match placeholder.get() {
            Some(Placeholder::Awaiting(awaited)) => view! { <h1 dir="auto">{awaited.label}</h1> }.into_any(),
            _ => view! { <h1>"Rollscope"</h1> }.into_any(),
        },
    };
    let stop_button = move || {
        let can_stop = is_live.get() && tab.get() != Tab::Runs && app.settings.read().is_stoppable;
        can_stop.then(|| button("button danger", "Stop run", move || app.dialog.set(Some(Dialog::Stop))))
    };
    let link_button = move || {
        let can_link = has_run.get() && app.settings.read().is_linkable;
        can_link.then(|| button("button", "Copy link", move || copy_link(app)))
    };
    let export_menu = move || match has_run.get() {
        true if is_on_sweep.get() => view! { <SweepExportMenu /> }.into_any(),
        true => view! { <ExportMenu /> }.into_any(),
        false => ().into_any(),
    };
    view! {
        <header part="header">
            <div class="masthead">
                {title} <FollowStatus target=followed />
                <div class="actions">{stop_button}<Examples /><OpenMenu />{link_button}{export_menu}</div>
            </div>
            <TabBar current=tab has_run />
        </header>
    }
}

#[component]
fn SweepTitle(summary: Arc<Summary>) -> impl IntoView {
    view! {
        <h1>{counted(summary.runs.labels.len(), "run")}</h1>
        <p class="facts" dir="auto">
            {summary.runs.shared_name.clone()}
        </p>
    }
}

#[component]
fn RunTitle(summary: Arc<Summary>, is_stale: Memo<bool>) -> impl IntoView {
    let line = &summary.line;
    let steps_done = line.last_step.unwrap_or(0) as usize;
    let unreached_total = summary.total_steps.map(|total| total as usize).filter(|&total| total > steps_done);

    // Among several runs, the start that their names share would crowd out the part that tells which this is.
    let name = summary.runs.short_name.clone().filter(|_| line.name.chars().count() > MAX_WHOLE_NAME_CHARS);
    let mut facts =
        Vec::from_iter(name.is_some().then(|| summary.runs.shared_name.clone()).filter(|name| !name.is_empty()));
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
    if line.rollouts > 0 {
        facts.push(counted(line.rollouts, "rollout"));
    }
    let progress =
        unreached_total.map(|total| view! { <progress aria-label="Steps done" max=total value=steps_done></progress> });
    let status = line.status.clone();
    let status = move || status.as_deref().map(|status| status_pill(status, is_stale.get()));
    view! {
        <h1 dir="auto">{name.unwrap_or_else(|| line.name.clone())}</h1>
        {status}
        <p class="facts">{facts.join(" · ")}</p>
        {progress}
    }
}

#[component]
fn SweepExportMenu() -> impl IntoView {
    let app = app();
    let copy_ranking = move || {
        app.spawn(async move {
            let choices = app.view.read_untracked().sweep_choices();
            match app.client().ask(JudgeSweep(choices)).await {
                Ok(judged) => app.copy(report::sweep::markdown::of(&judged.view), "Ranking"),
                Err(failure) => app.show_toast(failure.message),
            }
        });
    };
    view! {
        <Menu label="Export">
            {button("", "All the runs as one HTML page", move || save_page(app))}
            {button("", "Copy the ranking as Markdown", copy_ranking)}
        </Menu>
    }
}

#[component]
fn ExportMenu() -> impl IntoView {
    let app = app();
    let has_grid = app.of_summary(|summary| summary.eval.rollouts > 0);
    let save_json = move || app.download(ExportKind::Json);
    let csv_item = move || {
        has_grid.get_untracked().then(|| {
            view! {
                <button type="button" on:click=move |_| app.download(ExportKind::Csv)>
                    "The grid as CSV"
                    <small>{CSV_WARNING}</small>
                </button>
            }
        })
    };
    let copy_verdict = move || {
        app.spawn(async move {
            let judge = app.view.read_untracked().judge();
            match app.ask(judge).await {
                Ok(judgement) => app.copy(judgement.markdown, "Verdict"),
                Err(failure) => app.show_toast(failure.message),
            }
        });
    };
    view! {
        <Menu label="Export">
            {button("", "This view as one HTML page", move || save_page(app))}
            {button("", "The run as JSON", save_json)} {csv_item()}
            {button("", "Copy the verdict as Markdown", copy_verdict)}
        </Menu>
    }
}
