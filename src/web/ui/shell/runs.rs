//! The list of runs, when several were opened together.

use futures::future::abortable;
use leptos::prelude::*;

use super::header::status_pill;
use crate::base::figures::{count, counted, score};
use crate::engine::Remedy;
use crate::engine::queries::run_list::RunLine;
use crate::run::Split;
use crate::web::ui::app::app;
use crate::web::ui::problems::Offer;
use crate::web::ui::widgets::button;
use crate::web::view::ViewState;

#[component]
pub fn RunList() -> impl IntoView {
    let app = app();
    let (runs, shown, wanted) = (
        app.of_summary(|summary| summary.runs.clone()),
        app.of_summary(|summary| Some(summary.line.id)),
        app.of_view(|view| view.run.clone()),
    );
    Effect::new(move |_| {
        let label = wanted.get();
        let runs = runs.read_untracked();
        let Some(run) = runs.iter().find(|run| run.name == label).or(runs.first()).map(|run| run.id) else { return };
        if app.shown() == Some(run) {
            return;
        }
        // The last choice stands, however long an earlier one takes to fetch.
        let (switching, handle) = abortable(app.switch_to(run));
        on_cleanup(move || handle.abort());
        app.spawn(async move {
            if let Ok(Err(failure)) = switching.await
                && failure.remedy != Remedy::AwaitNextRun
            {
                app.show_problem(failure.message, Offer::None);
            }
        });
    });
    let row = move |RunLine { id, name, status, last_step, rollouts, latest_reward }| {
        let (is_shown, name) = (Some(id) == shown.get(), StoredValue::new(name));
        let show = move || {
            app.navigate(|view| *view = ViewState { run: name.get_value(), tab: view.tab, ..ViewState::default() })
        };
        let compare = move || app.compare_with(id);
        let reward = |(split, reward)| view! { <b>{score(reward)}</b> " " <span class="muted">{if split == Split::Eval { "validation" } else { "training" }}</span> };
        view! {
            <tr aria-current=is_shown.then_some("true")>
                <th scope="row" dir="auto">{if is_shown { name.get_value().into_any() } else { button("link", name.get_value(), show) }}</th>
                <td>{status.as_deref().map(status_pill)}</td>
                <td>{last_step.map(|step| count(step as usize))}</td>
                <td>{rollouts.map(count)}</td>
                <td>{latest_reward.map(reward)}</td>
                <td>{if is_shown { "Shown".into_any() } else { button("link", "Compare", compare) }}</td>
            </tr>
        }
    };
    let has_several = app.of_summary(|summary| summary.runs.len() > 1);
    move || {
        has_several.get().then(|| view! {
        <details class="runs" open>
            <summary>{move || counted(runs.read().len(), "run")}</summary>
            <div tabindex="0" role="region" aria-label="Runs">
                <table class="table">
                    <thead><tr>{["Run", "Status", "Last step", "Rollouts", "Latest reward", "Action"].map(|title| view! { <th scope="col">{title}</th> })}</tr></thead>
                    <tbody>{move || runs.get().into_iter().take(1000).map(row).collect_view()}</tbody>
                </table>
            </div>
        </details>
    })
    }
}
