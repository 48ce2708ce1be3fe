//! The Runs tab: the open runs as a sweep.

pub mod export;
pub mod listed;
pub mod live;
pub mod overlay;
pub mod questions;

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use self::live::LiveRun;
use self::overlay::CurveChoice;
use super::run_list::main_labels;
use crate::analysis::sweep::axis::{Axis, Ruler};
use crate::analysis::sweep::{Choices, TRAINING_REWARD};
use crate::engine::context::{Context, Query};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::open_sweep::{OpenSweep, SweepRun};
use crate::engine::runs::{KnownRun, Origin, Runs};
use crate::report::sweep::{self as wording, SweepView};
use crate::run::Run;
use crate::store::Store;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JudgeSweep(pub Choices);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JudgedSweep {
    pub view: SweepView,
    pub metric: String,
    /// The default comes first.
    pub metrics: Vec<String>,
    /// Those that some run logged.
    pub axes: Vec<Axis>,
    pub axis: Axis,
    pub shared_point: Option<f64>,
    /// The points at which the runs could be compared, in order.
    pub points: Vec<f64>,
    /// The config keys that the settings could go by.
    pub key_choices: Vec<String>,
    /// The default comes first.
    pub curves: Vec<CurveChoice>,
    /// Of the default curve, by [`wording::RunView::index`]. Both figures of a point run from 0 to 1 over all the runs.
    pub sparklines: Vec<Vec<[f32; 2]>>,
    pub live_runs: Vec<LiveRun>,
}

impl Query for JudgeSweep {
    type Answer = JudgedSweep;

    async fn answer(self, context: &Context) -> Result<JudgedSweep, Failure> {
        let open = open_sweep(self.0, context);
        let (members, sweep) = (open.members(), &open.sweep);
        let mut view = wording::view(&members, sweep);
        view.caveats.splice(0..0, listed::caveats(&context.engine.runs.borrow()));
        let is_logged =
            |&axis: &Axis| axis == sweep.axis || members.iter().any(|member| Ruler::of(member, axis).is_some());
        let mut points = sweep.scores.candidates.clone();
        points.extend(sweep.scores.at.filter(|at| !sweep.scores.candidates.contains(at)));
        points.sort_by(f64::total_cmp);
        Ok(JudgedSweep {
            view,
            metric: sweep.metric.clone(),
            metrics: metrics(&open),
            axes: Axis::ALL.into_iter().filter(is_logged).collect(),
            axis: sweep.axis,
            shared_point: sweep.scores.shared_point,
            points,
            key_choices: sweep.grouping.all_keys.clone(),
            curves: overlay::choices(&open),
            sparklines: overlay::sparklines(&open),
            live_runs: live::of(&context.engine.runs.borrow(), &*context.engine.http.platform),
        })
    }
}

fn metrics(open: &OpenSweep) -> Vec<String> {
    let checked = open.runs.iter().filter(|run| !run.open.analysis().verdict.curve.is_empty());
    let own_names = checked.flat_map(|run| run.open.metric_names()).map(String::as_str);
    let has_training = open.runs.iter().any(|run| !run.open.analysis().curves.train.is_empty());
    let names = [open.default_metric.as_str(), &open.sweep.metric].into_iter().chain(own_names);
    let mut seen = BTreeSet::new();
    names.chain(has_training.then_some(TRAINING_REWARD)).filter(|name| seen.insert(*name)).map(String::from).collect()
}

fn open_sweep(choices: Choices, context: &Context) -> Rc<OpenSweep> {
    let mut runs = context.engine.runs.borrow_mut();
    if let Some(open) = runs.sweep.as_ref().filter(|open| open.choices == choices) {
        return open.clone();
    }
    let open = Rc::new(OpenSweep::new(sweep_runs(&runs, context), choices));
    runs.sweep = Some(open.clone());
    open
}

/// The runs of the sweep, with their labels. Of a file that an index lists, only the listed run counts: the others are
/// known only while it is open.
fn members(runs: &Runs) -> impl Iterator<Item = (&Origin, &KnownRun, String)> {
    let all = runs.main_runs().zip(main_labels(runs)).map(|((origin, known), label)| (origin, known, label.label));
    all.filter(|(origin, known, _)| origin.listing.is_none() || origin.runs[0].id == known.id)
}

fn sweep_runs(runs: &Runs, context: &Context) -> Vec<SweepRun> {
    let mut all = Vec::new();
    for (origin, known, label) in members(runs) {
        if let Some(open) = known.open.as_ref().or(origin.followed.outline.as_ref()) {
            all.push(SweepRun { label, open: open.clone(), failure: None });
        } else if let Some(failure) = &origin.followed.failure {
            let store = Rc::new(Store::new(context.engine.http.platform.clone()));
            let empty = OpenRun::new(Run::default().into(), store, None);
            all.push(SweepRun { label, open: empty, failure: Some(failure.clone()) });
        }
    }
    all
}
