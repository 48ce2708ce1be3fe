//! Ways to show a status: a coloured pill, an error, or that there is nothing yet.

use leptos::prelude::*;

use crate::report::Tone;
use crate::select::filter::FilterError;

/// Says what a tab or a list needs before it has something to show.
pub fn empty_state(title: impl Into<String>, advice: impl Into<String>) -> AnyView {
    view! {
        <div class="empty">
            <h2>{title.into()}</h2>
            <p>{advice.into()}</p>
        </div>
    }
    .into_any()
}

pub fn failure(message: RwSignal<Option<String>>) -> AnyView {
    let alert = move || {
        let message = message.get()?;
        Some(view! {
            <p class="failure" role="alert">
                {message}
            </p>
        })
    };
    alert.into_any()
}

/// A filter or a formula as typed, with the part at fault marked. `remedy` follows the message.
pub fn expression_error(text: &str, FilterError { range_bytes, message }: FilterError, remedy: AnyView) -> AnyView {
    let piece = |range| text.get(range).map(String::from).unwrap_or_default();
    let before = piece(0..range_bytes.start);
    let after = piece(range_bytes.end..text.len());
    let mut at_fault = piece(range_bytes);
    if at_fault.is_empty() {
        // Something is missing, so the mark shows where it belongs.
        at_fault = "\u{a0}\u{a0}".into();
    }
    view! {
        <p class="filter-error" role="alert">
            <code>{before}<mark>{at_fault}</mark>{after}</code>
            " "
            {message}
            " "
            {remedy}
        </p>
    }
    .into_any()
}

pub fn pill(tone: &str, label: impl Into<String>) -> AnyView {
    view! { <span class=format!("pill {tone}")>{label.into()}</span> }.into_any()
}

pub fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Neutral => "neutral",
        Tone::Info => "info",
        Tone::Warning => "warn",
        Tone::Bad => "bad",
    }
}
