//! How numbers are written, in the page and on the command line alike.

/// Rounds half away from zero, going by the decimal figure: 0.625 is "0.63" and 1.005 is "1.01".
pub fn fixed(value: f64, decimals: usize) -> String {
    let rounded = rounded_digits(value, decimals) / 10_f64.powi(decimals as i32);
    let sign = if rounded < 0.0 { "−" } else { "" };
    // Scaling a huge value overflows, and such a value has no decimals to round.
    let size = if rounded.is_finite() { rounded.abs() } else { value.abs() };
    format!("{sign}{size:.decimals$}")
}

/// The digits that [`fixed`] writes, as a whole number: 63 for 0.625 at two decimals.
pub fn rounded_digits(value: f64, decimals: usize) -> f64 {
    /// A mean that is exactly a half in decimal often lands a hair under it in binary.
    const NUDGE: f64 = 1.0 + 1e-12;
    (value * 10_f64.powi(decimals as i32) * NUDGE).round()
}

/// A reward: two decimals, fewer when it is large, and more when two would show a false zero.
pub fn score(value: f64) -> String {
    match value.abs() {
        size if size >= 1e6 => format!("{value:.1e}").replace('-', "−"),
        size if size >= 100.0 => fixed(value, 0),
        size if size >= 10.0 => fixed(value, 1),
        size if (5e-4..5e-3).contains(&size) => fixed(value, 3),
        size if (5e-5..5e-4).contains(&size) => fixed(value, 4),
        _ => fixed(value, 2),
    }
}

/// A difference of rewards, always with its sign.
pub fn signed(value: f64) -> String {
    let figure = score(value);
    if figure.starts_with('−') { figure } else { format!("+{figure}") }
}

/// Any measurement, to about three significant digits.
pub fn measure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e9).contains(&size) => format!("{value:.2e}").replace('-', "−"),
        size if size >= 1000.0 => {
            let sign = if value < 0.0 { "−" } else { "" };
            format!("{sign}{}", count(size.round() as usize))
        }
        size if size >= 100.0 || value.fract() == 0.0 => fixed(value, 0),
        size => fixed(value, (2.0 - size.log10().floor()) as usize),
    }
}

/// A share from 0 to 1. It shows as 0% or 100% only when it is exactly that.
pub fn percent(share: f64) -> String {
    match share {
        share if share > 0.0 && share < 0.005 => "<1%".into(),
        share if (0.995..1.0).contains(&share) => ">99%".into(),
        share => format!("{}%", fixed(share * 100.0, 0)),
    }
}

/// A whole number with its thousands marked.
pub fn count(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// "1 rollout", "17,600 rollouts".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A size in decimal units: "1.5 MB".
#[cfg(target_arch = "wasm32")]
pub fn size(bytes: u64) -> String {
    match bytes as f64 {
        bytes if bytes >= 1e9 => format!("{} GB", fixed(bytes / 1e9, 1)),
        bytes if bytes >= 1e6 => format!("{} MB", fixed(bytes / 1e6, 1)),
        bytes if bytes >= 1e3 => format!("{} KB", fixed(bytes / 1e3, 0)),
        _ => format!("{bytes} B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_away_from_zero() {
        assert_eq!([0.625, -0.625, 1.005, 0.6575, 0.9225].map(score), ["0.63", "−0.63", "1.01", "0.66", "0.92"]);
    }

    #[test]
    fn small_values_do_not_pass_for_zero() {
        assert_eq!([0.003, 0.0003, -1e-17].map(score), ["0.003", "0.0003", "0.00"]);
        assert_eq!([0.001, 0.999, 1.0].map(percent), ["<1%", ">99%", "100%"]);
    }

    #[test]
    fn measurements_keep_three_digits() {
        assert_eq!([0.012_34, 25.04, 12_345.6, 1e-5].map(measure), ["0.0123", "25.0", "12,346", "1.00e−5"]);
    }
}
