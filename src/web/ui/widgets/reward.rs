//! A reward as a colour and a mark. Colour is never the only signal.

use leptos::prelude::*;

use crate::analysis::curves::Scale;
use crate::base::figures::score;
use crate::engine::queries::excerpt::Outcome;
use crate::web::ui::app::app;

const RAMP: [&str; 11] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10"];
const NEGATIVE: [&str; 4] = ["negative", "negative n1", "negative n2", "negative n3"];

pub fn ramp_class(reward: Option<f64>, scale: Scale) -> &'static str {
    match reward {
        None => "unscored",
        Some(reward) if reward < 0.0 => NEGATIVE[((reward / scale.bottom.min(reward) * 4.0) as usize).min(3)],
        Some(reward) => RAMP[((reward / scale.top * 10.0).round() as usize).min(10)],
    }
}

pub fn outcome_class(outcome: Outcome, scale: Scale) -> String {
    let mark = |is: bool, class| if is { class } else { "" };
    [ramp_class(outcome.reward, scale), mark(outcome.errored, " errored"), mark(outcome.superseded, " superseded")]
        .concat()
}

pub fn describe_outcome(outcome: Outcome) -> String {
    let reward = outcome.reward.map_or("not scored".into(), |reward| format!("reward {}", score(reward)));
    let note = |is: bool, note| if is { note } else { "" };
    [
        &reward,
        note(outcome.errored, ", with an error"),
        note(outcome.superseded, ", redone after a restart and not counted"),
    ]
    .concat()
}

#[component]
pub fn RewardChip(outcome: Outcome) -> impl IntoView {
    let app = app();
    let is_plain = outcome.reward.is_some() && !outcome.errored;
    view! {
        <span class=move || format!("chip {}", outcome_class(outcome, app.scale())) data-tip=(!is_plain).then(|| describe_outcome(outcome))>
            {outcome.reward.map_or("n/a".into(), score)}
            {outcome.errored.then(|| view! { <span class="visually-hidden">" with an error"</span> })}
        </span>
    }
}
