//! Arithmetic that selection and analysis share.

/// Two numbers this close, relative to their size, differ only by floating-point error.
const FLOAT_ERROR: f64 = 1e-12;

/// `None` when there are no values, or their sum overflows.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut sum = 0.0;
    let mut count = 0_u32;
    for value in values {
        sum += value;
        count += 1;
    }
    let mean = sum / f64::from(count);
    mean.is_finite().then_some(mean)
}

/// The difference `after − before`, or zero where it is only float error.
pub fn difference(before: f64, after: f64) -> f64 {
    if (after - before).abs() <= FLOAT_ERROR * before.abs() { 0.0 } else { after - before }
}
