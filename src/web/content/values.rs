//! How the values of charts are written.

use crate::base::figures::{measure, percent, score};
use crate::engine::queries::breakdown::Stack;
use crate::engine::queries::plot::Unit;
use crate::run::Step;

pub fn format_value(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Reward => score(value),
        Unit::Share => percent(value),
        Unit::Length(_) | Unit::Plain => measure(value),
    }
}

pub fn steps_text((first, last): (Step, Step)) -> String {
    match last {
        Step::MAX => format!("From step {first}"),
        _ if first == last => format!("Step {first}"),
        _ => format!("Steps {first} to {last}"),
    }
}

/// How much of a stacked bar one band fills, from 0 to 1.
pub fn band_share(stack: &Stack, band: usize) -> f64 {
    let total: usize = stack.counts.iter().sum();
    stack.counts[band] as f64 / total.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_written_for_its_unit() {
        let written = [Unit::Reward, Unit::Share, Unit::Plain].map(|unit| format_value(0.25, unit));
        assert_eq!(written, ["0.25", "25%", "0.250"]);
    }

    #[test]
    fn one_step_is_not_written_as_a_range() {
        assert_eq!([(5, 5), (5, 9)].map(steps_text), ["Step 5", "Steps 5 to 9"]);
    }

    #[test]
    fn bands_share_their_bar_and_an_empty_bar_has_no_height() {
        let shares = |counts| [0, 1, 2].map(|band| band_share(&Stack { steps: (0, 0), counts }, band));
        assert_eq!(shares([1, 0, 3]), [0.25, 0.0, 0.75]);
        assert_eq!(shares([0, 0, 0]), [0.0; 3]);
    }
}
