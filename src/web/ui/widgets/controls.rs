//! Inputs, each bound to a value and a way to change it.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{FocusEvent, HtmlElement, KeyboardEvent, Node};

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
    let (app, keystrokes) = (app(), StoredValue::new(0_u32));
    let on_input = move |event| {
        keystrokes.update_value(|count| *count += 1);
        let (text, keystroke) = (event_target_value(&event), keystrokes.get_value());
        app.spawn(async move {
            time::sleep(TYPING_PAUSE_MS).await;
            if keystrokes.try_get_value() == Some(keystroke) {
                set.run((text,));
            }
        });
    };
    view! {
        <input type="search" class="field search" dir="auto" spellcheck="false" autocomplete="off" aria-label=label
            placeholder=placeholder list=list prop:value=value on:input=on_input />
    }
}

/// Empty, or anything but a number, is `None`.
#[component]
pub fn NumberField(
    label: &'static str,
    #[prop(into)] placeholder: Signal<String>,
    #[prop(into)] value: Signal<Option<f64>>,
    #[prop(into)] set: Callback<(Option<f64>,)>,
) -> impl IntoView {
    let on_change = move |event| {
        let text = event_target_value(&event).trim().replace(',', ".").replace('−', "-");
        set.run((text.parse().ok().filter(|number: &f64| number.is_finite()),));
    };
    view! {
        <input type="text" inputmode="decimal" class="field number" aria-label=label placeholder=placeholder
            prop:value=move || value.get().map(|number| number.to_string()).unwrap_or_default() on:change=on_change />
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
    let option = move |(index, text): (usize, String)| view! { <option value=index prop:selected=move || chosen.get() == index>{text}</option> };
    view! {
        <select class="field" aria-label=label on:change=move |event| choose.run((event_target_value(&event).parse().unwrap_or(0),))>
            {move || options.get().into_iter().enumerate().map(option).collect_view()}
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
    let chosen =
        Signal::derive(move || components.read().iter().position(|name| *name == *value.read()).map_or(0, |at| at + 1));
    let choose = move |at: usize| {
        set.run((at.checked_sub(1).map(|at| components.read_untracked()[at].clone()).unwrap_or_default(),))
    };
    view! { <Select label options chosen choose /> }
}

#[component]
pub fn Segments(
    label: &'static str,
    options: &'static [&'static str],
    #[prop(into)] chosen: Signal<usize>,
    #[prop(into)] choose: Callback<(usize,)>,
) -> impl IntoView {
    let segment = move |(index, &text): (usize, &&'static str)| {
        view! { <button type="button" aria-pressed=move || (chosen.get() == index).to_string() on:click=move |_| choose.run((index,))>{text}</button> }
    };
    view! { <div class="segments" role="group" aria-label=label>{options.iter().enumerate().map(segment).collect_view()}</div> }
}

/// A button that opens a list of buttons.
#[component]
pub fn Menu(label: &'static str, #[prop(optional, into)] name: Option<String>, children: ChildrenFn) -> impl IntoView {
    let (is_open, root, opener) =
        (RwSignal::new(false), NodeRef::<leptos::html::Div>::new(), NodeRef::<leptos::html::Button>::new());
    let close = move || {
        opener.get_untracked().map(|opener| opener.focus());
        is_open.try_set(false);
    };
    let on_focus_out = move |event: FocusEvent| {
        let next = event.related_target().and_then(|target| target.dyn_into::<Node>().ok());
        if root.try_get_untracked().flatten().is_some_and(|root| !root.contains(next.as_ref())) {
            is_open.set(false);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let (current, Some(root)) = (event_target::<HtmlElement>(&event), root.get_untracked()) else { return };
        let next = match event.key().as_str() {
            _ if !is_open.get_untracked() => return,
            "Escape" => None,
            "ArrowDown" if current.has_attribute("aria-expanded") => {
                root.query_selector(".menu-list button").ok().flatten()
            }
            "ArrowDown" => current.next_element_sibling().or(Some(current.into())),
            "ArrowUp" => current.previous_element_sibling().or(Some(current.into())),
            _ => return,
        };
        event.prevent_default();
        next.map_or_else(close, |next| drop(next.unchecked_into::<HtmlElement>().focus()));
    };
    view! {
        <div class="menu" node_ref=root on:focusout=on_focus_out on:keydown=on_key>
            <button type="button" class="button" node_ref=opener aria-label=name aria-expanded=move || is_open.get().to_string()
                on:click=move |_| is_open.update(|open| *open = !*open)>{label}</button>
            // Pressing keeps the focus where it is, since Safari gives none to a button.
            {move || is_open.get().then(|| view! {
                <div class="menu-list" on:mousedown=|event| event.prevent_default() on:click=move |_| close()>{children()}</div>
            })}
        </div>
    }
}
