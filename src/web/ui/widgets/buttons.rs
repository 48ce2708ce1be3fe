//! Buttons.

use leptos::prelude::*;

pub fn button(class: &'static str, label: impl Into<String>, action: impl Fn() + 'static) -> AnyView {
    let label: String = label.into();
    view! {
        <button type="button" class=class on:click=move |_| action()>
            {label}
        </button>
    }
    .into_any()
}

/// A button that shows a symbol, and says `label` to a screen reader and on hover.
pub fn symbol_button(symbol: &'static str, label: &'static str, is_enabled: bool, action: Box<dyn Fn()>) -> AnyView {
    // It is only marked as disabled, since the `disabled` attribute would take the focus from it.
    let on_click = move |_| {
        if is_enabled {
            action();
        }
    };
    view! {
        <button
            type="button"
            class="button symbol"
            aria-label=label
            data-tip=label
            aria-disabled=(!is_enabled).to_string()
            on:click=on_click
        >
            {symbol}
        </button>
    }
    .into_any()
}

pub fn toggle(label: &'static str, is_on: Signal<bool>, set: Box<dyn Fn(bool)>) -> AnyView {
    let pressed = move || is_on.get().to_string();
    let on_click = move |_| set(!is_on.get_untracked());
    view! {
        <button type="button" class="button small" aria-pressed=pressed on:click=on_click>
            {label}
        </button>
    }
    .into_any()
}
