//! One rollout in full, read from its file when it is selected.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attempts::{self, StepAttempts};
use super::excerpt::Outcome;
use crate::analysis::equation;
use crate::analysis::tokens::TokenLists;
use crate::base::figures::measure;
use crate::base::json::{self, field};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::advantage::{self, Advantage};
use crate::run::episode::{self, OutlineTurn};
use crate::run::marks::Subject;
use crate::run::transcript::{self, Conversation, RowFields};
use crate::run::{Length, LogEntry, PromptText, Rollout, ValueKind};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadTranscript {
    pub key: RolloutKey,
    /// Leave a chat that was flattened into a string as that string.
    pub is_raw: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub key: RolloutKey,
    pub subject: Subject,
    pub outcome: Outcome,
    pub advantage: Option<Advantage>,
    pub group_size: usize,
    pub length: Length,
    pub is_truncated: bool,
    pub components: Vec<(String, f64)>,
    /// Components that the row names without a score.
    pub unscored_components: Vec<String>,
    pub sum: Sum,
    pub conversation: Conversation,
    pub outline: Vec<OutlineTurn>,
    /// It has numbers for each token.
    pub has_tokens: bool,
    pub reference: Option<String>,
    pub error: Option<String>,
    pub logs: Vec<LogEntry>,
    /// Ids, metrics, tags and the fields that Rollscope does not know.
    pub properties: Vec<(String, String)>,
    /// The fields that are shown in other ways too, exactly as the record has them.
    pub recorded: Vec<(String, String)>,
    /// Each step at which the prompt has rollouts, and how many.
    pub steps: Vec<StepAttempts>,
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

impl RunQuery for ReadTranscript {
    type Answer = Transcript;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Transcript, Failure> {
        let open = &open.holding(self.key.split, &self.key.prompt).await?;
        let rollout = open.rollout_at(&self.key)?;
        let (row, prompt_record) =
            futures::future::try_join(open.literal_record(rollout.text), open.prompt_record(rollout.prompt)).await?;

        let mut prompt = transcript::prompt_in_row(&row);
        if prompt.is_null()
            && let Some(text) = open.run.prompt_of(rollout).text
        {
            prompt = text.within(&prompt_record);
        }
        let conversation = transcript::whole_conversation(&prompt, &row, self.is_raw);
        let RowFields { known, unknown } = RowFields::of(&row);
        let components = components(open, rollout, &row);
        Ok(Transcript {
            subject: super::marks::subject_of(open, &self.key).await?,
            key: self.key,
            advantage: attempts::advantage(open, rollout),
            group_size: attempts::group_of(open, rollout).len(),
            outcome: rollout.into(),
            length: rollout.length,
            is_truncated: rollout.truncated == Some(true),
            sum: sum(&components, rollout.reward),
            unscored_components: unscored_components(&row, &components),
            components,
            outline: episode::outline(&conversation.reply, &row),
            has_tokens: TokenLists::of(&row).is_some(),
            conversation,
            reference: reference_in(&row).or_else(|| reference_in(&prompt_record)),
            error: if rollout.errored { field(&row, "error").map(readable) } else { None },
            logs: LogEntry::all_in(&row),
            properties: [properties(open, rollout, &row, &prompt_record), unknown].concat(),
            recorded: known,
            steps: attempts::by_step(open, rollout),
            first_and_last: attempts::first_and_last(open, rollout.prompt, rollout.split),
            worst_and_best: attempts::worst_and_best(open, rollout),
        })
    }
}

fn components(open: &OpenRun, rollout: &Rollout, row: &Value) -> Vec<(String, f64)> {
    let indexed = open.run.values.named(rollout, ValueKind::Component);
    let mut components: Vec<(String, f64)> = indexed.map(|(name, value)| (name.into(), value)).collect();
    if open.fetches_transcripts() {
        // They came with the transcript, so the run does not have them.
        let fetched = json::entries(&row["components"]);
        components.extend(fetched.filter_map(|(name, value)| Some((name.clone(), json::number_in(value)?))));
    }
    components
}

fn unscored_components(row: &Value, scored: &[(String, f64)]) -> Vec<String> {
    let mut unscored = Vec::new();
    for (name, value) in field(row, "components").into_iter().flat_map(json::entries) {
        if json::number_in(value).is_none() && scored.iter().all(|(other, _)| other != name) {
            unscored.push(name.clone());
        }
    }
    unscored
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
    if value.is_string() { json::to_text(value).into_owned() } else { json::pretty(value) }
}

pub(super) fn reference_in(record: &Value) -> Option<String> {
    field(record, "reference").map(readable).filter(|reference| !reference.is_empty())
}

fn properties(open: &OpenRun, rollout: &Rollout, row: &Value, prompt_record: &Value) -> Vec<(String, String)> {
    let prompt = open.run.prompt_of(rollout);
    let mut flat = Vec::new();
    for (name, value) in
        open.run.values.named(rollout, ValueKind::Metric).filter(|(name, _)| *name != advantage::METRIC)
    {
        flat.push((name.into(), measure(value)));
    }
    for (name, value) in field(row, "metrics").into_iter().flat_map(json::entries) {
        if json::number_in(value).is_none() {
            json::leaves(name, value, &|_| false, &mut flat);
        }
    }
    flat.extend(prompt.tags.iter().cloned());
    if prompt.has_own_id() {
        flat.push(("prompt id".into(), prompt.id.clone()));
    }
    for name in ["id", "group"] {
        if let Some(text) = json::plain_text(row, name) {
            flat.push((name.into(), text));
        }
    }
    if matches!(prompt.text, Some(PromptText::Declared(_))) {
        for (name, value) in transcript::unknown_fields(prompt_record) {
            json::leaves(&name, &value, &|_| false, &mut flat);
        }
    }
    flat
}

/// Answers with a rollout's record, indented.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RawRecord(pub RolloutKey);

impl RunQuery for RawRecord {
    type Answer = String;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<String, Failure> {
        let Self(key) = self;
        let open = open.holding(key.split, &key.prompt).await?;
        let record = open.literal_record(open.rollout_at(&key)?.text).await?;
        Ok(json::pretty(&record))
    }
}
