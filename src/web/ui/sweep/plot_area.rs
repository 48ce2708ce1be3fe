//! The picture of the overlaid curves. The line under the pointer is named, and lights up its rows in the tables.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, PointerEvent};

use super::visiting::{Destination, visit};
use super::{Pointed, SweepState};
use crate::base::figures::{counted, measure};
use crate::engine::queries::sweep::overlay::{Overlay, Trace};
use crate::report::sweep::{RunView, position};
use crate::web::geometry::overlay::{self as geometry, Spot};
use crate::web::memo::Memo;
use crate::web::ui::chart::svg_elements;
use crate::web::ui::widgets::{px, use_viewport};

const LABEL: &str =
    "Curves of every run. Left and right move along a line, up and down to another, Enter opens its run.";
/// More bands than this would hide the lines, so they are drawn fainter.
const MAX_CLEAR_BANDS: usize = 10;

fn owner_of(trace: &Trace) -> Pointed {
    Pointed { setting: trace.setting, run: trace.run }
}

/// The run that a line stands for, if it is of just one.
fn lone_run(state: SweepState, owner: Pointed) -> Option<RunView> {
    let judged = state.judged.peek()?;
    let view = &judged.view;
    let is_in_line =
        |run: &&RunView| owner.meets(Pointed { setting: view.settings[run.setting].index, run: Some(run.index) });
    let mut runs = view.runs.iter().filter(is_in_line);
    runs.next().filter(|_| runs.next().is_none()).cloned()
}

#[component]
pub fn OverlayPlot(state: SweepState, overlay: Memo<Option<Arc<Overlay>>>) -> impl IntoView {
    let root = NodeRef::<Div>::new();
    let viewport = use_viewport(root);
    let axes = Memo::new(move || {
        let viewport = viewport.get();
        let overlay = overlay.get().filter(|_| viewport.width_px > 0.0)?;
        Some(geometry::axes(&overlay, viewport.width_px, viewport.height_px))
    });
    let spot = RwSignal::new(None::<Spot>);
    let owner_at = move |spot: Option<Spot>| Some(owner_of(overlay.get_untracked()?.traces.get(spot?.trace)?));
    // Removing the chart blurs it, so its signals may be gone by then.
    let point_at = move |next: Option<Spot>| {
        if spot.try_get_untracked().is_some_and(|current| current != next) {
            spot.set(next);
            let owner = owner_at(next);
            if state.pointed.get_untracked() != owner {
                state.pointed.set(owner);
            }
        }
    };
    let on_pointer = move |event: PointerEvent| {
        let Some(area) = root.get_untracked().map(|root| root.get_bounding_client_rect()) else { return };
        let Some((overlay, axes)) = overlay.get_untracked().zip(axes.get_untracked()) else { return };
        let (x_px, y_px) = (f64::from(event.client_x()) - area.left(), f64::from(event.client_y()) - area.top());
        point_at(geometry::nearest(&overlay, axes, x_px, y_px));
    };
    let open_run = move || {
        if let Some(run) = owner_at(spot.get_untracked()).and_then(|owner| lone_run(state, owner)) {
            visit(state.app, &run.name, Destination::Overview);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let Some(overlay) = overlay.get_untracked() else { return };
        if event.key() == "Enter" {
            open_run();
        } else if let Some(next) = Spot::after_key(spot.get_untracked(), &event.key(), &overlay) {
            event.prevent_default();
            point_at(Some(next));
        }
    };
    // A finger has no other way to point, so its tap opens nothing.
    let on_pointer_up = move |event: PointerEvent| {
        if event.pointer_type() == "mouse" && event.button() == 0 {
            open_run();
        }
    };

    let traces = move |pointed: Option<Pointed>| {
        let (overlay, axes) = overlay.get().zip(axes.get())?;
        let wanted = overlay.traces.iter().filter(|trace| pointed.is_none_or(|pointed| pointed.meets(owner_of(trace))));
        Some(svg_elements(
            wanted.flat_map(|trace| geometry::trace(trace, &state.colour(trace.setting), axes)).collect(),
        ))
    };
    let background = move || Some(svg_elements(geometry::background(&*overlay.get()?, axes.get()?)));
    let marker = move || {
        let (overlay, Spot { trace, point }) = overlay.get().zip(spot.get())?;
        let trace = overlay.traces.get(trace)?;
        Some(svg_elements(geometry::marker(*trace.points.get(point)?, &state.colour(trace.setting), axes.get()?)))
    };
    let readout = move || {
        let (overlay, spot) = overlay.get().zip(spot.get())?;
        let (at, axes) = (overlay.traces.get(spot.trace)?.points.get(spot.point)?[0], axes.get()?);
        let x_px = axes.x(at);
        let is_flipped = x_px > axes.left_px + axes.width_px() / 2.0;
        Some(view! {
            <div class="readout" class:flipped=is_flipped style:left=px(x_px)>
                {readout_text(state, &overlay, spot)}
            </div>
        })
    };
    let is_crowded = move || overlay.get().is_some_and(|overlay| overlay.traces.len() > MAX_CLEAR_BANDS);
    let view_box = move || format!("0 0 {} {}", viewport.get().width_px, viewport.get().height_px);
    view! {
        <div
            class="plot"
            class:crowded=is_crowded
            node_ref=root
            tabindex="0"
            role="application"
            aria-roledescription="chart"
            aria-label=LABEL
            on:pointermove=on_pointer
            on:pointerdown=on_pointer
            on:pointerup=on_pointer_up
            on:pointerleave=move |_| point_at(None)
            on:blur=move |_| point_at(None)
            on:keydown=on_key
        >
            <svg aria-hidden="true" viewBox=view_box>
                {background}
                <g class:dimmed=move || state.pointed.read().is_some()>{move || traces(None)}</g>
                <g class="lit">{move || traces(Some(state.pointed.get()?))}</g>
                {marker}
            </svg>
            <div aria-live="polite">{readout}</div>
        </div>
    }
}

fn readout_text(state: SweepState, overlay: &Overlay, spot: Spot) -> Option<AnyView> {
    let trace = overlay.traces.get(spot.trace)?;
    let [at, value] = *trace.points.get(spot.point)?;
    let run = lone_run(state, owner_of(trace));
    let name = match &run {
        Some(run) => run.short_name.clone(),
        None => state.judged.peek()?.view.settings.iter().find(|setting| setting.index == trace.setting)?.name.clone(),
    };
    let mut facts = vec![format!("At {}", position(overlay.axis, at))];
    match trace.ranges.get(spot.point) {
        _ if run.is_some() => facts.push("click to open".into()),
        Some(&([low, high], runs @ 2..)) => {
            facts.push(format!("{} from {} to {}", counted(runs, "run"), measure(low), measure(high)));
        }
        _ => facts.push("1 run".into()),
    }
    let text = view! {
        <div>{state.swatch(trace.setting)}<bdi>{name}</bdi><b>{measure(value)}</b></div>
        <small>{facts.join(" · ")}</small>
    };
    Some(text.into_any())
}
