//! The report as JSON, for other programs. Every key is always present; an unknown value is null.
//!
//! The package's TypeScript types are generated from these types, with their comments.

mod comparison;
mod leads;
#[cfg(test)]
mod typescript;
mod verdict;

use indexmap::IndexMap;
use serde::Serialize;

pub use self::comparison::Comparison;
use self::leads::{Advantaged, Lead};
use self::verdict::{SetVerdict, Verdict};
use super::breakdown::StoryView;
use super::findings::FindingView;
use super::{readings, summary};
use crate::analysis::compare::{Side, compare};
use crate::analysis::curves::{self, StepStats};
use crate::analysis::diagnostics::StepDiagnostics;
use crate::analysis::findings::Kind;
use crate::analysis::leads::Leads;
use crate::analysis::reading::Reading;
use crate::analysis::{Analysis, grid};
use crate::run::{Notice, Point, Run, Signal, Step};

/// What `rollscope report --json` prints. Later versions may add keys.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Report {
    run: ReportedRun,
    /// The names of the other runs in the same files.
    other_runs: Vec<String>,
    counts: Counts,
    scale: Scale,
    curves: BySplit<Vec<StepStats>>,
    #[cfg_attr(test, ts(type = "Record<string, BySplit<Array<StepStats>>>"))]
    components: IndexMap<String, BySplit<Vec<StepStats>>>,
    diagnostics: BySplit<Vec<StepDiagnostics>>,
    signals: Signals,
    questions: Vec<Question>,
    verdict: Verdict,
    sets: Vec<SetVerdict>,
    findings: Vec<Finding>,
    /// Null when the run's text was not read.
    leads: Option<Vec<Lead>>,
    /// What training rewards. Null when the run's text was not read.
    advantaged: Option<Vec<Advantaged>>,
    stories: Vec<StoryView>,
    notes: Vec<String>,
    pub comparisons: Vec<Comparison>,
    restarts: Vec<Step>,
    notices: Vec<Notice>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ReportedRun {
    name: String,
    status: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Counts {
    prompts: usize,
    rollouts: usize,
    unscored: usize,
    errors: usize,
    skipped: usize,
    damaged_files: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Scale {
    top: f64,
    /// The top is only the highest reward seen.
    inferred: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct BySplit<T> {
    train: T,
    eval: T,
}

/// Each under one name, whatever the trainer called it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Signals {
    entropy: Option<Vec<Point>>,
    kl: Option<Vec<Point>>,
    grad_norm: Option<Vec<Point>>,
    clip_fraction: Option<Vec<Point>>,
    learning_rate: Option<Vec<Point>>,
    sampler_mismatch: Option<Vec<Point>>,
    step_seconds: Option<Vec<Point>>,
}

/// A row of the validation grid.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Question {
    id: String,
    text: Option<String>,
    scores: Vec<QuestionScore>,
    reading: Reading,
    label: String,
    dips: Vec<Step>,
    levels_off_after: Option<Step>,
    lost_after: Option<Step>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct QuestionScore {
    step: Step,
    mean: Option<f64>,
    answers: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Finding {
    kind: Kind,
    /// The first and the last.
    steps: [Step; 2],
    message: String,
    cause: String,
    action: String,
}

#[cfg(any(test, fuzzing))]
pub fn to_json(run: &Run, other_runs: &[String]) -> serde_json::Value {
    serde_json::json!(Report::of(run, &Analysis::of(run), other_runs, None))
}

impl Report {
    /// `leads` take the run's text to find, so they come from whoever can read that.
    pub fn of(run: &Run, analysis: &Analysis, other_runs: &[String], leads: Option<&Leads>) -> Self {
        let summary = summary(run, analysis);
        Self {
            run: ReportedRun { name: run.name(), status: run.details.text("status") },
            other_runs: other_runs.into(),
            counts: counts(run),
            scale: Scale { top: analysis.scale.top, inferred: analysis.scale.is_inferred },
            curves: BySplit { train: analysis.curves.train.clone(), eval: analysis.curves.eval.clone() },
            components: components(run, analysis),
            diagnostics: BySplit { train: analysis.diagnostics.train.clone(), eval: analysis.diagnostics.eval.clone() },
            signals: signals(analysis),
            questions: analysis.grid.questions.iter().map(|row| question(row, run, analysis)).collect(),
            verdict: Verdict::of(&analysis.verdict, summary.verdict, &analysis.metric),
            sets: analysis.sets.iter().map(|set| SetVerdict::of(set, &analysis.metric, run)).collect(),
            findings: summary.findings.into_iter().map(finding).collect(),
            leads: leads.map(|leads| leads.list.iter().map(|lead| Lead::of(lead, run)).collect()),
            advantaged: leads.map(|leads| leads.advantaged.iter().map(|found| Advantaged::of(found, run)).collect()),
            stories: summary.stories,
            notes: summary.notes.into_iter().map(|note| note.text).collect(),
            comparisons: run.baselines.iter().map(|baseline| comparison(run, analysis, baseline)).collect(),
            restarts: run.restarts.clone(),
            notices: run.notices.listed.clone(),
        }
    }
}

fn counts(run: &Run) -> Counts {
    Counts {
        prompts: run.prompts.len(),
        rollouts: run.counted().count(),
        unscored: run.counted().filter(|rollout| rollout.reward.is_none()).count(),
        errors: run.counted().filter(|rollout| rollout.errored).count(),
        skipped: run.notices.skipped,
        damaged_files: run.notices.damaged_files,
    }
}

fn components(run: &Run, analysis: &Analysis) -> IndexMap<String, BySplit<Vec<StepStats>>> {
    let train = curves::component_curves(run, &analysis.train);
    let eval = curves::component_curves(run, &analysis.eval);
    // Both list every component, in the same order.
    train.into_iter().zip(eval).map(|((name, train), (_, eval))| (name.into(), BySplit { train, eval })).collect()
}

fn signals(analysis: &Analysis) -> Signals {
    let points = |signal: Signal| {
        let curve = analysis.signals.iter().find(|curve| curve.signal == signal)?;
        Some(curve.points.clone())
    };
    Signals {
        entropy: points(Signal::Entropy),
        kl: points(Signal::Kl),
        grad_norm: points(Signal::GradNorm),
        clip_fraction: points(Signal::ClipFraction),
        learning_rate: points(Signal::LearningRate),
        sampler_mismatch: points(Signal::SamplerMismatch),
        step_seconds: points(Signal::StepSeconds),
    }
}

fn finding(FindingView { kind, steps, evidence, cause, action, .. }: FindingView) -> Finding {
    Finding { kind, steps, message: evidence, cause, action }
}

fn comparison(run: &Run, analysis: &Analysis, baseline: &Run) -> Comparison {
    let ours = Side { run, analysis, step: None };
    let theirs = Side { run: baseline, analysis: &Analysis::of(baseline), step: None };
    Comparison::of(&compare(ours, theirs), ours, theirs, None)
}

fn question(question: &grid::Question, run: &Run, analysis: &Analysis) -> Question {
    let prompt = &run.prompts[question.prompt];
    let score = |cell: &grid::Cell| QuestionScore {
        step: analysis.grid.steps[cell.check as usize],
        mean: cell.mean,
        answers: cell.answers,
    };
    Question {
        id: prompt.id.clone(),
        text: (!prompt.label.is_empty()).then(|| prompt.label.clone()),
        scores: question.cells.iter().map(score).collect(),
        reading: question.reading,
        label: readings::label(question, analysis.grid.scale),
        dips: question.dips.iter().map(|dip| dip.step).collect(),
        levels_off_after: question.levels_off_after,
        lost_after: question.lost_after,
    }
}
