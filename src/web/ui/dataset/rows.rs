//! A dataset's rows: a list of them, and one in full.

use leptos::prelude::*;

use crate::base::figures::{count, counted};
use crate::dataset::RowView;
use crate::engine::queries::dataset::DatasetRows;
use crate::run::transcript::Turn;
use crate::run::{collapse_space, excerpt};
use crate::web::ui::app::app;
use crate::web::ui::inspector::{SidePanel, reference, turn};
use crate::web::ui::widgets::{RowList, failure, fields, pill};

/// Asked for before the list has been measured.
const FIRST_ROWS: usize = 24;

#[component]
pub fn Rows(total: usize) -> impl IntoView {
    let app = app();
    let rows = RwSignal::new(0..FIRST_ROWS);
    let window = app.watch_any(move || Some(DatasetRows(rows.get())));
    let content = Callback::new(move |index: usize| {
        let window = window.get()?;
        window.get(index.checked_sub(window.first()?.index)?).map(|row| cells(index, row))
    });
    let current = app.of_view(|view| view.dataset_row.map(|row| row as usize));
    let open = move |index: usize| app.navigate(|view| view.dataset_row = Some(index as u32));
    view! {
        <section class="card dataset-rows" aria-label="Rows">
            <div class="list-row list-head" aria-hidden="true">
                <span>"Row"</span>
                <span>"Last message"</span>
                <span>"Reference"</span>
                <span class="figure extra">"Prompt"</span>
            </div>
            <RowList total rows content current revealed=current open />
            {failure(window.failure)}
        </section>
    }
}

fn cells(index: usize, row: &RowView) -> AnyView {
    let one_line = |text: &str| collapse_space(&excerpt(text, 200));
    let last_message = row.prompt.last().map(Turn::text).unwrap_or_default();
    let reference_or_fields = row.reference.clone().unwrap_or_else(|| {
        let fields = row.fields.iter().map(|(name, value)| format!("{name}: {}", excerpt(value, 60)));
        fields.collect::<Vec<_>>().join(", ")
    });
    view! {
        <span class="muted">{count(index + 1)}</span>
        <span dir="auto">{row.has_error.then(|| pill("bad", "Error"))}" "{one_line(&last_message)}</span>
        <span class="completion" dir="auto">
            {one_line(&reference_or_fields)}
        </span>
        <span class="figure extra">{counted(row.prompt.len(), "turn")}</span>
    }
    .into_any()
}

#[component]
pub fn RowPanel() -> impl IntoView {
    let app = app();
    let index = app.of_view(|view| view.dataset_row.unwrap_or(0) as usize);
    let window = app.watch_any(move || Some(DatasetRows(index.get()..index.get().saturating_add(1))));
    let row = window.part(|rows| rows.first().cloned());
    let body = move |RowView { file, line, prompt, reference: expected, fields: others, .. }: RowView| {
        let path =
            app.dataset.read_untracked().as_ref().and_then(|summary| Some(summary.files.get(file)?.path.clone()));
        view! {
            <p class="facts">{path}{format!(", line {line}")}</p>
            {prompt.iter().enumerate().map(|(index, each)| turn(each, index, &[])).collect_view()}
            {expected.map(reference)}
            {fields(others, &[])}
        }
    };
    let title = Signal::derive(move || format!("Row {}", count(index.get().saturating_add(1))));
    let close = move || app.navigate(|view| view.dataset_row = None);
    view! {
        <SidePanel title controls=().into_any() close>
            {failure(window.failure)}
            {move || row.get().map(body)}
        </SidePanel>
    }
}
