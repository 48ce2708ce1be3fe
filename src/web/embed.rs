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
use crate::web::platform::Bridge;
use crate::web::ui::{App, Example, ExportKind, Panel, Root, Source};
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
    mounted: Option<Mounted>,
}

struct Mounted {
    /// Dropping it removes the view from the page.
    view: Box<dyn Any>,
    /// Owns the app's signals.
    owner: Owner,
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
        let handle = leptos::mount::mount_to(parent, move || view! { <Root app /> });
        Self { app, mounted: Some(Mounted { view: Box::new(handle), owner }) }
    }

    /// Takes one of the element's attributes, or news from its script. `None` is an attribute that is absent.
    pub fn set(&self, name: &str, value: Option<String>) {
        let app = self.app;
        let is_set = value.is_some();
        let value = value.unwrap_or_default();
        match name {
            "state" => app.set_link(&value),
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
            "theme" => app.settings.write().theme = value.to_ascii_lowercase(),
            "refresh" => app.settings.write().refresh_seconds = parse_refresh_seconds(&value),
            "panel" => app.settings.write().panel = parse_panel(&value),
            "stoppable" => app.settings.write().is_stoppable = is_set && value != "false",
            "linkable" => app.settings.write().is_linkable = is_set,
            "examples" => app.settings.write().examples = parse_examples(&value),
            _ => {}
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
            app.wait_until_opened().await;
            let run = app.shown_or_failure().map_err(|failure| failure.message)?;
            Ok(app.client().ask(Report { run, metric: app.metric() }).await.map_err(|failure| failure.message)?.into())
        })
    }

    pub fn search(&self, text: String) -> Promise {
        let app = self.app;
        self.promise(async move {
            app.wait_until_opened().await;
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
            Ok(app.export(kind).await?.into())
        })
    }

    pub fn unmount(&mut self) {
        if let Some(Mounted { view, owner }) = self.mounted.take() {
            drop(view);
            owner.cleanup();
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

fn parse_panel(name: &str) -> Option<Panel> {
    match name.to_ascii_lowercase().as_str() {
        "grid" => Some(Panel::Grid),
        "verdict" => Some(Panel::Verdict),
        "runs" => Some(Panel::Runs),
        "deepdive" => Some(Panel::Deepdive),
        _ => None,
    }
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
