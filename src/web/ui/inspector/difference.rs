//! Two answers to one prompt, side by side, with the words that changed marked.

use leptos::prelude::*;

use super::{SidePanel, reference};
use crate::analysis::diff::Edit;
use crate::base::figures::counted;
use crate::engine::RolloutKey;
use crate::engine::queries::attempts::StepAttempts;
use crate::engine::queries::difference::{AnswerDiff, Difference};
use crate::web::content::passages::{Passage, fitting, passages};
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{LongText, RewardChip, Select, TextKind, button, failure, folded};

/// How much is shown of the start at first, and of the end, where the answer is.
const PAGE_BYTES: usize = 120_000;
const END_BYTES: usize = 12_000;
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
    let limit = RwSignal::new(PAGE_BYTES);

    let question = move || difference.read().as_ref().map(|found| folded(found.question.clone(), &[], TextKind::Prose));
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
            <div class="question">{question}</div>
            <div class="beside">
                <Answer side=Side::Before keys difference steps limit />
                <Answer side=Side::After keys difference steps limit />
            </div>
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
    let text = move || difference.read().as_ref().map(|difference| marked_passages(difference, side, limit));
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

/// `limit` is how many bytes are shown from the start.
fn marked_passages(difference: &AnswerDiff, side: Side, limit: RwSignal<usize>) -> Vec<AnyView> {
    let all = passages(&difference.diff.runs);
    let (start, rest) = all.split_at(fitting(all.iter(), limit.get()));
    let (hidden, end) = rest.split_at(rest.len() - fitting(rest.iter().rev(), END_BYTES));
    let passage = |passage: &Passage| match (passage.clone(), side) {
        (Passage::Shown(Edit::Same, text), _) => Some(text.into_any()),
        (Passage::Shown(Edit::Removed, text), Side::Before) => Some(view! { <del>{text}</del> }.into_any()),
        (Passage::Shown(Edit::Added, text), Side::After) => Some(view! { <ins>{text}</ins> }.into_any()),
        (Passage::Shown(..), _) => None,
        (Passage::Folded(text), _) => Some(equal_stretch(text)),
    };
    let label = format!("Show more ({} left)", counted(hidden.len(), "passage"));
    let gap = (!hidden.is_empty()).then(|| button("link gap", label, move || limit.update(|limit| *limit *= 3)));
    start.iter().filter_map(passage).chain(gap).chain(end.iter().filter_map(passage)).collect()
}

fn equal_stretch(text: String) -> AnyView {
    let is_open = RwSignal::new(false);
    let label = format!("{} the same in both", counted(text.chars().count(), "character"));
    let content = move || {
        if is_open.get() {
            view! { <LongText text=text.clone() class="unfolded" /> }.into_any()
        } else {
            button("link gap", label.clone(), move || is_open.set(true))
        }
    };
    content.into_any()
}
