//! Asks what a table's columns hold, with a preview of its first rows.

use leptos::prelude::*;

use crate::base::figures::count;
use crate::import::{Mapping, Role, Table};
use crate::web::input::column_roles::{assign, has_score, role_of, with_unused_roles};
use crate::web::ui::app::app;
use crate::web::ui::widgets::{Select, button};

const MAX_COLUMNS: usize = 200;

#[component]
pub fn ColumnMapper() -> impl IntoView {
    let app = app();
    let Table { file, columns, preview, mut mapping } = app.opening.table.get_untracked().unwrap_or_default();
    mapping.retain(|(_, column)| !column.is_empty());
    let mapping = RwSignal::new(mapping);
    let file = StoredValue::new(file);

    let apply = move || {
        let Some(mut attempt) = app.opening.latest_attempt.get_value() else { return };
        let mapping = mapping.get_untracked();
        if has_score(&mapping) {
            attempt.options.mappings.insert(file.get_value(), with_unused_roles(mapping));
            app.dialog.set(None);
            app.retry_with_progress(attempt);
        }
    };
    let hint = move || app.opening.problem.get().map_or_else(|| file.get_value(), |problem| problem.message);
    let status = move || (!has_score(&mapping.read())).then_some("Choose the column that holds the reward.");
    let left_out = (columns.len() > MAX_COLUMNS).then(|| {
        let text = format!(
            "These are the first {MAX_COLUMNS} of {} columns. The command line’s --map can name any.",
            count(columns.len())
        );
        view! { <p class="hint">{text}</p> }
    });
    let heading = |column: String| view! { <ColumnHeading column mapping /> };
    let headings = columns.into_iter().take(MAX_COLUMNS).map(heading).collect_view();
    let cell = |text: String| view! { <td dir="auto">{text}</td> };
    let row = |cells: Vec<String>| view! { <tr>{cells.into_iter().take(MAX_COLUMNS).map(cell).collect_view()}</tr> };
    view! {
        <p class="hint">{hint}</p>
        <div class="mapper" tabindex="0" role="region" aria-label="The first rows">
            <table class="table">
                <thead>
                    <tr>{headings}</tr>
                </thead>
                <tbody>{preview.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
        {left_out}
        <div class="actions">
            {button("button primary", "Open with these columns", apply)} <span class="hint" role="status">
                {status}
            </span>
        </div>
    }
}

/// A column's name, and the choice of its role.
#[component]
fn ColumnHeading(column: String, mapping: RwSignal<Mapping>) -> impl IntoView {
    let label = format!("What {column} holds");
    let name = StoredValue::new(column.clone());
    let options: Vec<String> = ["Not used"].into_iter().chain(Role::ALL.map(Role::title)).map(String::from).collect();
    let chosen = Signal::derive(move || {
        let role = role_of(&mapping.read(), &name.read_value());
        Role::ALL.iter().position(|&other| Some(other) == role).map_or(0, |index| index + 1)
    });
    let choose = move |option: usize| {
        let role = option.checked_sub(1).map(|index| Role::ALL[index]);
        mapping.update(|mapping| assign(mapping, &name.read_value(), role));
    };
    view! {
        <th scope="col">
            <bdi>{column}</bdi>
            <Select label options chosen choose />
        </th>
    }
}
