//! A question's answers: all those of one check, or its timeline, check by check beside the reference.

use leptos::prelude::*;

use crate::base::figures::{counted, score};
use crate::engine::queries::answers::{Answers, CheckAnswers, QuestionAnswers};
use crate::engine::queries::excerpt::RolloutExcerpt;
use crate::run::Step;
use crate::web::ui::app::app;
use crate::web::ui::inspector::{SidePanel, compare_button, reference};
use crate::web::ui::marks::MarkBadge;
use crate::web::ui::widgets::{RewardChip, button, failure, symbol_button};

const PAGE: usize = 40;

#[component]
pub fn AnswersPanel() -> impl IntoView {
    let app = app();
    let question = app.of_view(|view| view.question.clone());
    // `None` is the timeline.
    let check = app.of_view(|view| view.check);
    let limit = RwSignal::new(PAGE);
    let answers = app.watch(move || {
        let prompt = question.get();
        if prompt.is_empty() {
            return None;
        }
        Some(QuestionAnswers { prompt, step: check.get(), limit: limit.get() })
    });
    let shown = answers.part(|answers| Some(answers.clone()));
    let steps = answers.part(|answers| answers.steps.clone());

    let title = Signal::derive(move || match check.get() {
        Some(step) => format!("Answers at step {step}"),
        None => "Timeline".into(),
    });
    let go_to = move |step: Option<Step>| app.navigate(|view| view.check = step);
    let controls = move || {
        let step = check.get()?;
        let steps = steps.read();
        let earlier = steps.iter().copied().rfind(|&other| other < step);
        let later = steps.iter().copied().find(|&other| other > step);
        Some(view! {
            <div class="stepper">
                {symbol_button("←", "Earlier check", earlier.is_some(), Box::new(move || go_to(earlier)))}
                <b aria-hidden="true">{format!("Answers at step {step}")}</b>
                {symbol_button("→", "Later check", later.is_some(), Box::new(move || go_to(later)))}
            </div>
            {button("button", "Timeline", move || go_to(None))}
        })
    };
    let body = move || {
        let answers = shown.get()?;
        let is_timeline = check.get_untracked().is_none();
        Some(view! { <AnswerList answers is_timeline limit /> })
    };
    let close = move || app.navigate(|view| view.close_panels());
    view! {
        <SidePanel title controls=controls.into_any() close>
            {failure(answers.failure)}
            {body}
        </SidePanel>
    }
}

#[component]
fn AnswerList(answers: Answers, is_timeline: bool, limit: RwSignal<usize>) -> impl IntoView {
    let app = app();
    let Answers { question, reference: expected, checks, has_more, first_and_last, .. } = answers;
    let difference_link =
        first_and_last.map(|pair| compare_button(app, "link", "What changed from the first check to the last", pair));
    let nothing = checks.is_empty().then(|| view! { <p class="nothing">"It has no answers at this step."</p> });
    let checks = checks.into_iter().map(|check| view! { <Check check is_timeline /> }).collect_view();
    let show_more = move || limit.update(|limit| *limit += PAGE);
    view! {
        <div class="pinned" tabindex="0" role="region" aria-label="The question">
            <p class="question" dir="auto">
                {question}
            </p>
            {expected.map(reference)}
        </div>
        {difference_link}
        <ol class="checks">{checks}</ol>
        {nothing}
        {has_more.then(|| button("button more", "Show more", show_more))}
    }
}

#[component]
fn Check(check: CheckAnswers, is_timeline: bool) -> impl IntoView {
    let app = app();
    let CheckAnswers { step, mean, mean_of, count, answers } = check;
    let label = mean_of.map_or("mean".into(), |component| format!("mean {component}"));
    let mean = mean.map_or("not scored".into(), |mean| format!("{label} {}", score(mean)));
    let extent = if is_timeline && count > answers.len() {
        let which = if answers.len() > 1 { "best and worst" } else { "one" };
        let see_all = move || app.navigate(|view| view.check = Some(step));
        button("link", format!("{which} of {count} · see all"), see_all)
    } else {
        counted(count, "answer").into_any()
    };
    let answers = answers.into_iter().map(|rollout| view! { <AnswerButton rollout /> }).collect_view();
    view! {
        <li>
            <h3>{format!("Step {step}")}<span class="aside">{mean}</span><span class="aside last">{extent}</span></h3>
            {answers}
        </li>
    }
}

#[component]
fn AnswerButton(rollout: RolloutExcerpt) -> impl IntoView {
    let app = app();
    let RolloutExcerpt { key, subject, outcome, answer, .. } = rollout;
    let open = move |_| app.navigate(|view| view.rollout = Some(key.clone()));
    let is_empty = answer.is_empty();
    let text = if is_empty { "(no text)".into() } else { answer };
    view! {
        <button type="button" class="answer" on:click=open>
            <RewardChip outcome />
            <MarkBadge subject />
            <span dir="auto" class:muted=is_empty>
                {text}
            </span>
        </button>
    }
}
