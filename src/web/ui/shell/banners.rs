//! What must be said above any tab: progress, a problem, a failed run's last error.

use leptos::prelude::*;

use super::Pickers;
use crate::base::figures::{counted, size};
use crate::engine::queries::open::Purpose;
use crate::engine::queries::refresh::FetchTraining;
use crate::web::platform::time;
use crate::web::ui::Source;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::live::LiveStatus;
use crate::web::ui::logs::log_lines;
use crate::web::ui::memo::Memo;
use crate::web::ui::problems::{Offer, Problem};
use crate::web::ui::widgets::{button, symbol_button};

const TOAST_MS: f64 = 4000.0;

#[component]
pub fn Banners() -> impl IntoView {
    let (app, pickers) = (app(), expect_context::<Pickers>());
    let opening = app.opening;
    let problem = move |Problem { message, offer }| {
        let pick_again = move || {
            let is_folder = matches!(opening.current.get_untracked().map(|current| current.source), Some(Source::Files(picked)) if picked.paths().iter().any(|path| path.contains('/')));
            if is_folder { pickers.folder(Purpose::Reload) } else { pickers.files(Purpose::Reload) }
        };
        let action = match offer {
            Offer::None => None,
            Offer::SignIn => Some(button("button small", "Enter a token", move || app.dialog.set(Some(Dialog::Token)))),
            Offer::TryAgain => Some(button("button small", "Try again", move || {
                opening.latest.get_value().into_iter().for_each(|attempt| app.retry(attempt))
            })),
            Offer::Reopen => Some(button("button small", "Reopen the run", move || app.reopen(|_| {}))),
            Offer::PickAgain => Some(button("button small", "Choose it again", pick_again)),
        };
        view! { <div class="banner bad" role="alert"><p>{message}</p>{action}{symbol_button("×", "Dismiss", true, Box::new(move || opening.problem.set(None)))}</div> }
    };
    let last_error = app.of_summary(|summary| summary.has_failed.then(|| summary.last_error.clone()));
    let failed = |error: Option<_>| {
        let words = if error.is_some() {
            "This run failed. Its last error:"
        } else {
            "This run failed, and its files hold no error that says why."
        };
        view! { <div class="banner bad failed" tabindex="0" role="region" aria-label="Last error"><p><strong>{words}</strong></p>{log_lines(error.as_slice())}</div> }
    };
    let (is_loading, lacks_text) =
        (Memo::new(move || opening.progress.read().is_some()), app.of_summary(|summary| summary.lacks_training_text));
    view! {
        {move || is_loading.get().then(|| view! { <Loading /> })}
        {move || opening.problem.get().map(problem)}
        {move || last_error.get().map(failed)}
        <LiveStatus />
        <OnDemand />
        {move || lacks_text.get().then(|| view! { <div class="banner info"><p>"Training transcripts were left out of this export. Every number, and every validation answer, is here."</p></div> })}
    }
}

/// For a run behind an API: says what is known so far, and offers to fetch the rest.
#[component]
fn OnDemand() -> impl IntoView {
    let app = app();
    let caveat = app.of_summary(|summary| summary.on_demand.clone());
    let (has_unfetched, wants_training) =
        (app.of_summary(|summary| summary.unfetched_prompts > 0), RwSignal::new(false));
    let fetch = move || {
        has_unfetched
            .get()
            .then(|| button("button small", "Fetch all training rollouts", move || wants_training.set(true)))
    };
    let expanded =
        app.watch_any(
            move || if has_unfetched.get() && wants_training.get() { app.shown().map(FetchTraining) } else { None },
        );
    Effect::new(move |_| {
        if expanded.get().is_some_and(|has_changed| *has_changed) {
            app.spawn(app.summarise(false));
        }
    });
    move || {
        expanded
            .failure
            .get()
            .or(caveat.get())
            .map(|words| view! { <div class="banner info"><p>{words}</p>{fetch}</div> })
    }
}

#[component]
fn Loading() -> impl IntoView {
    let app = app();
    let progress = move || app.opening.progress.get().unwrap_or_default();
    let words = move || {
        let progress = progress();
        if progress.file.is_empty() {
            return "Opening…".into();
        }
        let total = progress.total_bytes.map(|total| format!(" of {}", size(total))).unwrap_or_default();
        format!(
            "Reading {} · {}{total} · {}",
            progress.file,
            size(progress.read_bytes),
            counted(progress.rollouts, "rollout")
        )
    };
    view! {
        <div class="banner loading">
            <progress aria-label="Reading the run" max="1" value=move || progress().total_bytes.map(|total| progress().read_bytes as f64 / total.max(1) as f64)></progress>
            <p>{words}</p>
            {button("button small", "Cancel", move || app.cancel_opening())}
        </div>
    }
}

#[component]
pub fn Toast() -> impl IntoView {
    let app = app();
    Effect::new(move |_| {
        if let Some(message) = app.toast.get() {
            app.spawn(async move {
                time::sleep(TOAST_MS).await;
                app.toast.update(|toast| drop(toast.take_if(|toast| *toast == message)));
            });
        }
    });
    view! { <div class="toast" role="status">{move || app.toast.get().map(|message| view! { <p>{message}</p> })}</div> }
}
