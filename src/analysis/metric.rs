//! What a verdict judges: the total reward, one of its components, or another curve that validation logged.

use std::collections::BTreeSet;

use super::curves::Scale;
use crate::import;
use crate::run::{Details, NameId, Point, Rollout, Run, Split, ValueKind, logged};

/// The name of the total reward as a metric.
pub const REWARD: &str = "reward";

#[derive(Debug, Clone, PartialEq)]
pub struct Metric {
    pub name: String,
    pub source: Source,
    pub scale: Scale,
    /// The trainer names it as the one to go by.
    pub is_declared: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Reward,
    /// `id` is `None` when it was only logged.
    Component {
        id: Option<NameId>,
    },
    Curve,
}

impl Metric {
    /// The one that the trainer declares, and otherwise the total reward.
    pub fn default_for(run: &Run) -> Self {
        let Some(declared) = run.details.text(Details::VALIDATION_METRIC) else { return Self::reward(run) };
        if let Some(metric) = Self::named(run, &declared) {
            return Self { is_declared: true, ..metric };
        }
        // With no curve of that name, it has stood in for a reward that was not logged. A scale that is no accuracy's
        // shows that other sets did log one.
        let reward = Self::reward(run);
        let mut means = validation_points(run, logged::MEAN_REWARD);
        if means.all(|mean| (0.0..=1.0).contains(&mean.value)) {
            Self { name: declared, is_declared: true, ..reward }
        } else {
            reward
        }
    }

    pub(super) fn reward(run: &Run) -> Self {
        Self { name: REWARD.into(), source: Source::Reward, scale: Scale::of(run), is_declared: false }
    }

    /// One of [`Self::names`], or a curve by the name that the trainer logged it under, such as `eval_accuracy`.
    pub fn chosen(run: &Run, name: &str) -> Option<Self> {
        let default = Self::default_for(run);
        let by_own_name =
            |name: &str| if default.name == name { Some(default.clone()) } else { Self::named(run, name) };
        by_own_name(name).or_else(|| {
            let has_sets = run.scalars.modes().any(|mode| mode.starts_with(logged::SET_MODE_PREFIX));
            let curve = import::validation_curve_name(name, has_sets)?;
            by_own_name(curve.strip_prefix(logged::COMPONENT_PREFIX).unwrap_or(&curve))
        })
    }

    fn named(run: &Run, name: &str) -> Option<Self> {
        let id = run.values.find(ValueKind::Component, name).filter(|&id| answer_values(run, id).next().is_some());
        let is_logged = |curve: &str| validation_points(run, curve).next().is_some();
        let source = if [REWARD, logged::MEAN_REWARD].contains(&name) {
            return Some(Self::reward(run));
        } else if id.is_some() || is_logged(&component_curve(name)) {
            Source::Component { id }
        } else if is_logged(name) {
            Source::Curve
        } else {
            return None;
        };
        let mut metric = Self { name: name.into(), source, scale: Scale::UNIT, is_declared: false };
        let curve = metric.curve_name();
        let answered = id.into_iter().flat_map(|id| answer_values(run, id));
        metric.scale = Scale::of_values(validation_points(run, &curve).map(|point| point.value).chain(answered), None);
        Some(metric)
    }

    /// What can be chosen: the default, the reward, its components, and then other curves.
    pub fn names(run: &Run) -> Vec<String> {
        let default = Self::default_for(run);
        let mut names = vec![default.name.as_str()];
        if default.source != Source::Reward {
            names.push(REWARD);
        }
        let answered: BTreeSet<NameId> =
            answers(run).flat_map(|rollout| run.values.of(rollout)).map(|(id, _)| id).collect();
        let components = run.values.names(ValueKind::Component).filter(|(id, _)| answered.contains(id));
        names.extend(components.map(|(_, name)| name));
        let curves: BTreeSet<&str> = validation_modes(run).flat_map(|mode| run.scalars.names(mode)).collect();
        names.extend(curves.iter().filter_map(|curve| curve.strip_prefix(logged::COMPONENT_PREFIX)));
        let is_other = |curve: &&str| *curve != logged::MEAN_REWARD && !curve.starts_with(logged::COMPONENT_PREFIX);
        names.extend(curves.iter().copied().filter(is_other));
        let mut seen = BTreeSet::new();
        names.into_iter().filter(|name| seen.insert(*name)).map(String::from).collect()
    }

    /// The component that the validation answers carry it as.
    pub fn component(&self) -> Option<NameId> {
        if let Source::Component { id } = self.source { id } else { None }
    }

    pub fn is_in_answers(&self) -> bool {
        self.source == Source::Reward || self.component().is_some()
    }

    /// Its logged curve in one mode. A trainer may declare the reward itself for some of its validation sets, and
    /// that stands in where it is on the same scale.
    pub fn logged(&self, run: &Run, mode: &str) -> Vec<Point> {
        let points: Vec<Point> = run.scalars.series(mode, &self.curve_name()).collect();
        let is_set = mode.starts_with(logged::SET_MODE_PREFIX);
        if points.is_empty() && self.is_declared && is_set {
            let rewards: Vec<Point> = run.scalars.series(mode, logged::MEAN_REWARD).collect();
            if rewards.iter().all(|point| (self.scale.bottom..=self.scale.top).contains(&point.value)) {
                return rewards;
            }
        }
        points
    }

    fn curve_name(&self) -> String {
        match self.source {
            Source::Reward => logged::MEAN_REWARD.into(),
            Source::Component { .. } => component_curve(&self.name),
            Source::Curve => self.name.clone(),
        }
    }
}

fn component_curve(name: &str) -> String {
    format!("{}{name}", logged::COMPONENT_PREFIX)
}

fn answers(run: &Run) -> impl Iterator<Item = &Rollout> {
    run.counted().filter(|rollout| rollout.split == Split::Eval)
}

fn answer_values(run: &Run, id: NameId) -> impl Iterator<Item = f64> {
    answers(run).filter_map(move |rollout| run.values.get(rollout, id))
}

/// The mode of validation as a whole, and that of each set.
pub(super) fn validation_modes(run: &Run) -> impl Iterator<Item = &str> {
    run.scalars.modes().filter(|&mode| mode == Split::Eval.key() || mode.starts_with(logged::SET_MODE_PREFIX))
}

fn validation_points<'a>(run: &'a Run, curve: &'a str) -> impl Iterator<Item = Point> + 'a {
    validation_modes(run).flat_map(move |mode| run.scalars.series(mode, curve))
}
