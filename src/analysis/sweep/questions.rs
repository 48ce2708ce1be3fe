//! The validation questions that a sweep's runs share, with each setting's score on each.

use super::{Member, Sweep, most_common};
use crate::analysis::Analysis;
use crate::analysis::compare::{Side, matched_prompts};
use crate::analysis::curves::Scale;
use crate::analysis::estimate::PooledMean;
use crate::analysis::grid::Cell;
use crate::analysis::trend::CLEAR_Z_SCORE;
use crate::base::numbers::mean;
use crate::run::Step;

/// As a share of the scale. A setting has learned a question alone if it has gained this much on it, no other has, and
/// it leads them all by as much.
const MIN_CHANGE: f64 = 0.25;

/// One run's answers to one question, at the check that the run is scored by.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Answered {
    pub run: usize,
    /// An index into that run's prompts.
    pub prompt: u32,
    pub step: Step,
    mean: f64,
    cell: Cell,
    /// Its mean at the run's first check, if that is another.
    baseline: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SettingCell {
    /// Over the setting's runs.
    pub mean: f64,
    pub runs: usize,
    /// The run that is nearest to that mean.
    pub typical: Answered,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// One for each of [`Questions::settings`]. `None` where the setting was not asked.
    pub cells: Vec<Option<SettingCell>>,
    /// The highest mean less the next.
    pub lead: f64,
    /// The column of the one setting that learned it.
    pub only: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Questions {
    /// Those with validation answers, in order of rank.
    pub settings: Vec<usize>,
    /// Questions that two settings or more were asked. Those that only one learned come first, then the widest leads.
    pub rows: Vec<Row>,
    pub scale: Scale,
}

pub fn of(members: &[Member], sweep: &Sweep) -> Questions {
    let has_answers = |judged: &&Analysis| judged.metric.is_in_answers() && !judged.grid.questions.is_empty();
    let side = |run: usize| {
        let analysis = members[run].judged.filter(has_answers)?;
        Some((run, Side { run: members[run].run, analysis, step: Some(sweep.score(run)?.step) }))
    };
    let sides: Vec<(usize, Side)> = (0..members.len()).filter_map(side).collect();
    let question_count = |side: &Side| side.analysis.grid.questions.len();
    let usual_count = most_common(sides.iter().map(|(_, side)| question_count(side)));
    let Some(&(_, reference)) = sides.iter().find(|(_, side)| Some(question_count(side)) == usual_count) else {
        return Questions::default();
    };

    let mut column_of = vec![None; sweep.grouping.settings.len()];
    for &(run, _) in &sides {
        column_of[sweep.grouping.setting_of[run]] = Some(0);
    }
    let settings: Vec<usize> = sweep.ranking.order.iter().copied().filter(|&at| column_of[at].is_some()).collect();
    for (column, &setting) in settings.iter().enumerate() {
        column_of[setting] = Some(column);
    }

    let reference_questions = &reference.analysis.grid.questions;
    let mut answers = vec![vec![Vec::new(); settings.len()]; reference_questions.len()];
    for &(run, side) in &sides {
        for [ours, theirs] in matched_prompts(reference, side) {
            if let Ok(row) = reference_questions.binary_search_by_key(&ours, |question| question.prompt)
                && let Some(column) = column_of[sweep.grouping.setting_of[run]]
            {
                answers[row][column].extend(answered(run, side, theirs));
            }
        }
    }
    let scale = reference.analysis.grid.scale;
    let mut rows: Vec<Row> = answers.iter().filter_map(|by_setting| row(by_setting, scale.unit())).collect();
    rows.sort_by(|a, b| b.only.is_some().cmp(&a.only.is_some()).then(b.lead.total_cmp(&a.lead)));
    Questions { settings, rows, scale }
}

fn answered(run: usize, side: Side, prompt: u32) -> Option<Answered> {
    let grid = &side.analysis.grid;
    let step = side.step?;
    let question = grid.question(prompt)?;
    let check = grid.steps.binary_search(&step).ok()?;
    let cell = *question.cell(check)?;
    let baseline = question.cell(0).filter(|_| check > 0).and_then(|first| first.mean);
    Some(Answered { run, prompt, step, mean: cell.mean?, cell, baseline })
}

fn row(by_setting: &[Vec<Answered>], unit: f64) -> Option<Row> {
    let cell = |answers: &Vec<Answered>| {
        let mean = mean(answers.iter().map(|each| each.mean))?;
        let typical = *answers.iter().min_by(|a, b| (a.mean - mean).abs().total_cmp(&(b.mean - mean).abs()))?;
        Some(SettingCell { mean, runs: answers.len(), typical })
    };
    let cells: Vec<Option<SettingCell>> = by_setting.iter().map(cell).collect();
    let mut means: Vec<(usize, f64)> =
        (0..).zip(&cells).filter_map(|(at, cell)| Some((at, cell.as_ref()?.mean))).collect();
    means.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let [(first, highest), (second, next), ..] = means[..] else { return None };

    let lead = highest - next;
    let has_learned = |&(column, level): &(usize, f64)| {
        let baseline = mean(by_setting[column].iter().filter_map(|each| each.baseline));
        baseline.is_some_and(|baseline| level - baseline >= MIN_CHANGE * unit)
    };
    let has_learned_alone = lead >= MIN_CHANGE * unit
        && has_learned(&means[0])
        && !means[1..].iter().any(has_learned)
        && lead >= CLEAR_Z_SCORE * error_if_alike(&by_setting[first], &by_setting[second]);
    Some(Row { cells, lead, only: has_learned_alone.then_some(first) })
}

/// The standard error of the gap between two settings, were all their answers drawn from one pool.
fn error_if_alike(ours: &[Answered], theirs: &[Answered]) -> f64 {
    let count = |answers: &[Answered]| answers.iter().map(|each| f64::from(each.cell.scored)).sum::<f64>();
    let mut pool = PooledMean::default();
    for each in ours.iter().chain(theirs) {
        pool.add(each.mean, each.cell.scored);
    }
    let centre = pool.mean().unwrap_or(0.0);
    let squares =
        |each: &Answered| each.cell.sum_of_squares + f64::from(each.cell.scored) * (each.mean - centre).powi(2);
    let variance = ours.iter().chain(theirs).map(squares).sum::<f64>() / (count(ours) + count(theirs));
    (variance * (1.0 / count(ours) + 1.0 / count(theirs))).sqrt()
}
