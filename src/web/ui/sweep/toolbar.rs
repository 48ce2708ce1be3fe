//! The choices that a ranking rests on: the metric, the point at which runs meet, and what makes a setting.

use leptos::prelude::*;

use super::SweepState;
use crate::analysis::metric::REWARD;
use crate::analysis::sweep::axis::Axis;
use crate::analysis::sweep::grouping::BY_NAME;
use crate::report::sweep::position;
use crate::run::excerpt;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{Menu, Select};

const MAX_NAME_CHARS: usize = 48;

#[component]
pub fn Toolbar(state: SweepState) -> impl IntoView {
    let grouping = state.judged.part(|judged| judged.view.grouping.clone());
    let has_axes = state.judged.part(|judged| judged.axes.len() > 1);
    view! {
        <div class="toolbar">
            <div class="together">
                "Rank by" <MetricChoice state /> "at" <PointChoice state />
                {move || has_axes.get().then(|| view! { <AxisChoice state /> })}
            </div>
            <div class="together last grouping">
                <span class="muted" dir="auto">
                    {move || grouping.get()}
                </span>
                <GroupMenu state />
            </div>
        </div>
    }
}

#[component]
fn MetricChoice(state: SweepState) -> impl IntoView {
    let app = app();
    let metrics = state.judged.part(|judged| judged.metrics.clone());
    let chosen = state.judged.part(|judged| judged.metrics.iter().position(|name| *name == judged.metric).unwrap_or(0));
    let title = |name: &String| if name == REWARD { "validation reward".into() } else { excerpt(name, MAX_NAME_CHARS) };
    let options = Signal::derive(move || metrics.read().iter().map(title).collect::<Vec<_>>());
    // The first is the default, which a link leaves out.
    let choose = move |index: usize| {
        let name = metrics.read_untracked().get(index).filter(|_| index > 0).cloned().unwrap_or_default();
        app.navigate(|view| view.sweep_metric = name);
    };
    view! { <Select label="Metric to rank by" options chosen choose /> }
}

#[component]
fn PointChoice(state: SweepState) -> impl IntoView {
    let app = app();
    let points = state.judged.part(|judged| judged.points.clone());
    let options = state.judged.part(|judged| {
        let shared = match judged.shared_point {
            Some(at) => format!("{}, the latest shared", position(judged.axis, at)),
            None => "the latest shared point".into(),
        };
        [shared].into_iter().chain(judged.points.iter().map(|&at| position(judged.axis, at))).collect::<Vec<_>>()
    });
    let chosen = Signal::derive(move || {
        let at = state.choices.read().at;
        points.read().iter().position(|&point| Some(point) == at).map_or(0, |index| index + 1)
    });
    let choose = move |option: usize| {
        let at = option.checked_sub(1).and_then(|index| points.read_untracked().get(index).copied());
        app.navigate(|view| view.sweep_at = at);
    };
    view! { <Select label="Where to compare the runs" options chosen choose /> }
}

#[component]
fn AxisChoice(state: SweepState) -> impl IntoView {
    let app = app();
    let axes = state.judged.part(|judged| judged.axes.clone());
    let title = |axis: &Axis| format!("lined up by {}", axis.key());
    let options = Signal::derive(move || axes.read().iter().map(title).collect::<Vec<_>>());
    let chosen = state.judged.part(|judged| judged.axes.iter().position(|&axis| axis == judged.axis).unwrap_or(0));
    let choose = move |index: usize| {
        app.navigate(|view| {
            view.sweep_axis = axes.read_untracked().get(index).copied().unwrap_or_default();
            view.sweep_at = None;
        });
    };
    view! { <Select label="What to line the runs up by" options chosen choose /> }
}

#[component]
fn GroupMenu(state: SweepState) -> impl IntoView {
    let app = app();
    let item = |label: String, is_chosen: bool, choose: Box<dyn Fn()>| {
        view! {
            <button type="button" dir="auto" aria-pressed=is_chosen.to_string() on:click=move |_| choose()>
                {label}
            </button>
        }
    };
    let items = move || {
        let chosen = state.choices.get_untracked().group_by;
        let set = move |keys: &'static str| Box::new(move || app.navigate(|view| view.group_by = keys.into()));
        let mut items = vec![
            item("Guess".into(), chosen.is_empty(), set("")),
            item("Names, less the seed".into(), chosen == [BY_NAME], set(BY_NAME)),
        ];
        for key in state.judged.peek().map(|judged| judged.key_choices.clone()).unwrap_or_default() {
            let label = key.clone();
            let is_chosen = chosen.contains(&key);
            items.push(item(label, is_chosen, Box::new(move || app.navigate(|view| view.toggle_group_key(&key)))));
        }
        items
    };
    view! { <Menu label="Group by…">{items()}</Menu> }
}
