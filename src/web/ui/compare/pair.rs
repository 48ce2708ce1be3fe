//! Both runs' transcripts for one question, side by side.

use leptos::prelude::*;

use super::Side;
use crate::base::figures::score;
use crate::engine::queries::answers::QuestionAnswers;
use crate::engine::queries::compare::Compared;
use crate::engine::queries::excerpt::RolloutExcerpt;
use crate::engine::queries::transcript::ReadTranscript;
use crate::engine::{About, RolloutKey, RunId};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::inspector::{PAGE_TURNS, SidePanel, conversation, reference, reward_sum};
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{RewardChip, describe_outcome, failure};

const MAX_ANSWERS: usize = 32;

#[component]
pub fn PairPanel(compared: QueryResult<Compared>, against: Memo<Option<RunId>>) -> impl IntoView {
    let app = app();
    let shown = app.of_summary(|summary| Some(summary.line.id));
    let title = compared.part(|compared| compared.pair.as_ref().map(|pair| pair.question.clone()).unwrap_or_default());
    let close = move || app.navigate(|view| view.pair.clear());
    view! {
        <SidePanel title controls=().into_any() close>
            <div class="beside">
                <RunAnswers compared side=Side::Own run=shown />
                <RunAnswers compared side=Side::Other run=against />
            </div>
        </SidePanel>
    }
}

/// One run's attempts at the question, and the transcript of one of them.
#[component]
fn RunAnswers(compared: QueryResult<Compared>, side: Side, run: Memo<Option<RunId>>) -> impl IntoView {
    let app = app();
    let picked = Memo::new(move || {
        let view = app.view.read();
        if side == Side::Own { view.own_answer.clone() } else { view.against_answer.clone() }
    });
    let pick = Callback::new(move |key: RolloutKey| {
        app.adjust(|view| match side {
            Side::Own => view.own_answer = Some(key),
            Side::Other => view.against_answer = Some(key),
        });
    });
    let side = side as usize;
    let question = Memo::new(move || {
        let compared = compared.get()?;
        let prompt = compared.pair.as_ref()?.ids[side].clone();
        Some(QuestionAnswers { prompt, step: Some(compared.steps[side]?), limit: MAX_ANSWERS })
    });
    let heading = Memo::new(move || {
        // A run with no check has no answers to head.
        question.get()?;
        let compared = compared.get()?;
        let mean = compared.pair.as_ref()?.means[side];
        Some(format!("{} · mean {}", compared.view.names[side], score(mean)))
    });
    let answers = app.watch_any(move || Some(About::new(run.get()?, question.get()?)));
    let attempts =
        answers.part(|answers| answers.checks.first().map(|check| check.answers.clone()).unwrap_or_default());

    let shown = Memo::new(move || {
        let attempts = attempts.read();
        match picked.get() {
            Some(key) if attempts.iter().any(|attempt| attempt.key == key) => Some(key),
            // The middle answer stands for the check better than its best one would.
            _ => attempts.get(attempts.len() / 2).map(|attempt| attempt.key.clone()),
        }
    });
    let transcript =
        app.watch_any(move || Some(About::new(run.get()?, ReadTranscript { key: shown.get()?, is_raw: false })));
    let shown_transcript = Memo::new(move || transcript.get());

    let attempt_button = move |attempt| view! { <AttemptButton attempt shown pick /> };
    let content = move || {
        let transcript = shown_transcript.get()?;
        Some(view! {
            {reward_sum(&transcript)}
            {conversation(&transcript.conversation, &[], RwSignal::new(PAGE_TURNS))}
            {transcript.reference.clone().map(reference)}
        })
    };
    view! {
        <div>
            <h3 dir="auto">{move || heading.get()}</h3>
            <div class="attempts">{move || attempts.get().into_iter().map(attempt_button).collect_view()}</div>
            {failure(answers.failure)}
            {failure(transcript.failure)}
            {content}
        </div>
    }
}

#[component]
fn AttemptButton(
    attempt: RolloutExcerpt,
    shown: Memo<Option<RolloutKey>>,
    pick: Callback<RolloutKey>,
) -> impl IntoView {
    let RolloutExcerpt { key, outcome, .. } = attempt;
    let label = format!("Attempt {}: {}", key.attempt + 1, describe_outcome(outcome));
    let key = StoredValue::new(key);
    let is_shown = move || shown.get() == Some(key.get_value());
    let pick = move |_| pick.run(key.get_value());
    view! {
        <button type="button" aria-label=label aria-pressed=move || is_shown().to_string() on:click=pick>
            <RewardChip outcome />
        </button>
    }
}
