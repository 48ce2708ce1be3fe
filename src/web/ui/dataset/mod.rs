//! The Dataset tab: what the model trains on, and what is wrong with it.

mod opening;
mod rows;

use leptos::prelude::*;

use self::rows::{RowPanel, Rows};
use super::App;
use super::app::app;
use super::shell::Pickers;
use super::validation::tiles;
use super::widgets::{button, empty_state, pill};
use crate::base::figures::{count, counted};
use crate::dataset::{Problem, Summary};
use crate::report::{Tile, Tone};
use crate::run::Split;

const PAGE: usize = 8;

#[component]
pub fn DatasetTab() -> impl IntoView {
    let (app, pickers) = (app(), expect_context::<Pickers>());
    let advice = "Open a chat or reinforcement JSONL file, with its validation file if there is one, to see the rows that the model trains on \
        and what is wrong with them. Its references and tags are joined to the open run.";
    let has_row = app.of_view(|view| view.dataset_row.is_some());
    move || {
        match app.dataset.get() {
        None => view! {
            <div class="content"><div class="card welcome wide">{empty_state("Check a dataset", advice)}{button("button primary", "Choose dataset files", move || pickers.dataset())}</div></div>
        }
        .into_any(),
        Some(summary) => view! {
            <div class="content">{overview(app, pickers, &summary)}<Rows total=summary.rows() /></div>
            {move || has_row.get().then(|| view! { <RowPanel /> })}
        }
        .into_any(),
    }
    }
}

fn overview(app: App, pickers: Pickers, summary: &Summary) -> AnyView {
    let headline = match (summary.errors(), summary.files.iter().any(|file| file.is_chat)) {
        (0, true) => "Chats: export them as rows to train on".into(),
        (0, false) => "Ready to train on".into(),
        (errors, _) => format!("{} to fix before training", counted(errors, "error")),
    };
    let tile = |number: usize, label: &str, tone| Tile {
        figure: count(number),
        label: label.into(),
        tone: if number > 0 { tone } else { Tone::Neutral },
    };
    let figures = vec![
        tile(summary.rows(), "rows", Tone::Neutral),
        tile(summary.prompts, "distinct prompts", Tone::Neutral),
        tile(summary.errors(), "errors", Tone::Bad),
        tile(summary.warnings(), "warnings", Tone::Warning),
    ];
    let file = |(index, file): (usize, &crate::dataset::File)| {
        let (split, name) = (if file.split == Split::Train { "training" } else { "validation" }, file.path.clone());
        let content = if file.is_chat {
            format!("{} become {}", counted(file.lines, "chat"), counted(file.rows, "row"))
        } else {
            counted(file.rows, "row")
        };
        view! { <li><b dir="auto">{file.path.clone()}</b><span class="aside">{format!("{split} · {content}")}</span>" "{button("link", "Export as reinforcement JSONL", move || app.export_dataset(index, &name))}</li> }
    };
    let (problems, paths, shown) = (
        summary.problems.clone(),
        Vec::from_iter(summary.files.iter().map(|file| file.path.clone())),
        RwSignal::new(PAGE),
    );
    let problem = move |&Problem { kind, file, line, row, ref message }: &Problem| {
        let place = format!("{}, line {line}", paths[file]);
        let place = row.map_or_else(
            || place.clone().into_any(),
            |row| button("link", place.clone(), move || app.navigate(|view| view.dataset_row = Some(row as u32))),
        );
        view! { <li>{pill(if kind.is_error() { "bad" } else { "warn" }, kind.title())}<p>{place}": "{message.clone()}</p></li> }
    };
    let listed = problems.len();
    let counts = summary.counts.iter().map(|&(kind, number)| {
        pill(if kind.is_error() { "bad" } else { "warn" }, format!("{} {}", kind.title(), count(number)))
    });
    view! {
        <section class="card verdict-text" aria-label="Dataset">
            <div class="card-head"><h2>{headline}</h2>{button("button", "Open another…", move || pickers.dataset())}</div>
            {move || app.joined.get().map(|sentence| view! { <p class="advice">"References and tags, joined to the run by exact prompt text: "{sentence}</p> })}
            {tiles(figures)}
            <ul class="findings">{summary.files.iter().enumerate().map(file).collect_view()}</ul>
            {(!summary.passed_over.is_empty()).then(|| view! { <p class="hint">{format!("Passed over: {}.", crate::run::excerpt(&summary.passed_over.join(", "), 400))}</p> })}
        </section>
        {(listed > 0).then(|| view! {
            <section class="card" aria-label="Problems">
                <div class="card-head"><h2>"Problems"</h2><div class="chips">{counts.collect_view()}</div></div>
                <ul class="findings">{move || problems.iter().take(shown.get()).map(&problem).collect_view()}</ul>
                {move || (shown.get() < listed).then(|| button("button more", "Show more", move || shown.update(|shown| *shown *= 5)))}
            </section>
        })}
    }
    .into_any()
}
