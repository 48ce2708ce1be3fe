//! Shows whether runs are followed, and warns when that fails or a run goes quiet.

use js_sys::Date;
use leptos::prelude::*;

use crate::engine::Remedy;
use crate::engine::queries::feeds::Feed;
use crate::engine::queries::open::Purpose;
use crate::web::memo::Memo;
use crate::web::platform::time;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::opening::Attempt;
use crate::web::ui::widgets::button;
use crate::web::ui::{App, Source};
use crate::web::view::Tab;
use crate::web::view::follower::Event;
use crate::web::view::following::Target;
use crate::web::view::freshness::{Activity, Freshness, feed_of, retry_notice};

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
        let dated_ms = feed_of(&*app.summary.get()?, target).and_then(|feed| dated_ms(app, feed));
        Some(Freshness::of(app.live.following.read().get(target)?, dated_ms, Date::now()))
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
    let dated_ms = feed_of(&summary, target).and_then(|feed| dated_ms(app, feed));
    let following = app.live.following.read();
    following.get(target).is_some_and(|follower| {
        follower.trouble.is_some() || Activity::of(&summary, follower, dated_ms).has_gone_quiet()
    })
}

/// The engine does not know when local files were written.
fn dated_ms(app: App, feed: &Feed) -> Option<f64> {
    feed.dated_ms.or_else(|| match app.live.source(feed.origin)? {
        Source::Files(picked) => picked.newest_ms(),
        Source::Url(_) => None,
    })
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
        } else if let Some(feed) = feed.filter(|feed| feed.is_shown && app.tab() != Tab::Runs)
            && let Some(message) = Activity::of(&summary, follower, dated_ms(app, feed)).warning()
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
