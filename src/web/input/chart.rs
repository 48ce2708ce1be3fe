//! What keys and drags do on a chart.

use crate::run::Step;
use crate::web::geometry::axes::Axes;

/// A press that moves less than this is a click.
const MIN_DRAG_PX: f64 = 8.0;
const STEPS_WITH_SHIFT: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KeyAction {
    /// `None` when the chart has no step to go to.
    MoveCrosshair(Option<Step>),
    /// `None` shows the whole run.
    Zoom(Option<(Step, Step)>),
    ListRollouts,
}

impl KeyAction {
    /// `steps` are those with a value, in order, and `marked` is the one under the crosshair.
    pub fn of(key: &str, has_shift: bool, steps: &[Step], marked: Option<Step>) -> Option<Self> {
        let current = marked.and_then(|step| steps.binary_search(&step).ok());
        let last = steps.len().saturating_sub(1);
        let stride = if has_shift { STEPS_WITH_SHIFT } else { 1 };
        let move_to = |index: usize| Self::MoveCrosshair(steps.get(index).copied());
        Some(match key {
            "ArrowRight" => move_to(current.map_or(0, |index| (index + stride).min(last))),
            "ArrowLeft" => move_to(current.map_or(last, |index| index.saturating_sub(stride))),
            "Home" => move_to(0),
            "End" => move_to(last),
            "+" | "=" => Self::Zoom(half_around(steps, current.unwrap_or(last / 2))),
            "-" => Self::Zoom(None),
            "Enter" => Self::ListRollouts,
            _ => return None,
        })
    }
}

/// The first and last of about half of `steps`, around the one at `centre`.
fn half_around(steps: &[Step], centre: usize) -> Option<(Step, Step)> {
    let last = steps.len().checked_sub(1)?;
    let radius = last / 4 + 1;
    Some((steps[centre.saturating_sub(radius)], steps[(centre + radius).min(last)]))
}

/// Where the pointer was pressed, and where it is now.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Drag {
    pub from_px: f64,
    pub to_px: f64,
}

impl Drag {
    pub fn is_click(self) -> bool {
        (self.to_px - self.from_px).abs() < MIN_DRAG_PX
    }

    /// The steps that it covers, when they are more than one.
    pub fn zoom(self, axes: Axes) -> Option<(Step, Step)> {
        let first = axes.step_at(self.from_px.min(self.to_px)).round() as Step;
        let last = axes.step_at(self.from_px.max(self.to_px)).round() as Step;
        (first < last).then_some((first, last))
    }
}

#[cfg(test)]
mod tests {
    use super::KeyAction::{MoveCrosshair, Zoom};
    use super::*;
    use crate::engine::queries::plot::Unit;
    use crate::web::geometry::fixtures::{axes, plot};

    /// On a chart with a value at 0, 10, … 200.
    fn press(key: &str, has_shift: bool, marked: Option<Step>) -> Option<KeyAction> {
        KeyAction::of(key, has_shift, &Vec::from_iter((0..=200).step_by(10)), marked)
    }

    #[test]
    fn arrows_move_between_the_steps_that_have_values() {
        assert_eq!(press("ArrowRight", false, None), Some(MoveCrosshair(Some(0))));
        assert_eq!(press("ArrowLeft", false, None), Some(MoveCrosshair(Some(200))));
        assert_eq!(press("ArrowRight", false, Some(50)), Some(MoveCrosshair(Some(60))));
        assert_eq!(press("ArrowRight", true, Some(50)), Some(MoveCrosshair(Some(150))));
        assert_eq!(press("ArrowRight", true, Some(150)), Some(MoveCrosshair(Some(200))));
        assert_eq!(press("ArrowLeft", true, Some(50)), Some(MoveCrosshair(Some(0))));
        assert_eq!(press("Tab", false, Some(50)), None);
    }

    #[test]
    fn plus_zooms_around_the_crosshair() {
        assert_eq!(press("+", false, None), Some(Zoom(Some((40, 160)))));
        assert_eq!(press("=", false, Some(10)), Some(Zoom(Some((0, 70)))));
        assert_eq!(press("-", false, Some(10)), Some(Zoom(None)));
    }

    #[test]
    fn keys_cope_with_no_steps_and_with_one() {
        assert_eq!(KeyAction::of("End", false, &[], None), Some(MoveCrosshair(None)));
        assert_eq!(KeyAction::of("+", false, &[], None), Some(Zoom(None)));
        assert_eq!(KeyAction::of("+", false, &[7], None), Some(Zoom(Some((7, 7)))));
    }

    #[test]
    fn a_drag_in_either_direction_zooms_to_whole_steps() {
        let axes = axes(&plot(Unit::Reward, &[(0, Some(0.0)), (10, Some(1.0))]));
        assert_eq!(Drag { from_px: 250.0, to_px: 120.0 }.zoom(axes), Some((2, 5)));
        assert_eq!(Drag { from_px: -20.0, to_px: 900.0 }.zoom(axes), Some((0, 10)));
        assert_eq!(Drag { from_px: 240.0, to_px: 255.0 }.zoom(axes), None);
        assert_eq!([107.0, 108.0].map(|to_px| Drag { from_px: 100.0, to_px }.is_click()), [true, false]);
    }
}
