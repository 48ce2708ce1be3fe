//! Sorts a sweep's runs into settings. The runs of one setting differ only by their seeds.

use std::collections::{BTreeMap, BTreeSet};

pub use super::config::Column;
use super::config::Configs;
use super::labels::{self, Identity};
use super::names::{self, ParsedName};
use super::{Member, most_common};

/// In place of config keys, this groups runs by their names less their seeds.
pub const BY_NAME: &str = "name";

#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    pub name: String,
    pub runs: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Grouping {
    /// In order of name.
    pub settings: Vec<Setting>,
    /// For each run, an index into `settings`.
    pub setting_of: Vec<usize>,
    pub seeds: Vec<Option<String>>,
    /// The config keys that it goes by. With none, it goes by names.
    pub keys: Vec<String>,
    pub is_guess: bool,
    /// Names tell apart some runs that have the same config.
    pub is_split_by_name: bool,
    /// The config that differs, less seeds and bookkeeping.
    pub differing: Vec<Column>,
    /// Every key that differs.
    pub all_keys: Vec<String>,
    /// Chosen keys that no run has.
    pub unknown_keys: Vec<String>,
    /// Keys among `differing` that differ within a setting too.
    pub mixed_keys: Vec<String>,
}

impl Grouping {
    pub fn of(members: &[Member], chosen_keys: &[String]) -> Self {
        let configs = Configs::of(members);
        let parsed: Vec<ParsedName> = members.iter().map(parse_name).collect();
        let stems = short_stems(&parsed);
        let seeds = seeds(&configs, &parsed);
        let all: Vec<&Column> =
            configs.columns.iter().filter(|column| configs.differs(column, 0..members.len())).collect();
        let mut differing = all.clone();
        differing.retain(|column| !column.is_seed() && !column.is_bookkeeping(members));
        let by_name = runs_by(stems.iter());
        drop_labels_of_launches(&mut differing, &configs, &by_name);

        let is_by_name = chosen_keys == [BY_NAME];
        let mut columns: Vec<&Column> = chosen_keys.iter().filter_map(|key| configs.column(key)).collect();
        let is_guess = columns.is_empty() && !is_by_name;
        if is_guess {
            columns.clone_from(&differing);
        } else if is_by_name {
            columns.clear();
        }
        let mut identities = identities(&columns, &configs, &stems);
        let is_split_by_name = is_guess && split_by_name(&mut identities, &stems, &parsed, &seeds);

        let groups = runs_by(identities.iter());
        // Where the names make the same settings, they are the user's own words for them.
        let uses_names = is_guess && groups == by_name && (is_split_by_name || groups.len() < members.len());
        let names = if uses_names {
            groups.iter().map(|runs| stems[runs[0]].clone()).collect()
        } else {
            let keys: Vec<&str> = columns.iter().map(|column| column.key.as_str()).collect();
            labels::of(&keys, &groups.iter().map(|runs| &identities[runs[0]]).collect::<Vec<_>>())
        };
        let mut settings: Vec<Setting> =
            names.into_iter().zip(groups).map(|(name, runs)| Setting { name, runs }).collect();
        settings.sort_by(|a, b| names::natural_order(&a.name, &b.name));
        let mut setting_of = vec![0; members.len()];
        for (index, setting) in settings.iter().enumerate() {
            for &run in &setting.runs {
                setting_of[run] = index;
            }
        }

        let is_mixed =
            |column: &&Column| settings.iter().any(|each| configs.differs(column, each.runs.iter().copied()));
        let is_unknown = |key: &&String| !is_by_name && configs.column(key).is_none();
        Self {
            keys: columns.iter().map(|column| column.key.clone()).collect(),
            all_keys: all.iter().map(|column| column.key.clone()).collect(),
            unknown_keys: chosen_keys.iter().filter(is_unknown).cloned().collect(),
            mixed_keys: differing.iter().copied().filter(is_mixed).map(|column| column.key.clone()).collect(),
            differing: differing.into_iter().cloned().collect(),
            settings,
            setting_of,
            seeds,
            is_guess,
            is_split_by_name,
        }
    }
}

fn parse_name(member: &Member) -> ParsedName {
    let parsed = names::parse(&names::with_folder(member.name, member.path));
    if parsed.stem.is_empty() { ParsedName { stem: "all runs".into(), ..parsed } } else { parsed }
}

fn short_stems(parsed: &[ParsedName]) -> Vec<String> {
    let stems: Vec<&str> = parsed.iter().map(|name| name.stem.as_str()).collect();
    let stems = names::folders_of_namesakes(&stems).unwrap_or(stems);
    let distinct: BTreeSet<&str> = stems.iter().copied().collect();
    let start = names::common_start(&Vec::from_iter(distinct)).len();
    stems.iter().map(|stem| stem[start..].into()).collect()
}

/// From the config where it varies, else from the name, else the one that every config has.
fn seeds(configs: &Configs, parsed: &[ParsedName]) -> Vec<Option<String>> {
    let seed_columns = configs.columns.iter().filter(|column| column.is_seed());
    let (varying, fixed): (Vec<&Column>, Vec<&Column>) =
        seed_columns.partition(|column| configs.differs(column, 0..parsed.len()));
    let in_config = |columns: &[&Column], run: usize| {
        let mut values: Vec<&str> = columns.iter().filter_map(|column| column.values[run].as_deref()).collect();
        values.dedup();
        (!values.is_empty()).then(|| values.join(", "))
    };
    let seed =
        |run: usize| in_config(&varying, run).or_else(|| parsed[run].seed.clone()).or_else(|| in_config(&fixed, run));
    (0..parsed.len()).map(seed).collect()
}

/// The runs that share each value, in order of their first runs.
fn runs_by<T: Ord>(values: impl Iterator<Item = T>) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<T, Vec<usize>> = BTreeMap::new();
    for (run, value) in values.enumerate() {
        groups.entry(value).or_default().push(run);
    }
    let mut groups: Vec<Vec<usize>> = groups.into_values().collect();
    groups.sort_unstable_by_key(|runs| runs[0]);
    groups
}

/// Where names and some config agree on settings of several seeds, a value that every run has to itself only labels it.
fn drop_labels_of_launches(differing: &mut Vec<&Column>, configs: &Configs, by_name: &[Vec<usize>]) {
    let follows_names = |column: &&Column| by_name.iter().all(|runs| !configs.differs(column, runs.iter().copied()));
    if by_name.iter().any(|runs| runs.len() > 1) && differing.iter().any(follows_names) {
        differing.retain(|column| !column.is_unique());
    }
}

/// A run with no config, such as a launch that died before it wrote one, goes with those of its name.
fn identities<'a>(columns: &[&'a Column], configs: &Configs, stems: &'a [String]) -> Vec<Identity<'a>> {
    let of_config = |run: usize| {
        let values = columns.iter().map(|column| column.values[run].as_deref());
        (configs.has_config[run] && !columns.is_empty()).then(|| values.collect::<Vec<_>>())
    };
    let mut identities = vec![Identity::default(); stems.len()];
    for runs in runs_by(stems.iter()) {
        let usual = most_common(runs.iter().filter_map(|&run| of_config(run)));
        for run in runs {
            let config = of_config(run).or_else(|| usual.clone());
            identities[run] = Identity { stem: config.is_none().then_some(stems[run].as_str()), config };
        }
    }
    identities
}

/// Runs of one config that repeat a seed under different names differ in something that the config leaves out.
/// Says whether there were any.
fn split_by_name<'a>(
    identities: &mut [Identity<'a>],
    stems: &'a [String],
    parsed: &[ParsedName],
    seeds: &[Option<String>],
) -> bool {
    let mut has_split = false;
    for runs in runs_by(identities.iter()) {
        let known_seeds: Vec<&String> = runs.iter().filter_map(|&run| seeds[run].as_ref()).collect();
        let distinct_seeds = known_seeds.iter().collect::<BTreeSet<_>>().len();
        let names_have_seeds = runs.iter().all(|&run| parsed[run].seed.is_some());
        let repeats_seed = distinct_seeds < known_seeds.len() && (distinct_seeds == 1 || names_have_seeds);
        if repeats_seed && runs.iter().any(|&run| stems[run] != stems[runs[0]]) {
            has_split = true;
            for run in runs {
                identities[run].stem = Some(&stems[run]);
            }
        }
    }
    has_split
}
