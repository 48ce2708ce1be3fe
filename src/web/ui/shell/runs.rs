//! The list of runs, when several were opened together.

use leptos::prelude::*;

use super::header::status_pill;
use crate::base::figures::{count, counted, score};
use crate::engine::queries::open::ShowRun;
use crate::engine::queries::summary::RunLine;
use crate::run::Split;
use crate::web::ui::app::app;
use crate::web::ui::widgets::button;
use crate::web::view::{Tab, ViewState};

#[component]
pub fn RunList() -> impl IntoView {
    let app = app();
    let (runs, shown, wanted) = (
        app.of_summary(|summary| summary.runs.clone()),
        app.of_summary(|summary| summary.line.name.clone()),
        app.of_view(|view| view.run.clone()),
    );
    Effect::new(move |_| {
        let name = wanted.get();
        if runs.read_untracked().len() > 1 && name != *shown.read_untracked() {
            app.spawn(async move {
                match app.client().ask(ShowRun(name)).await {
                    Ok(()) => app.summarise(false).await,
                    Err(failure) => app.show_problem(failure.message, crate::web::ui::problems::Offer::None),
                }
            });
        }
    });
    let row = move |RunLine { name, status, last_step, rollouts, latest_reward }| {
        let (is_shown, name) = (name == *shown.read(), StoredValue::new(name));
        let show = move || {
            app.navigate(|view| *view = ViewState { run: name.get_value(), tab: view.tab, ..ViewState::default() })
        };
        let compare = move || {
            app.navigate(|view| (view.tab, view.rival, view.rival_step) = (Some(Tab::Compare), name.get_value(), None))
        };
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
