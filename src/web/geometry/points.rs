//! Looking up a chart's points by step, for its crosshair and its table.

use crate::engine::queries::plot::{Line, Lines};
use crate::run::Step;

/// The steps within the axis at which any line has a value, in order.
pub fn steps_with_values(plot: &Lines) -> Vec<Step> {
    let (first, last) = plot.steps;
    let mut steps = Vec::new();
    for &(step, value) in plot.lines.iter().flat_map(|line| &line.points) {
        if value.is_some() && (first..=last).contains(&step) {
            steps.push(step);
        }
    }
    steps.sort_unstable();
    steps.dedup();
    steps
}

pub fn value_at(line: &Line, step: Step) -> Option<f64> {
    let index = line.points.binary_search_by_key(&step, |&(step, _)| step).ok()?;
    line.points[index].1
}

/// Each line that has a value at `step`, with that value.
pub fn values_at(plot: &Lines, step: Step) -> impl Iterator<Item = (&Line, f64)> {
    plot.lines.iter().filter_map(move |line| Some((line, value_at(line, step)?)))
}

/// The one of the sorted `steps` that is nearest to `wanted`; the earlier on a tie.
pub fn nearest_step(steps: &[Step], wanted: f64) -> Option<Step> {
    let (earlier, later) = steps.split_at(steps.partition_point(|&step| f64::from(step) < wanted));
    let distance = |step: Step| (f64::from(step) - wanted).abs();
    let neighbours = earlier.last().into_iter().chain(later.first()).copied();
    neighbours.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::queries::plot::Unit;
    use crate::web::geometry::fixtures::plot;

    #[test]
    fn steps_come_from_every_line_but_not_from_gaps_or_beyond_the_axis() {
        let mut both = plot(Unit::Plain, &[(10, Some(1.0)), (20, None), (30, Some(3.0))]);
        both.lines.extend(plot(Unit::Plain, &[(0, Some(0.0)), (15, Some(5.0)), (30, Some(6.0))]).lines);
        assert_eq!(steps_with_values(&both), [10, 15, 30]);
        let values = |step| Vec::from_iter(values_at(&both, step).map(|(_, value)| value));
        assert_eq!([15, 20, 30].map(values), [vec![5.0], vec![], vec![3.0, 6.0]]);
    }

    #[test]
    fn the_crosshair_snaps_to_the_nearest_step() {
        let nearest = |wanted| nearest_step(&[10, 20, 40], wanted);
        assert_eq!([-5.0, 15.0, 15.1, 20.0, 1e12].map(nearest), [10, 10, 20, 20, 40].map(Some));
        assert_eq!(nearest_step(&[], 3.0), None);
    }
}
