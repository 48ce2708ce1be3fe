//! Castform's API.
