//! The run file as types, from which its JSON Schema is generated.
