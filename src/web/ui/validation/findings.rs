//! The findings and notes under the verdict, each with a link to its evidence.

use leptos::prelude::*;

use crate::analysis::reading::Reading;
use crate::analysis::saturation::SolveCriterion;
use crate::engine::queries::grid::reading_key;
use crate::report::breakdown::StoryView;
use crate::report::findings::{self, FindingView, Link};
use crate::report::notes::{NoteView, Offer};
use crate::report::{Summary, Tone};
use crate::select::{Selection, Sort};
use crate::web::ui::app::app;
use crate::web::ui::widgets::{button, pill, tone_class};
use crate::web::view::Tab;

#[component]
pub fn Finding(finding: FindingView) -> impl IntoView {
    let link = finding.link.map(|link| view! { <EvidenceLink link /> });
    view! {
        <li>
            {pill(tone_class(finding.tone), finding.title)}
            <p>{finding.evidence}" "<span class="muted">{finding.cause}</span>" "{finding.action}" "{link}</p>
        </li>
    }
}

/// Findings with one cause: what happened, in order, and then the sign of each.
#[component]
pub fn Story(story: StoryView, summary: Summary) -> impl IntoView {
    let findings: Vec<FindingView> = summary.findings_in(&story).into_iter().cloned().collect();
    let FindingView { cause, action, .. } = findings.first()?.clone();
    let tone = if findings.iter().any(|finding| finding.tone == Tone::Bad) { Tone::Bad } else { Tone::Warning };
    // The charts show the whole story, so they get one link.
    let charts = findings.iter().find_map(|finding| finding.link.clone().filter(|link| *link == Link::TrainingCharts));
    let sign = |finding: FindingView| {
        let link =
            finding.link.filter(|link| *link != Link::TrainingCharts).map(|link| view! { <EvidenceLink link /> });
        view! { <li>{finding.evidence}" "{link}</li> }
    };
    Some(view! {
        <li>
            {pill(tone_class(tone), "What happened".to_string())}
            <p>
                {story.sentence}" "<span class="muted">{cause}</span>" "{action}" "
                {charts.map(|link| view! { <EvidenceLink link /> })}
            </p> <ol class="signs">{findings.into_iter().map(sign).collect_view()}</ol>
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
    let stories = summary.stories.iter().map(|story| view! { <Story story=story.clone() summary=summary.clone() /> });
    let signs = summary.lone_findings().filter(|finding| finding.kind.is_breakdown()).cloned();
    let has_signs = summary.findings.iter().any(|finding| finding.kind.is_breakdown());
    (has_signs || headline.is_some()).then(|| {
        view! {
            <section class="card verdict-text" aria-label="How training went">
                {headline}
                <ul class="findings">
                    {stories.collect_view()} {signs.map(|finding| view! { <Finding finding /> }).collect_view()}
                </ul>
            </section>
        }
    })
}

#[component]
fn EvidenceLink(link: Link) -> impl IntoView {
    let app = app();
    match link {
        Link::TrainingCharts => {
            if use_context::<BesideCharts>().is_some() || app.settings.read_untracked().panel.is_some() {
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
pub fn Note(note: NoteView) -> impl IntoView {
    let has_training_tab = app().settings.read_untracked().panel.is_none();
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
