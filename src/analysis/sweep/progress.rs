//! How far each run of a sweep got, and whether it died at its launch or collapsed on the way.

use super::Member;
use crate::analysis::Analysis;
use crate::analysis::collapse::{self, Recovery};
use crate::analysis::findings::{Evidence, Kind};
use crate::run::Step;

/// A launch ended "after a few steps" when it got no further than this, and than [`LAUNCH_SHARE`] of a usual run.
const LAUNCH_STEPS: Step = 50;
const LAUNCH_SHARE: f64 = 0.15;
/// A run that says that it failed needs only to be under this share.
const FAILED_SHARE: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    FailedLaunch,
    /// As short, but still running.
    JustStarted,
    /// Under half as long as a usual run.
    Short,
    Usual,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Collapsed {
    pub onset: Step,
    /// The finding that shows it.
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    pub last_step: Option<Step>,
    pub reach: Reach,
    pub collapse: Option<Collapsed>,
}

impl Progress {
    pub fn had_collapsed_by(self, step: Step) -> bool {
        self.collapse.is_some_and(|collapse| collapse.onset <= step)
    }
}

pub(super) fn of(members: &[Member]) -> Vec<Progress> {
    let last_steps: Vec<Option<Step>> = members.iter().map(last_step).collect();
    let usual = f64::from(usual_length(last_steps.iter().flatten().copied().collect()));
    let progress = |(member, last_step): (&Member, Option<Step>)| {
        let details = &member.run.details;
        let steps = last_step.unwrap_or(0);
        let collapse = collapsed(member.analysis);
        let is_under = |share: f64| f64::from(steps) < share * usual;
        let is_brief =
            (steps <= LAUNCH_STEPS && is_under(LAUNCH_SHARE)) || (details.has_failed() && is_under(FAILED_SHARE));
        let has_finished =
            ["complete", "completed", "succeeded", "finished"].iter().any(|done| details.status_is(done))
                || details.total_steps().is_some_and(|total| total > 0 && steps >= total);
        let reach = if is_brief && details.is_live() {
            Reach::JustStarted
        } else if is_brief && !has_finished && collapse.is_none() {
            Reach::FailedLaunch
        } else if is_under(0.5) {
            Reach::Short
        } else {
            Reach::Usual
        };
        Progress { last_step, reach, collapse }
    };
    members.iter().zip(last_steps).map(progress).collect()
}

fn last_step(Member { run, analysis, .. }: &Member) -> Option<Step> {
    let curves = [&analysis.curves.train, &analysis.curves.eval];
    let mut last = curves.into_iter().filter_map(|curve| Some(curve.last()?.step)).max();
    for mode in run.scalars.modes() {
        for name in run.scalars.names(mode) {
            last = last.max(run.scalars.series(mode, name).next_back().map(|point| point.step));
        }
    }
    last
}

/// Half of all the steps were taken in runs no longer than this. So neither many dead launches nor one long run sets it.
fn usual_length(mut lengths: Vec<Step>) -> Step {
    lengths.sort_unstable();
    let total: u64 = lengths.iter().copied().map(u64::from).sum();
    let mut so_far = 0;
    for length in lengths {
        so_far += u64::from(length);
        if 2 * so_far >= total {
            return length;
        }
    }
    0
}

/// Training reward or validation fell far, and did not come all the way back.
fn collapsed(analysis: &Analysis) -> Option<Collapsed> {
    analysis.findings.iter().find_map(|finding| {
        let onset = match &finding.evidence {
            Evidence::TrainingCollapse(collapse) if collapse.recovery != Recovery::Full => collapse.onset,
            Evidence::ValidationDecline { fall, .. } | Evidence::Overfitting { fall, .. } => {
                let [held, end] = fall.means;
                if !collapse::is_far(held, end, analysis.metric.scale) {
                    return None;
                }
                let is_down = |step: Step, value: f64| step > fall.steps[0] && value < held.midpoint(end);
                analysis.verdict.curve.iter().find(|check| is_down(check.step, check.value))?.step
            }
            _ => return None,
        };
        Some(Collapsed { onset, kind: finding.kind() })
    })
}
