//! A reader's marks and notes, on rollouts and on the run. A run document holds them under `review`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::transcript::{self, Turn};
use super::{Length, Rollout, RolloutKey, Run, Split, step_from};
use crate::base::json;

pub const DOCUMENT_KEY: &str = "review";
/// Of a fingerprint. They are 0 for a rollout with no text.
const TEXT_BITS: u32 = 0xffff;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Judgement {
    Right,
    Wrong,
}

impl Judgement {
    pub fn key(self) -> &'static str {
        match self {
            Self::Right => "right",
            Self::Wrong => "wrong",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Right, Self::Wrong].into_iter().find(|known| known.key().eq_ignore_ascii_case(name))
    }
}

/// What a mark is on.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subject {
    /// `None` is the run itself.
    pub rollout: Option<RolloutKey>,
    /// Two runs may have the same name and prompts, so a mark also holds a hash of its rollout: of the reward and
    /// length in its upper half, and of the model's last turn in its lower.
    pub fingerprint: u32,
}

impl Subject {
    pub fn of_rollout(key: RolloutKey, rollout: &Rollout, row: &Value) -> Self {
        Self { rollout: Some(key), fingerprint: fingerprint(rollout, row) }
    }
}

/// A note on the run goes by this one, which stays as the run grows.
pub fn first_rollout(run: &Run) -> Option<&Rollout> {
    run.rollouts.iter().min_by_key(|rollout| (rollout.step, rollout.split == Split::Train))
}

pub fn fingerprint(rollout: &Rollout, row: &Value) -> u32 {
    let length = match rollout.length {
        Length::Tokens(tokens) => f64::from(tokens),
        Length::Characters(characters) => f64::from(characters),
        Length::Unknown => -1.0,
    };
    let reward = rollout.reward.map_or(f64::INFINITY, |reward| reward + 0.0);
    let of_numbers = xxh3_64([reward.to_le_bytes(), length.to_le_bytes()].as_flattened()) as u32;
    let said = transcript::reply_in_row(row).iter().rfind(|turn| turn.is_assistant()).map(Turn::text);
    let of_text = said.map_or(0, |text| xxh3_64(text.as_bytes()) as u32);
    (of_numbers & !TEXT_BITS) | (of_text & TEXT_BITS)
}

/// One with no judgement and no note takes an earlier one back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub subject: Subject,
    pub judgement: Option<Judgement>,
    pub note: String,
    /// Since 1970. Of two marks on one subject, the later counts.
    pub updated_ms: f64,
}

impl Mark {
    pub fn is_blank(&self) -> bool {
        self.judgement.is_none() && self.note.trim().is_empty()
    }

    pub fn to_json(&self) -> Value {
        let mut fields = json!({});
        if let Some(RolloutKey { split, prompt, step, attempt }) = &self.subject.rollout {
            fields = json!({"split": split.key(), "prompt_id": prompt, "step": step, "attempt": attempt + 1});
            fields["mark"] = self.judgement.map(Judgement::key).into();
        }
        fields["note"] = self.note.as_str().into();
        fields["fingerprint"] = self.subject.fingerprint.into();
        fields["updated_ms"] = (self.updated_ms as u64).into();
        fields
    }

    pub fn from_json(fields: &Value) -> Option<Self> {
        let number = |name| json::number_in(json::field(fields, name)?);
        let key = |prompt| {
            let split = Split::named(&json::plain_text(fields, "split")?)?;
            let attempt = (number("attempt")? as usize).checked_sub(1)?;
            Some(RolloutKey { split, prompt, step: step_from(number("step")?).ok()?, attempt })
        };
        let rollout = match json::plain_text(fields, "prompt_id") {
            Some(prompt) => Some(key(prompt)?),
            None => None,
        };
        Some(Self {
            subject: Subject { rollout, fingerprint: number("fingerprint")? as u32 },
            judgement: json::plain_text(fields, "mark").and_then(|name| Judgement::named(&name)),
            note: json::plain_text(fields, "note").unwrap_or_default(),
            updated_ms: number("updated_ms").unwrap_or(0.0),
        })
    }
}

/// A mark as a browser keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredMark {
    /// See [`storage_name`].
    pub run: String,
    pub mark: Mark,
}

/// What a run's marks are stored under.
pub fn storage_name(run: &Run) -> String {
    run.details.text("id").unwrap_or_else(|| run.name())
}

/// Those that came with the run's file.
pub fn in_file(run: &Run) -> Vec<Mark> {
    run.extra.get(DOCUMENT_KEY).map_or(&[][..], json::list).iter().filter_map(Mark::from_json).collect()
}

/// The latest mark on each subject, unless that is blank, in the order in which they were first made.
pub fn merged(in_file: &[Mark], stored: &[StoredMark], run_name: &str) -> Vec<Mark> {
    let stored = stored.iter().filter(|stored| stored.run == run_name).map(|stored| &stored.mark);
    let mut latest: Vec<&Mark> = Vec::new();
    let mut places: HashMap<&Subject, usize> = HashMap::new();
    for mark in in_file.iter().chain(stored) {
        let place = *places.entry(&mark.subject).or_insert(latest.len());
        match latest.get_mut(place) {
            Some(earlier) if earlier.updated_ms <= mark.updated_ms => *earlier = mark,
            Some(_) => {}
            None => latest.push(mark),
        }
    }
    latest.into_iter().filter(|mark| !mark.is_blank()).cloned().collect()
}

/// How many of a file's marks say something else than the one that is stored for the same subject.
#[cfg(any(target_arch = "wasm32", test))]
pub fn differing(in_file: &[Mark], stored: &[StoredMark], run_name: &str) -> usize {
    let stored = stored.iter().filter(|stored| stored.run == run_name);
    let own: HashMap<&Subject, &Mark> = stored.map(|stored| (&stored.mark.subject, &stored.mark)).collect();
    let differs = |sent: &&Mark| {
        own.get(&sent.subject).is_some_and(|own| (own.judgement, &own.note) != (sent.judgement, &sent.note))
    };
    in_file.iter().filter(differs).count()
}

/// The marks of the run's file, as they fit the run once its training transcripts are left out.
pub fn without_training_text(run: &Run) -> Vec<Mark> {
    let mut marks = in_file(run);
    for Mark { subject, .. } in &mut marks {
        let split = subject.rollout.as_ref().map(|key| key.split).or(first_rollout(run).map(|first| first.split));
        if split == Some(Split::Train) {
            subject.fingerprint &= !TEXT_BITS;
        }
    }
    marks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(fingerprint: u32, note: &str, updated_ms: f64) -> StoredMark {
        let subject = Subject { rollout: None, fingerprint };
        StoredMark { run: "a".into(), mark: Mark { subject, judgement: None, note: note.into(), updated_ms } }
    }

    #[test]
    fn the_later_mark_counts_and_a_blank_one_takes_it_back() {
        let sent = [0, 1, 2, 3].map(|subject| mark(subject, "sent", 5.0).mark);
        let stored = [mark(0, "older", 1.0), mark(1, "", 9.0), mark(2, "newer", 9.0), mark(3, "sent", 9.0)];
        let notes: Vec<String> = merged(&sent, &stored, "a").into_iter().map(|mark| mark.note).collect();
        assert_eq!(notes, ["sent", "newer", "sent"]);
        assert_eq!([differing(&sent, &stored, "a"), differing(&sent, &stored, "b")], [3, 0]);
    }
}
