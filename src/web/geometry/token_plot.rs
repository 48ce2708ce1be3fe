//! A per-token number as bars by position, and as shades for its text.

use crate::analysis::tokens::{Kind, Series};

/// The plot's own units. It is stretched to its box.
pub const WIDTH: usize = 600;
pub const HEIGHT: f64 = 100.0;
const SHADES: f64 = 5.0;

/// The range that a series is drawn in. It takes in 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TokenScale {
    pub low: f64,
    pub high: f64,
    kind: Kind,
}

impl TokenScale {
    pub fn of(series: &Series) -> Self {
        let values = || series.values.iter().flatten().map(|&value| f64::from(value));
        Self { low: values().fold(0.0, f64::min), high: values().fold(0.0, f64::max), kind: series.kind }
    }

    pub fn y(self, value: f64) -> f64 {
        if self.high > self.low { HEIGHT * (self.high - value) / (self.high - self.low) } else { 0.0 }
    }

    /// A bar from 0 for each token. Where tokens share a column, it reaches the lowest and the highest of them.
    pub fn bars(self, series: &Series) -> String {
        let count = series.values.len();
        let per_bar = count.div_ceil(WIDTH).max(1);
        let width = (WIDTH * per_bar) as f64 / count as f64;
        let mut path = String::new();
        for (at, values) in series.values.chunks(per_bar).enumerate() {
            let reach = |pick: fn(f64, f64) -> f64| {
                self.y(values.iter().flatten().map(|&value| f64::from(value)).fold(0.0, pick))
            };
            let (top, bottom) = (reach(f64::max), reach(f64::min));
            if bottom > top {
                path += &format!("M{:.1} {top:.1}h{width:.2}V{bottom:.1}h-{width:.2}z", at as f64 * width);
            }
        }
        path
    }

    /// A CSS class. An unlikely token is shaded by its probability, so that shades mean the same in every rollout.
    pub fn shade(self, value: Option<f64>) -> String {
        let Some(value) = value else { return String::new() };
        let (tone, depth) = match self.kind {
            Kind::LogProbability => ("warn", 1.0 - value.exp()),
            Kind::Entropy => ("info", value / self.high),
            Kind::Signed => (if value < 0.0 { "bad" } else { "good" }, value.abs() / self.high.max(-self.low)),
        };
        format!("{tone} s{}", (depth.clamp(0.0, 1.0) * SHADES).round() as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_hang_from_zero_and_shades_go_by_probability() {
        let series =
            Series { name: String::new(), kind: Kind::LogProbability, values: vec![Some(-1.0), None, Some(-4.0)] };
        let scale = TokenScale::of(&series);
        assert_eq!(scale.bars(&series), "M0.0 0.0h200.00V25.0h-200.00zM400.0 0.0h200.00V100.0h-200.00z");
        assert_eq!(
            [Some(0.0), Some(-0.9), Some(-4.0), None].map(|value| scale.shade(value)),
            ["warn s0", "warn s3", "warn s5", ""]
        );
    }
}
