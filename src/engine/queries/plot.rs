//! The lines of one chart, smoothed, and thinned to what a screen can show.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use super::chart::{Diagnostic, Line, Lines, MAX_EQUAL_LINES, MAX_SETS_DRAWN, Measure, Stroke, Subject, Unit};
use super::chart_lines;
use crate::analysis::smoothing::ema;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::thinning::thin;
use crate::run::{Split, Step};

const MAX_SMOOTHING: f64 = 0.999;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    pub subject: Subject,
    pub zoom: Option<(Step, Step)>,
    /// From 0, for none, to just under 1.
    pub smoothing: f64,
    /// For a table, in place of only those that a screen can show.
    pub has_every_point: bool,
}

impl RunQuery for Plot {
    type Answer = Lines;

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<Lines, Failure> {
        let (mut lines, unit) = chart_lines::of_subject(open, &self.subject, context).await?;
        lines.retain(Line::has_values);
        let steps = self.zoom.filter(|(from, to)| from < to).unwrap_or_else(|| whole_axis(open, &lines));
        for line in &mut lines {
            if self.has_every_point {
                line.points.retain(|(step, _)| (steps.0..=steps.1).contains(step));
                continue;
            }
            // Checks are too few, and matter too much, to be smoothed.
            if self.smoothing > 0.0 && line.split != Some(Split::Eval) && line.stroke != Stroke::Recomputed {
                let values = ema(line.points.iter().map(|&(_, value)| value), self.smoothing.min(MAX_SMOOTHING));
                let smoothed: Vec<_> = line.points.iter().map(|&(step, _)| step).zip(values).collect();
                line.smoothed = thin(&smoothed, steps);
            }
            line.points = thin(&line.points, steps);
        }
        Ok(Lines { lines, steps, unit })
    }
}

/// It covers the run's reward curves as well as `lines`, so that one crosshair means one step on every chart.
fn whole_axis(open: &OpenRun, lines: &[Line]) -> (Step, Step) {
    let mut ends = Vec::new();
    for split in Split::BOTH {
        let curve = open.analysis().curves.get(split);
        ends.extend([curve.first(), curve.last()].into_iter().flatten().map(|stats| stats.step));
    }
    for line in lines {
        ends.extend([line.points.first(), line.points.last()].into_iter().flatten().map(|&(step, _)| step));
    }
    (ends.iter().copied().min().unwrap_or(0), ends.iter().copied().max().unwrap_or(0))
}
