//! The traits through which all reading is done. The browser and the command line each implement them.

use std::ops::Range;
use std::rc::Rc;

use futures::future::LocalBoxFuture;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("{file:?} changed on disk after it was opened. Open it again to see the new steps.")]
    #[cfg_attr(not(target_arch = "wasm32"), expect(dead_code, reason = "only a browser refuses a changed file"))]
    ChangedOnDisk { file: String },
    #[error("The run's file is shorter than it was when it was opened. Open it again.")]
    Short,
    #[error("{0}")]
    Failed(String),
}

/// Bytes that arrive in pieces.
pub trait Chunks {
    /// Appends the next piece to `buffer`, and says whether there was one.
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>>;
}

/// Bytes that can be read again, from anywhere.
pub trait Source {
    fn size_bytes(&self) -> u64;
    fn read(&self, range: Range<u64>) -> Box<dyn Chunks>;
}

/// What importing needs from the place where it runs.
pub trait Host {
    /// Holds bytes outside the program's own memory.
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError>;

    /// Runs [`rollscope_parquet::json_lines`], which the browser loads only when it is needed.
    fn parquet_rows(&self, file: Vec<u8>) -> LocalBoxFuture<'_, Result<Vec<u8>, String>>;
}

/// Reads all of `range`, or fails if the source ends before it does.
pub async fn read_range(source: &dyn Source, range: Range<u64>) -> Result<Vec<u8>, ReadError> {
    let wanted = range.end.saturating_sub(range.start);
    let mut chunks = source.read(range);
    let mut bytes = Vec::new();
    while chunks.next_into(&mut bytes).await? {}
    if bytes.len() as u64 == wanted { Ok(bytes) } else { Err(ReadError::Short) }
}

#[cfg(test)]
pub mod memory {
    use futures::FutureExt;

    use super::*;

    /// Bytes in memory, handed out `chunk_bytes` at a time.
    pub struct Memory {
        pub bytes: Rc<[u8]>,
        pub chunk_bytes: usize,
    }

    impl Source for Memory {
        fn size_bytes(&self) -> u64 {
            self.bytes.len() as u64
        }

        fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
            let clamp = |offset: u64| offset.min(self.size_bytes()) as usize;
            let rest = clamp(range.start)..clamp(range.end);
            Box::new(Cursor { bytes: self.bytes.clone(), chunk_bytes: self.chunk_bytes, rest })
        }
    }

    struct Cursor {
        bytes: Rc<[u8]>,
        chunk_bytes: usize,
        rest: Range<usize>,
    }

    impl Chunks for Cursor {
        fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
            let taken = self.rest.len().min(self.chunk_bytes);
            buffer.extend_from_slice(&self.bytes[self.rest.start..][..taken]);
            self.rest.start += taken;
            async move { Ok(taken > 0) }.boxed_local()
        }
    }

    pub struct MemoryHost;

    impl Host for MemoryHost {
        fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
            Ok(Rc::new(Memory { bytes: bytes.into(), chunk_bytes: 4096 }))
        }

        fn parquet_rows(&self, file: Vec<u8>) -> LocalBoxFuture<'_, Result<Vec<u8>, String>> {
            async move { rollscope_parquet::json_lines(file).map_err(|error| error.to_string()) }.boxed_local()
        }
    }
}
