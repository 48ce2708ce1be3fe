//! The point on the axis at which a sweep's runs are compared, unless the user chooses another.

use std::collections::BTreeSet;

use super::grouping::Grouping;
use super::progress::{Progress, Reach};
use super::scores::{Check, Source, value_at};

/// About this many points are tried, so that the cost stays linear in the runs.
const MAX_CANDIDATES: usize = 150;
/// A few short settings cannot hold the others back to under this share of what those reach.
const MIN_SHARE_REACHED: f64 = 1.0 / 3.0;

/// The positions of checks, thinned, with the runs' last checks among them.
pub fn candidates(runs: &[Vec<Check>]) -> Vec<f64> {
    let thinned = |mut positions: Vec<f64>| {
        positions.sort_by(f64::total_cmp);
        positions.dedup();
        let stride = positions.len().div_ceil(MAX_CANDIDATES).max(1);
        positions.into_iter().step_by(stride)
    };
    let all = runs.iter().flatten().map(|check| check.position).collect();
    let last = runs.iter().filter_map(|checks| Some(checks.last()?.position)).collect();
    let mut candidates: Vec<f64> = thinned(all).chain(thinned(last)).collect();
    candidates.sort_by(f64::total_cmp);
    candidates.dedup();
    candidates
}

#[derive(Clone, Copy)]
struct Coverage {
    at: f64,
    settings: usize,
    usual_runs: usize,
    between_checks: usize,
}

impl Coverage {
    fn reached(self) -> (usize, usize) {
        (self.settings, self.usual_runs)
    }
}

/// The latest point that the most settings reach, and then the most runs of a usual length. Dead launches and
/// collapsed runs have no say. Of the points over half as late, one at which more runs have a check of their own wins.
pub fn of(candidates: &[f64], runs: &[Vec<Check>], progress: &[Progress], grouping: &Grouping) -> Option<f64> {
    let has_say =
        |run: &usize| matches!(progress[*run].reach, Reach::Short | Reach::Usual) && progress[*run].collapse.is_none();
    let voters: Vec<usize> = (0..runs.len()).filter(has_say).collect();
    let coverage = |at: f64| {
        let mut settings = BTreeSet::new();
        let mut usual_runs = 0;
        let mut between_checks = 0;
        for &run in &voters {
            let Some(score) = value_at(&runs[run], at) else { continue };
            settings.insert(grouping.setting_of[run]);
            usual_runs += usize::from(progress[run].reach == Reach::Usual);
            between_checks += usize::from(score.source == Source::BetweenChecks);
        }
        Coverage { at, settings: settings.len(), usual_runs, between_checks }
    };
    // Before training, all settings are the same model.
    let trained = candidates.iter().filter(|&&at| at > 0.0 || candidates.len() == 1);
    let mut points: Vec<Coverage> = trained.map(|&at| coverage(at)).collect();

    let most_settings = points.iter().map(|point| point.settings).max()?;
    let reached_by_most = points.iter().rfind(|point| point.settings >= 2 && 3 * point.settings >= 2 * most_settings);
    let earliest = reached_by_most.map_or(0.0, |point| MIN_SHARE_REACHED * point.at);
    points.retain(|point| point.at >= earliest);

    let latest = *points.iter().max_by_key(|point| point.reached())?;
    points.retain(|point| point.reached() == latest.reached() && point.at >= latest.at / 2.0);
    Some(points.iter().rfind(|point| point.between_checks == 0).unwrap_or(&latest).at)
}
