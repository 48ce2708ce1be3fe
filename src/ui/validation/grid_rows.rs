//! The cells of the validation timeline.

use leptos::prelude::*;

use crate::analysis::reading::Reading;
use crate::engine::queries::grid::{GridCell, GridHead, GridRow};
use crate::engine::selection::{Selection, Sort};
use crate::figures::{counted, score};
use crate::report::verdict::VerdictView;
use crate::run::{Split, Step};
use crate::ui::App;
use crate::ui::widgets::{pill, px, ramp_class, tone_class};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub label_px: f64,
    pub column_px: f64,
    pub reading_px: f64,
    columns: usize,
    is_narrow: bool,
}

impl Layout {
    pub const ROW_PX: f64 = 29.0;

    /// Spare width goes to the cells up to a point, and then to the questions.
    pub fn new(width_px: f64, columns: usize) -> Self {
        let (least_label_px, reading_px) = ((width_px * 0.4).clamp(120.0, 260.0).floor(), 228.0);
        let spare_px = |taken_px: f64| width_px - reading_px - taken_px;
        let column_px = (spare_px(least_label_px + 60.0) / columns.max(1) as f64).clamp(43.0, 84.0).floor();
        let label_px = spare_px(column_px * columns as f64).clamp(least_label_px, 440.0);
        Self {
            label_px,
            column_px,
            reading_px: reading_px.max(width_px - label_px - column_px * columns as f64),
            columns,
            is_narrow: width_px < 720.0,
        }
    }

    pub fn for_print(columns: usize) -> Self {
        Self { label_px: 230.0, column_px: 36.0, reading_px: 200.0, columns, is_narrow: true }
    }

    /// What makes it fit across a sheet of A4 or Letter.
    pub fn print_zoom(self) -> f64 {
        (670.0 / self.width_px()).min(1.0)
    }

    /// In a narrow box the readings scroll with the cells, which would otherwise have no room.
    pub fn stuck_reading_px(self) -> f64 {
        if self.is_narrow { 0.0 } else { self.reading_px }
    }

    pub fn width_px(self) -> f64 {
        self.label_px + self.column_px * self.columns as f64 + self.reading_px
    }

    fn spacer(self, first_column: usize) -> AnyView {
        view! { <div class="spacer" role="presentation" style:width=px(first_column as f64 * self.column_px)></div> }
            .into_any()
    }
}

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
                    on:click=move |_| app.go(|view| view.list(selection.clone()))>{mean.map_or("n/a".into(), score)}</div>
            }
        };
        view! {
            <div class="grid-row" class:second={nth > 2} role="row" aria-rowindex=nth>
                <div class="label" role="rowheader" aria-colindex="1"><span>{label}</span></div>
                {layout.spacer(head.first_column)}
                {columns().zip(means).map(cell).collect_view()}
                <div class="reading" role="gridcell" aria-colindex=layout.columns + 2 data-tip=reading.clone()><span>{reading.clone()}</span></div>
            </div>
        }
    };
    view! {
        <div class="grid-row steps" role="row" aria-rowindex="1">
            <div class="label" role="columnheader" aria-colindex="1">"Question"</div>
            {layout.spacer(head.first_column)}
            {columns().map(step_cell).collect_view()}
            <div class="reading" role="columnheader" aria-colindex=layout.columns + 2>"Reading"</div>
        </div>
        {mean_row(2, "Validation reward (mean)", &head.means, verdict.as_ref().map(|verdict| verdict.headline.clone()).unwrap_or_default())}
        {head.means_without_ceilings.as_ref().map(|means| mean_row(3, "Mean without ceiling rows", means, "Ceiling rows inflate the mean".into()))}
    }
    .into_any()
}

/// `selected` is the check whose answers are open, or `Some(None)` for the whole timeline.
pub fn question_row(
    app: App,
    question: &GridRow,
    row: usize,
    layout: Layout,
    cursor: Option<usize>,
    selected: Option<Option<Step>>,
) -> AnyView {
    let (scale, reading) = (app.scale(), &question.reading);
    let is_ceiling = reading.reading == Reading::Ceiling;
    let cell = |role: &'static str, column: usize, class: String, is_selected: bool, tip: String, content: AnyView| {
        let class = if cursor == Some(column) { class + " cursor" } else { class };
        view! {
            <div class=class role=role id=format!("cell-{row}-{column}") data-column=column aria-colindex=column + 1
                aria-selected=is_selected.then_some("true") aria-description=(cursor == Some(column)).then(|| tip.clone()) data-tip=tip>{content}</div>
        }
    };
    let score_cell = |(column, &GridCell { step, mean, answers, scored }): (usize, &GridCell)| {
        let dip = reading.dips.iter().find(|dip| dip.step == step);
        let (text, class, fact) = match mean {
            _ if answers == 0 => ("–".into(), "missing", "not asked at this check. This is not a zero.".into()),
            None => (
                "n/a".into(),
                "unscored",
                format!("{}, with no score. This is not a zero.", counted(answers as usize, "answer")),
            ),
            Some(mean) => {
                let unscored =
                    if scored < answers { format!(", and {} with no score", answers - scored) } else { String::new() };
                let class = if is_ceiling { "ceiling" } else { ramp_class(Some(mean), scale) };
                (score(mean), class, format!("{} from {}{unscored}.", score(mean), counted(scored as usize, "answer")))
            }
        };
        let why = dip.map(|dip| &dip.explanation).or(is_ceiling.then_some(&reading.explanation));
        let tip = format!("Step {step}: {fact}{}", why.map(|why| format!("\n{why}")).unwrap_or_default());
        cell(
            "gridcell",
            column,
            format!("cell {class}{}", if dip.is_some() { " dip" } else { "" }),
            selected == Some(Some(step)),
            tip,
            text.into_any(),
        )
    };
    let symbol = match reading.reading {
        Reading::Learning => "up",
        Reading::Regressing => "down",
        Reading::Flat => "level",
        Reading::Dip => "dip",
        Reading::Ceiling => "top",
        Reading::HighStart | Reading::Undecided => "none",
    };
    let mut pills = vec![pill(&format!("{} sign-{symbol}", tone_class(reading.tone)), &reading.label)];
    let mut explanation = reading.explanation.clone();
    if let (false, [first, others @ ..]) = (reading.reading == Reading::Dip, &reading.dips[..]) {
        pills.push(pill(
            "warn sign-dip",
            if others.is_empty() { first.label.clone() } else { counted(reading.dips.len(), "dip") },
        ));
        explanation = format!("{explanation}\n{}", first.explanation);
    }
    let text = view! { <span dir="auto">{question.text.clone()}</span> }.into_any();
    view! {
        {cell("rowheader", 0, "label".into(), selected == Some(None), question.text.clone(), text)}
        {layout.spacer(question.first_column)}
        {(question.first_column + 1..).zip(&question.cells).map(score_cell).collect_view()}
        {cell("gridcell", layout.columns + 1, "reading".into(), false, explanation, pills.into_any())}
    }
    .into_any()
}
