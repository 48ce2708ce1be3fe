//! The answer, with its evidence beside it.

use leptos::prelude::*;

use super::use_marks;
use crate::analysis::reading::Reading;
use crate::analysis::saturation::Instead;
use crate::base::figures::counted;
use crate::engine::queries::grid::reading_key;
use crate::engine::queries::plot::Subject;
use crate::engine::queries::verdict::Judgement;
use crate::report::findings::{self, FindingView, Link};
use crate::report::notes::NoteView;
use crate::report::verdict::VerdictView;
use crate::report::{Summary, Tile};
use crate::run::Split;
use crate::select::{Selection, Sort};
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::training::ZoomReset;
use crate::web::ui::widgets::{button, failure, pill, tone_class};
use crate::web::view::Tab;

#[component]
pub fn VerdictCard(judgement: QueryResult<Judgement>) -> impl IntoView {
    let app = app();
    let summary = judgement.part(|judgement| Some(judgement.summary.clone()));
    let shows_caveats = RwSignal::new(false);
    let is_partial = move || app.opening.is_previewing.get();
    view! {
        <section class="card verdict" aria-label="Verdict">
            <div class="verdict-text">
                {move || if is_partial() {
                    // A verdict on half a file would be a verdict on another run.
                    view! { <h2>"Still reading…"</h2><p class="advice">"The verdict comes when the whole run is in."</p> }.into_any()
                } else {
                    summary.get().map(|summary| words(app, summary, shows_caveats)).into_any()
                }}
                {failure(judgement.failure)}
            </div>
            <Chart title="Reward" subject=Subject::Verdict marks=use_marks(judgement, None) height_px=210.0><ZoomReset /></Chart>
            {move || summary.get().filter(|summary| !summary.sets.is_empty() && !is_partial()).map(|summary| sets(app, summary.sets))}
        </section>
    }
}

pub fn tiles(tiles: Vec<Tile>) -> AnyView {
    let tile =
        |tile: Tile| view! { <div><dd class=tone_class(tile.tone)>{tile.figure}</dd><dt>{tile.label}</dt></div> };
    view! { <dl class="tiles">{tiles.into_iter().map(tile).collect_view()}</dl> }.into_any()
}

fn words(app: App, Summary { verdict, findings, notes, .. }: Summary, shows_caveats: RwSignal<bool>) -> AnyView {
    let has_answers = app.summary.read_untracked().as_ref().is_some_and(|summary| summary.eval.rollouts > 0);
    let evidence = verdict.recommended_step.filter(|_| has_answers).map(|step| {
        let selection = Selection {
            split: Some(Split::Eval),
            steps: Some((step, step)),
            sort: Sort::Lowest,
            ..Selection::default()
        };
        button("link", format!("Read step {step}’s answers"), move || {
            app.navigate(|view| view.list(selection.clone()))
        })
    });
    let live = verdict.live.map(|live| view! { <li>{pill(if live.suggests_stopping { "warn" } else { "info" }, live.label)}<p>{live.advice}</p></li> });
    let caveats = verdict.caveats;
    let caveats = move || {
        let hidden = if shows_caveats.get() { 0 } else { caveats.len().saturating_sub(2) };
        let more =
            (hidden > 0).then(|| button("link", counted(hidden, "more caveat"), move || shows_caveats.set(true)));
        view! { <p class="caveats">{caveats[..caveats.len() - hidden].join(" ")} " " {more}</p> }
    };
    view! {
        <h2 class=tone_class(verdict.tone)>{verdict.headline}</h2>
        <p class="advice">{verdict.advice} " " {evidence}</p>
        {tiles(verdict.tiles)}
        <ul class="findings">
            {live}
            {findings.into_iter().map(|each| finding(app, each)).collect_view()}
            {notes.into_iter().map(|each| note(app, each)).collect_view()}
        </ul>
        {caveats}
    }
    .into_any()
}

fn finding(app: App, finding: FindingView) -> AnyView {
    let link = finding.link.map(|link| match link {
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
            button("link", label, move || app.navigate(|view| view.list(selection.clone())))
        }
    });
    view! {
        <li>
            {pill(tone_class(finding.tone), finding.title)}
            <p>{finding.evidence} " " <span class="muted">{finding.cause}</span> " " {finding.action} " " {link}</p>
        </li>
    }
    .into_any()
}

/// A link to the solve rate by a component or a threshold that tells more.
pub fn solve_rate_offer(app: App, (label, instead): (String, Instead)) -> AnyView {
    let (by, threshold) = match instead {
        Instead::Component(name) => (name, 0.0),
        Instead::Threshold(threshold) => (String::new(), threshold),
    };
    button("link", label, move || {
        app.navigate(|view| {
            (view.tab, view.solve_by, view.solve_threshold) = (Some(Tab::Training), by.clone(), threshold)
        })
    })
}

fn note(app: App, note: NoteView) -> AnyView {
    let offer = note.offer.map(|offer| solve_rate_offer(app, offer));
    let has_training_tab = app.settings.read_untracked().panel.is_none();
    view! { <li>{pill(tone_class(note.tone), note.title)}<p>{note.text} " " {offer.filter(|_| has_training_tab)}</p></li> }.into_any()
}

fn sets(app: App, sets: Vec<(String, VerdictView)>) -> AnyView {
    let has_answers = app.summary.read_untracked().as_ref().is_some_and(|summary| summary.eval.rollouts > 0);
    let row = |(name, verdict): (String, VerdictView)| {
        let label = name.clone();
        let label = if has_answers {
            button("link", label, move || app.navigate(|view| view.validation_set.clone_from(&name)))
        } else {
            label.into_any()
        };
        let figure = |tile: Tile| view! { <td><b>{tile.figure}</b> " " <span class="muted">{tile.label}</span></td> };
        view! {
            <tr>
                <th scope="row" dir="auto">{label}</th>
                <td>{pill(tone_class(verdict.tone), verdict.headline)}</td>
                {verdict.tiles.into_iter().take(3).map(figure).collect_view()}
            </tr>
        }
    };
    view! {
        <div class="sets" tabindex="0" role="region" aria-label="Validation sets">
            <table class="table"><caption>"By validation set"</caption><tbody>{sets.into_iter().take(100).map(row).collect_view()}</tbody></table>
        </div>
    }
    .into_any()
}
