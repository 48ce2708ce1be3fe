//! What must be said above any tab: progress, a problem, a failed run's last error.

use leptos::prelude::*;

use super::Pickers;
use super::placeholder::Placeholder;
use crate::base::figures::{counted, size};
use crate::engine::queries::open::Purpose;
use crate::engine::queries::refresh::FetchTraining;
use crate::import::Progress;
use crate::web::memo::Memo;
use crate::web::platform::time;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::live::LiveBanners;
use crate::web::ui::logs::log_lines;
use crate::web::ui::marks::UnsavedMarksBanner;
use crate::web::ui::problems::{Offer, Problem};
use crate::web::ui::widgets::{button, symbol_button};
use crate::web::view::Tab;

const MIN_TOAST_MS: f64 = 4000.0;
const READING_MS_PER_BYTE: f64 = 70.0;

#[component]
pub fn Banners(tab: Memo<Tab>, placeholder: Memo<Option<Placeholder>>) -> impl IntoView {
    let app = app();
    // With no run to stand above, progress and problems take the run's own place.
    let is_told_below = move || matches!(*placeholder.read(), Some(Placeholder::Loading | Placeholder::Failed(_)));
    let is_loading = Memo::new(move || app.opening.progress.read().is_some() && !is_told_below());
    let problem = Memo::new(move || app.opening.problem.get().filter(|_| !is_told_below()));
    let has_own_run = Memo::new(move || placeholder.read().is_none());
    let is_on_one_run = Memo::new(move || tab.get() != Tab::Runs && has_own_run.get());
    view! {
        {move || is_loading.get().then(|| view! { <LoadingBanner /> })}
        {move || problem.get().map(|problem| view! { <ProblemBanner problem /> })}
        {move || is_on_one_run.get().then(|| view! { <FailedRunBanner /> })}
        {move || has_own_run.get().then(|| view! { <LiveBanners /> })}
        {move || is_on_one_run.get().then(|| view! { <OnDemandBanner /> })}
        <TranscriptsLeftOutBanner />
        <UnsavedMarksBanner />
    }
}

pub fn way_out(offer: Offer, class: &'static str) -> Option<AnyView> {
    let app = app();
    let pickers = expect_context::<Pickers>();
    let pick_again = move || {
        if app.opening.shown_attempt.get_untracked().is_some_and(|current| current.source.is_folder()) {
            pickers.folder(Purpose::Reload);
        } else {
            pickers.files(Purpose::Reload);
        }
    };
    match offer {
        Offer::None => None,
        Offer::SignIn => Some(button(class, "Enter a token", move || app.dialog.set(Some(Dialog::Token)))),
        Offer::TryAgain => Some(button(class, "Try again", move || app.retry_latest())),
        Offer::Reopen => Some(button(class, "Reopen the run", move || app.reopen(|_| {}))),
        Offer::PickAgain => Some(button(class, "Choose it again", pick_again)),
    }
}

#[component]
fn ProblemBanner(problem: Problem) -> impl IntoView {
    let app = app();
    let action = way_out(problem.offer, "button small");
    let dismiss = symbol_button("×", "Dismiss", true, Box::new(move || app.opening.problem.set(None)));
    view! {
        <div class="banner bad" part="banner" role="alert">
            <p>{problem.message}</p>
            {action}
            {dismiss}
        </div>
    }
}

#[component]
fn FailedRunBanner() -> impl IntoView {
    let app = app();
    let has_failed = app.of_summary(|summary| summary.has_failed);
    let last_error = app.of_summary(|summary| summary.last_error.clone());
    move || {
        if !has_failed.get() {
            return None;
        }
        let error = last_error.get();
        let heading = if error.is_some() {
            "This run failed. Its last error:"
        } else {
            "This run failed, and its files hold no error that says why."
        };
        Some(view! {
            <div class="banner bad failed" part="banner" tabindex="0" role="region" aria-label="Last error">
                <p>
                    <strong>{heading}</strong>
                </p>
                {log_lines(error.as_slice())}
            </div>
        })
    }
}

#[component]
fn TranscriptsLeftOutBanner() -> impl IntoView {
    const NOTICE: &str =
        "Training transcripts were left out of this export. Every number, and every validation answer, is here.";
    let lacks_text = app().of_summary(|summary| summary.lacks_training_text);
    move || {
        lacks_text.get().then(|| {
            view! {
                <div class="banner info" part="banner">
                    <p>{NOTICE}</p>
                </div>
            }
        })
    }
}

/// For a run behind an API: says what is known so far, and offers to fetch the rest.
#[component]
fn OnDemandBanner() -> impl IntoView {
    let app = app();
    let caveat = app.of_summary(|summary| summary.on_demand.clone());
    let has_unfetched = app.of_summary(|summary| summary.unfetched_prompts > 0);
    let wants_training = RwSignal::new(false);
    let fetched = app.watch_any(move || {
        // `shown` is no signal.
        app.revision.track();
        if has_unfetched.get() && wants_training.get() { app.shown().map(FetchTraining) } else { None }
    });
    Effect::new(move |_| {
        if fetched.get().is_some_and(|has_changed| *has_changed) {
            app.spawn(app.summarise(false));
        }
    });
    let fetch = move || wants_training.set(true);
    let fetch_button =
        move || has_unfetched.get().then(|| button("button small", "Fetch all training rollouts", fetch));
    move || {
        let message = fetched.failure.get().or(caveat.get())?;
        Some(view! {
            <div class="banner info" part="banner">
                <p>{message}</p>
                {fetch_button}
            </div>
        })
    }
}

#[component]
pub fn LoadingBanner() -> impl IntoView {
    let app = app();
    let progress = move || app.opening.progress.get().unwrap_or_default();
    let share_read = move || {
        let progress = progress();
        Some(progress.read_bytes as f64 / progress.total_bytes?.max(1) as f64)
    };
    view! {
        <div class="banner loading" part="banner">
            <progress aria-label="Reading the run" max="1" value=share_read></progress>
            <p>{move || progress_text(&progress())}</p>
            {button("button small", "Cancel", move || app.cancel_opening())}
        </div>
    }
}

fn progress_text(progress: &Progress) -> String {
    if progress.file.is_empty() {
        return "Opening…".into();
    }
    let read = size(progress.read_bytes);
    let of_total = progress.total_bytes.map(|total| format!(" of {}", size(total))).unwrap_or_default();
    format!("Reading {} · {read}{of_total} · {}", progress.file, counted(progress.rollouts, "rollout"))
}

#[component]
pub fn Toast() -> impl IntoView {
    let app = app();
    Effect::new(move |_| {
        if let Some(message) = app.toast.get() {
            app.spawn(async move {
                time::sleep(MIN_TOAST_MS.max(message.len() as f64 * READING_MS_PER_BYTE)).await;
                // A later message gets its own time.
                if app.toast.get_untracked() == Some(message) {
                    app.toast.set(None);
                }
            });
        }
    });
    let message = move || app.toast.get().map(|message| view! { <p>{message}</p> });
    view! {
        <div class="toast" role="status">
            {message}
        </div>
    }
}
