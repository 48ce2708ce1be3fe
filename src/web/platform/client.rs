//! Asks the engine from the page.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::bridge::{Bridge, Reply};
use super::describe;
use crate::engine::queries::{self, Request};
use crate::engine::{Failure, News, Query};

#[derive(Clone)]
pub struct Client {
    pub bridge: Bridge,
    last_id: Rc<Cell<u32>>,
}

/// Cancels its query when the future that waits for it is dropped.
struct Waiting<'a>(&'a Bridge, u32);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.cancel(self.1);
    }
}

impl Client {
    pub fn new(bridge: Bridge) -> Self {
        Self { bridge, last_id: Rc::default() }
    }

    pub async fn ask<Q: Query>(&self, query: Q) -> Result<Q::Answer, Failure> {
        Ok(self.ask_with(query, &Array::new(), None).await?.0)
    }

    /// Sends files along, hears updates, and takes back the file that the query writes.
    pub async fn ask_with<Q: Query>(
        &self,
        query: Q,
        files: &Array,
        on_news: Option<Box<dyn Fn(News)>>,
    ) -> Result<(Q::Answer, Option<Blob>), Failure> {
        let (bytes, blob) = self.send(&query.into(), files, on_news).await?;
        Ok((queries::decode::<Q>(&bytes)?, blob))
    }

    pub async fn send(
        &self,
        request: &Request,
        files: &Array,
        on_news: Option<Box<dyn Fn(News)>>,
    ) -> Result<(Vec<u8>, Option<Blob>), Failure> {
        let listener = on_news.map(|on_news| {
            Closure::<dyn Fn(Uint8Array)>::new(move |bytes: Uint8Array| {
                postcard::from_bytes(&bytes.to_vec()).into_iter().for_each(&on_news)
            })
        });
        self.last_id.set(self.last_id.get().wrapping_add(1));
        let waiting = Waiting(&self.bridge, self.last_id.get());
        let update = listener.as_ref().map(|listener| listener.as_ref().unchecked_ref());
        let reply = JsFuture::from(self.bridge.ask(waiting.1, queries::encode(request), files, update)).await;
        let reply: Reply = reply.map_err(|error| describe(&error))?.unchecked_into();
        Ok((reply.bytes().to_vec(), reply.blob()))
    }
}
