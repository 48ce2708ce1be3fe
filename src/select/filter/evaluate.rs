//! Applies a test to all rollouts at once. The loops have no branches, since their outcomes are not predictable.

use std::rc::Rc;

use super::{Columns, Operator, Test, is_near};
use crate::run::Run;

pub struct Evaluation<'a> {
    pub run: &'a Run,
    pub columns: &'a Columns,
    pub hits: &'a [Rc<[bool]>],
}

impl Evaluation<'_> {
    pub(super) fn of(&self, test: &Test) -> Vec<bool> {
        let (rollouts, column) = (&self.run.rollouts, |number| self.columns.of(self.run, number));
        match test {
            Test::All(tests) => self.joined(tests, true, |a, b| a & b),
            Test::Any(tests) => self.joined(tests, false, |a, b| a | b),
            Test::Not(test) => self.of(test).into_iter().map(|outcome| !outcome).collect(),
            &Test::Compare(number, operator, bound) => compared(&column(number), operator, |_| bound),
            &Test::CompareFields(left, operator, right) => {
                let bounds = column(right);
                compared(&column(left), operator, |at| bounds[at])
            }
            Test::Missing(number) => column(*number).iter().map(|value| value.is_nan()).collect(),
            Test::Flag(flag) => rollouts.iter().map(|rollout| flag.of(rollout)).collect(),
            Test::Prompts(outcomes) => {
                rollouts.iter().map(|rollout| outcomes.get(rollout.prompt as usize) == Some(&true)).collect()
            }
            Test::Needle(index) => self.hits[*index].to_vec(),
        }
    }

    fn joined(&self, tests: &[Test], of_none: bool, join: impl Fn(bool, bool) -> bool) -> Vec<bool> {
        let mut each = tests.iter().map(|test| self.of(test));
        let mut outcomes = each.next().unwrap_or_else(|| vec![of_none; self.run.rollouts.len()]);
        for others in each {
            fill(&mut outcomes, &others, |outcome, other, _| join(outcome, other));
        }
        outcomes
    }
}

/// A missing number is neither below, at nor above anything.
fn compared(values: &[f64], operator: Operator, bound_at: impl Fn(usize) -> f64) -> Vec<bool> {
    let [if_below, if_near, if_above] = operator.accepts();
    let mut outcomes = vec![false; values.len()];
    fill(&mut outcomes, values, |_, value, at| {
        let bound = bound_at(at);
        let near = is_near(value, bound);
        (near & if_near) | (!near & (((value < bound) & if_below) | ((value > bound) & if_above)))
    });
    outcomes
}

/// By index, since a build for size leaves iterator adapters as calls.
#[inline(always)]
fn fill<T: Copy>(outcomes: &mut [bool], inputs: &[T], next: impl Fn(bool, T, usize) -> bool) {
    let mut at = 0;
    while at < inputs.len() {
        outcomes[at] = next(outcomes[at], inputs[at], at);
        at += 1;
    }
}
