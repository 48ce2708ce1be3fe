//! One number of every rollout, side by side. A pass over these is far quicker than one over the rollouts.

use std::cell::RefCell;
use std::rc::Rc;

use super::Number;
use crate::run::Run;

/// The last few that were used, all of one run.
#[derive(Default)]
pub struct Columns(RefCell<Vec<(Number, Rc<Vec<f64>>)>>);

impl Columns {
    /// By position, with NaN where a rollout has no such number.
    pub fn of(&self, run: &Run, number: Number) -> Rc<Vec<f64>> {
        const KEPT: usize = 6;
        let mut kept = self.0.borrow_mut();
        let column = match kept.iter().position(|(known, _)| *known == number) {
            Some(at) => kept.remove(at).1,
            None => Rc::new(run.rollouts.iter().map(|rollout| number.of(run, rollout).unwrap_or(f64::NAN)).collect()),
        };
        kept.insert(0, (number, column.clone()));
        kept.truncate(KEPT);
        column
    }
}
