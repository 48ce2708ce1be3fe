//! Names and values from a record, of any number and size.

use leptos::prelude::*;

use super::{LongText, button, highlighted};
use crate::base::figures::{count, counted};
use crate::run::{collapse_space, excerpt};
use crate::select::match_ranges;
use crate::web::content::transcript::{Fields, embedded_image};

/// Instructions and tool results longer than this start folded, so that the model's own words stay in view.
const FOLD_BYTES: usize = 700;
const FOLD_LINES: usize = 12;
const FOLDED_PREVIEW_CHARS: usize = 240;
const FOLDED_PREVIEW_LINES: usize = 6;
const PAGE_FIELDS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    Prose,
    Code,
}

fn is_long(text: &str) -> bool {
    text.len() > FOLD_BYTES || text.lines().count() > FOLD_LINES
}

/// A long text starts as its first lines, unless it holds a match.
pub fn folded(text: String, needles: &[String], kind: TextKind) -> AnyView {
    let is_long = is_long(&text);
    let is_open = RwSignal::new(!is_long || !match_ranges(&text, needles).is_empty());
    let start = excerpt(&text, FOLDED_PREVIEW_CHARS);
    let preview = match kind {
        TextKind::Prose => collapse_space(&start),
        TextKind::Code => start.split_inclusive('\n').take(FOLDED_PREVIEW_LINES).collect(),
    };
    let class = if kind == TextKind::Code { "text code" } else { "text" };
    let characters = text.chars().count();
    let needles = needles.to_vec();
    let content = move || {
        if is_open.get() {
            view! { <LongText text=text.clone() needles=needles.clone() class /> }
        } else {
            view! { <LongText text=preview.clone() class /> }
        }
    };
    let label = move || {
        if is_open.get() { "Show less".into() } else { format!("Show all {} characters", count(characters)) }
    };
    view! {
        {content}
        {is_long.then(|| fold_switch(is_open, Box::new(label)))}
    }
    .into_any()
}

fn fold_switch(is_open: RwSignal<bool>, label: Box<dyn Fn() -> String + Send>) -> AnyView {
    let flip = move |_| is_open.update(|is_open| *is_open = !*is_open);
    view! {
        <button type="button" class="link fold" aria-expanded=move || is_open.get().to_string() on:click=flip>
            {move || label()}
        </button>
    }
    .into_any()
}

/// In two columns. A long value is folded, and one that is an image is shown as one.
pub fn fields(all: Fields, needles: &[String]) -> AnyView {
    if all.is_empty() {
        return ().into_any();
    }
    let total = all.len();
    let matched = all.iter().position(|(_, value)| !match_ranges(value, needles).is_empty());
    let shown = RwSignal::new(PAGE_FIELDS.max(matched.map_or(0, |index| index + 1)));
    let needles = needles.to_vec();
    let pair = move |index: usize| {
        let (name, value) = &all[index];
        let content = match embedded_image(value) {
            Some(address) => view! { <img src=address alt=format!("The image in {name}") /> }.into_any(),
            None if is_long(value) => folded(value.clone(), &needles, TextKind::Code),
            None => highlighted(value, &needles),
        };
        view! {
            <dt dir="auto">{name.clone()}</dt>
            <dd dir="auto">{content}</dd>
        }
    };
    let more = move || {
        let left = total.saturating_sub(shown.get());
        let show_more = move || shown.update(|shown| *shown *= 4);
        (left > 0).then(|| button("link fold", format!("Show more ({} left)", counted(left, "field")), show_more))
    };
    view! {
        <dl class="properties">
            <For each=move || 0..shown.get().min(total) key=|index| *index children=pair />
        </dl>
        {more}
    }
    .into_any()
}

/// [`fields`] behind a link, unless one of them holds a match.
pub fn folded_fields(label: String, all: Fields, needles: &[String]) -> AnyView {
    if all.is_empty() {
        return ().into_any();
    }
    let is_open = RwSignal::new(all.iter().any(|(_, value)| !match_ranges(value, needles).is_empty()));
    let needles = needles.to_vec();
    view! {
        {fold_switch(is_open, Box::new(move || label.clone()))}
        {move || is_open.get().then(|| fields(all.clone(), &needles))}
    }
    .into_any()
}
