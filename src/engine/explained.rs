//! What is kept of the work that reads a run's text, and the dataset that is open beside it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::queries::leads::LeadsView;
use crate::dataset::Dataset;
use crate::store::Store;

#[derive(Default)]
pub struct Explained {
    pub leads: RefCell<Option<LeadsView>>,
    /// The run holds the open dataset's references already.
    pub is_joined: Cell<bool>,
}

#[derive(Default)]
pub struct Datasets {
    pub open: RefCell<Option<Rc<(Dataset, Store)>>>,
}
