//! The verdict and the findings as marks on a chart.

use leptos::prelude::*;

use crate::analysis::findings::Kind;
use crate::engine::queries::plot::Measure;
use crate::engine::queries::verdict::Judgement;
use crate::report::findings::FindingView;
use crate::web::ui::chart::Mark;
use crate::web::ui::memo::Memo;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::tone_class;

/// For the verdict's own chart, or with `measure`, for that chart of the Training tab.
pub fn use_marks(judgement: QueryResult<Judgement>, measure: Option<Measure>) -> Memo<Vec<Mark>> {
    let is_previewing = crate::web::ui::app::app().opening.is_previewing;
    Memo::new(move || {
        let Some(judgement) = judgement.get().filter(|_| !is_previewing.get()) else { return Vec::new() };
        let (verdict, findings) = (&judgement.summary.verdict, &judgement.summary.findings);
        let is_shown = |finding: &&FindingView| measure.is_none_or(|measure| shown_by(finding.kind) == measure);
        let band = |finding: &FindingView| {
            let label = if finding.kind == Kind::Plateau {
                format!("flat from {}", finding.steps[0])
            } else {
                finding.title.to_lowercase()
            };
            let tone = if finding.kind == Kind::Plateau { "neutral" } else { tone_class(finding.tone) };
            Mark::Band { steps: finding.steps.into(), label, tone }
        };
        let mut marks: Vec<Mark> = findings.iter().filter(is_shown).map(band).collect();
        if measure.is_none() {
            marks.extend(
                verdict.baseline.map(|point| Mark::Level { value: point.value, label: format!("step {}", point.step) }),
            );
            marks.extend(verdict.recommended_step.map(Mark::Ring));
        }
        marks
    })
}

fn shown_by(kind: Kind) -> Measure {
    match kind {
        Kind::LengthGrowth => Measure::Length,
        Kind::EasyPromptsOnly => Measure::SolveRate,
        _ => Measure::Mean,
    }
}
