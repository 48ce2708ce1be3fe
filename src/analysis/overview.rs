//! Many questions at a glance: their scores over the checks in a few lines, or at one check as a distribution.

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::grid::{Grid, Question};
use super::reading::Reading;
use crate::base::numbers::mean;

/// Fewer questions than this can be scrolled through.
const MIN_QUESTIONS: usize = 100;
/// Shared among the bands.
const LINES: usize = 48;
const MAX_COLUMNS: usize = 200;
/// From what was always solved to what was lost.
const BAND_ORDER: [Reading; 7] = [
    Reading::Ceiling,
    Reading::HighStart,
    Reading::Learning,
    Reading::Dip,
    Reading::Flat,
    Reading::Regressing,
    Reading::Undecided,
];
/// A bin for each tenth of the scale, and for both of its ends.
const MAX_BINS: usize = 11;

/// The questions of one reading.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Band {
    pub reading: Reading,
    pub questions: usize,
    /// The highest-scoring first. Each holds the means of some questions, at each check or stretch of checks.
    pub lines: Vec<Vec<Option<f64>>>,
}

/// The questions whose score is nearest to `score`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    pub score: f64,
    /// All of them have just that score.
    pub is_exact: bool,
    pub questions: usize,
}

/// None for a few questions, or for a single check.
pub fn bands(grid: &Grid, questions: &[&Question]) -> Vec<Band> {
    if questions.len() < MIN_QUESTIONS || grid.steps.len() < 2 {
        return Vec::new();
    }
    let band = |reading: Reading| {
        let with_level = |&question: &&Question| -> f64 {
            mean(question.cells.iter().filter_map(|cell| cell.mean)).unwrap_or(f64::MIN)
        };
        let of_reading = questions.iter().filter(|question| question.reading == reading);
        let mut members: Vec<(f64, &Question)> = of_reading.map(|question| (with_level(question), *question)).collect();
        members.sort_by(|a, b| b.0.total_cmp(&a.0));
        let line_count = (members.len() * LINES).div_ceil(questions.len());
        let line = |members: &[(f64, &Question)]| {
            let means = grid.means_of(members.iter().map(|&(_, question)| question));
            even_parts(&means, MAX_COLUMNS).map(|checks| mean(checks.iter().flatten().copied())).collect()
        };
        Band { reading, questions: members.len(), lines: even_parts(&members, line_count).map(line).collect() }
    };
    BAND_ORDER.into_iter().map(band).filter(|band| band.questions > 0).collect()
}

/// At most `parts` of them, whose lengths differ by at most one.
fn even_parts<T>(items: &[T], parts: usize) -> impl Iterator<Item = &[T]> {
    let parts = parts.min(items.len());
    (0..parts).map(move |part| &items[part * items.len() / parts..(part + 1) * items.len() / parts])
}

/// None unless there is a single check. The bins are the whole grid's, so that they stay as `questions` change.
pub fn distribution(grid: &Grid, questions: &[&Question]) -> Vec<Bin> {
    let mut bins = empty_bins(grid);
    for question in questions {
        if let Some(index) = bin_of(question, &bins) {
            bins[index].questions += 1;
        }
    }
    bins
}

/// One for each score where those are few, and otherwise for each tenth of the scale.
fn empty_bins(grid: &Grid) -> Vec<Bin> {
    if grid.steps.len() != 1 {
        return Vec::new();
    }
    let mut scores: Vec<f64> = grid.questions.iter().filter_map(only_score).collect();
    scores.sort_by(f64::total_cmp);
    scores.dedup_by(|a, b| grid.scale.share(*a - *b) == 0.0);
    let is_exact = scores.len() <= MAX_BINS;
    if !is_exact {
        let Scale { bottom, top, least_penalty, .. } = grid.scale;
        let top = least_penalty.unwrap_or(top);
        scores = (0..MAX_BINS).map(|index| bottom + (top - bottom) * index as f64 / (MAX_BINS - 1) as f64).collect();
    }
    scores.into_iter().map(|score| Bin { score, is_exact, questions: 0 }).collect()
}

pub fn bin_of(question: &Question, bins: &[Bin]) -> Option<usize> {
    let score = only_score(question)?;
    let distance = |index: &usize| (bins[*index].score - score).abs();
    (0..bins.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

fn only_score(question: &Question) -> Option<f64> {
    question.cells.first()?.mean
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::grid::Cell;

    fn question(reading: Reading, scores: &[Option<f64>]) -> Question {
        let cell = |(check, &mean)| Cell { check, mean, answers: 1, scored: 1, sum_of_squares: 0.0 };
        Question { reading, cells: (0..).zip(scores).map(cell).collect(), ..Question::default() }
    }

    fn grid(checks: u32) -> Grid {
        Grid { steps: (0..checks).collect(), ..Grid::default() }
    }

    #[test]
    fn bands_share_the_lines_by_size_and_put_high_scores_first() {
        let late = question(Reading::Learning, &[Some(0.0), Some(0.0), Some(1.0)]);
        let early = question(Reading::Learning, &[Some(0.0), Some(1.0), Some(1.0)]);
        let lost = question(Reading::Regressing, &[Some(1.0), None, Some(0.0)]);
        let questions = [vec![&lost], vec![&late; 500], vec![&early; 499]].concat();
        let found = bands(&grid(3), &questions);
        let sizes: Vec<_> = found.iter().map(|band| (band.reading, band.questions, band.lines.len())).collect();
        assert_eq!(sizes, [(Reading::Learning, 999, 48), (Reading::Regressing, 1, 1)]);
        assert_eq!(found[0].lines[0], [Some(0.0), Some(1.0), Some(1.0)]);
        assert_eq!(found[0].lines[47], [Some(0.0), Some(0.0), Some(1.0)]);
        assert_eq!(found[1].lines, [[Some(1.0), None, Some(0.0)]]);
        assert_eq!(bands(&grid(3), &questions[..99]), []);
    }

    #[test]
    fn very_many_checks_are_averaged_in_stretches() {
        let alternating = question(Reading::Flat, &[Some(0.0), Some(1.0)].repeat(200));
        assert_eq!(bands(&grid(400), &[&alternating; 100])[0].lines[0], [Some(0.5); 200]);
    }

    fn bins(scores: &[Option<f64>]) -> Vec<(f64, usize)> {
        let questions = scores.iter().map(|&score| question(Reading::Undecided, &[score])).collect();
        let grid = Grid { questions, ..grid(1) };
        distribution(&grid, &Vec::from_iter(&grid.questions)).iter().map(|bin| (bin.score, bin.questions)).collect()
    }

    #[test]
    fn a_few_scores_have_a_bin_each_and_no_score_has_none() {
        assert_eq!(bins(&[Some(0.25), Some(0.0), None, Some(0.25)]), [(0.0, 1), (0.25, 2)]);
        assert_eq!(distribution(&grid(2), &[]), []);
    }

    #[test]
    fn many_scores_go_to_the_nearest_tenth() {
        let scores: Vec<_> = (0..12).map(|at| Some(f64::from(at) / 1000.0)).chain([Some(0.26), Some(7.0)]).collect();
        let filled: Vec<_> = bins(&scores).into_iter().filter(|&(_, questions)| questions > 0).collect();
        assert_eq!(filled, [(0.0, 12), (0.3, 1), (1.0, 1)]);
    }
}
