//! The validation timeline's title, and the controls that filter and sort its questions.

use leptos::prelude::*;

use crate::analysis::reading::Reading;
use crate::base::figures::{count, counted, score};
use crate::engine::queries::grid::{GridPart, GridSort, reading_key};
use crate::report::readings;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{SearchBox, Select, button, tone_class};

const SORTS: [(GridSort, &str); 4] = [
    (GridSort::File, "File order"),
    (GridSort::MostGain, "Most gain first"),
    (GridSort::LeastGain, "Least gain first"),
    (GridSort::LowestScore, "Lowest final score first"),
];

#[component]
pub fn GridToolbar(grid: QueryResult<GridPart>) -> impl IntoView {
    let app = app();
    let size = grid.part(describe_size);
    let inferred_top = grid.part(|grid| {
        let scale = grid.head.scale;
        scale.is_inferred.then(|| format!(" · top of the scale {} (inferred)", score(scale.top)))
    });

    let set = app.of_view(|view| view.validation_set.clone());
    let clear_set = move || app.navigate(|view| view.validation_set.clear());
    let set_chip = move || {
        let set = set.get();
        (!set.is_empty()).then(|| button("pill info", format!("{set} ×"), clear_set))
    };
    let counts = grid.part(|grid| grid.head.counts.clone());
    let chosen = app.of_view(|view| view.reading.clone());
    let reading_chip = move |(reading, questions)| view! { <ReadingChip reading questions chosen /> };
    let reading_chips = move || counts.get().into_iter().map(reading_chip).collect_view();

    let sort_names = Vec::from(SORTS.map(|(_, name)| name.to_string()));
    let sort = app.of_view(|view| SORTS.iter().position(|&(sort, _)| sort == view.grid_sort).unwrap_or(0));
    let set_sort = move |index: usize| app.navigate(|view| view.grid_sort = SORTS[index].0);
    let search = app.of_view(|view| view.question_search.clone());
    let set_search = move |text: String| app.adjust(|view| view.question_search = text);
    view! {
        <div class="card-head">
            <h2>"Validation timeline"<span class="aside">{move || size.get()}{move || inferred_top.get()}</span></h2>
            <div class="chips" role="group" aria-label="Filter by reading">
                {set_chip}
                {reading_chips}
            </div>
            <div class="together">
                <Select label="Sort questions" options=sort_names chosen=sort choose=set_sort />
                <SearchBox label="Search questions" placeholder="Search questions" value=search set=set_search />
            </div>
        </div>
    }
}

fn describe_size(grid: &GridPart) -> String {
    let (fewest, most) = grid.head.answers;
    let answers = if fewest == most { counted(most as usize, "answer") } else { format!("{fewest} to {most} answers") };
    format!("{} · {answers} a check", counted(grid.head.questions, "question"))
}

/// Turns the filter by one reading on and off. `chosen` is the key of the reading that is filtered by.
#[component]
fn ReadingChip(reading: Reading, questions: usize, chosen: Memo<String>) -> impl IntoView {
    let app = app();
    let is_chosen = move || *chosen.read() == reading_key(reading);
    let toggle = move |_| {
        let key = if untrack(is_chosen) { String::new() } else { reading_key(reading) };
        app.navigate(|view| view.reading = key);
    };
    let class = format!("pill {}", tone_class(readings::tone(reading)));
    view! {
        <button type="button" class=class aria-pressed=move || is_chosen().to_string() on:click=toggle>
            {format!("{} {}", readings::name(reading), count(questions))}
        </button>
    }
}
