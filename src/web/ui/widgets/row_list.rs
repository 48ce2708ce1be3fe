//! A list of buttons of one height, of which only those in view are drawn.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;

use super::{items_in_view, px, use_viewport};

const ROW_PX: f64 = 36.0;
/// Rows are drawn for at least this height, since a list that is still empty has none.
const MIN_HEIGHT_PX: f64 = 500.0;
const BLOCK_ROWS: usize = 8;

#[component]
pub fn RowList(
    #[prop(into)] total: Signal<usize>,
    /// Set to the rows that are wanted.
    rows: RwSignal<Range<usize>>,
    /// `None` while a row is on its way.
    content: Callback<usize, Option<AnyView>>,
    #[prop(into)] current: Signal<Option<usize>>,
    #[prop(into)] open: Callback<(usize,)>,
) -> impl IntoView {
    let scroller = NodeRef::<Div>::new();
    let viewport = use_viewport(scroller);
    Effect::new(move |_| {
        let viewport = viewport.get();
        let wanted = items_in_view(viewport.top_px, viewport.height_px.max(MIN_HEIGHT_PX), ROW_PX, BLOCK_ROWS);
        if rows.get_untracked() != wanted {
            rows.set(wanted);
        }
    });
    let row = move |index: usize| {
        let is_current = move || (current.get() == Some(index)).then_some("true");
        let content = move || match content.run(index) {
            Some(content) => content,
            None => view! { <span class="visually-hidden">"Loading"</span> }.into_any(),
        };
        view! {
            <li aria-posinset=index + 1 aria-setsize=total style:top=px(index as f64 * ROW_PX)>
                <button type="button" class="list-row" aria-current=is_current on:click=move |_| open.run((index,))>
                    {content}
                </button>
            </li>
        }
    };
    let drawn = move || {
        let wanted = rows.get();
        wanted.start..wanted.end.min(total.get())
    };
    let height = move || px(total.get() as f64 * ROW_PX);
    view! {
        <div class="list short" node_ref=scroller>
            <ol style:height=height>
                <For each=drawn key=|index| *index children=row />
            </ol>
        </div>
    }
}
