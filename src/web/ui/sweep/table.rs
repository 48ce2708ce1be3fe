//! The table of runs, which sorts and filters, and leads to each run.

use leptos::prelude::*;

use super::visiting::{Destination, visit};
use super::{Pointed, SweepState};
use crate::base::figures::{count, counted};
use crate::engine::queries::sweep::JudgedSweep;
use crate::report::sweep::{RunView, SweepView};
use crate::run::Step;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::live::is_live_run_stale;
use crate::web::ui::shell::status_pill;
use crate::web::ui::widgets::{SearchBox, button, tone_class};
use crate::web::view::run_table::{Column, Sorting};
use crate::web::view::sparkline;

const ROWS_AT_A_TIME: usize = 50;
/// More than this would be scrolled past unread. A search reaches the rest.
const MAX_CONFIG_COLUMNS: usize = 24;

#[component]
pub fn RunTable(state: SweepState) -> impl IntoView {
    let app = app();
    let limit = RwSignal::new(ROWS_AT_A_TIME);
    // The run that was picked to compare another with.
    let picked = RwSignal::new(None::<String>);
    let search = app.of_view(|view| view.run_search.clone());
    let set_search = move |text: String| app.type_into(|view| &mut view.run_search, text);
    let total = state.judged.part(|judged| judged.view.runs.len());
    let basis = state.judged.part(|judged| judged.view.basis.clone());
    let aside = move || {
        let (listed, total) = (state.rows.read().len(), total.get());
        let runs = if listed == total { count(total) } else { format!("{} of {}", count(listed), count(total)) };
        format!("{runs}, scored in {}", basis.get())
    };
    let columns = state.judged.part(|judged| {
        let titled = |column: Column| (column, column.title(&judged.view).to_string());
        shown_columns(&judged.view).map(titled).collect::<Vec<_>>()
    });
    let headings =
        move || columns.get().into_iter().map(|(column, title)| heading(state, column, title)).collect_view();
    // The names of the runs whose live status may no longer be true.
    let stale = Memo::new(move || {
        let judged = state.judged.get();
        let live_runs = judged.iter().flat_map(|judged| &judged.live_runs);
        live_runs.filter(|run| is_live_run_stale(app, run)).map(|run| run.name.clone()).collect()
    });
    let rows = move || {
        let judged = state.judged.get()?;
        let rows = state.rows.read();
        let runs = rows.iter().take(limit.get()).filter_map(|&row| judged.view.runs.get(row));
        Some(runs.map(|run| row(state, &judged, run, picked, stale)).collect_view())
    };
    let foot = move || match state.rows.read().len() {
        0 => view! { <p class="nothing">"No run matches."</p> }.into_any(),
        listed if listed > limit.get() => {
            let label = format!("Show more ({} left)", count(listed - limit.get()));
            button("button small more", label, move || limit.update(|limit| *limit += 2 * ROWS_AT_A_TIME))
        }
        _ => ().into_any(),
    };
    let hidden_keys = state.judged.part(|judged| judged.view.config_keys.len().saturating_sub(MAX_CONFIG_COLUMNS));
    let hint = move || {
        let hidden = Some(hidden_keys.get()).filter(|&hidden| hidden > 0)?;
        Some(
            view! { <p class="hint">{format!("Not shown: {} in which the runs differ.", counted(hidden, "more key"))}</p> },
        )
    };
    view! {
        <section class="card">
            <div class="card-head">
                <h2>"Runs"<span class="aside">{aside}</span></h2>
                <SearchBox
                    label="Filter the runs"
                    placeholder="Filter: a name, failed, lr=3e-6"
                    value=search
                    set=set_search
                />
            </div>
            <div class="run-table" tabindex="0" role="region" aria-label="Runs">
                <table class="table">
                    <thead>
                        <tr>{headings}</tr>
                    </thead>
                    <tbody>{rows}</tbody>
                </table>
                {foot}
            </div>
            {hint}
        </section>
    }
}

/// A column that would be empty, or would only repeat each run's name, is left out.
fn shown_columns(view: &SweepView) -> impl Iterator<Item = Column> {
    Column::all(view).filter(|column| match *column {
        Column::Setting => view.runs.iter().any(|run| run.short_name != view.settings[run.setting].name),
        Column::Status => view.runs.iter().any(|run| !run.status.is_empty()),
        Column::Keep => view.runs.iter().any(|run| run.checkpoint.is_some()),
        Column::Findings => view.runs.iter().any(|run| !run.findings.is_empty() || !run.note.is_empty()),
        Column::Config(key) => key < MAX_CONFIG_COLUMNS,
        _ => true,
    })
}

fn heading(state: SweepState, column: Column, title: String) -> AnyView {
    let app = app();
    let direction = move || {
        let sorting = Sorting::of(&app.view.read().run_order, &state.judged.peek()?.view)?;
        (sorting.column == column).then_some(if sorting.is_descending { "descending" } else { "ascending" })
    };
    let sort = move |_| {
        if let Some(judged) = state.judged.peek() {
            app.navigate(|view| view.run_order = column.next_order(&view.run_order, &judged.view));
        }
    };
    let is_setting = column == Column::Setting;
    let (text, tip) = match column {
        Column::Score => (title, "The interval is the noise of one check. It leaves out the luck of the seed.".into()),
        Column::Keep => (title, "The step of the checkpoint to keep, by the run’s own verdict".into()),
        // The last parts of a long key say the most.
        Column::Config(_) => {
            (title.rmatch_indices('.').nth(1).map_or(&*title, |(at, _)| &title[at + 1..]).into(), title)
        }
        _ => (title, String::new()),
    };
    view! {
        <th scope="col" class:setting=is_setting aria-sort=direction>
            <button type="button" data-tip=tip on:click=sort>
                {text}
            </button>
        </th>
    }
    .into_any()
}

fn row(
    state: SweepState,
    judged: &JudgedSweep,
    run: &RunView,
    picked: RwSignal<Option<String>>,
    stale: Memo<Vec<String>>,
) -> AnyView {
    let setting = &judged.view.settings[run.setting];
    let step = |step: Option<Step>| step.map_or("–".into(), |step| count(step as usize));
    let cell = |column: Column| {
        let content = match column {
            Column::Run => return run_heading(state, run, setting.index, picked),
            Column::Setting => view! { <bdi class="muted">{setting.name.clone()}</bdi> }.into_any(),
            Column::Status if run.status.is_empty() => ().into_any(),
            Column::Status => {
                let (name, status) = (run.name.clone(), run.status.clone());
                (move || status_pill(&status, stale.read().contains(&name))).into_any()
            }
            Column::Steps => {
                let path = judged.sparklines.get(run.index).and_then(|points| sparkline::path_through(points));
                let class = format!("trend {}", state.colour(setting.index));
                view! {
                    <div class="steps">
                        <span>{step(run.last_step)}</span>
                        <svg class=class width=sparkline::WIDTH_PX height=sparkline::HEIGHT_PX aria-hidden="true">
                            <path d=path />
                        </svg>
                    </div>
                }
                .into_any()
            }
            Column::Score => {
                let text = view! {
                    {run.score_text()}
                    <span class="aside">{run.interval_text()}</span>
                };
                text.into_any()
            }
            Column::Keep => step(run.checkpoint).into_any(),
            Column::Findings => findings(state, run),
            Column::Config(key) => view! { <bdi>{run.config[key].clone().unwrap_or("–".into())}</bdi> }.into_any(),
        };
        let is_setting = column == Column::Setting;
        view! { <td class:setting=is_setting>{content}</td> }.into_any()
    };
    state.linked_row(
        Pointed { setting: setting.index, run: Some(run.index) },
        shown_columns(&judged.view).map(cell).collect(),
    )
}

/// Its name, and a button that compares it with the next run whose button is pressed.
fn run_heading(state: SweepState, run: &RunView, setting: usize, picked: RwSignal<Option<String>>) -> AnyView {
    let name = StoredValue::new(run.name.clone());
    let is_picked = move || picked.get() == Some(name.get_value());
    let label = move || match picked.get() {
        None => "Compare",
        Some(_) if is_picked() => "Pick another",
        Some(_) => "With this",
    };
    let compare = move |_| match picked.get_untracked() {
        None => picked.set(Some(name.get_value())),
        Some(first) if first == name.get_value() => picked.set(None),
        Some(first) => visit(state.app, &first, Destination::Comparison(name.get_value())),
    };
    let open = move |_| visit(state.app, &name.get_value(), Destination::Overview);
    let whole_name = (run.name != run.short_name).then(|| run.name.clone());
    view! {
        <th scope="row">
            <div class="named">
                {state.swatch(setting)} <button type="button" class="link" dir="auto" data-tip=whole_name on:click=open>
                    {run.short_name.clone()}
                </button>
                <button
                    type="button"
                    class="compare"
                    class:offered=move || picked.read().is_some()
                    aria-pressed=move || is_picked().to_string()
                    on:click=compare
                >
                    {label}
                </button>
            </div>
        </th>
    }
    .into_any()
}

fn findings(state: SweepState, run: &RunView) -> AnyView {
    let mut signs = Vec::new();
    for sign in run.findings.clone() {
        let name = run.name.clone();
        let open = move |_| visit(state.app, &name, Destination::Finding { is_in_training: sign.kind.is_breakdown() });
        signs.push(view! {
            <button type="button" class=format!("pill {}", tone_class(sign.tone)) data-tip=sign.evidence on:click=open>
                {sign.title}
            </button>
        });
    }
    view! { <div class="chips">{signs}<span class="muted">{run.note.clone()}</span></div> }.into_any()
}
