//! JSON as trainers write it: with bare `NaN`, half characters and the odd byte that is not UTF-8.
//! `serde_json` and `simd-json` refuse a whole record for any of these, which is why no crate serves.
//!
//! [`scan`] finds values without building them, which is how a large run is indexed.
//! [`parse`] builds one record in full, which is how a transcript is read.

mod build;
mod decode;
mod encode;
mod literal;
pub mod scan;
#[cfg(test)]
mod tests;

pub use build::{LongTexts, parse, parse_around, parse_literal};
pub use decode::{
    char_count, entries, field, held_bytes, is_null, key, list, number, number_in, plain_text, take, text, to_text,
    unescape_into, utf8, with_lower_keys,
};
pub use encode::write_quoted;
pub use literal::{indented, leaves, pretty, strict};
