//! One question's row of the validation timeline. Scrolling adds and removes cells, and touches no other.

use std::ops::Range;

use leptos::prelude::*;

use super::layout::Layout;
use crate::analysis::curves::Scale;
use crate::analysis::reading::Reading;
use crate::base::figures::{counted, score};
use crate::engine::queries::grid::{GridCell, GridRow};
use crate::report::readings::ReadingView;
use crate::run::Step;
use crate::web::ui::App;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{Cursor, pill, ramp_class, tone_class};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    row: usize,
    column: usize,
    has_cursor: bool,
    is_selected: bool,
}

pub fn question_row(
    app: App,
    row: usize,
    question: Memo<Option<GridRow>>,
    layout: Memo<Layout>,
    columns: Memo<Range<usize>>,
    cursor: RwSignal<Cursor>,
) -> AnyView {
    let text = Memo::new(move || question.read().as_ref().map(|question| question.text.clone()));
    let reading = Memo::new(move || question.read().as_ref().map(|question| question.reading.clone()));
    let cursor_column =
        Memo::new(move || Some(cursor.get()).filter(|cursor| cursor.row == row).map(|cursor| cursor.column));
    // The check whose answers are open, or `Some(None)` for the whole timeline.
    let selected = Memo::new(move || {
        let view = app.view.read();
        question.read().as_ref().filter(|question| question.id == view.question).map(|_| view.check)
    });
    let place =
        move |column, is_selected| Place { row, column, has_cursor: cursor_column.get() == Some(column), is_selected };
    let cells = move || {
        let (question, selected, scale, columns) = (question.read(), selected.get(), app.scale(), columns.get());
        let Some(GridRow { first_column, cells, reading, .. }) = &*question else { return Vec::new() };
        let score = |(column, cell): (usize, &GridCell)| {
            Score::of(place(column + 1, selected == Some(Some(cell.step))), cell, reading, scale)
        };
        (*first_column..).zip(cells).filter(|(column, _)| columns.contains(column)).map(score).collect()
    };
    let first_column =
        move || question.read().as_ref().map_or(0, |question| question.first_column).max(columns.get().start);
    let label = move || {
        let text = text.get()?;
        let content = view! { <span dir="auto">{text.clone()}</span> }.into_any();
        Some(cell("rowheader", place(0, selected.get() == Some(None)), "label".into(), text, content))
    };
    view! {
        {label}
        <div class="spacer" role="presentation" style:width=move || layout.get().spacer_width(first_column())></div>
        <For each=cells key=Score::clone children=score_cell />
        {move || reading.read().as_ref().map(|reading| reading_cell(place(layout.get().columns + 1, false), reading))}
    }
    .into_any()
}

fn cell(role: &'static str, place: Place, class: String, tip: String, content: AnyView) -> AnyView {
    let Place { row, column, has_cursor, is_selected } = place;
    view! {
        <div class=if has_cursor { class + " cursor" } else { class } role=role id=format!("cell-{row}-{column}") data-column=column aria-colindex=column + 1
            aria-selected=is_selected.then_some("true") aria-description=has_cursor.then(|| tip.clone()) data-tip=tip>{content}</div>
    }
    .into_any()
}

/// All that a score's cell shows. It is the cell's key too, so a cell is drawn anew only when this changes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Score {
    place: Place,
    step: Step,
    mean_bits: Option<u64>,
    answers: u32,
    scored: u32,
    class: &'static str,
    is_dip: bool,
    why: Option<String>,
}

impl Score {
    fn of(
        place: Place,
        &GridCell { step, mean, answers, scored }: &GridCell,
        reading: &ReadingView,
        scale: Scale,
    ) -> Self {
        let (is_ceiling, dip) = (reading.reading == Reading::Ceiling, reading.dips.iter().find(|dip| dip.step == step));
        let class = match mean {
            _ if answers == 0 => "missing",
            Some(_) if is_ceiling => "ceiling",
            _ => ramp_class(mean, scale),
        };
        let why = dip.map(|dip| &dip.explanation).or(is_ceiling.then_some(&reading.explanation)).cloned();
        Self { place, step, mean_bits: mean.map(f64::to_bits), answers, scored, class, is_dip: dip.is_some(), why }
    }
}

fn score_cell(Score { place, step, mean_bits, answers, scored, class, is_dip, why }: Score) -> AnyView {
    let (text, fact) = match mean_bits.map(f64::from_bits).map(score) {
        _ if answers == 0 => ("–".into(), "not asked at this check. This is not a zero.".into()),
        None => ("n/a".into(), format!("{}, with no score. This is not a zero.", counted(answers as usize, "answer"))),
        Some(mean) => {
            let unscored =
                if scored < answers { format!(", and {} with no score", answers - scored) } else { String::new() };
            let fact = format!("{mean} from {}{unscored}.", counted(scored as usize, "answer"));
            (mean, fact)
        }
    };
    let tip = format!("Step {step}: {fact}{}", why.map(|why| format!("\n{why}")).unwrap_or_default());
    cell("gridcell", place, format!("cell {class}{}", if is_dip { " dip" } else { "" }), tip, text.into_any())
}

fn reading_cell(place: Place, reading: &ReadingView) -> AnyView {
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
    cell("gridcell", place, "reading".into(), explanation, pills.into_any())
}
