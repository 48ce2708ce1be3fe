//! Thins a line to what its pixels can show.

use std::collections::BTreeSet;

use crate::run::Step;

/// About one for each pixel of the widest chart.
const COLUMNS: u64 = 500;

type Point = (Step, Option<f64>);

/// The points from `first` to `last`, and one beyond each end for the line to run to. Of each column,
/// the first, lowest, highest and last point stay, so that a spike survives; and so does a gap.
pub fn thin(points: &[Point], (first, last): (Step, Step)) -> Vec<Point> {
    let start = points.partition_point(|&(step, _)| step <= first).saturating_sub(1);
    let end = (points.partition_point(|&(step, _)| step < last) + 1).min(points.len());
    let points = &points[start.min(end)..end];
    if points.len() as u64 <= 2 * COLUMNS {
        return points.into();
    }
    let column =
        |&(step, _): &Point| (i64::from(step) - i64::from(first)) * COLUMNS as i64 / (i64::from(last - first) + 1);
    let mut kept = Vec::new();
    for points in points.chunk_by(|a, b| column(a) == column(b)) {
        let values = || points.iter().enumerate().filter_map(|(at, &(_, value))| Some((at, value?)));
        let lowest = values().min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(at, _)| at);
        let highest = values().max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(at, _)| at);
        let gap = points.iter().position(|(_, value)| value.is_none());
        let chosen: BTreeSet<usize> =
            [Some(0), lowest, highest, gap, Some(points.len() - 1)].into_iter().flatten().collect();
        kept.extend(chosen.into_iter().map(|at| points[at]));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spikes_and_gaps_survive() {
        let mut points: Vec<Point> = (0..100_000).map(|step| (step, Some(f64::from(step % 7)))).collect();
        (points[31_337].1, points[60_001].1, points[77_777].1) = (Some(99.0), Some(-99.0), None);
        let thinned = thin(&points, (0, 99_999));
        assert!(thinned.len() <= 2001 && thinned.is_sorted_by_key(|point| point.0));
        assert!([0, 31_337, 60_001, 77_777, 99_999].iter().all(|&at| thinned.contains(&points[at])));
    }

    #[test]
    fn a_zoom_keeps_one_point_beyond_each_end() {
        let points = [0, 10, 20, 30, 40].map(|step| (step, Some(1.0)));
        assert_eq!(thin(&points, (15, 25)), points[1..4]);
        assert_eq!(thin(&points, (10, 30)), points[1..4]);
    }
}
