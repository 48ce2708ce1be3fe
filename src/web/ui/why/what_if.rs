//! Another reward on the same answers: a formula, the curves that it would give, and how it would rank the attempts.

use leptos::html::Div;
use leptos::prelude::*;

use crate::analysis::leads::Proportion;
use crate::base::figures::{count, counted, percent};
use crate::engine::RolloutKey;
use crate::engine::queries::plot::Subject;
use crate::engine::queries::what_if::{Rescoring, Trial, TryReward};
use crate::report::{self, Tile, Tone};
use crate::run::Split;
use crate::select::filter::quote_name;
use crate::select::{Selection, Sort};
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::validation::tiles;
use crate::web::ui::widgets::{Disclosure, SearchBox, button, expression_error, failure, pill, show_nearest};

const CAUTION: &str = "The same answers, scored again. A model trained on this reward would have given others.";
const MAX_NAMES_SHOWN: usize = 8;

#[component]
pub fn WhatIfCard() -> impl IntoView {
    let app = app();
    let has_rollouts = app.of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0);
    let starts_open = app.of_view(|view| !view.what_if.is_empty());
    move || {
        has_rollouts.get().then(|| {
            view! {
                <Disclosure title="Try another reward" aside="a what-if on the same answers" starts_open>
                    <WhatIfBody />
                </Disclosure>
            }
        })
    }
}

#[component]
fn WhatIfBody() -> impl IntoView {
    let app = app();
    let root = NodeRef::<Div>::new();
    let formula = app.of_view(|view| view.what_if.clone());
    let set = move |text: String| app.type_into(|view| &mut view.what_if, text);
    let result = app.watch(move || Some(formula.get()).filter(|text| !text.trim().is_empty()).map(TryReward));
    let trial = result.part(|trial| Some(trial.clone()));
    let is_scored = result.part(|trial| trial.outcome.is_ok());
    app.spawn(async move {
        app.settled().await;
        if let Some(root) = root.try_get_untracked().flatten() {
            show_nearest(&root);
        }
    });
    let help = app.of_summary(|summary| {
        let own = summary.components.iter().chain(&summary.metrics).take(MAX_NAMES_SHOWN).map(|name| quote_name(name));
        let names: Vec<String> = ["reward".into()].into_iter().chain(own).chain(["length".into()]).collect();
        format!(
            "Use {}, with + − * / min max abs. A flag such as truncated, a \"quoted text\" or a (condition) is 1 or 0.",
            names.join(", ")
        )
    });
    let chart = move |split: Split, title: &'static str| {
        let subject = Signal::derive(move || Subject::WhatIf { formula: formula.get(), split });
        view! { <Chart title subject is_optional=true /> }
    };
    let charts = move || {
        is_scored.get().then(|| {
            view! {
                <div class="charts two">
                    {chart(Split::Train, "What if: training reward")} {chart(Split::Eval, "What if: validation reward")}
                </div>
            }
        })
    };
    let outcome = move || {
        let Trial { formula, outcome } = trial.get()?;
        Some(match outcome {
            Ok(rescoring) => ranking(formula, rescoring),
            Err(error) => expression_error(&formula, error, ().into_any()),
        })
    };
    view! {
        <div class="what-if" node_ref=root>
            <div class="together">
                "Reward =" <SearchBox label="Another reward" placeholder="reward - length / 200" value=formula set />
            </div>
            <p class="hint">{move || help.get()}</p>
            {outcome}
            {charts}
            {failure(result.failure)}
        </div>
    }
}

fn ranking(formula: String, Rescoring { split, reranking, examples, rollouts, left_out }: Rescoring) -> AnyView {
    let app = app();
    let groups = reranking.new_winner.total;
    let of = |part: Proportion| format!("{} of {}", count(part.hits), count(part.total));
    let change = |parts: [Proportion; 2]| {
        parts.map(|part| if part.total > 0 { percent(part.share()) } else { "–".into() }).join(" → ")
    };
    let tile = |figure, label| Tile { figure, label, tone: Tone::Neutral };
    let kind = report::split_name(split);
    let figures = vec![
        tile(
            percent(reranking.new_winner.share()),
            format!("of {kind} groups get another best attempt ({})", of(reranking.new_winner)),
        ),
        tile(
            percent(reranking.reversed_pairs.share()),
            format!("of ranked pairs change places ({})", of(reranking.reversed_pairs)),
        ),
        tile(change(reranking.favours_longer), "of groups favour the longer answers".into()),
        tile(
            change(reranking.uniform_groups.map(|hits| Proportion { hits, total: groups })),
            "of groups score all attempts alike".into(),
        ),
    ];
    let example = |(index, key): (usize, RolloutKey)| {
        let label = if index == 0 { "See a group whose winner changes".into() } else { format!("group {}", index + 1) };
        let open = move || {
            app.navigate(|view| {
                view.list_rollouts(Selection {
                    split: Some(split),
                    steps: Some((key.step, key.step)),
                    ..Selection::default()
                });
                view.rollout = Some(key.clone());
                view.shows_group = true;
            });
        };
        view! {
            {button("link", label, open)}
            " · "
        }
    };
    let examples = examples.into_iter().enumerate().map(example).collect_view();
    let lower = Selection {
        split: Some(split),
        text: format!("reward > ({formula})"),
        sort: Sort::Highest,
        ..Selection::default()
    };
    let list_lower = move || app.navigate(|view| view.list_rollouts(lower.clone()));
    let left_out = (left_out > 0).then(|| {
        format!(
            " It cannot be computed for {} of {}, which are left out of both sides.",
            count(left_out),
            counted(rollouts, "rollout")
        )
    });
    let no_groups =
        || view! { <p class="hint">"No group has two attempts that it scores, so there is no ranking."</p> }.into_any();
    view! {
        <p>{pill("info", "What if")}" "{CAUTION}{left_out}</p>
        {if groups > 0 { tiles(figures) } else { no_groups() }}
        <p>{examples}{button("link", "List the rollouts that would score lower", list_lower)}</p>
    }
    .into_any()
}
