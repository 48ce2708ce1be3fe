//! A pack that is never written out. Its numbers are held in memory, and a piece of text is made when it is asked for.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::cli::pack::gzip;
use crate::export::pack::{self, PieceWriter, TextPiece};
use crate::import::Imported;
use crate::import::pack::manifest::Piece;
use crate::run::TextRef;
use crate::store::Store;

/// A page may still be searching an earlier version of the run.
const KEPT_AFTER_REPLACED: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct LivePack {
    /// By path.
    pieces: HashMap<String, Held>,
    /// The full pieces of text of the last version, by their first record, and the store that they are in.
    reusable: HashMap<TextRef, Rc<TextPiece>>,
    store: Option<Rc<Store>>,
}

struct Held {
    content: Content,
    /// When the pack stopped naming it.
    replaced: Option<Instant>,
}

enum Content {
    Gzipped(Bytes),
    Text(Rc<TextPiece>, Rc<Store>),
}

impl LivePack {
    /// Packs the run as it now stands, reading only the text that is new, and returns its `run.json`.
    pub fn update(&mut self, run: &Imported, store: &Rc<Store>) -> Result<Bytes, String> {
        let is_same_store = self.store.replace(store.clone()).is_some_and(|old| Rc::ptr_eq(&old, store));
        let mut earlier = std::mem::take(&mut self.reusable);
        earlier.retain(|_, _| is_same_store);
        for held in self.pieces.values_mut() {
            held.replaced.get_or_insert_with(Instant::now);
        }
        let mut writer = Writer { pack: self, store, earlier };
        let manifest = pollster::block_on(pack::write(std::slice::from_ref(run), store, &mut writer));
        self.pieces.retain(|_, held| held.replaced.is_none_or(|time| time.elapsed() < KEPT_AFTER_REPLACED));
        Ok(manifest?.to_string().into())
    }

    /// Gzipped.
    pub fn piece(&self, path: &str) -> Option<Result<Bytes, String>> {
        Some(match &self.pieces.get(path)?.content {
            Content::Gzipped(bytes) => Ok(bytes.clone()),
            Content::Text(text, store) => read_text(text, store).and_then(|bytes| gzipped(&bytes)),
        })
    }
}

/// Whatever has become of the files, only the very bytes that were packed are given out.
fn read_text(text: &TextPiece, store: &Store) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(text.piece.size_bytes as usize);
    let mut append = |_, record: &[u8]| {
        bytes.extend_from_slice(record);
        bytes.push(b'\n');
        ControlFlow::Continue(())
    };
    pollster::block_on(store.scan(&text.texts, &mut append)).map_err(|error| error.to_string())?;
    if Piece::of(&bytes, text.piece.rows) != text.piece {
        return Err("The run's files were written anew since they were read.".into());
    }
    Ok(bytes)
}

fn gzipped(bytes: &[u8]) -> Result<Bytes, String> {
    gzip(bytes).map(Bytes::from).map_err(|error| format!("A piece cannot be compressed: {error}."))
}

struct Writer<'a> {
    pack: &'a mut LivePack,
    store: &'a Rc<Store>,
    earlier: HashMap<TextRef, Rc<TextPiece>>,
}

impl Writer<'_> {
    fn hold_text(&mut self, text: Rc<TextPiece>) {
        if let Some(&first) = text.texts.first().filter(|_| text.is_full()) {
            self.pack.reusable.insert(first, text.clone());
        }
        let path = text.piece.path();
        self.pack.pieces.insert(path, Held { content: Content::Text(text, self.store.clone()), replaced: None });
    }
}

impl PieceWriter for Writer<'_> {
    fn put(&mut self, path: &str, bytes: &[u8]) -> Result<(), String> {
        match self.pack.pieces.get_mut(path) {
            Some(Held { content: Content::Gzipped(_), replaced }) => *replaced = None,
            _ => {
                self.pack
                    .pieces
                    .insert(path.into(), Held { content: Content::Gzipped(gzipped(bytes)?), replaced: None });
            }
        }
        Ok(())
    }

    fn put_text(&mut self, text: TextPiece, _bytes: &[u8]) -> Result<(), String> {
        self.hold_text(Rc::new(text));
        Ok(())
    }

    fn reuse_text(&mut self, texts: &[TextRef]) -> Option<Rc<TextPiece>> {
        let text = self.earlier.get(texts.first()?).filter(|text| texts.starts_with(&text.texts))?.clone();
        self.hold_text(text.clone());
        Some(text)
    }
}
