//! What stands above the grid's rows: the pattern of many questions, or the scores of a single check.

use leptos::prelude::*;

use super::grid_state::GridState;
use crate::analysis::overview::{Band, Bin};
use crate::analysis::reading::Reading;
use crate::base::figures::{count, counted, percent, score};
use crate::engine::queries::grid::{GridOverview, reading_key};
use crate::report::readings;
use crate::web::content::reward::ramp_class;
use crate::web::geometry::mosaic::Mosaic;
use crate::web::geometry::timeline::Layout;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{mosaic, px};

const LINE_PX: f64 = 2.0;

#[component]
pub fn Overview(grid: GridState) -> impl IntoView {
    let overview = app().watch(move || Some(GridOverview(grid.filter.get())));
    let bands = overview.part(|overview| overview.bands.clone());
    let bins = overview.part(|overview| overview.distribution.clone());
    // The whole run, whatever the zoom.
    let layout = Memo::new(move || Layout::fitted(grid.viewport.get().width_px, grid.check_count.get()));
    let pattern = move || {
        let bands = bands.get();
        let total: usize = bands.iter().map(|band| band.questions).sum();
        let rows = bands.into_iter().map(|band| view! { <BandRow band total grid /> }).collect_view();
        (total > 0).then(|| {
            view! {
                <div
                    class="overview"
                    role="group"
                    aria-label="All the questions, by reading"
                    style=("--label", move || px(layout.get().label_px))
                    style=("--cells", move || px(layout.get().cells_px()))
                >
                    {rows}
                </div>
            }
        })
    };
    let distribution = move || {
        let bins = bins.get();
        let most = bins.iter().map(|bin| bin.questions).max().filter(|&most| most > 0)?;
        let bars = (0..).zip(bins).map(|(index, bin)| view! { <Bar index bin most grid /> }).collect_view();
        Some(view! {
            <div class="distribution" role="group" aria-label="Questions by score">
                {bars}
            </div>
        })
    };
    view! {
        {pattern}
        {distribution}
    }
}

#[component]
fn BandRow(band: Band, total: usize, grid: GridState) -> impl IntoView {
    let app = app();
    let Band { reading, questions, lines } = band;
    let height = px(lines.len() as f64 * LINE_PX);
    let scale = grid.fetched.part(|grid| grid.head.scale);
    let picture = move || {
        let classes = |line: &Vec<Option<f64>>| line.iter().map(|&mean| ramp_class(mean, scale.get())).collect();
        mosaic(Mosaic::of(&lines.iter().map(classes).collect::<Vec<_>>()))
    };
    let is_chosen = move || app.view.read().reading == reading_key(reading);
    let toggle = move |_| app.navigate(|view| view.toggle_reading(reading));
    let name = if reading == Reading::Undecided { "Too few checks" } else { readings::name(reading) };
    let tip = format!("{}, the highest-scoring at the top. Click to list them.", counted(questions, "question"));
    view! {
        <button type="button" aria-pressed=move || is_chosen().to_string() data-tip=tip on:click=toggle>
            <span>{name}" "<span class="muted">{percent(questions as f64 / total as f64)}</span></span>
            <span style:height=height>{picture}</span>
        </button>
    }
}

#[component]
fn Bar(index: u32, bin: Bin, most: usize, grid: GridState) -> impl IntoView {
    let app = app();
    let is_chosen = move || app.view.read().score_bin == Some(index);
    let toggle = move |_| app.navigate(|view| view.score_bin = (view.score_bin != Some(index)).then_some(index));
    let about = if bin.is_exact { "" } else { "about " };
    let tip = format!("{} scored {about}{}", counted(bin.questions, "question"), score(bin.score));
    let words_between = format!(" {} scored {about}", if bin.questions == 1 { "question" } else { "questions" });
    let is_empty = bin.questions == 0;
    let class = move || format!("bar {}", ramp_class(Some(bin.score), grid.head.read().scale));
    view! {
        <button type="button" aria-pressed=move || is_chosen().to_string() data-tip=tip on:click=toggle>
            <b class:visually-hidden=is_empty>{count(bin.questions)}</b>
            <span class="visually-hidden">{words_between}</span>
            <span class=class style=("--share", (bin.questions as f64 / most as f64).to_string())></span>
            <span class="muted">{score(bin.score)}</span>
        </button>
    }
}
