//! The traits through which all reading is done. The browser and the command line each implement them.

use std::ops::Range;
use std::rc::Rc;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("{file:?} changed on disk after it was opened. Open it again to see the new steps.")]
    #[cfg_attr(
        not(any(test, target_arch = "wasm32")),
        expect(dead_code, reason = "only a browser refuses a changed file")
    )]
    ChangedOnDisk { file: String },
    #[error("The run's file is shorter than it was when it was opened. Open it again.")]
    Short,
    #[error("The run's file was written anew after it was opened. Open it again.")]
    Rewritten,
    /// The host cannot keep what it is given. Reading on would give a run with holes in it.
    #[error("{0}")]
    NoRoom(String),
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

    /// Says that all of it will be read, after those that were told before it. A browser can then fetch many at once.
    fn read_ahead(&self) {}
}

/// What importing needs from the place where it runs.
pub trait Host {
    /// Holds bytes outside the program's own memory.
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError>;

    /// Waits until all that was given to [`Self::keep`] is known to be kept. A browser finds out only later.
    fn confirm_kept(&self) -> LocalBoxFuture<'_, Result<(), ReadError>> {
        ready(Ok(())).boxed_local()
    }

    /// Lets other work run, if this has gone on for long. Reading a file does so by itself.
    fn take_turns(&self) -> LocalBoxFuture<'_, ()> {
        ready(()).boxed_local()
    }

    /// For a Parquet file of this size. The browser loads the decoder only when it is needed.
    fn parquet_decoder(&self, size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>>;
}

/// A [`rollscope_parquet::Decoder`], wherever it runs.
pub trait ParquetDecoder {
    fn wanted(&self) -> Range<u64>;
    fn push(&mut self, bytes: &[u8]) -> Result<(), String>;
    fn next_lines(&mut self) -> LocalBoxFuture<'_, Result<Option<Vec<u8>>, String>>;
}

#[cfg(not(target_arch = "wasm32"))]
impl ParquetDecoder for rollscope_parquet::Decoder {
    fn wanted(&self) -> Range<u64> {
        self.wanted()
    }

    fn push(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.push(bytes);
        Ok(())
    }

    fn next_lines(&mut self) -> LocalBoxFuture<'_, Result<Option<Vec<u8>>, String>> {
        ready(self.next_lines().map_err(|error| error.to_string())).boxed_local()
    }
}

/// Bytes in the program's own memory.
pub struct InMemory(pub Bytes);

impl Source for InMemory {
    fn size_bytes(&self) -> u64 {
        self.0.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let end = range.end.min(self.size_bytes());
        Box::new(Self(self.0.slice(range.start.min(end) as usize..end as usize)))
    }
}

impl Chunks for InMemory {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        let bytes = std::mem::take(&mut self.0);
        buffer.extend_from_slice(&bytes);
        ready(Ok(!bytes.is_empty())).boxed_local()
    }
}

/// Stands for bytes that cannot be read, and says why whenever it is asked for them.
pub struct Unreadable(pub ReadError);

impl Source for Unreadable {
    fn size_bytes(&self) -> u64 {
        0
    }

    fn read(&self, _range: Range<u64>) -> Box<dyn Chunks> {
        Box::new(Self(self.0.clone()))
    }
}

impl Chunks for Unreadable {
    fn next_into<'a>(&'a mut self, _buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        ready(Err(self.0.clone())).boxed_local()
    }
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

        fn parquet_decoder(&self, size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>> {
            ready(Ok(Box::new(rollscope_parquet::Decoder::new(size_bytes)) as _)).boxed_local()
        }
    }
}
