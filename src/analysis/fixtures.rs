//! Small runs for the tests of statistics and wording.

use serde_json::{Value, json};

use super::curves::Scale;
use super::reading::Score;
use crate::run::{Point, Run, logged};

pub const UNIT_SCALE: Scale = Scale::UNIT;

pub const FOUR_QUESTIONS: [&[f64]; 4] =
    [&[0.25, 0.38, 0.56, 0.81, 0.81], &[0.5, 0.69, 0.75, 0.94, 0.94], &[0.75, 0.94, 0.32, 0.88, 0.94], &[1.0; 5]];

#[track_caller]
pub fn assert_near(got: f64, expected: f64) {
    assert!((got - expected).abs() < 1e-4, "got {got}, expected {expected}");
}

/// A point every five steps, from step 0.
pub fn points_of(values: &[f64]) -> Vec<Point> {
    (0..).step_by(5).zip(values).map(|(step, &value)| Point { step, value }).collect()
}

pub fn scores_of(means: &[f64]) -> Vec<Score> {
    let score = |point: Point| Score { step: point.step, mean: point.value, answers: 1, sum_of_squares: 0.0 };
    points_of(means).into_iter().map(score).collect()
}

/// One answer for each score, with a check every five steps. A row may be short.
pub fn grid_rows(questions: &[impl AsRef<[f64]>]) -> Vec<Value> {
    let checks = questions.iter().map(|scores| scores.as_ref().len()).max().unwrap_or(0);
    let cells = (0..checks).flat_map(|check| (0..questions.len()).map(move |question| (check, question)));
    let row = |(check, question): (usize, usize)| {
        let reward = questions[question].as_ref().get(check)?;
        Some(json!({"split": "eval", "step": 5 * check, "prompt_id": format!("q{question}"), "reward": reward}))
    };
    cells.filter_map(row).collect()
}

/// Twenty questions whose mean at each check is the one given, each off it by up to 0.02.
pub fn questions_around(means: &[f64]) -> Vec<Vec<f64>> {
    let offset = |question: usize, check: usize| ((question * (check % 4 + 1) + check) % 5) as f64 * 0.01 - 0.02;
    (0..20).map(|question| means.iter().enumerate().map(|(at, mean)| mean + offset(question, at)).collect()).collect()
}

pub fn log_means(run: &mut Run, mode: &str, means: &[f64]) {
    for point in points_of(means) {
        run.scalars.set(mode, logged::MEAN_REWARD, point).unwrap();
    }
}
