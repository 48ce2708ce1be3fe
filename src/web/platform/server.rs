//! The engine's end of the line: runs queries, cancels them, and gives the engine its platform.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::readers::BlobSource;
use super::worker_bridge::WorkerBridge;
use super::{requests, time};
use crate::engine::{Context, Engine, HttpRequest, Platform, ResolvedUrl, Response, SendError, protocol};
use crate::store::Source;

thread_local! {
    /// For the panic hook, which cannot hold a JavaScript value itself.
    static BRIDGE: RefCell<Option<WorkerBridge>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
pub struct EngineServer {
    bridge: WorkerBridge,
    engine: Rc<Engine>,
    running: Rc<RefCell<BTreeMap<u32, AbortHandle>>>,
}

#[wasm_bindgen]
impl EngineServer {
    #[wasm_bindgen(constructor)]
    pub fn new(bridge: WorkerBridge) -> Self {
        BRIDGE.set(Some(bridge.clone()));
        std::panic::set_hook(Box::new(|panic| {
            if let Some(bridge) = BRIDGE.take() {
                bridge.died(&panic.to_string());
            }
        }));
        Self { engine: Rc::new(Engine::new(Rc::new(bridge.clone()))), bridge, running: Rc::default() }
    }

    /// Resolves to the encoded answer, or to undefined when the query was cancelled.
    pub fn ask(&self, id: u32, request: Vec<u8>, files: Vec<Blob>) -> Promise {
        let for_updates = self.bridge.clone();
        let for_output = self.bridge.clone();
        let context = Context {
            engine: self.engine.clone(),
            files: files
                .into_iter()
                .map(|blob| Rc::new(BlobSource::new(&self.bridge, blob)) as Rc<dyn Source>)
                .collect(),
            update: Box::new(move |update| for_updates.update(id, &protocol::encode(&update))),
            output: Box::new(move |bytes| for_output.output(id, bytes)),
        };
        let (answer, handle) = abortable(async move { protocol::serve(&request, &context).await });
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

impl Platform for WorkerBridge {
    fn resolve_url(&self, url: &str, base: &str) -> Option<ResolvedUrl> {
        requests::resolve_url(url, base)
    }

    fn send(&self, request: HttpRequest) -> LocalBoxFuture<'static, Result<Response, SendError>> {
        requests::send(self.clone(), request).boxed_local()
    }

    fn now_ms(&self) -> f64 {
        self.now()
    }

    fn date_ms(&self) -> f64 {
        js_sys::Date::now()
    }

    fn parse_date(&self, text: &str) -> Option<f64> {
        Some(js_sys::Date::parse(text)).filter(|time_ms| time_ms.is_finite())
    }

    fn sleep(&self, duration_ms: f64) -> LocalBoxFuture<'static, ()> {
        time::sleep(duration_ms).boxed_local()
    }
}
