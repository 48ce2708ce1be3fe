//! The state that every component shares: the element's settings, the view, and the run on screen.

use std::sync::Arc;

use futures::future::{LocalBoxFuture, abortable};
use leptos::prelude::*;
use serde_json::{Value, json};

use super::live::Live;
use super::marks::{Marks, without_wording};
use super::named_run::Switching;
use super::opening::Opening;
use super::presentation::{Panel, Presentation};
use crate::analysis::curves::Scale;
use crate::engine::protocol::Request;
use crate::engine::queries::summary::Summary;
use crate::engine::{About, Failure, RunId, RunQuery};
use crate::select::{Selection, contains};
use crate::web::memo::Memo;
use crate::web::platform::{Bridge, Client, time};
use crate::web::view::palette::Palette;
use crate::web::view::{Scope, Tab, ViewState};

/// The element's attributes and properties.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings {
    pub tab: Option<Tab>,
    pub refresh_seconds: Option<f64>,
    pub is_stoppable: bool,
    pub is_linkable: bool,
    pub examples: Vec<Example>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Example {
    pub name: String,
    pub url: String,
    pub is_for_comparing: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialog {
    /// Of the run on screen, or of one that it is compared with.
    Import(Option<RunId>),
    LinkGaps,
    Address,
    Token,
    Columns,
    Shortcuts,
    SavePage,
    Stop,
}

/// What a change of view does to the browser's history.
#[derive(Clone, Copy, PartialEq, Eq)]
enum History {
    Push,
    Replace,
}

#[derive(Clone, Copy)]
pub struct App {
    client: StoredValue<Client, LocalStorage>,
    pub settings: RwSignal<Settings>,
    /// Of elements that share a run, each has this, its dialog and its toast for itself.
    pub presentation: RwSignal<Presentation>,
    /// For an element that shares another's run, that other.
    shared_from: Option<StoredValue<App>>,
    pub view: RwSignal<ViewState>,
    pub summary: RwSignal<Option<Arc<Summary>>>,
    /// Goes up whenever the engine's runs change, and makes every query ask again.
    pub revision: RwSignal<u32>,
    pub opening: Opening,
    pub(super) switching: Switching,
    pub live: Live,
    pub marks: Marks,
    pub dataset: RwSignal<Option<Arc<crate::dataset::Summary>>>,
    /// How many of the run's prompts the dataset matched, in words.
    pub join_summary: RwSignal<Option<String>>,
    pub has_tokenizer: StoredValue<bool>,
    /// The failed request that the host was last told of.
    pub(super) reported_failure: StoredValue<Option<String>>,
    pub dialog: RwSignal<Option<Dialog>>,
    pub toast: RwSignal<Option<String>>,
    /// The step under the pointer, which every chart marks.
    pub crosshair: RwSignal<Option<f64>>,
    pub is_printing: RwSignal<bool>,
    /// Fires when an index has been read again, and some of its runs may be due for a fetch.
    pub index_polls: Trigger,
    /// The colours of the sweep's settings.
    pub palette: StoredValue<Palette>,
    /// Queries that are under way for what is on screen.
    pub(super) pending_queries: StoredValue<usize>,
}

pub fn app() -> App {
    expect_context()
}

impl App {
    pub fn new(bridge: Bridge) -> Self {
        Self {
            client: StoredValue::new_local(Client::new(bridge)),
            settings: RwSignal::default(),
            presentation: RwSignal::default(),
            shared_from: None,
            view: RwSignal::default(),
            summary: RwSignal::default(),
            revision: RwSignal::default(),
            opening: Opening::default(),
            switching: Switching::default(),
            live: Live::default(),
            marks: Marks::default(),
            dataset: RwSignal::default(),
            join_summary: RwSignal::default(),
            has_tokenizer: StoredValue::default(),
            reported_failure: StoredValue::default(),
            dialog: RwSignal::default(),
            toast: RwSignal::default(),
            crosshair: RwSignal::default(),
            is_printing: RwSignal::default(),
            index_polls: Trigger::new(),
            palette: StoredValue::default(),
            pending_queries: StoredValue::default(),
        }
    }

    /// The same run and view, for another element.
    pub fn shared(self) -> Self {
        Self {
            presentation: RwSignal::default(),
            shared_from: Some(StoredValue::new(self)),
            dialog: RwSignal::default(),
            toast: RwSignal::default(),
            ..self
        }
    }

    /// The element that holds the run. Work that must outlast a sharing element is done as that one's.
    pub fn first_element(self) -> Self {
        self.shared_from.map_or(self, |first| first.get_value())
    }

    pub fn client(self) -> Client {
        self.client.get_value()
    }

    pub fn bridge(self) -> Bridge {
        self.client().bridge
    }

    /// The run on screen, or else the preview that stands in for it. `revision` tells of a change.
    pub fn shown(self) -> Option<RunId> {
        self.opening.preview.get_value().or(self.opening.shown.get_value())
    }

    pub fn shown_or_failure(self) -> Result<RunId, Failure> {
        self.shown().ok_or_else(|| "No run is open.".into())
    }

    /// Asks once about the run on screen.
    pub async fn ask<Q: RunQuery>(self, query: Q) -> Result<Q::Answer, Failure>
    where
        About<Q>: Into<Request>,
    {
        self.client().ask(About { run: self.shown_or_failure()?, metric: self.metric(), query }).await
    }

    /// The name of the metric that the user chose. Empty for the default.
    pub fn metric(self) -> String {
        self.view.read_untracked().metric.clone()
    }

    pub fn emit(self, name: &str, detail: &Value) {
        self.bridge().emit(name, &detail.to_string());
    }

    /// A part of the view, which notifies only when that part changes.
    pub fn of_view<T: PartialEq + Send + Sync + 'static>(self, part: fn(&ViewState) -> T) -> Memo<T> {
        Memo::new(move || part(&self.view.read()))
    }

    /// A fact of the run, likewise; the default while none is open.
    pub fn of_summary<T: PartialEq + Default + Send + Sync + 'static>(self, fact: fn(&Summary) -> T) -> Memo<T> {
        Memo::new(move || self.summary.read().as_deref().map(fact).unwrap_or_default())
    }

    pub fn scale(self) -> Scale {
        match self.summary.read().as_deref() {
            Some(summary) => summary.scale,
            None => Scale::UNIT,
        }
    }

    pub fn has_several_runs(self) -> bool {
        self.summary.read().as_ref().is_some_and(|summary| summary.runs.labels.len() > 1)
    }

    pub fn tab(self) -> Tab {
        let Presentation { panel, is_inspector_off, .. } = *self.presentation.read();
        let view = self.view.read();
        // A view that names a run, and no tab, is of that run whatever tab the element starts on.
        let start = |tab: Option<Tab>| tab.filter(|&tab| tab != Tab::Runs || view.run.is_empty());
        match panel {
            Some(panel) if is_inspector_off || panel.tab() == Tab::Rollouts => panel.tab(),
            Some(Panel::Runs) => view.tab.or(start(Some(Tab::Runs))).unwrap_or_else(|| self.first_tab_with_data()),
            // The verdict's claims lead to their rollouts, even where it stands alone.
            Some(_) => view.tab.filter(|&tab| tab == Tab::Rollouts).unwrap_or(Tab::Validation),
            None => match view.tab.or(start(self.settings.read().tab)) {
                Some(Tab::Runs) if !self.has_several_runs() => self.first_tab_with_data(),
                Some(tab) => tab,
                None if self.has_several_runs() && view.is_of_sweep_alone() => Tab::Runs,
                None => self.first_tab_with_data(),
            },
        }
    }

    /// Of the run on screen.
    pub fn first_tab_with_data(self) -> Tab {
        match self.summary.read().as_deref() {
            Some(summary) if summary.eval.has_curve => Tab::Validation,
            Some(summary) if summary.train.has_curve || !summary.other_scalars.is_empty() => Tab::Training,
            Some(_) => Tab::Logs,
            None => Tab::Validation,
        }
    }

    /// What a link calls the run on screen. Empty when it is alone, and no index could list another.
    pub fn shown_label(self) -> String {
        let summary = self.summary.get_untracked();
        let among_others = summary.filter(|summary| summary.runs.labels.len() > 1 || summary.runs.is_listed);
        among_others.and_then(|summary| summary.runs.label_of(summary.line.id)).unwrap_or_default()
    }

    pub fn default_scope(self) -> Scope {
        let has_training = self.summary.read().as_ref().is_some_and(|summary| summary.train.rollouts > 0);
        if has_training { Scope::Train } else { Scope::Eval }
    }

    pub fn selection(self) -> Selection {
        let mut selection = self.view.read().selection(self.default_scope());
        if selection.sample.is_none() {
            self.marks.at_draw.set_value(None);
        }
        // Any other list must stay as it is while the reader marks its rollouts.
        if ["mark", "noted"].iter().any(|field| contains(&selection.text, field)) {
            selection.marks = Some(without_wording(self.marks_for(&selection)));
        }
        selection
    }

    /// Changes the view as a step that Back undoes.
    pub fn navigate(self, change: impl FnOnce(&mut ViewState)) {
        self.change_view(change, History::Push);
    }

    /// Changes the view in place, as typing or dragging does.
    pub fn adjust(self, change: impl FnOnce(&mut ViewState)) {
        self.change_view(change, History::Replace);
    }

    /// Starting or clearing a search is a step that Back undoes, and going on typing is not.
    pub fn type_into(self, field: fn(&mut ViewState) -> &mut String, text: String) {
        self.type_with(field, text, |_| {});
    }

    /// [`Self::type_into`], after `prepare` has changed the rest of the view.
    pub fn type_with(
        self,
        field: fn(&mut ViewState) -> &mut String,
        text: String,
        prepare: impl FnOnce(&mut ViewState),
    ) {
        let is_new = field(&mut self.view.get_untracked()).is_empty() != text.is_empty();
        let change = |view: &mut ViewState| {
            prepare(view);
            *field(view) = text;
        };
        self.change_view(change, if is_new { History::Push } else { History::Replace });
    }

    fn change_view(self, change: impl FnOnce(&mut ViewState), history: History) {
        let old = self.view.get_untracked();
        let mut view = old.clone();
        change(&mut view);
        view.drop_unrelated_before();
        // The run that comes first may be another by the time a link is opened.
        let is_of_one_run = !view.is_of_sweep_alone() || untrack(|| self.tab()) != Tab::Runs;
        if view != old && view.run.is_empty() && view.tab != Some(Tab::Runs) && is_of_one_run {
            view.run = self.shown_label();
        }
        if view == old {
            return;
        }
        self.emit("rollscope-state", &json!({"state": view.to_link(), "replace": history == History::Replace}));
        if let Some(detail) = view.select_event_since(&old) {
            self.emit("rollscope-select", &detail);
        }
        self.view.set(view);
    }

    pub fn show_toast(self, message: impl Into<String>) {
        self.toast.set(Some(message.into()));
    }

    /// Runs until it ends or the viewer is removed, whichever is first.
    pub fn spawn(self, task: impl Future<Output = ()> + 'static) {
        leptos::task::spawn_local(self.while_mounted(task));
    }

    /// [`Self::spawn`] from an effect. The task is also cancelled when that effect runs again or is disposed of.
    pub(super) fn spawn_until_cleanup(self, task: impl Future<Output = ()> + 'static) {
        let (task, handle) = abortable(task);
        on_cleanup(move || handle.abort());
        self.spawn(async move {
            // The only error is the cancellation.
            let _ = task.await;
        });
    }

    /// Stops for good once the viewer is removed, since its signals are gone by then.
    pub fn while_mounted<T: 'static>(self, task: impl Future<Output = T> + 'static) -> impl Future<Output = T> {
        let mut task: LocalBoxFuture<T> = Box::pin(task);
        std::future::poll_fn(move |context| {
            if self.presentation.is_disposed() {
                task = Box::pin(std::future::pending());
            }
            task.as_mut().poll(context)
        })
    }

    /// Waits until what is on screen has its answers, and is about to be drawn.
    pub async fn settled(self) {
        loop {
            time::next_frame().await;
            // Sizes are reported after a frame's callbacks, and may ask for more rows.
            time::sleep(0.0).await;
            if self.pending_queries.get_value() == 0 {
                return;
            }
        }
    }
}
