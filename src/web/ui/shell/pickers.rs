//! The hidden inputs that open the browser's file and folder pickers.

use leptos::html::Input;
use leptos::prelude::*;
use web_sys::{Event, HtmlInputElement};

use crate::engine::queries::open::Purpose;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::{App, Source};

/// Lets any component ask the user for files, a folder or an address.
#[derive(Clone, Copy)]
pub struct Pickers {
    app: App,
    files: NodeRef<Input>,
    folder: NodeRef<Input>,
    dataset: NodeRef<Input>,
    tokenizer: NodeRef<Input>,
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
            tokenizer: NodeRef::new(),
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

    pub fn tokenizer(self) {
        self.pick(self.tokenizer, Purpose::Show);
    }

    pub fn address(self, purpose: Purpose) {
        self.purpose.set_value(purpose);
        self.app.dialog.set(Some(Dialog::Address));
    }

    fn pick(self, input: NodeRef<Input>, purpose: Purpose) {
        self.purpose.set_value(purpose);
        if let Some(input) = input.get_untracked() {
            input.click();
        }
    }
}

#[component]
pub fn FileInputs() -> impl IntoView {
    let app = app();
    let pickers = expect_context::<Pickers>();
    let on_change = move |event: Event| {
        let input = event_target::<HtmlInputElement>(&event);
        if let Some(files) = input.files()
            && files.length() > 0
        {
            let source = Source::Files(app.bridge().picked(&files));
            let purpose = pickers.purpose.get_value();
            pickers.purpose.set_value(Purpose::Show);
            if pickers.dataset.get_untracked().as_ref() == Some(&input) {
                app.spawn(async move { app.open_dataset(source).await.unwrap_or_default() });
            } else if pickers.tokenizer.get_untracked().as_ref() == Some(&input) {
                let picked = app.bridge().picked(&files);
                app.spawn(async move { app.open_tokenizer(picked).await.unwrap_or_default() });
            } else if purpose == Purpose::Reload {
                app.reopen(|attempt| attempt.source = source);
            } else {
                app.start_opening(source, purpose);
            }
        }
        // Otherwise picking the same file again would fire no event.
        input.set_value("");
    };
    view! {
        <input type="file" multiple hidden node_ref=pickers.files on:change=on_change />
        <input type="file" multiple hidden node_ref=pickers.dataset on:change=on_change />
        <input type="file" accept=".json" hidden node_ref=pickers.tokenizer on:change=on_change />
        <input type="file" prop:webkitdirectory=true hidden node_ref=pickers.folder on:change=on_change />
    }
}
