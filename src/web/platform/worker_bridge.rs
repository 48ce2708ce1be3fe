//! What `js/engine-server.js` does for the engine.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Blob, Headers, ReadableStream, RequestCache};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type WorkerBridge;

    #[wasm_bindgen(method)]
    pub fn now(this: &WorkerBridge) -> f64;

    #[wasm_bindgen(method, js_name = readBlob)]
    pub fn read_blob(this: &WorkerBridge, blob: &Blob, start: f64, end: f64) -> JsReader;

    #[wasm_bindgen(method, js_name = readStream)]
    pub fn read_stream(this: &WorkerBridge, stream: Option<ReadableStream>) -> JsReader;

    #[wasm_bindgen(method, js_name = makeBlob)]
    pub fn make_blob(this: &WorkerBridge, bytes: &[u8]) -> Blob;

    #[wasm_bindgen(method)]
    pub fn update(this: &WorkerBridge, id: u32, bytes: &[u8]);

    #[wasm_bindgen(method)]
    pub fn output(this: &WorkerBridge, id: u32, bytes: &[u8]);

    #[wasm_bindgen(method)]
    pub fn died(this: &WorkerBridge, cause: &str);

    /// As `fetch`, by way of the page and the host's `fetcher`.
    #[wasm_bindgen(method, js_name = hostFetch)]
    pub fn host_fetch(
        this: &WorkerBridge,
        url: &str,
        headers: &Headers,
        cache: RequestCache,
        signal: &AbortSignal,
    ) -> Promise;

    #[wasm_bindgen(method, catch, js_name = parquetRows)]
    pub async fn decode_parquet(this: &WorkerBridge, file: Vec<u8>) -> Result<JsValue, JsValue>;

    pub type JsReader;

    /// The next bytes, or undefined at the end.
    #[wasm_bindgen(method, catch)]
    pub async fn next(this: &JsReader) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    pub fn close(this: &JsReader);
}
