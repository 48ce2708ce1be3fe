//! Shows whether runs are followed, and warns when that fails or a run goes quiet.

use js_sys::Date;
use leptos::prelude::*;

use crate::engine::Remedy;
use crate::engine::queries::open::Purpose;
use crate::engine::queries::summary::Summary;
use crate::engine::queries::sweep::live::LiveRun;
use crate::web::memo::Memo;
use crate::web::platform::time;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::opening::Attempt;
use crate::web::ui::widgets::button;
use crate::web::ui::{App, Source};
use crate::web::view::Tab;
use crate::web::view::follower::{Event, Follower};
use crate::web::view::following::Target;
use crate::web::view::freshness::{Activity, Freshness, feed_of, is_stale, last_change_ms, retry_notice};

/// Times are shown to the minute.
const CLOCK_TICK_MS: f64 = 20_000.0;

#[component]
pub fn FollowStatus(target: Memo<Option<Target>>) -> impl IntoView {
    let app = app();
    let clock = Trigger::new();
    app.spawn_until_cleanup(async move {
        loop {
            time::sleep(CLOCK_TICK_MS).await;
            clock.notify();
        }
    });
    let freshness = Memo::new(move || {
        clock.track();
        let target = target.get()?;
        let (summary, following) = (app.summary.get()?, app.live.following.read());
        let follower = following.get(target)?;
        Some(Freshness::of(follower, changed_ms(app, &summary, target, follower), Date::now()))
    });
    move || {
        let Freshness { label, tone, explanation, last_change } = freshness.get()?;
        Some(view! {
            <p class=format!("freshness {tone}") data-tip=explanation>
                <strong>{label}</strong>
                {format!(" · {last_change}")}
            </p>
        })
    }
}

/// Whether the status of the run on screen may be out of date, since it has gone quiet or cannot be reached.
pub fn is_status_stale(app: App, target: Target) -> bool {
    let Some(summary) = app.summary.get() else { return false };
    let following = app.live.following.read();
    following.get(target).is_some_and(|follower| is_stale(follower, changed_ms(app, &summary, target, follower)))
}

/// [`is_status_stale`], for a run of the sweep. One that is not open is polled along with its index.
pub fn is_live_run_stale(app: App, run: &LiveRun) -> bool {
    let following = app.live.following.read();
    let own_follower = following.get(Target::Runs(run.origin));
    let own_files_ms = match app.live.source(run.origin) {
        Some(Source::Files(picked)) => picked.newest_ms(Some(run.local_paths.clone())),
        _ => None,
    };
    let changed_ms = last_change_ms(own_follower.and_then(|follower| follower.changed_ms), run.dated_ms, own_files_ms);
    let follower = own_follower.or(following.get(Target::Index));
    run.has_failed_poll || follower.is_some_and(|follower| is_stale(follower, changed_ms))
}

/// The engine does not know when local files were written.
fn changed_ms(app: App, summary: &Summary, target: Target, follower: &Follower) -> Option<f64> {
    let feed = feed_of(summary, target);
    let with_files = |own_ms| last_change_ms(follower.changed_ms, feed.and_then(|feed| feed.dated_ms), own_ms);
    let Some(Source::Files(picked)) = feed.and_then(|feed| app.live.source(feed.origin)) else {
        return with_files(None);
    };
    let is_one_of_several =
        feed.is_some_and(|feed| feed.is_shown) && summary.runs.labels.len() > 1 && app.tab() != Tab::Runs;
    let own_paths = || summary.files.iter().map(|file| file.path.clone()).collect();
    let own_ms = is_one_of_several.then(|| picked.newest_ms(Some(own_paths()))).flatten();
    with_files(own_ms).or_else(|| picked.newest_ms(None))
}

#[derive(Clone, PartialEq)]
struct Warning {
    message: String,
    target: Target,
    is_shown: bool,
    action: Option<Action>,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    TryNow,
    Reopen,
    SignIn,
}

#[component]
pub fn LiveBanners() -> impl IntoView {
    let app = app();
    let warnings = Memo::new(move || warnings(app));
    move || warnings.get().into_iter().map(|warning| view! { <WarningBanner warning /> }).collect_view()
}

fn warnings(app: App) -> Vec<Warning> {
    let Some(summary) = app.summary.get().filter(|summary| !summary.is_partial) else { return Vec::new() };
    let mut warnings = Vec::new();
    for &(target, ref follower) in app.live.following.read().all() {
        let feed = feed_of(&summary, target);
        let is_shown = feed.is_none_or(|feed| feed.is_shown);
        if let Some(trouble) = &follower.trouble {
            let action = match trouble.failure.remedy {
                Remedy::SignIn => Action::SignIn,
                _ if trouble.needs_user() && is_shown => Action::Reopen,
                _ => Action::TryNow,
            };
            warnings.push(Warning { message: retry_notice(trouble, feed), target, is_shown, action: Some(action) });
        } else if feed.is_some_and(|feed| feed.is_shown && app.tab() != Tab::Runs)
            && let Some(message) =
                Activity::of(&summary, follower, changed_ms(app, &summary, target, follower)).warning()
        {
            warnings.push(Warning { message, target, is_shown, action: None });
        }
    }
    // A server that fails does so for its index too.
    let is_runs_trouble =
        |warning: &Warning| warning.target != Target::Index && warning.is_shown && warning.action.is_some();
    if warnings.iter().any(is_runs_trouble) {
        warnings.retain(|warning| warning.target != Target::Index);
    }
    warnings
}

#[component]
fn WarningBanner(warning: Warning) -> impl IntoView {
    let app = app();
    let Warning { message, target, is_shown, action } = warning;
    let sign_in = move || {
        let attempt = match target {
            Target::Runs(origin) if !is_shown => app.compared_attempt(origin).map(|attempt| Attempt {
                purpose: Purpose::CompareQuietly,
                replaces: Some(origin),
                ..attempt
            }),
            _ => app.opening.shown_attempt.get_untracked().map(|shown| Attempt { purpose: Purpose::Reload, ..shown }),
        };
        app.opening.latest_attempt.set_value(attempt);
        app.dialog.set(Some(Dialog::Token));
    };
    let sign_in = (action == Some(Action::SignIn)).then(|| button("button small", "Enter a token", sign_in));
    // A host may have renewed its credentials, so a run that wants a token can be reopened too.
    let retry = action.map(|action| {
        if is_shown && action != Action::TryNow {
            button("button small", "Reopen the run", move || app.reopen(|_| {}))
        } else {
            button("button small", "Try now", move || app.tell_follower(target, Event::Prompted))
        }
    });
    view! {
        <div class="banner warn" part="banner" role="status">
            <p>{message}</p>
            {sign_in}
            {retry}
        </div>
    }
}
