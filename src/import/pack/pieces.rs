//! Fetches, unpacks and verifies a pack's pieces, and caches those that were used last.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use lru::LruCache;

#[cfg(not(target_arch = "wasm32"))]
use super::manifest::MAX_PIECE_BYTES;
use super::manifest::Piece;
use crate::store::{Chunks, ReadError, Source};

/// Bytes that do not compress grow a little in gzip.
const MAX_GZIP_OVERHEAD_BYTES: u64 = 1 << 20;
#[cfg(not(target_arch = "wasm32"))]
pub const MAX_STORED_BYTES: u64 = MAX_PIECE_BYTES + MAX_GZIP_OVERHEAD_BYTES;
/// Beside the piece that was asked for last, which is kept whatever its size.
const CACHE_BYTES: u64 = 32 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

type Loading = Shared<LocalBoxFuture<'static, Result<Rc<[u8]>, ReadError>>>;
type Opening = LocalBoxFuture<'static, Result<Box<dyn Chunks>, ReadError>>;
/// Takes the path of a `run.json`, and a piece's path from that folder.
type OpenBeside = Box<dyn Fn(&str, &str) -> Opening>;

pub struct Pieces {
    open_beside: OpenBeside,
    /// Pieces that came as files along with their `run.json`.
    given: RefCell<BTreeMap<u128, Rc<dyn Source>>>,
    /// Finished or not, so that reads of one piece share a fetch. It is bounded in bytes, by [`Self::load`].
    cache: RefCell<LruCache<Piece, Loading>>,
}

impl Pieces {
    pub fn new(open_beside: impl Fn(&str, &str) -> Opening + 'static) -> Rc<Self> {
        let cache = RefCell::new(LruCache::unbounded());
        Rc::new(Self { open_beside: Box::new(open_beside), given: RefCell::default(), cache })
    }

    /// For files that have no folder to look in.
    pub fn without_fetching() -> Rc<Self> {
        Self::new(|_, path| {
            let message = format!("its piece {path:?} is missing. Open the whole packed folder.");
            async move { Err(ReadError::Failed(message)) }.boxed_local()
        })
    }

    pub(in crate::import) fn add_file(&self, hash: u128, file: Rc<dyn Source>) {
        self.given.borrow_mut().insert(hash, file);
    }

    fn load(&self, manifest_path: &str, piece: Piece) -> Loading {
        let mut cache = self.cache.borrow_mut();
        // Failures are forgotten, so that the next read tries again.
        cache.retain(|_, loading| !matches!(loading.peek(), Some(Err(_))));
        let loading = cache.pop(&piece).unwrap_or_else(|| self.fetch(manifest_path, piece));
        let mut cached_bytes: u64 = cache.iter().map(|(cached, _)| cached.size_bytes).sum();
        while cached_bytes > CACHE_BYTES
            && let Some((evicted, _)) = cache.pop_lru()
        {
            cached_bytes -= evicted.size_bytes;
        }
        cache.put(piece, loading.clone());
        loading
    }

    fn fetch(&self, manifest_path: &str, piece: Piece) -> Loading {
        let opening = match self.given.borrow().get(&piece.hash) {
            Some(file) => std::future::ready(Ok(file.read(0..file.size_bytes()))).boxed_local(),
            None => (self.open_beside)(manifest_path, &piece.path()),
        };
        read_and_verify(opening, piece).boxed_local().shared()
    }
}

async fn read_and_verify(opening: Opening, piece: Piece) -> Result<Rc<[u8]>, ReadError> {
    let mut chunks = opening.await?;
    let mut stored = Vec::new();
    let max_bytes = piece.size_bytes + MAX_GZIP_OVERHEAD_BYTES;
    while stored.len() as u64 <= max_bytes && chunks.next_into(&mut stored).await? {}
    let cause = match unpack(stored, piece.size_bytes) {
        Some(bytes) if Piece::of(&bytes, piece.rows) == piece => return Ok(bytes.into()),
        Some(bytes) if bytes.len() as u64 != piece.size_bytes => {
            format!("does not have the size that the pack gives it, {} bytes", piece.size_bytes)
        }
        _ => "is damaged".into(),
    };
    Err(ReadError::Failed(format!("The piece {:?} {cause}. Pack or upload the run again.", piece.path())))
}

/// Stops just past `max_bytes`. A host that labels `.gz` files as encoded has the browser unpack them on the way.
fn unpack(stored: Vec<u8>, max_bytes: u64) -> Option<Vec<u8>> {
    if !stored.starts_with(&GZIP_MAGIC) {
        return Some(stored);
    }
    let mut bytes = Vec::new();
    flate2::bufread::GzDecoder::new(stored.as_slice()).take(max_bytes + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Whether a file is a piece, holding what its name says.
#[cfg(not(target_arch = "wasm32"))]
pub fn is_intact(file_name: &str, stored: Vec<u8>) -> bool {
    let Some(hash) = super::manifest::hash_from_file_name(file_name) else { return false };
    unpack(stored, MAX_PIECE_BYTES).is_some_and(|bytes| Piece::of(&bytes, 0).hash == hash)
}

/// The pieces of one pack.
#[derive(Clone)]
pub struct Folder {
    pub pieces: Rc<Pieces>,
    pub manifest_path: Rc<str>,
}

impl Folder {
    pub fn load(&self, piece: Piece) -> Loading {
        self.pieces.load(&self.manifest_path, piece)
    }

    /// A piece that is fetched when it is first read.
    pub fn source(&self, piece: Piece) -> Rc<dyn Source> {
        Rc::new(LazyPiece { folder: self.clone(), piece })
    }
}

struct LazyPiece {
    folder: Folder,
    piece: Piece,
}

impl Source for LazyPiece {
    fn size_bytes(&self) -> u64 {
        self.piece.size_bytes
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        Box::new(Slice { loading: Some(self.folder.load(self.piece)), range })
    }
}

struct Slice {
    loading: Option<Loading>,
    range: Range<u64>,
}

impl Chunks for Slice {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            let Some(loading) = self.loading.take() else { return Ok(false) };
            let bytes = loading.await?;
            let slice = bytes.get(self.range.start as usize..self.range.end as usize).ok_or(ReadError::Short)?;
            buffer.extend_from_slice(slice);
            Ok(true)
        }
        .boxed_local()
    }
}
