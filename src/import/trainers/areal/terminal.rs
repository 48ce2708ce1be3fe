//! What it prints to a terminal.

use crate::import::formats::terminal::DialectEntry;

pub const DIALECT: DialectEntry = DialectEntry;
