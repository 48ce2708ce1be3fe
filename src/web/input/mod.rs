//! What keys, drags and form values mean. Keys are named as in `KeyboardEvent.key`.

pub mod chart;
pub mod column_roles;
pub mod cursor;
pub mod number;
