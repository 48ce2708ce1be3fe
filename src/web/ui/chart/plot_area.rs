//! A chart's picture, and what the pointer and the keyboard do on it.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, PointerEvent};

use super::Mark;
use super::axes::{Axes, format_value};
use super::drawing::{dot, drawing, path, stroke_class};
use crate::base::figures::count;
use crate::engine::queries::plot::{Line, Lines};
use crate::run::{Split, Step};
use crate::select::{Selection, Sort};
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{px, use_viewport};

/// A press that moves less than this is a click.
const MIN_DRAG_PX: f64 = 8.0;

/// Every step that has a value, within the axis.
pub fn steps_of(plot: &Lines) -> Vec<Step> {
    let valued = plot.lines.iter().flat_map(|line| &line.points).filter(|point| point.1.is_some());
    let mut steps: Vec<Step> =
        valued.map(|point| point.0).filter(|step| (plot.steps.0..=plot.steps.1).contains(step)).collect();
    steps.sort_unstable();
    steps.dedup();
    steps
}

fn values_at(plot: &Lines, step: Step) -> impl Iterator<Item = (&Line, f64)> {
    plot.lines.iter().filter_map(move |line| {
        Some((line, line.points[line.points.binary_search_by_key(&step, |point| point.0).ok()?].1?))
    })
}

#[component]
pub fn PlotArea(lines: Memo<Option<Arc<Lines>>>, marks: Signal<Vec<Mark>>, title: Signal<String>) -> impl IntoView {
    let (app, root) = (app(), NodeRef::<Div>::new());
    let viewport = use_viewport(root);
    let restarts = app.of_summary(|summary| summary.restarts.clone());
    let marks = Memo::new(move || {
        let restarts = restarts.get().into_iter().map(|step| Mark::Rule { step, label: "restart".into() });
        marks.get().into_iter().chain(restarts).collect::<Vec<_>>()
    });
    let axes = Memo::new(move || {
        let width_px = Some(viewport.get().width_px).filter(|&width_px| width_px > 0.0)?;
        Some(Axes::new(&*lines.get()?, &marks.read(), width_px, viewport.get().height_px))
    });
    let steps = Memo::new(move || lines.get().map(|plot| steps_of(&plot)).unwrap_or_default());
    let marked_step = Memo::new(move || {
        let (wanted, steps) = (app.crosshair.get()?, steps.read());
        let after = steps.partition_point(|&step| f64::from(step) < wanted);
        let distance = |step: &Step| (f64::from(*step) - wanted).abs();
        steps[after.saturating_sub(1)..(after + 1).min(steps.len())]
            .iter()
            .copied()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    });
    let (is_active, drag) = (RwSignal::new(false), RwSignal::new(None::<(f64, f64)>));

    // The split to list at the marked step: that of the line nearest the pointer, among those with rollouts.
    let split_at = move |y_px: f64| {
        let (plot, axes, summary) = (lines.get()?, axes.get()?, app.summary.get()?);
        let has_rollouts =
            |split: &Split| if *split == Split::Train { summary.train } else { summary.eval }.rollouts > 0;
        let listed = values_at(&plot, marked_step.get()?)
            .filter_map(|(line, value)| Some((line.split.filter(has_rollouts)?, (axes.y(value) - y_px).abs())));
        listed.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(split, _)| split)
    };
    let list = move |y_px: f64| {
        if let Some((split, step)) = untrack(|| split_at(y_px).zip(marked_step.get())) {
            app.crosshair.set(None);
            app.navigate(|view| {
                view.list(Selection {
                    split: Some(split),
                    steps: Some((step, step)),
                    sort: Sort::Highest,
                    ..Selection::default()
                })
            });
        }
    };
    let place_of = move |event: &PointerEvent| {
        let area = root.get_untracked()?.get_bounding_client_rect();
        Some((
            f64::from(event.client_x()) - area.left(),
            f64::from(event.client_y()) - area.top(),
            axes.get_untracked()?,
        ))
    };
    let on_move = move |event: PointerEvent| {
        let Some((x, _, axes)) = place_of(&event) else { return };
        is_active.set(true);
        app.crosshair.set(Some(axes.step_at(x)));
        drag.update(|drag| *drag = drag.map(|(from, _)| (from, x)));
    };
    let on_down = move |event: PointerEvent| {
        drag.set(place_of(&event).filter(|_| event.button() == 0).map(|(x, ..)| (x, x)));
        root.get_untracked().map(|root| root.set_pointer_capture(event.pointer_id()));
        on_move(event);
    };
    let on_up = move |event: PointerEvent| {
        let Some(((from, _), (x, y, axes))) = drag.write().take().zip(place_of(&event)) else { return };
        let zoom = (axes.step_at(from.min(x)).round() as Step, axes.step_at(from.max(x)).round() as Step);
        if (x - from).abs() < MIN_DRAG_PX {
            list(y);
        } else if zoom.0 < zoom.1 {
            app.navigate(|view| view.zoom = Some(zoom));
        }
    };
    let leave = move || {
        is_active.try_set(false);
        drag.try_set(None);
        app.crosshair.try_set(None);
    };
    let on_key = move |event: KeyboardEvent| {
        let (steps, marked) = (steps.get_untracked(), marked_step.get_untracked());
        let (at, last) = (marked.and_then(|step| steps.binary_search(&step).ok()), steps.len().saturating_sub(1));
        let stride = if event.shift_key() { 10 } else { 1 };
        let next = match event.key().as_str() {
            "ArrowRight" => at.map_or(0, |at| (at + stride).min(last)),
            "ArrowLeft" => at.map_or(last, |at| at.saturating_sub(stride)),
            "Home" => 0,
            "End" => last,
            "+" | "=" => {
                let around = |at: usize| {
                    steps
                        .get(at.saturating_sub(last / 4 + 1))
                        .copied()
                        .zip(steps.get((at + last / 4 + 1).min(last)).copied())
                };
                return app.navigate(|view| view.zoom = around(at.unwrap_or(last / 2)));
            }
            "-" => return app.navigate(|view| view.zoom = None),
            "Enter" => return list(0.0),
            _ => return,
        };
        event.prevent_default();
        is_active.set(true);
        app.crosshair.set(steps.get(next).map(|&step| step.into()));
    };

    let pointer_marks = move || {
        let (plot, axes) = (lines.get()?, axes.get()?);
        let Axes { top_px, bottom_px, .. } = axes;
        let dragged = drag.get().filter(|(from, to)| (to - from).abs() >= MIN_DRAG_PX);
        let mut parts: Vec<_> = dragged
            .map(|(from, to)| path("drag".into(), format!("M{from} {top_px}H{to}V{bottom_px}H{from}z")))
            .into_iter()
            .collect();
        let step = marked_step.get()?;
        let x = axes.x(step.into());
        parts.push(path("crosshair".into(), format!("M{x} {top_px}V{bottom_px}")));
        parts.extend(
            values_at(&plot, step)
                .map(|(line, value)| path(format!("dots {}", stroke_class(line.stroke)), dot(x, axes.y(value), 4.0))),
        );
        Some(parts)
    };
    let readout = move || {
        let (plot, axes, step) = (lines.get()?, axes.get()?, marked_step.get()?);
        let (x, is_active) = (axes.x(step.into()), is_active.get());
        let is_line_high = values_at(&plot, step).next().is_some_and(|(_, value)| axes.y(value) < axes.bottom_px / 2.0);
        let entry = |(line, value): (&Line, f64)| {
            view! { <div><span class=format!("swatch {}", stroke_class(line.stroke))></span><bdi>{line.name.clone()}</bdi><b>{format_value(value, plot.unit)}</b></div> }
        };
        Some(view! {
            <div class="readout" class:flipped={x > axes.right_px - 190.0} class:low=is_line_high class:echo=!is_active style:left=px(x)>
                <strong>{format!("Step {}", count(step as usize))}</strong>
                {values_at(&plot, step).map(entry).collect_view()}
                {is_active.then(|| view! { <small>{if split_at(0.0).is_some() { "Click for rollouts · drag to zoom" } else { "Drag to zoom" }}</small> })}
            </div>
        })
    };
    view! {
        <div class="plot" node_ref=root tabindex="0" role="application" aria-roledescription="chart"
            aria-label=move || format!("{}. Arrow keys move by step, Enter lists its rollouts, plus and minus zoom.", title.get())
            on:pointermove=on_move on:pointerdown=on_down on:pointerup=on_up on:pointerleave=move |_| leave()
            on:pointercancel=move |_| leave() on:blur=move |_| leave() on:keydown=on_key>
            <svg aria-hidden="true" viewBox=move || format!("0 0 {} {}", viewport.get().width_px, viewport.get().height_px)>
                {move || lines.get().zip(axes.get()).map(|(plot, axes)| drawing(&plot, &marks.read(), axes))}
                <g class="pointer-mark">{pointer_marks}</g>
            </svg>
            <div aria-live=move || if is_active.get() { "polite" } else { "off" }>{readout}</div>
        </div>
    }
}
