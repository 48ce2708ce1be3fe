//! Ways to show a status: a coloured pill, an error, or that there is nothing yet.

use leptos::prelude::*;

use crate::report::Tone;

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
