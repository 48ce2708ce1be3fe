//! The Compare tab: this run against another, or against an external model, on the questions they share.

mod pair;
mod questions;

use leptos::prelude::*;

use self::pair::PairPanel;
use self::questions::Questions;
use super::app::app;
use super::chart::{Chart, Mark};
use super::query_result::QueryResult;
use super::shell::Pickers;
use super::training::ZoomReset;
use super::validation::tiles;
use super::widgets::{Menu, Select, button, empty_state, failure, pill, tone_class};
use super::{App, Example, Source};
use crate::engine::RunId;
use crate::engine::queries::compare::{Compare, Compared};
use crate::engine::queries::open::Purpose;
use crate::engine::queries::plot::Subject;
use crate::web::ui::memo::Memo;

#[component]
pub fn CompareTab() -> impl IntoView {
    let (app, pickers) = (app(), expect_context::<Pickers>());
    let comparables = app.of_summary(|summary| summary.comparables.clone());
    let labels = Memo::new(move || comparables.read().iter().map(|run| run.label.clone()).collect::<Vec<_>>());
    let chosen_label = Memo::new(move || {
        let in_view = app.view.read().against.clone();
        if in_view.is_empty() { labels.read().first().cloned() } else { Some(in_view) }
    });
    let chosen = Memo::new(move || {
        let label = chosen_label.get()?;
        comparables.read().iter().find(|run| run.label == label).cloned()
    });
    let against = Memo::new(move || chosen.get().filter(|run| run.url_to_open.is_none()).map(|run| run.id));
    // A run that an index only lists is fetched when it is chosen.
    let to_fetch = Memo::new(move || chosen.get()?.url_to_open);
    Effect::new(move |_| {
        to_fetch.get().into_iter().for_each(|url| app.start_opening(Source::Url(url), Purpose::CompareQuietly))
    });
    let (rows, losses_first) = (RwSignal::new(0..24), RwSignal::new(false));
    let compared = app.watch(move || {
        let view = app.view.read();
        let (steps, pair) = ([view.own_step, view.against_step], view.pair.clone());
        Some(Compare { against: against.get()?, steps, losses_first: losses_first.get(), rows: rows.get(), pair })
    });
    let (is_comparing, has_pair) =
        (Memo::new(move || against.read().is_some()), compared.part(|compared| compared.pair.is_some()));
    let invitation = move || {
        let advice = "Open a second run, or an external model’s evaluation of the same questions. You can also drop its files here.";
        let title = chosen_label
            .get()
            .filter(|_| app.opening.progress.read().is_none())
            .map_or("Compare with another run".into(), |name| format!("“{name}” is not open"));
        view! { <div class="card welcome wide">{empty_state(title, advice)}<div class="actions">{ways_to_open(app, pickers, "button")}</div></div> }
    };
    view! {
        <div class="content">
            {move || (!labels.read().is_empty()).then(|| view! {
                <div class="toolbar">
                    <div class="together">
                        <strong dir="auto">{move || app.summary.get().map(|summary| summary.line.name.clone())}</strong>
                        <StepChoice compared side=0 />
                        "against"
                        <Select label="Run to compare with" options=labels
                            chosen=Signal::derive(move || labels.read().iter().position(|name| Some(name) == chosen_label.read().as_ref()).unwrap_or(usize::MAX))
                            choose=move |at: usize| app.navigate(|view| (view.against, view.against_step) = (labels.read_untracked()[at].clone(), None)) />
                        <StepChoice compared side=1 />
                    </div>
                    <div class="last"><Menu label="Compare with another…">{ways_to_open(app, pickers, "")}</Menu></div>
                </div>
            })}
            {move || if is_comparing.get() {
                view! { <Headline compared against /><Questions compared rows losses_first /><Settings compared /> }.into_any()
            } else {
                invitation().into_any()
            }}
        </div>
        {move || has_pair.get().then(|| view! { <PairPanel compared against /> })}
    }
}

fn ways_to_open(app: App, pickers: Pickers, class: &'static str) -> Vec<AnyView> {
    let current = app.opening.current.get_untracked();
    let is_other =
        |example: &&Example| current.as_ref().is_none_or(|current| current.source.url() != Some(&example.url));
    let example = |Example { name, url, .. }| {
        button(class, format!("Example: {name}"), move || app.start_opening(Source::Url(url.clone()), Purpose::Compare))
    };
    let mut ways = vec![
        button(class, "Files…", move || pickers.files(Purpose::Compare)),
        button(class, "A folder…", move || pickers.folder(Purpose::Compare)),
        button(class, "An address…", move || pickers.address(Purpose::Compare)),
    ];
    ways.extend(app.settings.read_untracked().examples.iter().filter(is_other).cloned().map(example));
    ways
}

#[component]
fn StepChoice(compared: QueryResult<Compared>, side: usize) -> impl IntoView {
    let app = app();
    let choices =
        Memo::new(move || compared.get().map(|compared| compared.step_choices[side].clone()).unwrap_or_default());
    let chosen = Signal::derive(move || {
        compared.get().and_then(|compared| choices.read().binary_search(&compared.steps[side]?).ok()).unwrap_or(0)
    });
    let choose = move |at: usize| {
        app.navigate(|view| {
            *if side == 0 { &mut view.own_step } else { &mut view.against_step } =
                choices.read_untracked().get(at).copied()
        })
    };
    move || {
        let options: Vec<String> = choices.read().iter().map(|step| format!("at step {step}")).collect();
        (options.len() > 1).then(
            || view! { <Select label=["Step of this run", "Step of the other run"][side] options chosen choose /> },
        )
    }
}

#[component]
fn Headline(compared: QueryResult<Compared>, against: Memo<Option<RunId>>) -> impl IntoView {
    let app = app();
    let words = compared.part(|compared| Some((compared.view.clone(), compared.winning_step)));
    let marks = compared.part(|compared| compared.steps[0].map(Mark::Ring).into_iter().collect::<Vec<_>>());
    view! {
        <section class="card verdict" aria-label="Comparison">
            <div class="verdict-text">
                {move || words.get().map(|(words, winning_step)| view! {
                    <h2 class=tone_class(words.tone)>{words.headline}</h2>
                    <p class="advice">{words.sentence}</p>
                    {tiles(words.tiles)}
                    <ul class="findings">
                        {words.best_only.zip(winning_step).map(|(text, step)| view! {
                            <li>{pill("warn", "Only the best check wins")}<p>{text}" "{button("link", format!("Compare step {step}"), move || app.navigate(|view| view.own_step = Some(step)))}</p></li>
                        })}
                    </ul>
                    <p class="caveats">{words.caveats.join(" ")}</p>
                })}
                {failure(compared.failure)}
            </div>
            <Chart title="Validation reward" subject=Signal::derive(move || against.get().map_or(Subject::Verdict, Subject::Against)) marks height_px=190.0
                needs="Neither run has a validation curve."><ZoomReset /></Chart>
        </section>
    }
}

#[component]
fn Settings(compared: QueryResult<Compared>) -> impl IntoView {
    let settings = compared.part(|compared| (compared.view.names.clone(), compared.settings.clone()));
    move || {
        let (names, settings) = settings.get();
        let row = |setting: crate::analysis::compare::Setting| {
            view! { <tr><th scope="row" dir="auto">{setting.name}</th>{setting.values.map(|value| view! { <td dir="auto">{value.unwrap_or("not set".into())}</td> })}</tr> }
        };
        (!settings.is_empty()).then(|| view! {
            <section class="card">
                <div class="card-head"><h2>"Settings that differ"</h2></div>
                <table class="table settings">
                    <thead><tr><th scope="col">"Setting"</th>{names.map(|name| view! { <th scope="col" dir="auto">{name}</th> })}</tr></thead>
                    <tbody>{settings.into_iter().take(500).map(row).collect_view()}</tbody>
                </table>
            </section>
        })
    }
}
