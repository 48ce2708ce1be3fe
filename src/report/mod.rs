//! The report, and the wording that the page and the command line share.
//!
//! Each function turns evidence from `analysis` into a view: text that is ready to show, in a type that
//! can cross the worker boundary.

mod caveats;
pub mod compare;
pub mod findings;
mod json;
pub mod leads;
pub mod markdown;
pub mod notes;
pub mod readings;
pub mod scope;
pub mod verdict;

use serde::{Deserialize, Serialize};

use self::findings::FindingView;
#[cfg(any(test, fuzzing))]
pub use self::json::to_json;
pub use self::json::to_json_with;
use self::notes::NoteView;
use self::verdict::VerdictView;
use crate::analysis::Analysis;
use crate::analysis::curves::LengthUnit;
use crate::analysis::estimate::Estimate;
use crate::base::figures::{fixed, score};
use crate::run::{Run, Split};

/// The bands of [`crate::analysis::buckets`], in their order.
pub const BAND_NAMES: [&str; 3] = ["Fully correct", "Partial", "Wrong or empty"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tone {
    Good,
    #[default]
    Neutral,
    Info,
    Warning,
    Bad,
}

/// A large figure over a small label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tile {
    pub figure: String,
    pub label: String,
    pub tone: Tone,
}

impl Tile {
    fn plain(figure: impl Into<String>, label: impl Into<String>) -> Self {
        Self { figure: figure.into(), label: label.into(), tone: Tone::Neutral }
    }
}

/// All that heads the Validation tab.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub verdict: VerdictView,
    /// The name and verdict of each of several validation sets.
    pub sets: Vec<(String, VerdictView)>,
    pub findings: Vec<FindingView>,
    pub notes: Vec<NoteView>,
}

pub fn summary(run: &Run, analysis: &Analysis) -> Summary {
    let sets = analysis.sets.iter().map(|set| (set.name.clone(), verdict::view(&set.verdict, analysis.scale)));
    Summary {
        verdict: verdict::overall(analysis),
        sets: sets.collect(),
        findings: analysis.findings.iter().map(|finding| findings::view(finding, run, analysis)).collect(),
        notes: notes::of(analysis),
    }
}

/// A difference with its sign. One too small for [`score`] keeps its sign, on which an outcome may rest.
fn signed(value: f64) -> String {
    /// Under this, [`score`] writes zero.
    const SMALLEST_SCORE: f64 = 5e-5;
    match value.abs() {
        0.0 => fixed(0.0, 2),
        size if size < SMALLEST_SCORE => format!("{value:+.0e}").replace('-', "−"),
        _ => crate::base::figures::signed(value),
    }
}

/// "95%: +0.27 to +0.39".
fn interval(estimate: Estimate) -> String {
    format!("95%: {} to {}", signed(estimate.low), signed(estimate.high))
}

/// "from 0.47 to 0.80".
fn from_to([from, to]: [f64; 2]) -> String {
    format!("from {} to {}", score(from), score(to))
}

/// "a", "a and b", "a, b and c"; past `max_shown`, the rest are counted.
fn listed(items: impl IntoIterator<Item = String>, max_shown: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(max_shown).collect();
    let rest = items.count();
    if rest > 0 {
        shown.push(format!("{rest} more"));
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}

pub fn unit_name(unit: LengthUnit) -> &'static str {
    if unit == LengthUnit::Tokens { "tokens" } else { "characters" }
}

fn split_name(split: Split) -> &'static str {
    if split == Split::Train { "training" } else { "validation" }
}
