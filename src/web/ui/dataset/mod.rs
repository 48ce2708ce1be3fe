//! The Dataset tab: what the model trains on, and what is wrong with it.

mod opening;
mod rows;

use std::sync::Arc;

use leptos::prelude::*;

use self::rows::{RowPanel, Rows};
use super::app::app;
use super::shell::Pickers;
use super::validation::tiles;
use super::widgets::{Select, button, empty_state, pill};
use crate::base::figures::{count, counted};
use crate::dataset::{File, Kind, Problem, Summary};
use crate::engine::queries::dataset::ChangeDataset;
use crate::report::{Tile, Tone};
use crate::run::{Split, excerpt};

const FIRST_PROBLEMS: usize = 8;

#[component]
pub fn DatasetTab() -> impl IntoView {
    let app = app();
    let has_row = app.of_view(|view| view.dataset_row.is_some());
    move || {
        let Some(summary) = app.dataset.get() else { return view! { <Invitation /> }.into_any() };
        let total = summary.rows();
        let problems = (!summary.problems.is_empty()).then(|| view! { <Problems summary=summary.clone() /> });
        view! {
            <div class="content">
                <Overview summary />
                {problems}
                <Rows total />
            </div>
            {move || has_row.get().then(|| view! { <RowPanel /> })}
        }
        .into_any()
    }
}

#[component]
fn Invitation() -> impl IntoView {
    const ADVICE: &str = "Open a chat or reinforcement JSONL file, with its validation file if there is one, \
        to see the rows that the model trains on and what is wrong with them. \
        Its references and tags are joined to the open run.";
    let pickers = expect_context::<Pickers>();
    view! {
        <div class="content">
            <div class="card welcome wide">
                {empty_state("Check a dataset", ADVICE)}
                {button("button primary", "Choose dataset files", move || pickers.dataset())}
            </div>
        </div>
    }
}

#[component]
fn Overview(summary: Arc<Summary>) -> impl IntoView {
    let app = app();
    let pickers = expect_context::<Pickers>();
    let headline = summary.headline();
    let joined = move || {
        let sentence = app.join_summary.get()?;
        Some(view! { <p class="advice">"References and tags, joined to the run by exact prompt text: "{sentence}</p> })
    };
    let figures = vec![
        tile(summary.rows(), "row", Tone::Neutral),
        tile(summary.prompts, "distinct prompt", Tone::Neutral),
        tile(summary.errors(), "error", Tone::Bad),
        tile(summary.warnings(), "warning", Tone::Warning),
    ];
    let files = summary.files.iter().cloned().enumerate();
    let files = files.map(|(index, file)| view! { <FileLine index file /> }).collect_view();
    let passed_over = (!summary.passed_over.is_empty()).then(|| {
        let names = excerpt(&summary.passed_over.join(", "), 400);
        view! { <p class="hint">{format!("Passed over: {names}.")}</p> }
    });
    view! {
        <section class="card verdict-text" aria-label="Dataset">
            <div class="card-head">
                <h2>{headline}</h2>
                {button("button", "Add files…", move || pickers.dataset())}
            </div>
            {joined}
            {tiles(figures)}
            <ul class="findings">{files}</ul>
            {passed_over}
        </section>
    }
}

fn tile(number: usize, noun: &str, tone_unless_zero: Tone) -> Tile {
    let label = if number == 1 { noun.into() } else { format!("{noun}s") };
    Tile { figure: count(number), label, tone: if number > 0 { tone_unless_zero } else { Tone::Neutral } }
}

#[component]
fn FileLine(index: usize, file: File) -> impl IntoView {
    let app = app();
    let content = if file.is_chat {
        format!("{} become {}", counted(file.lines, "chat"), counted(file.rows, "row"))
    } else {
        counted(file.rows, "row")
    };
    let path = StoredValue::new(file.path.clone());
    let export = button("link", "Export as reinforcement JSONL", move || app.export_dataset(index, &path.get_value()));
    let remove =
        button("link", "Remove", move || app.start_changing_dataset(ChangeDataset::Remove { path: path.get_value() }));
    let choose = move |index: usize| {
        app.start_changing_dataset(ChangeDataset::SetSplit { path: path.get_value(), split: Split::BOTH[index] });
    };
    let options = Vec::from(["training", "validation"].map(String::from));
    view! {
        <li class="dataset-file">
            <b dir="auto">{file.path.clone()}</b>
            <Select label=format!("Split of {}", file.path) options chosen=file.split as usize choose />
            <span class="aside">{content}</span>
            {export}
            {remove}
        </li>
    }
}

#[component]
fn Problems(summary: Arc<Summary>) -> impl IntoView {
    let counts = summary.counts.iter();
    let counts = counts.map(|&(kind, number)| pill(tone_of(kind), format!("{} {}", kind.title(), count(number))));
    let counts = counts.collect_view();
    let listed = summary.problems.len();
    let limit = RwSignal::new(FIRST_PROBLEMS);
    let lines = move || {
        let line = |problem: &Problem| {
            view! { <ProblemLine problem=problem.clone() path=summary.files[problem.file].path.clone() /> }
        };
        summary.problems.iter().take(limit.get()).map(line).collect_view()
    };
    let show_more = move || limit.update(|limit| *limit *= 5);
    let more_button = move || (limit.get() < listed).then(|| button("button more", "Show more", show_more));
    view! {
        <section class="card" aria-label="Problems">
            <div class="card-head">
                <h2>"Problems"</h2>
                <div class="chips">{counts}</div>
            </div>
            <ul class="findings">{lines}</ul>
            {more_button}
        </section>
    }
}

#[component]
fn ProblemLine(problem: Problem, path: String) -> impl IntoView {
    let app = app();
    let Problem { kind, line, row, message, .. } = problem;
    let place = format!("{path}, line {line}");
    let place = match row {
        Some(row) => button("link", place, move || app.navigate(|view| view.dataset_row = Some(row as u32))),
        None => place.into_any(),
    };
    view! { <li>{pill(tone_of(kind), kind.title())}<p>{place}": "{message}</p></li> }
}

fn tone_of(kind: Kind) -> &'static str {
    if kind.is_error() { "bad" } else { "warn" }
}
