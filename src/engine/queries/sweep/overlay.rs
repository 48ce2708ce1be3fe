//! One curve of every run in a sweep: a line a run, or a band a setting.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::open_sweep;
use crate::analysis::curves::{self, LengthUnit};
use crate::analysis::smoothing::ema;
use crate::analysis::sweep::axis::{Axis, Ruler};
use crate::analysis::sweep::scores::{Check, place};
use crate::analysis::sweep::{Choices, TRAINING_REWARD, bands};
use crate::engine::context::{Context, Query};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::open_sweep::OpenSweep;
use crate::report::breakdown::signal_title;
use crate::report::sweep::metric_title;
use crate::run::{Point, Signal, Split, logged};

/// The keys of the curves that are not named by a signal, or by a mode and a name.
const SCORE: &str = "score";
const TRAINING: &str = "train/mean_reward";
const LENGTH: &str = "train/response_length";
const COMPONENT: &str = "train/components/";

const SMOOTHING: f64 = 0.85;
/// Fewer checks than this make no curve.
const MIN_CHECKS: usize = 3;
/// Of all the lines together, and the least of one.
const MAX_POINTS: usize = 40_000;
const MIN_LINE_POINTS: usize = 40;
const SPARKLINE_POINTS: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CurveChoice {
    /// What a link calls it.
    pub key: String,
    pub title: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OverlayCurves {
    pub choices: Choices,
    /// A [`CurveChoice::key`].
    pub curve: String,
    pub is_by_run: bool,
    pub is_raw: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Overlay {
    pub traces: Vec<Trace>,
    pub axis: Axis,
    /// Where the scores are compared.
    pub at: Option<f64>,
    /// Checks are too few, and matter too much, to be smoothed.
    pub can_smooth: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// A [`crate::report::sweep::SettingView::index`].
    pub setting: usize,
    /// A [`crate::report::sweep::RunView::index`]; `None` for a band.
    pub run: Option<usize>,
    /// Each a position and a value.
    pub points: Vec<[f64; 2]>,
    /// For a band, the lowest and the highest value at each point, and how many runs reach it.
    pub ranges: Vec<([f64; 2], usize)>,
}

impl Query for OverlayCurves {
    type Answer = Overlay;

    async fn answer(self, context: &Context) -> Result<Overlay, Failure> {
        let open = open_sweep(self.choices, context);
        let sweep = &open.sweep;
        let key = self.curve.as_str();
        let can_smooth = key != SCORE && !key.starts_with(Split::Eval.key());
        let curves = placed_curves(&open, key, can_smooth && !self.is_raw);
        let mut traces = Vec::new();
        for (setting, each) in sweep.grouping.settings.iter().enumerate() {
            if self.is_by_run {
                let max_points = (MAX_POINTS / curves.len()).max(MIN_LINE_POINTS);
                let line = |&run: &usize| Trace {
                    setting,
                    run: Some(run),
                    points: thinned(&curves[run], max_points),
                    ranges: Vec::new(),
                };
                traces.extend(each.runs.iter().map(line));
            } else {
                let band = bands::of(&each.runs.iter().map(|&run| &curves[run][..]).collect::<Vec<_>>());
                let points = band.iter().map(|point| [point.position, point.mean]).collect();
                let ranges = band.iter().map(|point| ([point.low, point.high], point.runs)).collect();
                traces.push(Trace { setting, run: None, points, ranges });
            }
        }
        traces.retain(|trace| !trace.points.is_empty());
        Ok(Overlay { traces, axis: sweep.axis, at: sweep.scores.at, can_smooth })
    }
}

/// The score, unless most runs have too few checks for a curve.
fn default_curve(open: &OpenSweep) -> &'static str {
    let runs = &open.sweep.scores.runs;
    let with_curve = runs.iter().filter(|run| run.checks.len() >= MIN_CHECKS).count();
    let has_training = open.runs.iter().any(|run| !run.open.analysis().curves.train.is_empty());
    if open.sweep.metric == TRAINING_REWARD || (has_training && 2 * with_curve < runs.len()) { TRAINING } else { SCORE }
}

pub(super) fn choices(open: &OpenSweep) -> Vec<CurveChoice> {
    let choice = |key: &str, title: &str| CurveChoice { key: key.into(), title: title.into() };
    let mut choices = vec![choice(SCORE, &metric_title(&open.sweep)), choice(TRAINING, "Training reward")];
    if default_curve(open) == TRAINING {
        choices.reverse();
    }
    choices.retain(|choice| choice.key != SCORE || open.sweep.metric != TRAINING_REWARD);
    choices.push(choice(LENGTH, "Response length (tokens)"));
    choices.extend(Signal::ALL.map(|signal| choice(signal.key(), signal_title(signal))));
    choices.retain(|choice| {
        choice.key == SCORE || open.runs.iter().any(|run| !curve_of(&run.open, &choice.key).is_empty())
    });

    let mut logged_names = BTreeSet::new();
    let mut components = BTreeSet::new();
    for run in open.runs.iter().map(|run| &*run.open.run) {
        logged_names.extend(run.scalars.modes().flat_map(|mode| run.scalars.names(mode).map(move |name| (mode, name))));
        components.extend(curves::component_names(run));
    }
    let mut keys: BTreeSet<String> = components.into_iter().map(|name| format!("{COMPONENT}{name}")).collect();
    logged_names.retain(|(_, name)| !name.starts_with(logged::NOT_FINITE_PREFIX));
    keys.extend(logged_names.into_iter().map(|(mode, name)| format!("{mode}/{name}")));
    choices.extend(keys.iter().filter(|key| ![TRAINING, LENGTH].contains(&key.as_str())).map(|key| choice(key, key)));
    choices
}

fn curve_of(open: &OpenRun, key: &str) -> Vec<Point> {
    let (run, analysis) = (&*open.run, open.analysis());
    if key == TRAINING {
        curves::points(&analysis.curves.train, |stats| stats.mean_reward)
    } else if key == LENGTH {
        // Tokens and characters cannot share an axis.
        let is_in_tokens = LengthUnit::of(run, &analysis.train) == LengthUnit::Tokens;
        curves::points(&analysis.curves.train, |stats| stats.response_length.filter(|_| is_in_tokens))
    } else if let Some(component) = key.strip_prefix(COMPONENT) {
        curves::points(&open.curve(Split::Train, Some(component), 0.0), |stats| stats.mean_reward)
    } else if let Some(signal) = analysis.signals.iter().find(|curve| curve.signal.key() == key) {
        signal.points.clone()
    } else {
        // A mode may hold slashes too.
        let in_mode = |mode: &str| Some(run.scalars.series(mode, key.strip_prefix(mode)?.strip_prefix('/')?).collect());
        run.scalars.modes().filter_map(in_mode).find(|points: &Vec<Point>| !points.is_empty()).unwrap_or_default()
    }
}

/// One for each run, empty where the run lacks it.
fn placed_curves(open: &OpenSweep, key: &str, smooths: bool) -> Vec<Vec<Check>> {
    if key == SCORE {
        return open.sweep.scores.runs.iter().map(|run| run.checks.clone()).collect();
    }
    let mut placed = Vec::new();
    for (run, member) in open.runs.iter().zip(open.members()) {
        let mut points = curve_of(&run.open, key);
        if smooths {
            let smoothed = ema(points.iter().map(|point| Some(point.value)), SMOOTHING);
            for (point, value) in points.iter_mut().zip(smoothed) {
                point.value = value.unwrap_or(point.value);
            }
        }
        placed.push(Ruler::of(&member, open.sweep.axis).map_or(Vec::new(), |ruler| place(&points, &ruler)));
    }
    placed
}

/// Keeps both ends, and the lowest and the highest point of each stretch, so that a spike survives.
fn thinned(curve: &[Check], max_points: usize) -> Vec<[f64; 2]> {
    let stretch = if curve.len() <= max_points { 1 } else { (2 * curve.len()).div_ceil(max_points) };
    let mut kept: Vec<&Check> = curve.first().into_iter().collect();
    for checks in curve.chunks(stretch) {
        let by_value = |a: &&Check, b: &&Check| a.value.total_cmp(&b.value);
        if let (Some(low), Some(high)) = (checks.iter().min_by(by_value), checks.iter().max_by(by_value)) {
            kept.extend(if low.step < high.step { [low, high] } else { [high, low] });
        }
    }
    kept.extend(curve.last());
    kept.dedup_by_key(|check| check.step);
    kept.into_iter().map(|check| [check.position, check.value]).collect()
}

pub(super) fn sparklines(open: &OpenSweep) -> Vec<Vec<[f32; 2]>> {
    let curves = placed_curves(open, default_curve(open), true);
    let lines: Vec<Vec<[f64; 2]>> = curves.iter().map(|curve| thinned(curve, SPARKLINE_POINTS)).collect();
    let ranges = [0, 1].map(|axis| {
        let values = lines.iter().flatten().map(|point| point[axis]);
        values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
    });
    let share =
        |value: f64, [low, high]: [f64; 2]| if low < high { ((value - low) / (high - low)) as f32 } else { 0.5 };
    let scaled = |line: &Vec<[f64; 2]>| line.iter().map(|&[x, y]| [share(x, ranges[0]), share(y, ranges[1])]).collect();
    lines.iter().map(scaled).collect()
}
