//! A sweep in words: its verdict, its settings and its runs.

mod caveats;
mod findings;
#[cfg(not(target_arch = "wasm32"))]
pub mod json;
pub mod markdown;
mod runs;
#[cfg(test)]
mod tests;
mod verdict;

use serde::{Deserialize, Serialize};

pub use self::findings::SweepFinding;
pub use self::runs::RunView;
use super::findings::quoted;
use super::{Tone, listed};
use crate::analysis::metric::REWARD;
use crate::analysis::sweep::axis::Axis;
use crate::analysis::sweep::ranking::{Outcome, Standing};
use crate::analysis::sweep::{Member, Sweep, TRAINING_REWARD, names};
use crate::base::figures::{count, counted, fixed, measure, score};
use crate::run::excerpt;

/// Of a name within a sentence.
const MAX_NAME_CHARS: usize = 60;
const MAX_LISTED: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepView {
    pub outcome: Outcome,
    pub headline: String,
    pub advice: String,
    pub tone: Tone,
    /// What the scores are of: "“acc” at step 300".
    pub basis: String,
    /// How the runs were sorted into settings.
    pub grouping: String,
    pub findings: Vec<SweepFinding>,
    pub caveats: Vec<String>,
    /// In order of rank, those without a score last.
    pub settings: Vec<SettingView>,
    /// In the order of their settings.
    pub runs: Vec<RunView>,
    /// The config keys that differ.
    pub config_keys: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SettingView {
    /// Its place in order of name, which no choice of metric or step changes.
    pub index: usize,
    pub name: String,
    pub standing: Standing,
    pub label: String,
    pub tone: Tone,
    pub mean: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// The score of each seed.
    pub scores: Vec<f64>,
    /// "2 seeds, 1 failed".
    pub seeds: String,
}

impl SettingView {
    pub fn mean_text(&self) -> String {
        self.mean.map_or("–".into(), figure)
    }

    pub fn interval_text(&self) -> String {
        interval_text(self.interval)
    }
}

fn interval_text(interval: Option<[f64; 2]>) -> String {
    interval.map(|[low, high]| format!("{} to {}", figure(low), figure(high))).unwrap_or_default()
}

pub fn view(members: &[Member], sweep: &Sweep) -> SweepView {
    let is_unscored = |&setting: &usize| sweep.ranking.settings[setting].mean.is_none();
    let unscored = (0..sweep.grouping.settings.len()).filter(is_unscored);
    let order = sweep.ranking.order.iter().copied().chain(unscored);
    let settings: Vec<SettingView> = order.enumerate().map(|(place, at)| setting(members, sweep, at, place)).collect();
    let short_names = names::shortened(&members.iter().map(|member| member.name).collect::<Vec<_>>());
    let mut runs = Vec::new();
    for (place, setting) in settings.iter().enumerate() {
        let mut own = sweep.grouping.settings[setting.index].runs.clone();
        own.sort_by(|&a, &b| names::natural_order(members[a].name, members[b].name));
        runs.extend(own.into_iter().map(|run| runs::view(&members[run], sweep, run, &short_names[run], place)));
    }
    let verdict::Wording { headline, advice, tone } = verdict::wording(sweep);
    SweepView {
        outcome: sweep.ranking.outcome,
        headline,
        advice,
        tone,
        basis: basis(sweep),
        grouping: grouping(sweep),
        findings: findings::of(members, sweep, &runs),
        caveats: caveats::of(members, sweep),
        settings,
        runs,
        config_keys: sweep.grouping.differing.iter().map(|column| column.key.clone()).collect(),
    }
}

fn setting(members: &[Member], sweep: &Sweep, index: usize, place: usize) -> SettingView {
    let ranked = &sweep.ranking.settings[index];
    let (label, tone) = match ranked.standing {
        Standing::Winner => ("Best".into(), Tone::Good),
        Standing::Tied => ("Tied".into(), Tone::Info),
        Standing::Behind => ("Behind".into(), Tone::Neutral),
        Standing::Ranked if sweep.ranking.order.len() == 1 => ("No rival".into(), Tone::Neutral),
        Standing::Ranked => (format!("No. {}", place + 1), Tone::Neutral),
        Standing::Unscored => ("No score".into(), Tone::Neutral),
    };
    let setting = &sweep.grouping.settings[index];
    let scored = ranked.sample.replicates.len();
    let mut seeds = Vec::from_iter((scored > 0).then(|| counted(scored, "seed")));
    let statuses: Vec<&str> = setting.runs.iter().filter_map(|&run| runs::trouble(&members[run], sweep, run)).collect();
    for trouble in runs::TROUBLES {
        let runs = statuses.iter().filter(|&&status| status == trouble).count();
        seeds.extend((runs > 0).then(|| format!("{runs} {trouble}")));
    }
    SettingView {
        index,
        name: setting.name.clone(),
        standing: ranked.standing,
        label,
        tone,
        mean: ranked.mean,
        interval: ranked.interval.map(|interval| [interval.low, interval.high]),
        scores: ranked.sample.replicates.iter().map(|replicate| replicate.score).collect(),
        seeds: seeds.join(", "),
    }
}

/// A score, with one decimal more than elsewhere, since settings often differ by under 0.01.
pub fn figure(value: f64) -> String {
    if value == 0.0 || (5e-3..10.0).contains(&value.abs()) { fixed(value, 3) } else { score(value) }
}

/// "step 300", "1.20 billion tokens", "11.5 hours".
pub fn position(axis: Axis, at: f64) -> String {
    match axis {
        Axis::Steps => format!("step {}", count(at as usize)),
        Axis::Tokens if at >= 1e9 => format!("{} billion tokens", measure(at / 1e9)),
        Axis::Tokens if at >= 1e6 => format!("{} million tokens", measure(at / 1e6)),
        Axis::Tokens => counted(at as usize, "token"),
        Axis::Hours if at == 1.0 => "1 hour".into(),
        Axis::Hours => format!("{} hours", measure(at)),
    }
}

fn point(sweep: &Sweep) -> String {
    sweep.scores.at.map_or("any step".into(), |at| position(sweep.axis, at))
}

fn metric(sweep: &Sweep) -> String {
    match sweep.metric.as_str() {
        REWARD => "validation reward".into(),
        TRAINING_REWARD => TRAINING_REWARD.into(),
        name => quoted(name),
    }
}

/// The sweep's metric as the title of a chart.
pub fn metric_title(sweep: &Sweep) -> String {
    format!("Validation {}", excerpt(&sweep.metric, MAX_NAME_CHARS))
}

fn basis(sweep: &Sweep) -> String {
    let sets = match &sweep.scores.sets[..] {
        [] => String::new(),
        [set] => format!(" on {}", excerpt(set, MAX_NAME_CHARS)),
        sets => format!(" over {} sets", sets.len()),
    };
    let at = sweep.scores.at.map(|_| format!(" at {}", point(sweep))).unwrap_or_default();
    format!("{}{sets}{at}", metric(sweep))
}

fn grouping(sweep: &Sweep) -> String {
    let grouping = &sweep.grouping;
    let by = match &grouping.keys[..] {
        [] => "their names, less the seed".into(),
        keys if grouping.is_split_by_name => format!("{}, and by name where a seed repeats", keys_listed(keys)),
        keys => keys_listed(keys),
    };
    let runs = counted(grouping.setting_of.len(), "run");
    let settings = counted(grouping.settings.len(), "setting");
    format!("{runs} in {settings}, {} {by}.", if grouping.is_guess { "guessed from" } else { "grouped by" })
}

fn keys_listed(keys: &[String]) -> String {
    listed(keys.iter().map(|key| excerpt(key, MAX_NAME_CHARS)), MAX_LISTED)
}

fn setting_name(sweep: &Sweep, setting: usize) -> String {
    let settings = &sweep.grouping.settings;
    names::telling_excerpt(&settings[setting].name, settings.iter().map(|each| each.name.as_str()), MAX_NAME_CHARS)
}

fn in_words(number: usize) -> String {
    const WORDS: [&str; 10] = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
    WORDS.get(number).map_or_else(|| count(number), |word| word.to_string())
}
