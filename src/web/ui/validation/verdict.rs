//! The verdict card: whether the model improved, beside the reward curve that shows it.

use leptos::prelude::*;

use super::cost::CostFields;
use super::findings::remark;
use super::{SetsTable, answers_at, use_marks};
use crate::analysis::metric::REWARD;
use crate::base::figures::counted;
use crate::engine::queries::leads::LeadsView;
use crate::engine::queries::plot::{MAX_SETS_DRAWN, Subject};
use crate::engine::queries::verdict::Judgement;
use crate::report::Tile;
use crate::report::verdict::VerdictView;
use crate::run::excerpt;
use crate::web::content::remarks::Remark;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::training::ZoomReset;
use crate::web::ui::why::LeadsButton;
use crate::web::ui::widgets::{Select, button, failure, pill, tone_class};

/// The means, and the change that the outcome rests on.
const TILES_IN_BRIEF: usize = 2;
const MAX_NAME_CHARS: usize = 40;

#[component]
pub fn VerdictCard(judgement: QueryResult<Judgement>, leads: QueryResult<LeadsView>) -> impl IntoView {
    let app = app();
    let is_previewing = app.opening.is_previewing;
    let has_verdict = judgement.part(|_| true);
    let is_whole = Memo::new(move || app.view.read().shows_whole_verdict || app.is_printing.get());
    let text = move || {
        // A verdict on half a file would be a verdict on another run.
        if is_previewing.get() {
            return view! {
                <h2>"Still reading…"</h2>
                <p class="advice">"The verdict comes when the whole run is in."</p>
            }
            .into_any();
        }
        has_verdict.get().then(|| view! { <VerdictText judgement leads is_whole /> }).into_any()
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
    // A single evaluation has no curve. Its scores are shown as a distribution, above its questions.
    let has_training = app.of_summary(|summary| summary.train.has_curve);
    let is_one_check = judgement.part(|judgement| judgement.summary.verdict.checks == 1);
    let chart = move || {
        (has_training.get() || !is_one_check.get()).then(|| {
            view! {
                <Chart title subject hint marks height_px=150.0>
                    <ZoomReset />
                </Chart>
            }
        })
    };
    view! {
        <section class="card verdict" class:brief=move || !is_whole.get() part="card verdict" aria-label="Verdict">
            <div class="verdict-text">
                <Scope judgement />
                {text}
                {failure(judgement.failure)}
            </div>
            {chart}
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
fn VerdictText(
    judgement: QueryResult<Judgement>,
    leads: QueryResult<LeadsView>,
    is_whole: Memo<bool>,
) -> impl IntoView {
    let app = app();
    let shown = judgement.part(|judgement| Some(judgement.clone()));
    let head = move || {
        let Judgement { summary, set, set_filter, .. } = shown.get()?;
        let mut verdict = summary.verdict;
        // A set with no filter was only logged.
        let can_list = has_answers(app) && (set.is_none() || !set_filter.is_empty());
        let evidence = verdict.step_to_keep.filter(|_| can_list).map(|step| {
            let list_answers = move || app.navigate(|view| view.list_rollouts(answers_at(step, set_filter.clone())));
            button("link", format!("Read step {step}’s answers"), list_answers)
        });
        if !is_whole.get() {
            verdict.tiles.truncate(TILES_IN_BRIEF);
        }
        Some(view! {
            <h2 class=tone_class(verdict.tone)>{verdict.headline}</h2>
            <p class="advice">{verdict.advice}" "{evidence}</p>
            {tiles(verdict.tiles)}
        })
    };
    // Apart from the rest, so that a field keeps the focus when its figure brings a new verdict.
    let savings = judgement.part(|judgement| judgement.summary.verdict.savings);
    let has_savings = judgement.part(|judgement| judgement.summary.verdict.savings.is_some());
    let cost = move || (is_whole.get() && has_savings.get()).then(|| view! { <CostFields savings /> });
    let remarks = move || {
        let summary = shown.get()?.summary;
        let is_whole = is_whole.get();
        let live = summary.verdict.live.clone().map(|live| {
            let tone = if live.suggests_stopping { "warn" } else { "info" };
            view! { <li>{pill(tone, live.label)}<p>{live.advice}</p></li> }
        });
        let remarks = if is_whole { Remark::all(&summary) } else { Vec::from_iter(Remark::main(&summary)) };
        let remarks = remarks.into_iter().map(|each| remark(each, is_whole)).collect_view();
        let VerdictView { caveats, losses, .. } = &summary.verdict;
        let caveats = if is_whole { caveats.join(" ") } else { caveats[..*losses].join(" ") };
        Some(view! {
            <ul class="findings">{live}{remarks}</ul>
            <p class="caveats">{caveats}</p>
        })
    };
    view! {
        {head}
        {cost}
        {remarks}
        <div class="verdict-more">
            <MoreButton judgement />
            <LeadsButton leads />
        </div>
    }
}

/// Says what the brief verdict leaves out.
#[component]
fn MoreButton(judgement: QueryResult<Judgement>) -> impl IntoView {
    let app = app();
    let is_whole = app.of_view(|view| view.shows_whole_verdict);
    let left_out = judgement.part(|Judgement { summary, .. }| {
        let verdict = &summary.verdict;
        let findings = Remark::all(summary).len() - usize::from(Remark::main(summary).is_some());
        let caveats = verdict.caveats.len() - verdict.losses;
        let figures = if verdict.savings.is_some() { "all figures and cost" } else { "all figures" };
        let parts = [
            (findings > 0).then(|| counted(findings, "finding")),
            (caveats > 0).then(|| counted(caveats, "caveat")),
            (verdict.tiles.len() > TILES_IN_BRIEF).then(|| figures.into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    });
    let has_more = Memo::new(move || !left_out.read().is_empty());
    let label = move || if is_whole.get() { "Show less".into() } else { format!("More: {}", left_out.get()) };
    let toggle = move |_| app.navigate(|view| view.shows_whole_verdict = !view.shows_whole_verdict);
    move || {
        has_more.get().then(|| {
            view! {
                <button type="button" class="link" aria-expanded=move || is_whole.get().to_string() on:click=toggle>
                    <span class="caret" aria-hidden="true"></span>
                    {label}
                </button>
            }
        })
    }
}
