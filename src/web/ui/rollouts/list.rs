//! The list itself. It draws only the rows in view, and leaves a gap under the prompt whose heatmap is open.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::heatmap::Heatmap;
use super::rows::{head, row_content};
use super::scroll::ListScroll;
use crate::engine::RolloutKey;
use crate::engine::queries::listing::{Anchor, ListRow, ListWindow, Listing};
use crate::engine::queries::summary::Summary;
use crate::run::Split;
use crate::select::Selection;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{Cursor, data_index, draw_rows, empty_state, failure, focus_in_place, px};
use crate::web::view::{Scope, ViewState};

/// What the list shares with its rows.
#[derive(Clone, Copy)]
struct ListState {
    app: App,
    scroll: ListScroll,
    listing: QueryResult<Listing>,
    /// Of the rows on screen, which lag behind the view while an answer is awaited.
    by_prompt: Memo<bool>,
    needles: Memo<Vec<String>>,
    shows_split: Memo<bool>,
    open_prompt: Memo<Option<(Split, String)>>,
    open_rollout: Memo<Option<RolloutKey>>,
    /// The row that keys have moved to and that is not drawn yet. Meanwhile the list itself has the focus.
    awaited_row: StoredValue<Option<usize>>,
}

#[component]
pub fn List(
    /// Set to the texts that are searched for.
    needles: RwSignal<Vec<String>>,
) -> impl IntoView {
    let app = app();
    let scroller = NodeRef::<Div>::new();
    let scroll = ListScroll::new(scroller);
    let selection = Memo::new(move || app.selection());
    let wants_prompts = app.of_view(|view| !view.is_flat);
    let open_row = app.of_view(open_row_key);
    let last_listing = StoredValue::new(None::<Arc<Listing>>);
    let listing = app.watch(move || {
        let (selection, by_prompt) = (selection.get(), wants_prompts.get());
        // At the top, the reader is watching for new rows.
        let scrolled = last_listing.get_value().filter(|_| scroll.is_scrolled());
        let same_list = scrolled.filter(|last| last.selection == selection && last.by_prompt == by_prompt);
        let anchors = same_list.map(|last| anchors_in(&last)).unwrap_or_default();
        Some(ListWindow { selection, by_prompt, rows: scroll.rows_in_view.get(), locate: open_row.get(), anchors })
    });
    let list = ListState {
        app,
        scroll,
        listing,
        by_prompt: listing.part(|listing| listing.by_prompt),
        needles: listing.part(|listing| listing.needles.clone()),
        shows_split: app.of_view(|view| view.scope == Some(Scope::Both)),
        open_prompt: app.of_view(|view| view.prompt.clone()),
        open_rollout: app.of_view(|view| view.rollout.clone()),
        awaited_row: StoredValue::new(None),
    };

    Effect::new(move |_| {
        let listing = listing.get();
        last_listing.set_value(listing.clone());
        if let Some(listing) = listing.as_ref().filter(|listing| listing.shift_rows != 0) {
            app.spawn(list.keep_place(listing.shift_rows));
        }
        scroll.row_count.set(listing.as_ref().map_or(0, |listing| listing.total));
        scroll.heatmap_row.set(listing.filter(|listing| listing.by_prompt).and_then(|listing| listing.located));
    });
    Effect::new(move |_| {
        if listing.get().is_some()
            && let Some(row) = list.awaited_row()
        {
            list.focus_row(row);
        }
    });
    Effect::new(move |_| needles.set(list.needles.get()));
    // A list of what is not yet marked keeps its place as rows are marked.
    let asked = Memo::new(move || Selection { marks: None, ..selection.get() });
    Effect::new(move |earlier_run: Option<()>| {
        asked.track();
        wants_prompts.track();
        if earlier_run.is_some() {
            scroll.scroll_to_top();
        }
    });
    // What was just opened, by a click or a link, is brought into view. A live run that reorders rows moves nothing.
    Effect::new(move |_| {
        if open_row.read().is_some() {
            app.spawn_until_cleanup(async move {
                // Twice, since a heatmap has no height until its row is in view.
                for _ in 0..2 {
                    app.settled().await;
                    if let Some(row) = listing.peek().and_then(|listing| listing.located) {
                        scroll.reveal_row_and_heatmap(row);
                    }
                }
            });
        }
    });

    let drawn_rows = Memo::new(move || {
        let rows = scroll.rows_in_view.get();
        rows.start..rows.end.min(scroll.row_count.get())
    });
    let items = NodeRef::new();
    draw_rows(items, drawn_rows, Callback::new(move |index| view! { <Row list index /> }.into_any()));
    let is_empty = listing.part(|listing| listing.total == 0);
    let empty_notice = move || {
        if !is_empty.get() {
            return None;
        }
        let summary = app.summary.get()?;
        Some(why_empty(&summary, selection.read().split))
    };
    view! {
        {move || head(list.by_prompt.get(), scroll.row_count.get())}
        {failure(listing.failure)}
        <div class="list" node_ref=scroller tabindex="-1" on:keydown=move |event| list.move_focus(&event)>
            <ol node_ref=items style:height=move || px(scroll.element_height_px())></ol>
            {empty_notice}
        </div>
    }
}

#[component]
fn Row(list: ListState, index: usize) -> impl IntoView {
    let ListState { app, scroll, listing, by_prompt, needles, shows_split, open_prompt, open_rollout, .. } = list;
    let row = Memo::new(move || row_at(&*listing.get()?, index).cloned());
    let key = Memo::new(move || row.read().as_ref().map(|row| row.rollout.key.clone()));
    let prompt = Memo::new(move || key.get().map(|key| (key.split, key.prompt)));
    let is_expanded = Memo::new(move || scroll.heatmap_row.get() == Some(index) && prompt.get() == open_prompt.get());
    let is_current = move || !by_prompt.get() && key.read().is_some() && key.get() == open_rollout.get();
    let on_click = move |_| {
        if let Some(key) = key.get_untracked() {
            app.navigate(|view| choose_row(view, key));
        }
    };
    let content = move || {
        let ListRow { rollout, trend } = row.get()?;
        Some(row_content(app, rollout, by_prompt.get().then_some(trend), shows_split.get(), &needles.read()))
    };
    let heatmap = move || {
        let (split, prompt) = prompt.get()?;
        is_expanded.get().then(|| view! { <Heatmap split prompt height_px=scroll.heatmap_height_px /> })
    };
    view! {
        <li
            aria-posinset=index + 1
            aria-setsize=move || scroll.row_count.get()
            style:top=move || px(scroll.row_top_px(index))
        >
            <button
                type="button"
                class="list-row"
                data-index=index
                aria-expanded=move || by_prompt.get().then(|| is_expanded.get().to_string())
                aria-current=move || is_current().then_some("true")
                aria-label=move || key.read().is_none().then_some("Loading")
                on:click=on_click
            >
                {content}
            </button>
            {heatmap}
        </li>
    }
}

impl ListState {
    /// Scrolls with the rows that new steps have moved, and takes the focus along.
    fn keep_place(self, shift_rows: isize) -> impl Future<Output = ()> {
        let scrolled = self.scroll.scroll_with_rows(shift_rows);
        // Focusing a row that is out of sight would scroll to it.
        let focused_row = self.focused_row().filter(|&row| self.scroll.is_in_sight(row));
        async move {
            scrolled.await;
            if let Some(row) = focused_row {
                self.app.settled().await;
                if let Some(button) = self.button_of(row.saturating_add_signed(shift_rows)) {
                    let _ = button.focus();
                }
            }
        }
    }

    fn focused_row(self) -> Option<usize> {
        let focused = self.scroll.element.get_untracked()?.query_selector(".list-row:focus").ok()??;
        focused.get_attribute("data-index")?.parse().ok()
    }

    fn button_of(self, index: usize) -> Option<HtmlElement> {
        let scroller = self.scroll.element.try_get_untracked().flatten()?;
        Some(scroller.query_selector(&format!("[data-index='{index}']")).ok()??.unchecked_into())
    }

    fn move_focus(self, event: &KeyboardEvent) {
        // These are the inspector's.
        if matches!(event.key().as_str(), "ArrowLeft" | "ArrowRight") {
            return;
        }
        let Some(row) = data_index(event, "index").or_else(|| self.awaited_row()) else { return };
        let from = Cursor { row, column: 0 };
        let Some(to) = from.after(event, self.scroll.row_count.get_untracked(), 1) else { return };
        self.scroll.reveal_row(to.row);
        if self.focus_row(to.row) {
            return;
        }
        // The scroll may remove the row that has the focus, and a key that is held must still be heard.
        self.awaited_row.set_value(Some(to.row));
        if let Some(scroller) = self.scroll.element.get_untracked() {
            focus_in_place(&scroller);
        }
    }

    fn awaited_row(self) -> Option<usize> {
        let scroller = self.scroll.element.try_get_untracked().flatten()?;
        self.awaited_row.get_value().filter(|_| scroller.matches(":focus") == Ok(true))
    }

    /// An open inspector follows the focus. False when the row is not drawn yet.
    fn focus_row(self, index: usize) -> bool {
        let Some(button) = self.button_of(index) else { return false };
        let Some(listing) = self.listing.peek() else { return false };
        let Some(row) = row_at(&listing, index) else { return false };
        if !listing.by_prompt && self.open_rollout.read_untracked().is_some() {
            self.app.adjust(|view| view.rollout = Some(row.rollout.key.clone()));
        }
        self.awaited_row.set_value(None);
        button.focus().is_ok()
    }
}

/// `index` counts from the top of the whole list.
fn row_at(listing: &Listing, index: usize) -> Option<&ListRow> {
    listing.rows.get(index.checked_sub(listing.first_row)?)
}

fn anchors_in(listing: &Listing) -> Vec<Anchor> {
    let rows = listing.rows.iter().zip(listing.first_row..);
    rows.map(|(listed, row)| Anchor { key: listed.rollout.key.clone(), row }).collect()
}

/// The open rollout, or in a list of prompts, any key of the open prompt.
fn open_row_key(view: &ViewState) -> Option<RolloutKey> {
    if view.is_flat {
        return view.rollout.clone();
    }
    let (split, prompt) = view.prompt.clone()?;
    Some(RolloutKey { split, prompt, ..RolloutKey::default() })
}

/// Opens a rollout, or opens or closes a prompt's heatmap.
fn choose_row(view: &mut ViewState, key: RolloutKey) {
    if view.is_flat {
        view.rollout = Some(key);
    } else {
        let prompt = Some((key.split, key.prompt));
        view.prompt = if view.prompt == prompt { None } else { prompt };
    }
}

fn why_empty(summary: &Summary, split: Option<Split>) -> AnyView {
    match split {
        Some(Split::Train) if summary.train.rollouts == 0 => {
            let why = summary.why_no_training_rollouts.as_deref();
            empty_state("No training rollouts", why.unwrap_or("These files hold validation answers only."))
        }
        Some(Split::Eval) if summary.eval.rollouts == 0 => {
            empty_state("No validation answers", "These files hold training rollouts only.")
        }
        _ => empty_state("Nothing matches", "Try other words, a wider range of rewards, or the other split."),
    }
}
