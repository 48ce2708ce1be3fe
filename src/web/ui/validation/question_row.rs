//! One question's row of the validation timeline.
//!
//! Thousands of cells pass while the user scrolls, so a cell holds no signal or listener of its own. It is keyed by
//! all that it shows, and is replaced when that changes.

use leptos::prelude::*;

use super::grid_state::{GridState, cell_id};
use crate::analysis::curves::Scale;
use crate::analysis::reading::Reading;
use crate::base::figures::counted;
use crate::engine::queries::grid::GridCell;
use crate::report::readings::ReadingView;
use crate::run::Step;
use crate::web::content::reward::ramp_class;
use crate::web::content::score_cell::CellWords;
use crate::web::geometry::mosaic::Mosaic;
use crate::web::geometry::timeline::{Detail, ROW_PX};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{Cursor, mosaic, pill, px, tone_class};

/// Which of a question's answers are open in the side panel.
#[derive(Clone, Copy, PartialEq)]
enum OpenAnswers {
    None,
    Timeline,
    Check(Step),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    row: usize,
    column: usize,
    has_cursor: bool,
    is_selected: bool,
}

#[component]
pub fn QuestionRow(grid: GridState, row: usize) -> impl IntoView {
    let app = app();
    let GridState { fetched, layout, header_rows, drawn_checks, cursor, .. } = grid;
    let question = Memo::new(move || {
        let fetched = fetched.get()?;
        fetched.rows.get(row.checked_sub(fetched.first_row)?).cloned()
    });
    let scale = fetched.part(|grid| grid.head.scale);
    let text = Memo::new(move || question.read().as_ref().map(|question| question.text.clone()));
    let reading = Memo::new(move || question.read().as_ref().map(|question| question.reading.clone()));
    let cursor_column = Memo::new(move || {
        let cursor = cursor.get();
        (cursor.row == row).then_some(cursor.column)
    });
    let pointed_column = Memo::new(move || grid.pointed.get().filter(|cell| cell.row == row).map(|cell| cell.column));
    let is_strip = Memo::new(move || layout.get().detail() == Detail::Strip);
    let open = Memo::new(move || {
        let view = app.view.read();
        match question.read().as_ref().zip(view.selected_cell()) {
            Some((question, (id, step))) if question.id == id => step.map_or(OpenAnswers::Timeline, OpenAnswers::Check),
            _ => OpenAnswers::None,
        }
    });
    let place_of =
        move |column, is_selected| Place { row, column, has_cursor: cursor_column.get() == Some(column), is_selected };

    let label = move || {
        let text = text.get()?;
        let tip = text.clone();
        let place = place_of(0, open.get() == OpenAnswers::Timeline);
        Some(view! {
            <Cell role="rowheader" place class="label" tip>
                <span dir="auto">{text}</span>
            </Cell>
        })
    };
    let spacer_width = move || {
        let first_fetched = question.read().as_ref().map_or(0, |question| question.first_column);
        px(layout.get().spacer_px(first_fetched.max(drawn_checks.get().start)))
    };
    let scores = move || {
        let question = question.read();
        let open = open.get();
        let scale = scale.get();
        let drawn_checks = drawn_checks.get();
        let mut scores = Vec::new();
        let Some(question) = &*question else { return scores };
        for (check, &cell) in (question.first_column..).zip(&question.cells) {
            let place = place_of(check + 1, open == OpenAnswers::Check(cell.step));
            // A strip has an element only for a cell that is marked or pointed at.
            let is_marked = || {
                let is_dip = question.reading.dips.iter().any(|dip| dip.step == cell.step);
                is_dip || place.has_cursor || place.is_selected || pointed_column.get() == Some(place.column)
            };
            if drawn_checks.contains(&check) && (!is_strip.get() || is_marked()) {
                scores.push(Score::new(place, cell, &question.reading, scale));
            }
        }
        scores
    };
    let picture = move || {
        let question = question.read();
        let question = question.as_ref()?;
        let colours = question.cells.iter().map(|&cell| colour_class(cell, &question.reading, scale.get()));
        Some(mosaic(Mosaic::of(&[colours.collect()])))
    };
    let cell_over_strip = move |score: Score| {
        let centre = move || px((score.place.column as f64 - 0.5) * layout.get().column_px);
        view! {
            <div class="spot" role="presentation" style:left=centre>
                <ScoreCell score />
            </div>
        }
    };
    let cells = move || {
        if is_strip.get() {
            return view! {
                <div class="strip" role="presentation" style:width=move || px(layout.get().cells_px())>
                    {picture}
                    <For each=scores key=Score::clone children=cell_over_strip />
                </div>
            }
            .into_any();
        }
        view! {
            <div class="spacer" role="presentation" style:width=spacer_width></div>
            <For each=scores key=Score::clone children=|score| view! { <ScoreCell score /> } />
        }
        .into_any()
    };
    let reading_cell = move || {
        let reading = reading.get()?;
        let place = place_of(layout.get().reading_column(), false);
        Some(view! { <ReadingCell place reading /> })
    };
    let rowindex = move || row + header_rows.get() + 1;
    view! {
        <div class="grid-row" role="row" data-row=row aria-rowindex=rowindex style:top=px(row as f64 * ROW_PX)>
            {label}
            {cells}
            {reading_cell}
        </div>
    }
}

#[component]
fn Cell(
    role: &'static str,
    place: Place,
    #[prop(into)] class: String,
    tip: String,
    children: Children,
) -> impl IntoView {
    let Place { row, column, has_cursor, is_selected } = place;
    let class = if has_cursor { class + " cursor" } else { class };
    let description = has_cursor.then(|| tip.clone());
    let id = cell_id(Cursor { row, column });
    view! {
        <div
            class=class
            role=role
            id=id
            data-column=column
            aria-colindex=column + 1
            aria-selected=is_selected.then_some("true")
            aria-description=description
            data-tip=tip
        >
            {children()}
        </div>
    }
}

/// All that a score's cell shows.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Score {
    place: Place,
    step: Step,
    /// As bits, since a float cannot be a key.
    mean_bits: Option<u64>,
    answers: u32,
    scored: u32,
    colour_class: &'static str,
    is_dip: bool,
    explanation: Option<String>,
}

impl Score {
    fn new(place: Place, cell: GridCell, reading: &ReadingView, scale: Scale) -> Self {
        let GridCell { step, mean, answers, scored } = cell;
        let is_ceiling = reading.reading == Reading::Ceiling;
        let dip = reading.dips.iter().find(|dip| dip.step == step);
        let colour_class = colour_class(cell, reading, scale);
        let explanation = match dip {
            Some(dip) => Some(dip.explanation.clone()),
            None if is_ceiling => Some(reading.explanation.clone()),
            None => None,
        };
        let mean_bits = mean.map(f64::to_bits);
        Self { place, step, mean_bits, answers, scored, colour_class, is_dip: dip.is_some(), explanation }
    }
}

fn colour_class(cell: GridCell, reading: &ReadingView, scale: Scale) -> &'static str {
    if cell.answers == 0 {
        "missing"
    } else if reading.reading == Reading::Ceiling && cell.mean.is_some() {
        "ceiling"
    } else {
        ramp_class(cell.mean, scale)
    }
}

#[component]
fn ScoreCell(score: Score) -> impl IntoView {
    let Score { place, step, mean_bits, answers, scored, colour_class, is_dip, explanation } = score;
    let mean = mean_bits.map(f64::from_bits);
    let CellWords { text, mut tip } = CellWords::of(GridCell { step, mean, answers, scored });
    if let Some(explanation) = explanation {
        tip.push('\n');
        tip.push_str(&explanation);
    }
    let class = format!("cell {colour_class}{}", if is_dip { " dip" } else { "" });
    view! {
        <Cell role="gridcell" place class tip>
            {text}
        </Cell>
    }
}

#[component]
fn ReadingCell(place: Place, reading: ReadingView) -> impl IntoView {
    let sign = match reading.reading {
        Reading::Learning => "up",
        Reading::Regressing => "down",
        Reading::Flat => "level",
        Reading::Dip => "dip",
        Reading::Ceiling => "top",
        Reading::HighStart => "high",
        Reading::Undecided => "none",
    };
    let mut pills = vec![pill(&format!("{} sign-{sign}", tone_class(reading.tone)), &reading.label)];
    let mut tip = format!("{}. {}", reading.label, reading.explanation);
    if reading.reading != Reading::Dip
        && let Some(first_dip) = reading.dips.first()
    {
        let label = if reading.dips.len() == 1 { first_dip.label.clone() } else { counted(reading.dips.len(), "dip") };
        pills.push(pill("warn sign-dip", label));
        tip.push('\n');
        tip.push_str(&first_dip.explanation);
    }
    view! {
        <Cell role="gridcell" place class="reading" tip>
            {pills}
        </Cell>
    }
}
