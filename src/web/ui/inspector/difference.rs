//! Two answers to one prompt, side by side, with the words that changed marked.

use leptos::prelude::*;

use super::{SidePanel, reference};
use crate::analysis::diff::Edit;
use crate::base::figures::counted;
use crate::engine::RolloutKey;
use crate::engine::queries::difference::{AnswerDiff, Difference};
use crate::run::excerpt;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{RewardChip, Select, button, failure};

const PAGE_RUNS: usize = 2000;
const MAX_RUN_CHARS: usize = 20_000;

/// A button that opens a pair.
pub fn compare_button(app: App, class: &'static str, label: &'static str, [before, after]: [RolloutKey; 2]) -> AnyView {
    button(class, label, move || {
        app.navigate(|view| (view.before, view.rollout) = (Some(before.clone()), Some(after.clone())))
    })
}

#[component]
pub fn DifferencePanel() -> impl IntoView {
    let app = app();
    let keys = app.of_view(|view| view.before.clone().zip(view.rollout.clone()).map(<[RolloutKey; 2]>::from));
    let differed = app.watch(move || keys.get().map(Difference));
    let (shown, steps, limit) = (
        differed.part(|differed| Some(differed.clone())),
        differed.part(|differed| differed.steps.clone()),
        RwSignal::new(PAGE_RUNS),
    );
    let side = move |side: usize| {
        let key = move || keys.get().map(|keys| keys[side].clone()).unwrap_or_default();
        let set = move |step, attempt| {
            app.navigate(|view| {
                *if side == 0 { &mut view.before } else { &mut view.rollout } =
                    Some(RolloutKey { step, attempt, ..untrack(key) })
            })
        };
        let at = Signal::derive(move || steps.read().binary_search_by_key(&key().step, |each| each.step).unwrap_or(0));
        let attempts = Signal::derive(move || {
            (1..=steps.read().get(at.get()).map_or(0, |each| each.attempts))
                .map(|nth| format!("attempt {nth}"))
                .collect()
        });
        let which = ["left", "right"][side];
        view! {
            <div>
                <div class="together">
                    {move || shown.read().as_ref().map(|differed| view! { <RewardChip outcome=differed.outcomes[side] /> })}
                    <Select label=format!("Step on the {which}") options=Signal::derive(move || steps.read().iter().map(|each| format!("Step {}", each.step)).collect())
                        chosen=at choose=move |at: usize| set(steps.read_untracked()[at].step, 0) />
                    <Select label=format!("Attempt on the {which}") options=attempts chosen=Signal::derive(move || key().attempt)
                        choose=move |attempt: usize| set(untrack(key).step, attempt) />
                </div>
                <div class="turn"><div class="text" dir="auto">{move || shown.read().as_ref().map(|differed| words(differed, side, limit.get()))}</div></div>
            </div>
        }
    };
    let hidden =
        move || shown.read().as_ref().map_or(0, |differed| differed.diff.runs.len().saturating_sub(limit.get()));
    view! {
        <SidePanel title="What changed" controls=().into_any() close=move || app.navigate(|view| view.before = None)>
            {failure(differed.failure)}
            <p class="question" dir="auto">{move || shown.read().as_ref().map(|differed| differed.question.clone())}</p>
            <div class="beside">{side(0)}{side(1)}</div>
            {move || (hidden() > 0).then(|| button("button more", format!("Show more ({} left)", counted(hidden(), "passage")), move || limit.update(|limit| *limit += PAGE_RUNS)))}
            {move || shown.get().map(|differed| view! {
                {differed.diff.is_coarse.then(|| view! { <p class="hint">"These differ too much to match word by word, so a stretch is shown as replaced whole."</p> })}
                {differed.reference.map(reference)}
            })}
        </SidePanel>
    }
}

fn words(differed: &AnswerDiff, side: usize, limit: usize) -> Vec<AnyView> {
    let run = |(edit, text): &(Edit, String)| {
        let text = excerpt(text, MAX_RUN_CHARS);
        match (edit, side) {
            (Edit::Same, _) => Some(text.into_any()),
            (Edit::Removed, 0) => Some(view! { <del>{text}</del> }.into_any()),
            (Edit::Added, 1) => Some(view! { <ins>{text}</ins> }.into_any()),
            _ => None,
        }
    };
    differed.diff.runs.iter().take(limit).filter_map(run).collect()
}
