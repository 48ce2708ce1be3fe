//! Takes files out of whatever they are packed in, and pushes their bytes to an [`OpenFile`].

mod archive;
mod codec;
mod database;
mod parquet;
mod plain;
mod sqlite;
pub(super) mod streams;
mod tarball;
mod unpack;
mod zip;
mod zip_batch;
mod zstd;

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use self::codec::Codec;
use self::database::WriteAheadLog;
pub use self::plain::PlainBytes;
use self::streams::{Counted, ReadStatus};
use self::unpack::Unpacked;
use super::content::Content;
use super::footprint::Footprint;
use super::incremental::Import;
use super::open_file::OpenFile;
use super::part::Part;
use super::sink::FileOutput;
use super::{Body, Context, Fault, Input, OpenError, Progress, Watcher, paths};
use crate::base::limits::{Limit, MAX_CONTAINER_DEPTH, MAX_FILES};
use crate::store::{Chunks, Source, Store};

/// Where a tar archive has its signature.
const TAR_MAGIC_OFFSET: usize = 257;

/// The state of one call to [`Import::read`]. What it reads goes to [`Import::current`].
pub struct Reading<'a, 'w> {
    pub import: &'a mut Import,
    store: &'a Store,
    watch: Watcher<'w>,
    pub is_final: bool,
    progress: Progress,
    status: Rc<ReadStatus>,
    /// Of every file but the one that is being read.
    footprint: Footprint,
    file_count: usize,
    write_ahead_log: Option<WriteAheadLog>,
}

impl<'a, 'w> Reading<'a, 'w> {
    pub fn new(
        import: &'a mut Import,
        store: &'a Store,
        watch: Watcher<'w>,
        total_bytes: Option<u64>,
        is_final: bool,
    ) -> Self {
        Self {
            footprint: import.footprint(),
            file_count: import.file_count(),
            import,
            store,
            watch,
            is_final,
            progress: Progress { total_bytes, ..Progress::default() },
            status: Rc::default(),
            write_ahead_log: None,
        }
    }

    /// Reads one input, going on from `earlier` where it can. One that `is_asked_for` is read whatever its name.
    pub async fn read(&mut self, input: Input, earlier: Option<OpenFile>, is_asked_for: bool) -> Result<(), OpenError> {
        let end_bytes = input.size_bytes().map(|size_bytes| self.status.read_bytes.get() + size_bytes);
        let path = &input.path;
        if is_asked_for || self.is_worth_reading(path) {
            match input.body {
                Body::Stored(source) => self.read_stored(path, source, earlier).await?,
                Body::Stream { chunks, .. } => self.read_file(path, self.counted(chunks), None, 0).await?,
            }
        }
        if let Some(end_bytes) = end_bytes {
            self.status.read_bytes.set(end_bytes);
        }
        Ok(())
    }

    /// Fails if the host turns out to have lost any of the text that was spooled.
    pub async fn confirm_spool(&self) -> Result<(), OpenError> {
        let outcome = self.store.host.confirm_kept().await;
        outcome.map_err(|error| OpenError { file: self.progress.file.clone(), fault: error.into() })
    }

    async fn read_stored(
        &mut self,
        path: &str,
        source: Rc<dyn Source>,
        earlier: Option<OpenFile>,
    ) -> Result<(), OpenError> {
        if let Some(mut file) = earlier.filter(OpenFile::can_resume)
            && let Some(new_bytes) = file.resume(&source).await
        {
            self.progress.file = path.into();
            self.status.read_bytes.update(|bytes| bytes + new_bytes.start);
            let mut chunks = self.counted(source.read(new_bytes));
            let outcome = self.read_plain(file, &mut *chunks, !self.is_final).await;
            return self.refuse_if_failed(path, outcome);
        }
        let chunks = self.counted(source.read(0..source.size_bytes()));
        self.read_file(path, chunks, Some(source), 0).await
    }

    fn counted(&self, chunks: Box<dyn Chunks>) -> Box<dyn Chunks> {
        Box::new(Counted { chunks, status: self.status.clone() })
    }

    /// Lists a file whose name shows that it is no part of a run.
    fn is_worth_reading(&mut self, path: &str) -> bool {
        if paths::is_in_clutter(path) {
            return false;
        }
        let Some(what) = paths::unrelated(path) else { return true };
        self.refuse(OpenError { file: path.into(), fault: Fault::Unrelated(what) });
        false
    }

    fn refuse(&mut self, error: OpenError) {
        self.file_count += usize::from(error.fault.counts_as_read());
        self.import.current.refusals.push(error);
    }

    /// `source` holds the same bytes as `chunks`, when they can be read again. `depth` counts the containers around it.
    async fn read_file(
        &mut self,
        path: &str,
        chunks: Box<dyn Chunks>,
        source: Option<Rc<dyn Source>>,
        depth: usize,
    ) -> Result<(), OpenError> {
        if self.file_count >= MAX_FILES {
            return Err(OpenError { file: path.into(), fault: Limit::Files.into() });
        }
        self.progress.file = path.into();
        let outcome = self.unpack_and_read(path, chunks, source, depth).await;
        self.refuse_if_failed(path, outcome)
    }

    /// A file that cannot be read costs only itself, unless it breaks a limit on the whole.
    fn refuse_if_failed(&mut self, path: &str, outcome: Result<(), Fault>) -> Result<(), OpenError> {
        let fault = match (self.status.fault.take(), outcome) {
            // A limit that cut the bytes short says more than what became of them.
            (Some(fault @ Fault::Limit(_)), _) | (_, Err(fault)) => fault,
            (_, Ok(())) => return Ok(()),
        };
        self.import.current.open_file = None;
        let error = OpenError { file: path.into(), fault };
        if error.fault.ends_reading() {
            return Err(error);
        }
        self.refuse(error);
        Ok(())
    }

    /// The future is boxed, since containers nest.
    fn unpack_and_read<'s>(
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
                let unpacked = Box::new(Unpacked::new(chunks, codec, None, &self.status));
                return self.unpack_and_read(path, unpacked, None, depth + 1).await;
            }
            let is_zip = magic.starts_with(b"PK\x03\x04") || magic.starts_with(b"PK\x05\x06");
            let is_tar = magic.get(TAR_MAGIC_OFFSET..) == Some(b"ustar") && magic.contains(&0);
            if is_zip || is_tar {
                let source = match source {
                    Some(source) => source,
                    None => streams::keep_all(&mut *chunks, &*self.store.host).await?,
                };
                if is_zip {
                    return self.read_archive(path, source, depth).await;
                }
                return self.read_tar(path, source, depth).await;
            }
            if magic.starts_with(b"PAR1") {
                return self.read_parquet(path, &mut *chunks, source).await;
            }
            if magic.starts_with(sqlite::MAGIC) {
                return self.read_database(path, &mut *chunks).await;
            }
            if magic.starts_with(sqlite::LOG_MAGIC) {
                return self.keep_write_ahead_log(path, &mut *chunks).await;
            }
            let source = source.or_else(|| self.import.copy_of_stream.take().filter(|_| depth == 0));
            let may_grow = source.is_some() && !self.is_final;
            let file = match source {
                Some(source) => OpenFile::stored(path, source, may_grow, self.store),
                None => OpenFile::new(Content::new(FileOutput::new(Part::new(path), None), false)),
            };
            self.read_plain(file, &mut *chunks, may_grow).await
        }
        .boxed_local()
    }

    async fn read_plain(&mut self, file: OpenFile, chunks: &mut dyn Chunks, may_grow: bool) -> Result<(), Fault> {
        self.import.current.open_file = Some(file);
        let mut chunk = Vec::new();
        while chunks.next_into(&mut chunk).await? {
            self.feed(|file, context| file.push(&chunk, context))?;
            chunk.clear();
        }
        if may_grow && let Some(file) = &mut self.import.current.open_file {
            file.is_at_end = true;
            self.footprint = self.footprint + file.footprint();
            self.file_count += 1;
            return Ok(());
        }
        let damage = self.take_damage()?;
        self.close_file(damage)
    }

    /// Adds to the open file, checks the limits, and tells the watcher.
    fn feed(&mut self, add: impl FnOnce(&mut OpenFile, Context) -> Result<(), Fault>) -> Result<(), Fault> {
        let Some(file) = &mut self.import.current.open_file else { return Ok(()) };
        add(file, Context { store: self.store, options: &self.import.options })?;
        let footprint = self.footprint + file.footprint();
        // Before the watcher, whose snapshot is a second copy.
        footprint.check()?;
        self.progress.rollouts = footprint.rollouts;
        self.progress.read_bytes = self.status.read_bytes.get().min(self.progress.total_bytes.unwrap_or(u64::MAX));
        let snapshot = || {
            let runs = self.import.runs(self.store).unwrap_or_default();
            runs.into_iter().map(|imported| imported.run).collect()
        };
        (self.watch)(&self.progress, &snapshot);
        Ok(())
    }

    fn close_file(&mut self, damage: Option<String>) -> Result<(), Fault> {
        let Some(file) = self.import.current.open_file.take() else { return Ok(()) };
        let parts = file.finish(damage, Context { store: self.store, options: &self.import.options })?;
        self.footprint = self.footprint + parts.iter().map(Part::footprint).sum();
        self.file_count += parts.len();
        self.import.current.parts.extend(parts);
        Ok(self.footprint.check()?)
    }

    /// Why the bytes that were just read ended early, if they did.
    fn take_damage(&self) -> Result<Option<String>, Fault> {
        match self.status.fault.take() {
            None => Ok(None),
            Some(Fault::Broken(cause)) => Ok(Some(cause)),
            Some(fault) => Err(fault),
        }
    }
}
