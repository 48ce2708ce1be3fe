//! One rollout in full, read from its file when it is selected.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::difference::{attempts_by_step, first_and_last, worst_and_best};
use super::listing::Outcome;
use super::summary::flatten;
use crate::analysis::equation;
use crate::base::json::{self, field};
use crate::engine::opened::Opened;
use crate::engine::{Context, Failure, Query, RolloutKey};
use crate::run::transcript::{self, Conversation};
use crate::run::{Length, LogEntry, Rollout, Step, ValueKind};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadTranscript {
    pub rival: Option<String>,
    pub key: RolloutKey,
    /// Leave a chat that was flattened into a string as that string.
    pub is_raw: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub key: RolloutKey,
    pub outcome: Outcome,
    pub length: Length,
    pub is_truncated: bool,
    pub components: Vec<(String, f64)>,
    /// Components that the row names without a score.
    pub unscored_components: Vec<String>,
    pub sum: Sum,
    pub conversation: Conversation,
    pub reference: Option<String>,
    pub error: Option<String>,
    pub logs: Vec<LogEntry>,
    /// Ids, metrics, tags and the fields that Rollscope does not know.
    pub properties: Vec<(String, String)>,
    /// Each step at which the prompt has rollouts, and how many.
    pub steps: Vec<(Step, usize)>,
    pub first_and_last: Option<[RolloutKey; 2]>,
    pub worst_and_best: Option<[RolloutKey; 2]>,
}

/// How the components stand to the total.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sum {
    /// They add up, and the equation is true as shown with this many decimals.
    Holds {
        decimals: usize,
    },
    /// They add up, and no rounding shows it.
    HoldsUnrounded,
    Differs {
        parts_total: f64,
    },
}

impl Query for ReadTranscript {
    type Answer = Transcript;

    async fn answer(self, context: &Context) -> Result<Transcript, Failure> {
        let opened = match self.rival.as_deref() {
            None => context.holding(self.key.split, &self.key.prompt).await?,
            rival => context.side(rival)?,
        };
        let rollout = opened.rollout(opened.position_of(&self.key)?);
        let (row, prompt_record) =
            futures::future::try_join(opened.record(rollout.text), opened.prompt_record(rollout.prompt)).await?;
        let shared_prompt = || opened.run.prompt_of(rollout).text.map(|text| text.within(&prompt_record));
        let prompt = Some(transcript::prompt_in_row(&row))
            .filter(|own| !own.is_null())
            .or_else(shared_prompt)
            .unwrap_or_default();
        let mut conversation = transcript::conversation(&prompt, &row);
        if self.is_raw && conversation.was_split {
            (conversation.prompt, conversation.reply) =
                (transcript::turns(&prompt, "user"), transcript::reply_in_row(&row));
        }
        let values = &opened.run.values;
        let mut components: Vec<(String, f64)> =
            values.named(rollout, ValueKind::Component).map(|(name, value)| (name.into(), value)).collect();
        if opened.served.is_some() {
            // A service gives a rollout's components with its transcript, and not before.
            let given = json::entries(&row["components"]);
            components.extend(given.filter_map(|(name, value)| Some((name.clone(), json::number_in(value)?))));
        }
        let named = field(&row, "components").and_then(Value::as_object).into_iter().flatten();
        let unscored = named.filter(|(name, value)| {
            json::number_in(value).is_none() && components.iter().all(|(scored, _)| scored != *name)
        });
        Ok(Transcript {
            key: self.key,
            outcome: rollout.into(),
            length: rollout.length,
            is_truncated: rollout.truncated == Some(true),
            sum: sum(&components, rollout.reward),
            unscored_components: unscored.map(|(name, _)| name.clone()).collect(),
            components,
            conversation,
            reference: reference_in(&row).or_else(|| reference_in(&prompt_record)),
            error: field(&row, "error").filter(|_| rollout.errored).map(readable),
            logs: match field(&row, "logs") {
                Some(Value::Array(logs)) => logs.iter().map(LogEntry::from_value).collect(),
                single => single.into_iter().map(LogEntry::from_value).collect(),
            },
            properties: properties(&opened, rollout, &row, &prompt_record),
            steps: attempts_by_step(&opened, rollout),
            first_and_last: first_and_last(&opened, rollout.prompt, rollout.split),
            worst_and_best: worst_and_best(&opened, rollout),
        })
    }
}

fn sum(components: &[(String, f64)], total: Option<f64>) -> Sum {
    let parts: Vec<f64> = components.iter().map(|&(_, value)| value).collect();
    match total.filter(|&total| equation::adds_up(&parts, total)) {
        Some(total) => {
            equation::decimals(&parts, total).map_or(Sum::HoldsUnrounded, |decimals| Sum::Holds { decimals })
        }
        None => Sum::Differs { parts_total: parts.iter().sum() },
    }
}

fn readable(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), String::from)
}

pub(super) fn reference_in(record: &Value) -> Option<String> {
    field(record, "reference").map(readable).filter(|reference| !reference.is_empty())
}

fn properties(opened: &Opened, rollout: &Rollout, row: &Value, prompt_record: &Value) -> Vec<(String, String)> {
    let (run, mut flat) = (&opened.run, Vec::new());
    let prompt = run.prompt_of(rollout);
    flat.extend(
        run.values
            .named(rollout, ValueKind::Metric)
            .map(|(name, value)| (name.into(), crate::base::figures::measure(value))),
    );
    let other_metrics = field(row, "metrics").and_then(Value::as_object).into_iter().flatten();
    other_metrics
        .filter(|(_, value)| json::number_in(value).is_none())
        .for_each(|(name, value)| flatten(name, value, &mut flat));
    flat.extend(prompt.tags.iter().cloned());
    flat.extend(prompt.has_own_id().then(|| ("prompt id".into(), prompt.id.clone())));
    flat.extend(["id", "group"].iter().filter_map(|&name| Some((name.into(), json::plain_text(row, name)?))));
    let is_declared = matches!(prompt.text, Some(crate::run::PromptText::Declared(_)));
    for record in [row].into_iter().chain(is_declared.then_some(prompt_record)) {
        transcript::unknown_fields(record).iter().for_each(|(name, value)| flatten(name, value, &mut flat));
    }
    flat
}

/// Answers with a rollout's record, indented.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RawRecord(pub RolloutKey);

impl Query for RawRecord {
    type Answer = String;

    async fn answer(self, context: &Context) -> Result<String, Failure> {
        let opened = context.holding(self.0.split, &self.0.prompt).await?;
        Ok(format!("{:#}", opened.record(opened.rollout(opened.position_of(&self.0)?).text).await?))
    }
}
