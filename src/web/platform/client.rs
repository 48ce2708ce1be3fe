//! The page's end of the line: asks the engine, and keeps the credentials that go with each query.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::bridge::{Bridge, Reply};
use super::describe;
use super::requests::resolve_url;
use crate::engine::http::Access;
use crate::engine::protocol::{self, Request};
use crate::engine::{Failure, Query, QueryUpdate};

type OnUpdate = Box<dyn Fn(QueryUpdate)>;

#[derive(Clone)]
pub struct Client {
    pub bridge: Bridge,
    last_id: Rc<Cell<u32>>,
    /// Tokens are kept here, in memory, and nowhere else.
    access: Rc<RefCell<Access>>,
}

/// Cancels its query when the future that waits for it is dropped.
struct CancelOnDrop<'a> {
    bridge: &'a Bridge,
    id: u32,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.bridge.cancel(self.id);
    }
}

impl Client {
    pub fn new(bridge: Bridge) -> Self {
        Self { bridge, last_id: Rc::default(), access: Rc::default() }
    }

    /// Notes that the host itself named this URL.
    pub fn trust(&self, url: &str) {
        self.access.borrow_mut().trusted_origins.extend(origin_of(url));
    }

    pub fn sign_in(&self, url: &str, token: &str) {
        if let Some(origin) = origin_of(url) {
            self.access.borrow_mut().tokens.insert(origin, token.into());
        }
    }

    pub async fn ask<Q: Query + Into<Request>>(&self, query: Q) -> Result<Q::Answer, Failure> {
        self.ask_with_files(query, &Array::new(), None).await
    }

    pub async fn ask_with_files<Q: Query + Into<Request>>(
        &self,
        query: Q,
        files: &Array,
        on_update: Option<OnUpdate>,
    ) -> Result<Q::Answer, Failure> {
        let reply = self.send(&query.into(), files, on_update).await?;
        protocol::decode_answer::<Q>(&reply.bytes().to_vec())
    }

    /// For a query that writes a file. That is `None` when it wrote nothing.
    pub async fn ask_for_file<Q: Query + Into<Request>>(&self, query: Q) -> Result<(Q::Answer, Option<Blob>), Failure> {
        let reply = self.send(&query.into(), &Array::new(), None).await?;
        Ok((protocol::decode_answer::<Q>(&reply.bytes().to_vec())?, reply.blob()))
    }

    pub async fn send(&self, request: &Request, files: &Array, on_update: Option<OnUpdate>) -> Result<Reply, Failure> {
        let listener = on_update.map(|on_update| {
            Closure::<dyn Fn(Uint8Array)>::new(move |bytes: Uint8Array| {
                if let Ok(update) = postcard::from_bytes(&bytes.to_vec()) {
                    on_update(update);
                }
            })
        });
        let id = self.last_id.get().wrapping_add(1);
        self.last_id.set(id);
        let _cancel = CancelOnDrop { bridge: &self.bridge, id };
        let listener = listener.as_ref().map(|listener| listener.as_ref().unchecked_ref());
        let reply = JsFuture::from(self.bridge.ask(id, self.encode(request), files, listener)).await;
        Ok(reply.map_err(|error| describe(&error))?.unchecked_into())
    }

    /// A host may navigate, or set its `fetcher`, at any time.
    fn encode(&self, request: &Request) -> Vec<u8> {
        let mut access = self.access.borrow_mut();
        access.base_url = base_url();
        access.page_origin = window().location().origin().unwrap_or_default();
        access.has_fetcher = self.bridge.has_fetcher();
        protocol::encode_request(&access, request)
    }
}

fn base_url() -> String {
    document().base_uri().ok().flatten().unwrap_or_default()
}

fn origin_of(url: &str) -> Option<String> {
    Some(resolve_url(url, &base_url())?.origin)
}
