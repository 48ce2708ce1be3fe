//! The words of a cell in the validation timeline.

use crate::base::figures::{counted, score};
use crate::engine::queries::grid::GridCell;

#[derive(Debug, PartialEq)]
pub struct CellWords {
    pub text: String,
    pub tip: String,
}

impl CellWords {
    pub fn of(GridCell { step, mean, answers, scored }: GridCell) -> Self {
        if answers == 0 {
            let tip = format!("Step {step}: not asked at this check. This is not a zero.");
            return Self { text: "–".into(), tip };
        }
        let Some(mean) = mean else {
            let answers = counted(answers as usize, "answer");
            return Self {
                text: "n/a".into(),
                tip: format!("Step {step}: {answers}, with no score. This is not a zero."),
            };
        };
        let text = score(mean);
        let mut tip = format!("Step {step}: {text} from {}", counted(scored as usize, "answer"));
        if scored < answers {
            tip += &format!(", and {} with no score", answers - scored);
        }
        tip.push('.');
        Self { text, tip }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(mean: Option<f64>, answers: u32, scored: u32) -> [String; 2] {
        let CellWords { text, tip } = CellWords::of(GridCell { step: 20, mean, answers, scored });
        [text, tip]
    }

    #[test]
    fn a_score_says_how_many_answers_it_rests_on() {
        assert_eq!(words(Some(0.0), 1, 1), ["0.00", "Step 20: 0.00 from 1 answer."]);
        assert_eq!(words(Some(-0.5), 4, 3), ["−0.50", "Step 20: −0.50 from 3 answers, and 1 with no score."]);
    }

    #[test]
    fn a_missing_score_is_not_a_zero() {
        assert_eq!(words(None, 0, 0), ["–", "Step 20: not asked at this check. This is not a zero."]);
        assert_eq!(words(None, 2, 0), ["n/a", "Step 20: 2 answers, with no score. This is not a zero."]);
    }
}
