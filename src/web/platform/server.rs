//! The engine on the platform that `js/engine-server.js` gives it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DomException, File};

use super::describe;
use crate::engine::{Context, Engine, Platform, Response, queries};
use crate::store::{Chunks, Host, ReadError, Source};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type JsPlatform;

    #[wasm_bindgen(method)]
    fn now(this: &JsPlatform) -> f64;
    #[wasm_bindgen(method)]
    fn read(this: &JsPlatform, blob: &Blob, start: f64, end: f64) -> JsReader;
    #[wasm_bindgen(method, js_name = keep)]
    fn keep_in_blob(this: &JsPlatform, bytes: &[u8]) -> Blob;
    #[wasm_bindgen(method)]
    fn update(this: &JsPlatform, id: u32, bytes: &[u8]);
    #[wasm_bindgen(method)]
    fn output(this: &JsPlatform, id: u32, bytes: &[u8]);
    #[wasm_bindgen(method)]
    fn died(this: &JsPlatform, cause: &str);
    #[wasm_bindgen(method, js_name = fetch)]
    fn exchange(this: &JsPlatform, url: &str, headers: Vec<String>) -> JsReader;
    #[wasm_bindgen(method, catch, js_name = parquetRows)]
    async fn decode_parquet(this: &JsPlatform, file: Vec<u8>) -> Result<JsValue, JsValue>;

    type JsReader;

    /// Of a fetch: the status, then header names and values in turn.
    #[wasm_bindgen(method, catch)]
    async fn head(this: &JsReader) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn next(this: &JsReader) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    fn close(this: &JsReader);
}

thread_local! {
    static PLATFORM: RefCell<Option<JsPlatform>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
pub struct EngineServer {
    platform: JsPlatform,
    engine: Rc<Engine>,
    running: Rc<RefCell<BTreeMap<u32, AbortHandle>>>,
}

#[wasm_bindgen]
impl EngineServer {
    #[wasm_bindgen(constructor)]
    pub fn new(platform: JsPlatform) -> Self {
        PLATFORM.set(Some(platform.clone()));
        std::panic::set_hook(Box::new(|panic| {
            PLATFORM.take().iter().for_each(|platform| platform.died(&panic.to_string()))
        }));
        Self { engine: Rc::new(Engine::new(Rc::new(platform.clone()))), platform, running: Rc::default() }
    }

    /// Resolves to the encoded answer, or to undefined when the query was cancelled.
    pub fn ask(&self, id: u32, request: Vec<u8>, files: Vec<Blob>) -> Promise {
        let (for_updates, for_output) = (self.platform.clone(), self.platform.clone());
        let context = Context {
            engine: self.engine.clone(),
            files: files.into_iter().map(|blob| self.platform.source(blob)).collect(),
            update: Box::new(move |update| for_updates.update(id, &queries::encode(&update))),
            output: Box::new(move |bytes| for_output.output(id, bytes)),
        };
        let (answer, handle) = abortable(async move { queries::serve(&request, &context).await });
        let running = self.running.clone();
        running.borrow_mut().insert(id, handle);
        wasm_bindgen_futures::future_to_promise(async move {
            let answer = answer.await;
            running.borrow_mut().remove(&id);
            Ok(answer.map_or(JsValue::UNDEFINED, |bytes| Uint8Array::from(bytes.as_slice()).into()))
        })
    }

    pub fn cancel(&self, id: u32) {
        if let Some(query) = self.running.borrow().get(&id) {
            query.abort();
        }
    }
}

impl JsPlatform {
    fn source(&self, blob: Blob) -> Rc<dyn Source> {
        Rc::new(BlobSource { platform: self.clone(), size_bytes: blob.size() as u64, blob })
    }
}

impl Host for JsPlatform {
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
        Ok(self.source(self.keep_in_blob(&bytes)))
    }

    fn parquet_rows(&self, file: Vec<u8>) -> LocalBoxFuture<'_, Result<Vec<u8>, String>> {
        let to_bytes = |rows: JsValue| rows.unchecked_into::<Uint8Array>().to_vec();
        self.decode_parquet(file).map(move |rows| rows.map(to_bytes).map_err(|error| describe(&error))).boxed_local()
    }
}

impl Platform for JsPlatform {
    fn fetch(&self, url: &str, headers: &[(&str, String)]) -> LocalBoxFuture<'static, Result<Response, String>> {
        let flat = headers.iter().flat_map(|(name, value)| [name.to_string(), value.clone()]).collect();
        let body = Reader { reader: self.exchange(url, flat), blob: None };
        async move {
            let head: Array = body.reader.head().await.map_err(|error| describe(&error))?.unchecked_into();
            let mut texts = head.iter().filter_map(|text| text.as_string());
            let status = texts.next().and_then(|status| status.parse().ok()).unwrap_or(0);
            let headers = std::iter::from_fn(|| texts.next().zip(texts.next())).collect();
            Ok(Response { status, headers, body: Box::new(body) })
        }
        .boxed_local()
    }

    fn now_ms(&self) -> f64 {
        self.now()
    }
}

struct BlobSource {
    platform: JsPlatform,
    blob: Blob,
    size_bytes: u64,
}

impl Source for BlobSource {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let reader = self.platform.read(&self.blob, range.start as f64, range.end as f64);
        Box::new(Reader { reader, blob: Some(self.blob.clone()) })
    }
}

struct Reader {
    reader: JsReader,
    /// `None` for a download.
    blob: Option<Blob>,
}

impl Reader {
    fn failure(&self, error: &JsValue) -> ReadError {
        let cause = describe(error);
        let is_stale = error
            .dyn_ref::<DomException>()
            .is_some_and(|error| ["NotReadableError", "NotFoundError", "AbortError"].contains(&&*error.name()));
        match self.blob.as_ref().map(|blob| blob.dyn_ref::<File>()) {
            Some(Some(file)) if is_stale => ReadError::ChangedOnDisk { file: file.name() },
            Some(Some(file)) => ReadError::Failed(format!("{:?} cannot be read: {cause}.", file.name())),
            Some(None) => ReadError::Failed(format!(
                "The browser has no room for this run's text ({cause}). Open it unpacked, or use `rollscope pack`."
            )),
            None => ReadError::Failed(format!("the download broke off ({cause}).")),
        }
    }
}

impl Chunks for Reader {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let piece = self.reader.next().await.map_err(|error| self.failure(&error))?;
            let Ok(piece) = piece.dyn_into::<Uint8Array>() else { return Ok(false) };
            // Growing the buffer to copy into it would first fill it, a byte at a time.
            match piece.to_vec() {
                piece if buffer.is_empty() => *buffer = piece,
                piece => buffer.extend_from_slice(&piece),
            }
            Ok(true)
        }
        .boxed_local()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.reader.close();
    }
}
