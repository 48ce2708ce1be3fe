//! A rollout, which is one attempt at one prompt, and the types of its fields.

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub type Step = u32;

/// A step from a number in a file.
pub fn step_from(number: f64) -> Result<Step, String> {
    if number.fract() == 0.0 && (0.0..=f64::from(Step::MAX)).contains(&number) {
        Ok(number as Step)
    } else {
        Err(format!("step {number:?} is not a whole number from 0 to the limit of 4,294,967,295"))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Split {
    #[default]
    Train,
    Eval,
}

impl Split {
    pub const BOTH: [Self; 2] = [Self::Train, Self::Eval];

    pub fn named(name: &str) -> Option<Self> {
        let is_one_of = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name.trim()));
        if is_one_of(&["train", "training"]) {
            Some(Self::Train)
        } else if is_one_of(&["eval", "val", "valid", "validation", "test", "evaluation", "dev"]) {
            Some(Self::Eval)
        } else {
            None
        }
    }

    /// The name used in files, and as a mode of [`super::Scalars`].
    pub fn key(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Eval => "eval",
        }
    }
}

/// Names a rollout in a way that survives a reload, and more steps being added.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RolloutKey {
    pub split: Split,
    pub prompt: String,
    pub step: Step,
    /// From 0, in file order among the rollouts of this prompt at this step.
    pub attempt: usize,
}

/// Where one JSON record lies in a [`crate::store::Store`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextRef {
    pub source: u32,
    pub offset_bytes: u64,
    pub len_bytes: u32,
}

impl TextRef {
    pub fn range(self) -> Range<u64> {
        self.offset_bytes..self.offset_bytes.saturating_add(self.len_bytes.into())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Length {
    #[default]
    Unknown,
    Tokens(f32),
    /// Counted only where tokens are not given.
    Characters(u32),
}

/// The numbers of a rollout. They outrank the record behind `text`, since an importer may settle
/// the step, split or total only after it has seen every file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rollout {
    pub split: Split,
    pub step: Step,
    /// An index into [`super::Prompts`].
    pub prompt: u32,
    /// A hash of the `group` field, or 0 without one.
    pub group: u32,
    /// `None` when it is not scored.
    pub reward: Option<f64>,
    /// Its entries in [`super::Values`].
    pub values: Range<u32>,
    pub length: Length,
    /// `None` when the file does not say.
    pub truncated: Option<bool>,
    pub errored: bool,
    /// A restart redid this step: the rollout can be viewed, and does not count.
    pub superseded: bool,
    pub text: TextRef,
}
