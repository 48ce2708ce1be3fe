//! The WebAssembly module that is fetched when a Parquet file is opened.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn parquet_rows(file: Vec<u8>) -> Result<Vec<u8>, String> {
    rollscope_parquet::json_lines(file).map_err(|error| error.to_string())
}

fn main() {}
