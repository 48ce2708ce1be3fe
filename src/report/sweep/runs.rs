//! A line for each run of a sweep.

use serde::{Deserialize, Serialize};

use super::{figure, interval_text, metric, point};
use crate::analysis::findings::Kind;
use crate::analysis::sweep::progress::Reach;
use crate::analysis::sweep::scores::{Score, Source, Unscored};
use crate::analysis::sweep::{Member, Sweep};
use crate::report::{Tone, findings};
use crate::run::{Step, excerpt};

const MAX_VALUE_CHARS: usize = 200;

pub(super) const UNREADABLE: &str = "unreadable";
pub(super) const COLLAPSED: &str = "collapsed";
pub(super) const FAILED: &str = "failed";
const UNSCORED: &str = "unscored";
pub(super) const TROUBLES: [&str; 4] = [COLLAPSED, FAILED, UNREADABLE, UNSCORED];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunView {
    /// Its place among the members.
    pub index: usize,
    pub name: String,
    /// The part of its name that differs from the others'.
    pub short_name: String,
    /// Its setting's place in [`super::SweepView::settings`].
    pub setting: usize,
    pub seed: Option<String>,
    /// Empty when neither the run nor its curves say.
    pub status: String,
    pub last_step: Option<Step>,
    pub score: Option<f64>,
    /// What the noise of its check allows. It leaves out the luck of the seed.
    pub interval: Option<[f64; 2]>,
    /// Why it has no score, or how the score was come by. Empty for a plain check.
    pub note: String,
    /// The step that its own verdict would keep.
    pub checkpoint: Option<Step>,
    pub findings: Vec<Sign>,
    /// One for each of [`super::SweepView::config_keys`].
    pub config: Vec<Option<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sign {
    pub kind: Kind,
    pub title: String,
    pub tone: Tone,
    pub evidence: String,
}

impl RunView {
    pub fn score_text(&self) -> String {
        self.score.map_or("–".into(), figure)
    }

    pub fn interval_text(&self) -> String {
        interval_text(self.interval)
    }

    pub fn finding_titles(&self) -> String {
        self.findings.iter().map(|sign| sign.title.as_str()).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn view(member: &Member, sweep: &Sweep, index: usize, short_name: &str, setting: usize) -> RunView {
    let sign = |finding| {
        let findings::FindingView { kind, title, tone, evidence, .. } =
            findings::view(finding, member.run, member.analysis);
        Sign { kind, title, tone, evidence }
    };
    let status = match trouble(member, sweep, index) {
        Some(UNSCORED) | None => member.run.details.text("status").unwrap_or_default(),
        Some(trouble) => trouble.into(),
    };
    let has_failed = sweep.progress[index].reach == Reach::FailedLaunch;
    let value = |value: &Option<String>| value.as_ref().map(|value| excerpt(value, MAX_VALUE_CHARS));
    RunView {
        index,
        name: member.name.into(),
        short_name: short_name.into(),
        setting,
        seed: sweep.grouping.seeds[index].clone(),
        status: excerpt(&status, 40),
        last_step: sweep.progress[index].last_step,
        score: sweep.score(index).map(|score| score.value),
        interval: sweep.scores.runs[index].interval.map(|interval| [interval.low, interval.high]),
        note: note(member, sweep, index),
        checkpoint: member.judged.filter(|_| !has_failed).and_then(|judged| judged.verdict.step_to_keep()),
        findings: member.analysis.findings.iter().map(sign).collect(),
        config: sweep.grouping.differing.iter().map(|column| value(&column.values[index])).collect(),
    }
}

/// One of [`TROUBLES`].
pub(super) fn trouble(member: &Member, sweep: &Sweep, run: usize) -> Option<&'static str> {
    let progress = sweep.progress[run];
    if member.failure.is_some() {
        Some(UNREADABLE)
    } else if progress.collapse.is_some() {
        Some(COLLAPSED)
    } else if progress.reach == Reach::FailedLaunch {
        Some(FAILED)
    } else {
        sweep.score(run).is_none().then_some(UNSCORED)
    }
}

fn note(member: &Member, sweep: &Sweep, run: usize) -> String {
    if let Some(failure) = member.failure {
        return failure.into();
    }
    let progress = sweep.progress[run];
    match sweep.scores.runs[run].score {
        Ok(Score { source: Source::Check, .. }) => String::new(),
        Ok(Score { source: Source::BetweenChecks, .. }) => "Between two checks".into(),
        Ok(Score { source: Source::LastAfterCollapse, step, .. }) => format!("Its last check, at step {step}"),
        Err(_) if progress.reach == Reach::FailedLaunch => "Ended far short of the others".into(),
        Err(_) if progress.reach == Reach::JustStarted => "Only just started".into(),
        Err(Unscored::NoChecks) if member.analysis.verdict.curve.is_empty() => "Never validated".into(),
        Err(Unscored::NoChecks) => format!("Has no {}", metric(sweep)),
        Err(Unscored::NoRuler) => format!("Did not log its {} from the start", sweep.axis.key()),
        Err(Unscored::OtherSets) => "Validated on other sets".into(),
        Err(Unscored::OtherQuestions) => "Asked other questions".into(),
        Err(Unscored::StoppedBefore) => format!("Its checks end before {}", point(sweep)),
        Err(Unscored::NoCheckNear) => format!("No check near {}", point(sweep)),
    }
}
