//! What was read: each file with its format, every guess with a way to override it, and what was skipped.

use leptos::prelude::*;

use crate::base::figures::{count, counted};
use crate::engine::RunId;
use crate::engine::queries::open::Purpose;
use crate::engine::queries::summary::{Summarise, Summary};
use crate::import::{FileSummary, Guess, Table};
use crate::run::Notice;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::opening::Attempt;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{Select, button};

const FILES_AT_FIRST: usize = 50;
/// Each click on "Show more" multiplies what is shown by this.
const GROWTH: usize = 5;
/// Of one subject. A file for each step has a guess each.
const GUESSES_AT_FIRST: usize = 3;

/// The run whose files are told of: the one on screen, or one that it is compared with.
#[derive(Clone, Copy)]
struct ReadRun {
    app: App,
    rival: Option<RunId>,
    of_rival: QueryResult<Summary>,
}

impl ReadRun {
    fn new(app: App, rival: Option<RunId>) -> Self {
        Self { app, rival, of_rival: app.watch_any(move || rival.map(Summarise)) }
    }

    fn of_summary<T: PartialEq + Default + Send + Sync + 'static>(self, fact: fn(&Summary) -> T) -> Memo<T> {
        if self.rival.is_some() { self.of_rival.part(fact) } else { self.app.of_summary(fact) }
    }

    /// What would read its files again, and leave the other runs open.
    fn rereading(self) -> Option<Attempt> {
        let summary = self.app.summary.get_untracked()?;
        let origin = summary.comparables.iter().find(|run| Some(run.id) == self.rival).and_then(|run| run.origin);
        Some(match origin.and_then(|origin| self.app.compared_attempt(origin)) {
            Some(attempt) => Attempt { purpose: Purpose::CompareQuietly, replaces: origin, ..attempt },
            None => Attempt { purpose: Purpose::Reload, ..self.app.opening.shown_attempt.get_untracked()? },
        })
    }
}

/// How the import went, in a few words.
#[derive(Clone, PartialEq)]
struct ImportStatus {
    label: String,
    class: &'static str,
}

impl ImportStatus {
    /// It mentions only the most serious of skipped records, guesses and other notices.
    fn of(summary: &Summary) -> Self {
        let files = counted(summary.files.iter().filter(|file| file.format.is_some()).count(), "file");
        let guesses = summary.guesses.len();
        if summary.skipped > 0 {
            let records = counted(summary.skipped, "record");
            Self { label: format!("{files} read · {records} skipped"), class: "pill warn" }
        } else if guesses > 0 {
            let noun = if guesses == 1 { "guess" } else { "guesses" };
            Self { label: format!("{files} read · {guesses} {noun}"), class: "pill info" }
        } else if !summary.notices.is_empty() {
            let notices = counted(summary.notices.len(), "notice");
            Self { label: format!("{files} read · {notices}"), class: "pill info" }
        } else {
            Self { label: format!("{files} read"), class: "link muted" }
        }
    }
}

#[component]
pub fn ImportButton(rival: Option<RunId>) -> impl IntoView {
    let app = app();
    let status = ReadRun::new(app, rival).of_summary(|summary| Some(ImportStatus::of(summary)));
    move || {
        let ImportStatus { label, class } = status.get()?;
        let label = if rival.is_some() { format!("The other run: {label}") } else { label };
        Some(button(class, label, move || app.dialog.set(Some(Dialog::Import(rival)))))
    }
}

#[component]
pub fn ImportSummary(rival: Option<RunId>) -> impl IntoView {
    let app = app();
    let run = ReadRun::new(app, rival);
    let problem = move || {
        let problem = app.opening.problem.get()?;
        Some(view! {
            <p class="failure" role="alert">
                {problem.message}
            </p>
        })
    };
    view! {
        {problem}
        <GuessList run />
        <NoticeList run />
        <FileTable run />
    }
}

#[component]
fn GuessList(run: ReadRun) -> impl IntoView {
    let guesses = run.of_summary(|summary| summary.guesses.clone());
    move || {
        let guesses = guesses.get();
        if guesses.is_empty() {
            return None;
        }
        let mut by_subject: Vec<Vec<Guess>> = Vec::new();
        for guess in guesses {
            match by_subject.iter_mut().find(|alike| alike[0].subject == guess.subject) {
                Some(alike) => alike.push(guess),
                None => by_subject.push(vec![guess]),
            }
        }
        let items = by_subject.into_iter().map(|guesses| view! { <GuessesOfSubject guesses run /> }).collect_view();
        Some(view! {
            <h3 class="section">"Guesses"</h3>
            <ul class="guesses">{items}</ul>
        })
    }
}

/// The user's own choices are always shown, so that they can be undone.
#[component]
fn GuessesOfSubject(guesses: Vec<Guess>, run: ReadRun) -> impl IntoView {
    let limit = RwSignal::new(GUESSES_AT_FIRST);
    move || {
        let is_shown = |(position, guess): &(usize, &Guess)| *position < limit.get() || guess.is_overridden;
        let shown: Vec<Guess> = guesses.iter().enumerate().filter(is_shown).map(|(_, guess)| guess.clone()).collect();
        let hidden = guesses.len() - shown.len();
        let more = (hidden > 0).then(|| {
            let label = format!("Show more ({} left)", count(hidden));
            view! { <li>{button("link", label, move || limit.update(|limit| *limit *= GROWTH))}</li> }
        });
        view! {
            {shown.into_iter().map(|guess| view! { <GuessItem guess run /> }).collect_view()}
            {more}
        }
    }
}

#[component]
fn GuessItem(guess: Guess, run: ReadRun) -> impl IntoView {
    let app = app();
    let key = StoredValue::new(guess.key);
    let set_override = move |choice: Option<String>| {
        let Some(mut attempt) = run.rereading() else { return };
        let overrides = &mut attempt.options.overrides;
        if let Some(choice) = choice {
            overrides.insert(key.get_value(), choice);
        } else {
            overrides.remove(&key.get_value());
        }
        app.retry_with_progress(attempt);
    };
    let title = guess.subject.title();
    let label = format!("{title} of {}", guess.about);
    let control = if let Some(chosen) = guess.choices.iter().position(|choice| *choice == guess.chosen) {
        let choices = guess.choices.clone();
        let choose = move |index: usize| set_override(choices.get(index).cloned());
        view! { <Select label options=guess.choices chosen choose /> }.into_any()
    } else {
        let on_change = move |event| set_override(Some(event_target_value(&event)));
        view! { <input type="text" class="field" aria-label=label prop:value=guess.chosen on:change=on_change /> }
            .into_any()
    };
    let undo = guess.is_overridden.then(|| button("link", "Undo", move || set_override(None)));
    view! {
        <li>
            <strong>{title}</strong>
            {control}
            <p>
                <span class="muted">{guess.about}": "</span>
                {guess.reason}
                " "
                {undo}
            </p>
        </li>
    }
}

/// Guesses are notices too, but are not repeated here.
#[component]
fn NoticeList(run: ReadRun) -> impl IntoView {
    let skipped = run.of_summary(|summary| summary.skipped);
    let notices = run.of_summary(|summary| {
        let is_guess = |notice: &Notice| {
            summary
                .guesses
                .iter()
                .any(|guess| guess.about == notice.file && notice.message.starts_with(&guess.message()))
        };
        summary.notices.iter().filter(|notice| !is_guess(notice)).cloned().collect::<Vec<_>>()
    });
    let item = |Notice { file, line, message }| {
        let line = line.map(|line| format!(", line {line}"));
        view! {
            <li>
                <span class="muted">{file}{line}</span>
                " "
                {message}
            </li>
        }
    };
    move || {
        let notices = notices.get();
        if notices.is_empty() {
            return None;
        }
        let title = match skipped.get() {
            0 => "Notices".into(),
            skipped => format!("Notices: {} skipped", counted(skipped, "record")),
        };
        Some(view! {
            <h3 class="section">{title}</h3>
            <ul class="notices">{notices.into_iter().map(item).collect_view()}</ul>
        })
    }
}

#[component]
fn FileTable(run: ReadRun) -> impl IntoView {
    let files = run.of_summary(|summary| summary.files.clone());
    let tables = run.of_summary(|summary| summary.tables.clone());
    let shown = RwSignal::new(FILES_AT_FIRST);
    let row = move |file: FileSummary| {
        let table = tables.read().iter().find(|table| table.file == file.path).cloned();
        view! { <FileRow file table run /> }
    };
    let rows = move || files.read().iter().take(shown.get()).cloned().map(row).collect_view();
    let show_more = move || shown.update(|shown| *shown *= GROWTH);
    let more = move || {
        let hidden = files.read().len().saturating_sub(shown.get());
        (hidden > 0).then(|| button("button more", format!("Show more ({} left)", count(hidden)), show_more))
    };
    view! {
        <h3 class="section">"Files"</h3>
        <table class="table files">
            <thead>
                <tr>
                    <th scope="col">"File"</th>
                    <th scope="col">"Format"</th>
                    <th scope="col">"Outcome"</th>
                </tr>
            </thead>
            <tbody>{rows}</tbody>
        </table>
        {more}
    }
}

/// `table` is there for a file whose columns can be mapped.
#[component]
fn FileRow(file: FileSummary, table: Option<Table>, run: ReadRun) -> impl IntoView {
    let app = app();
    let change_columns = table.map(|table| {
        button("link", "Change columns", move || {
            app.opening.latest_attempt.set_value(run.rereading());
            app.opening.table.set(Some(table.clone()));
            app.dialog.set(Some(Dialog::Columns));
        })
    });
    view! {
        <tr>
            <th scope="row" dir="auto">
                {file.path}
            </th>
            <td>{file.format.unwrap_or("Passed over".into())}</td>
            <td>{file.outcome}" "{change_columns}</td>
        </tr>
    }
}
