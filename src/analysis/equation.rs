//! Whether a reward can be shown as the sum of its components.

use crate::base::figures::rounded_digits;

/// The relative precision of the 32-bit floats that trainers use.
const F32_TOLERANCE: f64 = 1e-6;
const MIN_DECIMALS: usize = 2;
const MAX_DECIMALS: usize = 6;
/// The smallest part that shows at [`MAX_DECIMALS`].
const MIN_VISIBLE_PART: f64 = 5e-7;

/// Whether the parts sum to the total, within float error.
pub fn adds_up(parts: &[f64], total: f64) -> bool {
    let size: f64 = parts.iter().map(|part| part.abs()).sum();
    !parts.is_empty() && (parts.iter().sum::<f64>() - total).abs() <= F32_TOLERANCE * size
}

/// The fewest decimals, from 2 to 6, at which the parts as `figures::fixed` writes them make the written total.
/// `None` when the parts do not add up, or do so at none of those.
pub fn decimals(parts: &[f64], total: f64) -> Option<usize> {
    if !adds_up(parts, total) {
        return None;
    }
    (MIN_DECIMALS..=MAX_DECIMALS).find(|&decimals| adds_up_as_written(parts, total, decimals))
}

fn adds_up_as_written(parts: &[f64], total: f64, decimals: usize) -> bool {
    let digits = |value: f64| rounded_digits(value, decimals);
    // A part that rounds to nothing would read as a zero score.
    let is_hidden = |&part: &f64| digits(part) == 0.0 && part.abs() >= MIN_VISIBLE_PART;
    if decimals < MAX_DECIMALS && parts.iter().any(is_hidden) {
        return false;
    }
    parts.iter().map(|&part| digits(part)).sum::<f64>() == digits(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_grow_until_the_written_sum_is_true() {
        assert_eq!(decimals(&[0.84, 0.3, 0.17], 1.31), Some(2));
        // 0.13 + 0.13 is not 0.25.
        assert_eq!(decimals(&[0.125, 0.125], 0.25), Some(3));
        assert_eq!(decimals(&[1.0, -0.002], 0.998), Some(3));
    }

    #[test]
    fn there_is_no_equation_for_thirds_or_for_parts_that_only_round_to_the_total() {
        assert!(adds_up(&[1.0 / 3.0; 3], 1.0));
        assert_eq!(decimals(&[1.0 / 3.0; 3], 1.0), None);
        assert_eq!(decimals(&[0.5, 0.3], 0.801), None);
        assert_eq!(decimals(&[], 0.0), None);
    }
}
