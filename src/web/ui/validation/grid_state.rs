//! Which part of the validation timeline is fetched and drawn, and what clicks and keys do in it.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{Element, KeyboardEvent, MouseEvent};

use crate::engine::queries::grid::{GridFilter, GridHead, GridPart, GridWindow};
use crate::web::geometry::scrolling::{Viewport, overlap};
use crate::web::geometry::timeline::{self, Layout};
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{
    Cursor, TooltipHandle, data_index, hold_in_place, show_nearest, until_drawn, use_gradual, use_viewport,
};
use crate::web::view::ViewState;

#[derive(Clone, Copy)]
pub struct GridState {
    app: App,
    tip: TooltipHandle,
    pub scroller: NodeRef<Div>,
    pub viewport: Memo<Viewport>,
    pub filter: Memo<GridFilter>,
    pub layout: Memo<Layout>,
    pub fetched: QueryResult<GridPart>,
    pub head: Memo<GridHead>,
    pub header_rows: Memo<usize>,
    pub row_count: Memo<usize>,
    pub check_count: RwSignal<usize>,
    pub drawn_rows: Memo<Range<usize>>,
    pub drawn_checks: Memo<Range<usize>>,
    /// Column 0 is the question, and the last is its reading.
    pub cursor: RwSignal<Cursor>,
    /// The cell of a strip that the pointer is over.
    pub pointed: RwSignal<Option<Cursor>>,
    /// The cell that was last scrolled to, and the top and left offsets that that gave.
    scrolled_to: StoredValue<Option<(Cursor, [i32; 2])>>,
}

pub fn cell_id(Cursor { row, column }: Cursor) -> String {
    format!("cell-{row}-{column}")
}

impl GridState {
    pub fn new(app: App) -> Self {
        let scroller = NodeRef::<Div>::new();
        let viewport = use_viewport(scroller);
        let filter = app.of_view(ViewState::grid_filter);
        let is_zoomed = app.of_view(|view| view.is_grid_zoomed);
        // A signal that an effect fills, since it comes from the answer to a query that depends on it.
        let check_count = RwSignal::new(0);
        let layout = Memo::new(move || {
            if app.is_printing.get() {
                Layout::for_print(check_count.get())
            } else if is_zoomed.get() {
                Layout::zoomed(viewport.get().width_px, check_count.get())
            } else {
                Layout::fitted(viewport.get().width_px, check_count.get())
            }
        });

        let rows_in_view = Memo::new(move || timeline::rows_in_view(viewport.get()));
        let checks_in_view = Memo::new(move || layout.get().checks_in_view(viewport.get()));
        let rows_to_fetch = Memo::new(move || timeline::rows_to_fetch(rows_in_view.get()));
        let checks_to_fetch = Memo::new(move || timeline::checks_to_fetch(check_count.get(), checks_in_view.get()));
        let fetched = app.watch(move || {
            Some(GridWindow { filter: filter.get(), rows: rows_to_fetch.get(), columns: checks_to_fetch.get() })
        });
        let head = fetched.part(|grid| grid.head.clone());
        let fetched_rows = fetched.part(|grid| grid.first_row..grid.first_row + grid.rows.len());

        let rows_on_screen = use_gradual(Memo::new(move || overlap(rows_in_view.get(), fetched_rows.get())));
        let drawn_rows =
            Memo::new(move || if app.is_printing.get() { fetched_rows.get() } else { rows_on_screen.get() });
        let drawn_checks =
            Memo::new(move || if app.is_printing.get() { checks_to_fetch.get() } else { checks_in_view.get() });

        Effect::new(move |_| check_count.set(head.read().column_count));
        Effect::new(move |previous_run: Option<()>| {
            filter.track();
            if previous_run.is_some()
                && let Some(scroller) = scroller.get_untracked()
            {
                scroller.set_scroll_top(0);
            }
        });

        Self {
            app,
            tip: expect_context(),
            scroller,
            viewport,
            filter,
            layout,
            fetched,
            head,
            header_rows: Memo::new(move || if head.read().means_without_ceilings.is_some() { 3 } else { 2 }),
            row_count: fetched.part(|grid| grid.row_count),
            check_count,
            drawn_rows,
            drawn_checks,
            cursor: RwSignal::default(),
            pointed: RwSignal::default(),
            scrolled_to: StoredValue::new(None),
        }
    }

    pub fn on_pointer_move(self, event: &MouseEvent) {
        let pointed = self.cell_of_strip(event);
        if self.pointed.get_untracked() != pointed {
            self.pointed.set(pointed);
        }
    }

    fn cell_of_strip(self, event: &MouseEvent) -> Option<Cursor> {
        let strip = event_target::<Element>(event).closest(".strip").ok()??;
        let offset_px = f64::from(event.client_x()) - strip.get_bounding_client_rect().left();
        Some(Cursor { row: data_index(event, "row")?, column: self.layout.get_untracked().column_at(offset_px) })
    }

    pub fn on_click(self, event: &MouseEvent) {
        let own_element = || Some(Cursor { row: data_index(event, "row")?, column: data_index(event, "column")? });
        if let Some(cell) = self.cell_of_strip(event).or_else(own_element) {
            self.cursor.set(cell);
            self.open_answers(cell);
        }
    }

    pub fn on_key(self, event: &KeyboardEvent) {
        let cursor = self.cursor.get_untracked();
        let columns = self.check_count.get_untracked() + 2;
        if matches!(event.key().as_str(), "Enter" | " ") {
            event.prevent_default();
            self.open_answers(cursor);
        } else if let Some(next) = cursor.after(event, self.row_count.get_untracked(), columns) {
            self.move_cursor(next, true);
        }
    }

    /// Opens the answers of a cell's check; or, from any cell without answers, the question's whole timeline.
    fn open_answers(self, Cursor { row, column }: Cursor) {
        let Some(grid) = self.fetched.peek() else { return };
        let Some(question) = row.checked_sub(grid.first_row).and_then(|index| grid.rows.get(index)) else { return };
        let cell = column.checked_sub(1 + question.first_column).and_then(|index| question.cells.get(index));
        let check = cell.filter(|cell| cell.answers > 0).map(|cell| cell.step);
        self.app.navigate(|view| {
            view.question = question.id.clone();
            view.check = check;
            view.rollout = None;
        });
        // The panel narrows the verdict above, which grows and would push the cell from under the pointer.
        if let Some(scroller) = self.scroller.get_untracked() {
            self.app.spawn(hold_in_place(scroller.into()));
        }
    }

    pub fn move_cursor(self, next: Cursor, shows_tip: bool) {
        let Some(scroller) = self.scroller.get_untracked() else { return };
        self.cursor.set(next);
        self.app.spawn(async move {
            // The rows may have yet to be fetched, and the cell to be drawn.
            if !self.scroll_to(next).await {
                self.app.settled().await;
                let Some(latest) = self.cursor.try_get_untracked() else { return };
                self.scroll_to(latest).await;
            }
            self.app.settled().await;
            if let Some(cursor) = self.cursor.try_get_untracked()
                && let Ok(Some(cell)) = scroller.query_selector(&format!("#{}", cell_id(cursor)))
            {
                show_nearest(&cell);
                if shows_tip {
                    self.tip.point_at(Some(cell));
                }
            }
        });
    }

    /// Scrolls the grid alone to a cell. False when it has too few rows for that.
    pub async fn scroll_to(self, cell: Cursor) -> bool {
        until_drawn().await;
        let Some(scroller) = self.scroller.try_get_untracked().flatten() else { return false };
        let viewport = self.viewport.get_untracked();
        scroller.set_scroll_top(timeline::scroll_top_for(cell.row, self.header_rows.get_untracked(), viewport));
        scroller.set_scroll_left(self.layout.get_untracked().scroll_left_for(cell.column, viewport));
        self.scrolled_to.set_value(Some((cell, [scroller.scroll_top(), scroller.scroll_left()])));
        cell.row < self.row_count.get_untracked()
    }

    /// Whether the user has not scrolled since the grid was scrolled to this cell.
    pub fn rests_at(self, cell: Cursor) -> bool {
        let offsets = self.scroller.get_untracked().map(|scroller| [scroller.scroll_top(), scroller.scroll_left()]);
        self.scrolled_to.get_value() == Some(cell).zip(offsets)
    }
}
