//! The pinned rows of the validation timeline: steps and means.

use leptos::prelude::*;

use super::layout::Layout;
use crate::base::figures::score;
use crate::engine::queries::grid::GridHead;
use crate::report::verdict::VerdictView;
use crate::run::{Split, Step};
use crate::select::{Selection, Sort};
use crate::web::ui::App;

pub fn head_rows(app: App, head: &GridHead, verdict: Option<VerdictView>, layout: Layout) -> AnyView {
    let (summary, kept) = (app.summary.get(), verdict.as_ref().and_then(|verdict| verdict.recommended_step));
    let columns = || (head.first_column + 2..).zip(&head.steps);
    let step_cell = |(column, &step): (usize, &Step)| {
        let is_saved = summary.as_ref().is_some_and(|summary| summary.checkpoints.binary_search(&step).is_ok());
        let (mark, tip) = match (kept == Some(step), is_saved) {
            (true, true) => ("★", format!("Step {step}: the checkpoint to keep. It was saved.")),
            (true, false) => ("★", format!("Step {step}: the checkpoint to keep.")),
            (false, true) => ("◆", format!("Step {step}: a checkpoint was saved.")),
            (false, false) => ("", format!("Step {step}")),
        };
        let class = if kept == Some(step) { "step kept" } else { "step" };
        view! { <div class=class role="columnheader" aria-colindex=column aria-label=tip.clone() data-tip=tip><i>{mark}</i>{step}</div> }
    };
    let mean_row = |nth: usize, label: &'static str, means: &[Option<f64>], reading: String| {
        let cell = |((column, &step), mean): ((usize, &Step), &Option<f64>)| {
            let selection = Selection {
                split: Some(Split::Eval),
                steps: Some((step, step)),
                sort: Sort::Lowest,
                ..Selection::default()
            };
            view! {
                <div class="cell mean" role="gridcell" aria-colindex=column data-tip=format!("{label} at step {step}. Click for its answers.")
                    on:click=move |_| app.navigate(|view| view.list(selection.clone()))>{mean.map_or("n/a".into(), score)}</div>
            }
        };
        view! {
            <div class="grid-row" class:second={nth > 2} role="row" aria-rowindex=nth>
                <div class="label" role="rowheader" aria-colindex="1"><span>{label}</span></div>
                <div class="spacer" role="presentation" style:width=layout.spacer_width(head.first_column)></div>
                {columns().zip(means).map(cell).collect_view()}
                <div class="reading" role="gridcell" aria-colindex=layout.columns + 2 data-tip=reading.clone()><span>{reading.clone()}</span></div>
            </div>
        }
    };
    view! {
        <div class="grid-row steps" role="row" aria-rowindex="1">
            <div class="label" role="columnheader" aria-colindex="1">"Question"</div>
            <div class="spacer" role="presentation" style:width=layout.spacer_width(head.first_column)></div>
            {columns().map(step_cell).collect_view()}
            <div class="reading" role="columnheader" aria-colindex=layout.columns + 2>"Reading"</div>
        </div>
        {mean_row(2, "Validation reward (mean)", &head.means, verdict.as_ref().map(|verdict| verdict.headline.clone()).unwrap_or_default())}
        {head.means_without_ceilings.as_ref().map(|means| mean_row(3, "Mean without ceiling rows", means, "Ceiling rows inflate the mean".into()))}
    }
    .into_any()
}
