//! Takes files out of whatever they are packed in, and pumps their bytes to a [`Content`].

mod archive;
mod codec;
mod plain;
mod streams;
mod unpack;
mod zip;
mod zstd;

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use self::codec::Codec;
pub use self::plain::PlainBytes;
use self::streams::{Counted, Resumed, Tally};
use self::unpack::Unpacked;
use super::content::Content;
use super::footprint::Footprint;
use super::part::Part;
use super::sink::Sink;
use super::{Body, Fault, Input, OpenError, Options, Progress, Watcher, join, paths};
use crate::base::limits::{Limit, MAX_CONTAINER_DEPTH, MAX_FILES, MAX_PARQUET_BYTES};
use crate::store::{Chunks, Source, Store};

/// The state of one call to [`super::open`].
pub struct Reading<'a, 'w> {
    pub parts: Vec<Part>,
    pub refusals: Vec<OpenError>,
    options: &'a Options,
    store: &'a Store,
    watch: Watcher<'w>,
    progress: Progress,
    tally: Rc<Tally>,
    /// In `parts`.
    footprint: Footprint,
}

impl<'a, 'w> Reading<'a, 'w> {
    pub fn new(options: &'a Options, store: &'a Store, watch: Watcher<'w>, total_bytes: Option<u64>) -> Self {
        let progress = Progress { total_bytes, ..Progress::default() };
        Self {
            parts: Vec::new(),
            refusals: Vec::new(),
            options,
            store,
            watch,
            progress,
            tally: Rc::default(),
            footprint: Footprint::default(),
        }
    }

    /// Reads one input. A file that came alone is judged by its content, whatever its name.
    pub async fn read(&mut self, input: Input, is_alone: bool) -> Result<(), OpenError> {
        let end_bytes = input.size_bytes().map(|size| self.tally.read_bytes.get() + size);
        let (chunks, source) = match input.body {
            Body::Stored(source) => (None, Some(source)),
            Body::Stream { chunks, .. } => (Some(chunks), None),
        };
        if (is_alone || self.is_worth_reading(&input.path))
            && let Some(chunks) = chunks.or_else(|| source.as_ref().map(|source| source.read(0..source.size_bytes())))
        {
            let chunks = Box::new(Counted { chunks, tally: self.tally.clone() });
            self.read_file(&input.path, chunks, source, 0).await?;
        }
        self.tally.read_bytes.set(end_bytes.unwrap_or(self.tally.read_bytes.get()));
        Ok(())
    }

    fn is_worth_reading(&mut self, path: &str) -> bool {
        if path.split('/').any(paths::is_clutter) {
            return false;
        }
        let unrelated = paths::unrelated(path);
        self.refusals.extend(unrelated.map(|what| OpenError { file: path.into(), fault: Fault::Unrelated(what) }));
        unrelated.is_none()
    }

    /// A file that cannot be read costs only itself, unless it breaks a limit on the whole.
    async fn read_file(
        &mut self,
        path: &str,
        chunks: Box<dyn Chunks>,
        source: Option<Rc<dyn Source>>,
        depth: usize,
    ) -> Result<(), OpenError> {
        if self.parts.len() + self.refusals.len() >= MAX_FILES {
            return Err(OpenError { file: path.into(), fault: Limit::Files.into() });
        }
        self.progress.file = path.into();
        let outcome = self.unwrap(path, chunks, source, depth).await;
        // A limit that cut the bytes short says more than what became of them.
        let limit = self.tally.trouble.take().filter(|fault| matches!(fault, Fault::Limit(_)));
        match limit.map_or(outcome, Err).map_err(|fault| OpenError { file: path.into(), fault }) {
            Err(error) if error.fault.ends_reading() => return Err(error),
            Err(error) => self.refusals.push(error),
            Ok(()) => {}
        }
        Ok(())
    }

    /// `source` holds the same bytes as `chunks`, when they can be read again.
    fn unwrap<'s>(
        &'s mut self,
        path: &'s str,
        chunks: Box<dyn Chunks>,
        source: Option<Rc<dyn Source>>,
        depth: usize,
    ) -> LocalBoxFuture<'s, Result<(), Fault>> {
        async move {
            if depth > MAX_CONTAINER_DEPTH {
                return Err(Limit::ContainerDepth.into());
            }
            let (magic, mut chunks) = streams::with_magic(chunks).await?;
            if let Some(codec) = Codec::for_magic(&magic) {
                let unpacked = Box::new(Unpacked::new(chunks, codec, None, &self.tally));
                return self.unwrap(path, unpacked, None, depth + 1).await;
            }
            match magic.as_slice() {
                [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
                    let source = match source {
                        Some(source) => source,
                        None => streams::keep_all(&mut *chunks, &*self.store.host).await?,
                    };
                    self.read_archive(path, source, depth).await
                }
                [b'P', b'A', b'R', b'1', ..] => {
                    let is_too_large = source.is_some_and(|source| source.size_bytes() > MAX_PARQUET_BYTES as u64);
                    let file = streams::collect(&mut *chunks, if is_too_large { 0 } else { MAX_PARQUET_BYTES }).await?;
                    let rows = self.store.host.parquet_rows(file.ok_or(Limit::ParquetSize)?).await;
                    let first = rows.map_err(Fault::Broken)?;
                    self.pump(path, &mut Resumed { first, rest: None }, None, true).await
                }
                _ if magic.get(257..) == Some(b"ustar") => {
                    Err(Fault::Broken("it is a tar archive, which is not read. Unpack it, or make a zip".into()))
                }
                _ => self.pump(path, &mut *chunks, source, false).await,
            }
        }
        .boxed_local()
    }

    async fn pump(
        &mut self,
        path: &str,
        chunks: &mut dyn Chunks,
        source: Option<Rc<dyn Source>>,
        is_parquet: bool,
    ) -> Result<(), Fault> {
        let in_place = source.map(|source| self.store.add(source)).transpose()?;
        let mut content = Content::new(Sink::new(Part::new(path), self.store, self.options, in_place), is_parquet);
        let mut chunk = Vec::new();
        while chunks.next_into(&mut chunk).await? {
            content.push(&chunk)?;
            self.report(&content.sink)?;
            chunk.clear();
        }
        let damage = self.damage()?;
        self.keep(content.finish(damage)?)
    }

    /// Why the bytes that were just read ended early, if they did.
    fn damage(&self) -> Result<Option<String>, Fault> {
        match self.tally.trouble.take() {
            Some(Fault::Broken(cause)) => Ok(Some(cause)),
            other => other.map_or(Ok(None), Err),
        }
    }

    fn keep(&mut self, parts: Vec<Part>) -> Result<(), Fault> {
        self.footprint = self.footprint + parts.iter().map(Part::footprint).sum();
        self.parts.extend(parts);
        Ok(self.footprint.check()?)
    }

    fn report(&mut self, sink: &Sink) -> Result<(), Limit> {
        let read_bytes = self.tally.read_bytes.get();
        self.progress.read_bytes = read_bytes.min(self.progress.total_bytes.unwrap_or(u64::MAX));
        let footprint = self.footprint + sink.parts().map(Part::footprint).sum();
        // Before the watcher, whose snapshot is a second copy.
        footprint.check()?;
        self.progress.rollouts = footprint.rollouts;
        let snapshot = || {
            let close = |mut part: Part| part.close(self.options).is_ok().then_some(part);
            let unfinished = sink.parts().filter(|part| !part.holds_nothing()).cloned().filter_map(close);
            let parts = self.parts.iter().cloned().chain(unfinished).collect();
            join::runs(parts, Vec::new(), self.options)
                .unwrap_or_default()
                .into_iter()
                .map(|imported| imported.run)
                .collect()
        };
        (self.watch)(&self.progress, &snapshot);
        Ok(())
    }
}
