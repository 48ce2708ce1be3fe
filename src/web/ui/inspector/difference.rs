//! Two answers to one prompt, side by side, with the words that changed marked.

use leptos::prelude::*;

use super::{SidePanel, reference};
use crate::analysis::diff::Edit;
use crate::base::figures::counted;
use crate::engine::RolloutKey;
use crate::engine::queries::attempts::StepAttempts;
use crate::engine::queries::difference::{AnswerDiff, Difference};
use crate::run::excerpt;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{RewardChip, Select, button, failure};

/// A passage is a stretch of words that were all kept, all removed or all added.
const PAGE_PASSAGES: usize = 2000;
const MAX_PASSAGE_CHARS: usize = 20_000;
const COARSE_HINT: &str = "These differ too much to match word by word, so a stretch is shown as replaced whole.";

/// Its value is its index in the engine's pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Before = 0,
    After = 1,
}

/// A button that opens the difference between two rollouts.
pub fn compare_button(app: App, class: &'static str, label: &'static str, [before, after]: [RolloutKey; 2]) -> AnyView {
    button(class, label, move || {
        app.navigate(|view| {
            view.before = Some(before.clone());
            view.rollout = Some(after.clone());
        });
    })
}

#[component]
pub fn DifferencePanel() -> impl IntoView {
    let app = app();
    let keys = app.of_view(|view| Some([view.before.clone()?, view.rollout.clone()?]));
    let result = app.watch(move || keys.get().map(Difference));
    let difference = result.part(|difference| Some(difference.clone()));
    let steps = result.part(|difference| difference.steps.clone());
    let limit = RwSignal::new(PAGE_PASSAGES);

    let question = move || difference.read().as_ref().map(|difference| difference.question.clone());
    let more_button = move || {
        let left = difference.read().as_ref()?.diff.runs.len().saturating_sub(limit.get());
        let label = format!("Show more ({} left)", counted(left, "passage"));
        (left > 0).then(|| button("button more", label, move || limit.update(|limit| *limit += PAGE_PASSAGES)))
    };
    let footer = move || {
        let difference = difference.get()?;
        let hint = difference.diff.is_coarse.then(|| view! { <p class="hint">{COARSE_HINT}</p> });
        Some(view! {
            {hint}
            {difference.reference.map(reference)}
        })
    };
    let close = move || app.navigate(|view| view.before = None);
    view! {
        <SidePanel title="What changed" controls=().into_any() close>
            {failure(result.failure)}
            <p class="question" dir="auto">
                {question}
            </p>
            <div class="beside">
                <Answer side=Side::Before keys difference steps limit />
                <Answer side=Side::After keys difference steps limit />
            </div>
            {more_button}
            {footer}
        </SidePanel>
    }
}

/// One of the two answers, with the controls that choose it.
#[component]
fn Answer(
    side: Side,
    keys: Memo<Option<[RolloutKey; 2]>>,
    difference: Memo<Option<AnswerDiff>>,
    steps: Memo<Vec<StepAttempts>>,
    limit: RwSignal<usize>,
) -> impl IntoView {
    let app = app();
    let key = move || keys.get().map(|keys| keys[side as usize].clone()).unwrap_or_default();
    let show = move |key: RolloutKey| {
        app.navigate(|view| match side {
            Side::Before => view.before = Some(key),
            Side::After => view.rollout = Some(key),
        });
    };

    let step_options = Signal::derive(move || steps.read().iter().map(|each| format!("Step {}", each.step)).collect());
    let step_index =
        Signal::derive(move || steps.read().binary_search_by_key(&key().step, |each| each.step).unwrap_or(0));
    let choose_step = move |index: usize| {
        let step = steps.read_untracked()[index].step;
        show(RolloutKey { step, attempt: 0, ..untrack(key) });
    };
    let attempt_options = Signal::derive(move || {
        let attempts = steps.read().get(step_index.get()).map_or(0, |each| each.attempts);
        (1..=attempts).map(|number| format!("attempt {number}")).collect()
    });
    let attempt = Signal::derive(move || key().attempt);
    let choose_attempt = move |attempt: usize| show(RolloutKey { attempt, ..untrack(key) });

    let reward = move || {
        let outcome = difference.read().as_ref()?.outcomes[side as usize];
        Some(view! { <RewardChip outcome /> })
    };
    let text = move || difference.read().as_ref().map(|difference| marked_passages(difference, side, limit.get()));
    let position = if side == Side::Before { "left" } else { "right" };
    view! {
        <div>
            <div class="together">
                {reward}
                <Select
                    label=format!("Step on the {position}")
                    options=step_options
                    chosen=step_index
                    choose=choose_step
                />
                <Select
                    label=format!("Attempt on the {position}")
                    options=attempt_options
                    chosen=attempt
                    choose=choose_attempt
                />
            </div>
            <div class="turn">
                <div class="text" dir="auto">
                    {text}
                </div>
            </div>
        </div>
    }
}

fn marked_passages(difference: &AnswerDiff, side: Side, limit: usize) -> Vec<AnyView> {
    let passage = |(edit, text): &(Edit, String)| {
        let text = excerpt(text, MAX_PASSAGE_CHARS);
        match (edit, side) {
            (Edit::Same, _) => Some(text.into_any()),
            (Edit::Removed, Side::Before) => Some(view! { <del>{text}</del> }.into_any()),
            (Edit::Added, Side::After) => Some(view! { <ins>{text}</ins> }.into_any()),
            _ => None,
        }
    };
    difference.diff.runs.iter().take(limit).filter_map(passage).collect()
}
