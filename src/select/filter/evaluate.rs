//! Applies a predicate to all rollouts at once. The loops have no branches, since their outcomes are not predictable.

use std::cmp::Ordering;
use std::rc::Rc;

use super::operator::is_near;
use super::{Columns, Operator, Predicate};
use crate::run::Run;

pub struct Evaluation<'a> {
    pub run: &'a Run,
    pub columns: &'a Columns,
    /// For each needle, whether each rollout's text holds it.
    pub hits: &'a [Rc<[bool]>],
}

impl Evaluation<'_> {
    /// Whether each rollout matches, by position.
    pub(super) fn outcomes(&self, predicate: &Predicate) -> Vec<bool> {
        let rollouts = &self.run.rollouts;
        let column = |number| self.columns.of(self.run, number);
        match predicate {
            Predicate::All(operands) => self.combine(operands, true, |a, b| a & b),
            Predicate::Any(operands) => self.combine(operands, false, |a, b| a | b),
            Predicate::Not(operand) => self.outcomes(operand).into_iter().map(|outcome| !outcome).collect(),
            &Predicate::Compare(number, operator, bound) => compare_column(&column(number), operator, |_| bound),
            &Predicate::CompareFields(left, operator, right) => {
                let bounds = column(right);
                compare_column(&column(left), operator, |at| bounds[at])
            }
            Predicate::Missing(number) => column(*number).iter().map(|value| value.is_nan()).collect(),
            Predicate::Flag(flag) => rollouts.iter().map(|rollout| flag.of(rollout)).collect(),
            Predicate::Prompts(outcomes) => {
                rollouts.iter().map(|rollout| outcomes.get(rollout.prompt as usize) == Some(&true)).collect()
            }
            Predicate::Needle(index) => self.hits[*index].to_vec(),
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
