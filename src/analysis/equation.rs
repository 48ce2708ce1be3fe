//! Whether a reward can be shown as the sum of its components.

/// Whether the parts make the total, to the precision of the 32-bit floats that trainers use.
pub fn adds_up(parts: &[f64], total: f64) -> bool {
    let size: f64 = parts.iter().map(|part| part.abs()).sum();
    !parts.is_empty() && (parts.iter().sum::<f64>() - total).abs() <= 1e-6 * size
}

/// The fewest decimals, from 2 to 6, at which the parts as `figures::fixed` writes them make the written total.
/// `None` when the parts do not add up, or do so at none of those.
pub fn decimals(parts: &[f64], total: f64) -> Option<usize> {
    let is_true_at = |&decimals: &usize| {
        let digits = |value: f64| (value * 10_f64.powi(decimals as i32) * (1.0 + 1e-12)).round();
        // A part that rounds to nothing would read as a zero score.
        let hides_a_part = decimals < 6 && parts.iter().any(|&part| digits(part) == 0.0 && part.abs() >= 5e-7);
        !hides_a_part && parts.iter().map(|&part| digits(part)).sum::<f64>() == digits(total)
    };
    (2..=6).find(is_true_at).filter(|_| adds_up(parts, total))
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
