//! The attempts of one group side by side, the best paid first.

use leptos::prelude::*;

use super::reward::{advantage_text, component_list};
use super::{SidePanel, length_text, reference};
use crate::base::figures::{count, counted, score, signed};
use crate::engine::queries::group::{GroupView, Member, ReadGroup, WhatIfScore};
use crate::web::ui::app::app;
use crate::web::ui::widgets::{RewardChip, TextKind, button, failure, folded, pill};

const PAGE: usize = 16;

#[component]
pub fn GroupPanel(needles: Signal<Vec<String>>) -> impl IntoView {
    let app = app();
    let key = app.of_view(|view| view.rollout.clone());
    let what_if = app.of_view(|view| view.what_if.clone());
    let limit = RwSignal::new(PAGE);
    let result = app.watch(move || Some(ReadGroup { key: key.get()?, what_if: what_if.get(), limit: limit.get() }));
    let group = result.part(|group| Some(group.clone()));
    let title = Signal::derive(move || {
        let size = group.read().as_ref().map(|group| format!(" · {}", counted(group.size, "attempt")));
        key.get().map(|key| format!("Step {}{}", key.step, size.unwrap_or_default())).unwrap_or_default()
    });
    let content = move || {
        let GroupView { question, reference: expected, size, members } = group.get()?;
        let left = size - members.len();
        let show_more = move || limit.update(|limit| *limit += PAGE);
        let has_what_if = members.iter().any(|member| member.what_if.is_some());
        let formula = format!("What if the reward were {}, on the same answers.", what_if.get_untracked());
        let needles = needles.get();
        Some(view! {
            <div class="question">{folded(question, &needles, TextKind::Prose)}</div>
            {expected.map(reference)}
            {has_what_if.then(|| view! { <p class="hint">{formula}</p> })}
            <ol class="beside group">{members.into_iter().map(|each| member(each, &needles)).collect_view()}</ol>
            {(left > 0).then(|| button("button more", format!("Show more ({} left)", count(left)), show_more))}
        })
    };
    let close = move || app.navigate(|view| view.shows_group = false);
    view! {
        <SidePanel title controls=().into_any() close>
            {failure(result.failure)}
            {content}
        </SidePanel>
    }
}

fn member(member: Member, needles: &[String]) -> AnyView {
    let app = app();
    let Member { key, outcome, advantage, length, components, what_if, text } = member;
    let label = format!("Attempt {}", key.attempt + 1);
    let is_current = app.view.read_untracked().rollout.as_ref() == Some(&key);
    let open = move || {
        app.navigate(|view| {
            view.rollout = Some(key.clone());
            view.shows_group = false;
        });
    };
    let what_if = what_if.map(|WhatIfScore { reward, advantage }| {
        pill("info", format!("What if: {}, advantage {}", score(reward), signed(advantage)))
    });
    view! {
        <li class="turn" aria-current=is_current.then_some("true")>
            <div class="together">
                <RewardChip outcome />
                {advantage.map(|advantage| view! { <b>{advantage_text(advantage)}</b> })}
                <span class="muted">{length_text(length)}</span>
                <span class="last">{button("link", label, open)}</span>
            </div>
            {what_if}
            {(!components.is_empty()).then(|| component_list(&components))}
            {folded(text, needles, TextKind::Prose)}
        </li>
    }
    .into_any()
}
