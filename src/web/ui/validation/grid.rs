//! The validation timeline: a question a row, a check a column. Only what is in view is drawn.

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, MouseEvent};

use super::grid_head::head_rows;
use super::layout::Layout;
use super::question_row::question_row;
use crate::base::figures::{count, counted};
use crate::engine::queries::grid::{GridFilter, GridPart, GridSort, GridWindow, reading_key};
use crate::engine::queries::verdict::Judgement;
use crate::report::readings;
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{
    Cursor, SearchBox, Select, Tip, button, data_of, failure, overlap, px, reveal, span, tone_class, use_gradual,
    use_viewport,
};

/// QueryResult for beyond the view, so that a scroll finds them there.
const AHEAD_ROWS: usize = 8;
const PRINTED_ROWS: usize = 100;
const PRINTED_COLUMNS: usize = 40;

const SORTS: [(GridSort, &str); 4] = [
    (GridSort::File, "File order"),
    (GridSort::MostGain, "Most gain first"),
    (GridSort::LeastGain, "Least gain first"),
    (GridSort::LowestScore, "Lowest final score first"),
];

#[component]
pub fn GridCard(judgement: QueryResult<Judgement>) -> impl IntoView {
    let (app, tip, scroller) = (app(), expect_context::<Tip>(), NodeRef::<Div>::new());
    let viewport = use_viewport(scroller);
    let filter = app.of_view(|view| GridFilter {
        reading: view.reading.clone(),
        search: view.question_search.clone(),
        set: view.validation_set.clone(),
        sort: view.grid_sort,
    });
    let column_count = RwSignal::new(0);
    let layout = Memo::new(move || match app.is_printing.get() {
        true => Layout::for_print(column_count.get()),
        false => Layout::new(viewport.get().width_px, column_count.get()),
    });
    let in_view =
        Memo::new(move || span(viewport.get().top_px, viewport.get().height_px.max(300.0), Layout::ROW_PX, 2));
    // Printing cannot wait for the engine, so what it needs is held all along.
    let held_rows = Memo::new(move || match in_view.get() {
        rows if rows.start < PRINTED_ROWS => 0..rows.end.max(PRINTED_ROWS),
        rows => rows.start.saturating_sub(AHEAD_ROWS)..rows.end + AHEAD_ROWS,
    });
    let columns_in_view = Memo::new(move || {
        let (viewport, layout) = (viewport.get(), layout.get());
        span(viewport.left_px, viewport.width_px - layout.label_px - layout.stuck_reading_px(), layout.column_px, 2)
    });
    let held_columns =
        Memo::new(
            move || if column_count.get() <= PRINTED_COLUMNS { 0..PRINTED_COLUMNS } else { columns_in_view.get() },
        );
    let columns = Memo::new(move || if app.is_printing.get() { held_columns.get() } else { columns_in_view.get() });
    let grid = app
        .watch(move || Some(GridWindow { filter: filter.get(), rows: held_rows.get(), columns: held_columns.get() }));
    let (head, row_count) = (grid.part(|grid| grid.head.clone()), grid.part(|grid| grid.row_count));
    let answered = grid.part(|grid| grid.first_row..grid.first_row + grid.rows.len());
    let on_screen = use_gradual(Memo::new(move || overlap(in_view.get(), answered.get())));
    let rows = Memo::new(move || if app.is_printing.get() { answered.get() } else { on_screen.get() });
    Effect::new(move |_| column_count.set(head.read().column_count));
    Effect::new(move |before: Option<()>| {
        filter.track();
        if let Some(scroller) = before.and(scroller.get_untracked()) {
            scroller.set_scroll_top(0);
        }
    });
    let head_row_count = Memo::new(move || 2 + usize::from(head.read().means_without_ceilings.is_some()));

    // Column 0 is the question, and the last is its reading.
    let cursor = RwSignal::new(Cursor::default());
    let open = move |Cursor { row, column }: Cursor| {
        let Some(grid) = grid.peek() else { return };
        let Some(question) = row.checked_sub(grid.first_row).and_then(|at| grid.rows.get(at)) else { return };
        let cell = column.checked_sub(1 + question.first_column).and_then(|at| question.cells.get(at));
        let check = cell.filter(|cell| cell.answers > 0).map(|cell| cell.step);
        app.navigate(|view| (view.question, view.check, view.rollout) = (question.id.clone(), check, None));
        // The panel narrows the verdict above, which grows and would push the cell from under the pointer.
        scroller
            .get_untracked()
            .into_iter()
            .for_each(|scroller| app.spawn(crate::web::ui::widgets::hold_in_place(scroller.into())));
    };
    let on_click = move |event: MouseEvent| {
        if let Some((row, column)) = data_of(&event, "row").zip(data_of(&event, "column")) {
            cursor.set(Cursor { row, column });
            open(Cursor { row, column });
        }
    };
    let cursor_id = move || format!("cell-{}-{}", cursor.get().row, cursor.get().column);
    let on_key = move |event: KeyboardEvent| {
        if matches!(event.key().as_str(), "Enter" | " ") {
            event.prevent_default();
            return open(cursor.get_untracked());
        }
        let last_column = column_count.get_untracked() + 1;
        let next = cursor.get_untracked().after(&event, row_count.get_untracked(), last_column + 1);
        let Some((next, scroller)) = next.zip(scroller.get_untracked()) else { return };
        cursor.set(next);
        let (viewport, layout) = (viewport.get_untracked(), layout.get_untracked());
        let head_px = head_row_count.get_untracked() as f64 * Layout::ROW_PX;
        let top = head_px + next.row as f64 * Layout::ROW_PX;
        scroller.set_scroll_top(reveal(viewport.top_px, viewport.height_px, top..top + Layout::ROW_PX, (head_px, 0.0)));
        let left = layout.label_px + (next.column as f64 - 1.0) * layout.column_px;
        let width_px = if next.column == last_column { layout.reading_px } else { layout.column_px };
        scroller.set_scroll_left(reveal(
            viewport.left_px,
            viewport.width_px,
            left..left + width_px,
            (layout.label_px, layout.stuck_reading_px()),
        ));
        app.spawn(async move {
            app.settled().await;
            if let Some(cell) = cursor
                .try_get_untracked()
                .and_then(|_| scroller.query_selector(&format!("#{}", untrack(cursor_id))).ok()?)
            {
                crate::web::ui::widgets::show_nearest(&cell);
                tip.point_at(Some(cell));
            }
        });
    };
    let row = move |index: usize| {
        let question =
            Memo::new(move || grid.get().and_then(|grid| grid.rows.get(index.checked_sub(grid.first_row)?).cloned()));
        view! {
            <div class="grid-row" role="row" data-row=index aria-rowindex=move || index + head_row_count.get() + 1
                style:top=px(index as f64 * Layout::ROW_PX)>
                {question_row(app, index, question, layout, columns, cursor)}
            </div>
        }
    };
    let verdict = judgement.part(|judgement| Some(judgement.summary.verdict.clone()));
    let has_no_rows = grid.part(|grid| grid.row_count == 0);
    view! {
        <section class="card timeline" aria-label="Validation timeline">
            <Toolbar grid />
            <div class="grid" node_ref=scroller tabindex="0" role="grid" aria-label="Score of each question at each check"
                aria-rowcount=move || row_count.get() + head_row_count.get() aria-colcount=move || column_count.get() + 2
                aria-activedescendant=move || rows.read().contains(&cursor.get().row).then(cursor_id)
                class:loose=move || layout.get().stuck_reading_px() == 0.0
                style=("--label", move || px(layout.get().label_px)) style=("--column", move || px(layout.get().column_px))
                style=("--reading", move || px(layout.get().reading_px)) style=("--width", move || px(layout.get().width_px()))
                style=("--print-zoom", move || layout.get().print_zoom().to_string())
                on:click=on_click on:keydown=on_key>
                <div class="grid-head" role="rowgroup">
                    {move || head_rows(app, &head.read(), verdict.get().filter(|_| !app.opening.is_previewing.get()), layout.get())}
                </div>
                <div class="grid-body" role="rowgroup" style:height=move || px(row_count.get() as f64 * Layout::ROW_PX)>
                    <For each=move || rows.get() key=|index| *index children=row />
                </div>
            </div>
            {move || has_no_rows.get().then(|| view! {
                <p class="nothing">"No question matches. "
                    {button("link", "Show all", move || app.navigate(|view| (view.reading, view.question_search, view.validation_set) = Default::default()))}
                </p>
            })}
            {failure(grid.failure)}
        </section>
    }
}

#[component]
fn Toolbar(grid: QueryResult<GridPart>) -> impl IntoView {
    let app = app();
    let size = grid.part(|grid| match grid.head.answers {
        (fewest, most) if fewest == most => {
            format!("{} · {} a check", counted(grid.head.questions, "question"), counted(most as usize, "answer"))
        }
        (fewest, most) => format!("{} · {fewest} to {most} answers a check", counted(grid.head.questions, "question")),
    });
    let (counts, chosen, set) = (
        grid.part(|grid| grid.head.counts.clone()),
        app.of_view(|view| view.reading.clone()),
        app.of_view(|view| view.validation_set.clone()),
    );
    let chip = move |(reading, questions)| {
        let is_chosen = move || *chosen.read() == reading_key(reading);
        view! {
            <button type="button" class=format!("pill {}", tone_class(readings::tone(reading))) aria-pressed=move || is_chosen().to_string()
                on:click=move |_| app.navigate(|view| view.reading = if untrack(is_chosen) { String::new() } else { reading_key(reading) })>
                {format!("{} {}", readings::name(reading), count(questions))}
            </button>
        }
    };
    let inferred_top = app.of_summary(|summary| {
        summary
            .scale
            .is_inferred
            .then(|| format!(" · top of the scale {} (inferred)", crate::base::figures::score(summary.scale.top)))
    });
    view! {
        <div class="card-head">
            <h2>"Validation timeline" <span class="aside">{move || size.get()}{move || inferred_top.get()}</span></h2>
            <div class="chips" role="group" aria-label="Filter by reading">
                {move || Some(set.get()).filter(|set| !set.is_empty()).map(|set| button("pill info", format!("{set} ×"), move || app.navigate(|view| view.validation_set.clear())))}
                {move || counts.get().into_iter().map(chip).collect_view()}
            </div>
            <div class="together">
                <Select label="Sort questions" options=Vec::from(SORTS.map(|(_, label)| label.to_string()))
                    chosen=app.of_view(|view| SORTS.iter().position(|(sort, _)| *sort == view.grid_sort).unwrap_or(0))
                    choose=move |at: usize| app.navigate(|view| view.grid_sort = SORTS[at].0) />
                <SearchBox label="Search questions" placeholder="Search questions" value=app.of_view(|view| view.question_search.clone())
                    set=move |text| app.adjust(|view| view.question_search = text) />
            </div>
        </div>
    }
}
