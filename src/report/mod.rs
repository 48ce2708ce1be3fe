//! The report, and the wording that the page and the command line share.
//!
//! Each function turns evidence from `analysis` into a view: text that is ready to show, in a type that
//! can cross the worker boundary.

pub mod advantaged;
pub mod agents;
pub mod breakdown;
pub mod caveats;
pub mod compare;
mod course;
pub mod findings;
pub mod json;
pub mod leads;
pub mod markdown;
pub mod notes;
pub mod readings;
pub mod scope;
pub mod sweep;
pub mod verdict;

use serde::{Deserialize, Serialize};

use self::breakdown::StoryView;
use self::findings::FindingView;
#[cfg(any(test, fuzzing))]
pub use self::json::to_json;
use self::notes::NoteView;
use self::verdict::VerdictView;
use crate::analysis::Analysis;
use crate::analysis::curves::LengthUnit;
use crate::analysis::estimate::Estimate;
use crate::analysis::findings::Kind;
use crate::analysis::metric::{self, Metric};
use crate::analysis::sets::{SetVerdict, worst_first};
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
    /// Each of several validation sets, the worst first.
    pub sets: Vec<SetView>,
    pub findings: Vec<FindingView>,
    pub stories: Vec<StoryView>,
    pub notes: Vec<NoteView>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetView {
    pub name: String,
    pub verdict: VerdictView,
}

impl Summary {
    pub fn finding(&self, kind: Kind) -> Option<&FindingView> {
        self.findings.iter().find(|finding| finding.kind == kind)
    }

    /// The findings that make up a story, in its order.
    pub fn findings_in(&self, story: &StoryView) -> Vec<&FindingView> {
        story.kinds.iter().filter_map(|&kind| self.finding(kind)).collect()
    }

    /// The findings that are in no story.
    pub fn lone_findings(&self) -> impl Iterator<Item = &FindingView> {
        self.findings.iter().filter(|finding| self.stories.iter().all(|story| !story.kinds.contains(&finding.kind)))
    }
}

pub fn summary(run: &Run, analysis: &Analysis) -> Summary {
    let set_view = |set: &SetVerdict| SetView {
        name: set.name.clone(),
        verdict: verdict::view(&set.verdict, &analysis.metric, run),
    };
    Summary {
        verdict: verdict::overall(run, analysis),
        sets: worst_first(&analysis.sets).into_iter().map(set_view).collect(),
        findings: analysis.findings.iter().map(|finding| findings::view(finding, run, analysis)).collect(),
        stories: breakdown::stories(analysis),
        notes: notes::of(analysis),
    }
}

/// "reward", or another metric's name in quotes.
pub fn metric_name(metric: &Metric) -> String {
    if metric.name == metric::REWARD { metric.name.clone() } else { findings::quoted(&metric.name) }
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

pub fn split_name(split: Split) -> &'static str {
    if split == Split::Train { "training" } else { "validation" }
}
