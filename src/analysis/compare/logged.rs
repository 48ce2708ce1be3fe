//! Compares two runs by their curves of checks, where one of them lacks the answers to pair.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Side;
use crate::analysis::checks::{Basis, Checks};
use crate::analysis::curves::Scale;
use crate::analysis::estimate::{Estimate, Noise};
use crate::analysis::metric::Metric;
use crate::analysis::shape::Fit;
use crate::analysis::{Analysis, shared_sets};
use crate::base::numbers::difference;
use crate::run::{Point, Step};

/// One metric of both runs, on the validation sets that they share. Every pair holds this run's, then the other's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoggedCurves {
    pub metric: String,
    /// The named sets that count, where a run has others besides.
    pub only_sets: Vec<String>,
    /// Neither is empty.
    pub curves: [Vec<Point>; 2],
    scales: [Scale; 2],
}

/// Why two curves say nothing of each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mismatch {
    Metric,
    Sets,
}

impl LoggedCurves {
    /// `None` where both runs have answers, or either was never validated.
    pub fn of(ours: Side, theirs: Side) -> Option<Result<Self, Mismatch>> {
        let have_answers = [ours, theirs].iter().all(|side| side.answered_steps().next().is_some());
        let have_checks = [ours, theirs].iter().all(|side| !side.analysis.verdict.curve.is_empty());
        (have_checks && !have_answers).then(|| Self::matched(ours, theirs))
    }

    fn matched(ours: Side, theirs: Side) -> Result<Self, Mismatch> {
        let both_by = |name: &str| Some([judged_by(ours, name)?, judged_by(theirs, name)?]);
        let analyses = both_by(&ours.analysis.metric.name).or_else(|| both_by(&theirs.analysis.metric.name));
        let [our_analysis, their_analysis] = analyses.ok_or(Mismatch::Metric)?;
        let analyses = [&*our_analysis, &*their_analysis];

        let own_sets = [shared_sets::sets_of(ours.run, analyses[0]), shared_sets::sets_of(theirs.run, analyses[1])];
        let shared: BTreeSet<String> = &own_sets[0] & &own_sets[1];
        // A lone set that has no name may be the other run's only one.
        let may_be_same = own_sets.iter().all(|sets| sets.len() == 1) && own_sets.iter().any(|sets| sets.contains(""));
        let is_whole = may_be_same || own_sets[0] == own_sets[1];
        if !is_whole && shared.is_empty() {
            return Err(Mismatch::Sets);
        }
        let curves = analyses.map(|analysis| {
            if is_whole { analysis.verdict.curve.clone() } else { shared_sets::checks_on(analysis, &shared) }
        });
        if curves.iter().any(Vec::is_empty) {
            return Err(Mismatch::Sets);
        }
        Ok(Self {
            metric: our_analysis.metric.name.clone(),
            only_sets: if is_whole { Vec::new() } else { shared.into_iter().collect() },
            curves,
            scales: analyses.map(|analysis| analysis.metric.scale),
        })
    }

    /// The chosen checks. A side with no choice follows the other's, and else they meet as late as they can.
    pub(super) fn checks(&self, chosen: [Option<Step>; 2]) -> [Point; 2] {
        let defaults = self.default_checks();
        let at = |side: usize, step: Option<Step>| self.check_at(side, step?);
        [0, 1].map(|side| at(side, chosen[side]).or_else(|| at(side, chosen[1 - side])).unwrap_or(defaults[side]))
    }

    fn check_at(&self, side: usize, step: Step) -> Option<Point> {
        let curve = &self.curves[side];
        Some(curve[curve.binary_search_by_key(&step, |check| check.step).ok()?])
    }

    fn default_checks(&self) -> [Point; 2] {
        let lasts = self.curves.each_ref().map(|curve| curve[curve.len() - 1]);
        let end = lasts[0].step.min(lasts[1].step);
        // A lone check at step 0 is a model's evaluation, which belongs to no step.
        if end == 0 {
            return lasts;
        }
        let mut late_checks = self.curves[0].iter().rev().take_while(|check| check.step >= end.div_ceil(2));
        let shared = late_checks.find_map(|&ours| Some([ours, self.check_at(1, ours.step)?]));
        let nearest = |side: usize| self.curves[side].iter().copied().min_by_key(|check| check.step.abs_diff(end));
        shared.unwrap_or_else(|| [0, 1].map(|side| nearest(side).unwrap_or(lasts[side])))
    }

    /// This run's check less the other's, with the noise that each curve's scatter shows. A lone check is taken to be
    /// as noisy as the other run's.
    pub(super) fn difference(&self, [ours, theirs]: [Point; 2]) -> Option<Estimate> {
        let [our_noise, their_noise] = [0, 1].map(|side| scatter(&self.curves[side], self.scales[side]));
        let noises = [our_noise.or(their_noise)?, their_noise.or(our_noise)?];
        let error = (noises[0].variance + noises[1].variance).sqrt();
        let degrees_of_freedom = noises[0].degrees_of_freedom.min(noises[1].degrees_of_freedom);
        Estimate::new(difference(theirs.value, ours.value), error, degrees_of_freedom)
    }
}

fn judged_by<'a>(side: Side<'a>, name: &str) -> Option<Cow<'a, Analysis>> {
    let analysis = if side.analysis.metric.name == name {
        Cow::Borrowed(side.analysis)
    } else {
        Cow::Owned(Analysis::by_metric(side.run, Metric::chosen(side.run, name)?))
    };
    (!analysis.verdict.curve.is_empty()).then_some(analysis)
}

fn scatter(curve: &[Point], scale: Scale) -> Option<Noise> {
    let checks = Checks::logged(Basis::Logged, curve, scale);
    Some(Fit::of(&checks, curve, scale)?.noise)
}
