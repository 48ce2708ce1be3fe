//! Finds each signal among a run's logged curves.

use crate::import;
use crate::run::{Point, Run, Signal, Split, Step, logged};

#[derive(Debug, Clone, PartialEq)]
pub struct SignalCurve {
    pub signal: Signal,
    /// Its name among the run's scalars.
    pub logged_as: String,
    pub points: Vec<Point>,
    /// The steps at which it was logged as not a number, or as infinite.
    pub not_finite: Vec<Step>,
}

/// Those that the run logged, in the order of [`Signal::ALL`].
pub fn of(run: &Run) -> Vec<SignalCurve> {
    let mode = Split::Train.key();
    let curve = |signal: Signal| {
        let named = |known: &str| run.scalars.names(mode).find(|name| name.eq_ignore_ascii_case(known));
        let name = import::signal_names(signal).find_map(named)?;
        let marks = run.scalars.series(mode, &format!("{}{name}", logged::NOT_FINITE_PREFIX));
        // A step that was done again after a restart has its number.
        let not_finite = marks.map(|mark| mark.step).filter(|&step| run.scalars.get(mode, name, step).is_none());
        let points = run.scalars.series(mode, name).collect();
        Some(SignalCurve { signal, logged_as: name.into(), points, not_finite: not_finite.collect() })
    };
    Signal::ALL.into_iter().filter_map(curve).collect()
}
