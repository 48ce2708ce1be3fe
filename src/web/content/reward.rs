//! A reward as a CSS class on the colour ramp, and in words, since colour is never the only signal.

use crate::analysis::curves::Scale;
use crate::base::figures::score;
use crate::engine::queries::excerpt::Outcome;

/// From zero, which is loud, through a quiet fourth shade to the top of the scale.
const RAMP: [&str; 11] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10"];
const QUIET_SHADE: usize = 3;
pub const RAMP_SAMPLES: [&str; 6] = ["r0", "r2", "r4", "r6", "r8", "r10"];
/// Milder than a reward below zero, since half of all advantages are.
const DISADVANTAGE_RAMP: [&str; 4] = ["behind n0", "behind n1", "behind n2", "behind n3"];
/// From just under zero to the bottom of the scale.
const NEGATIVE_RAMP: [&str; 4] = ["negative", "negative n1", "negative n2", "negative n3"];

fn ramp_range(scale: Scale) -> [f64; 2] {
    scale.least_penalty.map_or([0.0, scale.top], |highest| [scale.bottom, highest])
}

pub fn ramp_class(reward: Option<f64>, scale: Scale) -> &'static str {
    let Some(reward) = reward else { return "unscored" };
    let [low, high] = ramp_range(scale);
    if reward < 0.0 && scale.least_penalty.is_none() {
        let depth = reward / scale.bottom.min(reward);
        let shade = (depth * NEGATIVE_RAMP.len() as f64) as usize;
        NEGATIVE_RAMP[shade.min(NEGATIVE_RAMP.len() - 1)]
    } else {
        let darkest = RAMP.len() - 1;
        let shade = ((reward - low) / (high - low) * darkest as f64).round() as usize;
        RAMP[shade.min(darkest)]
    }
}

/// Green above zero and red below. `largest` is the size of the largest among those that it is seen beside.
pub fn advantage_class(advantage: Option<f64>, largest: f64) -> &'static str {
    let Some(advantage) = advantage else { return "unscored" };
    let size = (advantage.abs() / largest.max(f64::MIN_POSITIVE)).min(1.0);
    if advantage < 0.0 {
        DISADVANTAGE_RAMP[((size * DISADVANTAGE_RAMP.len() as f64) as usize).min(DISADVANTAGE_RAMP.len() - 1)]
    } else {
        RAMP[QUIET_SHADE + (size * (RAMP.len() - 1 - QUIET_SHADE) as f64).round() as usize]
    }
}

/// What stands at each end of the key to the ramp.
pub fn ramp_ends(scale: Scale) -> [String; 2] {
    let [low, high] = ramp_range(scale);
    [if low == 0.0 { "0".into() } else { score(low) }, score(high)]
}

pub fn outcome_class(outcome: Outcome, scale: Scale) -> String {
    let mut class = ramp_class(outcome.reward, scale).to_string();
    if outcome.errored {
        class += " errored";
    }
    if outcome.superseded {
        class += " superseded";
    }
    class
}

pub fn describe_outcome(outcome: Outcome) -> String {
    let mut words = match outcome.reward {
        Some(reward) => format!("reward {}", score(reward)),
        None => "not scored".into(),
    };
    if outcome.errored {
        words += ", with an error";
    }
    if outcome.superseded {
        words += ", redone after a restart and not counted";
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classes<const N: usize>(bottom: f64, top: f64, rewards: [f64; N]) -> [&'static str; N] {
        rewards.map(|reward| ramp_class(Some(reward), Scale { top, bottom, ..Scale::UNIT }))
    }

    #[test]
    fn the_ramp_runs_from_zero_to_the_top_of_the_scale() {
        assert_eq!(classes(0.0, 1.0, [0.0, 0.04, 0.06, 0.5, 1.0, 7.0]), ["r0", "r0", "r1", "r5", "r10", "r10"]);
        assert_eq!(classes(0.0, 10.0, [1.0, 10.0]), ["r1", "r10"]);
        assert_eq!(classes(0.0, 0.0, [0.0, 1.0]), ["r0", "r10"]);
    }

    #[test]
    fn negative_rewards_have_a_ramp_of_their_own() {
        assert_eq!(classes(-4.0, 1.0, [-0.1, -1.0, -2.5, -4.0]), NEGATIVE_RAMP);
        assert_eq!(classes(0.0, 1.0, [-0.1, -0.0]), ["negative n3", "r0"]);
    }

    #[test]
    fn rewards_that_are_all_penalties_span_the_whole_ramp() {
        let classes = |rewards: [f64; 3]| {
            let scale = Scale::of_values(rewards.into_iter(), None);
            rewards.map(|reward| ramp_class(Some(reward), scale))
        };
        assert_eq!(classes([-9.0, -5.0, -1.0]), ["r0", "r5", "r10"]);
        assert_eq!(classes([-1.0, -1.0, -1.0]), ["negative n3"; 3]);
        assert_eq!(classes([-1.0, -1.0, 0.0]), ["negative n3", "negative n3", "r0"]);
    }

    #[test]
    fn no_advantage_is_quiet_and_no_failure() {
        let classes = [-2.0, -0.1, 0.0, 2.0].map(|advantage| advantage_class(Some(advantage), 2.0));
        assert_eq!(classes, ["behind n3", "behind n0", "r3", "r10"]);
        assert_eq!(advantage_class(Some(0.0), 0.0), "r3");
    }

    #[test]
    fn an_outcome_says_all_that_its_colour_does() {
        let scale = Scale::UNIT;
        let plain = Outcome { reward: Some(0.5), errored: false, superseded: false };
        assert_eq!(outcome_class(plain, scale), "r5");
        assert_eq!(describe_outcome(plain), "reward 0.50");
        let failed = Outcome { reward: None, errored: true, superseded: true };
        assert_eq!(outcome_class(failed, scale), "unscored errored superseded");
        assert_eq!(describe_outcome(failed), "not scored, with an error, redone after a restart and not counted");
    }
}
