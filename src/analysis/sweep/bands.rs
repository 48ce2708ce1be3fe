//! The curves of a setting's runs as one band: their mean, between the lowest and the highest.

use super::scores::Check;

/// More points than a chart has room for.
const MAX_POINTS: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BandPoint {
    pub position: f64,
    pub mean: f64,
    pub low: f64,
    pub high: f64,
    /// How many runs reach this point. The mean jumps where that changes, for no reason of training.
    pub runs: usize,
}

/// Between two of its points, a run counts with the line that joins them. Outside its range it does not count.
pub fn of(curves: &[&[Check]]) -> Vec<BandPoint> {
    let mut positions: Vec<f64> = curves.iter().copied().flatten().map(|check| check.position).collect();
    positions.sort_by(f64::total_cmp);
    positions.dedup();
    let stride = positions.len().div_ceil(MAX_POINTS).max(1);
    let mut points = Vec::new();
    for stretch in positions.chunks(stride) {
        let position = stretch[stretch.len() - 1];
        let mut point = BandPoint { position, mean: 0.0, low: f64::MAX, high: f64::MIN, runs: 0 };
        for value in curves.iter().filter_map(|curve| on_line(curve, position)) {
            point.runs += 1;
            point.mean += (value - point.mean) / point.runs as f64;
            point.low = point.low.min(value);
            point.high = point.high.max(value);
        }
        // So that a spike between two points of the band survives.
        for curve in curves {
            let from_start = &curve[curve.partition_point(|check| check.position < stretch[0])..];
            for check in from_start.iter().take_while(|check| check.position < position) {
                point.low = point.low.min(check.value);
                point.high = point.high.max(check.value);
            }
        }
        points.push(point);
    }
    points
}

fn on_line(curve: &[Check], position: f64) -> Option<f64> {
    let after = curve.partition_point(|check| check.position < position);
    let to = curve.get(after)?;
    if to.position == position {
        return Some(to.value);
    }
    let from = curve.get(after.checked_sub(1)?)?;
    Some(from.value + (to.value - from.value) * (position - from.position) / (to.position - from.position))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_spans_the_runs_that_reach_each_point() {
        let curve = |points: &[(u32, f64)]| -> Vec<Check> {
            points.iter().map(|&(step, value)| Check { step, position: step.into(), value }).collect()
        };
        let band = of(&[&curve(&[(0, 0.0), (20, 1.0)]), &curve(&[(0, 0.5), (10, 0.25)])]);
        let figures: Vec<_> = band.iter().map(|at| (at.position, at.low, at.mean, at.high, at.runs)).collect();
        assert_eq!(figures, [(0.0, 0.0, 0.25, 0.5, 2), (10.0, 0.25, 0.375, 0.5, 2), (20.0, 1.0, 1.0, 1.0, 1)]);
    }
}
