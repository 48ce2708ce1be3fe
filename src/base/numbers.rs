//! Arithmetic that selection and analysis share.

/// `None` when there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    Some(sum / f64::from(count)).filter(|mean| mean.is_finite())
}

/// The difference `after − before`, or zero where it is only float error.
pub fn difference(before: f64, after: f64) -> f64 {
    if (after - before).abs() <= 1e-12 * before.abs() { 0.0 } else { after - before }
}
