//! The verdict and the findings as marks on a chart.

use leptos::prelude::*;

use crate::analysis::findings::Kind;
use crate::engine::queries::plot::Measure;
use crate::engine::queries::verdict::Judgement;
use crate::report::findings::FindingView;
use crate::run::Step;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::chart::Mark;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::tone_class;

/// For the verdict's own chart, or with `measure`, for that chart of the Training tab.
pub fn use_marks(judgement: QueryResult<Judgement>, measure: Option<Measure>) -> Memo<Vec<Mark>> {
    let is_previewing = app().opening.is_previewing;
    Memo::new(move || match judgement.get() {
        Some(judgement) if !is_previewing.get() => match measure {
            Some(measure) => measure_marks(&judgement, measure),
            None => verdict_marks(&judgement),
        },
        _ => Vec::new(),
    })
}

/// The onset of each sign of a breakdown, for the small charts of training. They have room only for its step.
pub fn use_onset_marks(judgement: QueryResult<Judgement>) -> Memo<Vec<Mark>> {
    let is_previewing = app().opening.is_previewing;
    Memo::new(move || {
        let Some(judgement) = judgement.get().filter(|_| !is_previewing.get()) else { return Vec::new() };
        let mut steps: Vec<Step> = breakdown(&judgement).map(|finding| finding.steps[0]).collect();
        steps.dedup();
        steps.into_iter().map(|step| Mark::Rule { step, label: step.to_string() }).collect()
    })
}

fn breakdown(judgement: &Judgement) -> impl Iterator<Item = &FindingView> {
    judgement.summary.findings.iter().filter(|finding| finding.kind.is_breakdown())
}

fn onsets(judgement: &Judgement) -> Vec<Mark> {
    let onset = |finding: &FindingView| Mark::Rule { step: finding.steps[0], label: finding.title.to_lowercase() };
    breakdown(judgement).map(onset).collect()
}

/// The findings that are drawn as a range of steps.
fn spans(judgement: &Judgement) -> impl Iterator<Item = &FindingView> {
    let has_span = |kind: Kind| !kind.is_breakdown() && !matches!(kind, Kind::SetRegression | Kind::UnreliableCheck);
    judgement.summary.findings.iter().filter(move |finding| has_span(finding.kind))
}

fn measure_marks(judgement: &Judgement, measure: Measure) -> Vec<Mark> {
    let bands = spans(judgement).filter(|finding| measure_showing(finding.kind) == measure).map(band);
    bands.chain(onsets(judgement)).collect()
}

fn verdict_marks(judgement: &Judgement) -> Vec<Mark> {
    let verdict = &judgement.summary.verdict;
    let mut marks: Vec<Mark> = spans(judgement).map(band).chain(onsets(judgement)).collect();
    if let Some(finding) = judgement.summary.finding(Kind::UnreliableCheck) {
        marks.push(Mark::Rule { step: finding.steps[1], label: "left out".into() });
    }
    if let Some(baseline) = verdict.baseline {
        marks.push(Mark::Level { value: baseline.value, label: format!("step {}", baseline.step) });
    }
    if let Some(step) = verdict.step_to_keep {
        marks.push(Mark::Ring(step));
    }
    marks
}

fn band(finding: &FindingView) -> Mark {
    let [first, last] = finding.steps;
    let steps = (first, last);
    if finding.kind == Kind::Plateau {
        Mark::Band { steps, label: format!("flat from {first}"), tone: "neutral" }
    } else {
        Mark::Band { steps, label: finding.title.to_lowercase(), tone: tone_class(finding.tone) }
    }
}

fn measure_showing(kind: Kind) -> Measure {
    match kind {
        Kind::LengthGrowth => Measure::Length,
        Kind::EasyPromptsOnly => Measure::SolveRate,
        _ => Measure::Mean,
    }
}
