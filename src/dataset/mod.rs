//! Training datasets.
