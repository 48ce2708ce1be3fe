//! Fetches, unpacks and checks pieces, and keeps the last few.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};

use super::manifest::{MAX_PIECE_BYTES, Piece};
use crate::store::{Chunks, ReadError, Source};

/// Bytes that do not compress grow a little in gzip.
pub const MAX_STORED_BYTES: u64 = MAX_PIECE_BYTES + (1 << 20);
const CACHE_BYTES: u64 = 32 << 20;

type Loading = Shared<LocalBoxFuture<'static, Result<Rc<[u8]>, ReadError>>>;
type Opening = LocalBoxFuture<'static, Result<Box<dyn Chunks>, ReadError>>;
/// Takes the path of a `run.json`, and a piece's path from that folder.
type OpenBeside = Box<dyn Fn(&str, &str) -> Opening>;

pub struct Pieces {
    open_beside: OpenBeside,
    /// Pieces that came as files along with their `run.json`.
    given: RefCell<BTreeMap<u128, Rc<dyn Source>>>,
    /// Finished or not, so that reads of one piece share a fetch. The latest used is last.
    cache: RefCell<Vec<(Piece, Loading)>>,
}

impl Pieces {
    pub fn new(open_beside: impl Fn(&str, &str) -> Opening + 'static) -> Rc<Self> {
        Rc::new(Self { open_beside: Box::new(open_beside), given: RefCell::default(), cache: RefCell::default() })
    }

    /// For files that have no folder to look in.
    pub fn given_only() -> Rc<Self> {
        Self::new(|_, path| {
            let message = format!("its piece {path:?} is missing. Open the whole packed folder.");
            async move { Err(ReadError::Failed(message)) }.boxed_local()
        })
    }

    pub(in crate::import) fn give(&self, hash: u128, file: Rc<dyn Source>) {
        self.given.borrow_mut().insert(hash, file);
    }

    fn load(&self, manifest_path: &str, piece: Piece) -> Loading {
        let mut cache = self.cache.borrow_mut();
        cache.retain(|(_, loading)| loading.peek().is_none_or(Result::is_ok));
        let known = cache.iter().position(|(known, _)| *known == piece).map(|at| cache.remove(at).1);
        let loading = known.unwrap_or_else(|| {
            let opening = match self.given.borrow().get(&piece.hash) {
                Some(file) => std::future::ready(Ok(file.read(0..file.size_bytes()))).boxed_local(),
                None => (self.open_beside)(manifest_path, &piece.path()),
            };
            receive(opening, piece).boxed_local().shared()
        });
        while !cache.is_empty() && cache.iter().map(|(kept, _)| kept.size_bytes).sum::<u64>() > CACHE_BYTES {
            drop(cache.remove(0));
        }
        cache.push((piece, loading.clone()));
        loading
    }
}

async fn receive(opening: Opening, piece: Piece) -> Result<Rc<[u8]>, ReadError> {
    let (mut chunks, mut stored) = (opening.await?, Vec::new());
    let most_bytes = piece.size_bytes + (MAX_STORED_BYTES - MAX_PIECE_BYTES);
    while stored.len() as u64 <= most_bytes && chunks.next_into(&mut stored).await? {}
    let cause = match unpack(stored, piece.size_bytes) {
        Some(bytes) if Piece::of(&bytes, piece.rows) == piece => return Ok(bytes.into()),
        Some(bytes) if bytes.len() as u64 != piece.size_bytes => {
            format!("does not have the size that the pack gives it, {} bytes", piece.size_bytes)
        }
        _ => "is damaged".into(),
    };
    Err(ReadError::Failed(format!("The piece {:?} {cause}. Pack or upload the run again.", piece.path())))
}

/// Stops just past `most_bytes`. A host that labels `.gz` files as encoded has the browser unpack them on the way.
fn unpack(stored: Vec<u8>, most_bytes: u64) -> Option<Vec<u8>> {
    if !stored.starts_with(&[0x1f, 0x8b]) {
        return Some(stored);
    }
    let mut bytes = Vec::new();
    flate2::bufread::GzDecoder::new(stored.as_slice()).take(most_bytes + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Whether a file is a piece, holding what its name says.
#[cfg(not(target_arch = "wasm32"))]
pub fn is_intact(file_name: &str, stored: Vec<u8>) -> bool {
    super::manifest::hash_in(file_name)
        .is_some_and(|hash| unpack(stored, MAX_PIECE_BYTES).is_some_and(|bytes| Piece::of(&bytes, 0).hash == hash))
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
