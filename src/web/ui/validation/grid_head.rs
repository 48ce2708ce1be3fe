//! The sticky header rows of the validation timeline: steps and means.

use leptos::prelude::*;

use super::answers_at;
use crate::analysis::curves::Scale;
use crate::base::figures::score;
use crate::engine::queries::grid::GridHead;
use crate::engine::queries::verdict::Judgement;
use crate::run::Step;
use crate::web::content::reward::ramp_class;
use crate::web::geometry::timeline::{Detail, Layout};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::px;

/// `aria-colindex` counts from 1, and the questions come first.
const FIRST_CHECK_COLINDEX: usize = 2;

#[component]
pub fn HeaderRows(head: Memo<GridHead>, layout: Memo<Layout>, judgement: QueryResult<Judgement>) -> impl IntoView {
    let app = app();
    let verdict = judgement.part(|judgement| Some(judgement.summary.verdict.clone()));
    let set_filter = judgement.part(|judgement| judgement.set_filter.clone());
    move || {
        let GridHead { first_column: first_check, steps, means, means_without_ceilings, holds, scale, .. } = head.get();
        let verdict = if app.opening.is_previewing.get() { None } else { verdict.get() };
        let layout = layout.get();
        let summary = app.summary.get();

        let recommended_step = verdict.as_ref().and_then(|verdict| verdict.step_to_keep);
        let kept = recommended_step.and_then(|step| steps.binary_search(&step).ok()).map(|index| first_check + index);
        let digits = steps.last().map_or(1, |step| step.to_string().len());
        let heading = |(colindex, &step): (usize, &Step)| {
            let is_recommended = recommended_step == Some(step);
            let is_saved = summary.as_ref().is_some_and(|summary| summary.checkpoints.binary_search(&step).is_ok());
            let has_room = layout.shows_step(colindex - FIRST_CHECK_COLINDEX, kept, digits);
            let has_numbers = layout.detail() == Detail::Numbers;
            let is_alone = layout.checks == 1;
            view! { <StepHeading step colindex is_recommended is_saved has_room has_numbers is_alone /> }
        };
        let headings = (first_check + FIRST_CHECK_COLINDEX..).zip(&steps).map(heading).collect_view();
        let without_ceilings = means_without_ceilings.map(|means| {
            view! {
                <MeanRow
                    rowindex=3
                    label="Mean without ceiling rows"
                    reading="Ceiling rows inflate the mean"
                    steps=steps.clone()
                    means
                    first_check
                    layout
                    scale
                    set_filter
                />
            }
        });
        let headline = verdict.filter(|_| layout.checks > 1).map(|verdict| verdict.headline).unwrap_or_default();
        let last_heading = match layout.checks {
            1 => "Answers",
            2 => "Change",
            _ => "Reading",
        };
        view! {
            <div class="grid-row steps" role="row" aria-rowindex="1">
                <div class="label" role="columnheader" aria-colindex="1">
                    "Question"
                </div>
                <div class="spacer" role="presentation" style:width=px(layout.spacer_px(first_check))></div>
                {headings}
                <div class="reading" role="columnheader" aria-colindex=layout.reading_column() + 1>
                    <span>{last_heading}</span>
                </div>
            </div>
            <MeanRow
                rowindex=2
                label=format!("Validation {holds} (mean)")
                reading=headline
                steps
                means
                first_check
                layout
                scale
                set_filter
            />
            {without_ceilings}
        }
    }
}

#[component]
fn StepHeading(
    step: Step,
    colindex: usize,
    is_recommended: bool,
    is_saved: bool,
    has_room: bool,
    has_numbers: bool,
    is_alone: bool,
) -> impl IntoView {
    let (symbol, tip) = match (is_recommended, is_saved) {
        (true, true) => ("★", format!("Step {step}: the checkpoint to keep. It was saved.")),
        (true, false) => ("★", format!("Step {step}: the checkpoint to keep.")),
        (false, true) => (if has_numbers { "◆" } else { "" }, format!("Step {step}: a checkpoint was saved.")),
        (false, false) => ("", format!("Step {step}")),
    };
    let class = if is_recommended { "step kept" } else { "step" };
    let label = tip.clone();
    let text = if is_alone { format!("Step {step}") } else { step.to_string() };
    view! {
        <div class=class role="columnheader" aria-colindex=colindex aria-label=label data-tip=tip>
            {has_room
                .then(|| {
                    view! {
                        <i>{symbol}</i>
                        {text}
                    }
                })}
        </div>
    }
}

#[component]
fn MeanRow(
    rowindex: usize,
    #[prop(into)] label: String,
    /// What goes in the last column.
    #[prop(into)]
    reading: String,
    steps: Vec<Step>,
    means: Vec<Option<f64>>,
    first_check: usize,
    layout: Layout,
    scale: Scale,
    set_filter: Memo<String>,
) -> impl IntoView {
    let app = app();
    let cell = |((colindex, step), mean): ((usize, Step), Option<f64>)| {
        let text = mean.map_or("n/a".into(), score);
        let tip = format!("{label} at step {step}: {text}. Click for its answers.");
        let colour = if layout.detail() == Detail::Numbers { "plain" } else { ramp_class(mean, scale) };
        let list_answers =
            move |_| app.navigate(|view| view.list_rollouts(answers_at(step, set_filter.get_untracked())));
        view! {
            <div
                class=format!("cell mean {colour}")
                role="gridcell"
                aria-colindex=colindex
                data-tip=tip
                on:click=list_answers
            >
                {text}
            </div>
        }
    };
    let cells = (first_check + FIRST_CHECK_COLINDEX..).zip(steps).zip(means).map(cell).collect_view();
    let is_second_mean = rowindex > 2;
    let tip = reading.clone();
    view! {
        <div class="grid-row" class:second=is_second_mean role="row" aria-rowindex=rowindex>
            <div class="label" role="rowheader" aria-colindex="1">
                <span>{label}</span>
            </div>
            <div class="spacer" role="presentation" style:width=px(layout.spacer_px(first_check))></div>
            {cells}
            <div class="reading" role="gridcell" aria-colindex=layout.reading_column() + 1 data-tip=tip>
                <span>{reading}</span>
            </div>
        </div>
    }
}
