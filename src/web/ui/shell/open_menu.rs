//! The header's ways to open a run: a menu, and a button for each example.

use leptos::prelude::*;

use super::Pickers;
use crate::engine::queries::open::Purpose;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{Menu, button};
use crate::web::ui::{App, Example, Source};

fn example_runs(app: App) -> Vec<Example> {
    app.settings.read().examples.iter().filter(|example| !example.is_for_comparing).cloned().collect()
}

#[component]
pub fn OpenMenu() -> impl IntoView {
    let app = app();
    let pickers = expect_context::<Pickers>();
    let follow_folder = move || app.open_picked(app.bridge().follow_folder(), Purpose::Show);
    let follow_item =
        move || app.bridge().can_follow_folder().then(|| button("", "A folder, followed as it grows…", follow_folder));
    let example_item = move |Example { name, url, .. }| {
        button("", format!("Example: {name}"), move || app.start_opening(Source::Url(url.clone()), Purpose::Show))
    };
    let example_items = move || untrack(|| example_runs(app)).into_iter().map(example_item).collect_view();
    view! {
        <Menu label="Open…">
            {button("", "Files…", move || pickers.files(Purpose::Show))}
            {button("", "A folder…", move || pickers.folder(Purpose::Show))} {follow_item()}
            {button("", "An address…", move || pickers.address(Purpose::Show))} {example_items()}
        </Menu>
    }
}

#[component]
pub fn Examples() -> impl IntoView {
    let app = app();
    let offered = Memo::new(move || {
        let examples = example_runs(app);
        let is_example = |url: &str| examples.iter().any(|example| example.url == url);
        app.opening.progress.track();
        // Until a run is in, the one that is on its way decides.
        let attempt = app.opening.shown_attempt.get().or_else(|| app.opening.latest_attempt.get_value());
        if examples.is_empty() || attempt.is_some_and(|attempt| !attempt.source.url().is_some_and(is_example)) {
            return None;
        }
        Some(examples)
    });
    move || {
        let buttons = offered.get()?.into_iter().map(|example| view! { <ExampleButton example /> }).collect_view();
        Some(view! {
            <div class="segments examples" role="group" aria-label="Example runs">
                {buttons}
            </div>
        })
    }
}

#[component]
fn ExampleButton(example: Example) -> impl IntoView {
    let app = app();
    let url = StoredValue::new(example.url);
    let is_open = move || {
        app.opening.shown_attempt.read().as_ref().is_some_and(|current| current.source.url() == Some(&url.read_value()))
    };
    let open = move |_| app.start_opening(Source::Url(url.get_value()), Purpose::Show);
    view! {
        <button type="button" aria-pressed=move || is_open().to_string() on:click=open>
            {example.name}
        </button>
    }
}
