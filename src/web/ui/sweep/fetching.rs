//! Fetches the runs that an index lists, for as long as the Runs tab is open.

use leptos::prelude::*;

use super::visiting::{Destination, visit};
use crate::base::figures::{count, counted, score};
use crate::engine::queries::run_list::Unfetched;
use crate::engine::queries::sweep::listed::FetchListed;
use crate::run::Split;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::shell::status_pill;
use crate::web::ui::widgets::button;
use crate::web::view::follower::Event;
use crate::web::view::following::Target;

/// The page is brought up to date no more often than this while runs arrive, since that takes a pass over them all.
const UPDATE_EVERY_MS: f64 = 500.0;
const MAX_ROWS: usize = 100;
const COLUMNS: [&str; 4] = ["Still to fetch", "Status", "Last step", "Latest reward"];

#[derive(Clone, Copy)]
pub struct Fetching {
    unfetched: Memo<usize>,
    is_stopped: RwSignal<bool>,
}

impl Fetching {
    pub fn start(app: App) -> Self {
        let is_listed = app.of_summary(|summary| summary.runs.is_listed);
        let unfetched = app.of_summary(|summary| summary.runs.unfetched.len());
        let is_stopped = RwSignal::new(false);
        // A poll that comes while runs are being fetched must not cancel that, or a slow run would never arrive.
        let is_busy = StoredValue::new(false);
        let rounds = Trigger::new();
        Effect::new(move |_| {
            app.index_polls.track();
            // A reload lists the runs afresh.
            app.opening.shown_attempt.track();
            if !is_busy.get_value() {
                rounds.notify();
            }
        });
        Effect::new(move |_| {
            rounds.track();
            is_busy.set_value(is_listed.get() && !is_stopped.get());
            if is_busy.get_value() {
                app.spawn_until_cleanup(async move {
                    fetch_due_runs(app).await;
                    is_busy.set_value(false);
                });
            }
        });
        Self { unfetched, is_stopped }
    }

    /// A verdict on some of the runs would be a verdict on another sweep.
    pub fn is_waiting(self) -> bool {
        self.unfetched.get() > 0 && !self.is_stopped.get()
    }

    pub fn offer_to_resume(self) -> impl IntoView {
        move || {
            let unfetched = Some(self.unfetched.get()).filter(|&unfetched| unfetched > 0)?;
            Some(view! {
                <div class="banner warn card" part="banner">
                    <p>{format!("This ranking leaves out {}.", counted(unfetched, "listed run"))}</p>
                    {button("button small", "Fetch the rest", move || self.is_stopped.set(false))}
                </div>
            })
        }
    }
}

async fn fetch_due_runs(app: App) {
    let mut updated_ms = js_sys::Date::now();
    let mut has_news = false;
    // A run's first fetch is no change to it.
    let is_update = app.summary.read_untracked().as_ref().is_some_and(|summary| summary.runs.unfetched.is_empty());
    while let Ok(progress) = app.client().ask(FetchListed).await {
        // The page may not have heard of runs that arrived just as the tab was last left, or of a new list.
        let shows_all = app
            .summary
            .read_untracked()
            .as_ref()
            .is_some_and(|summary| summary.runs.unfetched.is_empty() && summary.runs.labels.len() == progress.runs);
        has_news |= progress.has_changed || !shows_all;
        if progress.has_changed && is_update {
            app.tell_follower(Target::Index, Event::Changed);
        }
        let is_done = progress.still_due == 0;
        if has_news && (is_done || js_sys::Date::now() - updated_ms > UPDATE_EVERY_MS) {
            app.summarise(false).await;
            updated_ms = js_sys::Date::now();
            has_news = false;
        }
        if is_done {
            return;
        }
    }
}

/// Stands in for the sweep until its runs are in, with what the index says of those to come.
#[component]
pub fn FetchProgress(fetching: Fetching) -> impl IntoView {
    let app = app();
    let total = app.of_summary(|summary| summary.runs.labels.len());
    let unfetched = app.of_summary(|summary| summary.runs.unfetched.iter().take(MAX_ROWS).cloned().collect::<Vec<_>>());
    let done = move || total.get().saturating_sub(fetching.unfetched.get());
    let row = move |Unfetched { name, status, last_step, latest_reward }| {
        let reward = latest_reward.map(|(split, reward)| {
            format!("{} in {}", score(reward), if split == Split::Eval { "validation" } else { "training" })
        });
        view! {
            <tr>
                <th scope="row" dir="auto">
                    {button("link", name.clone(), move || visit(app, &name, Destination::Overview))}
                </th>
                <td>{status.map(|status| status_pill(&status, false))}</td>
                <td>{last_step.map(|step| count(step as usize))}</td>
                <td>{reward}</td>
            </tr>
        }
    };
    // An index need say no more of a run than its address.
    let has_facts = |run: &Unfetched| run.status.is_some() || run.last_step.is_some() || run.latest_reward.is_some();
    let headings = move || {
        let columns = if unfetched.read().iter().any(has_facts) { &COLUMNS[..] } else { &COLUMNS[..1] };
        columns.iter().map(|&title| view! { <th scope="col">{title}</th> }).collect_view()
    };
    let stop = move || {
        fetching.is_stopped.set(true);
        app.spawn(app.summarise(false));
    };
    view! {
        <section class="card verdict-text" aria-label="Fetching the runs">
            <h2>{move || format!("Fetched {} of {}…", count(done()), counted(total.get(), "run"))}</h2>
            <p class="advice">"The ranking comes when all are in. " {button("link", "Rank those so far", stop)}</p>
            <progress aria-label="Runs fetched" max=move || total.get() value=done></progress>
            <table class="table">
                <thead>
                    <tr>{headings}</tr>
                </thead>
                <tbody>{move || unfetched.get().into_iter().map(row).collect_view()}</tbody>
            </table>
        </section>
    }
}
