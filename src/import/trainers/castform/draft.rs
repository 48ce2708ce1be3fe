//! A run document, gathered from many responses.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::shapes::{self, Example};
use crate::base::figures::counted;
use crate::base::json;
use crate::import::incremental::Import;
use crate::import::{Body, Fault, Imported, Input, OpenError, Options};
use crate::run::{Split, Step, logged};
use crate::store::Store;

/// Castform does not document its name for the mean total reward.
const MEAN_REWARD_NAMES: [&str; 5] =
    ["reward/mean", "reward_mean", "rewards/mean", "reward_stats/reward/mean", "reward"];

#[derive(Default, PartialEq)]
pub struct Draft {
    details: Map<String, Value>,
    scalars: BTreeMap<String, Map<String, Value>>,
    logs: Vec<Value>,
    pub rows: Vec<Value>,
    pub baselines: Vec<Value>,
    pub notices: Vec<String>,
}

impl Draft {
    pub fn describe(&mut self, run: &Value) {
        self.details.extend(json::entries(&shapes::details(run)).map(|(name, value)| (name.clone(), value.clone())));
    }

    pub fn add_logs(&mut self, entries: &[Value]) {
        self.logs.extend(entries.iter().map(shapes::log_entry));
    }

    pub fn add_scalars(&mut self, mode: &str, scalars: &Value) {
        let key = Split::named(mode).map_or(mode, |split| split.key());
        let mean_name = if scalars[logged::MEAN_REWARD].is_null() {
            MEAN_REWARD_NAMES.into_iter().find(|&name| !scalars[name].is_null())
        } else {
            None
        };
        for (name, points) in json::entries(scalars) {
            let component = name.strip_prefix("reward_stats/").and_then(|rest| rest.strip_suffix("/reward/mean"));
            let ours = match component {
                Some(component) => format!("{}{component}", logged::COMPONENT_PREFIX),
                None if Some(name.as_str()) == mean_name => {
                    self.notices.push(format!("The {mode} scalar {name:?} is taken as the mean reward."));
                    logged::MEAN_REWARD.into()
                }
                None => name.clone(),
            };
            self.scalars.entry(key.into()).or_default().insert(ours, points.clone());
        }
    }

    /// Gives a split whose rollouts are not all at hand a mean reward, unless one was logged.
    pub fn add_mean_of_means(&mut self, split: Split, examples: &[Example]) {
        let mut sums: BTreeMap<Step, (f64, f64)> = BTreeMap::new();
        for point in examples.iter().flat_map(|example| &example.means) {
            let (sum, count) = sums.entry(point.step).or_default();
            *sum += point.value;
            *count += 1.0;
        }
        let series = self.scalars.entry(split.key().into()).or_default();
        if !sums.is_empty() && !series.contains_key(logged::MEAN_REWARD) {
            let points = sums.iter().map(|(step, (sum, count))| json!({"step": step, "value": sum / count}));
            series.insert(logged::MEAN_REWARD.into(), points.collect());
            self.notices.push(format!(
                "The {} mean reward is the mean of each prompt's mean, over {}. It is the mean of their rollouts \
                 where each prompt of a step has as many.",
                split.key(),
                counted(examples.len(), "prompt"),
            ));
        }
    }

    pub fn into_document(mut self, file: &str) -> Vec<u8> {
        // In any other order they could pass for a run that restarted.
        self.rows.sort_by_key(shapes::step_of);
        let notices = self.notices.iter().map(|message| json!({"file": file, "message": message}));
        let mut document = json!({"format": "rollscope", "version": 1});
        document["run"] = self.details.into();
        document["imported"] = json!({"notices": Value::from_iter(notices)});
        document["scalars"] = self.scalars.into_iter().collect();
        document["logs"] = self.logs.into();
        document["baselines"] = self.baselines.into();
        document["rollouts"] = self.rows.into();
        document.to_string().into_bytes()
    }

    /// Reads what [`Self::into_document`] gave, and lists it under `format`.
    #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "only the page's engine calls the API"))]
    pub async fn open(document: Vec<u8>, file: &str, format: &str, store: &Store) -> Result<Imported, OpenError> {
        let named = |fault| OpenError { file: file.into(), fault };
        let body = Body::Stored(store.host.keep(document).map_err(|error| named(error.into()))?);
        let mut import = Import::new(Options::default());
        import.read(vec![Input { path: file.into(), body }], true, store, &mut |_, _| {}).await?;
        let mut run = import.into_runs(store)?.into_iter().next().ok_or_else(|| named(Fault::Empty))?;
        for summary in &mut run.provenance.files {
            summary.format = Some(format.into());
        }
        Ok(run)
    }
}
