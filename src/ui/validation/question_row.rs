//! One question's row of the validation timeline. Scrolling adds and removes cells, and touches no other.

use leptos::prelude::*;

use super::layout::Layout;
use crate::analysis::curves::Scale;
use crate::analysis::reading::Reading;
use crate::engine::queries::grid::{GridCell, GridRow};
use crate::figures::{counted, score};
use crate::report::readings::ReadingView;
use crate::ui::App;
use crate::ui::memo::Memo;
use crate::ui::widgets::{Cursor, pill, ramp_class, tone_class};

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
    cursor: RwSignal<Cursor>,
) -> AnyView {
    let words = Memo::new(move || {
        question.read().as_ref().map(|question| (question.text.clone(), question.reading.clone(), app.scale()))
    });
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
        let (question, selected) = (question.read(), selected.get());
        let numbered = question.iter().flat_map(|question| (question.first_column + 1..).zip(&question.cells));
        Vec::from_iter(numbered.map(|(column, &cell)| (place(column, selected == Some(Some(cell.step))), cell)))
    };
    let spacer_width =
        move || layout.get().spacer_width(question.read().as_ref().map_or(0, |question| question.first_column));
    (move || {
        let (text, reading, scale) = words.get()?;
        let label = move || {
            let content = view! { <span dir="auto">{text.clone()}</span> }.into_any();
            cell("rowheader", place(0, selected.get() == Some(None)), "label".into(), text.clone(), content)
        };
        let for_scores = reading.clone();
        Some(view! {
            {label}
            <div class="spacer" role="presentation" style:width=spacer_width></div>
            <For each=cells key=|&(place, cell)| (place, cell.step, cell.mean.map(f64::to_bits), cell.answers, cell.scored)
                children=move |(place, cell)| score_cell(place, cell, &for_scores, scale) />
            {move || reading_cell(place(layout.get().columns + 1, false), &reading)}
        })
    })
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

fn score_cell(
    place: Place,
    GridCell { step, mean, answers, scored }: GridCell,
    reading: &ReadingView,
    scale: Scale,
) -> AnyView {
    let is_ceiling = reading.reading == Reading::Ceiling;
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
    cell("gridcell", place, format!("cell {class}{}", if dip.is_some() { " dip" } else { "" }), tip, text.into_any())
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
