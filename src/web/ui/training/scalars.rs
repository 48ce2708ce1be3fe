//! A chart for each rollout metric, and for each logged scalar that has no chart of its own.

use leptos::prelude::*;

use super::paging::{PAGE, ShowMore};
use crate::base::figures::counted;
use crate::engine::queries::plot::Subject;
use crate::select::match_ranges;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::widgets::{Disclosure, SearchBox};

const MODES_AT_A_TIME: usize = 200;

#[derive(Clone, PartialEq)]
struct NamedChart {
    title: String,
    subject: Subject,
}

/// A section for the rollouts' metrics, and one for each mode that scalars were logged under.
#[component]
pub fn ScalarSections(starts_open: bool) -> impl IntoView {
    let app = app();
    let metrics = app.of_summary(|summary| summary.metrics.clone());
    let has_metrics = app.of_summary(|summary| !summary.metrics.is_empty());
    let metric_chart = |name: String| NamedChart { title: name.clone(), subject: Subject::Metric(name) };
    let metric_charts = Signal::derive(move || metrics.get().into_iter().map(metric_chart).collect());
    let metric_section = move || {
        has_metrics.get().then(|| view! { <ChartSection title="Rollout metrics" charts=metric_charts starts_open /> })
    };

    let scalars = app.of_summary(|summary| summary.other_scalars.clone());
    let shown = RwSignal::new(MODES_AT_A_TIME);
    let total = Signal::derive(move || scalars.read().len());
    let modes = move || scalars.get().into_iter().take(shown.get()).map(|(mode, _)| mode);
    let mode_section = move |mode: String| {
        let title = format!("Logged scalars: {mode}");
        let charts = Signal::derive(move || charts_of_mode(&scalars.read(), &mode));
        view! { <ChartSection title charts starts_open /> }
    };
    view! {
        {metric_section}
        <For each=modes key=String::clone children=mode_section />
        <ShowMore shown total page=MODES_AT_A_TIME />
    }
}

fn charts_of_mode(names_by_mode: &[(String, Vec<String>)], mode: &str) -> Vec<NamedChart> {
    let Some((_, names)) = names_by_mode.iter().find(|(other, _)| other == mode) else { return Vec::new() };
    let chart = |name: &String| NamedChart {
        title: name.clone(),
        subject: Subject::Scalar { mode: mode.into(), name: name.clone() },
    };
    names.iter().map(chart).collect()
}

#[component]
fn ChartSection(#[prop(into)] title: String, charts: Signal<Vec<NamedChart>>, starts_open: bool) -> impl IntoView {
    let aside = Signal::derive(move || counted(charts.read().len(), "chart"));
    view! {
        <Disclosure title aside starts_open>
            <SearchableCharts charts />
        </Disclosure>
    }
}

#[component]
fn SearchableCharts(charts: Signal<Vec<NamedChart>>) -> impl IntoView {
    let app = app();
    let search = app.of_view(|view| view.scalar_search.clone());
    let shown = RwSignal::new(PAGE);
    let found = Memo::new(move || {
        let search = search.get();
        let mut charts = charts.get();
        if !search.is_empty() && charts.len() > 1 {
            let needles = [search];
            charts.retain(|chart| !match_ranges(&chart.title, &needles).is_empty());
        }
        charts
    });
    let set_search = move |text: String| app.type_into(|view| &mut view.scalar_search, text);
    let has_several = charts.read_untracked().len() > 1;
    let toolbar = has_several.then(|| {
        view! {
            <div class="toolbar">
                <SearchBox label="Find a scalar" placeholder="Find a scalar" value=search set=set_search />
            </div>
        }
    });
    let shown_charts = move || found.get().into_iter().take(shown.get());
    let chart = |NamedChart { title, subject }| view! { <Chart title subject height_px=140.0 /> };
    let total = Signal::derive(move || found.read().len());
    view! {
        {toolbar}
        <div class="charts">
            <For each=shown_charts key=|chart| chart.title.clone() children=chart />
        </div>
        <ShowMore shown total />
    }
}
