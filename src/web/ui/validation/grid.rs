//! The validation timeline: a row for each question and a column for each check. Only what is in view is drawn.

use leptos::prelude::*;

use super::grid_head::HeaderRows;
use super::grid_selection::{hold_when_panel_closes, keep_selection_in_view};
use super::grid_state::{GridState, cell_id};
use super::grid_toolbar::GridToolbar;
use super::overview::Overview;
use super::question_row::QuestionRow;
use crate::analysis::reading::MIN_CHECKS;
use crate::engine::queries::verdict::Judgement;
use crate::web::geometry::timeline::{Detail, ROW_PX};
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{button, failure, px};

#[component]
pub fn GridCard(judgement: QueryResult<Judgement>) -> impl IntoView {
    let app = app();
    let grid = GridState::new(app);
    keep_selection_in_view(app, grid);
    hold_when_panel_closes(app, grid);
    let GridState { scroller, layout, fetched, row_count, drawn_rows, .. } = grid;

    let cursor_cell = move || {
        let cursor = grid.cursor.get();
        drawn_rows.read().contains(&cursor.row).then(|| cell_id(cursor))
    };
    let body_height = move || px(row_count.get() as f64 * ROW_PX);
    let row = move |row: usize| view! { <QuestionRow grid row /> };

    let has_no_rows = fetched.part(|grid| grid.row_count == 0);
    let clear_filters = move || {
        app.navigate(|view| {
            view.reading.clear();
            view.question_search.clear();
            view.validation_set.clear();
            view.score_bin = None;
        });
    };
    let no_match = move || {
        has_no_rows.get().then(|| {
            view! { <p class="nothing">"No question matches. "{button("link", "Show all", clear_filters)}</p> }
        })
    };
    view! {
        <section class="card timeline" part="card grid" aria-label="Validation timeline">
            <GridToolbar grid />
            <Overview grid />
            <div
                class="grid"
                node_ref=scroller
                tabindex="0"
                role="grid"
                aria-label="Score of each question at each check"
                aria-rowcount=move || row_count.get() + grid.header_rows.get()
                aria-colcount=move || grid.check_count.get() + 2
                aria-activedescendant=cursor_cell
                class:colours=move || layout.get().detail() != Detail::Numbers
                class:strips=move || layout.get().detail() == Detail::Strip
                class:signs=move || layout.get().has_only_signs()
                class:single=move || grid.check_count.get() == 1
                class:counts=move || grid.check_count.get() < MIN_CHECKS
                style=("--label", move || px(layout.get().label_px))
                style=("--column", move || px(layout.get().column_px))
                style=("--reading", move || px(layout.get().reading_px))
                style=("--width", move || px(layout.get().width_px()))
                style=("--print-zoom", move || layout.get().print_zoom().to_string())
                on:click=move |event| grid.on_click(&event)
                on:pointermove=move |event| grid.on_pointer_move(&event)
                on:pointerleave=move |_| grid.pointed.set(None)
                on:keydown=move |event| grid.on_key(&event)
            >
                <div class="grid-head" role="rowgroup">
                    <HeaderRows head=grid.head layout judgement />
                </div>
                <div class="grid-body" role="rowgroup" style:height=body_height>
                    <For each=move || drawn_rows.get() key=|row| *row children=row />
                </div>
            </div>
            {no_match}
            {failure(fetched.failure)}
        </section>
    }
}
