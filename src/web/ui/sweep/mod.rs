//! The Runs tab: several runs as a sweep. The answer comes first, then curves, runs and questions.

mod chart;
mod fetching;
mod plot_area;
mod questions;
mod ranking;
mod table;
mod toolbar;
mod verdict;
mod visiting;

use std::sync::Arc;

use leptos::prelude::*;

use self::chart::Curves;
use self::fetching::{FetchProgress, Fetching};
use self::questions::Questions;
use self::table::RunTable;
use self::toolbar::Toolbar;
use self::verdict::Verdict;
use super::App;
use super::app::app;
use super::query_result::QueryResult;
use super::widgets::{empty_state, failure};
use crate::analysis::sweep::Choices;
use crate::engine::queries::sweep::{JudgeSweep, JudgedSweep};
use crate::web::memo::Memo;
use crate::web::view::run_table;

const NEEDS_RUNS: &str = "With several runs in one folder, pack or index, this shows which setting won.";

/// What the pointer is on, in a table or in the chart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Pointed {
    /// A [`crate::report::sweep::SettingView::index`].
    setting: usize,
    /// A [`crate::report::sweep::RunView::index`]; `None` for the whole setting.
    run: Option<usize>,
}

impl Pointed {
    /// Whether one of the two is the other, or a part of it.
    fn meets(self, other: Self) -> bool {
        self.setting == other.setting && (self.run.is_none() || other.run.is_none() || self.run == other.run)
    }
}

/// What the parts of the tab share.
#[derive(Clone, Copy)]
struct SweepState {
    choices: Memo<Choices>,
    judged: QueryResult<JudgedSweep>,
    /// The CSS classes of each setting, by its index.
    colours: Memo<Arc<[String]>>,
    /// The runs that the table's search leaves, in its order.
    rows: Memo<Vec<usize>>,
    pointed: RwSignal<Option<Pointed>>,
    app: App,
}

impl SweepState {
    fn colour(self, setting: usize) -> String {
        self.colours.read().get(setting).cloned().unwrap_or_default()
    }

    fn swatch(self, setting: usize) -> AnyView {
        view! { <span class=format!("swatch {}", self.colour(setting))></span> }.into_any()
    }

    /// A row of a table that lights up with its line in the chart.
    fn linked_row(self, own: Pointed, cells: Vec<AnyView>) -> AnyView {
        let pointed = self.pointed;
        // Removing a row takes the focus from it, so the signal may be gone by then.
        let point = move |at: Option<Pointed>| _ = pointed.try_set(at);
        view! {
            <tr
                class:pointed=move || pointed.get().is_some_and(|pointed| pointed.meets(own))
                on:pointerenter=move |_| point(Some(own))
                on:pointerleave=move |_| point(None)
                on:focusin=move |_| point(Some(own))
                on:focusout=move |_| point(None)
            >
                {cells}
            </tr>
        }
        .into_any()
    }
}

#[component]
pub fn RunsTab() -> impl IntoView {
    let app = app();
    let has_several = app.of_summary(|summary| summary.runs.labels.len() > 1);
    let fetching = Fetching::start(app);
    let is_waiting = Memo::new(move || fetching.is_waiting());
    let content = move || {
        if !has_several.get() {
            view! { <div class="card">{empty_state("One run is open", NEEDS_RUNS)}</div> }.into_any()
        } else if is_waiting.get() {
            view! { <FetchProgress fetching /> }.into_any()
        } else {
            view! {
                {fetching.offer_to_resume()}
                <Sweep />
            }
            .into_any()
        }
    };
    view! { <div class="content sweep">{content}</div> }
}

#[component]
fn Sweep() -> impl IntoView {
    let app = app();
    let choices = app.of_view(|view| view.sweep_choices());
    let judged = app.watch_any(move || Some(JudgeSweep(choices.get())));
    let colours = Memo::new(move || {
        let Some(judged) = judged.get() else { return Arc::default() };
        let mut names = vec![""; judged.view.settings.len()];
        for setting in &judged.view.settings {
            names[setting.index] = &setting.name;
        }
        app.palette.write_value().classes(&names).into()
    });
    let listing = app.of_view(|view| (view.run_search.clone(), view.run_order.clone()));
    let rows = Memo::new(move || {
        let (search, order) = listing.get();
        judged.get().map(|judged| run_table::rows(&judged.view, &search, &order)).unwrap_or_default()
    });
    let state = SweepState { choices, judged, colours, rows, pointed: RwSignal::new(None), app };
    let is_judged = judged.part(|_| true);
    // Evaluations of models have one point each.
    let has_curves = judged.part(|judged| judged.view.runs.iter().any(|run| run.last_step > Some(0)));
    let parts = move || {
        if !is_judged.get() {
            return view! { <p class="nothing">"Ranking the runs…"</p> }.into_any();
        }
        view! {
            <Toolbar state />
            <Verdict state />
            {move || has_curves.get().then(|| view! { <Curves state /> })}
            <RunTable state />
            <Questions state />
        }
        .into_any()
    };
    view! {
        {failure(judged.failure)}
        {parts}
    }
}
