//! What has been worked out about a run by reading its text, or by joining a dataset to it.

#[derive(Default)]
pub struct Explained {}

/// The dataset files that are open.
#[derive(Default)]
pub struct Datasets {}
