//! The verdict card: whether the model improved, beside the reward curve that shows it.

use leptos::prelude::*;

use super::findings::{Finding, Note};
use super::{answers_at, use_marks};
use crate::base::figures::counted;
use crate::engine::queries::plot::Subject;
use crate::engine::queries::verdict::Judgement;
use crate::report::verdict::VerdictView;
use crate::report::{Summary, Tile};
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::training::ZoomReset;
use crate::web::ui::widgets::{button, failure, pill, tone_class};

const CAVEATS_AT_FIRST: usize = 2;
const MAX_SETS: usize = 100;
const TILES_PER_SET: usize = 3;

#[component]
pub fn VerdictCard(judgement: QueryResult<Judgement>) -> impl IntoView {
    let is_previewing = app().opening.is_previewing;
    let summary = judgement.part(|judgement| Some(judgement.summary.clone()));
    // Kept here, so that it lasts when a live run brings a new verdict.
    let shows_all_caveats = RwSignal::new(false);
    let text = move || {
        // A verdict on half a file would be a verdict on another run.
        if is_previewing.get() {
            return view! {
                <h2>"Still reading…"</h2>
                <p class="advice">"The verdict comes when the whole run is in."</p>
            }
            .into_any();
        }
        summary.get().map(|summary| view! { <VerdictText summary shows_all_caveats /> }).into_any()
    };
    let sets = move || {
        let sets = summary.get()?.sets;
        (!sets.is_empty() && !is_previewing.get()).then(|| view! { <SetsTable sets /> })
    };
    let marks = use_marks(judgement, None);
    view! {
        <section class="card verdict" aria-label="Verdict">
            <div class="verdict-text">{text}{failure(judgement.failure)}</div>
            <Chart title="Reward" subject=Subject::Verdict marks height_px=210.0>
                <ZoomReset />
            </Chart>
            {sets}
        </section>
    }
}

/// Headline figures, each over its label.
pub fn tiles(tiles: Vec<Tile>) -> AnyView {
    let tile = |tile: Tile| {
        view! {
            <div>
                <dd class=tone_class(tile.tone)>{tile.figure}</dd>
                <dt>{tile.label}</dt>
            </div>
        }
    };
    view! { <dl class="tiles">{tiles.into_iter().map(tile).collect_view()}</dl> }.into_any()
}

fn has_answers(app: App) -> bool {
    app.summary.read_untracked().as_ref().is_some_and(|summary| summary.eval.rollouts > 0)
}

#[component]
fn VerdictText(summary: Summary, shows_all_caveats: RwSignal<bool>) -> impl IntoView {
    let app = app();
    let Summary { verdict, findings, notes, .. } = summary;
    let evidence = match verdict.recommended_step {
        Some(step) if has_answers(app) => {
            let list_answers = move || app.navigate(|view| view.list_rollouts(answers_at(step)));
            Some(button("link", format!("Read step {step}’s answers"), list_answers))
        }
        _ => None,
    };
    let live = verdict.live.map(|live| {
        let tone = if live.suggests_stopping { "warn" } else { "info" };
        view! { <li>{pill(tone, live.label)}<p>{live.advice}</p></li> }
    });
    let findings = findings.into_iter().map(|finding| view! { <Finding finding /> }).collect_view();
    let notes = notes.into_iter().map(|note| view! { <Note note /> }).collect_view();
    view! {
        <h2 class=tone_class(verdict.tone)>{verdict.headline}</h2>
        <p class="advice">{verdict.advice}" "{evidence}</p>
        {tiles(verdict.tiles)}
        <ul class="findings">{live}{findings}{notes}</ul>
        <Caveats caveats=verdict.caveats shows_all=shows_all_caveats />
    }
}

#[component]
fn Caveats(caveats: Vec<String>, shows_all: RwSignal<bool>) -> impl IntoView {
    move || {
        let shown = if shows_all.get() { caveats.len() } else { caveats.len().min(CAVEATS_AT_FIRST) };
        let hidden = caveats.len() - shown;
        let more = (hidden > 0).then(|| button("link", counted(hidden, "more caveat"), move || shows_all.set(true)));
        view! { <p class="caveats">{caveats[..shown].join(" ")}" "{more}</p> }
    }
}

#[component]
fn SetsTable(sets: Vec<(String, VerdictView)>) -> impl IntoView {
    let rows = sets.into_iter().take(MAX_SETS).map(|(name, verdict)| view! { <SetRow name verdict /> }).collect_view();
    view! {
        <div class="sets" tabindex="0" role="region" aria-label="Validation sets">
            <table class="table">
                <caption>"By validation set"</caption>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
}

#[component]
fn SetRow(name: String, verdict: VerdictView) -> impl IntoView {
    let app = app();
    let label = if has_answers(app) {
        button("link", name.clone(), move || app.navigate(|view| view.validation_set.clone_from(&name)))
    } else {
        name.into_any()
    };
    let figure = |tile: Tile| {
        view! {
            <td>
                <b>{tile.figure}</b>
                " "
                <span class="muted">{tile.label}</span>
            </td>
        }
    };
    let figures = verdict.tiles.into_iter().take(TILES_PER_SET).map(figure).collect_view();
    view! {
        <tr>
            <th scope="row" dir="auto">
                {label}
            </th>
            <td>{pill(tone_class(verdict.tone), verdict.headline)}</td>
            {figures}
        </tr>
    }
}
