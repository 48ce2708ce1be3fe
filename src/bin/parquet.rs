//! The WebAssembly module that is fetched when a Parquet file is opened.

use wasm_bindgen::prelude::*;

/// A [`rollscope_parquet::Decoder`], with offsets as JavaScript's numbers.
#[wasm_bindgen]
pub struct Decoder(rollscope_parquet::Decoder);

#[wasm_bindgen]
impl Decoder {
    #[wasm_bindgen(constructor)]
    pub fn new(size_bytes: f64) -> Self {
        Self(rollscope_parquet::Decoder::new(size_bytes as u64))
    }

    /// The start and the end.
    pub fn wanted(&self) -> Vec<f64> {
        let range = self.0.wanted();
        vec![range.start as f64, range.end as f64]
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.0.push(bytes);
    }

    pub fn next_lines(&mut self) -> Result<Option<Vec<u8>>, String> {
        self.0.next_lines().map_err(|error| error.to_string())
    }
}

fn main() {}
