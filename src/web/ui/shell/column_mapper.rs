//! Asks what a table's columns hold, with a preview of its first rows.

use leptos::prelude::*;

use crate::import::{Mapping, Role};
use crate::web::ui::app::app;
use crate::web::ui::widgets::{Select, button};

const MAX_COLUMNS: usize = 200;

#[component]
pub fn ColumnMapper() -> impl IntoView {
    let app = app();
    let table = app.opening.table.get_untracked().unwrap_or_default();
    let mapping =
        RwSignal::new(table.mapping.iter().filter(|(_, column)| !column.is_empty()).cloned().collect::<Mapping>());
    let options: Vec<String> = ["Not used"].into_iter().chain(Role::ALL.map(Role::title)).map(String::from).collect();
    let header = |column: &String| {
        let name = StoredValue::new(column.clone());
        let chosen = Signal::derive(move || {
            let role = mapping.read().iter().find(|(_, column)| *column == *name.read_value()).map(|&(role, _)| role);
            Role::ALL.iter().position(|&each| Some(each) == role).map_or(0, |at| at + 1)
        });
        let choose = move |at: usize| {
            let role = at.checked_sub(1).map(|at| Role::ALL[at]);
            mapping.update(|mapping| {
                mapping.retain(|(held, column)| {
                    *column != *name.read_value() && (Some(*held) != role || *held == Role::Component)
                });
                mapping.extend(role.map(|role| (role, name.get_value())));
            });
        };
        view! { <th scope="col"><bdi>{column.clone()}</bdi><Select label=format!("What {column} holds") options=options.clone() chosen choose /></th> }
    };
    let row = |cells: &Vec<String>| view! { <tr>{cells.iter().take(MAX_COLUMNS).map(|cell| view! { <td dir="auto">{cell.clone()}</td> }).collect_view()}</tr> };
    let has_score = move || mapping.read().iter().any(|(role, _)| matches!(role, Role::Reward | Role::Component));
    let file = table.file.clone();
    let apply = move || {
        let Some(mut attempt) = app.opening.latest.get_value().filter(|_| untrack(has_score)) else { return };
        let mut mapping = mapping.get_untracked();
        // A role that is left out would be guessed again.
        let unused =
            Role::ALL.into_iter().filter(|role| mapping.iter().all(|(held, _)| held != role)).collect::<Vec<_>>();
        mapping.extend(unused.into_iter().map(|role| (role, String::new())));
        attempt.options.mappings.insert(file.clone(), mapping);
        app.dialog.set(None);
        app.retry(attempt);
    };
    view! {
        <p class="hint">{move || app.opening.problem.get().map_or(table.file.clone(), |problem| problem.message)}</p>
        <div class="mapper" tabindex="0" role="region" aria-label="The first rows">
            <table class="table">
                <thead><tr>{table.columns.iter().take(MAX_COLUMNS).map(header).collect_view()}</tr></thead>
                <tbody>{table.preview.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
        <div class="actions">
            {button("button primary", "Open with these columns", apply)}
            <span class="hint" role="status">{move || (!has_score()).then_some("Choose the column that holds the reward.")}</span>
        </div>
    }
}
