//! Small parts that every tab uses.

mod controls;
mod gradual;
mod reward;
mod row_list;
mod text;
mod tooltip;
mod viewport;

pub use controls::{ComponentChoice, Menu, NumberField, SearchBox, Segments, Select};
pub use gradual::{overlap, use_gradual};
use leptos::prelude::*;
pub use reward::{RewardChip, describe_outcome, outcome_class, ramp_class};
pub use row_list::RowList;
pub use text::{LongText, highlighted, properties};
pub use tooltip::{Tip, Tooltip};
pub use viewport::{Cursor, data_of, hold_in_place, reveal, show_nearest, span, use_viewport};

pub fn px(length: f64) -> String {
    format!("{length}px")
}

/// Says what a tab or a list needs before it has something to show.
pub fn empty_state(title: impl Into<String>, advice: impl Into<String>) -> AnyView {
    view! { <div class="empty"><h2>{title.into()}</h2><p>{advice.into()}</p></div> }.into_any()
}

pub fn failure(message: RwSignal<Option<String>>) -> AnyView {
    (move || message.get().map(|message| view! { <p class="failure" role="alert">{message}</p> })).into_any()
}

pub fn button(class: &'static str, label: impl Into<String>, action: impl Fn() + 'static) -> AnyView {
    plain_button(class, label.into(), Box::new(action))
}

fn plain_button(class: &'static str, label: String, action: Box<dyn Fn()>) -> AnyView {
    view! { <button type="button" class=class on:click=move |_| action()>{label}</button> }.into_any()
}

/// A button that shows a symbol, and says `label` to a screen reader and on hover.
pub fn symbol_button(symbol: &'static str, label: &'static str, is_enabled: bool, action: Box<dyn Fn()>) -> AnyView {
    view! {
        <button type="button" class="button symbol" aria-label=label data-tip=label aria-disabled=(!is_enabled).to_string()
            on:click=move |_| if is_enabled { action() }>{symbol}</button>
    }
    .into_any()
}

pub fn toggle(label: &'static str, is_on: Signal<bool>, set: Box<dyn Fn(bool)>) -> AnyView {
    view! {
        <button type="button" class="button small" aria-pressed=move || is_on.get().to_string()
            on:click=move |_| set(!is_on.get_untracked())>{label}</button>
    }
    .into_any()
}

pub fn pill(tone: &str, label: impl Into<String>) -> AnyView {
    view! { <span class=format!("pill {tone}")>{label.into()}</span> }.into_any()
}

/// A section whose content is built only while it is open.
#[component]
pub fn Disclosure(
    #[prop(into)] title: String,
    #[prop(optional, into)] aside: Signal<String>,
    #[prop(optional)] starts_open: bool,
    children: ChildrenFn,
) -> impl IntoView {
    let is_open = RwSignal::new(starts_open);
    view! {
        <section class="card disclosure">
            <h2>
                <button type="button" aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.update(|open| *open = !*open)>
                    <span class="caret" aria-hidden="true"></span>
                    <bdi>{title}</bdi>
                    <span class="aside">{aside}</span>
                </button>
            </h2>
            {move || is_open.get().then(|| children())}
        </section>
    }
}

pub fn tone_class(tone: crate::report::Tone) -> &'static str {
    use crate::report::Tone;
    match tone {
        Tone::Good => "good",
        Tone::Neutral => "neutral",
        Tone::Info => "info",
        Tone::Warning => "warn",
        Tone::Bad => "bad",
    }
}

pub fn steps_text((first, last): (crate::run::Step, crate::run::Step)) -> String {
    if first == last { format!("Step {first}") } else { format!("Steps {first} to {last}") }
}
