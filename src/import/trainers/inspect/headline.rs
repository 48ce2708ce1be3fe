//! Which of a log's scores is the reward: the one that Inspect shows as its headline.

use serde_json::Value;

use crate::base::json;
use crate::import::formats::{Fault, Sink};
use crate::import::trainers::evaluation;
use crate::import::{Guess, Subject};

#[derive(Clone, Default)]
pub struct Headline {
    /// Its `scorer`, the `score` among those of a scorer that gives several, and the `metric`. Each is optional.
    declared: Value,
    chosen: Option<String>,
}

impl Headline {
    pub fn declare(&mut self, declared: &Value) {
        if declared.is_object() {
            self.declared = declared.clone();
        }
    }

    /// Takes scores that are named `scorer` or `scorer/key`.
    pub fn reward(&mut self, scores: &Value, sink: &mut Sink) -> Result<Value, Fault> {
        if self.chosen.is_none() {
            let names: Vec<&str> = json::entries(scores).map(|(name, _)| name.as_str()).collect();
            self.chosen = self.choose(&names, sink)?;
        }
        Ok(self.chosen.as_ref().map(|name| scores[name].clone()).unwrap_or_default())
    }

    fn choose(&self, names: &[&str], sink: &mut Sink) -> Result<Option<String>, Fault> {
        let [scorer, score] = ["scorer", "score"].map(|key| self.declared[key].as_str());
        let is_declared = |name: &&str| {
            let is_of = |scorer| name.strip_prefix(scorer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            let is_score = |score| score == *name || name.strip_suffix(score).is_some_and(|rest| rest.ends_with('/'));
            scorer.is_none_or(is_of) && score.is_none_or(|score| is_score(score) || Some(score) == scorer)
        };
        let declared = names.iter().copied().find(is_declared).filter(|_| scorer.or(score).is_some());
        let (name, reason) = match (declared, names) {
            (_, []) => return Ok(None),
            // The headline's scorer failed on this sample, and a later one will have it.
            (None, _) if self.is_resolved() => return Ok(None),
            (_, [only]) => return Ok(Some(only.to_string())),
            (Some(name), _) => (name, "There are several scores, and this is the log's headline."),
            (None, [first, ..]) => (*first, "There are several scores and no total, so the first is the reward."),
        };
        let task = sink.part.validation_set.clone().unwrap_or_default();
        sink.part.decide(Guess::new(Subject::RewardField, &task, name, reason, names), sink.options).map(Some)
    }

    /// A headline that names all three was resolved against the results. One that the task declared may be stale.
    fn is_resolved(&self) -> bool {
        ["scorer", "score", "metric"].iter().all(|key| self.declared[key].is_string())
    }

    /// Takes the header's means, for a log that has no samples.
    pub fn log_means(&self, results: &Value, sink: &mut Sink) -> Result<(), Fault> {
        let mut scores = json::list(&results["scores"]).to_vec();
        // With several reducers of epochs, a score comes once for each.
        scores.sort_by_key(|score| score["reducer"] != self.declared["reducer"]);
        let mut means: Vec<(String, f64)> = Vec::new();
        let mut names: Vec<String> = Vec::new();
        for score in &scores {
            let [scorer, key] = ["scorer", "name"].map(|name| json::plain_text(score, name).unwrap_or_default());
            let mut name = if scorer == key || scorer.is_empty() { key } else { format!("{scorer}/{key}") };
            if names.contains(&name) {
                name = format!("{name}/{}", json::to_text(&score["reducer"]));
            }
            let metrics = json::entries(&score["metrics"]);
            let mut metrics: Vec<_> =
                metrics.filter_map(|(key, it)| Some((key, json::number_in(&it["value"])?))).collect();
            metrics.sort_by_key(|(key, _)| (self.declared["metric"] != **key, key.contains("std")));
            for (position, (metric, value)) in metrics.into_iter().enumerate() {
                if position == 0 {
                    names.push(name.clone());
                }
                means.push((if position == 0 { name.clone() } else { format!("{name}/{metric}") }, value));
            }
        }
        if means.is_empty() {
            return Ok(());
        }
        let reward = self.choose(&names.iter().map(String::as_str).collect::<Vec<_>>(), sink)?;
        let task = sink.part.validation_set.clone().unwrap_or_default();
        Ok(evaluation::log_means(sink.part, &task, &means, reward.as_ref())?)
    }
}
