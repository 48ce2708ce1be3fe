//! What was read: each file with its format, every guess with a way to overrule it, and what was skipped.

use leptos::prelude::*;

use crate::base::figures::{count, counted};
use crate::import::{FileSummary, Guess, Table};
use crate::run::Notice;
use crate::web::ui::App;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::widgets::{Select, button};

const PAGE: usize = 50;

#[component]
pub fn ImportSummary() -> impl IntoView {
    let app = app();
    let (guesses, files, tables) = (
        app.of_summary(|summary| summary.guesses.clone()),
        app.of_summary(|summary| summary.files.clone()),
        app.of_summary(|summary| summary.tables.clone()),
    );
    let notices = app.of_summary(|summary| {
        let is_guess = |notice: &&Notice| summary.guesses.iter().any(|guess| guess.message() == notice.message);
        (summary.skipped, summary.notices.iter().filter(|notice| !is_guess(notice)).cloned().collect::<Vec<_>>())
    });
    let notice = |Notice { file, line, message }| view! { <li><span class="muted">{file}{line.map(|line| format!(", line {line}"))}</span>" "{message}</li> };
    let shown = RwSignal::new(PAGE);
    let file = move |FileSummary { path, format, outcome }| {
        let table = tables.read().iter().find(|table| table.file == path).cloned();
        let edit = |table: Table| {
            button("link", "Change columns", move || {
                app.opening.latest.set_value(app.opening.current.get_untracked());
                app.opening.table.set(Some(table.clone()));
                app.dialog.set(Some(Dialog::Columns));
            })
        };
        view! { <tr><th scope="row" dir="auto">{path}</th><td>{format.unwrap_or("Passed over".into())}</td><td>{outcome}" "{table.map(edit)}</td></tr> }
    };
    view! {
        {move || app.opening.problem.get().map(|problem| view! { <p class="failure" role="alert">{problem.message}</p> })}
        {move || Some(guesses.get()).filter(|guesses| !guesses.is_empty()).map(|guesses| view! {
            <h3 class="section">"Guesses"</h3>
            <ul class="guesses">{guesses.into_iter().take(200).map(|each| guess(app, each)).collect_view()}</ul>
        })}
        {move || Some(notices.get()).filter(|(_, listed)| !listed.is_empty()).map(|(skipped, listed)| view! {
            <h3 class="section">{if skipped > 0 { format!("Notices: {} skipped", counted(skipped, "record")) } else { "Notices".into() }}</h3>
            <ul class="notices">{listed.into_iter().map(notice).collect_view()}</ul>
        })}
        <h3 class="section">"Files"</h3>
        <table class="table files">
            <thead><tr><th scope="col">"File"</th><th scope="col">"Format"</th><th scope="col">"Outcome"</th></tr></thead>
            <tbody>{move || files.read().iter().take(shown.get()).cloned().map(file).collect_view()}</tbody>
        </table>
        {move || Some(files.read().len().saturating_sub(shown.get())).filter(|&left| left > 0)
            .map(|left| button("button more", format!("Show more ({} left)", count(left)), move || shown.update(|shown| *shown *= 5)))}
    }
}

fn guess(app: App, guess: Guess) -> AnyView {
    let (key, title) = (StoredValue::new(guess.key), guess.subject.title());
    let overrule = move |choice: Option<String>| {
        app.reopen(|attempt| match choice {
            Some(choice) => drop(attempt.options.overrides.insert(key.get_value(), choice)),
            None => drop(attempt.options.overrides.remove(&key.get_value())),
        });
    };
    let (label, choices) = (format!("{title} of {}", guess.about), guess.choices.clone());
    let control = match choices.iter().position(|choice| *choice == guess.chosen) {
        Some(chosen) => view! { <Select label options=guess.choices chosen choose=move |at: usize| overrule(choices.get(at).cloned()) /> }.into_any(),
        None => view! { <input type="text" class="field" aria-label=label prop:value=guess.chosen on:change=move |event| overrule(Some(event_target_value(&event))) /> }.into_any(),
    };
    view! {
        <li>
            <strong>{title}</strong>
            {control}
            <p><span class="muted">{guess.about}": "</span>{guess.reason}" "{guess.is_overridden.then(|| button("link", "Undo", move || overrule(None)))}</p>
        </li>
    }
    .into_any()
}
