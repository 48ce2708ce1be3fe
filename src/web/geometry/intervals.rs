//! Where the means, intervals and seeds of a sweep's settings lie on the one scale that they share.

use super::axes::Interval;
use crate::report::sweep::SettingView;

/// Of the width, left free at each end.
const MARGIN_PERCENT: f64 = 3.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScoreScale(Option<Interval>);

impl ScoreScale {
    /// It holds every seed, and an interval so far as that leaves the seeds a third of the width.
    pub fn of(settings: &[SettingView]) -> Self {
        let seeds = Interval::around(&mut settings.iter().flat_map(|setting| setting.scores.iter().copied()));
        Self(seeds.map(|Interval { low, high }| {
            let ends = settings.iter().filter_map(|setting| setting.interval).flatten();
            let mut reaches = ends.map(|end| end.clamp(2.0 * low - high, 2.0 * high - low)).chain([low, high]);
            Interval::around(&mut reaches).unwrap_or(Interval { low, high })
        }))
    }

    pub fn ends(self) -> Option<[f64; 2]> {
        self.0.filter(|range| range.low < range.high).map(|range| [range.low, range.high])
    }

    /// From the left. What is off the scale lies at its very edge.
    pub fn percent(self, score: f64) -> f64 {
        let Some([low, high]) = self.ends() else { return 50.0 };
        (MARGIN_PERCENT + (100.0 - 2.0 * MARGIN_PERCENT) * (score - low) / (high - low)).clamp(0.0, 100.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::sweep::Choices;
    use crate::analysis::sweep::tests::{seeds, with_sweep};

    fn scale_of(settings: &[(&str, &[f64])]) -> ScoreScale {
        let view = with_sweep(&seeds(settings), Choices::default(), |members, sweep| {
            crate::report::sweep::view(members, &sweep)
        });
        ScoreScale::of(&view.settings)
    }

    #[test]
    fn a_wide_interval_runs_off_the_scale_and_a_lone_score_is_centred() {
        // With one degree of freedom, each interval is over twelve times as wide as the seeds are apart.
        let scale = scale_of(&[("a", &[0.4, 0.6]), ("b", &[0.5])]);
        assert_eq!(scale.ends().map(|ends| ends.map(|end| (100.0 * end).round())), Some([20.0, 80.0]));
        assert_eq!([0.2, 0.5, 0.8, 1.7].map(|score| scale.percent(score).round()), [3.0, 50.0, 97.0, 100.0]);
        assert_eq!(scale_of(&[("a", &[0.4])]).percent(0.4), 50.0);
    }
}
