//! What runs are lined up by: steps, or the tokens or hours that they had spent by each step.

use serde::{Deserialize, Serialize};

use super::Member;
use crate::analysis::trend::starts_late;
use crate::run::{Point, Signal, Split, Step};

/// verl's count for each step.
const TOKENS_A_STEP: [&str; 1] = ["perf/total_num_tokens"];
/// TRL's running totals.
const TOKENS_SO_FAR: [&str; 2] = ["num_tokens", "num_input_tokens_seen"];
const SECONDS_AN_HOUR: f64 = 3600.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    #[default]
    Steps,
    Tokens,
    Hours,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::Steps, Self::Tokens, Self::Hours];

    pub fn key(self) -> &'static str {
        match self {
            Self::Steps => "steps",
            Self::Tokens => "tokens",
            Self::Hours => "hours",
        }
    }
}

/// Where each step of one run lies on an axis.
#[derive(Debug, Clone)]
pub enum Ruler {
    Steps,
    /// A running total, which never falls.
    Spent(Vec<Point>),
}

impl Ruler {
    /// `None` where the run did not log it, or not from its start.
    pub fn of(member: &Member, axis: Axis) -> Option<Self> {
        let logged = |names: &[&str]| {
            let curves = names.iter().map(|name| member.run.scalars.series(Split::Train.key(), name).collect());
            curves.into_iter().find(|points: &Vec<Point>| !points.is_empty())
        };
        let mut totals = match axis {
            Axis::Steps => return Some(Self::Steps),
            Axis::Tokens => logged(&TOKENS_SO_FAR).or_else(|| running_total(&logged(&TOKENS_A_STEP)?))?,
            Axis::Hours => hours(member)?,
        };
        if totals.first()?.step > 0 {
            totals.insert(0, Point { step: 0, value: 0.0 });
        }
        // A count that starts again at a restart is no total.
        totals.is_sorted_by(|a, b| a.value <= b.value).then_some(Self::Spent(totals))
    }

    /// `None` past the last step that logged what it spent.
    pub fn position(&self, step: Step) -> Option<f64> {
        let Self::Spent(totals) = self else { return Some(step.into()) };
        let after = totals.partition_point(|total| total.step < step);
        let to = totals.get(after)?;
        if to.step == step {
            return Some(to.value);
        }
        let from = totals.get(after.checked_sub(1)?)?;
        Some(from.value + (to.value - from.value) * f64::from(step - from.step) / f64::from(to.step - from.step))
    }
}

fn hours(Member { run, analysis, .. }: &Member) -> Option<Vec<Point>> {
    let step_seconds = analysis.signals.iter().find(|curve| curve.signal == Signal::StepSeconds);
    let mut totals = step_seconds.and_then(|curve| running_total(&curve.points)).unwrap_or_else(|| {
        let saved = run.checkpoints.iter();
        saved.filter_map(|saved| Some(Point { step: saved.step, value: saved.elapsed_seconds? })).collect()
    });
    for total in &mut totals {
        total.value /= SECONDS_AN_HOUR;
    }
    (!totals.is_empty()).then_some(totals)
}

/// A value that is logged every few steps stands for each of them. A log that begins at a resume has no total.
fn running_total(each_step: &[Point]) -> Option<Vec<Point>> {
    if starts_late(each_step) {
        return None;
    }
    let mut totals: Vec<Point> = Vec::new();
    for &Point { step, value } in each_step {
        let before = totals.last().copied().unwrap_or(Point { step: 0, value: 0.0 });
        totals.push(Point { step, value: before.value + value * f64::from(step - before.step) });
    }
    Some(totals)
}
