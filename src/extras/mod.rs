//! Rarely needed code with large dependencies. The browser loads it as a second module, on demand.

pub mod markdown;
mod parquet;

pub use parquet::parquet_rows;
