//! A list of buttons of one height, of which only those in view are drawn.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;

use super::{draw_rows, items_in_view, px, scroll_offset_for, show_nearest, until_drawn, use_viewport};
use crate::web::memo::Memo;
use crate::web::ui::app::app;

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
    /// Whenever this notifies, its row is scrolled into view.
    #[prop(optional, into)]
    revealed: Signal<Option<usize>>,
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
    let app = app();
    Effect::new(move |_| {
        let (Some(index), Some(scroller)) = (revealed.get(), scroller.get()) else { return };
        app.spawn_until_cleanup(async move {
            until_drawn().await;
            let top_px = index as f64 * ROW_PX;
            let (offset_px, height_px) = (scroller.scroll_top().into(), scroller.client_height().into());
            scroller.set_scroll_top(scroll_offset_for(offset_px, height_px, top_px..top_px + ROW_PX, (0.0, 0.0)));
            app.settled().await;
            if let Ok(Some(row)) = scroller.query_selector("[aria-current]") {
                show_nearest(&row);
            }
        });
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
        .into_any()
    };
    let drawn = Memo::new(move || {
        let wanted = rows.get();
        wanted.start..wanted.end.min(total.get())
    });
    let items = NodeRef::new();
    draw_rows(items, drawn, Callback::new(row));
    let height = move || px(total.get() as f64 * ROW_PX);
    view! {
        <div class="list short" node_ref=scroller>
            <ol node_ref=items style:height=height></ol>
        </div>
    }
}
