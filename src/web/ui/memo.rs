//! The memo that components use. It is defined outside `ui`, so that it is tested natively.

pub use crate::web::memo::Memo;
