//! The ways to open a run.

use leptos::html::Input;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use crate::engine::queries::open::Purpose;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::widgets::{Menu, button};
use crate::web::ui::{App, Example, Source};

#[derive(Clone, Copy)]
pub struct Pickers {
    app: App,
    files: NodeRef<Input>,
    folder: NodeRef<Input>,
    dataset: NodeRef<Input>,
    /// What the picker or address dialog that is open was opened for.
    pub(super) purpose: StoredValue<Purpose>,
}

impl Pickers {
    pub fn new(app: App) -> Self {
        Self {
            app,
            files: NodeRef::new(),
            folder: NodeRef::new(),
            dataset: NodeRef::new(),
            purpose: StoredValue::new(Purpose::Show),
        }
    }

    pub fn files(self, purpose: Purpose) {
        self.pick(self.files, purpose);
    }

    pub fn folder(self, purpose: Purpose) {
        self.pick(self.folder, purpose);
    }

    pub fn dataset(self) {
        self.pick(self.dataset, Purpose::Show);
    }

    pub fn address(self, purpose: Purpose) {
        self.purpose.set_value(purpose);
        self.app.dialog.set(Some(Dialog::Address));
    }

    fn pick(self, input: NodeRef<Input>, purpose: Purpose) {
        self.purpose.set_value(purpose);
        input.get_untracked().iter().for_each(|input| input.click());
    }
}

#[component]
pub fn FileInputs() -> impl IntoView {
    let (app, pickers) = (app(), expect_context::<Pickers>());
    let on_change = move |event: web_sys::Event| {
        let input = event_target::<HtmlInputElement>(&event);
        if let Some(files) = input.files().filter(|files| files.length() > 0) {
            let source = Source::Files(app.bridge().picked(&files));
            match std::mem::replace(&mut *pickers.purpose.write_value(), Purpose::Show) {
                _ if pickers.dataset.get_untracked().as_ref() == Some(&input) => {
                    app.spawn(async move { app.open_dataset(source).await.unwrap_or_default() });
                }
                Purpose::Reload => app.reopen(|attempt| attempt.source = source),
                purpose => app.start_opening(source, purpose),
            }
        }
        // Or picking the same file again would be no change.
        input.set_value("");
    };
    view! {
        <input type="file" multiple hidden node_ref=pickers.files on:change=on_change />
        <input type="file" multiple hidden node_ref=pickers.dataset on:change=on_change />
        <input type="file" prop:webkitdirectory=true hidden node_ref=pickers.folder on:change=on_change />
    }
}

fn runs(app: App) -> Vec<Example> {
    app.settings.read().examples.iter().filter(|example| !example.is_for_comparing).cloned().collect()
}

#[component]
pub fn OpenMenu() -> impl IntoView {
    let (app, pickers) = (app(), expect_context::<Pickers>());
    let example = move |Example { name, url, .. }| {
        button("", format!("Example: {name}"), move || app.start_opening(Source::Url(url.clone()), Purpose::Show))
    };
    view! {
        <Menu label="Open…">
            {button("", "Files…", move || pickers.files(Purpose::Show))}
            {button("", "A folder…", move || pickers.folder(Purpose::Show))}
            {app.bridge().can_follow_folder().then(|| button("", "A folder, followed as it grows…", move || app.open_picked(app.bridge().follow_folder(), Purpose::Show)))}
            {button("", "An address…", move || pickers.address(Purpose::Show))}
            {untrack(|| runs(app)).into_iter().map(example).collect_view()}
        </Menu>
    }
}

#[component]
pub fn Examples() -> impl IntoView {
    let app = app();
    let example = move |Example { name, url, .. }| {
        let url = StoredValue::new(url);
        let is_open = move || {
            app.opening.current.read().as_ref().is_some_and(|current| current.source.url() == Some(&url.read_value()))
        };
        view! { <button type="button" aria-pressed=move || is_open().to_string() on:click=move |_| app.start_opening(Source::Url(url.get_value()), Purpose::Show)>{name}</button> }
    };
    move || {
        Some(runs(app)).filter(|runs| !runs.is_empty()).map(|runs| view! { <div class="segments examples" role="group" aria-label="Example runs">{runs.into_iter().map(example).collect_view()}</div> })
    }
}
