//! A collapsible section.

use leptos::prelude::*;

use crate::web::memo::Memo;
use crate::web::ui::app::app;

/// Whether the part with this title is open, and a way to toggle it. It is kept in the view, and so in a link.
pub fn use_toggle(title: Signal<String>, starts_open: Signal<bool>) -> (Memo<bool>, impl Fn() + Copy) {
    let app = app();
    // A later view may ask for it too. Once it is open, only the user closes it.
    let was_asked_for = RwSignal::new(starts_open.get_untracked());
    Effect::new(move |_| {
        if starts_open.get() {
            was_asked_for.set(true);
        }
    });
    let is_open = Memo::new(move || app.view.read().is_open(&title.read()).unwrap_or(was_asked_for.get()));
    (is_open, move || app.adjust(|view| view.set_open(&title.read_untracked(), !is_open.get_untracked())))
}

/// Its content is built only while it is open, so a closed one asks the engine for nothing.
#[component]
pub fn Disclosure(
    #[prop(into)] title: String,
    #[prop(optional, into)] aside: Signal<String>,
    #[prop(optional, into)] starts_open: Signal<bool>,
    children: ChildrenFn,
) -> impl IntoView {
    let (is_open, toggle) = use_toggle(Signal::stored(title.clone()), starts_open);
    let expanded = move || is_open.get().to_string();
    let content = move || is_open.get().then(|| children());
    view! {
        <section class="card disclosure" part="card">
            <h2>
                <button type="button" aria-expanded=expanded on:click=move |_| toggle()>
                    <span class="caret" aria-hidden="true"></span>
                    <bdi>{title}</bdi>
                    <span class="aside">{aside}</span>
                </button>
            </h2>
            {content}
        </section>
    }
}
