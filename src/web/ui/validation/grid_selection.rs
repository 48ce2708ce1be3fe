//! Keeps the selected cell of the validation timeline in view, without undoing the user's own scrolling.

use leptos::prelude::*;

use super::grid_state::GridState;
use crate::engine::queries::grid::{CellPlace, LocateCell};
use crate::web::geometry::scrolling::Viewport;
use crate::web::geometry::timeline::Layout;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::widgets::{Cursor, hold_in_place};

/// The selected cell as it last stood.
struct Selected {
    /// What the user chose: the cell, the filter and order, and whether to zoom.
    choice: (LocateCell, bool),
    cell: Cursor,
    layout: Layout,
    /// Only its size counts.
    viewport: Viewport,
}

/// A new choice brings the cell into view. After a new size or a new check, the grid follows it only if it was in
/// view before, and the page stays where it is.
pub fn keep_selection_in_view(app: App, grid: GridState) {
    let located = app.watch(move || {
        let view = app.view.read();
        let (question, step) = view.selected_cell()?;
        Some(LocateCell { filter: view.grid_filter(), question: question.into(), step })
    });
    let located = located.part(Clone::clone);
    let is_zoomed = app.of_view(|view| view.is_grid_zoomed);
    let size = Memo::new(move || Viewport { top_px: 0.0, left_px: 0.0, ..grid.viewport.get() });
    let is_drawn = Memo::new(move || grid.check_count.get() > 0 && size.get().width_px > 0.0);
    Effect::new(move |before: Option<Option<Selected>>| {
        let (asked, CellPlace { row, check }) = located.get().filter(|_| is_drawn.get())?;
        let cell = Cursor { row, column: check.map_or(0, |check| check + 1) };
        let now = Selected { choice: (asked, is_zoomed.get()), cell, layout: grid.layout.get(), viewport: size.get() };
        match before.flatten().filter(|before| before.choice == now.choice) {
            Some(before) => follow(app, grid, &before, cell),
            None => grid.move_cursor(cell, false),
        }
        Some(now)
    });
}

/// Without its side panel the verdict above is wider and shorter, and would pull the grid up the page.
pub fn hold_when_panel_closes(app: App, grid: GridState) {
    let was_open = StoredValue::new(false);
    // Immediate, so that it sees the page as it was before the change is drawn.
    let effect = ImmediateEffect::new(move || {
        let is_open = app.view.read().selected_cell().is_some();
        let has_closed = was_open.get_value() && !is_open;
        was_open.set_value(is_open);
        // In a narrow viewer the panel hides the grid.
        if has_closed && let Some(scroller) = grid.scroller.get_untracked().filter(|grid| grid.client_width() > 0) {
            app.spawn(hold_in_place(scroller.into()));
        }
    });
    // It stops when it is dropped, so the owner is given it to hold.
    StoredValue::new(effect);
}

fn follow(app: App, grid: GridState, before: &Selected, cell: Cursor) {
    let Some(scroller) = grid.scroller.get_untracked() else { return };
    if grid.cursor.get_untracked() == before.cell {
        grid.cursor.set(cell);
    }
    let viewport =
        Viewport { top_px: scroller.scroll_top().into(), left_px: scroller.scroll_left().into(), ..before.viewport };
    if grid.rests_at(before.cell) || before.layout.shows(before.cell.row, before.cell.column, viewport) {
        app.spawn(async move {
            grid.scroll_to(cell).await;
        });
    }
}
