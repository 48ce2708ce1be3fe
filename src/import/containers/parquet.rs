//! A Parquet file as JSON lines, read a few pages at a time.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::Reading;
use super::streams::{self, ReadStatus};
use crate::base::limits::{Limit, MAX_UNPACKED_BYTES};
use crate::import::Fault;
use crate::import::content::Content;
use crate::import::open_file::OpenFile;
use crate::import::part::Part;
use crate::import::sink::FileOutput;
use crate::store::{Chunks, InMemory, ParquetDecoder, ReadError, Source};

/// A file up to this size is taken whole, as it is already being read. TRL writes one for each step.
const SMALL_FILE_BYTES: usize = 2 << 20;

impl Reading<'_, '_> {
    /// `source` holds the same bytes as `chunks`, when they can be read again.
    pub(super) async fn read_parquet(
        &mut self,
        path: &str,
        chunks: &mut dyn Chunks,
        source: Option<Rc<dyn Source>>,
    ) -> Result<(), Fault> {
        let is_large = source.as_ref().is_some_and(|source| source.size_bytes() > SMALL_FILE_BYTES as u64);
        let source = match source {
            Some(source) if is_large => source,
            Some(_) => Rc::new(InMemory(streams::collect(chunks, SMALL_FILE_BYTES).await?.unwrap_or_default().into())),
            None => streams::keep_all(chunks, &*self.store.host).await?,
        };
        let decoder = self.store.host.parquet_decoder(source.size_bytes()).await.map_err(Fault::Broken)?;
        let mut lines =
            Lines { decoder: Some(decoder), source, counts_progress: is_large, status: self.status.clone() };
        let file = OpenFile::new(Content::new(FileOutput::new(Part::new(path), None), true));
        self.read_plain(file, &mut lines, false).await
    }
}

struct Lines {
    /// `None` once it has failed.
    decoder: Option<Box<dyn ParquetDecoder>>,
    source: Rc<dyn Source>,
    /// The source's bytes have not been counted as read yet.
    counts_progress: bool,
    status: Rc<ReadStatus>,
}

impl Lines {
    async fn decode(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let Some(decoder) = &mut self.decoder else { return Ok(None) };
        let wanted = decoder.wanted();
        if !wanted.is_empty() {
            let mut chunks = self.source.read(wanted);
            let mut chunk = Vec::new();
            while chunks.next_into(&mut chunk).await? {
                decoder.push(&chunk).map_err(Fault::Broken)?;
                if self.counts_progress {
                    self.status.read_bytes.update(|bytes| bytes + chunk.len() as u64);
                }
                chunk.clear();
            }
        }
        let lines = decoder.next_lines().await.map_err(Fault::Broken)?;
        self.status.unpacked_bytes.update(|bytes| bytes + lines.as_ref().map_or(0, Vec::len) as u64);
        if self.status.unpacked_bytes.get() > MAX_UNPACKED_BYTES {
            return Err(Limit::UnpackedSize.into());
        }
        Ok(lines)
    }
}

impl Chunks for Lines {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            match self.decode().await {
                Ok(Some(lines)) => {
                    buffer.extend_from_slice(&lines);
                    Ok(true)
                }
                Ok(None) => Ok(false),
                Err(Fault::Read(error)) => Err(error),
                // The rows that came before are kept.
                Err(fault) => {
                    self.decoder = None;
                    self.status.fault.set(self.status.fault.take().or(Some(fault)));
                    Ok(false)
                }
            }
        }
        .boxed_local()
    }
}
