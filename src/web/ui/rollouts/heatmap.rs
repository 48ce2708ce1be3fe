//! One prompt's rollouts: a step a column, an attempt a row, bolder green for more reward.

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, MouseEvent};

use crate::base::figures::score;
use crate::engine::RolloutKey;
use crate::engine::queries::heatmap::{self, HeatmapCell, HeatmapWindow};
use crate::run::Split;
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{
    Cursor, data_of, describe_outcome, failure, outcome_class, px, reveal, span, use_viewport,
};

const LABEL_PX: f64 = 78.0;
const COLUMN_PX: f64 = 44.0;
const ROW_PX: f64 = 24.0;
const MAX_ROWS_IN_VIEW: usize = 12;
/// Room for a scroll bar and the legend.
const FOOT_PX: f64 = 48.0;

#[component]
pub fn Heatmap(split: Split, prompt: String, height_px: RwSignal<f64>) -> impl IntoView {
    let (app, scroller, prompt) = (app(), NodeRef::<Div>::new(), StoredValue::new(prompt));
    let viewport = use_viewport(scroller);
    let heatmap = app.watch(move || {
        let viewport = viewport.get();
        let (columns, rows) = (
            span(viewport.left_px, viewport.width_px, COLUMN_PX, 2),
            span(viewport.top_px, MAX_ROWS_IN_VIEW as f64 * ROW_PX, ROW_PX, 2),
        );
        Some(HeatmapWindow { split, prompt: prompt.get_value(), selection: app.selection(), columns, rows })
    });
    let size = heatmap.part(|heatmap| (heatmap.steps.len(), heatmap.attempts));
    let box_px = move || (size.get().1.min(MAX_ROWS_IN_VIEW) + 1) as f64 * ROW_PX;
    Effect::new(move |_| height_px.set(box_px() + FOOT_PX));
    let selected = Memo::new(move || {
        let key =
            app.view.read().rollout.clone().filter(|key| key.split == split && key.prompt == *prompt.read_value())?;
        Some(Cursor { row: key.attempt, column: heatmap.get()?.steps.binary_search(&key.step).ok()? })
    });
    Effect::new(move |_| {
        let Some((Cursor { row, column }, scroller)) = selected.get().zip(scroller.get()) else { return };
        let (top, left) = ((row + 1) as f64 * ROW_PX, LABEL_PX + column as f64 * COLUMN_PX);
        scroller.set_scroll_top(reveal(
            scroller.scroll_top().into(),
            scroller.client_height().into(),
            top..top + ROW_PX,
            (ROW_PX, 0.0),
        ));
        scroller.set_scroll_left(reveal(
            scroller.scroll_left().into(),
            scroller.client_width().into(),
            left..left + COLUMN_PX,
            (LABEL_PX, 0.0),
        ));
    });
    let select = move |attempt: usize, column: usize, compares: bool| {
        if let Some(step) = heatmap.peek().and_then(|heatmap| heatmap.steps.get(column).copied()) {
            app.navigate(|view| {
                let before = view.rollout.replace(RolloutKey { split, prompt: prompt.get_value(), step, attempt });
                view.before = before.filter(|_| compares).or(view.before.take());
            });
        }
    };
    let on_click = move |event: MouseEvent| {
        data_of(&event, "row")
            .zip(data_of(&event, "column"))
            .into_iter()
            .for_each(|(row, column)| select(row, column, event.shift_key()))
    };
    // Once a cell is selected, the inspector's arrow keys move it.
    let on_key = move |event: KeyboardEvent| {
        if selected.get_untracked().is_none()
            && (event.key().starts_with("Arrow") || matches!(event.key().as_str(), "Enter" | " "))
        {
            event.prevent_default();
            select(0, 0, false);
        }
    };
    let shown = heatmap.part(|heatmap| Some(heatmap.clone()));
    let legend = [("negative", "negative"), ("unscored", "not scored"), ("r2 errored", "error")];
    view! {
        <div class="heatmap">
            <div class="grid" node_ref=scroller tabindex="0" role="grid" aria-label="Reward of each attempt at each step"
                aria-rowcount=move || size.get().1 + 1 aria-colcount=move || size.get().0 + 1
                aria-activedescendant=move || selected.get().map(|_| "heatmap-selected")
                style:max-height=move || px(box_px() + 16.0) style=("--label", px(LABEL_PX)) style=("--column", px(COLUMN_PX))
                style=("--width", move || px(LABEL_PX + size.get().0 as f64 * COLUMN_PX)) on:click=on_click on:keydown=on_key>
                {move || shown.read().as_ref().map(|heatmap| cells(heatmap, app.scale(), selected.get()))}
            </div>
            <p class="heatmap-legend" aria-hidden="true">
                "0" {["r0", "r3", "r6", "r8", "r10"].map(|class| view! { <i class=format!("cell {class}")></i> })} {move || score(app.scale().top)}
                {legend.map(|(class, label)| view! { <i class=format!("cell apart {class}")></i>{label} })}
            </p>
            {failure(heatmap.failure)}
        </div>
    }
}

fn cells(heatmap: &heatmap::Heatmap, scale: crate::analysis::curves::Scale, selected: Option<Cursor>) -> AnyView {
    let spacer = || view! { <div class="spacer" role="presentation" style:width=px(heatmap.first_column as f64 * COLUMN_PX)></div> };
    let columns = || (heatmap.first_column..).zip(&heatmap.cells);
    let row = |row: usize| {
        let cell = |(column, attempts): (usize, &Vec<HeatmapCell>)| {
            let Some(&HeatmapCell { outcome, is_match }) = attempts.get(row - heatmap.first_row) else {
                return view! { <div class="cell blank" role="gridcell" aria-colindex=column + 2></div> }.into_any();
            };
            let (is_selected, words) = (selected == Some(Cursor { row, column }), describe_outcome(outcome));
            let label = format!("Step {}, attempt {}: {words}", heatmap.steps[column], row + 1);
            let is_dimmed = !is_match && !outcome.superseded;
            view! {
                <div class=format!("cell {}{}", outcome_class(outcome, scale), if is_dimmed { " unmatched" } else { "" }) role="gridcell" data-column=column aria-colindex=column + 2
                    id=is_selected.then_some("heatmap-selected") aria-selected=is_selected.then_some("true") aria-label=label.clone() data-tip=label></div>
            }
            .into_any()
        };
        view! {
            <div class="grid-row" role="row" data-row=row aria-rowindex=row + 2 style:top=px(row as f64 * ROW_PX)>
                <div class="label" role="rowheader" aria-colindex="1">{format!("attempt {}", row + 1)}</div>
                {spacer()}{columns().map(cell).collect_view()}
            </div>
        }
    };
    let row_count = heatmap.cells.iter().map(Vec::len).max().unwrap_or(0);
    view! {
        <div class="grid-head" role="rowgroup">
            <div class="grid-row steps" role="row" aria-rowindex="1">
                <div class="label" role="columnheader" aria-colindex="1">"step"</div>
                {spacer()}
                {columns().map(|(column, _)| view! { <div class="step" role="columnheader" aria-colindex=column + 2>{heatmap.steps[column]}</div> }).collect_view()}
            </div>
        </div>
        <div class="grid-body" role="rowgroup" style:height=px(heatmap.attempts as f64 * ROW_PX)>
            {(heatmap.first_row..heatmap.first_row + row_count).map(row).collect_view()}
        </div>
    }
    .into_any()
}
