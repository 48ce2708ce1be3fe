//! Opening a run: progress, cancelling, and what a failure leaves behind.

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
use crate::engine::{Failure, QueryUpdate, Remedy, RunId};
use crate::import::Table;
use crate::import::{Options, Progress};
use crate::web::platform::describe;
use crate::web::view::{Tab, ViewState};

/// One try at opening something.
#[derive(Clone)]
pub struct Attempt {
    pub source: Source,
    pub purpose: Purpose,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Opening {
    pub progress: RwSignal<Option<Progress>>,
    /// What is on screen is a run that is still being read.
    pub is_previewing: RwSignal<bool>,
    pub problem: RwSignal<Option<Problem>>,
    /// How the run on screen was opened.
    pub current: RwSignal<Option<Attempt>, LocalStorage>,
    pub latest: StoredValue<Option<Attempt>, LocalStorage>,
    /// The table that the column mapper shows.
    pub table: RwSignal<Option<Table>>,
    /// Goes up for each new run, so that the tabs start afresh.
    pub generation: RwSignal<u32>,
    /// The `against` attribute.
    pub rival_url: RwSignal<Option<String>>,
    pub(super) shown: StoredValue<Option<RunId>>,
    /// A run that is still being read, and is on screen in place of `shown`.
    pub(super) preview: StoredValue<Option<RunId>>,
    pub(super) under_way: StoredValue<Option<AbortHandle>>,
    /// The view that the run being opened starts at, and the one to go back to if it fails.
    pub(super) next_view: StoredValue<Option<ViewState>>,
    view_before: StoredValue<Option<ViewState>>,
}

impl Default for Opening {
    fn default() -> Self {
        Self {
            progress: RwSignal::default(),
            is_previewing: RwSignal::default(),
            problem: RwSignal::default(),
            current: RwSignal::new_local(None),
            latest: StoredValue::new_local(None),
            table: RwSignal::default(),
            generation: RwSignal::default(),
            rival_url: RwSignal::default(),
            shown: StoredValue::default(),
            preview: StoredValue::default(),
            under_way: StoredValue::default(),
            next_view: StoredValue::default(),
            view_before: StoredValue::default(),
        }
    }
}

impl App {
    /// For a click: the outcome is shown, and nobody waits for it.
    pub fn start_opening(self, source: Source, purpose: Purpose) {
        self.retry(Attempt { source, purpose, options: Options::default() });
    }

    pub fn retry(self, attempt: Attempt) {
        let opened = self.attempt(attempt);
        self.spawn(async move { opened.await.unwrap_or_default() });
    }

    pub fn open(self, source: Source, purpose: Purpose) -> impl Future<Output = Result<(), String>> {
        self.attempt(Attempt { source, purpose, options: Options::default() })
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
        opening.under_way.write_value().replace(handle).as_ref().map(AbortHandle::abort);
        opening.latest.set_value(Some(attempt.clone()));
        opening.problem.set(None);
        if attempt.purpose == Purpose::Show {
            let is_first = opening.current.read_untracked().is_none();
            opening.next_view.set_value(Some(if is_first { self.view.get_untracked() } else { ViewState::default() }));
        }
        if attempt.purpose != Purpose::Reload {
            opening.progress.set(Some(Progress::default()));
        }
        async move {
            let Ok(outcome) = read.await else { return Err("Opening was cancelled.".into()) };
            opening.under_way.set_value(None);
            match outcome {
                Ok(opened) => self.arrive(attempt, opened).await,
                Err(Failure { remedy: Remedy::OpenAsDataset, .. }) => {
                    self.restore().await;
                    self.open_dataset(attempt.source).await
                }
                Err(failure) => {
                    self.restore().await;
                    self.refuse(&failure);
                    Err(failure.message)
                }
            }
        }
    }

    pub fn cancel_opening(self) {
        self.opening.under_way.write_value().take().as_ref().map(AbortHandle::abort);
        // After the cancellation has reached the engine, which then takes its preview down.
        self.spawn(async move {
            crate::web::platform::time::sleep(0.0).await;
            self.restore().await;
        });
    }

    pub fn is_opening(self) -> bool {
        self.opening.under_way.read_value().is_some()
    }

    /// Until no run is being opened.
    pub async fn opened(self) {
        while self.is_opening() || self.opening.progress.read_untracked().is_some() {
            crate::web::platform::time::sleep(20.0).await;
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
            QueryUpdate::Progress(progress) => opening.progress.update(|shown| *shown = shown.take().map(|_| progress)),
            QueryUpdate::Preview(run) => {
                opening.preview.set_value(Some(run));
                self.spawn(async move { self.summarise(true).await });
            }
        };
        let (location, files) = attempt.source.location();
        let open = Open {
            location,
            purpose: attempt.purpose,
            options: attempt.options,
            will_poll: self.settings.read_untracked().refresh_seconds.is_some(),
            shown: opening.shown.get_value(),
        };
        self.client().ask_with_files(open, &files, Some(Box::new(on_update))).await
    }

    async fn arrive(self, attempt: Attempt, opened: Opened) -> Result<(), String> {
        let opening = self.opening;
        let purpose = attempt.purpose;
        if !purpose.is_comparing() {
            opening.shown.set_value(Some(self.linked_run(&opened).await.unwrap_or(opened.run)));
        }
        if !self.is_opening() {
            opening.preview.set_value(None);
        }
        self.summarise(purpose == Purpose::Show).await;
        opening.view_before.set_value(None);
        if !self.is_opening() {
            opening.progress.set(None);
        }

        if purpose.is_comparing() {
            self.emit("rollscope-compare", &json!({"name": opened.name, "src": attempt.source.url()}));
            if purpose == Purpose::Compare {
                self.compare_with(opened.run);
            }
            self.settled().await;
        } else {
            self.bridge().opened(&attempt.source.to_js());
            opening.current.set(Some(attempt));
            self.settled().await;
            self.announce(purpose == Purpose::Reload);
        }
        Ok(())
    }

    /// The run that the view being opened names, if there is one and it can be fetched.
    async fn linked_run(self, opened: &Opened) -> Option<RunId> {
        let label = self.opening.next_view.read_value().as_ref()?.run.clone();
        let run = opened.choices.iter().find(|choice| choice.label == label)?.id;
        self.client().ask(LoadRun(run)).await.ok()?;
        Some(run)
    }

    /// Goes to the Compare tab.
    pub fn compare_with(self, run: RunId) {
        let summary = self.summary.get_untracked();
        let other = summary.as_ref().and_then(|summary| summary.comparables.iter().find(|other| other.id == run));
        self.navigate(|view| {
            view.tab = Some(Tab::Compare);
            view.against = other.map(|other| other.label.clone()).unwrap_or_default();
            view.against_step = None;
        });
    }

    /// Shows another of the runs that were opened together or that an index lists.
    pub async fn switch_to(self, run: RunId) -> Result<(), Failure> {
        self.client().ask(LoadRun(run)).await?;
        self.opening.shown.set_value(Some(run));
        // On a task of its own, since the switch has happened even if a later one cancels this.
        self.spawn(async move {
            self.summarise(false).await;
            if self.shown() == Some(run) && self.client().ask(UnloadOthers(run)).await == Ok(true) {
                self.summarise(false).await;
            }
        });
        Ok(())
    }

    pub fn announce(self, is_update: bool) {
        let Some(summary) = self.summary.get_untracked() else { return };
        let src =
            self.opening.current.read_untracked().as_ref().and_then(|current| current.source.url().map(String::from));
        let line = &summary.line;
        let detail = json!({"name": line.name, "status": line.status, "rollouts": line.rollouts, "src": src, "update": is_update});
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
        if let Some(view) = opening.next_view.write_value().take_if(|_| may_be_new_run) {
            opening.view_before.write_value().get_or_insert(self.view.get_untracked());
            self.view.set(view);
            opening.generation.update(|generation| *generation += 1);
        }
        opening.is_previewing.set(summary.as_ref().is_some_and(|summary| summary.is_partial));
        self.summary.set(summary.map(Arc::new));
        self.revision.update(|revision| *revision += 1);
    }

    /// Goes back to the run that was open before, if a preview had taken its place.
    async fn restore(self) {
        if self.is_opening() {
            return;
        }
        self.opening.progress.set(None);
        self.opening.next_view.set_value(None);
        self.opening.preview.set_value(None);
        let view_before = self.opening.view_before.write_value().take();
        if let Some(view) = view_before {
            self.view.set(view);
            self.summarise(false).await;
        }
    }

    /// Reads the run on screen once more, keeping the view.
    pub fn reopen(self, change: impl FnOnce(&mut Attempt)) {
        let Some(mut attempt) = self.opening.current.get_untracked().or_else(|| self.opening.latest.get_value()) else {
            return;
        };
        attempt.purpose = Purpose::Reload;
        change(&mut attempt);
        self.retry(attempt);
        self.opening.progress.set(Some(Progress::default()));
    }
}
