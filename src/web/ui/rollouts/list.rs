//! The list itself. It draws only the rows in view, and leaves a gap under the prompt whose heatmap is open.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::heatmap::Heatmap;
use super::rows::{head, row_content};
use crate::engine::RolloutKey;
use crate::engine::queries::listing::ListWindow;
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{Cursor, data_of, empty_state, failure, px, reveal, span, use_viewport};
use crate::web::view::Scope;

const ROW_PX: f64 = 36.0;
/// Browsers cap an element's height, Firefox at about 17 million pixels. Past this, a pixel of scroll covers more.
const MAX_HEIGHT_PX: f64 = 8e6;

#[component]
pub fn List(needles: RwSignal<Vec<String>>) -> impl IntoView {
    let (app, scroller) = (app(), NodeRef::<Div>::new());
    let viewport = use_viewport(scroller);
    let (selection, by_prompt) = (Memo::new(move || app.selection()), app.of_view(|view| !view.is_flat));
    let (open_prompt, open_rollout) =
        (app.of_view(|view| view.prompt.clone()), app.of_view(|view| view.rollout.clone()));
    let locate = Memo::new(move || match by_prompt.get() {
        true => open_prompt.get().map(|(split, prompt)| RolloutKey { split, prompt, ..RolloutKey::default() }),
        false => open_rollout.get(),
    });

    let (total, gap_row, heatmap_px) = (RwSignal::new(0), RwSignal::new(None::<usize>), RwSignal::new(0.0));
    let top_of = move |row: usize| {
        row as f64 * ROW_PX + gap_row.get().filter(|&gap_row| gap_row < row).map_or(0.0, |_| heatmap_px.get())
    };
    let full_px = move || top_of(total.get());
    let stretch =
        move || ((full_px() - viewport.get().height_px) / (MAX_HEIGHT_PX - viewport.get().height_px)).max(1.0);
    let offset_px = Memo::new(move || viewport.get().top_px * stretch());
    let shift_px = Memo::new(move || offset_px.get() - viewport.get().top_px);
    let rows = Memo::new(move || {
        let past_gap_px =
            gap_row.get().map_or(0.0, |row| (offset_px.get() - row as f64 * ROW_PX).clamp(0.0, heatmap_px.get()));
        span(offset_px.get() - past_gap_px, viewport.get().height_px.max(300.0), ROW_PX, 6)
    });
    let listing = app.watch(move || {
        Some(ListWindow {
            selection: selection.get(),
            by_prompt: by_prompt.get(),
            rows: rows.get(),
            locate: locate.get(),
        })
    });
    Effect::new(move |_| {
        let listing = listing.get();
        total.set(listing.as_ref().map_or(0, |listing| listing.total));
        gap_row.set(listing.as_ref().filter(|listing| listing.by_prompt).and_then(|listing| listing.located));
    });
    let searched = listing.part(|listing| listing.needles.clone());
    Effect::new(move |_| needles.set(searched.get()));

    let show_row = move |row: usize, extent_px: f64| {
        untrack(|| {
            let offset =
                reveal(offset_px.get(), viewport.get().height_px, top_of(row)..top_of(row) + extent_px, (0.0, 0.0));
            if let Some(scroller) = scroller.get() {
                scroller.set_scroll_top((f64::from(offset) / stretch()).round() as i32);
            }
        });
    };
    Effect::new(move |before: Option<()>| {
        selection.track();
        by_prompt.track();
        if let Some(scroller) = before.and(scroller.get_untracked()).filter(|_| viewport.get_untracked().top_px > 0.0) {
            scroller.set_scroll_top(0);
        }
    });
    // What was just opened, by a click or by a link, is brought into view. A live run that reorders rows moves nothing.
    Effect::new(move |_| {
        if locate.read().is_some() {
            app.spawn(async move {
                app.settled().await;
                if let Some(row) = listing.peek().and_then(|listing| listing.located) {
                    show_row(row, ROW_PX + gap_row.get_untracked().map_or(0.0, |_| heatmap_px.get_untracked()));
                }
            });
        }
    });

    let choose = move |key: RolloutKey| {
        let prompt = Some((key.split, key.prompt.clone()));
        app.navigate(|view| match view.is_flat {
            true => view.rollout = Some(key),
            false => view.prompt = prompt.filter(|prompt| view.prompt.as_ref() != Some(prompt)),
        });
    };
    let on_key = move |event: KeyboardEvent| {
        let is_vertical = !matches!(event.key().as_str(), "ArrowLeft" | "ArrowRight");
        let at = data_of(&event, "index").filter(|_| is_vertical).map(|row| Cursor { row, column: 0 });
        let Some(Cursor { row, .. }) = at.and_then(|at| at.after(&event, total.get_untracked(), 1)) else { return };
        show_row(row, ROW_PX);
        let focus = move || {
            let button: HtmlElement =
                scroller.try_get_untracked()??.query_selector(&format!("[data-index='{row}']")).ok()??.unchecked_into();
            let listing = listing.peek()?;
            let excerpt_row = &listing.rows.get(row.checked_sub(listing.first_row)?)?.rollout;
            if !listing.by_prompt && open_rollout.read_untracked().is_some() {
                app.adjust(|view| view.rollout = Some(excerpt_row.key.clone()));
            }
            button.focus().ok()
        };
        if focus().is_none() {
            app.spawn(async move {
                app.settled().await;
                focus();
            });
        }
    };
    let (shows_split, shown_by_prompt) =
        (app.of_view(|view| view.scope == Some(Scope::Both)), listing.part(|listing| listing.by_prompt));
    let row = move |index: usize| {
        let entry = Memo::new(move || {
            listing.get().and_then(|listing| listing.rows.get(index.checked_sub(listing.first_row)?).cloned())
        });
        let key = Memo::new(move || entry.read().as_ref().map(|row| row.rollout.key.clone()));
        let prompt = Memo::new(move || key.get().map(|key| (key.split, key.prompt)));
        let is_expanded = Memo::new(move || gap_row.get() == Some(index) && prompt.get() == open_prompt.get());
        view! {
            <li aria-posinset=index + 1 aria-setsize=move || total.get() style:top=move || px(top_of(index) - shift_px.get())>
                <button type="button" class="list-row" data-index=index aria-expanded=move || shown_by_prompt.get().then(|| is_expanded.get().to_string())
                    aria-current=move || (!shown_by_prompt.get() && key.read().is_some() && key.get() == open_rollout.get()).then_some("true")
                    aria-label=move || key.read().is_none().then_some("Loading") on:click=move |_| key.get_untracked().into_iter().for_each(choose)>
                    {move || entry.get().map(|row| row_content(app, row.rollout, shown_by_prompt.get().then_some(row.trend), shows_split.get(), &searched.read()))}
                </button>
                {move || prompt.get().filter(|_| is_expanded.get()).map(|(split, prompt)| view! { <Heatmap split prompt height_px=heatmap_px /> })}
            </li>
        }
    };
    let is_empty = listing.part(|listing| listing.total == 0);
    let nothing = move || {
        let summary = app.summary.get()?;
        Some(match selection.read().split {
            Some(crate::run::Split::Train) if summary.train.rollouts == 0 => empty_state(
                "No training rollouts",
                summary.why_no_training_rollouts.clone().unwrap_or("These files hold validation answers only.".into()),
            ),
            Some(crate::run::Split::Eval) if summary.eval.rollouts == 0 => {
                empty_state("No validation answers", "These files hold training rollouts only.")
            }
            _ => empty_state("Nothing matches", "Try other words, a wider range of rewards, or the other split."),
        })
    };
    view! {
        {move || head(shown_by_prompt.get(), total.get())}
        {failure(listing.failure)}
        <div class="list" node_ref=scroller on:keydown=on_key>
            <ol style:height=move || px(full_px().min(MAX_HEIGHT_PX))>
                <For each=move || { rows.get().start..rows.get().end.min(total.get()) } key=|index| *index children=row />
            </ol>
            {move || is_empty.get().then(nothing)}
        </div>
    }
}
