//! Gives `view::following` its clock and makes its polls: of an address, of local files, or of an index.

mod status;

use js_sys::Date;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

pub use self::status::{FollowStatus, LiveBanners, is_live_run_stale, is_status_stale};
use super::App;
use super::opening::{Attempt, Load};
use super::problems::Offer;
use super::source::Source;
use crate::engine::queries::feeds::Feed;
use crate::engine::queries::refresh::{Refresh, RefreshFiles};
use crate::engine::queries::sweep::listed::PollIndex;
use crate::engine::{Failure, OriginId, Remedy, RunId};
use crate::web::memo::Memo;
use crate::web::platform::{Picked, describe, time};
use crate::web::view::Tab;
use crate::web::view::follower::Event;
use crate::web::view::following::{Following, Target};
use crate::web::view::freshness::feed_of;

#[derive(Clone, Copy)]
pub struct Live {
    pub following: RwSignal<Following>,
    /// What each origin was opened from, with its files as they were last read.
    sources: StoredValue<Vec<(OriginId, Source)>, LocalStorage>,
}

impl Default for Live {
    fn default() -> Self {
        Self { following: RwSignal::default(), sources: StoredValue::new_local(Vec::new()) }
    }
}

impl Live {
    /// For what has just been opened. Unless it `is_compared`, it takes the place of the main runs.
    pub(super) fn begin(self, origin: OriginId, source: &Source, is_compared: bool) {
        let mut following = self.following.write_untracked();
        following.forget(Target::Runs(origin));
        if !is_compared {
            following.forget(Target::Index);
        }
        // Files that are no longer followed can be let go of.
        self.sources.write_value().retain(|(known, _)| following.get(Target::Runs(*known)).is_some());
        self.sources.write_value().push((origin, source.clone()));
    }

    fn source(self, origin: OriginId) -> Option<Source> {
        self.sources.read_value().iter().find(|(known, _)| *known == origin).map(|(_, source)| source.clone())
    }

    fn can_look_again(self, origin: OriginId) -> bool {
        self.source(origin).is_some_and(|source| source.can_follow_files())
    }
}

/// Keeps the followers to what is on show, and wakes them when they are due.
pub fn follow_runs(app: App) {
    let live = app.live;
    Effect::new(move |_| {
        let refresh_seconds = app.settings.read().refresh_seconds;
        match app.summary.get() {
            // The runs that a preview stands in front of come back if it fails.
            Some(summary) if summary.is_partial => {}
            Some(summary) => {
                live.following.write().plan(
                    &summary,
                    refresh_seconds,
                    &|origin| live.can_look_again(origin),
                    Date::now(),
                );
            }
            None => live.following.set(Following::default()),
        }
    });
    let due_ms = Memo::new(move || live.following.read().due_ms());
    Effect::new(move |_| {
        let Some(due_ms) = due_ms.get() else { return };
        app.spawn_until_cleanup(async move {
            time::sleep(due_ms - Date::now()).await;
            let is_paused = document().hidden() || app.is_opening();
            // A timer may ring a little early, and the clock may be set back.
            let due = live.following.write().tick(is_paused, Date::now().max(due_ms));
            for target in due {
                app.spawn(app.poll(target));
            }
        });
    });
}

impl App {
    pub(super) fn tell_follower(self, target: Target, event: Event) {
        if self.live.following.write().handle(target, event, Date::now()) {
            let app = self.first_element();
            app.spawn(app.poll(target));
        }
    }

    async fn poll(self, target: Target) {
        let outcome = match target {
            Target::Index => self.poll_index().await,
            Target::Runs(_) => self.poll_runs(target).await,
        };
        let failure_for_user = || {
            let following = self.live.following.read_untracked();
            let trouble = following.get(target)?.trouble.as_ref().filter(|trouble| trouble.needs_user())?;
            Some(trouble.failure.message.clone())
        };
        let reported = failure_for_user();
        self.live.following.write().handle(target, Event::Answered(outcome), Date::now());
        if let Some(message) = failure_for_user().filter(|message| Some(message) != reported.as_ref()) {
            self.emit_error(&message);
        }
    }

    /// The Runs tab fetches whatever that finds new. Any other tab needs only the list.
    async fn poll_index(self) -> Result<bool, Failure> {
        let has_new_list = self.client().ask(PollIndex).await? == Some(true);
        self.index_polls.notify();
        if has_new_list && untrack(|| self.tab() != Tab::Runs || !self.has_several_runs()) {
            self.summarise(false).await;
        }
        Ok(has_new_list)
    }

    async fn poll_runs(self, target: Target) -> Result<bool, Failure> {
        let summary = self.summary.get_untracked();
        let Some(feed) = summary.as_ref().and_then(|summary| feed_of(summary, target)) else { return Ok(false) };
        let changed = match self.live.source(feed.origin) {
            Some(Source::Files(picked)) => self.poll_files(feed, &picked).await?,
            _ => self.client().ask(Refresh(feed.run)).await?,
        };
        let Some(next) = changed else { return Ok(false) };
        if self.opening.shown.get_value() == Some(feed.run) {
            self.opening.shown.set_value(Some(next));
        }
        self.summarise(false).await;
        if self.shown() == Some(next) {
            self.announce(Load::Update);
        }
        Ok(true)
    }

    async fn poll_files(self, feed: &Feed, picked: &Picked) -> Result<Option<RunId>, Failure> {
        let changed = picked.changed().await.map_err(|error| Failure {
            message: format!("The files cannot be read: {}", describe(&error)),
            remedy: Remedy::None,
        })?;
        if changed.is_undefined() {
            return Ok(None);
        }
        let picked: Picked = changed.unchecked_into();
        let refresh = RefreshFiles { run: feed.run, paths: picked.paths(), modified_ms: picked.modified_ms() };
        let Some(next) = self.client().ask_with_files(refresh, &picked.files(), None).await? else { return Ok(None) };

        let source = Source::Files(picked);
        if let Some((_, known)) = self.live.sources.write_value().iter_mut().find(|(origin, _)| *origin == feed.origin)
        {
            *known = source.clone();
        }
        // The files as they were can no longer be read, so a reload must have these.
        if feed.is_shown
            && let Some(Attempt { source: shown, .. }) = self.opening.shown_attempt.write_untracked().as_mut()
        {
            self.bridge().opened(&source.to_js());
            *shown = source;
        }
        Ok(Some(next))
    }

    /// A browser refuses to read a file that has changed since it was picked, so it must be got anew.
    pub(super) fn file_changed(self, message: &str) {
        let Some(summary) = self.summary.get_untracked().filter(|_| !self.is_opening()) else { return };
        for feed in summary.feeds.iter().filter(|feed| feed.is_local) {
            if self.live.can_look_again(feed.origin) {
                self.tell_follower(Target::Runs(feed.origin), Event::Prompted);
            } else if feed.is_shown {
                self.show_problem(message.into(), Offer::PickAgain);
            }
        }
    }
}
