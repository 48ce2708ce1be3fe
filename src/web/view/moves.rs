//! Where the inspector's arrow keys lead, among the rollouts of one prompt.

use crate::engine::RolloutKey;
use crate::engine::queries::attempts::StepAttempts;
use crate::run::Split;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    EarlierStep,
    LaterStep,
    PreviousAttempt,
    NextAttempt,
}

impl Move {
    /// `key` is as `KeyboardEvent.key` gives it.
    pub fn of_key(key: &str) -> Option<Self> {
        match key {
            "ArrowLeft" => Some(Self::EarlierStep),
            "ArrowRight" => Some(Self::LaterStep),
            "ArrowUp" => Some(Self::PreviousAttempt),
            "ArrowDown" => Some(Self::NextAttempt),
            _ => None,
        }
    }
}

/// A prompt, and the steps at which it has rollouts, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct PromptSteps {
    pub split: Split,
    pub prompt: String,
    pub steps: Vec<StepAttempts>,
}

impl PromptSteps {
    /// `None` at an edge, or when `from` is of another prompt.
    pub fn neighbour(&self, from: &RolloutKey, direction: Move) -> Option<RolloutKey> {
        if from.split != self.split || from.prompt != self.prompt {
            return None;
        }
        let position = self.steps.binary_search_by_key(&from.step, |each| each.step).ok()?;
        let at_step = |position: usize| {
            let StepAttempts { step, attempts } = *self.steps.get(position)?;
            Some(RolloutKey { step, attempt: from.attempt.min(attempts.checked_sub(1)?), ..from.clone() })
        };
        let at_attempt = |attempt: usize| RolloutKey { attempt, ..from.clone() };
        match direction {
            Move::EarlierStep => at_step(position.checked_sub(1)?),
            Move::LaterStep => at_step(position + 1),
            Move::PreviousAttempt => from.attempt.checked_sub(1).map(at_attempt),
            Move::NextAttempt if from.attempt + 1 < self.steps[position].attempts => Some(at_attempt(from.attempt + 1)),
            Move::NextAttempt => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Step;

    fn key(step: Step, attempt: usize) -> RolloutKey {
        RolloutKey { split: Split::Train, prompt: "p".into(), step, attempt }
    }

    /// Four attempts at step 10, and two at step 30.
    fn press(arrow: &str, from: RolloutKey) -> Option<RolloutKey> {
        let steps = vec![StepAttempts { step: 10, attempts: 4 }, StepAttempts { step: 30, attempts: 2 }];
        PromptSteps { split: Split::Train, prompt: "p".into(), steps }.neighbour(&from, Move::of_key(arrow).unwrap())
    }

    #[test]
    fn another_step_keeps_the_attempt_or_takes_its_last() {
        assert_eq!(press("ArrowLeft", key(30, 1)), Some(key(10, 1)));
        assert_eq!(press("ArrowRight", key(10, 3)), Some(key(30, 1)));
    }

    #[test]
    fn up_and_down_stay_within_the_step() {
        assert_eq!(press("ArrowUp", key(10, 2)), Some(key(10, 1)));
        assert_eq!(press("ArrowDown", key(10, 2)), Some(key(10, 3)));
    }

    #[test]
    fn no_move_wraps_around() {
        assert_eq!(press("ArrowLeft", key(10, 0)), None);
        assert_eq!(press("ArrowUp", key(10, 0)), None);
        assert_eq!(press("ArrowRight", key(30, 1)), None);
        assert_eq!(press("ArrowDown", key(30, 1)), None);
    }

    #[test]
    fn a_rollout_from_elsewhere_has_no_neighbour() {
        assert_eq!(press("ArrowDown", key(20, 0)), None);
        assert_eq!(press("ArrowDown", RolloutKey { prompt: "q".into(), ..key(10, 0) }), None);
        assert_eq!(press("ArrowDown", RolloutKey { split: Split::Eval, ..key(10, 0) }), None);
    }
}
