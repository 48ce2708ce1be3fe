//! Applies a predicate to all rollouts at once. The loops have no branches, since their outcomes are not predictable.

use std::cmp::Ordering;
use std::rc::Rc;

use super::formula::Formula;
use super::operator::is_near;
use super::{Columns, NumericField, Operator, Predicate};
use crate::base::numbers::mean;
use crate::run::{Order, Run, Split};

/// What an expression needs that a run's numbers do not give.
#[derive(Default)]
pub struct Readings {
    /// For each needle, whether each rollout's text holds it.
    pub hits: Vec<Rc<[bool]>>,
    pub columns: Vec<(NumericField, Rc<Vec<f64>>)>,
}

pub struct Evaluation<'a> {
    pub run: &'a Run,
    pub columns: &'a Columns,
    pub readings: &'a Readings,
}

impl Evaluation<'_> {
    fn column(&self, field: NumericField) -> Rc<Vec<f64>> {
        match self.readings.columns.iter().find(|(read, _)| *read == field) {
            Some((_, column)) => column.clone(),
            None => self.columns.of(self.run, field),
        }
    }

    /// By position, with NaN where it cannot be computed.
    pub(super) fn values(&self, formula: &Formula) -> Vec<f64> {
        match formula {
            Formula::Number(number) => vec![*number; self.run.rollouts.len()],
            Formula::Field(field) => self.column(*field).to_vec(),
            Formula::Condition(condition) => self.outcomes(condition).into_iter().map(f64::from).collect(),
            Formula::Abs(operand) => self.values(operand).into_iter().map(f64::abs).collect(),
            Formula::GroupMean(operand) => group_means(self.run, &self.values(operand)),
            Formula::Combined(operation, operands) => {
                let mut values = self.values(&operands[0]);
                for (value, right) in values.iter_mut().zip(self.values(&operands[1])) {
                    *value = operation.apply(*value, right);
                }
                values
            }
        }
    }

    /// Whether each rollout matches, by position.
    pub(super) fn outcomes(&self, predicate: &Predicate) -> Vec<bool> {
        let rollouts = &self.run.rollouts;
        let column = |number| self.column(number);
        match predicate {
            Predicate::All(operands) => self.combine(operands, true, |a, b| a & b),
            Predicate::Any(operands) => self.combine(operands, false, |a, b| a | b),
            Predicate::Not(operand) => self.outcomes(operand).into_iter().map(|outcome| !outcome).collect(),
            &Predicate::Compare(number, operator, bound) => compare_column(&column(number), operator, |_| bound),
            Predicate::CompareFormulas(left, operator, right) => {
                let bounds = self.values(right);
                compare_column(&self.values(left), *operator, |at| bounds[at])
            }
            Predicate::Missing(number) => column(*number).iter().map(|value| value.is_nan()).collect(),
            Predicate::Flag(flag) => rollouts.iter().map(|rollout| flag.of(rollout)).collect(),
            Predicate::Prompts(outcomes) => {
                rollouts.iter().map(|rollout| outcomes.get(rollout.prompt as usize) == Some(&true)).collect()
            }
            Predicate::Needle(index) => self.readings.hits[*index].to_vec(),
        }
    }

    fn combine(&self, operands: &[Predicate], if_empty: bool, join: impl Fn(bool, bool) -> bool) -> Vec<bool> {
        let Some((first, others)) = operands.split_first() else { return vec![if_empty; self.run.rollouts.len()] };
        let mut outcomes = self.outcomes(first);
        for operand in others {
            update_each(&mut outcomes, &self.outcomes(operand), |outcome, other, _| join(outcome, other));
        }
        outcomes
    }
}

fn group_means(run: &Run, values: &[f64]) -> Vec<f64> {
    let mut means = vec![f64::NAN; values.len()];
    for split in Split::BOTH {
        for group in Order::new(run, split).all(run).groups() {
            let positions = || group.positions.iter().map(|&position| position as usize);
            let mean = mean(positions().map(|position| values[position]).filter(|value| !value.is_nan()));
            positions().for_each(|position| means[position] = mean.unwrap_or(f64::NAN));
        }
    }
    means
}

/// A missing number is neither below, at nor above anything.
fn compare_column(values: &[f64], operator: Operator, bound_at: impl Fn(usize) -> f64) -> Vec<bool> {
    let if_below = operator.accepts(Ordering::Less);
    let if_near = operator.accepts(Ordering::Equal);
    let if_above = operator.accepts(Ordering::Greater);
    let mut outcomes = vec![false; values.len()];
    update_each(&mut outcomes, values, |_, value, at| {
        let bound = bound_at(at);
        let near = is_near(value, bound);
        let if_apart = ((value < bound) & if_below) | ((value > bound) & if_above);
        (near & if_near) | (!near & if_apart)
    });
    outcomes
}

/// Sets each outcome to `next(outcome, input, position)`.
/// It is a `while` loop because the wasm build is optimised for size, which leaves iterators as calls.
#[inline(always)]
fn update_each<T: Copy>(outcomes: &mut [bool], inputs: &[T], next: impl Fn(bool, T, usize) -> bool) {
    let mut at = 0;
    while at < inputs.len() {
        outcomes[at] = next(outcomes[at], inputs[at], at);
        at += 1;
    }
}
