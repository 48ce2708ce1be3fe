//! Follows a run that is still growing: at its address, or in local files.

use futures::future::abortable;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use super::App;
use super::app::app;
use super::opening::Attempt;
use super::problems::Offer;
use super::source::Source;
use crate::base::figures::counted;
use crate::engine::queries::open::Purpose;
use crate::engine::queries::refresh::Refresh;
use crate::engine::{Failure, Remedy};
use crate::web::platform::{describe, time};
use crate::web::ui::memo::Memo;

const MAX_BACKOFF_SECONDS: f64 = 300.0;
/// A live run with no news for this long has stopped reporting.
const SILENT_AFTER_MINUTES: f64 = 30.0;

#[component]
pub fn LiveStatus() -> impl IntoView {
    let app = app();
    let (trouble, now_ms) = (RwSignal::new(None::<String>), RwSignal::new(js_sys::Date::now()));
    let last_change_ms = RwSignal::new(js_sys::Date::now());
    let is_live = app.of_summary(|summary| summary.is_live);
    // Local files rarely say that their run is live, and looking at them costs nothing.
    let may_grow = app.of_summary(|summary| summary.is_live || summary.line.status.is_none());
    let interval_seconds = Memo::new(move || {
        let is_followed = match app.opening.current.read().as_ref()?.source {
            Source::Url(_) => is_live.get(),
            Source::Files(ref picked) => picked.can_follow() && may_grow.get(),
        };
        app.settings.read().refresh_seconds.filter(|_| is_followed).zip(Some(app.opening.generation.get()))
    });
    Effect::new(move |_| {
        trouble.set(None);
        let Some((interval_seconds, _)) = interval_seconds.get() else { return };
        last_change_ms.set(js_sys::Date::now());
        let (polling, handle) = abortable(async move {
            let mut wait_seconds = interval_seconds;
            loop {
                time::sleep(wait_seconds * 1000.0).await;
                while document().hidden() || app.is_opening() {
                    time::sleep(interval_seconds.min(1.0) * 1000.0).await;
                }
                let outcome = app.poll().await;
                now_ms.set(js_sys::Date::now());
                match outcome {
                    Ok(has_changed) => {
                        last_change_ms.update(|last| *last = if has_changed { js_sys::Date::now() } else { *last });
                        trouble.set(None);
                        wait_seconds = interval_seconds;
                    }
                    Err(Failure { message, remedy: Remedy::Retry { after_seconds } }) => {
                        let backoff_seconds = (wait_seconds * 2.0).max(after_seconds.unwrap_or(0.0));
                        wait_seconds = backoff_seconds.min(MAX_BACKOFF_SECONDS.max(interval_seconds));
                        let wait = counted(wait_seconds.ceil() as usize, "second");
                        trouble.set(Some(format!("{message} This is the last good data. Trying again in {wait}.")));
                    }
                    Err(failure) => {
                        return app.show_problem(format!("Updates have stopped. {}", failure.message), Offer::Reopen);
                    }
                }
            }
        });
        app.spawn(async move { polling.await.unwrap_or_default() });
        on_cleanup(move || handle.abort());
    });
    let updated_at = app.of_summary(|summary| summary.updated_at.clone());
    let is_stalled = app.of_summary(|summary| summary.is_stalled);
    let silence = move || {
        let reported_ms = updated_at.read().as_deref().map(js_sys::Date::parse).filter(|time_ms| time_ms.is_finite());
        let minutes = (now_ms.get() - reported_ms.unwrap_or_else(|| last_change_ms.get())) / 60_000.0;
        let span = match minutes as usize {
            minutes @ ..120 => counted(minutes, "minute"),
            minutes @ ..2880 => counted(minutes / 60, "hour"),
            minutes => counted(minutes / 1440, "day"),
        };
        (is_live.get() && minutes >= SILENT_AFTER_MINUTES)
            .then(|| format!("This run has stopped reporting: nothing new for {span}."))
            .or_else(|| is_stalled.get().then(|| "This run has stopped reporting: its status is “stalled”.".into()))
    };
    move || {
        trouble
            .get()
            .or_else(silence)
            .map(|message| view! { <div class="banner warn" role="status"><p>{message}</p></div> })
    }
}

impl App {
    /// Says whether the run has changed.
    async fn poll(self) -> Result<bool, Failure> {
        let Some(current) = self.opening.current.get_untracked() else { return Ok(false) };
        let Source::Files(picked) = &current.source else {
            return self.poll_address().await;
        };
        let changed =
            picked.changed().await.map_err(|error| format!("The files cannot be read: {}", describe(&error)))?;
        let has_changed = !changed.is_undefined();
        if has_changed {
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
            let can_follow = matches!(self.opening.current.get_untracked(), Some(Attempt { source: Source::Files(picked), .. }) if picked.can_follow());
            let is_recovering = self.is_opening() || (can_follow && self.poll().await == Ok(true));
if !is_recovering {
                self.show_problem(message, Offer::PickAgain);
            }
        });
    }
}
