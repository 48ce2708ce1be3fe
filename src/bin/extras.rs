//! The WebAssembly module that is loaded only when Parquet or Markdown is needed.

use wasm_bindgen::prelude::*;

// By path, since linking the library would bring the whole viewer along with its exports.
#[path = "../extras/mod.rs"]
mod extras;
#[path = "../json/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
mod json;
#[path = "../limits.rs"]
#[allow(dead_code, reason = "the library uses the rest")]
mod limits;

#[wasm_bindgen]
pub fn parquet_rows(file: Vec<u8>) -> Result<Vec<u8>, String> {
    extras::parquet_rows(file)
}

#[wasm_bindgen]
pub fn markdown_nodes(text: &str) -> Vec<u8> {
    postcard::to_stdvec(&extras::markdown::markdown_nodes(text)).unwrap_or_default()
}

fn main() {}
