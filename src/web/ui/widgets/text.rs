//! Text from a run. It reaches the page as text nodes, never as markup.

use leptos::prelude::*;

use super::button;
use crate::base::figures::size;
use crate::select::match_ranges;

/// Laying out this much takes a few milliseconds. A longer text is shown a piece at a time.
const PIECE_BYTES: usize = 12_000;

pub fn highlighted(text: &str, needles: &[String]) -> AnyView {
    const MAX_MARKS: usize = 300;
    let (mut pieces, mut at) = (Vec::new(), 0);
    for place in match_ranges(text, needles).into_iter().take(MAX_MARKS) {
        pieces.push(text[at..place.start].to_string().into_any());
        pieces.push(view! { <mark>{text[place.clone()].to_string()}</mark> }.into_any());
        at = place.end;
    }
    pieces.push(text[at..].to_string().into_any());
    pieces.into_any()
}

#[component]
pub fn LongText(
    text: String,
    #[prop(optional)] needles: Vec<String>,
    #[prop(default = "text")] class: &'static str,
) -> impl IntoView {
    if text.len() <= 2 * PIECE_BYTES {
        return view! { <div class=class dir="auto">{highlighted(&text, &needles)}</div> }.into_any();
    }
    let pieces = cut(&text);
    let last = pieces.len() - 1;
    // The end is where a model gives its answer, so it is shown from the start, as is the first match.
    let first_match = match_ranges(&text, &needles)
        .first()
        .and_then(|place| pieces.iter().position(|piece| piece.contains(&place.start)));
    let (shown, hidden_from) = (RwSignal::new(1), StoredValue::new(pieces.clone()));
    let is_shown = move |index: &usize| *index < shown.get() || *index == last || Some(*index) == first_match;
    let piece = move |index: usize| {
        let follows_gap = move || index > 0 && !is_shown(&(index - 1));
        let gap = move || {
            let hidden_bytes = hidden_from
                .with_value(|pieces| pieces[index].start.saturating_sub(pieces[shown.get().min(index)].start));
            view! {
                <div class="gap">
                    {format!("{} more ", size(hidden_bytes as u64))}
                    {button("link", "Show more", move || shown.update(|shown| *shown += 4))}
                    {button("link", "Show all", move || shown.set(last))}
                </div>
            }
        };
        view! { {move || follows_gap().then(gap)} <div class="piece">{highlighted(&text[pieces[index].clone()], &needles)}</div> }
    };
    view! { <div class=class dir="auto"><For each=move || Vec::from_iter((0..=last).filter(is_shown)) key=|index| *index children=piece /></div> }.into_any()
}

/// Cuts at line ends where there are any.
fn cut(text: &str) -> Vec<std::ops::Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let limit = text.ceil_char_boundary(start + PIECE_BYTES);
        let line_end = text[start..limit].rfind('\n').filter(|&at| at > PIECE_BYTES / 2 && limit < text.len());
        let end = line_end.map_or(limit, |at| start + at + 1);
        pieces.push(start..end);
        start = end;
    }
    pieces
}

/// Names and values, in two columns.
pub fn properties(pairs: Vec<(String, String)>) -> AnyView {
    let pair = |(name, value): (String, String)| view! { <dt dir="auto">{name}</dt><dd dir="auto">{value}</dd> };
    view! { <dl class="properties">{pairs.into_iter().map(pair).collect_view()}</dl> }.into_any()
}
