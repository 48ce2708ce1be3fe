//! Names a sweep's settings by their config: "lr 3e-6, batch 32".

use std::collections::BTreeSet;

use super::names::common_start;

/// Past this, labels lose the keys that the others make needless.
const MAX_LABEL_BYTES: usize = 40;
/// Past this, a key's values lose the words that they all begin with, such as the folder of a path.
const MAX_VALUE_BYTES: usize = 30;

/// What the runs of one setting share.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity<'a> {
    /// A value for each key.
    pub config: Option<Vec<Option<&'a str>>>,
    /// Their name less its seed, where the config does not tell them from others.
    pub stem: Option<&'a str>,
}

/// One label for each setting.
pub fn of(keys: &[&str], settings: &[&Identity]) -> Vec<String> {
    let parts: Vec<Vec<Option<String>>> = (0..keys.len()).map(|key| parts_for(keys, key, settings)).collect();
    let labels = |kept: &[usize]| -> Vec<String> {
        let label = |(at, setting): (usize, &&Identity)| {
            let of_config = kept.iter().filter_map(|&key| parts[key][at].as_deref());
            of_config.chain(setting.stem).collect::<Vec<_>>().join(", ")
        };
        settings.iter().enumerate().map(label).collect()
    };
    let mut kept: Vec<usize> = (0..keys.len()).collect();
    let whole = labels(&kept);
    if whole.iter().all(|label| label.len() <= MAX_LABEL_BYTES) {
        return whole;
    }
    // The keys with the most values come first, and each is kept only if it tells some settings apart.
    let mut by_use = std::mem::take(&mut kept);
    by_use.sort_by_cached_key(|&key| std::cmp::Reverse(distinct(&parts[key])));
    let mut told_apart = 0;
    for key in by_use {
        kept.push(key);
        let now = distinct(&labels(&kept));
        if now <= told_apart {
            kept.pop();
        }
        told_apart = told_apart.max(now);
    }
    kept.sort_unstable();
    labels(&kept)
}

fn distinct<T: Ord>(items: &[T]) -> usize {
    items.iter().collect::<BTreeSet<_>>().len()
}

/// "lr 3e-6", for each setting that has a config. A key goes by its last part, unless another ends alike.
fn parts_for(keys: &[&str], key: usize, settings: &[&Identity]) -> Vec<Option<String>> {
    let last_part = |key: usize| keys[key].rsplit('.').next().unwrap_or_default();
    let is_shared = (0..keys.len()).any(|other| other != key && last_part(other) == last_part(key));
    let name = if is_shared { keys[key] } else { last_part(key) };
    let values: Vec<&str> = settings.iter().filter_map(|setting| setting.config.as_ref()?[key]).collect();
    let is_long = values.iter().any(|value| value.len() > MAX_VALUE_BYTES);
    let start = if is_long { common_start(&values).len() } else { 0 };
    let part = |value: Option<&str>| format!("{name} {}", value.map_or("not set", |value| &value[start..]));
    settings.iter().map(|setting| Some(part(setting.config.as_ref()?[key]))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels<const N: usize>(keys: [&str; N], settings: &[[&str; N]]) -> Vec<String> {
        let identities = settings.iter().map(|values| Identity { config: Some(values.map(Some).into()), stem: None });
        of(&keys, &Vec::from_iter(Vec::from_iter(identities).iter()))
    }

    #[test]
    fn short_labels_keep_every_key() {
        assert_eq!(labels(["actor.lr", "kl"], &[["1", "0"], ["2", "5"]]), ["lr 1, kl 0", "lr 2, kl 5"]);
        assert_eq!(labels(["actor.lr", "critic.lr"], &[["1", "2"]]), ["actor.lr 1, critic.lr 2"]);
    }

    #[test]
    fn long_labels_keep_only_what_tells_them_apart() {
        let [small, large] = ["/mnt/shared/models/released/qwen/small", "/mnt/shared/models/released/qwen/large"];
        let settings = [[small, "1", "1e-6"], [small, "1", "3e-6"], [large, "8", "1e-6"]];
        assert_eq!(
            labels(["model", "tensor_model_parallel_size", "lr"], &settings),
            ["model small, lr 1e-6", "model small, lr 3e-6", "model large, lr 1e-6"]
        );
    }
}
