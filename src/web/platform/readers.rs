//! Files, the spool and response bodies as the engine's sources and chunks.

use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DomException, File, ReadableStream};

use super::describe;
use super::worker_bridge::{JsReader, JsSegment, WorkerBridge};
use crate::store::{Chunks, ReadError, Source};

/// What browsers throw for a picked file that has since been written to or removed.
const CHANGED_FILE_ERRORS: [&str; 3] = ["NotReadableError", "NotFoundError", "AbortError"];

pub struct BlobSource {
    bridge: WorkerBridge,
    blob: Blob,
    size_bytes: u64,
}

impl BlobSource {
    pub fn new(bridge: &WorkerBridge, blob: Blob) -> Self {
        Self { bridge: bridge.clone(), size_bytes: blob.size() as u64, blob }
    }
}

impl Source for BlobSource {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let reader = self.bridge.read_file(&self.blob, range.start as f64, range.end as f64);
        let origin = self.blob.dyn_ref::<File>().cloned().map_or(Origin::Blob, Origin::File);
        Box::new(Reader { reader, origin })
    }

    fn read_ahead(&self) {
        self.bridge.expect_read(&self.blob);
    }
}

pub struct SpooledSource {
    segment: Rc<Segment>,
    size_bytes: u64,
}

/// Its room in the spool is given back once nothing can read it.
struct Segment(JsSegment);

impl Drop for Segment {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl SpooledSource {
    pub fn new(segment: JsSegment, size_bytes: u64) -> Self {
        Self { segment: Rc::new(Segment(segment)), size_bytes }
    }
}

impl Source for SpooledSource {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let reader = self.segment.0.read(range.start as f64, range.end.min(self.size_bytes) as f64);
        Box::new(Reader { reader, origin: Origin::Spool { _in_use: self.segment.clone() } })
    }
}

pub fn no_room(error: &JsValue) -> ReadError {
    ReadError::NoRoom(format!(
        "the browser has no room for this run's text ({}). Make room on the disk, leave a private window, or use \
         `rollscope pack`.",
        describe(error).trim_end_matches('.')
    ))
}

/// Dropping it ends the download.
pub fn response_body(bridge: &WorkerBridge, body: Option<ReadableStream>) -> Box<dyn Chunks> {
    Box::new(Reader { reader: bridge.read_stream(body), origin: Origin::Download })
}

struct Reader {
    reader: JsReader,
    origin: Origin,
}

enum Origin {
    File(File),
    Blob,
    Spool { _in_use: Rc<Segment> },
    Download,
}

impl Origin {
    fn read_error(&self, error: &JsValue) -> ReadError {
        let cause = describe(error);
        let has_changed =
            error.dyn_ref::<DomException>().is_some_and(|error| CHANGED_FILE_ERRORS.contains(&&*error.name()));
        match self {
            Self::File(file) if has_changed => ReadError::ChangedOnDisk { file: file.name() },
            Self::File(file) => ReadError::Failed(format!("{:?} cannot be read: {cause}.", file.name())),
            Self::Blob => ReadError::Failed(format!("it cannot be read: {cause}.")),
            Self::Spool { .. } => no_room(error),
            Self::Download => ReadError::Failed(format!("the download broke off ({cause}).")),
        }
    }
}

impl Chunks for Reader {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let chunk = self.reader.next().await.map_err(|error| self.origin.read_error(&error))?;
            let Ok(chunk) = chunk.dyn_into::<Uint8Array>() else { return Ok(false) };
            // Growing the buffer to copy into it would first fill it, a byte at a time.
            let bytes = chunk.to_vec();
            if buffer.is_empty() {
                *buffer = bytes;
            } else {
                buffer.extend_from_slice(&bytes);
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
