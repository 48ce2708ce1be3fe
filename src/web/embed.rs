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

thread_local! {
    static BRIDGE: RefCell<Option<Bridge>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
pub struct Viewer {
    app: App,
    /// The view, then the owner of the app's signals. Dropping them takes both down.
    mounted: Option<(Box<dyn Any>, Owner)>,
}

#[wasm_bindgen]
impl Viewer {
    #[wasm_bindgen(constructor)]
    pub fn new(parent: HtmlElement, bridge: Bridge) -> Self {
        BRIDGE.set(Some(bridge.clone()));
        std::panic::set_hook(Box::new(|panic| {
            leptos::logging::error!("{panic}");
            BRIDGE.take().iter().for_each(Bridge::crashed);
        }));
        let owner = Owner::new();
        let app = owner.with(|| App::new(bridge));
        let handle = leptos::mount::mount_to(parent, move || view! { <Root app /> });
        Self { app, mounted: Some((Box::new(handle), owner)) }
    }

    pub fn set(&self, name: &str, value: Option<String>) {
        let (app, is_set, value) = (self.app, value.is_some(), value.unwrap_or_default());
        match name {
            "state" => return app.set_link(&value),
            "died" => return app.engine_died(&value),
            "printing" => return app.is_printing.set(is_set),
            "against" if value.is_empty() => return app.opening.rival_url.set(None),
            "against" => {
                app.client().trust(&value);
                return app.opening.rival_url.set(Some(value));
            }
            "view" if app.summary.read_untracked().is_some() => app.adjust(|view| view.tab = None),
            _ => {}
        }
        app.settings.update(|settings| match name {
            "view" => settings.tab = Tab::named(&value),
            "theme" => settings.theme = value.to_ascii_lowercase(),
            "refresh" => {
                let seconds =
                    value.trim().parse().ok().filter(|seconds: &f64| (f64::MIN_POSITIVE..1e6).contains(seconds));
                settings.refresh_seconds = seconds.map(|seconds| seconds.max(MIN_REFRESH_SECONDS));
            }
            "panel" => {
                let panels = [("grid", Panel::Grid), ("verdict", Panel::Verdict), ("deepdive", Panel::Deepdive)];
                settings.panel =
                    panels.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&value)).map(|(_, panel)| panel);
            }
            "stoppable" => settings.is_stoppable = is_set && value != "false",
            "linkable" => settings.is_linkable = is_set,
            "examples" => settings.examples = examples(&value),
            _ => {}
        });
    }

    pub fn state(&self) -> String {
        self.app.view.read_untracked().to_link()
    }

    /// `source` is a URL, or files from `js/files.js`.
    pub fn open(&self, source: JsValue, is_from_host: bool) -> Promise {
        let source = source.as_string().map_or_else(|| Source::Files(source.unchecked_into()), Source::Url);
        if is_from_host && let Some(url) = source.url() {
            self.app.client().trust(url);
        }
        let opened = self.app.open(source, Purpose::Show);
        self.promise(async move { opened.await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn report(&self) -> Promise {
        let app = self.app;
        self.promise(async move {
            app.opened().await;
            let run = app.shown_or_failure().map_err(|failure| failure.message)?;
            Ok(app.client().ask(Report(run)).await.map_err(|failure| failure.message)?.into())
        })
    }

    pub fn search(&self, text: String) -> Promise {
        let app = self.app;
        self.promise(async move {
            app.opened().await;
            let selection = Selection { text, is_literal: true, ..Selection::default() };
            app.navigate(|view| view.list(selection.clone()));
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
            app.opened().await;
            Ok(app.export(kind).await?.into())
        })
    }

    pub fn unmount(&mut self) {
        if let Some((view, owner)) = self.mounted.take() {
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

fn examples(list: &str) -> Vec<Example> {
    let list = json::parse(list.as_bytes()).unwrap_or_default();
    let example = |entry: &serde_json::Value| {
        let (name, url) = (json::plain_text(entry, "name")?, json::plain_text(entry, "url")?);
        Some(Example { name, url, is_for_comparing: entry["forComparing"] == true })
    };
    list.as_array().into_iter().flatten().filter_map(example).collect()
}
