//! One prompt's rollouts: a step a column, an attempt a row, bolder green for more reward or more advantage.

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{HtmlDivElement, KeyboardEvent, MouseEvent};

use crate::analysis::curves::Scale;
use crate::base::figures::signed;
use crate::engine::RolloutKey;
use crate::engine::queries::heatmap::{self, HeatmapCell, HeatmapWindow};
use crate::run::advantage::Advantage;
use crate::run::{Split, Step};
use crate::web::content::reward::{RAMP_SAMPLES, advantage_class, ramp_ends};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::inspector::advantage_text;
use crate::web::ui::widgets::{
    Cursor, data_index, describe_outcome, failure, items_in_view, outcome_class, px, scroll_offset_for, swatches,
    until_drawn, use_viewport,
};

const LABEL_PX: f64 = 78.0;
const COLUMN_PX: f64 = 44.0;
const ROW_PX: f64 = 24.0;
const MAX_ROWS_IN_VIEW: usize = 12;
/// Room for a scroll bar and the legend.
const FOOT_PX: f64 = 48.0;
const SCROLL_BAR_PX: f64 = 16.0;
/// Rows and columns are asked for this many at a time.
const BLOCK: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Colours {
    Reward(Scale),
    Advantage { largest: f64 },
}

#[component]
pub fn Heatmap(
    split: Split,
    prompt: String,
    /// Set to the room that the heatmap needs.
    height_px: RwSignal<f64>,
) -> impl IntoView {
    let app = app();
    let prompt = StoredValue::new(prompt);
    let scroller = NodeRef::<Div>::new();
    let viewport = use_viewport(scroller);
    let heatmap = app.watch(move || {
        let viewport = viewport.get();
        let columns = items_in_view(viewport.left_px, viewport.width_px, COLUMN_PX, BLOCK);
        let rows = items_in_view(viewport.top_px, MAX_ROWS_IN_VIEW as f64 * ROW_PX, ROW_PX, BLOCK);
        Some(HeatmapWindow { split, prompt: prompt.get_value(), selection: app.selection(), columns, rows })
    });
    let step_count = heatmap.part(|heatmap| heatmap.steps.len());
    let attempt_count = heatmap.part(|heatmap| heatmap.attempts);
    let grid_height_px = move || (attempt_count.get().min(MAX_ROWS_IN_VIEW) + 1) as f64 * ROW_PX;
    let grid_width_px = move || LABEL_PX + step_count.get() as f64 * COLUMN_PX;
    Effect::new(move |_| height_px.set(grid_height_px() + FOOT_PX));

    let selected = Memo::new(move || {
        let key = app.view.read().rollout.clone()?;
        if key.split != split || key.prompt != *prompt.read_value() {
            return None;
        }
        Some(Cursor { row: key.attempt, column: heatmap.get()?.steps.binary_search(&key.step).ok()? })
    });
    Effect::new(move |_| {
        if let Some(cell) = selected.get()
            && let Some(scroller) = scroller.get()
        {
            app.spawn_until_cleanup(async move {
                until_drawn().await;
                reveal_cell(&scroller, cell);
            });
        }
    });
    let select = move |cell: Cursor, compares_with_open: bool| {
        let Some(step) = heatmap.peek().and_then(|heatmap| heatmap.steps.get(cell.column).copied()) else { return };
        app.navigate(|view| {
            if compares_with_open && view.rollout.is_some() {
                view.before = view.rollout.take();
            }
            view.rollout = Some(RolloutKey { split, prompt: prompt.get_value(), step, attempt: cell.row });
        });
    };
    let on_click = move |event: MouseEvent| {
        if let Some(row) = data_index(&event, "row")
            && let Some(column) = data_index(&event, "column")
        {
            select(Cursor { row, column }, event.shift_key());
        }
    };
    // Once a cell is selected, the inspector's arrow keys move it.
    let on_key = move |event: KeyboardEvent| {
        let key = event.key();
        let enters_grid = key.starts_with("Arrow") || key == "Enter" || key == " ";
        if enters_grid && selected.get_untracked().is_none() {
            event.prevent_default();
            select(Cursor { row: 0, column: 0 }, false);
        }
    };
    let shown = heatmap.part(|heatmap| Some(heatmap.clone()));
    let by_advantage = app.of_view(|view| view.colours_by_advantage);
    let largest_advantage = heatmap.part(|heatmap| heatmap.largest_advantage);
    let colours = Memo::new(move || {
        if by_advantage.get() {
            Colours::Advantage { largest: largest_advantage.get() }
        } else {
            Colours::Reward(app.scale())
        }
    });
    let content = move || shown.read().as_ref().map(|heatmap| grid_content(heatmap, colours.get(), selected.get()));
    view! {
        <div class="heatmap">
            <div
                class="grid"
                node_ref=scroller
                tabindex="0"
                role="grid"
                aria-label="Reward of each attempt at each step"
                aria-rowcount=move || attempt_count.get() + 1
                aria-colcount=move || step_count.get() + 1
                aria-activedescendant=move || selected.get().map(|_| "heatmap-selected")
                style:max-height=move || px(grid_height_px() + SCROLL_BAR_PX)
                style=("--label", px(LABEL_PX))
                style=("--column", px(COLUMN_PX))
                style=("--width", move || px(grid_width_px()))
                on:click=on_click
                on:keydown=on_key
            >
                {content}
            </div>
            <Legend colours />
            {failure(heatmap.failure)}
        </div>
    }
}

/// Scrolls until the cell is clear of the row of steps and the column of labels, which stick to the edges.
fn reveal_cell(scroller: &HtmlDivElement, cell: Cursor) {
    let top_px = (cell.row + 1) as f64 * ROW_PX;
    let height_px = scroller.client_height().into();
    scroller.set_scroll_top(scroll_offset_for(
        scroller.scroll_top().into(),
        height_px,
        top_px..top_px + ROW_PX,
        (ROW_PX, 0.0),
    ));

    let left_px = LABEL_PX + cell.column as f64 * COLUMN_PX;
    let width_px = scroller.client_width().into();
    let across_px = left_px..left_px + COLUMN_PX;
    scroller.set_scroll_left(scroll_offset_for(scroller.scroll_left().into(), width_px, across_px, (LABEL_PX, 0.0)));
}

#[component]
fn Legend(colours: Memo<Colours>) -> impl IntoView {
    let app = app();
    let special = |kinds: &[(&str, &'static str)]| {
        let kind = |&(class, label): &(&str, &'static str)| {
            view! {
                <i class=format!("cell apart {class}")></i>
                {label}
            }
        };
        kinds.iter().map(kind).collect_view()
    };
    let key = move || {
        let (low, ramp, high, others) = match colours.get() {
            Colours::Reward(scale) => {
                let [low, high] = ramp_ends(scale);
                let has_negative_ramp = scale.bottom < 0.0 && scale.least_penalty.is_none();
                let mut kinds = Vec::from_iter(has_negative_ramp.then_some(("negative", "negative")));
                kinds.extend([("unscored", "not scored"), ("r3 errored", "error")]);
                (low, swatches(&RAMP_SAMPLES), high, special(&kinds))
            }
            Colours::Advantage { largest } => (
                signed(-largest),
                swatches(&["behind n3", "behind n0", "r3", "r6", "r10"]),
                signed(largest),
                special(&[("unscored", "none")]),
            ),
        };
        view! {
            {low}
            {ramp}
            {high}
            {others}
        }
    };
    let flip = move || app.navigate(|view| view.colours_by_advantage = !view.colours_by_advantage);
    let label =
        move || if matches!(colours.get(), Colours::Reward(_)) { "Colour by advantage" } else { "Colour by reward" };
    view! {
        <p class="colour-key">
            <span aria-hidden="true">{key}</span>
            <button type="button" class="link" on:click=move |_| flip()>
                {label}
            </button>
        </p>
    }
}

fn grid_content(heatmap: &heatmap::Heatmap, colours: Colours, selected: Option<Cursor>) -> AnyView {
    let columns = heatmap.first_column..heatmap.first_column + heatmap.cells.len();
    let row_count = heatmap.cells.iter().map(Vec::len).max().unwrap_or(0);
    let rows = heatmap.first_row..heatmap.first_row + row_count;

    // Stands in for the columns to the left of those that are drawn.
    let spacer_px = heatmap.first_column as f64 * COLUMN_PX;
    let spacer = || view! { <div class="spacer" role="presentation" style:width=px(spacer_px)></div> };
    let step_heading = |column: usize| {
        view! {
            <div class="step" role="columnheader" aria-colindex=column + 2>
                {heatmap.steps[column]}
            </div>
        }
    };
    let cell_at = |place: Cursor| {
        let attempts = &heatmap.cells[place.column - heatmap.first_column];
        match attempts.get(place.row - heatmap.first_row) {
            Some(&cell) => {
                let step = heatmap.steps[place.column];
                let is_selected = selected == Some(place);
                view! { <RewardCell cell place step colours is_selected /> }.into_any()
            }
            None => view! { <div class="cell blank" role="gridcell" aria-colindex=place.column + 2></div> }.into_any(),
        }
    };
    let attempt_row = |row: usize| {
        let cells = columns.clone().map(|column| cell_at(Cursor { row, column })).collect_view();
        view! {
            <div class="grid-row" role="row" data-row=row aria-rowindex=row + 2 style:top=px(row as f64 * ROW_PX)>
                <div class="label" role="rowheader" aria-colindex="1">
                    {format!("attempt {}", row + 1)}
                </div>
                {spacer()}
                {cells}
            </div>
        }
    };
    let step_headings = columns.clone().map(step_heading).collect_view();
    let attempt_rows = rows.map(attempt_row).collect_view();
    view! {
        <div class="grid-head" role="rowgroup">
            <div class="grid-row steps" role="row" aria-rowindex="1">
                <div class="label" role="columnheader" aria-colindex="1">
                    "step"
                </div>
                {spacer()}
                {step_headings}
            </div>
        </div>
        <div class="grid-body" role="rowgroup" style:height=px(heatmap.attempts as f64 * ROW_PX)>
            {attempt_rows}
        </div>
    }
    .into_any()
}

#[component]
fn RewardCell(cell: HeatmapCell, place: Cursor, step: Step, colours: Colours, is_selected: bool) -> impl IntoView {
    let HeatmapCell { outcome, advantage, is_match } = cell;
    let mut label = format!("Step {step}, attempt {}: {}", place.row + 1, describe_outcome(outcome));
    label.extend(advantage.map(|advantage| format!(", {}", advantage_text(advantage))));
    let dimming = if is_match || outcome.superseded { "" } else { " unmatched" };
    let colour = match colours {
        Colours::Reward(scale) => outcome_class(outcome, scale),
        Colours::Advantage { largest } => advantage_class(advantage.map(Advantage::value), largest).into(),
    };
    let class = format!("cell {colour}{dimming}");
    view! {
        <div
            class=class
            role="gridcell"
            data-column=place.column
            aria-colindex=place.column + 2
            id=is_selected.then_some("heatmap-selected")
            aria-selected=is_selected.then_some("true")
            aria-label=label.clone()
            data-tip=label
        ></div>
    }
}
