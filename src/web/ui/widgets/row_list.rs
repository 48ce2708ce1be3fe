//! A list of buttons of one height, of which only those in view are drawn.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;

use super::{px, span, use_viewport};

const ROW_PX: f64 = 36.0;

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
        let wanted = span(viewport.get().top_px, viewport.get().height_px.max(500.0), ROW_PX, 8);
        rows.maybe_update(|rows| std::mem::replace(rows, wanted.clone()) != wanted);
    });
    let row = move |index: usize| {
        view! {
            <li aria-posinset=index + 1 aria-setsize=total style:top=px(index as f64 * ROW_PX)>
                <button type="button" class="list-row" aria-current=move || (current.get() == Some(index)).then_some("true") on:click=move |_| open.run((index,))>
                    {move || content.run(index).unwrap_or_else(|| view! { <span class="visually-hidden">"Loading"</span> }.into_any())}
                </button>
            </li>
        }
    };
    view! {
        <div class="list short" node_ref=scroller>
            <ol style:height=move || px(total.get() as f64 * ROW_PX)>
                <For each=move || { rows.get().start..rows.get().end.min(total.get()) } key=|index| *index children=row />
            </ol>
        </div>
    }
}
