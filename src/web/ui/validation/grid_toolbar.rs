//! The validation timeline's title, and the controls that filter and sort its questions.

use leptos::prelude::*;

use super::grid_state::GridState;
use crate::analysis::reading::Reading;
use crate::base::figures::{count, counted, score};
use crate::engine::queries::grid::{GridPart, GridSort, reading_key};
use crate::report::readings;
use crate::web::content::reward::{RAMP_SAMPLES, ramp_ends};
use crate::web::geometry::timeline::{Detail, Layout};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{SearchBox, Select, button, swatches, tone_class};

const SORTS: [(GridSort, &str); 4] = [
    (GridSort::File, "File order"),
    (GridSort::MostGain, "Most gain first"),
    (GridSort::LeastGain, "Least gain first"),
    (GridSort::LowestScore, "Lowest final score first"),
];
const LIST_SORTS: [(GridSort, &str); 2] =
    [(GridSort::File, "File order"), (GridSort::LowestScore, "Lowest score first")];

#[component]
pub fn GridToolbar(grid: GridState) -> impl IntoView {
    let app = app();
    let zoom = view! { <Zoom grid /> };
    let grid = grid.fetched;
    let is_list = grid.part(|grid| grid.head.column_count == 1);
    let title = move || if is_list.get() { "Validation scores" } else { "Validation timeline" };
    let size = grid.part(describe_size);
    let inferred_top = grid.part(|grid| {
        let scale = grid.head.scale;
        scale.is_inferred.then(|| format!(" · highest score seen {}", score(scale.top)))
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

    // A single check has no gain to sort by.
    let sorts = Memo::new(move || if is_list.get() { &LIST_SORTS[..] } else { &SORTS[..] });
    let sort_names = Signal::derive(move || sorts.get().iter().map(|(_, name)| name.to_string()).collect::<Vec<_>>());
    let sort =
        Memo::new(move || sorts.get().iter().position(|&(sort, _)| sort == app.view.read().grid_sort).unwrap_or(0));
    let set_sort = move |index: usize| app.navigate(|view| view.grid_sort = sorts.get_untracked()[index].0);
    let search = app.of_view(|view| view.question_search.clone());
    let set_search = move |text: String| app.type_into(|view| &mut view.question_search, text);
    view! {
        <div class="card-head">
            <h2>{title}<span class="aside">{move || size.get()}{move || inferred_top.get()}</span></h2>
            <div class="chips" role="group" aria-label="Filter by reading">
                {set_chip}
                {reading_chips}
            </div>
            <div class="together">
                <Select label="Sort questions" options=sort_names chosen=sort choose=set_sort />
                <SearchBox label="Search questions" placeholder="Search questions" value=search set=set_search />
            </div>
            {zoom}
        </div>
    }
}

/// Shown where the checks are too many for their numbers: the key to the colours, and the way to the numbers.
#[component]
fn Zoom(grid: GridState) -> impl IntoView {
    let app = app();
    let is_needed = Memo::new(move || {
        let checks = grid.check_count.get();
        checks > 1 && Layout::fitted(grid.viewport.get().width_px, checks).detail() != Detail::Numbers
    });
    let is_zoomed = app.of_view(|view| view.is_grid_zoomed);
    let ends = grid.fetched.part(|grid| ramp_ends(grid.head.scale));
    let key = move || {
        let [low, high] = ends.get();
        view! { <span>{low}{swatches(&RAMP_SAMPLES)}{high}</span> }
    };
    let label = move || if is_zoomed.get() { "Fit to width" } else { "Zoom in" };
    let switch = move |_| app.navigate(|view| view.is_grid_zoomed = !view.is_grid_zoomed);
    move || {
        is_needed.get().then(|| {
            view! {
                <div class="together zoom">
                    <p class="colour-key" aria-hidden="true">
                        {key}
                    </p>
                    <button type="button" class="button small" on:click=switch>
                        {label}
                    </button>
                </div>
            }
        })
    }
}

fn describe_size(grid: &GridPart) -> String {
    let (fewest, most) = grid.head.answers;
    let answers = if fewest == most { counted(most as usize, "answer") } else { format!("{fewest} to {most} answers") };
    let each = if grid.head.column_count == 1 { "each" } else { "in each cell" };
    format!("{} · {answers} {each}", counted(grid.head.questions, "question"))
}

/// Turns the filter by one reading on and off. `chosen` is the key of the reading that is filtered by.
#[component]
fn ReadingChip(reading: Reading, questions: usize, chosen: Memo<String>) -> impl IntoView {
    let app = app();
    let is_chosen = move || *chosen.read() == reading_key(reading);
    let toggle = move |_| app.navigate(|view| view.toggle_reading(reading));
    let class = format!("pill {}", tone_class(readings::tone(reading)));
    view! {
        <button type="button" class=class aria-pressed=move || is_chosen().to_string() on:click=toggle>
            {format!("{} {}", readings::name(reading), count(questions))}
        </button>
    }
}
