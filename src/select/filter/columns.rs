//! A cache of one number for every rollout, as a column. A pass over a column is far quicker than one over rollouts.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;

use lru::LruCache;

use super::NumericField;
use crate::run::{Run, advantage};

const MAX_COLUMNS: NonZeroUsize = NonZeroUsize::new(6).unwrap();

/// The columns of one run that were used last.
pub struct Columns(RefCell<LruCache<NumericField, Rc<Vec<f64>>>>);

impl Default for Columns {
    fn default() -> Self {
        Self(RefCell::new(LruCache::new(MAX_COLUMNS)))
    }
}

impl Columns {
    /// By position, with NaN where a rollout has no such number.
    pub fn of(&self, run: &Run, number: NumericField) -> Rc<Vec<f64>> {
        let build = || match number {
            NumericField::Advantage => advantage::column(run),
            _ => run.rollouts.iter().map(|rollout| number.of(run, rollout).unwrap_or(f64::NAN)).collect(),
        };
        self.0.borrow_mut().get_or_insert(number, || Rc::new(build())).clone()
    }
}
