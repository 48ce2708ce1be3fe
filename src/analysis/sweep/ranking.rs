//! Ranks settings by the scores of their seeds, and says which differences the luck of a seed cannot explain.

use serde::{Deserialize, Serialize};
use statrs::function::beta::checked_beta_reg;

use crate::analysis::estimate::{Estimate, Moments, Noise};
use crate::base::numbers::difference;

/// The chance of each kind of false claim that is accepted.
const ALPHA: f64 = 0.05;
/// A setting whose seeds scatter so widely that chance would do so this seldom goes by its own scatter.
const UNUSUAL_SCATTER: f64 = 0.005;
/// The normal quantile for a test that succeeds four times in five.
const POWER_80: f64 = 0.8416;
/// More seeds of each setting than anyone would train.
const MAX_SEEDS: usize = 30;

/// The score of one seed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Replicate {
    pub score: f64,
    pub has_collapsed: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub replicates: Vec<Replicate>,
    /// A run collapsed, and no score shows it.
    pub has_unscored_collapse: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Winner,
    Tie,
    /// The luck of a seed cannot be estimated, or there is nothing to compare.
    Undecided,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Winner,
    /// It is the leader, or is not shown to be worse.
    Tied,
    Behind,
    /// It has a place, which luck alone may have given it.
    Ranked,
    Unscored,
}

#[derive(Debug, Clone)]
pub struct Ranked {
    pub sample: Sample,
    pub mean: Option<f64>,
    pub interval: Option<Estimate>,
    /// The variance that one of its seeds is taken to have: the pooled luck, or its own where that is far more.
    pub noise: Option<Noise>,
    pub standing: Standing,
}

/// So many seeds of each setting would show that the leader beats `rival`, if their gap is as it now seems.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SeedsNeeded {
    pub seeds: usize,
    pub rival: usize,
}

#[derive(Debug, Clone)]
pub struct Ranking {
    pub outcome: Outcome,
    /// In the order of the samples.
    pub settings: Vec<Ranked>,
    /// The settings that have a score, the leader first.
    pub order: Vec<usize>,
    /// The variance between the seeds of one setting.
    pub luck: Option<Noise>,
    pub seeds_needed: Option<SeedsNeeded>,
}

/// A mean over seeds, with the variance of one of them.
#[derive(Clone, Copy)]
struct SeedMean {
    scores: Moments,
    noise: Noise,
}

impl Sample {
    pub fn has_collapse(&self) -> bool {
        self.has_unscored_collapse || self.replicates.iter().any(|replicate| replicate.has_collapsed)
    }

    fn all(&self) -> Moments {
        self.replicates.iter().map(|replicate| replicate.score).collect()
    }

    fn healthy(&self) -> Moments {
        self.replicates.iter().filter(|replicate| !replicate.has_collapsed).map(|replicate| replicate.score).collect()
    }
}

impl Ranking {
    pub fn of(samples: &[Sample], min_variance: f64, [lowest, highest]: [f64; 2]) -> Self {
        let mut order: Vec<usize> = (0..samples.len()).filter(|&at| !samples[at].replicates.is_empty()).collect();
        let means: Vec<f64> = samples.iter().map(|sample| sample.all().mean).collect();
        order.sort_by(|&a, &b| means[b].total_cmp(&means[a]));
        // A mean that leaves out a collapse flatters its setting, so that cannot lead.
        if let Some(leader) = order.iter().position(|&at| !samples[at].has_unscored_collapse) {
            order[..=leader].rotate_right(1);
        }
        let luck = Luck::of(samples, min_variance);
        let ranked = |sample: &Sample| {
            let is_scored = !sample.replicates.is_empty();
            let seed_mean = luck.filter(|_| is_scored).map(|luck| luck.mean_of_all(sample));
            let possible = |interval: Estimate| Estimate {
                low: interval.low.max(lowest),
                high: interval.high.min(highest),
                ..interval
            };
            Ranked {
                sample: sample.clone(),
                mean: is_scored.then(|| sample.all().mean),
                interval: seed_mean.and_then(SeedMean::interval).map(possible),
                noise: seed_mean.map(|mean| mean.noise),
                standing: if is_scored { Standing::Ranked } else { Standing::Unscored },
            }
        };
        let settings = samples.iter().map(ranked).collect();
        let mut ranking = Self {
            outcome: Outcome::Undecided,
            settings,
            order,
            luck: luck.map(|luck| luck.noise),
            seeds_needed: None,
        };
        if let (Some(luck), [_, _, ..]) = (luck, &ranking.order[..]) {
            ranking.judge(samples, luck);
        }
        ranking
    }

    /// A leader wins by beating every rival in a two-sided test. Since it has to beat the luckiest of them, that
    /// allows for its having been picked as the best of many. To put one rival behind a leader that may only have been
    /// lucky takes more: the test is shared out among them all.
    fn judge(&mut self, samples: &[Sample], luck: Luck) {
        let (leader, rivals) = (self.order[0], &self.order[1..]);
        let chances: Vec<f64> =
            rivals.iter().map(|&rival| luck.chance_of_lead(&samples[leader], &samples[rival])).collect();
        let has_won = !samples[leader].has_unscored_collapse && chances.iter().all(|&chance| chance < ALPHA / 2.0);
        let behind_under = ALPHA / rivals.len().max(2) as f64;
        for (&rival, chance) in rivals.iter().zip(chances) {
            self.settings[rival].standing =
                if has_won || chance < behind_under { Standing::Behind } else { Standing::Tied };
        }
        self.settings[leader].standing = if has_won { Standing::Winner } else { Standing::Tied };
        self.outcome = if has_won { Outcome::Winner } else { Outcome::Tie };

        let mut tied = rivals.iter().copied().filter(|&rival| self.settings[rival].standing == Standing::Tied);
        self.seeds_needed = tied.find_map(|rival| {
            let [ours, theirs] = [leader, rival].map(|at| luck.mean_of_all(&samples[at]));
            Some(SeedsNeeded { seeds: seeds_to_tell(ours, theirs)?, rival })
        });
    }
}

/// How the seeds of one setting scatter, pooled over the settings. A collapse is no part of it.
#[derive(Clone, Copy)]
struct Luck {
    noise: Noise,
    sum_of_squares: f64,
}

impl Luck {
    /// `None` without two seeds of one setting that score differently.
    fn of(samples: &[Sample], min_variance: f64) -> Option<Self> {
        let mut sum_of_squares = 0.0;
        let mut degrees_of_freedom = 0;
        let mut varies = false;
        for scores in samples.iter().map(Sample::healthy) {
            sum_of_squares += scores.sum_of_squares;
            degrees_of_freedom += scores.count.saturating_sub(1);
            varies |= difference(scores.mean, scores.mean + scores.sum_of_squares.sqrt()) != 0.0;
        }
        let noise = Noise { variance: sum_of_squares / degrees_of_freedom as f64, degrees_of_freedom };
        (varies && noise.variance.is_finite()).then(|| Self { noise: noise.at_least(min_variance), sum_of_squares })
    }

    fn mean_of_all(self, sample: &Sample) -> SeedMean {
        let scores = sample.all();
        if sample.healthy().count == scores.count {
            return self.mean_of_healthy(scores);
        }
        SeedMean {
            scores,
            noise: own_noise(scores).filter(|own| own.variance > self.noise.variance).unwrap_or(self.noise),
        }
    }

    fn mean_of_healthy(self, scores: Moments) -> SeedMean {
        let is_unusual = |own: &Noise| {
            let own_freedom = own.degrees_of_freedom as f64;
            let other_freedom = self.noise.degrees_of_freedom as f64 - own_freedom;
            // The upper tail of the F distribution, in terms of the others' share of the sum of squares.
            let others_share = (1.0 - scores.sum_of_squares / self.sum_of_squares).max(0.0);
            let chance = checked_beta_reg(other_freedom / 2.0, own_freedom / 2.0, others_share);
            own.variance > self.noise.variance && chance.is_ok_and(|chance| chance < UNUSUAL_SCATTER)
        };
        SeedMean { scores, noise: own_noise(scores).filter(is_unusual).unwrap_or(self.noise) }
    }

    /// A collapse only lowers a rival's mean, so it is enough to beat the seeds that survived.
    fn chance_of_lead(self, leader: &Sample, rival: &Sample) -> f64 {
        let ours = self.mean_of_all(leader);
        let chance = ours.chance_of_lead_over(self.mean_of_all(rival));
        let survivors = rival.healthy();
        if survivors.count == 0 || survivors.mean <= rival.all().mean {
            return chance;
        }
        chance.min(ours.chance_of_lead_over(self.mean_of_healthy(survivors)))
    }
}

fn own_noise(scores: Moments) -> Option<Noise> {
    Some(Noise { variance: scores.variance()?, degrees_of_freedom: scores.count - 1 })
}

impl SeedMean {
    fn variance(self) -> f64 {
        self.noise.variance / self.scores.count as f64
    }

    fn interval(self) -> Option<Estimate> {
        Estimate::new(self.scores.mean, self.variance().sqrt(), self.noise.degrees_of_freedom)
    }

    /// The one-sided p-value of Student's test, or of Welch's where the two do not share their noise.
    fn chance_of_lead_over(self, other: Self) -> f64 {
        let lead = self.scores.mean - other.scores.mean;
        if lead <= 0.0 {
            return 1.0;
        }
        let variance = self.variance() + other.variance();
        let degrees_of_freedom = if self.noise == other.noise {
            self.noise.degrees_of_freedom as f64
        } else {
            let part = |mean: Self| mean.variance().powi(2) / mean.noise.degrees_of_freedom as f64;
            variance.powi(2) / (part(self) + part(other))
        };
        let share = degrees_of_freedom / (degrees_of_freedom + lead * lead / variance);
        checked_beta_reg(degrees_of_freedom / 2.0, 0.5, share).map_or(1.0, |both_tails| both_tails / 2.0)
    }
}

/// The fewest seeds of each with which a test would show their present gap four times in five.
fn seeds_to_tell(ours: SeedMean, theirs: SeedMean) -> Option<usize> {
    let gap = ours.scores.mean - theirs.scores.mean;
    let is_enough = |&seeds: &usize| {
        let error = ((ours.noise.variance + theirs.noise.variance) / seeds as f64).sqrt();
        Estimate::new(gap - POWER_80 * error, error, 2 * (seeds - 1)).is_some_and(|estimate| estimate.low > 0.0)
    };
    (ours.scores.count.min(theirs.scores.count) + 1..=MAX_SEEDS).find(is_enough)
}
