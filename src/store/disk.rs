//! The command line's [`Source`]s and [`Host`], which use the file system.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::{Chunks, Host, ParquetDecoder, ReadError, Source};

const CHUNK_BYTES: u64 = 256 << 10;
/// The spool is cut into files of this size, each of which frees its room once nothing can read it.
const SPOOL_FILE_BYTES: u64 = 256 << 20;

/// A range of a file. It is opened for each read, so a folder of any size needs one handle.
pub struct DiskFile {
    path: PathBuf,
    /// A part of the spool, which no path leads to.
    spool: Option<Rc<File>>,
    extent: Range<u64>,
}

impl DiskFile {
    pub fn new(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), spool: None, extent: 0..path.metadata()?.len() })
    }
}

impl Source for DiskFile {
    fn size_bytes(&self) -> u64 {
        self.extent.end - self.extent.start
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let in_file = |offset: u64| self.extent.start + offset.min(self.size_bytes());
        let rest = in_file(range.start)..in_file(range.end);
        Box::new(DiskChunks { path: self.path.clone(), file: self.spool.clone(), rest })
    }
}

struct DiskChunks {
    path: PathBuf,
    /// Opened at the first read.
    file: Option<Rc<File>>,
    rest: Range<u64>,
}

impl DiskChunks {
    fn read_into(&mut self, buffer: &mut Vec<u8>) -> io::Result<bool> {
        let mut file: &File = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(Rc::new(File::open(&self.path)?)),
        };
        let wanted = self.rest.end.saturating_sub(self.rest.start).min(CHUNK_BYTES);
        file.seek(SeekFrom::Start(self.rest.start))?;
        buffer.reserve(wanted as usize);
        let read = file.take(wanted).read_to_end(buffer)?;
        self.rest.start += read as u64;
        Ok(read > 0)
    }
}

impl Chunks for DiskChunks {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        let read = self.read_into(buffer);
        let read = read.map_err(|error| ReadError::Failed(format!("{:?} cannot be read: {error}.", self.path)));
        async move { read }.boxed_local()
    }
}

/// Bytes that can be read only once.
pub struct Pipe(pub Box<dyn Read>);

impl Chunks for Pipe {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        let read = match (&mut self.0).take(CHUNK_BYTES).read_to_end(buffer) {
            Ok(count) => Ok(count > 0),
            Err(error) => Err(ReadError::Failed(format!("it cannot be read: {error}."))),
        };
        async move { read }.boxed_local()
    }
}

/// Spools to temporary files that have no names, so that nothing is left behind however the program ends.
#[derive(Default)]
pub struct DiskHost {
    spool: RefCell<Option<Rc<File>>>,
}

impl DiskHost {
    fn append(&self, bytes: &[u8]) -> io::Result<DiskFile> {
        let spool = match self.spool.take() {
            Some(spool) => spool,
            None => Rc::new(tempfile::tempfile()?),
        };
        let start = (&*spool).seek(SeekFrom::End(0))?;
        (&*spool).write_all(bytes)?;
        let extent = start..start + bytes.len() as u64;
        if extent.end < SPOOL_FILE_BYTES {
            self.spool.replace(Some(spool.clone()));
        }
        Ok(DiskFile { path: std::env::temp_dir(), spool: Some(spool), extent })
    }
}

impl Host for DiskHost {
    fn keep(&self, bytes: Vec<u8>) -> Result<Rc<dyn Source>, ReadError> {
        match self.append(&bytes) {
            Ok(file) => Ok(Rc::new(file)),
            Err(error) => Err(ReadError::NoRoom(format!(
                "its text needs a temporary file in {:?}, which cannot be written: {}. Make room there, or set \
                 TMPDIR to another folder.",
                std::env::temp_dir(),
                error.kind(),
            ))),
        }
    }

    fn parquet_decoder(&self, size_bytes: u64) -> LocalBoxFuture<'_, Result<Box<dyn ParquetDecoder>, String>> {
        async move { Ok(Box::new(rollscope_parquet::Decoder::new(size_bytes)) as _) }.boxed_local()
    }
}
