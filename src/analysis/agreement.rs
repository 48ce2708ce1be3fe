//! How often the grader agrees with a reader's marks of right and wrong.

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use crate::run::Run;
use crate::run::marks::{Judgement, Mark};
use crate::select::filter::{compare, round_bound};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    /// The grader is taken to call an answer right from this reward on.
    pub min_reward: f64,
    pub agreed: usize,
    /// Marked wrong.
    pub paid_wrongly: usize,
    /// Marked right.
    pub refused_wrongly: usize,
}

impl Agreement {
    /// `marks` come with the positions of their rollouts. An unscored rollout is left out.
    pub fn of(run: &Run, scale: Scale, marks: &[(u32, &Mark)]) -> Self {
        let mut agreement = Self { min_reward: round_bound(scale.middle()), ..Self::default() };
        for &(position, mark) in marks {
            let Some((judgement, reward)) = mark.judgement.zip(run.rollouts[position as usize].reward) else {
                continue;
            };
            match (judgement, compare(reward, agreement.min_reward).is_ge()) {
                (Judgement::Wrong, true) => agreement.paid_wrongly += 1,
                (Judgement::Right, false) => agreement.refused_wrongly += 1,
                _ => agreement.agreed += 1,
            }
        }
        agreement
    }

    #[cfg(any(target_arch = "wasm32", test))]
    pub fn judged(self) -> usize {
        self.agreed + self.paid_wrongly + self.refused_wrongly
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Judgement::{Right, Wrong};
    use super::*;
    use crate::run::marks::Subject;
    use crate::testing::run_of;

    #[test]
    fn the_grader_calls_an_answer_right_from_half_the_top_reward() {
        let rewards = [Some(1.0), Some(0.5), Some(0.4), Some(0.4), None, Some(1.0)];
        let run = run_of(rewards.map(|reward| json!({"step": 1, "prompt": "a", "reward": reward})));
        let subject = Subject { rollout: None, fingerprint: 0 };
        let mark = |judgement| Mark { subject: subject.clone(), judgement, note: String::new(), updated_ms: 0.0 };
        let marks = [Some(Right), Some(Wrong), Some(Wrong), Some(Right), Some(Right), None].map(mark);
        let agreement = Agreement::of(&run, Scale::UNIT, &(0..).zip(&marks).collect::<Vec<_>>());
        assert_eq!(agreement, Agreement { min_reward: 0.5, agreed: 2, paid_wrongly: 1, refused_wrongly: 1 });
        assert_eq!(agreement.judged(), 4);
    }
}
