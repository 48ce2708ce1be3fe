//! A question's reading, and its dips, in words.

use serde::{Deserialize, Serialize};

use super::{Tone, from_to, listed};
use crate::analysis::Analysis;
use crate::analysis::curves::Scale;
use crate::analysis::dips::Dip;
use crate::analysis::grid::Question;
use crate::analysis::reading::{self, MIN_CHECKS, MIN_CHECKS_FOR_THIRDS, Reading, Score};
use crate::base::figures::{counted, score};
use crate::run::Step;

/// A row whose ends lie this share of the scale apart does not look flat, even where that is noise.
const VISIBLE_CHANGE: f64 = 0.25;
const MAX_LISTED_DIPS: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadingView {
    pub reading: Reading,
    /// For [`Reading::Dip`] it names the dips already.
    pub label: String,
    pub tone: Tone,
    pub explanation: String,
    pub dips: Vec<DipView>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DipView {
    pub step: Step,
    pub label: String,
    pub explanation: String,
}

pub fn view(question: &Question, analysis: &Analysis) -> ReadingView {
    let scores: Vec<Score> = question.scores(&analysis.grid.steps).collect();
    ReadingView {
        reading: question.reading,
        label: match (&question.cells[..], &scores[..]) {
            _ if analysis.grid.steps.len() >= MIN_CHECKS => label(question, analysis.grid.scale),
            // No row of such a grid has a reading, so each says what it can.
            (_, [first, last]) => change_label(last.mean - first.mean),
            (cells, _) => counted(cells.iter().map(|cell| cell.answers as usize).sum(), "answer"),
        },
        tone: tone(question.reading),
        explanation: explanation(question, &scores, analysis.grid.scale.top),
        dips: question.dips.iter().map(dip).collect(),
    }
}

/// A reading's short name, as on a filter.
pub fn name(reading: Reading) -> &'static str {
    match reading {
        Reading::Learning => "Learning",
        Reading::Dip => "Dip",
        Reading::Flat => "Flat",
        Reading::Regressing => "Regressing",
        Reading::HighStart => "High start",
        Reading::Ceiling => "Ceiling",
        Reading::Undecided => "Undecided",
    }
}

pub fn tone(reading: Reading) -> Tone {
    match reading {
        Reading::Learning => Tone::Good,
        Reading::Dip => Tone::Warning,
        Reading::Regressing => Tone::Bad,
        Reading::HighStart | Reading::Ceiling => Tone::Info,
        Reading::Flat | Reading::Undecided => Tone::Neutral,
    }
}

pub fn label(question: &Question, scale: Scale) -> String {
    match (question.reading, question.levels_off_after) {
        (Reading::Learning, Some(step)) => format!("Learning, levels off after {step}"),
        (Reading::Regressing, _) if question.lost_after.is_some() => "Learned, then lost".into(),
        (Reading::Regressing, _) if question.gain.is_some_and(|gain| gain >= 0.0) => "Regressing after a rise".into(),
        (Reading::Learning | Reading::Regressing, _) => name(question.reading).into(),
        (Reading::Dip, _) => dips_label(&question.dips),
        (Reading::Flat, _) if question.gain.is_some_and(|gain| scale.share(gain.abs()) >= VISIBLE_CHANGE) => {
            "No clear trend".into()
        }
        (Reading::Flat, _) => "Flat below the ceiling".into(),
        (Reading::HighStart, _) => "High from the start".into(),
        (Reading::Ceiling, _) => "Ceiling: says nothing".into(),
        (Reading::Undecided, _) => "Too few checks".into(),
    }
}

fn change_label(change: f64) -> String {
    if score(change.abs()) == score(0.0) { "No change".into() } else { super::signed(change) }
}

pub fn dips_label(dips: &[Dip]) -> String {
    let what = match (dips.len(), dips.iter().all(|dip| dip.answers == 1)) {
        (1, true) => "One bad sample",
        (1, false) => "Dip",
        (_, true) => "Bad samples",
        (_, false) => "Dips",
    };
    format!("{what} at {}", listed(dips.iter().map(|dip| dip.step.to_string()), MAX_LISTED_DIPS))
}

fn dip(dip: &Dip) -> DipView {
    let [before, at, after] = dip.scores.map(score);
    let meaning = match dip.answers {
        1 => "It is a single answer, so more likely a bad sample than a change in the model.".into(),
        answers => format!("Over {answers} answers, that is more than this question usually varies."),
    };
    DipView {
        step: dip.step,
        label: dips_label(&[*dip]),
        explanation: format!("Fell from {before} to {at} at step {}, then came back to {after}. {meaning}", dip.step),
    }
}

fn explanation(question: &Question, scores: &[Score], top: f64) -> String {
    let [first, _, .., last] = scores else {
        return format!("Scored at {}; a reading needs {MIN_CHECKS}.", counted(scores.len(), "check"));
    };
    let usual = score(reading::level(scores));
    let mut course = from_to([first.mean, last.mean]);
    // In a long row, one noisy end could seem to contradict the trend.
    if scores.len() >= MIN_CHECKS_FOR_THIRDS {
        let [early, late] = reading::thirds(scores).map(score);
        course += &format!(", averaging {early} over the first third of the checks and {late} over the last");
    }
    match (question.reading, question.levels_off_after) {
        (Reading::Learning, Some(step)) => {
            let level = score(reading::level(&scores[scores.partition_point(|score| score.step < step)..]));
            let [start, top] = [first.mean, top].map(score);
            format!("Rose from {start}, then stayed near {level} from step {step} on, short of the top ({top}).")
        }
        (Reading::Learning, None) => format!("Trends upward: it went {course}."),
        (Reading::Regressing, _) => match question.lost_after {
            Some(step) => {
                let later = score(reading::level(&scores[scores.partition_point(|score| score.step <= step)..]));
                format!("Rose from {}, held until step {step}, and has averaged {later} since.", score(first.mean))
            }
            None => format!("Trends downward: it went {course}."),
        },
        (Reading::Dip, _) => format!("No trend beyond noise ({course}), but a fall that came straight back."),
        (Reading::HighStart, _) => {
            format!("Started at {} and averages {usual}, so it has little room to show a gain.", score(first.mean))
        }
        (Reading::Ceiling, _) => {
            format!("At the top ({}) at every check, so it cannot show a gain, and it lifts the mean.", score(top))
        }
        (Reading::Flat | Reading::Undecided, _) => format!("No trend beyond its noise: it went {course}."),
    }
}
