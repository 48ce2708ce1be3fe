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

    #[wasm_bindgen(method, js_name = readFile)]
    pub fn read_file(this: &WorkerBridge, blob: &Blob, start: f64, end: f64) -> JsReader;

    #[wasm_bindgen(method, js_name = expectRead)]
    pub fn expect_read(this: &WorkerBridge, blob: &Blob);

    #[wasm_bindgen(method, js_name = readStream)]
    pub fn read_stream(this: &WorkerBridge, stream: Option<ReadableStream>) -> JsReader;

    #[wasm_bindgen(method, catch)]
    pub fn spool(this: &WorkerBridge, bytes: &[u8]) -> Result<JsSegment, JsValue>;

    #[wasm_bindgen(method, catch, js_name = confirmSpool)]
    pub async fn confirm_spool(this: &WorkerBridge) -> Result<(), JsValue>;

    #[wasm_bindgen(method, js_name = isTurnOver)]
    pub fn is_turn_over(this: &WorkerBridge) -> bool;

    #[wasm_bindgen(method, js_name = nextTurn)]
    pub async fn next_turn(this: &WorkerBridge);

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

    /// Resolves to a [`JsParquetDecoder`].
    #[wasm_bindgen(method, catch, js_name = openParquet)]
    pub async fn open_parquet(this: &WorkerBridge, size_bytes: f64) -> Result<JsValue, JsValue>;

    pub type JsParquetDecoder;

    #[wasm_bindgen(method)]
    pub fn wanted(this: &JsParquetDecoder) -> Vec<f64>;

    #[wasm_bindgen(method, catch)]
    pub fn push(this: &JsParquetDecoder, bytes: &[u8]) -> Result<(), JsValue>;

    #[wasm_bindgen(method, catch, js_name = nextLines)]
    pub async fn next_lines(this: &JsParquetDecoder) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    pub fn close(this: &JsParquetDecoder);

    /// Bytes in the spool.
    pub type JsSegment;

    #[wasm_bindgen(method)]
    pub fn read(this: &JsSegment, start: f64, end: f64) -> JsReader;

    #[wasm_bindgen(method)]
    pub fn release(this: &JsSegment);

    pub type JsReader;

    /// The next bytes, or undefined at the end.
    #[wasm_bindgen(method, catch)]
    pub async fn next(this: &JsReader) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    pub fn close(this: &JsReader);
}
