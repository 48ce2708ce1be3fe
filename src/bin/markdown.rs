//! The WebAssembly module that is fetched when a transcript is shown as Markdown.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn markdown_nodes(text: &str) -> Vec<u8> {
    postcard::to_stdvec(&rollscope_markdown::markdown_nodes(text)).unwrap_or_default()
}

fn main() {}
