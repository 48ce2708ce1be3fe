//! The small line that shows a prompt's mean reward over training, or a run's curve in a sweep.

use crate::analysis::curves::Scale;

pub const WIDTH_PX: f64 = 64.0;
pub const HEIGHT_PX: f64 = 20.0;
/// The margins keep the stroke from being clipped.
const MARGIN_X_PX: f64 = 1.0;
const MARGIN_Y_PX: f64 = 2.0;

/// An SVG path on the run's whole scale, so that rows can be compared. `None` for fewer than two points.
pub fn path(means: &[f32], scale: Scale) -> Option<String> {
    let point = |(index, &mean): (usize, &f32)| {
        let up = (f64::from(mean) - scale.bottom) / (scale.top - scale.bottom);
        [index as f32 / (means.len() - 1) as f32, up as f32]
    };
    path_through(&Vec::from_iter(means.iter().enumerate().map(point)))
}

/// Each point is how far across the box it is, and how far up, from 0 to 1.
pub fn path_through(points: &[[f32; 2]]) -> Option<String> {
    if points.len() < 2 {
        return None;
    }
    let mut path = String::new();
    for (index, point) in points.iter().enumerate() {
        let [across, up] = point.map(|share| f64::from(share).clamp(0.0, 1.0));
        let x = MARGIN_X_PX + across * (WIDTH_PX - 2.0 * MARGIN_X_PX);
        let y = MARGIN_Y_PX + (1.0 - up) * (HEIGHT_PX - 2.0 * MARGIN_Y_PX);
        let command = if index == 0 { 'M' } else { 'L' };
        path += &format!("{command}{x:.1} {y:.1}");
    }
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCALE: Scale = Scale { bottom: -1.0, ..Scale::UNIT };

    #[test]
    fn the_scale_spans_the_box_within_its_margins() {
        assert_eq!(path(&[-1.0, 0.0, 1.0], SCALE).unwrap(), "M1.0 18.0L32.0 10.0L63.0 2.0");
    }

    #[test]
    fn a_mean_off_the_scale_stays_in_the_box() {
        assert_eq!(path(&[5.0, -5.0], SCALE).unwrap(), "M1.0 2.0L63.0 18.0");
    }

    #[test]
    fn one_point_is_no_line() {
        assert_eq!(path(&[0.5], SCALE), None);
    }
}
