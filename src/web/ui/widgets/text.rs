//! Text from a run. It reaches the page as text nodes, never as markup.

use std::sync::Arc;

use leptos::prelude::*;

use super::button;
use crate::base::figures::size;
use crate::select::match_ranges;
use crate::web::content::long_text::{Pieces, is_long};

const MAX_HIGHLIGHTS: usize = 300;
const PIECES_PER_CLICK: usize = 4;

/// `text`, with the matches of `needles` marked.
pub fn highlighted(text: &str, needles: &[String]) -> AnyView {
    let mut nodes = Vec::new();
    let mut done = 0;
    for place in match_ranges(text, needles).into_iter().take(MAX_HIGHLIGHTS) {
        nodes.push(text[done..place.start].to_string().into_any());
        nodes.push(view! { <mark>{text[place.clone()].to_string()}</mark> }.into_any());
        done = place.end;
    }
    nodes.push(text[done..].to_string().into_any());
    nodes.into_any()
}

/// A text of any length. The middle of a very long one is folded, and unfolds a few pieces at a time.
#[component]
pub fn LongText(
    text: String,
    #[prop(optional)] needles: Vec<String>,
    #[prop(default = "text")] class: &'static str,
) -> impl IntoView {
    if !is_long(&text) {
        return view! {
            <div class=class dir="auto">
                {highlighted(&text, &needles)}
            </div>
        }
        .into_any();
    }
    let first_match_byte = match_ranges(&text, &needles).first().map(|place| place.start);
    let pieces = Arc::new(Pieces::new(&text, first_match_byte));
    let leading = RwSignal::new(1);
    let shown = {
        let pieces = Arc::clone(&pieces);
        move || pieces.shown(leading.get())
    };
    let piece = move |index: usize| {
        let content = highlighted(&text[pieces.range(index)], &needles);
        view! {
            <Gap pieces=Arc::clone(&pieces) before=index leading />
            <div class="piece">{content}</div>
        }
    };
    view! {
        <div class=class dir="auto">
            <For each=shown key=|index| *index children=piece />
        </div>
    }
    .into_any()
}

/// Stands in for the folded text before a piece, when there is any.
#[component]
fn Gap(pieces: Arc<Pieces>, before: usize, leading: RwSignal<usize>) -> impl IntoView {
    let piece_count = pieces.count();
    let show_more = move || leading.update(|leading| *leading += PIECES_PER_CLICK);
    let show_all = move || leading.set(piece_count);
    move || {
        let hidden_bytes = pieces.hidden_bytes_before(before, leading.get());
        (hidden_bytes > 0).then(|| {
            view! {
                <div class="gap">
                    {format!("{} more ", size(hidden_bytes as u64))} {button("link", "Show more", show_more)}
                    {button("link", "Show all", show_all)}
                </div>
            }
        })
    }
}

/// Names and values, in two columns.
pub fn properties(pairs: Vec<(String, String)>) -> AnyView {
    let pair = |(name, value): (String, String)| {
        view! {
            <dt dir="auto">{name}</dt>
            <dd dir="auto">{value}</dd>
        }
    };
    view! { <dl class="properties">{pairs.into_iter().map(pair).collect_view()}</dl> }.into_any()
}
