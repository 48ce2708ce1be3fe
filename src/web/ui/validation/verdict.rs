//! The verdict card: whether the model improved, beside the reward curve that shows it.

use leptos::prelude::*;

use super::findings::{Finding, Note, Story};
use super::{SetsTable, answers_at, use_marks};
use crate::analysis::metric::REWARD;
use crate::base::figures::counted;
use crate::engine::queries::plot::{MAX_SETS_DRAWN, Subject};
use crate::engine::queries::verdict::Judgement;
use crate::report::Tile;
use crate::run::excerpt;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::training::ZoomReset;
use crate::web::ui::widgets::{Select, button, failure, pill, tone_class};

const CAVEATS_AT_FIRST: usize = 2;
const MAX_NAME_CHARS: usize = 40;

#[component]
pub fn VerdictCard(judgement: QueryResult<Judgement>) -> impl IntoView {
    let app = app();
    let is_previewing = app.opening.is_previewing;
    let shown = judgement.part(|judgement| Some(judgement.clone()));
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
        shown.get().map(|judgement| view! { <VerdictText judgement shows_all_caveats /> }).into_any()
    };
    let sets = judgement.part(|judgement| judgement.summary.sets.clone());
    let has_sets = judgement.part(|judgement| !judgement.summary.sets.is_empty());
    let table = move || (has_sets.get() && !is_previewing.get()).then(|| view! { <SetsTable sets /> });

    let set = app.of_view(|view| view.validation_set.clone());
    let subject = Signal::derive(move || Subject::Verdict { set: set.get() });
    let metric = judgement.part(|judgement| judgement.metric.clone());
    let title = Signal::derive(move || match metric.get() {
        name if name.is_empty() || name == REWARD => "Reward".into(),
        name => excerpt(&name, MAX_NAME_CHARS),
    });
    let hint = judgement.part(|judgement| match judgement.summary.sets.len() {
        sets if sets > MAX_SETS_DRAWN && judgement.set.is_none() => {
            format!("The {MAX_SETS_DRAWN} weakest of {sets} sets are drawn. Choose any from the table.")
        }
        _ => String::new(),
    });
    let marks = use_marks(judgement, None);
    view! {
        <section class="card verdict" aria-label="Verdict">
            <div class="verdict-text">
                <Scope judgement />
                {text}
                {failure(judgement.failure)}
            </div>
            <Chart title subject hint marks height_px=210.0>
                <ZoomReset />
            </Chart>
            {table}
        </section>
    }
}

/// What the verdict is of: the metric, where there is a choice, and the set, where one is chosen.
#[component]
fn Scope(judgement: QueryResult<Judgement>) -> impl IntoView {
    let app = app();
    let metrics = judgement.part(|judgement| judgement.metrics.clone());
    let judged = judgement.part(|judgement| judgement.metrics.iter().position(|name| *name == judgement.metric));
    let has_choice = judgement.part(|judgement| judgement.metrics.len() > 1);
    let option = |name: &String| format!("Judged by {}", excerpt(name, MAX_NAME_CHARS));
    let options = Signal::derive(move || metrics.read().iter().map(option).collect::<Vec<_>>());
    let chosen = Signal::derive(move || judged.get().unwrap_or(0));
    // The first is the default, which a link leaves out.
    let choose = move |index: usize| {
        let name = metrics.read_untracked().get(index).filter(|_| index > 0).cloned().unwrap_or_default();
        app.navigate(|view| view.metric = name);
    };
    let select = move || has_choice.get().then(|| view! { <Select label="Metric to judge" options chosen choose /> });

    let set = judgement.part(|judgement| judgement.set.clone());
    let clear_set = move || app.navigate(|view| view.validation_set.clear());
    let set_chip = move || {
        set.get().map(|set| button("pill info", format!("Only {} ×", excerpt(&set, MAX_NAME_CHARS)), clear_set))
    };
    let asked_for = app.of_view(|view| view.metric.clone());
    let missing = move || {
        let name = asked_for.get();
        let metrics = metrics.read();
        let is_missing = !name.is_empty() && !metrics.is_empty() && !metrics.contains(&name) && judged.get() == Some(0);
        is_missing.then(|| pill("warn", format!("This run has no metric “{}”", excerpt(&name, MAX_NAME_CHARS))))
    };
    view! { <div class="verdict-scope">{set_chip}{missing}{select}</div> }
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
fn VerdictText(judgement: Judgement, shows_all_caveats: RwSignal<bool>) -> impl IntoView {
    let app = app();
    let Judgement { summary, set, set_filter, .. } = judgement;
    let stories = summary
        .stories
        .iter()
        .map(|story| view! { <Story story=story.clone() summary=summary.clone() /> })
        .collect_view();
    let findings = summary.lone_findings().cloned().map(|finding| view! { <Finding finding /> }).collect_view();
    let notes = summary.notes.into_iter().map(|note| view! { <Note note /> }).collect_view();
    let verdict = summary.verdict;
    // A set with no filter was only logged.
    let can_list = has_answers(app) && (set.is_none() || !set_filter.is_empty());
    let evidence = verdict.step_to_keep.filter(|_| can_list).map(|step| {
        let list_answers = move || app.navigate(|view| view.list_rollouts(answers_at(step, set_filter.clone())));
        button("link", format!("Read step {step}’s answers"), list_answers)
    });
    let live = verdict.live.map(|live| {
        let tone = if live.suggests_stopping { "warn" } else { "info" };
        view! { <li>{pill(tone, live.label)}<p>{live.advice}</p></li> }
    });
    view! {
        <h2 class=tone_class(verdict.tone)>{verdict.headline}</h2>
        <p class="advice">{verdict.advice}" "{evidence}</p>
        {tiles(verdict.tiles)}
        <ul class="findings">{live}{stories}{findings}{notes}</ul>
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
