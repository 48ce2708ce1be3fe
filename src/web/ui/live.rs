//! Follows runs that are still growing: at their address, in local files, or as an index lists them.

use leptos::prelude::*;
use wasm_bindgen::JsCast;

use super::App;
use super::app::app;
use super::opening::Attempt;
use super::problems::Offer;
use super::source::Source;
use crate::engine::queries::open::Purpose;
use crate::engine::queries::refresh::Refresh;
use crate::engine::queries::sweep::listed::PollIndex;
use crate::engine::{Failure, Remedy};
use crate::web::memo::Memo;
use crate::web::platform::{describe, time};
use crate::web::view::Tab;
use crate::web::view::polling::{Activity, Backoff};

/// When to poll. Polling starts afresh whenever this changes.
#[derive(Clone, Copy, PartialEq)]
struct Schedule {
    interval_seconds: f64,
    /// The files of the run on screen, and not just the index that lists it.
    follows_run: bool,
    run_generation: u32,
}

/// What polling has found so far.
#[derive(Clone, Copy)]
struct PollStatus {
    /// Set while polls fail in a way that is worth retrying.
    retry_notice: RwSignal<Option<String>>,
    last_poll_ms: RwSignal<f64>,
    last_change_ms: RwSignal<f64>,
}

/// Polls the run on screen while it may grow, and warns when that fails or the run goes quiet.
#[component]
pub fn LiveStatus() -> impl IntoView {
    let app = app();
    let status = PollStatus {
        retry_notice: RwSignal::new(None),
        last_poll_ms: RwSignal::new(js_sys::Date::now()),
        last_change_ms: RwSignal::new(js_sys::Date::now()),
    };
    let is_live = app.of_summary(|summary| summary.is_live);
    let has_live_run = app.of_summary(|summary| summary.runs.has_live_run);
    // Local files rarely say that their run is live, and looking at them costs nothing.
    let may_grow = app.of_summary(|summary| summary.runs.has_live_run || summary.runs.has_run_without_status);
    let is_listed = app.of_summary(|summary| summary.runs.is_listed);
    let schedule = Memo::new(move || {
        let follows_run = match &app.opening.shown_attempt.read().as_ref()?.source {
            Source::Url(_) => has_live_run.get(),
            Source::Files(picked) => picked.can_follow() && may_grow.get(),
        };
        if !follows_run && !is_listed.get() {
            return None;
        }
        let interval_seconds = app.settings.read().refresh_seconds?;
        Some(Schedule { interval_seconds, follows_run, run_generation: app.opening.generation.get() })
    });
    Effect::new(move |_| {
        status.retry_notice.set(None);
        if let Some(schedule) = schedule.get() {
            status.last_change_ms.set(js_sys::Date::now());
            app.spawn_until_cleanup(app.keep_polling(schedule, status));
        }
    });

    let updated_at = app.of_summary(|summary| summary.updated_at.clone());
    let is_stalled = app.of_summary(|summary| summary.is_stalled);
    let activity = move || {
        let reported_ms = updated_at.read().as_deref().map(js_sys::Date::parse).filter(|time_ms| time_ms.is_finite());
        let last_news_ms = reported_ms.unwrap_or_else(|| status.last_change_ms.get());
        let quiet_minutes = (status.last_poll_ms.get() - last_news_ms) / 60_000.0;
        Activity { is_live: is_live.get(), is_stalled: is_stalled.get(), quiet_minutes }
    };
    move || {
        let message = status.retry_notice.get().or_else(|| activity().warning().filter(|_| app.tab() != Tab::Runs))?;
        Some(view! {
            <div class="banner warn" role="status">
                <p>{message}</p>
            </div>
        })
    }
}

impl App {
    /// Ends only on a failure that a retry would not mend.
    async fn keep_polling(self, Schedule { interval_seconds, follows_run, .. }: Schedule, status: PollStatus) {
        let mut backoff = Backoff::new(interval_seconds);
        loop {
            time::sleep(backoff.wait_seconds() * 1000.0).await;
            while document().hidden() || self.is_opening() {
                time::sleep(interval_seconds.min(1.0) * 1000.0).await;
            }
            let index_outcome = self.poll_index().await;
            let run_outcome = if follows_run { self.poll().await } else { Ok(false) };
            let outcome = run_outcome.and_then(|has_changed| index_outcome.map(|()| has_changed));
            status.last_poll_ms.set(js_sys::Date::now());
            match outcome {
                Ok(has_changed) => {
                    if has_changed {
                        status.last_change_ms.set(js_sys::Date::now());
                    }
                    status.retry_notice.set(None);
                    backoff.reset();
                }
                Err(Failure { message, remedy: Remedy::Retry { after_seconds } }) => {
                    backoff.lengthen(after_seconds);
                    status.retry_notice.set(Some(backoff.retry_notice(&message)));
                }
                Err(failure) => {
                    self.show_problem(format!("Updates have stopped. {}", failure.message), Offer::Reopen);
                    return;
                }
            }
        }
    }

    /// The Runs tab fetches whatever that finds new. Any other tab needs only the list.
    async fn poll_index(self) -> Result<(), Failure> {
        if !self.summary.read_untracked().as_ref().is_some_and(|summary| summary.runs.is_listed) {
            return Ok(());
        }
        let has_new_list = self.client().ask(PollIndex).await? == Some(true);
        self.index_polls.notify();
        if has_new_list && untrack(|| self.tab() != Tab::Runs || !self.has_several_runs()) {
            self.spawn(self.summarise(false));
        }
        Ok(())
    }

    /// Says whether the run has changed.
    async fn poll(self) -> Result<bool, Failure> {
        let Some(current) = self.opening.shown_attempt.get_untracked() else { return Ok(false) };
        let Source::Files(picked) = &current.source else {
            return self.poll_address().await;
        };
        let changed =
            picked.changed().await.map_err(|error| format!("The files cannot be read: {}", describe(&error)))?;
        let has_changed = !changed.is_undefined();
        // A reload would cancel whatever the user began to open during that look at the files.
        if has_changed && !self.is_opening() {
            self.retry(Attempt {
                source: Source::Files(changed.unchecked_into()),
                purpose: Purpose::Reload,
                ..current
            });
        }
        Ok(has_changed)
    }

    async fn poll_address(self) -> Result<bool, Failure> {
        let Some(run) = self.opening.shown.get_value() else { return Ok(false) };
        let Some(next) = self.client().ask(Refresh(run)).await? else { return Ok(false) };
        if self.opening.shown.get_value() == Some(run) {
            self.opening.shown.set_value(Some(next));
        }
        // On a task of its own, since a final status ends the polling that called this.
        self.spawn(async move {
            self.summarise(false).await;
            self.announce(true);
        });
        Ok(true)
    }

    /// A browser refuses to read a file that has changed since it was picked, so it must be got anew.
    pub(super) fn file_changed(self, message: &str) {
        let message = message.to_string();
        self.spawn(async move {
            let can_follow =
                self.opening.shown_attempt.get_untracked().is_some_and(|current| current.source.can_follow_files());
            let is_recovering = self.is_opening() || (can_follow && self.poll().await == Ok(true));
            if !is_recovering {
                self.show_problem(message, Offer::PickAgain);
            }
        });
    }
}
