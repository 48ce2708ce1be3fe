//! The findings and notes under the verdict, each with a link to its evidence.

use leptos::prelude::*;

use crate::analysis::reading::Reading;
use crate::analysis::saturation::SolveCriterion;
use crate::engine::queries::grid::reading_key;
use crate::report::findings::{self, FindingView, Link};
use crate::report::notes::{NoteView, Offer};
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

#[component]
fn EvidenceLink(link: Link) -> impl IntoView {
    let app = app();
    match link {
        Link::CeilingRows => {
            button("link", "Show them", move || app.navigate(|view| view.reading = reading_key(Reading::Ceiling)))
        }
        Link::Rollouts { split, steps: [_, last], sort } => {
            let (label, sort) = match sort {
                findings::Sort::HighestReward => ("Read the top-scoring answers", Sort::Highest),
                findings::Sort::LowestReward => ("Read the weakest answers", Sort::Lowest),
                findings::Sort::Longest => ("Read the longest answers", Sort::Longest),
            };
            let selection = Selection { split: Some(split), steps: Some((last, last)), sort, ..Selection::default() };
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
            view.tab = Some(Tab::Training);
            view.solve_by = component.clone();
            view.solve_threshold = threshold;
        });
    })
}
