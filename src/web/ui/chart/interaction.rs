//! What the pointer and the keyboard do on a chart: move the crosshair, zoom, and list a step's rollouts.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, PointerEvent};

use crate::engine::queries::matches::NearestStep;
use crate::engine::queries::plot::Lines;
use crate::run::{Split, Step};
use crate::select::{Selection, Sort};
use crate::web::geometry::axes::Axes;
use crate::web::geometry::points::{nearest_step, steps_with_values, values_at};
use crate::web::input::chart::{Drag, KeyAction};
use crate::web::memo::Memo;
use crate::web::ui::App;

const MAIN_BUTTON: i16 = 0;

#[derive(Clone, Copy)]
pub struct Interaction {
    app: App,
    root: NodeRef<Div>,
    pub lines: Memo<Option<Arc<Lines>>>,
    pub axes: Memo<Option<Axes>>,
    steps: Memo<Vec<Step>>,
    /// The step of this chart that is nearest to the shared crosshair.
    pub marked_step: Memo<Option<Step>>,
    /// Whether the crosshair is being moved on this chart, and not on another.
    pub is_active: RwSignal<bool>,
    pub drag: RwSignal<Option<Drag>>,
}

/// Measured from the chart's top left corner.
struct Pointer {
    x_px: f64,
    y_px: f64,
    axes: Axes,
}

impl Interaction {
    pub fn new(app: App, root: NodeRef<Div>, lines: Memo<Option<Arc<Lines>>>, axes: Memo<Option<Axes>>) -> Self {
        let steps = Memo::new(move || lines.get().map(|plot| steps_with_values(&plot)).unwrap_or_default());
        let marked_step = Memo::new(move || {
            let wanted = app.crosshair.get()?;
            nearest_step(&steps.read(), wanted)
        });
        Self { app, root, lines, axes, steps, marked_step, is_active: RwSignal::new(false), drag: RwSignal::new(None) }
    }

    pub fn on_pointer_down(self, event: &PointerEvent) {
        self.drag.set(match self.pointer(event) {
            Some(Pointer { x_px, .. }) if event.button() == MAIN_BUTTON => Some(Drag { from_px: x_px, to_px: x_px }),
            _ => None,
        });
        if let Some(root) = self.root.get_untracked() {
            // Without the capture, a drag merely ends at the chart's edge.
            let _ = root.set_pointer_capture(event.pointer_id());
        }
        self.on_pointer_move(event);
    }

    pub fn on_pointer_move(self, event: &PointerEvent) {
        let Some(pointer) = self.pointer(event) else { return };
        self.is_active.set(true);
        self.app.crosshair.set(Some(pointer.axes.step_at(pointer.x_px)));
        self.drag.update(|drag| {
            if let Some(drag) = drag {
                drag.to_px = pointer.x_px;
            }
        });
    }

    pub fn on_pointer_up(self, event: &PointerEvent) {
        let Some(mut drag) = self.drag.write().take() else { return };
        let Some(pointer) = self.pointer(event) else { return };
        drag.to_px = pointer.x_px;
        if drag.is_click() {
            self.list_rollouts(pointer.y_px);
        } else if let Some(zoom) = drag.zoom(pointer.axes) {
            self.app.navigate(|view| view.zoom = Some(zoom));
        }
    }

    /// Removing the chart blurs it, so its signals may be gone by now.
    pub fn on_leave(self) {
        self.is_active.try_set(false);
        self.drag.try_set(None);
        self.app.crosshair.try_set(None);
    }

    pub fn on_key(self, event: &KeyboardEvent) {
        let steps = self.steps.get_untracked();
        match KeyAction::of(&event.key(), event.shift_key(), &steps, self.marked_step.get_untracked()) {
            Some(KeyAction::MoveCrosshair(step)) => {
                event.prevent_default();
                self.is_active.set(true);
                self.app.crosshair.set(step.map(f64::from));
            }
            Some(KeyAction::Zoom(zoom)) => self.app.navigate(|view| view.zoom = zoom),
            Some(KeyAction::ListRollouts) => self.list_rollouts(0.0),
            None => {}
        }
    }

    pub fn can_list_rollouts(self) -> bool {
        self.split_nearest(0.0).is_some()
    }

    /// The split of the line that is nearest to `y_px` at the marked step, among the splits that have rollouts.
    fn split_nearest(self, y_px: f64) -> Option<Split> {
        let plot = self.lines.get()?;
        let axes = self.axes.get()?;
        let summary = self.app.summary.get()?;
        let has_rollouts = |split: &Split| match split {
            Split::Train => summary.train.rollouts > 0,
            Split::Eval => summary.eval.rollouts > 0,
        };
        let distance_px = |value: f64| (axes.y(value) - y_px).abs();
        let (line, _) = values_at(&plot, self.marked_step.get()?)
            .filter(|(line, _)| line.split.as_ref().is_some_and(has_rollouts))
            .min_by(|&(_, a), &(_, b)| distance_px(a).total_cmp(&distance_px(b)))?;
        line.split
    }

    fn list_rollouts(self, y_px: f64) {
        let Some(split) = untrack(|| self.split_nearest(y_px)) else { return };
        let Some(step) = self.marked_step.get_untracked() else { return };
        let app = self.app;
        app.crosshair.set(None);
        app.spawn(async move {
            // A trainer may log its curves at every step, and its rollouts at only some.
            let nearest = app.ask(NearestStep(split, step)).await.ok().flatten().unwrap_or(step);
            if nearest != step {
                app.show_toast(format!("Step {step} has no rollouts. These are of step {nearest}, the nearest."));
            }
            let steps = Some((nearest, nearest));
            let selection = Selection { split: Some(split), steps, sort: Sort::Highest, ..Selection::default() };
            app.navigate(|view| view.list_rollouts(selection));
        });
    }

    fn pointer(self, event: &PointerEvent) -> Option<Pointer> {
        let area = self.root.get_untracked()?.get_bounding_client_rect();
        Some(Pointer {
            x_px: f64::from(event.client_x()) - area.left(),
            y_px: f64::from(event.client_y()) - area.top(),
            axes: self.axes.get_untracked()?,
        })
    }
}
