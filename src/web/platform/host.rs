//! What importing needs from a browser: a spool, turns for other work, and the Parquet decoder.

use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use super::describe;
use super::readers::{SpooledSource, no_room};
use super::worker_bridge::{JsParquetDecoder, WorkerBridge};
use crate::store::{Host, ParquetDecoder, ReadError, Source};

impl Host for WorkerBridge {
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
        let segment = self.spool(&bytes).map_err(|error| no_room(&error))?;
        Ok(Rc::new(SpooledSource::new(segment, bytes.len() as u64)))
    }

    fn confirm_kept(&self) -> LocalBoxFuture<'_, Result<(), ReadError>> {
        async move { self.confirm_spool().await.map_err(|error| no_room(&error)) }.boxed_local()
    }

    fn take_turns(&self) -> LocalBoxFuture<'_, ()> {
        async move {
            if self.is_turn_over() {
                self.next_turn().await;
            }
        }
        .boxed_local()
    }

    fn parquet_decoder(&self, size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>> {
        async move {
            let decoder = self.open_parquet(size_bytes as f64).await.map_err(|error| describe(&error))?;
            Ok(Box::new(Decoder(decoder.unchecked_into())) as _)
        }
        .boxed_local()
    }
}

struct Decoder(JsParquetDecoder);

impl ParquetDecoder for Decoder {
    fn wanted(&self) -> Range<u64> {
        match self.0.wanted()[..] {
            [start, end] => start as u64..end as u64,
            _ => 0..0,
        }
    }

    fn push(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.0.push(bytes).map_err(|error| describe(&error))
    }

    fn next_lines(&mut self) -> LocalBoxFuture<'_, Result<Option<Vec<u8>>, String>> {
        async move {
            let lines = self.0.next_lines().await.map_err(|error| describe(&error))?;
            Ok(lines.dyn_ref::<Uint8Array>().map(Uint8Array::to_vec))
        }
        .boxed_local()
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        self.0.close();
    }
}
