//! Inputs, each bound to a value and a way to change it.
//!
//! A callback's argument is a tuple of one, because Leptos converts a plain closure only to that form.

use leptos::prelude::*;

use crate::web::input::number::parse_number;
use crate::web::platform::time;
use crate::web::ui::app::app;

/// Long enough that a word is searched for once, not letter by letter.
const TYPING_PAUSE_MS: f64 = 160.0;

#[component]
pub fn SearchBox(
    label: &'static str,
    #[prop(into)] placeholder: Signal<String>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] set: Callback<(String,)>,
    /// The id of a list of suggestions.
    #[prop(optional)]
    list: Option<&'static str>,
) -> impl IntoView {
    let app = app();
    let keystrokes = StoredValue::new(0_u32);
    let on_input = move |event| {
        keystrokes.update_value(|count| *count += 1);
        let keystroke = keystrokes.get_value();
        let text = event_target_value(&event);
        app.spawn(async move {
            time::sleep(TYPING_PAUSE_MS).await;
            let is_latest = keystrokes.try_get_value() == Some(keystroke);
            if is_latest {
                set.run((text,));
            }
        });
    };
    view! {
        <input
            type="search"
            class="field search"
            dir="auto"
            spellcheck="false"
            autocomplete="off"
            aria-label=label
            placeholder=placeholder
            list=list
            prop:value=value
            on:input=on_input
        />
    }
}

/// Empty is `None`. Anything else that is no number sets nothing, and says so.
#[component]
pub fn NumberField(
    label: &'static str,
    #[prop(into)] placeholder: Signal<String>,
    #[prop(into)] value: Signal<Option<f64>>,
    #[prop(into)] set: Callback<(Option<f64>,)>,
) -> impl IntoView {
    let text = move || value.get().map(|number| number.to_string()).unwrap_or_default();
    let is_invalid = RwSignal::new(false);
    Effect::new(move |_| {
        value.track();
        is_invalid.set(false);
    });
    let on_change = move |event| {
        let typed = event_target_value(&event);
        let number = parse_number(&typed);
        is_invalid.set(number.is_none() && !typed.trim().is_empty());
        if !is_invalid.get_untracked() {
            set.run((number,));
        }
    };
    let complaint = move || {
        is_invalid.get().then(|| {
            view! {
                <span class="not-a-number" role="alert">
                    "Not a number"
                </span>
            }
        })
    };
    view! {
        <input
            type="text"
            inputmode="decimal"
            class="field number"
            aria-label=label
            placeholder=placeholder
            aria-invalid=move || is_invalid.get().then_some("true")
            prop:value=text
            on:change=on_change
        />
        {complaint}
    }
}

/// `chosen` and `choose` go by position in `options`.
#[component]
pub fn Select(
    #[prop(into)] label: String,
    #[prop(into)] options: Signal<Vec<String>>,
    #[prop(into)] chosen: Signal<usize>,
    #[prop(into)] choose: Callback<(usize,)>,
) -> impl IntoView {
    let option = move |(index, text): (usize, String)| {
        let is_chosen = move || chosen.get() == index;
        view! {
            <option value=index prop:selected=is_chosen>
                {text}
            </option>
        }
    };
    let options = move || options.get().into_iter().enumerate().map(option).collect_view();
    let on_change = move |event| choose.run((event_target_value(&event).parse().unwrap_or(0),));
    view! {
        <select class="field" aria-label=label on:change=on_change>
            {options}
        </select>
    }
}

/// The total reward, which is the empty name, or one of the run's components.
#[component]
pub fn ComponentChoice(
    label: &'static str,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] set: Callback<(String,)>,
) -> impl IntoView {
    let components = app().of_summary(|summary| summary.components.clone());
    let options = Signal::derive(move || ["total reward".into()].into_iter().chain(components.get()).collect());
    let chosen = Signal::derive(move || {
        let component = components.read().iter().position(|name| *name == *value.read());
        component.map_or(0, |index| index + 1)
    });
    let choose = move |option: usize| {
        let name = option.checked_sub(1).and_then(|index| components.read_untracked().get(index).cloned());
        set.run((name.unwrap_or_default(),));
    };
    view! { <Select label options chosen choose /> }
}

/// A row of buttons, of which one is pressed.
#[component]
pub fn Segments(
    label: &'static str,
    options: &'static [&'static str],
    #[prop(into)] chosen: Signal<usize>,
    #[prop(into)] choose: Callback<(usize,)>,
) -> impl IntoView {
    let segment = move |(index, text): (usize, &'static str)| {
        let pressed = move || (chosen.get() == index).to_string();
        view! {
            <button type="button" aria-pressed=pressed on:click=move |_| choose.run((index,))>
                {text}
            </button>
        }
    };
    let segments = options.iter().copied().enumerate().map(segment).collect_view();
    view! {
        <div class="segments" role="group" aria-label=label>
            {segments}
        </div>
    }
}
