//! The findings and notes under the verdict, each with a link to its evidence.

use leptos::prelude::*;

use crate::analysis::reading::Reading;
use crate::analysis::saturation::SolveCriterion;
use crate::engine::queries::grid::reading_key;
use crate::report::findings::{self, FindingView, Link};
use crate::report::notes::{NoteView, Offer};
use crate::report::{Summary, Tone};
use crate::select::{Selection, Sort};
use crate::web::content::remarks::Remark;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{button, pill, tone_class};
use crate::web::view::Tab;

/// Unless it `is_whole`, it leaves out the likely cause and each sign of a story.
pub fn remark(remark: Remark, is_whole: bool) -> AnyView {
    let tone = remark.tone();
    match remark {
        Remark::Finding(finding) => view! { <Finding finding is_whole /> }.into_any(),
        Remark::Note(note) => view! { <Note note /> }.into_any(),
        Remark::Story(sentence, findings) => view! { <Story sentence findings tone is_whole /> }.into_any(),
    }
}

fn likely_cause(cause: String, is_whole: bool) -> Option<AnyView> {
    is_whole.then(|| {
        view! {
            <span class="muted">{cause}</span>
            " "
        }
        .into_any()
    })
}

#[component]
fn Finding(finding: FindingView, is_whole: bool) -> impl IntoView {
    let link = finding.link.map(|link| view! { <EvidenceLink link /> });
    view! {
        <li>
            {pill(tone_class(finding.tone), finding.title)}
            <p>{finding.evidence}" "{likely_cause(finding.cause, is_whole)}{finding.action}" "{link}</p>
        </li>
    }
}

/// Findings with one cause: what happened, in order, and then the sign of each.
#[component]
fn Story(sentence: String, findings: Vec<FindingView>, tone: Tone, is_whole: bool) -> impl IntoView {
    let FindingView { cause, action, .. } = findings.first()?.clone();
    // The charts show the whole story, so they get one link.
    let charts = findings.iter().find_map(|finding| finding.link.clone().filter(|link| *link == Link::TrainingCharts));
    let sign = |finding: FindingView| {
        let link =
            finding.link.filter(|link| *link != Link::TrainingCharts).map(|link| view! { <EvidenceLink link /> });
        view! { <li>{finding.evidence}" "{link}</li> }
    };
    let signs = is_whole.then(|| view! { <ol class="signs">{findings.into_iter().map(sign).collect_view()}</ol> });
    Some(view! {
        <li>
            {pill(tone_class(tone), "What happened".to_string())}
            <p>
                {sentence}" "{likely_cause(cause, is_whole)}{action}" "
                {charts.map(|link| view! { <EvidenceLink link /> })}
            </p> {signs}
        </li>
    })
}

/// Findings that are shown with the charts of training need no link to them.
#[derive(Clone, Copy)]
struct BesideCharts;

/// What stands above the charts of training: its headline if the run has no other, and any signs of a breakdown.
#[component]
pub fn Breakdown(summary: Summary) -> impl IntoView {
    provide_context(BesideCharts);
    let verdict = summary.verdict.clone();
    let headline = verdict.is_about_training.then(|| {
        view! {
            <h2 class=tone_class(verdict.tone)>{verdict.headline}</h2>
            <p class="advice">{verdict.advice}</p>
        }
    });
    let is_sign = |remark: &Remark| match remark {
        Remark::Story(..) => true,
        Remark::Finding(finding) => finding.kind.is_breakdown(),
        Remark::Note(_) => false,
    };
    let signs = Remark::all(&summary).into_iter().filter(is_sign).map(|each| remark(each, true)).collect_view();
    let has_signs = !signs.is_empty();
    (has_signs || headline.is_some()).then(|| {
        view! {
            <section class="card verdict-text" aria-label="How training went">
                {headline}
                <ul class="findings">{signs}</ul>
            </section>
        }
    })
}

#[component]
fn EvidenceLink(link: Link) -> impl IntoView {
    let app = app();
    match link {
        Link::TrainingCharts => {
            if use_context::<BesideCharts>().is_some() || app.presentation.read_untracked().panel.is_some() {
                return ().into_any();
            }
            button("link", "See the curves", move || app.navigate(|view| view.tab = Some(Tab::Training)))
        }
        Link::ValidationSet(name) => {
            button("link", "Show that set", move || app.navigate(|view| view.validation_set.clone_from(&name)))
        }
        Link::CeilingRows => {
            button("link", "Show them", move || app.navigate(|view| view.reading = reading_key(Reading::Ceiling)))
        }
        Link::Rollouts { split, step, sort } => {
            let (label, sort) = match sort {
                findings::Sort::HighestReward => ("Read the top-scoring answers", Sort::Highest),
                findings::Sort::LowestReward => ("Read the weakest answers", Sort::Lowest),
                findings::Sort::Longest => ("Read the longest answers", Sort::Longest),
            };
            let selection = Selection { split: Some(split), steps: Some((step, step)), sort, ..Selection::default() };
            button("link", label, move || app.navigate(|view| view.list_rollouts(selection.clone())))
        }
    }
}

#[component]
fn Note(note: NoteView) -> impl IntoView {
    let has_training_tab = app().presentation.read_untracked().panel.is_none();
    let offer = match note.offer {
        Some(offer) if has_training_tab => Some(view! { <SolveRateOffer offer /> }),
        _ => None,
    };
    view! { <li>{pill(tone_class(note.tone), note.title)}<p>{note.text}" "{offer}</p></li> }
}

/// A link to the solve rate by a component or a threshold that tells more than the default does.
#[component]
pub fn SolveRateOffer(offer: Offer) -> impl IntoView {
    let app = app();
    let (component, threshold) = match offer.criterion {
        SolveCriterion::Component(name) => (name, 0.0),
        SolveCriterion::Threshold(threshold) => (String::new(), threshold),
    };
    button("link", offer.label, move || {
        app.navigate(|view| {
            // The prompt table goes by the rule too.
            if view.tab != Some(Tab::Rollouts) {
                view.tab = Some(Tab::Training);
            }
            view.solve_by = component.clone();
            view.solve_threshold = threshold;
        });
    })
}
