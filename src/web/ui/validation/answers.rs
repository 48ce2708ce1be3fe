//! A question's answers: all those of one check, or its timeline, check by check beside the reference.

use leptos::prelude::*;

use crate::base::figures::{counted, score};
use crate::engine::queries::answers::{Answers, CheckAnswers, QuestionAnswers};
use crate::engine::queries::excerpt::RolloutExcerpt;
use crate::run::Step;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::inspector::{SidePanel, compare_button, reference};
use crate::web::ui::widgets::{RewardChip, button, failure, symbol_button};

const PAGE: usize = 40;

#[component]
pub fn AnswersPanel() -> impl IntoView {
    let app = app();
    let (subject, limit) = (app.of_view(|view| (view.question.clone(), view.check)), RwSignal::new(PAGE));
    let answers = app.watch(move || {
        let (prompt, step) = subject.get();
        (!prompt.is_empty()).then(|| QuestionAnswers { prompt, step, limit: limit.get() })
    });
    let shown = answers.part(|answers| Some(answers.clone()));
    let steps = answers.part(|answers| answers.steps.clone());
    let go_to = move |step: Option<Step>| app.navigate(|view| view.check = step);
    let title =
        Signal::derive(move || subject.get().1.map_or("Timeline".into(), |step| format!("Answers at step {step}")));
    let controls = move || {
        let (step, steps) = (subject.get().1?, steps.read());
        let (earlier, later) =
            (steps.iter().rfind(|&&other| other < step).copied(), steps.iter().find(|&&other| other > step).copied());
        Some([
            symbol_button("←", "Earlier check", earlier.is_some(), Box::new(move || go_to(earlier))),
            symbol_button("→", "Later check", later.is_some(), Box::new(move || go_to(later))),
            button("button", "Timeline", move || go_to(None)),
        ])
    };
    let body = move |Answers { question, reference: expected, checks, has_more, first_and_last, .. }: Answers| {
        let is_timeline = subject.get_untracked().1.is_none();
        view! {
            <div class="pinned"><p class="question" dir="auto">{question}</p>{expected.map(reference)}</div>
            {first_and_last.map(|pair| compare_button(app, "link", "What changed from the first check to the last", pair))}
            <ol class="checks">{checks.into_iter().map(|each| check(app, each, is_timeline)).collect_view()}</ol>
            {has_more.then(|| button("button more", "Show more", move || limit.update(|limit| *limit += PAGE)))}
        }
    };
    view! {
        <SidePanel title controls=controls.into_any() close=move || app.navigate(|view| view.close_panels())>
            {failure(answers.failure)}
            {move || shown.get().map(body)}
        </SidePanel>
    }
}

fn check(app: App, CheckAnswers { step, mean, count, answers }: CheckAnswers, is_timeline: bool) -> AnyView {
    let all = if is_timeline && count > answers.len() {
        button(
            "link",
            format!("{} of {count} · see all", if answers.len() > 1 { "best and worst" } else { "one" }),
            move || app.navigate(|view| view.check = Some(step)),
        )
    } else {
        counted(count, "answer").into_any()
    };
    view! {
        <li>
            <h3>{format!("Step {step}")}<span class="aside">{mean.map_or("not scored".into(), |mean| format!("mean {}", score(mean)))}</span><span class="aside last">{all}</span></h3>
            {answers.into_iter().map(|each| answer(app, each)).collect_view()}
        </li>
    }
    .into_any()
}

fn answer(app: App, RolloutExcerpt { key, outcome, answer, .. }: RolloutExcerpt) -> AnyView {
    view! {
        <button type="button" class="answer" on:click=move |_| app.navigate(|view| view.rollout = Some(key.clone()))>
            <RewardChip outcome />
            <span dir="auto" class:muted=answer.is_empty()>{if answer.is_empty() { "(no text)".into() } else { answer.clone() }}</span>
        </button>
    }
    .into_any()
}
