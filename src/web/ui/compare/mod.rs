//! The Compare tab: this run against another, or against an external model, on the questions they share.

mod agents;
mod pair;
mod questions;
mod rivals;
mod toolbar;

use leptos::prelude::*;

use self::agents::AgentDifferences;
use self::pair::PairPanel;
use self::questions::Questions;
use self::toolbar::{OpenButtons, Toolbar};
use super::Source;
use super::app::app;
use super::chart::{Chart, Mark};
use super::query_result::QueryResult;
use super::training::ZoomReset;
use super::validation::tiles;
use super::widgets::{button, empty_state, failure, pill, tone_class};
use crate::analysis::compare::Setting;
use crate::base::figures::counted;
use crate::engine::RunId;
use crate::engine::queries::compare::{Compare, Compared};
use crate::engine::queries::open::Purpose;
use crate::engine::queries::plot::{Measure, Subject};
use crate::run::Step;
use crate::web::memo::Memo;

/// Asked for before the list of questions has been measured.
const FIRST_ROWS: usize = 24;
const MAX_SETTINGS: usize = 500;

/// One of the two runs. Its value is its index in the engine's pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Own = 0,
    Other = 1,
}

#[component]
pub fn CompareTab() -> impl IntoView {
    let app = app();
    let chosen = Memo::new(move || app.chosen_rival());
    let has_choice = app.of_summary(|summary| !summary.comparables.is_empty());
    let against = Memo::new(move || chosen.get().filter(|run| run.url_to_open.is_none()).map(|run| run.id));
    // A run that an index only lists is fetched when it is chosen.
    let to_fetch = Memo::new(move || chosen.get()?.url_to_open);
    Effect::new(move |_| {
        if let Some(url) = to_fetch.get() {
            app.start_opening(Source::Url(url), Purpose::CompareQuietly);
        }
    });

    let rows = RwSignal::new(0..FIRST_ROWS);
    let compared = app.watch(move || {
        let view = app.view.read();
        Some(Compare {
            against: against.get()?,
            steps: [view.own_step, view.against_step],
            losses_first: view.lists_losses_first,
            rows: rows.get(),
            pair: view.pair.clone(),
        })
    });
    let is_comparing = Memo::new(move || against.read().is_some());
    let has_pair = compared.part(|compared| compared.pair.is_some());
    let toolbar = move || has_choice.get().then(|| view! { <Toolbar compared chosen /> });
    let wanted = app.of_view(|view| view.against.clone());
    let content = move || {
        if is_comparing.get() {
            return view! {
                <Headline compared against />
                <AgentDifferences compared against />
                <Questions compared rows />
                <DifferingSettings compared />
            }
            .into_any();
        }
        let title = match chosen
            .get()
            .map(|rival| rival.label)
            .or_else(|| Some(wanted.get()).filter(|label| !label.is_empty()))
        {
            Some(label) if app.opening.progress.read().is_none() => format!("“{label}” is not open"),
            _ => "Compare with another run".into(),
        };
        view! { <Invitation title /> }.into_any()
    };
    view! {
        <div class="content">{toolbar}{content}</div>
        {move || has_pair.get().then(|| view! { <PairPanel compared against /> })}
    }
}

#[component]
fn Invitation(title: String) -> impl IntoView {
    const ADVICE: &str = "Open a second run, or an external model’s evaluation of the same questions. \
        You can also drop its files here.";
    view! {
        <div class="card welcome wide">
            {empty_state(title, ADVICE)} <div class="actions">
                <OpenButtons class="button" />
            </div>
        </div>
    }
}

#[component]
fn Headline(compared: QueryResult<Compared>, against: Memo<Option<RunId>>) -> impl IntoView {
    let verdict = compared.part(|compared| Some(compared.view.clone()));
    let winning_step = compared.part(|compared| compared.winning_step);
    let text = move || {
        let verdict = verdict.get()?;
        let best_only = verdict.best_only.zip(winning_step.get());
        let finding = best_only.map(|(text, step)| view! { <BestOnlyFinding text step /> });
        let judged_metric =
            verdict.judged_metric.map(|text| view! { <li>{pill("info", "Another metric")}<p>{text}</p></li> });
        Some(view! {
            <h2 class=tone_class(verdict.tone)>{verdict.headline}</h2>
            <p class="advice">{verdict.sentence}</p>
            {tiles(verdict.tiles)}
            <ul class="findings">{judged_metric}{finding}</ul>
            <p class="caveats">{verdict.caveats.join(" ")}</p>
        })
    };
    let subject = Signal::derive(move || {
        against
            .get()
            .map_or(Subject::Curve { measure: Measure::Mean, component: None, solve_threshold: 0.0 }, Subject::Against)
    });
    let title = compared.part(|compared| compared.view.metric.replacen('v', "V", 1));
    let marks = compared.part(|compared| Vec::from_iter(compared.steps[Side::Own as usize].map(Mark::Ring)));
    view! {
        <section class="card verdict" aria-label="Comparison">
            <div class="verdict-text">{text}{failure(compared.failure)}</div>
            <Chart title subject marks height_px=190.0 needs="Neither run has a validation curve.">
                <ZoomReset />
            </Chart>
        </section>
    }
}

#[component]
fn BestOnlyFinding(text: String, step: Step) -> impl IntoView {
    let app = app();
    let go_to_step = move || app.navigate(|view| view.own_step = Some(step));
    let link = button("link", format!("Compare step {step}"), go_to_step);
    view! { <li>{pill("warn", "Only the best check wins")}<p>{text}" "{link}</p></li> }
}

#[component]
fn DifferingSettings(compared: QueryResult<Compared>) -> impl IntoView {
    let names = compared.part(|compared| compared.view.names.clone());
    let settings = compared.part(|compared| compared.settings.clone());
    let row = |setting: Setting| {
        let values = setting.values.map(|value| view! { <td dir="auto">{value.unwrap_or("not set".into())}</td> });
        view! {
            <tr>
                <th scope="row" dir="auto">
                    {setting.name}
                </th>
                {values}
            </tr>
        }
    };
    move || {
        let settings = settings.get();
        if settings.is_empty() {
            return None;
        }
        let hidden = settings.len().saturating_sub(MAX_SETTINGS);
        let hint = (hidden > 0).then(|| format!("Not shown: {}.", counted(hidden, "more setting")));
        let headings = names.get().map(|name| {
            view! {
                <th scope="col" dir="auto">
                    {name}
                </th>
            }
        });
        Some(view! {
            <section class="card">
                <div class="card-head">
                    <h2>"Settings that differ"</h2>
                </div>
                <table class="table settings">
                    <thead>
                        <tr>
                            <th scope="col">"Setting"</th>
                            {headings}
                        </tr>
                    </thead>
                    <tbody>{settings.into_iter().take(MAX_SETTINGS).map(row).collect_view()}</tbody>
                </table>
                {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
            </section>
        })
    }
}
