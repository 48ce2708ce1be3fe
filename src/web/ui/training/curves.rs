//! The charts of rewards: the total, each component, and the health of training.

use leptos::prelude::*;

use super::paging::{PAGE, ShowMore};
use crate::base::figures::measure;
use crate::engine::queries::plot::{Diagnostic, Measure, Subject};
use crate::engine::queries::verdict::Judgement;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::chart::{Chart, Mark};
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::validation::{SolveRateOffer, use_marks};
use crate::web::ui::widgets::{Disclosure, NumberField};

const TALL_CHART_PX: f64 = 200.0;
const MAX_HINT: &str =
    "Each prompt’s best attempt, averaged. Its lead over the average is what training can still collect.";
const PASS_AT_K_HINT: &str =
    "The unbiased chance that one of k attempts solves a question. On validation, where there is any.";

/// An attempt solves its prompt when `component`, or else the total reward, is above `threshold`.
#[derive(Clone, Default, PartialEq)]
struct SolveRule {
    component: Option<String>,
    threshold: f64,
}

fn use_solve_rule() -> Memo<SolveRule> {
    app().of_view(|view| SolveRule {
        component: (!view.solve_by.is_empty()).then(|| view.solve_by.clone()),
        threshold: view.solve_threshold,
    })
}

fn solve_rate_hint(rule: SolveRule) -> String {
    let reward = rule.component.map_or("a reward".into(), |name| format!("“{name}”"));
    format!(
        "Share of prompts with {reward} above {} in any attempt. \
        If it stays low as the average rises, only easy ones improve.",
        measure(rule.threshold)
    )
}

/// Says so when nearly everything counts as solved, and offers a rule that tells more.
#[component]
pub fn SaturationHint(judgement: QueryResult<Judgement>) -> impl IntoView {
    let rule = use_solve_rule();
    let saturation_note =
        judgement.part(|judgement| judgement.summary.notes.iter().find(|note| note.offer.is_some()).cloned());
    move || {
        let note = saturation_note.get()?;
        // The note is about the default rule.
        if rule.get() != SolveRule::default() {
            return None;
        }
        let offer = note.offer.map(|offer| view! { <SolveRateOffer offer /> });
        Some(view! { <p class="hint">{note.text}" "{offer}</p> })
    }
}

#[component]
pub fn RewardCharts(judgement: QueryResult<Judgement>) -> impl IntoView {
    let rule = use_solve_rule();
    let total = |measure| Subject::Curve { measure, component: None, solve_threshold: 0.0 };
    let marks = |measure| use_marks(judgement, Some(measure));
    let solve_rate = Signal::derive(move || {
        let SolveRule { component, threshold } = rule.get();
        Subject::Curve { measure: Measure::SolveRate, component, solve_threshold: threshold }
    });
    let solve_hint = Signal::derive(move || solve_rate_hint(rule.get()));
    view! {
        <div class="charts two">
            <div class="card">
                <Chart
                    title="Average reward"
                    subject=total(Measure::Mean)
                    marks=marks(Measure::Mean)
                    height_px=TALL_CHART_PX
                    hint="It should climb, noisily. Only validation shows that the gain is real."
                />
            </div>
            <div class="card">
                <Chart
                    title="Response length"
                    subject=total(Measure::Length)
                    marks=marks(Measure::Length)
                    height_px=TALL_CHART_PX
                    hint="Steady growth with no gain in validation is often padding that the grader pays for."
                    is_optional=true
                />
            </div>
            <div class="card">
                <Chart
                    title="Max reward"
                    subject=total(Measure::Max)
                    marks=marks(Measure::Max)
                    height_px=TALL_CHART_PX
                    hint=MAX_HINT
                    is_optional=true
                />
            </div>
            <div class="card">
                <Chart
                    title="Solve rate"
                    subject=solve_rate
                    marks=marks(Measure::SolveRate)
                    height_px=TALL_CHART_PX
                    hint=solve_hint
                    is_optional=true
                >
                    <SaturationHint judgement />
                </Chart>
            </div>
        </div>
    }
}

#[component]
pub fn ComponentSections() -> impl IntoView {
    let names = app().of_summary(|summary| summary.components.clone());
    let rule = use_solve_rule();
    let shown = RwSignal::new(PAGE);
    let shown_names = move || names.read().iter().take(shown.get()).cloned().collect::<Vec<_>>();
    let section = move |name: String| view! { <ComponentSection name rule /> };
    let total = Signal::derive(move || names.read().len());
    view! {
        <For each=shown_names key=String::clone children=section />
        <ShowMore shown total />
    }
}

#[component]
fn ComponentSection(name: String, rule: Memo<SolveRule>) -> impl IntoView {
    let name = StoredValue::new(name);
    let starts_open = Memo::new(move || rule.get().component == Some(name.get_value()));
    let title = move |measure: &str| format!("{}: {measure}", name.get_value());
    let app = app();
    let threshold = Memo::new(move || Some(app.view.read().threshold_of(&name.read_value())));
    let set_threshold =
        move |value: Option<f64>| app.navigate(|view| view.set_threshold_of(&name.read_value(), value.unwrap_or(0.0)));
    let subject = move |measure| {
        Signal::derive(move || {
            let solve_threshold = threshold.get().filter(|_| measure == Measure::SolveRate).unwrap_or(0.0);
            Subject::Curve { measure, component: Some(name.get_value()), solve_threshold }
        })
    };
    view! {
        <Disclosure title=name.get_value() aside="reward component" starts_open>
            <div class="charts">
                <Chart title=title("average") subject=subject(Measure::Mean) />
                <Chart title=title("max") subject=subject(Measure::Max) is_optional=true />
                <Chart title=title("solve rate") subject=subject(Measure::SolveRate) is_optional=true>
                    <div class="together hint">
                        "Solved when above"
                        <NumberField
                            label="Solve threshold of this component"
                            placeholder="0"
                            value=threshold
                            set=set_threshold
                        />
                    </div>
                </Chart>
            </div>
        </Disclosure>
    }
}

#[component]
pub fn HealthSection(marks: Memo<Vec<Mark>>) -> impl IntoView {
    let rule = use_solve_rule();
    let pass_at_k = Signal::derive(move || {
        let SolveRule { component, threshold } = rule.get();
        Subject::PassAtK { component, solve_threshold: threshold }
    });
    view! {
        <Disclosure title="Training health" aside="groups that teach nothing, pass@k, cut-off answers, grader errors">
            <div class="charts two">
                <Chart
                    title="Groups that teach nothing"
                    subject=Subject::Diagnostic(Diagnostic::UniformGroups)
                    marks
                    hint="When all attempts at a prompt score alike, none is reinforced over another."
                    is_optional=true
                />
                <Chart title="pass@k" subject=pass_at_k hint=PASS_AT_K_HINT is_optional=true />
                <Chart
                    title="Cut-off answers"
                    subject=Subject::Diagnostic(Diagnostic::Truncation)
                    marks
                    hint="Share of rollouts that hit the length limit."
                    is_optional=true
                />
                <Chart
                    title="Grader errors"
                    subject=Subject::Diagnostic(Diagnostic::Errors)
                    marks
                    hint="Share of rollouts that carry an error. Their rewards still count."
                    is_optional=true
                />
            </div>
        </Disclosure>
    }
}
