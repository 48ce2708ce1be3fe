//! A reward and its components: as an equation when they add up to it, and as a list when they do not.

use leptos::prelude::*;

use crate::base::figures::{fixed, score, signed};
use crate::engine::queries::transcript::{Sum, Transcript};
use crate::run::advantage::Advantage;

pub fn reward_sum(transcript: &Transcript) -> AnyView {
    let unscored = transcript.unscored_components.join(", ");
    let unscored = (!unscored.is_empty()).then(|| hint(format!("Not scored: {unscored}.")));
    let components = &transcript.components;
    if let ([(name, _)], Sum::Holds { .. }, Some(total)) = (&components[..], transcript.sum, transcript.outcome.reward)
    {
        return view! {
            <p class="sum">"Reward "<b>{score(total)}</b>", from "<bdi>{name.clone()}</bdi></p>
            {unscored}
        }
        .into_any();
    }
    if let Sum::Holds { decimals } = transcript.sum
        && let Some(total) = transcript.outcome.reward
        && !components.is_empty()
    {
        return view! {
            {equation(components, total, decimals)}
            {unscored}
        }
        .into_any();
    }
    let total = match transcript.outcome.reward {
        Some(total) => view! {
            "Reward "
            <b>{score(total)}</b>
        }
        .into_any(),
        None => "Not scored".into_any(),
    };
    view! {
        <p class="sum">{total}</p>
        {(!components.is_empty()).then(|| component_list(components))}
        {why_no_equation(transcript).map(hint)}
        {unscored}
    }
    .into_any()
}

pub fn advantage_text(advantage: Advantage) -> String {
    let source = if matches!(advantage, Advantage::Logged(_)) { "logged " } else { "" };
    format!("{source}advantage {}", signed(advantage.value()))
}

pub(super) fn advantage_line(transcript: &Transcript) -> Option<AnyView> {
    let advantage = transcript.advantage?;
    let source = match advantage {
        Advantage::Logged(_) => ", as the trainer logged it".into(),
        Advantage::Computed { group_mean, .. } => {
            format!(": its reward minus {}, the mean of its group of {}", score(group_mean), transcript.group_size)
        }
    };
    Some(view! { <p class="advantage">"Advantage "<b>{signed(advantage.value())}</b>{source}</p> }.into_any())
}

fn equation(components: &[(String, f64)], total: f64, decimals: usize) -> AnyView {
    let mut terms = Vec::new();
    for (name, value) in components {
        if terms.is_empty() {
            terms.push(term("", fixed(*value, decimals), name));
        } else {
            let operator = if *value < 0.0 { " − " } else { " + " };
            terms.push(term(operator, fixed(value.abs(), decimals), name));
        }
    }
    view! { <p class="sum">{terms}" "<span class="term">"= "<b>{fixed(total, decimals)}</b></span></p> }.into_any()
}

pub(super) fn component_list(components: &[(String, f64)]) -> AnyView {
    let mut terms = Vec::new();
    for (name, value) in components {
        let separator = if terms.is_empty() { "" } else { ", " };
        terms.push(term(separator, score(*value), name));
    }
    view! { <p class="parts">"Parts: "{terms}</p> }.into_any()
}

fn term(separator: &'static str, figure: String, name: &str) -> AnyView {
    view! {
        {separator}
        <span class="term">
            <b>{figure}</b>
            " ("
            <bdi>{name.to_string()}</bdi>
            ")"
        </span>
    }
    .into_any()
}

fn hint(text: String) -> AnyView {
    view! { <p class="hint">{text}</p> }.into_any()
}

fn why_no_equation(transcript: &Transcript) -> Option<String> {
    let total = transcript.outcome.reward?;
    if transcript.components.is_empty() {
        return None;
    }
    let Sum::Differs { parts_total } = transcript.sum else {
        return Some("The parts add up to the reward before they are rounded.".into());
    };
    // With more decimals when the two would look the same.
    let shown = if score(parts_total) == score(total) { fixed(parts_total, 6) } else { score(parts_total) };
    Some(format!("The parts add up to {shown}, not to the reward. It may weight them, or hold more than they show."))
}
