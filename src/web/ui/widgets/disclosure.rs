//! A collapsible section.

use leptos::prelude::*;

/// Its content is built only while it is open, so a closed one asks the engine for nothing.
#[component]
pub fn Disclosure(
    #[prop(into)] title: String,
    #[prop(optional, into)] aside: Signal<String>,
    #[prop(optional)] starts_open: bool,
    children: ChildrenFn,
) -> impl IntoView {
    let is_open = RwSignal::new(starts_open);
    let expanded = move || is_open.get().to_string();
    let toggle = move |_| is_open.update(|open| *open = !*open);
    let content = move || is_open.get().then(|| children());
    view! {
        <section class="card disclosure">
            <h2>
                <button type="button" aria-expanded=expanded on:click=toggle>
                    <span class="caret" aria-hidden="true"></span>
                    <bdi>{title}</bdi>
                    <span class="aside">{aside}</span>
                </button>
            </h2>
            {content}
        </section>
    }
}
