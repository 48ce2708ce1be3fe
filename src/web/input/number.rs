//! Reading a number that the user typed.

/// Takes a decimal comma, and the minus sign that the page itself writes. Anything but a finite number is `None`.
pub fn parse_number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().replace(',', ".").replace('−', "-").parse().ok()?;
    number.is_finite().then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_finite_numbers_are_read() {
        assert_eq!([" 0.5 ", "0,5", "−2", "1e3"].map(parse_number), [0.5, 0.5, -2.0, 1000.0].map(Some));
        assert_eq!(["", "high", "NaN", "inf", "1e999"].map(parse_number), [None; 5]);
    }
}
