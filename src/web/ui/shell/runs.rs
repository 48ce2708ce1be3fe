//! The list of runs, when several were opened together.

use leptos::prelude::*;

use super::header::status_pill;
use crate::base::figures::{count, counted, score};
use crate::engine::queries::run_list::RunLine;
use crate::engine::{Remedy, RunId};
use crate::run::Split;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::problems::Offer;
use crate::web::ui::widgets::button;
use crate::web::view::ViewState;

const MAX_ROWS: usize = 1000;
const COLUMNS: [&str; 6] = ["Run", "Status", "Last step", "Rollouts", "Latest reward", "Action"];

#[component]
pub fn RunList() -> impl IntoView {
    let app = app();
    let runs = app.of_summary(|summary| summary.runs.clone());
    let shown = app.of_summary(|summary| Some(summary.line.id));
    let has_several = app.of_summary(|summary| summary.runs.len() > 1);
    let clicks = Trigger::new();
    show_run_named_in_view(app, runs, clicks);

    let row = move |run: RunLine| {
        let is_shown = Some(run.id) == shown.get();
        view! { <RunRow run is_shown clicks /> }
    };
    let rows = move || runs.get().into_iter().take(MAX_ROWS).map(row).collect_view();
    let table = move || {
        let headings = COLUMNS.map(|title| view! { <th scope="col">{title}</th> });
        view! {
            <details class="runs" open>
                <summary>{move || counted(runs.read().len(), "run")}</summary>
                <div tabindex="0" role="region" aria-label="Runs">
                    <table class="table">
                        <thead>
                            <tr>{headings}</tr>
                        </thead>
                        <tbody>{rows}</tbody>
                    </table>
                </div>
            </details>
        }
    };
    move || has_several.get().then(table)
}

/// Switches runs when the view names another, whether by a click or by Back and Forward. A click on a run that
/// could not be fetched leaves the view as it is, so `clicks` asks for another try.
fn show_run_named_in_view(app: App, runs: Memo<Vec<RunLine>>, clicks: Trigger) {
    let wanted = app.of_view(|view| view.run.clone());
    Effect::new(move |_| {
        clicks.track();
        let label = wanted.get();
        let runs = runs.read_untracked();
        let Some(run) = runs.iter().find(|run| run.name == label).or(runs.first()).map(|run| run.id) else { return };
        if app.shown() == Some(run) {
            return;
        }
        // The last choice stands, however long an earlier one takes to fetch.
        app.spawn_until_cleanup(switch_or_show_failure(app, run));
    });
}

async fn switch_or_show_failure(app: App, run: RunId) {
    if let Err(failure) = app.switch_to(run).await
        && failure.remedy != Remedy::AwaitNextRun
    {
        app.show_problem(failure.message, Offer::None);
    }
}

#[component]
fn RunRow(run: RunLine, is_shown: bool, clicks: Trigger) -> impl IntoView {
    let app = app();
    let RunLine { id, name, status, last_step, rollouts, latest_reward } = run;
    let title = if is_shown {
        name.into_any()
    } else {
        button("link", name.clone(), move || {
            app.navigate(|view| *view = ViewState { run: name.clone(), tab: view.tab, ..ViewState::default() });
            clicks.notify();
        })
    };
    let reward = latest_reward.map(|(split, reward)| {
        let split = if split == Split::Eval { "validation" } else { "training" };
        view! {
            <b>{score(reward)}</b>
            " "
            <span class="muted">{split}</span>
        }
    });
    let action = if is_shown { "Shown".into_any() } else { button("link", "Compare", move || app.compare_with(id)) };
    view! {
        <tr aria-current=is_shown.then_some("true")>
            <th scope="row" dir="auto">
                {title}
            </th>
            <td>{status.as_deref().map(status_pill)}</td>
            <td>{last_step.map(|step| count(step as usize))}</td>
            <td>{rollouts.map(count)}</td>
            <td>{reward}</td>
            <td>{action}</td>
        </tr>
    }
}
