//! The Training tab's collapsible sections.

use leptos::prelude::*;

use super::{NEEDS_GROUPS, use_solving};
use crate::base::figures::{count, counted};
use crate::engine::queries::plot::{Diagnostic, Measure, Subject};
use crate::select::match_ranges;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{Disclosure, SearchBox, button};

/// A trainer may log thousands of names; they are drawn this many at a time.
const PAGE: usize = 12;

fn more(shown: RwSignal<usize>, total: usize) -> Option<AnyView> {
    let hidden = total.saturating_sub(shown.get());
    (hidden > 0).then(|| {
        button("button more", format!("Show more ({} left)", count(hidden)), move || {
            shown.update(|shown| *shown += PAGE)
        })
    })
}

#[component]
pub fn Components() -> impl IntoView {
    let (names, solving, shown) =
        (app().of_summary(|summary| summary.components.clone()), use_solving(), RwSignal::new(PAGE));
    let section = move |name: String| {
        let name = StoredValue::new(name);
        let subject = move |measure| {
            Signal::derive(move || {
                // A threshold is on the scale of what it was set for.
                let (by, threshold) = solving.get();
                let applies = measure == Measure::SolveRate && by == Some(name.get_value());
                Subject::Curve {
                    measure,
                    component: Some(name.get_value()),
                    solve_threshold: if applies { threshold } else { 0.0 },
                }
            })
        };
        view! {
            <Disclosure title=name.get_value() aside="reward component" starts_open=solving.get_untracked().0 == Some(name.get_value())>
                <div class="charts">
                    <Chart title=format!("{}: average", name.get_value()) subject=subject(Measure::Mean) />
                    <Chart title=format!("{}: max", name.get_value()) subject=subject(Measure::Max) needs=NEEDS_GROUPS />
                    <Chart title=format!("{}: solve rate", name.get_value()) subject=subject(Measure::SolveRate) needs=NEEDS_GROUPS />
                </div>
            </Disclosure>
        }
    };
    view! {
        <For each=move || { names.read().iter().take(shown.get()).cloned().collect::<Vec<_>>() } key=String::clone children=section />
        {move || more(shown, names.read().len())}
    }
}

#[component]
pub fn Health() -> impl IntoView {
    let solving = use_solving();
    let pass_at_k = Signal::derive(move || {
        let (component, solve_threshold) = solving.get();
        Subject::PassAtK { component, solve_threshold }
    });
    view! {
        <Disclosure title="Training health" aside="groups that teach nothing, pass@k, cut-off answers, grader errors">
            <div class="charts two">
                <Chart title="Groups that teach nothing" subject=Subject::Diagnostic(Diagnostic::UniformGroups)
                    hint="When all attempts at a prompt score alike, none is reinforced over another."
                    needs="This needs two scored attempts or more at a prompt." />
                <Chart title="pass@k" subject=pass_at_k needs=NEEDS_GROUPS
                    hint="The unbiased chance that one of k attempts solves a question. On validation, where there is any." />
                <Chart title="Cut-off answers" subject=Subject::Diagnostic(Diagnostic::Truncation)
                    hint="Share of rollouts that hit the length limit." needs="The rollouts do not say whether they were cut off." />
                <Chart title="Grader errors" subject=Subject::Diagnostic(Diagnostic::Errors)
                    hint="Share of rollouts that carry an error. Their rewards still count." />
            </div>
        </Disclosure>
    }
}

#[component]
pub fn OtherScalars(starts_open: bool) -> impl IntoView {
    let app = app();
    let (metrics, scalars) =
        (app.of_summary(|summary| summary.metrics.clone()), app.of_summary(|summary| summary.other_scalars.clone()));
    let section = move |title: String, charts: Signal<Vec<(String, Subject)>>| {
        let aside = Signal::derive(move || counted(charts.read().len(), "chart"));
        view! { <Disclosure title aside starts_open><ManyCharts charts /></Disclosure> }
    };
    let of_mode = move |mode: String| {
        let title = format!("Logged scalars: {mode}");
        let names = move |mode: &str| {
            scalars.read().iter().find(|(other, _)| other == mode).map(|(_, names)| names.clone()).unwrap_or_default()
        };
        let charts = move || {
            names(&mode).into_iter().map(|name| (name.clone(), Subject::Scalar { mode: mode.clone(), name })).collect()
        };
        section(title, Signal::derive(charts))
    };
    let of_metrics =
        Signal::derive(move || metrics.get().into_iter().map(|name| (name.clone(), Subject::Metric(name))).collect());
    let has_metrics = app.of_summary(|summary| !summary.metrics.is_empty());
    view! {
        {move || has_metrics.get().then(|| section("Rollout metrics".into(), of_metrics))}
        <For each=move || { scalars.get().into_iter().take(200).map(|(mode, _)| mode) } key=String::clone children=of_mode />
    }
}

#[component]
fn ManyCharts(charts: Signal<Vec<(String, Subject)>>) -> impl IntoView {
    let (search, shown) = (RwSignal::new(String::new()), RwSignal::new(PAGE));
    let found = Memo::new(move || {
        let (needles, mut charts) = ([search.get()], charts.get());
        charts.retain(|(name, _)| needles[0].is_empty() || !match_ranges(name, &needles).is_empty());
        charts
    });
    view! {
        {(charts.read_untracked().len() > PAGE).then(|| view! {
            <div class="toolbar"><SearchBox label="Find a scalar" placeholder="Find a scalar" value=search set=move |text| search.set(text) /></div>
        })}
        <div class="charts">
            <For each=move || { found.get().into_iter().take(shown.get()) } key=|(name, _)| name.clone()
                children=|(title, subject)| view! { <Chart title subject height_px=140.0 /> } />
        </div>
        {move || more(shown, found.read().len())}
    }
}
