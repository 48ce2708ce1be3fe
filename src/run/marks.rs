//! A reader's marks and notes, on rollouts and on the run. A run document holds them under `review`.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{Length, Rollout, RolloutKey, Run, Split, logged, step_from};
use crate::base::json;

pub const DOCUMENT_KEY: &str = "review";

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
    /// Two runs may have the same name and prompts, so a mark also holds a hash of its rollout's reward and length.
    pub fingerprint: u32,
}

impl Subject {
    pub fn of_rollout(key: RolloutKey, rollout: &Rollout) -> Self {
        Self { rollout: Some(key), fingerprint: fingerprint(rollout) }
    }

    /// It goes by the run's start, which stays as the run grows.
    pub fn of_run(run: &Run) -> Self {
        let first_rollout = run.rollouts.iter().min_by_key(|rollout| (rollout.step, rollout.split == Split::Train));
        let first_logged = || run.scalars.series(Split::Train.key(), logged::MEAN_REWARD).next();
        let of_curve = || first_logged().map_or(0, |point| xxh3_64(&point.value.to_le_bytes()) as u32);
        Self { rollout: None, fingerprint: first_rollout.map_or_else(of_curve, fingerprint) }
    }
}

fn fingerprint(rollout: &Rollout) -> u32 {
    let length = match rollout.length {
        Length::Tokens(tokens) => f64::from(tokens),
        Length::Characters(characters) => f64::from(characters),
        Length::Unknown => -1.0,
    };
    let reward = rollout.reward.map_or(f64::INFINITY, |reward| reward + 0.0);
    xxh3_64([reward.to_le_bytes(), length.to_le_bytes()].as_flattened()) as u32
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

/// The marks that are on this run's rollouts, each with its rollout's position, in file order.
pub fn placed<'a>(run: &Run, marks: &'a [Mark]) -> Vec<(u32, &'a Mark)> {
    #[derive(Default)]
    struct Attempts<'a> {
        seen: usize,
        marked: Vec<(usize, &'a Mark)>,
    }

    let mut by_place: HashMap<_, Attempts> = HashMap::new();
    for mark in marks {
        if let Some(key) = &mark.subject.rollout
            && let Some(prompt) = run.prompts.find_in(key.split, &key.prompt)
        {
            by_place.entry((key.split, prompt, key.step)).or_default().marked.push((key.attempt, mark));
        }
    }
    let mut placed = Vec::new();
    for (position, rollout) in (0..).zip(&run.rollouts).take_while(|_| !marks.is_empty()) {
        let Some(Attempts { seen, marked }) = by_place.get_mut(&(rollout.split, rollout.prompt, rollout.step)) else {
            continue;
        };
        let fits =
            |(attempt, mark): &&(usize, &Mark)| attempt == seen && mark.subject.fingerprint == fingerprint(rollout);
        placed.extend(marked.iter().find(fits).map(|&(_, mark)| (position, mark)));
        *seen += 1;
    }
    placed
}

/// The run as an export should hold it: with the stored marks that are on it.
pub fn with_stored<'a>(run: &'a Run, stored: &[StoredMark]) -> Cow<'a, Run> {
    let name = storage_name(run);
    if stored.iter().all(|stored| stored.run != name) {
        return Cow::Borrowed(run);
    }
    let marks = merged(&in_file(run), stored, &name);
    let itself = Subject::of_run(run);
    let on_run = marks.iter().filter(|mark| mark.subject == itself);
    let on_rollouts = placed(run, &marks).into_iter().map(|(_, mark)| mark);
    let mut marked = run.clone();
    let earlier = marked.extra.insert(DOCUMENT_KEY.into(), on_run.chain(on_rollouts).map(Mark::to_json).collect());
    if let Some(foreign) = earlier.filter(|earlier| *earlier != json!([]) && in_file(run).is_empty()) {
        marked.extra.insert(format!("original_{DOCUMENT_KEY}"), foreign);
    }
    Cow::Owned(marked)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::run_of;

    fn run(rewards: &[f64]) -> Run {
        run_of(rewards.iter().map(|reward| json!({"step": 1, "prompt_id": "a", "reward": reward})))
    }

    fn mark(run: &Run, attempt: usize, note: &str, updated_ms: f64) -> StoredMark {
        let key = RolloutKey { split: Split::Train, prompt: "a".into(), step: 1, attempt };
        let subject = Subject::of_rollout(key, &run.rollouts[attempt]);
        StoredMark { run: storage_name(run), mark: Mark { subject, judgement: None, note: note.into(), updated_ms } }
    }

    #[test]
    fn a_mark_stays_on_its_rollout_as_the_run_grows_and_is_not_on_a_namesakes() {
        let stored = [mark(&run(&[0.0, 0.5]), 1, "odd", 1.0)];
        let positions = |rewards: &[f64]| {
            let run = run(rewards);
            placed(&run, &in_file(&with_stored(&run, &stored))).iter().map(|(at, _)| *at).collect::<Vec<_>>()
        };
        assert_eq!(positions(&[0.0, 0.5, 0.5]), [1]);
        assert!(positions(&[0.0, 0.75]).is_empty());
    }

    #[test]
    fn the_later_mark_counts_and_a_blank_one_takes_it_back() {
        let run = run(&[0.0, 0.5, 1.0]);
        let sent = [0, 1, 2].map(|attempt| mark(&run, attempt, "sent", 5.0).mark);
        let stored = [mark(&run, 0, "older", 1.0), mark(&run, 1, "", 9.0), mark(&run, 2, "newer", 9.0)];
        let notes: Vec<String> = merged(&sent, &stored, &stored[0].run).into_iter().map(|mark| mark.note).collect();
        assert_eq!(notes, ["sent", "newer"]);
    }
}
