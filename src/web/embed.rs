//! Mounts the UI for `<rollscope-view>`, and carries out what the element is asked to do.

use std::any::Any;
use std::cell::RefCell;

use js_sys::Promise;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use crate::base::json;
use crate::engine::queries::export::Report;
use crate::engine::queries::matches::CountMatches;
use crate::engine::queries::open::Purpose;
use crate::select::Selection;
use crate::web::platform::{Bridge, Picked};
use crate::web::ui::{App, Example, ExportKind, Navigator, Root, Source, keep_run_current};
use crate::web::view::Tab;

/// Polling faster than this would only keep the engine busy.
const MIN_REFRESH_SECONDS: f64 = 0.1;
const MAX_REFRESH_SECONDS: f64 = 1e6;

thread_local! {
    /// For the panic hook, which cannot own a JavaScript value.
    static BRIDGE: RefCell<Option<Bridge>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
pub struct Viewer {
    app: App,
    navigator: Navigator,
    mounted: Option<Mounted>,
}

/// Another element's view of a [`Viewer`]'s run. It must be unmounted before that is.
#[wasm_bindgen]
pub struct SharedPanel {
    app: App,
    mounted: Mounted,
}

#[wasm_bindgen]
impl SharedPanel {
    pub fn set(&self, name: &str, value: &str) {
        self.app.presentation.write().set(name, value);
    }

    pub fn unmount(self) {
        self.mounted.unmount();
    }
}

struct Mounted {
    /// Dropping it removes the view from the page.
    view: Box<dyn Any>,
    /// Owns the app's signals.
    owner: Owner,
}

impl Mounted {
    fn unmount(self) {
        drop(self.view);
        self.owner.cleanup();
    }
}

#[wasm_bindgen]
impl Viewer {
    #[wasm_bindgen(constructor)]
    pub fn new(parent: HtmlElement, bridge: Bridge) -> Self {
        BRIDGE.set(Some(bridge.clone()));
        std::panic::set_hook(Box::new(|panic| {
            leptos::logging::error!("{panic}");
            if let Some(bridge) = BRIDGE.take() {
                bridge.crashed();
            }
        }));
        let owner = Owner::new();
        let app = owner.with(|| App::new(bridge));
        let navigator = owner.with(|| Navigator::new(app));
        let handle = leptos::mount::mount_to(parent, move || {
            keep_run_current(app);
            view! { <Root app navigator /> }
        });
        Self { app, navigator, mounted: Some(Mounted { view: Box::new(handle), owner }) }
    }

    pub fn share(&self, parent: HtmlElement) -> SharedPanel {
        let navigator = self.navigator;
        let owner = Owner::new();
        let app = owner.with(|| self.app.shared());
        let handle = leptos::mount::mount_to(parent, move || view! { <Root app navigator /> });
        SharedPanel { app, mounted: Mounted { view: Box::new(handle), owner } }
    }

    /// Takes one of the element's attributes, or news from its script. `None` is an attribute that is absent.
    pub fn set(&self, name: &str, value: Option<String>) {
        let app = self.app;
        let is_set = value.is_some();
        let value = value.unwrap_or_default();
        match name {
            "state" => app.set_link(&value),
            "src" => app.take_down_run(),
            "marks" => app.load_marks(),
            "died" => app.engine_died(&value),
            "printing" => app.is_printing.set(is_set),
            "against" if value.is_empty() => app.opening.against_url.set(None),
            "against" => {
                app.client().trust(&value);
                app.opening.against_url.set(Some(value));
            }
            "view" => {
                // The host's choice of tab replaces the user's, but not that of a link that is still being opened.
                if app.summary.read_untracked().is_some() {
                    app.adjust(|view| view.tab = None);
                }
                app.settings.write().tab = Tab::named(&value);
            }
            "refresh" => app.settings.write().refresh_seconds = parse_refresh_seconds(&value),
            "stoppable" => app.settings.write().is_stoppable = is_set && value != "false",
            "linkable" => app.settings.write().is_linkable = is_set,
            "examples" => app.settings.write().examples = parse_examples(&value),
            _ => app.presentation.write().set(name, &value),
        }
    }

    pub fn state(&self) -> String {
        self.app.view.read_untracked().to_link()
    }

    /// `source` is a URL, or files from `js/files.js`.
    pub fn open(&self, source: JsValue, is_from_host: bool) -> Promise {
        let source = match source.as_string() {
            Some(url) => Source::Url(url),
            None => Source::Files(source.unchecked_into()),
        };
        if is_from_host && let Some(url) = source.url() {
            self.app.client().trust(url);
        }
        let opened = self.app.open(source, Purpose::Show);
        self.promise(async move { opened.await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn report(&self) -> Promise {
        let app = self.app;
        self.promise(async move {
            app.wait_for_named_run().await?;
            let run = app.shown_or_failure().map_err(|failure| failure.message)?;
            Ok(app.client().ask(Report { run, metric: app.metric() }).await.map_err(|failure| failure.message)?.into())
        })
    }

    pub fn search(&self, text: String) -> Promise {
        let app = self.app;
        self.promise(async move {
            app.wait_for_named_run().await?;
            let selection = Selection { text, is_literal: true, ..Selection::default() };
            app.navigate(|view| view.list_rollouts(selection.clone()));
            let matches = app.ask(CountMatches(selection)).await.map_err(|failure| failure.message)?;
            app.settled().await;
            Ok((matches.count as f64).into())
        })
    }

    pub fn export(&self, kind: String) -> Promise {
        let app = self.app;
        self.promise(async move {
            let kind = match kind.as_str() {
                "json" => ExportKind::Json,
                "csv" => ExportKind::Csv,
                "html" => ExportKind::Html { has_training_text: true },
                _ => return Err(format!("There is no {kind:?} export. Ask for \"json\", \"html\" or \"csv\".")),
            };
            app.wait_until_opened().await;
            if !app.is_on_sweep() {
                app.wait_for_named_run().await?;
            }
            Ok(app.export(kind).await?.into())
        })
    }

    /// For a saved page, as is the next.
    #[wasm_bindgen(js_name = restoreRival)]
    pub fn restore_rival(&self, files: Picked) -> Promise {
        let opened = self.app.open(Source::Files(files), Purpose::CompareQuietly);
        self.promise(async move { opened.await.map(|()| JsValue::UNDEFINED) })
    }

    #[wasm_bindgen(js_name = restoreDataset)]
    pub fn restore_dataset(&self, files: Picked, validation_paths: Vec<String>) -> Promise {
        let restored = self.app.restore_dataset(Source::Files(files), validation_paths);
        self.promise(async move { restored.await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn unmount(&mut self) {
        if let Some(mounted) = self.mounted.take() {
            mounted.unmount();
        }
    }

    fn promise(&self, task: impl Future<Output = Result<JsValue, String>> + 'static) -> Promise {
        let task = self.app.while_mounted(task);
        wasm_bindgen_futures::future_to_promise(
            async move { task.await.map_err(|message| JsError::new(&message).into()) },
        )
    }
}

fn parse_refresh_seconds(text: &str) -> Option<f64> {
    let seconds: f64 = text.trim().parse().ok()?;
    let is_usable = (f64::MIN_POSITIVE..MAX_REFRESH_SECONDS).contains(&seconds);
    is_usable.then_some(seconds.max(MIN_REFRESH_SECONDS))
}

fn parse_examples(list: &str) -> Vec<Example> {
    let list = json::parse(list.as_bytes()).unwrap_or_default();
    let example = |entry: &serde_json::Value| {
        let name = json::plain_text(entry, "name")?;
        let url = json::plain_text(entry, "url")?;
        Some(Example { name, url, is_for_comparing: entry["forComparing"] == true })
    };
    list.as_array().into_iter().flatten().filter_map(example).collect()
}
