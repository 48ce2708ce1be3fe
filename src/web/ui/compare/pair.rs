//! Both runs' transcripts for one question, side by side.

use leptos::prelude::*;

use crate::base::figures::score;
use crate::engine::queries::answers::QuestionAnswers;
use crate::engine::queries::compare::Compared;
use crate::engine::queries::excerpt::RolloutExcerpt;
use crate::engine::queries::transcript::ReadTranscript;
use crate::engine::{About, RunId};
use crate::web::ui::app::app;
use crate::web::ui::inspector::{SidePanel, conversation, reference, reward_sum};
use crate::web::ui::memo::Memo;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{RewardChip, describe_outcome, failure};

const MAX_ANSWERS: usize = 32;

#[component]
pub fn PairPanel(compared: QueryResult<Compared>, against: Memo<Option<RunId>>) -> impl IntoView {
    let app = app();
    let shown = app.of_summary(|summary| Some(summary.line.id));
    let title = compared.part(|compared| compared.pair.as_ref().map(|pair| pair.question.clone()).unwrap_or_default());
    view! {
        <SidePanel title controls=().into_any() close=move || app.navigate(|view| view.pair.clear())>
            <div class="beside"><Side compared side=0 run=shown /><Side compared side=1 run=against /></div>
        </SidePanel>
    }
}

#[component]
fn Side(compared: QueryResult<Compared>, side: usize, run: Memo<Option<RunId>>) -> impl IntoView {
    let app = app();
    let subject = Memo::new(move || {
        let compared = compared.get()?;
        let pair = compared.pair.as_ref()?;
        Some((
            pair.ids[side].clone(),
            compared.steps[side]?,
            format!("{} · mean {}", compared.view.names[side], score(pair.means[side])),
        ))
    });
    let answers = app.watch_any(move || {
        let (prompt, step, _) = subject.get()?;
        Some(About { run: run.get()?, query: QuestionAnswers { prompt, step: Some(step), limit: MAX_ANSWERS } })
    });
    let excerpt_rows =
        answers.part(|answers| answers.checks.first().map(|check| check.answers.clone()).unwrap_or_default());
    let picked = RwSignal::new(None);
    // The middle answer stands for the check better than its best one would.
    let shown = Memo::new(move || {
        let excerpt_rows = excerpt_rows.read();
        picked
            .get()
            .filter(|key| excerpt_rows.iter().any(|excerpt_row| excerpt_row.key == *key))
            .or_else(|| Some(excerpt_rows.get(excerpt_rows.len() / 2)?.key.clone()))
    });
    let transcript = app
        .watch_any(move || Some(About { run: run.get()?, query: ReadTranscript { key: shown.get()?, is_raw: false } }));
    let read = Memo::new(move || transcript.get());
    let choice = move |RolloutExcerpt { key, outcome, .. }| {
        let (label, key) =
            (format!("Attempt {}: {}", key.attempt + 1, describe_outcome(outcome)), StoredValue::new(key));
        view! {
            <button type="button" aria-label=label aria-pressed=move || (shown.get() == Some(key.get_value())).to_string() on:click=move |_| picked.set(Some(key.get_value()))>
                <RewardChip outcome />
            </button>
        }
    };
    view! {
        <div>
            <h3 dir="auto">{move || subject.get().map(|(_, _, title)| title)}</h3>
            <div class="attempts">{move || excerpt_rows.get().into_iter().map(choice).collect_view()}</div>
            {failure(answers.failure)}
            {failure(transcript.failure)}
            {move || read.get().map(|transcript| view! { {reward_sum(&transcript)}{conversation(&transcript.conversation, &[])}{transcript.reference.clone().map(reference)} })}
        </div>
    }
}
