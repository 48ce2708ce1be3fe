//! What `js/instance.js` does for the page.

use js_sys::{Array, Function, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DataTransfer, Element, FileList};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Bridge;

    #[wasm_bindgen(method)]
    pub fn ask(this: &Bridge, id: u32, request: Vec<u8>, files: &Array, update: Option<&Function>) -> js_sys::Promise;
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Bridge, id: u32);
    /// Fires an event on the element. `detail` is JSON.
    #[wasm_bindgen(method)]
    pub fn emit(this: &Bridge, name: &str, detail: &str);
    /// Tells the element what to open again, if it is removed and put back.
    #[wasm_bindgen(method)]
    pub fn opened(this: &Bridge, source: &JsValue);
    #[wasm_bindgen(method)]
    pub fn crashed(this: &Bridge);
    #[wasm_bindgen(method)]
    pub fn link(this: &Bridge, state: &str) -> String;
    /// Whether the host has given the element a `fetcher`.
    #[wasm_bindgen(method, js_name = hasFetcher)]
    pub fn has_fetcher(this: &Bridge) -> bool;
    #[wasm_bindgen(method)]
    pub fn picked(this: &Bridge, files: &FileList) -> Picked;
    /// Not `async`, since the transfer must be read before its event ends.
    #[wasm_bindgen(method)]
    pub fn dropped(this: &Bridge, transfer: &DataTransfer) -> js_sys::Promise;
    #[wasm_bindgen(method, js_name = canFollowFolder)]
    pub fn can_follow_folder(this: &Bridge) -> bool;
    #[wasm_bindgen(method, js_name = followFolder)]
    pub fn follow_folder(this: &Bridge) -> js_sys::Promise;
    #[wasm_bindgen(method)]
    pub fn save(this: &Bridge, blob: &Blob, name: &str);
    #[wasm_bindgen(method, catch)]
    pub async fn copy(this: &Bridge, text: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = storedMarks)]
    pub fn stored_marks(this: &Bridge) -> Vec<String>;
    #[wasm_bindgen(method, catch, js_name = storeMark)]
    pub fn store_mark(this: &Bridge, key: &str, text: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = chartImage)]
    pub async fn chart_image(this: &Bridge, chart: &Element, title: &str, kind: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = savedPage)]
    pub async fn saved_page(this: &Bridge, runs: &Array, state: &str, extras: &Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = markdownNodes)]
    pub async fn markdown_nodes(this: &Bridge, text: &str) -> Result<JsValue, JsValue>;

    /// The engine's encoded answer, and the file that came with it.
    pub type Reply;

    #[wasm_bindgen(method, getter)]
    pub fn bytes(this: &Reply) -> Uint8Array;
    #[wasm_bindgen(method, getter)]
    pub fn blob(this: &Reply) -> Option<Blob>;

    /// Files from the user: see `js/files.js`.
    #[derive(Clone)]
    pub type Picked;

    #[wasm_bindgen(method, getter)]
    pub fn paths(this: &Picked) -> Vec<String>;
    #[wasm_bindgen(method, getter)]
    pub fn files(this: &Picked) -> Array;
    #[wasm_bindgen(method, getter, js_name = canFollow)]
    pub fn can_follow(this: &Picked) -> bool;
    #[wasm_bindgen(method, getter, js_name = modifiedMs)]
    pub fn modified_ms(this: &Picked) -> Vec<f64>;
    /// When the newest of these files, or else of all, was written, if that is known.
    #[wasm_bindgen(method, js_name = newestMs)]
    pub fn newest_ms(this: &Picked, paths: Option<Vec<String>>) -> Option<f64>;
    /// Gives a new [`Picked`], or undefined when nothing has changed.
    #[wasm_bindgen(method, catch)]
    pub async fn changed(this: &Picked) -> Result<JsValue, JsValue>;
}
