//! A reward as the sum of its parts, and never an equation that is false.

use leptos::prelude::*;

use crate::base::figures::{fixed, score};
use crate::engine::queries::transcript::{Sum, Transcript};

pub fn reward_sum(transcript: &Transcript) -> AnyView {
    let part = |before: &'static str, figure: String, name: &str| {
        view! { {before}<span class="term"><b>{figure}</b>" ("<bdi>{name.to_string()}</bdi>")"</span> }
    };
    let unscored = transcript.unscored_components.join(", ");
    let unscored = (!unscored.is_empty()).then(|| view! { <p class="hint">{format!("Not scored: {unscored}.")}</p> });
    if let (Sum::Holds { decimals }, Some(total), [_, ..]) =
        (transcript.sum, transcript.outcome.reward, &transcript.components[..])
    {
        let term = |(nth, (name, value)): (usize, &(String, f64))| match (nth, *value < 0.0) {
            (0, _) => part("", fixed(*value, decimals), name),
            (_, is_negative) => part(if is_negative { " − " } else { " + " }, fixed(value.abs(), decimals), name),
        };
        let terms = transcript.components.iter().enumerate().map(term).collect_view();
        return view! { <p class="sum">{terms}" "<span class="term">"= "<b>{fixed(total, decimals)}</b></span></p>{unscored} }.into_any();
    }
    let total = transcript.outcome.reward;
    let remark = match transcript.sum {
        _ if transcript.components.is_empty() || total.is_none() => None,
        Sum::Differs { parts_total } => {
            let shown =
                if Some(score(parts_total)) == total.map(score) { fixed(parts_total, 6) } else { score(parts_total) };
            Some(format!(
                "The parts add up to {shown}, not to the reward. It may weight them, or hold more than they show."
            ))
        }
        _ => Some("The parts add up to the reward before they are rounded.".into()),
    };
    let parts = transcript
        .components
        .iter()
        .enumerate()
        .map(|(nth, (name, value))| part(if nth == 0 { "" } else { ", " }, score(*value), name));
    view! {
        <p class="sum">{total.map_or("Not scored".into_any(), |total| view! { "Reward "<b>{score(total)}</b> }.into_any())}</p>
        {(!transcript.components.is_empty()).then(|| view! { <p class="parts">"Parts: "{parts.collect_view()}</p> })}
        {remark.map(|remark| view! { <p class="hint">{remark}</p> })}
        {unscored}
    }
    .into_any()
}
