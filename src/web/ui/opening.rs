//! Opening a run: progress, cancelling, and what a failure leaves behind.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::{AbortHandle, abortable};
use js_sys::Promise;
use leptos::prelude::*;
use serde_json::json;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

use super::App;
use super::problems::{Offer, Problem};
use super::source::Source;
use crate::engine::queries::open::{LoadRun, Open, Opened, Purpose, UnloadOthers};
use crate::engine::queries::summary::Summarise;
use crate::engine::{Failure, OriginId, QueryUpdate, Remedy, RunId};
use crate::import::{Options, Progress, Table};
use crate::web::platform::{describe, time};
use crate::web::view::ViewState;
use crate::web::view::palette::Palette;

const CANCELLED: &str = "Opening was cancelled.";

/// One try at opening something.
#[derive(Clone)]
pub struct Attempt {
    pub source: Source,
    pub purpose: Purpose,
    pub options: Options,
    /// For runs to compare with, an earlier reading of the same files.
    pub replaces: Option<OriginId>,
}

impl Attempt {
    pub fn new(source: Source, purpose: Purpose) -> Self {
        Self { source, purpose, options: Options::default(), replaces: None }
    }
}

/// Why a run has come on screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Open,
    /// The same run, read again.
    Update,
    /// Another of the runs that were opened together.
    Switch,
}

#[derive(Clone, Copy)]
pub struct Opening {
    pub progress: RwSignal<Option<Progress>>,
    /// What is on screen is a run that is still being read.
    pub is_previewing: RwSignal<bool>,
    pub problem: RwSignal<Option<Problem>>,
    /// How the run on screen was opened.
    pub shown_attempt: RwSignal<Option<Attempt>, LocalStorage>,
    /// How each run to compare with was opened.
    pub compared_attempts: StoredValue<HashMap<OriginId, Attempt>, LocalStorage>,
    /// The last attempt, whatever came of it.
    pub latest_attempt: StoredValue<Option<Attempt>, LocalStorage>,
    /// The table that the column mapper shows.
    pub table: RwSignal<Option<Table>>,
    /// Goes up for each new run, so that the tabs start afresh.
    pub generation: RwSignal<u32>,
    /// The `against` attribute.
    pub against_url: RwSignal<Option<String>>,
    /// The run on screen, apart from previews.
    pub(super) shown: StoredValue<Option<RunId>>,
    /// The one of several runs that a view which names none is of.
    pub(super) first_shown: StoredValue<Option<RunId>>,
    /// A run that is still being read, and is on screen in place of `shown`.
    pub(super) preview: StoredValue<Option<RunId>>,
    /// Cancels the attempt that the engine is reading.
    under_way: StoredValue<Option<AbortHandle>>,
    /// How many times an attempt has replaced the engine's runs. A task compares it across a wait, to learn that
    /// what it was waiting for is out of date.
    replacements: StoredValue<u32>,
    /// The view that the run being opened starts at, until that run or its preview is on screen.
    next_view: StoredValue<Option<ViewState>>,
    /// The view to go back to, if the run whose preview is on screen fails to open.
    view_before: StoredValue<Option<ViewState>>,
}

impl Default for Opening {
    fn default() -> Self {
        Self {
            progress: RwSignal::default(),
            is_previewing: RwSignal::default(),
            problem: RwSignal::default(),
            shown_attempt: RwSignal::new_local(None),
            compared_attempts: StoredValue::new_local(HashMap::new()),
            latest_attempt: StoredValue::new_local(None),
            table: RwSignal::default(),
            generation: RwSignal::default(),
            against_url: RwSignal::default(),
            shown: StoredValue::default(),
            first_shown: StoredValue::default(),
            preview: StoredValue::default(),
            under_way: StoredValue::default(),
            replacements: StoredValue::default(),
            next_view: StoredValue::default(),
            view_before: StoredValue::default(),
        }
    }
}

impl Opening {
    /// Says whether there was an attempt to abort.
    fn abort(self) -> bool {
        let Some(handle) = self.under_way.write_value().take() else { return false };
        handle.abort();
        true
    }
}

impl App {
    /// For a click: the outcome is shown, and nobody waits for it.
    pub fn start_opening(self, source: Source, purpose: Purpose) {
        match source.as_tokenizer() {
            Some(picked) => self.spawn(async move { self.open_tokenizer(picked).await.unwrap_or_default() }),
            None => self.retry(Attempt::new(source, purpose)),
        }
    }

    pub fn retry(self, attempt: Attempt) {
        let app = self.first_element();
        let opened = app.attempt(attempt);
        app.spawn(async move {
            // A failure is on the page already.
            let _ = opened.await;
        });
    }

    pub fn retry_latest(self) {
        if let Some(attempt) = self.opening.latest_attempt.get_value() {
            self.retry(attempt);
        }
    }

    pub fn open(self, source: Source, purpose: Purpose) -> impl Future<Output = Result<(), String>> {
        self.attempt(Attempt::new(source, purpose))
    }

    /// Opens what a picker or a drop gives, once it has it.
    pub fn open_picked(self, picked: Promise, purpose: Purpose) {
        self.spawn(async move {
            match JsFuture::from(picked).await {
                Ok(picked) if picked.is_undefined() => {}
                Ok(picked) => self.start_opening(Source::Files(picked.unchecked_into()), purpose),
                Err(error) => self.show_problem(format!("The files cannot be read: {}", describe(&error)), Offer::None),
            }
        });
    }

    /// Starts at once, in place of any other. Ends when the run is read, analysed and painted.
    pub fn attempt(self, attempt: Attempt) -> impl Future<Output = Result<(), String>> {
        let opening = self.opening;
        let (read, handle) = abortable(self.read(attempt.clone()));
        if opening.abort() {
            // It was meant for the run that is now given up. Left here, it would swallow every later link.
            opening.next_view.set_value(None);
        }
        opening.under_way.set_value(Some(handle));
        opening.latest_attempt.set_value(Some(attempt.clone()));
        opening.problem.set(None);
        if attempt.purpose == Purpose::Show {
            let is_first = opening.shown_attempt.read_untracked().is_none();
            opening.next_view.set_value(Some(if is_first { self.view.get_untracked() } else { ViewState::default() }));
        }
        if attempt.purpose != Purpose::Reload {
            opening.progress.set(Some(Progress::default()));
        }
        async move {
            let Ok(outcome) = read.await else { return Err(CANCELLED.into()) };
            opening.under_way.set_value(None);
            match outcome {
                Ok(opened) => self.finish_opening(attempt, opened).await,
                Err(Failure { remedy: Remedy::OpenAsDataset, .. }) => {
                    self.restore().await;
                    self.open_dataset(attempt.source).await
                }
                Err(failure) => {
                    self.restore().await;
                    self.show_open_failure(&failure);
                    Err(failure.message)
                }
            }
        }
    }

    pub fn cancel_opening(self) {
        self.opening.abort();
        // After the cancellation has reached the engine, which then takes its preview down.
        self.spawn(async move {
            time::sleep(0.0).await;
            self.restore().await;
        });
    }

    /// For when the engine has died, or the host names another run, under whose name this one must not stand.
    pub fn take_down_run(self) {
        let opening = self.opening;
        opening.abort();
        opening.progress.set(None);
        opening.shown.set_value(None);
        opening.preview.set_value(None);
        opening.is_previewing.set(false);
        opening.next_view.set_value(None);
        self.restore_view();
        self.summary.set(None);
    }

    pub fn is_opening(self) -> bool {
        self.opening.under_way.read_value().is_some()
    }

    /// Waits until no run is being opened.
    pub async fn wait_until_opened(self) {
        while self.is_opening() || self.opening.progress.read_untracked().is_some() {
            time::sleep(20.0).await;
        }
    }

    /// A view from the host. While a run is being opened, it is meant for that run.
    pub fn set_link(self, link: &str) {
        let (view, is_newer) = ViewState::from_link(link);
        if is_newer {
            self.show_toast("This link is from a newer Rollscope, so part of its view may be missing.");
        }
        if self.opening.next_view.read_value().is_some() {
            self.opening.next_view.set_value(Some(view.clone()));
            if self.summary.read_untracked().is_some() {
                return;
            }
        }
        self.view.set(view);
    }

    async fn read(self, attempt: Attempt) -> Result<Opened, Failure> {
        let opening = self.opening;
        let on_update = move |update| match update {
            QueryUpdate::Progress(progress) => {
                // A quiet reload shows no progress.
                if let Some(shown) = opening.progress.write().as_mut() {
                    *shown = progress;
                }
            }
            QueryUpdate::Preview(run) => {
                opening.preview.set_value(Some(run));
                self.spawn(async move { self.summarise(true).await });
            }
        };
        let (location, files) = attempt.source.location();
        let is_refreshed = self.settings.read_untracked().refresh_seconds.is_some();
        let (will_poll, modified_ms) = match &attempt.source {
            Source::Url(_) => (is_refreshed, Vec::new()),
            Source::Files(picked) if is_refreshed && picked.can_follow() => (true, picked.modified_ms()),
            Source::Files(_) => (false, Vec::new()),
        };
        let open = Open {
            location,
            purpose: attempt.purpose,
            options: attempt.options,
            will_poll,
            modified_ms,
            shown: opening.shown.get_value(),
            replaces: attempt.replaces,
        };
        self.client().ask_with_files(open, &files, Some(Box::new(on_update))).await
    }

    /// Shows what the engine has opened, and tells the host.
    async fn finish_opening(self, attempt: Attempt, opened: Opened) -> Result<(), String> {
        let opening = self.opening;
        let purpose = attempt.purpose;
        if !purpose.is_comparing() {
            opening.replacements.update_value(|count| *count += 1);
            let replacements = opening.replacements.get_value();
            let linked = self.load_linked_run(&opened, purpose).await;
            // A later attempt finished during that fetch, and closed these runs.
            if opening.replacements.get_value() != replacements {
                return Err(CANCELLED.into());
            }
            if purpose == Purpose::Show || opening.shown.get_value().is_none() {
                opening.first_shown.set_value(Some(opened.run));
                self.palette.set_value(Palette::default());
                opening.compared_attempts.write_value().clear();
            }
            opening.shown.set_value(Some(linked.unwrap_or(opened.run)));
        }
        if !self.is_opening() {
            opening.preview.set_value(None);
            // This attempt may have interrupted another, whose preview had replaced the view.
            if purpose != Purpose::Show && opening.shown_attempt.read_untracked().is_some() {
                self.restore_view();
            }
        }
        self.live.begin(opened.origin, &attempt.source, purpose.is_comparing());
        self.summarise(purpose == Purpose::Show).await;
        opening.view_before.set_value(None);
        if !self.is_opening() {
            opening.progress.set(None);
        }

        if purpose.is_comparing() {
            let comparables = self.summary.get_untracked().map(|summary| summary.comparables.clone());
            let rival = comparables.into_iter().flatten().find(|rival| rival.id == opened.run);
            if let Some(rival) = rival.filter(|_| purpose == Purpose::Compare) {
                self.compare_with(&rival);
            }
            self.announce_rival(&opened.name, &attempt);
            opening.compared_attempts.write_value().insert(opened.origin, attempt);
            self.settled().await;
        } else {
            self.bridge().opened(&attempt.source.to_js());
            opening.shown_attempt.set(Some(attempt));
            self.settled().await;
            self.announce(if purpose == Purpose::Reload { Load::Update } else { Load::Open });
        }
        Ok(())
    }

    /// The run that the view names, if there is one and it can be fetched.
    async fn load_linked_run(self, opened: &Opened, purpose: Purpose) -> Option<RunId> {
        // A reload stays with the run on screen, unless the engine's death has left none.
        if purpose == Purpose::Reload && self.opening.shown.get_value().is_some() {
            return None;
        }
        // After a preview, the view that was waiting is the current one.
        let label = self.opening.next_view.get_value().unwrap_or_else(|| self.view.get_untracked()).run;
        let run = opened.choices.iter().find(|choice| choice.label == label)?.id;
        self.client().ask(LoadRun(run)).await.ok()?;
        Some(run)
    }

    /// Shows another of the runs that were opened together or that an index lists.
    pub async fn switch_to(self, run: RunId) -> Result<(), Failure> {
        loop {
            let replacements = self.opening.replacements.get_value();
            self.client().ask(LoadRun(run)).await?;
            // If the runs were replaced meanwhile, the fetch was thrown away. Asking again fetches or fails.
            if self.opening.replacements.get_value() == replacements {
                break;
            }
        }
        self.opening.shown.set_value(Some(run));
        // On a task of its own, since the switch has happened even if a later one cancels this.
        self.spawn(async move {
            self.summarise(false).await;
            if self.shown() != Some(run) {
                return;
            }
            self.announce(Load::Switch);
            if self.client().ask(UnloadOthers(run)).await == Ok(true) {
                self.summarise(false).await;
            }
        });
        Ok(())
    }

    /// Sends `rollscope-load` to the host.
    pub fn announce(self, load: Load) {
        let Some(summary) = self.summary.get_untracked() else { return };
        let src = self
            .opening
            .shown_attempt
            .read_untracked()
            .as_ref()
            .and_then(|current| current.source.url().map(String::from));
        let line = &summary.line;
        let detail = json!({
            "name": line.name,
            "status": line.status,
            "rollouts": line.rollouts,
            "src": src,
            "update": load == Load::Update,
            "switched": load == Load::Switch,
        });
        self.emit("rollscope-load", &detail);
    }

    /// Brings the page up to date with the run on screen.
    pub async fn summarise(self, may_be_new_run: bool) {
        if !self.is_opening() {
            self.join_references().await;
        }
        let run = self.shown();
        let mut summary = None;
        if let Some(run) = run {
            match self.client().ask(Summarise(run)).await {
                Err(Failure { remedy: Remedy::AwaitNextRun, .. }) => return,
                answer => summary = answer.ok(),
            }
        }
        // Whatever put another run on screen meanwhile summarises that one.
        if self.shown() != run {
            return;
        }
        let opening = self.opening;
        if may_be_new_run && let Some(view) = opening.next_view.write_value().take() {
            opening.view_before.write_value().get_or_insert(self.view.get_untracked());
            self.view.set(view);
            opening.generation.update(|generation| *generation += 1);
        }
        opening.is_previewing.set(summary.as_ref().is_some_and(|summary| summary.is_partial));
        let was_named = self.shown_label() == self.view.read_untracked().run && !self.shown_label().is_empty();
        let id_before = self.summary.read_untracked().as_ref().map(|summary| summary.line.id);
        self.summary.set(summary.map(Arc::new));
        self.revision.update(|revision| *revision += 1);
        // A live run's label may change, as when a namesake appears beside it.
        if was_named && id_before == run {
            self.adjust(|view| view.run = self.shown_label());
        }
    }

    /// Goes back to the run that was open before, if a preview had taken its place.
    async fn restore(self) {
        if self.is_opening() {
            return;
        }
        self.opening.progress.set(None);
        self.opening.next_view.set_value(None);
        self.opening.preview.set_value(None);
        if self.restore_view() {
            self.summarise(false).await;
        }
    }

    /// Puts back the view that a preview replaced, and says whether there was one.
    fn restore_view(self) -> bool {
        let Some(view) = self.opening.view_before.write_value().take() else { return false };
        self.view.set(view);
        true
    }

    /// Reads the run on screen once more, keeping the view.
    pub fn reopen(self, change: impl FnOnce(&mut Attempt)) {
        let Some(mut attempt) =
            self.opening.shown_attempt.get_untracked().or_else(|| self.opening.latest_attempt.get_value())
        else {
            return;
        };
        attempt.purpose = Purpose::Reload;
        change(&mut attempt);
        self.retry_with_progress(attempt);
    }

    /// A reload shows none otherwise.
    pub fn retry_with_progress(self, attempt: Attempt) {
        self.retry(attempt);
        self.opening.progress.set(Some(Progress::default()));
    }
}
