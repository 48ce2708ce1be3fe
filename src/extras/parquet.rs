//! Parquet, without Arrow.

/// A Parquet file's rows as JSON lines.
pub fn parquet_rows(_file: Vec<u8>) -> Result<Vec<u8>, String> {
    Err("Parquet is not read yet".into())
}
